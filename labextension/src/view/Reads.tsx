/** The memory that a trial read, and "did this reflection matter?" for each entry. */

import { useState } from "preact/hooks";
import { Button, NextCell } from "./Controls";
import { ABLATION_REPEATS } from "./events";
import { byline, count, spent } from "./phrases";
import type { Reflection } from "./records";
import type { Props as RunProps } from "./RunView";
import { Prose } from "./Text";
import type { Trial } from "./trial";

type Props = RunProps & { trial: Trial };

export function Reads(props: Props) {
  const { memory } = props.trial;
  if (!memory.length) return null;
  return (
    <details>
      <summary>It read {count(memory.length, "reflection")}</summary>
      {memory.map((entry, place) => (
        <Read key={entry.id} {...props} entry={entry} place={place} />
      ))}
    </details>
  );
}

function Read(props: Props & { entry: Reflection; place: number }) {
  const { run, host, editor, trial, entry, place } = props;
  const [isOpen, open] = useState(false);
  const found = run.ablations.findLast(
    (each) =>
      !trial.otherRun &&
      each.trial === trial.number &&
      each.reflection_id === entry.id &&
      each.repeats > 0,
  );
  const canAsk = trial.verdict && !trial.otherRun && (editor ?? host.insertCell);
  const cost = Array.from({ length: 2 * ABLATION_REPEATS }, () => trial.costOfTrying).flat();
  const pause =
    run.isFreeToWork && run.pause?.before !== "evaluator" ? run.pause?.number : undefined;
  return (
    <div class="rx-entry">
      <div class="rx-row">
        <span class="rx-quiet">{byline(entry)}</span>
        {canAsk && (
          <Button look="rx-link" pressed={isOpen} onPress={() => open(!isOpen)}>
            did it matter?
          </Button>
        )}
      </div>
      <Prose text={entry.text} />
      {canAsk && isOpen && (
        <div class="rx-offer">
          {`Trial ${trial.number} runs ${ABLATION_REPEATS} times with it and ${ABLATION_REPEATS} times without, tools included. That should take ${spent(cost)}, less any reruns that are stored.`}
          <div class="rx-cluster">
            {editor ? (
              <Button
                off={pause === undefined}
                once
                onPress={() => {
                  if (pause === undefined) return;
                  editor.send({ type: "ablate", pause, trial: trial.number, place });
                  open(false);
                }}
              >
                Find out
              </Button>
            ) : (
              <NextCell
                host={host}
                label="Find out"
                words={["ablate", run.id, String(trial.number), String(place + 1)]}
              />
            )}
            {editor && pause === undefined && (
              <span class="rx-quiet">Possible at a pause between trials.</span>
            )}
          </div>
        </div>
      )}
      <div aria-live="polite">
        {found && (
          <b>{`With it, ${found.passed_with} of ${found.repeats} passed. Without it, ${found.passed_without} of ${found.repeats}.`}</b>
        )}
      </div>
    </div>
  );
}
