/**
 * A table of scores and checks, with a column for each trial. A column's header opens its trial.
 */

import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./Controls";
import { MeasureCurve } from "./MeasureCurve";
import { checkWord, trialResult, trialName, scoreText, verdictWord } from "./phrases";
import type { TrialSelection } from "./selection";
import type { Plan, Verdict } from "./generated";
import type { RunState } from "./state";
import type { Trial } from "./trial";

const SIGNS = { passed: "✓", failed: "✗", disputed: "?" };
const MAX_EMPTY_COLUMNS = 8;

export function Scoreboard(props: { run: RunState; plan: Plan; selection: TrialSelection }) {
  const { run, plan, selection } = props;
  const frame = useRef<HTMLDivElement>(null);
  const columns = run.end ? 0 : Math.min(plan.trials, MAX_EMPTY_COLUMNS);
  const upcoming = Array.from({ length: columns }, (_, n) => n + 1).slice(run.trials.length);
  const results = run.trials.map(({ verdict }) => new Map(withUniqueKeys(verdict?.checks ?? [])));
  const planned = withUniqueKeys(plan.task.checks.map((check) => ({ check })));
  const checks = new Map([...planned, ...results.flatMap((each) => [...each])]);
  const isShown = (trial?: Trial) => trial === selection.shown || trial === selection.compared;

  useLayoutEffect(() => {
    // scrollIntoView would move the notebook as well.
    const [box, head] = [frame.current, frame.current?.querySelector("[aria-pressed=true]")];
    if (!box || !head) return;
    const beyond = head.getBoundingClientRect().right - box.getBoundingClientRect().right;
    if (beyond > 0) box.scrollLeft += beyond + 4;
  }, [selection.shown]);

  return (
    <div ref={frame} class="rx-board" tabIndex={0} role="group" aria-label="Checks by trial">
      <table>
        <thead>
          <tr>
            <th scope="row" class="rx-quiet">
              {run.trials.length > MAX_EMPTY_COLUMNS ? `Trial, of ${run.trials.length}` : "Trial"}
            </th>
            {run.trials.map((trial) => (
              <th scope="col">
                <Button
                  className="rx-number"
                  label={`${trialName(trial)}, ${trialResult(trial)}`}
                  pressed={isShown(trial)}
                  onPress={() => selection.show(trial)}
                >
                  {trial.number}
                </Button>
              </th>
            ))}
            {upcoming.map((number) => (
              <th scope="col" class="rx-quiet">
                {number}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          <tr>
            <th scope="row" class="rx-quiet">
              {plan.goal ? `Measure, to ${plan.goal}` : "Score"}
            </th>
            {plan.goal ? (
              <MeasureCurve run={run} />
            ) : (
              run.trials.map(({ verdict }) => (
                <td>
                  <Score verdict={verdict} />
                </td>
              ))
            )}
            {upcoming.map(() => (
              <td>{!plan.goal && <Score />}</td>
            ))}
          </tr>
          {[...checks].map(([key, { check }]) => (
            <tr>
              <th scope="row" title={check}>
                <code>{check.replace(/^assert /, "")}</code>
              </th>
              {results.map((each) => {
                const result = each.get(key);
                return <td>{result && <Sign word={checkWord(result)} why={result.detail} />}</td>;
              })}
              {upcoming.map(() => (
                <td />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Score({ verdict }: { verdict?: Verdict }) {
  const height = `${Math.min(Math.max(verdict?.score ?? 0, 0), 1) * 100}%`;
  return (
    <span class="rx-score">
      <span class="rx-bar">
        <span data-tone={verdictWord(verdict)} style={{ height }} />
      </span>
      {verdict && scoreText(verdict)}
    </span>
  );
}

function Sign({ word, why }: { word: keyof typeof SIGNS; why: string }) {
  return (
    <span class="rx-sign" data-tone={word} role="img" aria-label={word} title={why || word}>
      {SIGNS[word]}
    </span>
  );
}

/** Two checks can have the same text, so a key is the text and its occurrence number. */
function withUniqueKeys<Check extends { check: string }>(checks: Check[]): [string, Check][] {
  const seen = new Map<string, number>();
  return checks.map((each) => {
    seen.set(each.check, (seen.get(each.check) ?? 0) + 1);
    return [`${seen.get(each.check) ?? 0} ${each.check}`, each];
  });
}
