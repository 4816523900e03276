/** This run's trials, and those that it forked away from. */

import { Button } from "./Controls";
import { mark, nameOf, verdictWord } from "./phrases";
import type { Reading } from "./reading";
import type { RunState } from "./state";
import { Badge } from "./Text";
import type { Trial } from "./trial";

export function ForkTree({ run, reading }: { run: RunState; reading: Reading }) {
  const all = [...run.leftBehind, ...run.trials];
  const after = (parent?: Trial) => all.filter((trial) => trial.parent === parent);
  const newest = run.trials.at(-1);

  const node = (trial: Trial) => (
    <Button
      look="rx-node"
      label={`${nameOf(trial)}, ${mark(trial)}`}
      pressed={trial === reading.shown || trial === reading.other}
      onPress={() => reading.show(trial)}
    >
      {trial.number} <Badge tone={verdictWord(trial.verdict)}>{mark(trial)}</Badge>
    </Button>
  );
  // Each item is a stretch with no fork in it, and holds the list of what follows.
  const branches = (parent?: Trial) => (
    <ul>
      {after(parent).map((first) => {
        const stretch = [first];
        let last = first;
        for (let [only, second] = after(last); only && !second; [only, second] = after(last)) {
          if (only.otherRun !== last.otherRun) break;
          stretch.push((last = only));
        }
        const goesOn = after(last).length > 0;
        const whose = last === newest ? "this run" : goesOn ? "" : `run ${last.otherRun ?? run.id}`;
        return (
          <li>
            {stretch.map(node)}
            {whose && <span class="rx-quiet">{whose}</span>}
            {goesOn && branches(last)}
          </li>
        );
      })}
    </ul>
  );
  return (
    <div class="rx-tree" role="group" aria-label="Forks">
      <span class="rx-quiet">Forks</span>
      {branches()}
    </div>
  );
}
