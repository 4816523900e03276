import { Controls, NextCell } from "./Controls";
import type { Editor } from "./editor";
import { ForkTree } from "./ForkTree";
import { Judgement } from "./Judgement";
import { Loop } from "./Loop";
import { MemoryPanel } from "./MemoryPanel";
import type { Host } from "./mount";
import { Notices } from "./Notices";
import { BY_EXAMPLES, found, joined, outcome, spent, status, title } from "./phrases";
import { useReading } from "./reading";
import type { Plan } from "./records";
import { Scoreboard } from "./Scoreboard";
import type { RunState } from "./state";
import { TestsPanel } from "./TestsPanel";
import { Badge, Prose } from "./Text";
import { TrialPanel } from "./TrialPanel";

export interface Props {
  run: RunState;
  plan: Plan;
  host: Host;
  /** Only while the run is going and can be reached. */
  editor?: Editor;
}

export function RunView(given: Props) {
  const { run, plan, host, editor } = given;
  // No magic can go on with a prompt's run, since its examples are not stored.
  const props = plan.judge === BY_EXAMPLES ? { ...given, host: {} } : given;
  const isReplay = host.replayed === true || run.liveModel !== undefined;
  return (
    <div
      class={`${host.steeringOnly ? "rx-steering" : "reflexnb-run"} rx-view tex2jax_ignore mathjax_ignore`}
      data-lm-suppress-shortcuts
      onKeyDown={(event) => event.stopPropagation()}
    >
      <div class="rx-row">
        <b class="rx-title">{title(plan)}</b>
        {editor ? (
          <Controls run={run} editor={editor} />
        ) : (
          <span class="rx-cluster">
            {isReplay && <Badge>Replay</Badge>}
            <Badge tone={run.ended}>{host.follows ? status(run) : outcome(run)}</Badge>
            {run.ended !== "solved" && (
              <NextCell {...props} label="Continue" words={["resume", run.id]} />
            )}
          </span>
        )}
      </div>
      <div class="rx-row rx-quiet">
        <span>
          {host.steeringOnly
            ? run.model
            : joined(`${run.model} (${plan.model_reason})`, plan.sandbox, found(plan))}
        </span>
        <span>
          {isReplay && "When recorded: "}
          {spent([...run.usage.values()].flat())}
        </span>
      </div>
      <Notices {...props} />
      {host.steeringOnly ? <Side {...props} /> : <Trials {...props} />}
    </div>
  );
}

function Trials(props: Props) {
  const { run, plan } = props;
  const reading = useReading(run);
  const { shown, other } = reading;
  return (
    <>
      <div class="rx-overview">
        <Loop {...props} />
        <Scoreboard run={run} plan={plan} reading={reading} />
      </div>
      {(run.leftBehind.length > 0 || plan.strategy === "tree") && (
        <ForkTree {...props} reading={reading} />
      )}
      <div class="rx-columns">
        <div ref={reading.area} class={other ? "rx-trials rx-pair" : "rx-trials"}>
          {other && <TrialPanel key="other" {...props} trial={other} />}
          <TrialPanel key="shown" {...props} trial={shown} reading={reading} />
        </div>
        <Side {...props} />
      </div>
      <details>
        <summary>Task and cost</summary>
        <Prose text={plan.task.text} />
        <div class="rx-quiet">
          {[...run.usage].map(([role, calls]) => (
            <div>{`${role}: ${spent(calls)}`}</div>
          ))}
          {joined(`judged by ${plan.judge}`, `run ${run.id}`)}
        </div>
      </details>
    </>
  );
}

function Side({ run, plan, editor }: Props) {
  return (
    <div class="rx-side">
      {run.hidden && (
        <div class="rx-panel" role="group" aria-label="Hidden checks">
          <b>Hidden checks, on trial {run.best?.number}</b>
          <Judgement verdict={run.hidden} language={plan.task.language} />
        </div>
      )}
      <MemoryPanel run={run} editor={editor} />
      {editor && (run.tests ?? run.testsSoFar) !== undefined && (
        <TestsPanel run={run} editor={editor} language={plan.task.language} />
      )}
    </div>
  );
}
