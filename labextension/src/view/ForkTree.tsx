/** The trials as a tree: a search's branches, and those that a fork has left. */

import { Button } from "./Controls";
import type { Editor } from "./editor";
import { mark, nameOf, verdictWord } from "./phrases";
import type { Reading } from "./reading";
import type { Props } from "./RunView";
import { Badge } from "./Text";
import type { Trial } from "./trial";

export function ForkTree({ run, plan, editor, reading }: Props & { reading: Reading }) {
  const all = [...run.leftBehind, ...run.trials];
  const after = (parent?: Trial) => all.filter((trial) => trial.parent === parent);
  const newest = run.trials.at(-1);
  const searches = plan.strategy === "tree";
  const growsHere = (trial?: Trial) => !trial?.otherRun && editor?.parent === (trial?.number ?? 0);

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
          if (only.otherRun !== last.otherRun || growsHere(last)) break;
          stretch.push((last = only));
        }
        const goesOn = after(last).length > 0 || growsHere(last);
        const isOurs = last === newest && run.leftBehind.length > 0 && "this run";
        const whose = !goesOn && (last.otherRun ? `run ${last.otherRun}` : isOurs);
        return (
          <li>
            {stretch.map(node)}
            {whose && <span class="rx-quiet">{whose}</span>}
            {goesOn && branches(last)}
          </li>
        );
      })}
      {growsHere(parent) && (
        <li>
          <span class="rx-node" data-next>
            {run.trials.length + 1} is next
          </span>
        </li>
      )}
    </ul>
  );
  const name = searches ? "Search" : "Forks";
  return (
    <div>
      <div class="rx-tree" role="group" aria-label={name}>
        <span class="rx-quiet">{name}</span>
        {branches()}
      </div>
      {editor?.parent !== undefined && <Choice trials={run.trials} editor={editor} />}
    </div>
  );
}

function Choice({ trials, editor }: { trials: Trial[]; editor: Editor }) {
  return (
    <label class="rx-cluster">
      Trial {trials.length + 1} grows from
      <select
        value={editor.parent}
        onChange={(event) => editor.growFrom(Number(event.currentTarget.value))}
      >
        <option value={0}>a fresh start</option>
        {trials.map((trial) => (
          <option value={trial.number}>{`trial ${trial.number}, ${mark(trial)}`}</option>
        ))}
      </select>
    </label>
  );
}
