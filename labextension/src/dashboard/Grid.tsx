/** A row for each task and a column for each arm, with a mark per trial. A cell opens its run. */

import type { Board, Mark, RunIndex } from "./messages";
import { isSameRun } from "./messages";

const MARKS: Record<Mark, { sign: string; word: string }> = {
  solved: { sign: "✓", word: "solved" },
  failed: { sign: "✗", word: "failed" },
  overfit: { sign: "≈", word: "passed, but failed hidden checks" },
  error: { sign: "!", word: "error" },
  running: { sign: "…", word: "running" },
};

const upTo = (length: number) => Array.from({ length }, (_, place) => place);

export function Grid(props: {
  board: Board;
  opened?: RunIndex;
  open: (place: RunIndex, name: string) => void;
}) {
  const { board, opened, open } = props;
  if (!board.rows.length)
    return <div class="rx-quiet rx-none">No task matches this filter so far.</div>;
  return (
    <div class="rx-grid" tabIndex={0} role="group" aria-label="Tasks by trials">
      <table>
        <thead>
          <tr>
            <th scope="col">Task</th>
            {board.arms.map((arm) => (
              <th scope="col">
                {arm.name}
                <span class="rx-marks rx-quiet" aria-hidden>
                  {upTo(arm.trials).map((trial) => (
                    <span>{trial + 1}</span>
                  ))}
                </span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {board.rows.map((row) => (
            <tr key={row.name}>
              <th scope="row" title={row.text}>
                {row.name} <span class="rx-quiet">{row.text}</span>
              </th>
              {row.runs.map(({ place, marks }, column) => {
                const arm = board.arms[column];
                const name = `${row.name}, ${arm?.name ?? ""}`;
                const words = marks.map((mark) => wordFor(mark, board.withheld)).join(", ");
                return (
                  <td>
                    <button
                      type="button"
                      class="rx-marks"
                      disabled={!marks.length}
                      aria-label={`${name}: ${words || "not begun"}`}
                      aria-pressed={isSameRun(opened, place)}
                      title={words}
                      onClick={() => open(place, name)}
                    >
                      {upTo(arm?.trials ?? 0).map((trial) => (
                        <Sign mark={marks[trial]} />
                      ))}
                    </button>
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Legend({ withheld }: { withheld: boolean }) {
  const marks = (Object.keys(MARKS) as Mark[]).filter((mark) => !withheld || mark !== "overfit");
  return (
    <div class="rx-legend">
      {marks.map((mark) => (
        <span>
          <Sign mark={mark} /> <span class="rx-quiet">{wordFor(mark, withheld)}</span>
        </span>
      ))}
    </div>
  );
}

function wordFor(mark: Mark, withheld: boolean) {
  return withheld && mark === "solved" ? "passed" : MARKS[mark].word;
}

function Sign({ mark }: { mark?: Mark }) {
  return (
    <span class="rx-mark" data-mark={mark} aria-hidden>
      {mark && MARKS[mark].sign}
    </span>
  );
}
