import { useState } from "preact/hooks";
import type { Plan, Send } from "./events";
import { MemoryPanel } from "./MemoryPanel";
import { count, mark, spent, status } from "./phrases";
import type { RunState } from "./state";
import { TestsPanel } from "./TestsPanel";
import { TrialPanel } from "./TrialPanel";
import type { Typing } from "./typing";

interface Props {
  run: RunState;
  plan: Plan;
  typing: Typing;
  send: Send;
  redraw: () => void;
}

export function RunView(props: Props) {
  const { run, plan } = props;
  const [chosen, choose] = useState<number>(); // With none, the view follows the newest trial.
  const shown = run.trials[chosen === undefined ? run.trials.length - 1 : chosen - 1];
  const byRole = [...run.usage].map(([role, calls]) => `${role}: ${spent(calls)}`);

  return (
    <div
      class="reflexnb-run rx-live tex2jax_ignore mathjax_ignore"
      data-lm-suppress-shortcuts
      onKeyDown={(event) => event.stopPropagation()}
    >
      <div class="rx-row">
        <b class="rx-title">{plan.task.targets.join(", ") || plan.task.text.slice(0, 60)}</b>
        <Controls {...props} />
      </div>
      <div class="rx-quiet">
        {[`${run.model} (${plan.model_reason})`, plan.sandbox, found(plan)]
          .filter(Boolean)
          .join(" · ")}
      </div>
      <Notices run={run} />
      <div class="rx-row">
        <span class="rx-trials">
          {run.trials.map((trial) => (
            <button
              class="rx-trial"
              aria-pressed={trial === shown}
              onClick={() => choose(trial === run.trials.at(-1) ? undefined : trial.number)}
            >
              {trial.number}{" "}
              <span class="rx-badge" data-word={mark(trial).split(" ")[0]}>
                {mark(trial)}
              </span>
            </button>
          ))}
        </span>
        <span class="rx-quiet" title={byRole.join("\n")}>
          {run.liveModel && "recorded: "}
          {spent([...run.usage.values()].flat())}
        </span>
      </div>
      <div class="rx-columns">
        <TrialPanel run={run} plan={plan} trial={shown} send={props.send} />
        <div class="rx-side">
          <MemoryPanel {...props} />
          {(run.tests ?? run.testsSoFar) !== undefined && <TestsPanel {...props} />}
        </div>
      </div>
    </div>
  );
}

function Controls({ run, typing, send }: Props) {
  const waits = run.pause !== undefined || run.held;
  const toggle = (click: MouseEvent) => {
    if (click.detail > 1) return; // By a double click's second half, this is another button.
    if (waits) typing.resume(run.pause?.number ?? null);
    else send({ type: "pause" });
  };
  return (
    <span class="rx-controls">
      <span role="status">{status(run)}</span>
      <button
        class={waits ? "rx-button rx-main" : "rx-button"}
        disabled={run.pause?.wants_verdict}
        onClick={toggle}
      >
        {waits ? "Resume" : "Pause"}
      </button>
      <button class="rx-button" onClick={() => send({ type: "stop" })}>
        Stop
      </button>
    </span>
  );
}

function Notices({ run }: { run: RunState }) {
  const { waiting, pause, plan, liveModel } = run;
  const isLast =
    pause && plan && !pause.question && !pause.wants_verdict && run.trials.length >= plan.trials;
  return (
    <>
      {run.notes.map((note) => (
        <div class="rx-notice">{note}</div>
      ))}
      {liveModel && (
        <div class="rx-notice">
          <b>Replay</b> of a stored run, with no model call. A new edit goes live on {liveModel}.
        </div>
      )}
      {pause?.question && <div class="rx-notice">{pause.question} Resume says yes.</div>}
      {isLast && <div class="rx-notice">That was the last trial. Resume grants one more.</div>}
      {waiting && (
        <label class="rx-notice rx-row">
          {waiting.message}
          {waiting.fraction === null ? <progress /> : <progress value={waiting.fraction} />}
        </label>
      )}
    </>
  );
}

function found({ task, hidden_checks: hidden, strategy }: Plan): string {
  const inputs = task.inputs.map((input) => input.name).join(", ");
  return [
    strategy !== "reflexion" && `strategy ${strategy}`,
    task.checks.length && count(task.checks.length, "check"),
    hidden && `${hidden} hidden`,
    inputs && `inputs: ${inputs}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
