import { useState } from "preact/hooks";
import { Grid, Legend } from "./Grid";
import type { Arm, Board, Only, OpenRun, Place, Send } from "./messages";
import { samePlace } from "./messages";
import { RunPanel } from "./RunPanel";

const FILTERS: [Only, string][] = [
  ["all", "All"],
  ["unsolved", "Unsolved"],
  ["differing", "Arms differ"],
  ["errors", "Errors"],
];

export function Dashboard(props: { board: Board; run?: OpenRun; runsSeen: number; send: Send }) {
  const { board, run, runsSeen, send } = props;
  const [opened, setOpened] = useState<{ place: Place; name: string }>();
  const open = (place?: Place, name = "") => {
    setOpened(place && { place, name });
    send({ type: "open", place: place ?? null });
  };
  return (
    <div
      class="reflexnb-experiment tex2jax_ignore mathjax_ignore"
      data-lm-suppress-shortcuts
      onKeyDown={(event) => event.stopPropagation()}
    >
      <div class="rx-view">
        <div class="rx-row">
          <b class="rx-title">{board.title}</b>
          <Controls board={board} send={send} />
        </div>
        <progress aria-label="Runs finished" value={board.done} max={board.size} />
        <div class="rx-row rx-quiet">
          <span>{`${count(board.done)} of ${count(board.size)} runs · ${board.time}`}</span>
          <span>{board.spent}</span>
        </div>
        {board.notice && <div class="rx-notice">{board.notice}</div>}
        {board.canResume && (
          <div class="rx-notice">Open an unsolved run to edit its memory, then press Resume.</div>
        )}
        <div class="rx-arms">
          {board.arms.map((arm) => (
            <Tally arm={arm} word={board.withheld ? "passed" : "solved"} />
          ))}
        </div>
        <Browser board={board} send={send} />
        <Grid board={board} opened={opened?.place} open={open} />
        <Legend withheld={board.withheld} />
        <details>
          <summary>Settings</summary>
          {board.arms.map((arm) => (
            <div class="rx-quiet">{arm.settings}</div>
          ))}
        </details>
      </div>
      {opened && run && samePlace(opened.place, run.place) && (
        <RunPanel key={runsSeen} run={run} name={opened.name} send={send} close={() => open()} />
      )}
    </div>
  );
}

function Controls({ board, send }: { board: Board; send: Send }) {
  const words = {
    running: board.withheld ? `Round ${Math.max(board.round, 1)}` : "Running",
    held: `Held after round ${board.round}`,
    finished: "Finished",
    stopped: "Stopped",
  };
  return (
    <span class="rx-cluster">
      <span role="status">{words[board.status]}</span>
      {board.canResume && (
        <button
          type="button"
          class="rx-button rx-main"
          onClick={(click) => click.detail < 2 && send({ type: "resume", round: board.round })}
        >
          Resume
        </button>
      )}
      {["running", "held"].includes(board.status) && (
        <button
          key="stop"
          type="button"
          class="rx-button"
          onClick={(click) => click.detail < 2 && send({ type: "stop" })}
        >
          Stop
        </button>
      )}
    </span>
  );
}

function Tally({ arm, word }: { arm: Arm; word: string }) {
  const share = arm.scored ? Math.round((100 * arm.solved) / arm.scored) : undefined;
  const errors = arm.errors ? ` · ${count(arm.errors)} error${arm.errors > 1 ? "s" : ""}` : "";
  return (
    <div class="rx-arm" role="group" aria-label={arm.name}>
      <div class="rx-cluster">
        <b>{arm.name}</b>
        {arm.oracle && (
          <span class="rx-badge" title="The expected answer decides whether to try again">
            oracle
          </span>
        )}
      </div>
      <div class="rx-share">{share === undefined ? "–" : `${share}%`}</div>
      <div class="rx-quiet">{`${count(arm.solved)} of ${count(arm.scored)} ${word}${errors}`}</div>
    </div>
  );
}

function Browser({ board, send }: { board: Board; send: Send }) {
  const [only, setOnly] = useState<Only>("all");
  const show = (wanted: Only, page: number) => {
    setOnly(wanted);
    send({ type: "show", only: wanted, page });
  };
  const turn = (label: string, page: number) => (
    <button
      type="button"
      class="rx-link"
      aria-disabled={page < 0 || page >= board.pages ? true : undefined}
      onClick={() => show(only, page)}
    >
      {label}
    </button>
  );
  return (
    <div class="rx-row">
      <span class="rx-cluster" role="group" aria-label="Tasks shown">
        {FILTERS.map(([each, label]) => (
          <button
            type="button"
            class="rx-link"
            aria-pressed={each === only}
            onClick={() => show(each, 0)}
          >
            {label}
          </button>
        ))}
      </span>
      {board.pages > 1 && (
        <span class="rx-cluster">
          {turn("Previous", board.page - 1)}
          <span class="rx-quiet">{`Page ${count(board.page + 1)} of ${count(board.pages)}`}</span>
          {turn("Next", board.page + 1)}
        </span>
      )}
    </div>
  );
}

const count = (number: number) => number.toLocaleString("en");
