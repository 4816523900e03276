import { useRef, useState } from "preact/hooks";
import { Button, Controls, InsertCellButton } from "./Controls";
import { useFocusAtPauses } from "./focus";
import { Folded } from "./Folded";
import { ForkTree } from "./ForkTree";
import { BY_EXAMPLES } from "./generated";
import { handleKey } from "./keys";
import { Loop } from "./Loop";
import { Notices } from "./Notices";
import {
  howSolved,
  joinFacts,
  modelSource,
  outcome,
  outcomeTone,
  status,
  taskFacts,
  title,
  usageText,
} from "./phrases";
import { Presenter, usePresenting } from "./Presenter";
import type { RunProps } from "./props";
import { useTrialSelection } from "./selection";
import { SideColumn } from "./SideColumn";
import { Badge, Prose } from "./Text";
import { TrialPanel } from "./TrialPanel";
import { TrialStrip } from "./TrialStrip";

export function RunView(given: RunProps) {
  const { run, plan, host, editor } = given;
  // A prompt optimisation cannot be resumed or forked, because its examples are not stored.
  const props =
    plan.judge === BY_EXAMPLES ? { ...given, host: { ...host, insertCell: undefined } } : given;
  const root = useRef<HTMLDivElement>(null);
  const [isPresenting, present] = usePresenting(run);
  const [chosen, showTrials] = useState<boolean>();
  const canFold = run.endStatus === "solved" && !host.steeringOnly && !host.follows;
  const isFolded = canFold && !(chosen ?? (run.wasSteered || host.steered));
  useFocusAtPauses(root, host.steeringOnly ? undefined : editor && run.pause);
  const resume = () => {
    if (!run.pause?.wants_verdict) editor?.resume("resume");
  };

  return (
    <div
      ref={root}
      class={`${host.steeringOnly ? "rx-steering" : "reflexnb-run"} rx-view rx-run tex2jax_ignore mathjax_ignore`}
      data-live={editor && true}
      data-paused={(editor && run.pause && true) ?? undefined}
      onKeyDown={(event) => handleKey(event, editor && resume)}
    >
      {isPresenting ? (
        <Presenter {...props} close={() => present(false)} />
      ) : (
        <>
          <div class="rx-header">
            <b class="rx-title">{title(plan)}</b>
            {editor ? <Controls run={run} editor={editor} /> : <Outcome {...props} />}
            {isFolded && <span class="rx-quiet rx-how">{howSolved(run, isReplay(props))}</span>}
            {canFold && (
              <Button className="rx-button rx-last" onPress={() => showTrials(isFolded)}>
                {isFolded ? "Show trials" : "Hide trials"}
              </Button>
            )}
          </div>
          <Notices {...props} />
          {host.steeringOnly ? (
            <SideColumn {...props} />
          ) : isFolded ? (
            <Folded {...props} />
          ) : (
            <Trials {...props} present={() => present(true)} />
          )}
        </>
      )}
    </div>
  );
}

function Outcome(props: RunProps) {
  const { run, host } = props;
  return (
    <>
      <Badge tone={outcomeTone(run)}>{host.follows ? status(run) : outcome(run)}</Badge>
      {isReplay(props) && <Badge>Replay</Badge>}
      {run.endStatus !== "solved" && !run.obstacle && (
        <InsertCellButton
          host={host}
          className="rx-button rx-main rx-last"
          label="Continue"
          words={["resume", run.id]}
        />
      )}
    </>
  );
}

function Trials(props: RunProps & { present: () => void }) {
  const { run, plan, present } = props;
  const selection = useTrialSelection(run);
  const { shown, compared } = selection;
  const Overview = run.otherBranches.length > 0 || run.strategy.searches ? ForkTree : TrialStrip;
  return (
    <>
      <div class="rx-overview">
        <Overview {...props} selection={selection} />
        <Loop {...props} />
        <Button
          className="rx-button rx-present"
          title="Fill the window, with one role at a time"
          onPress={present}
        >
          Present
        </Button>
      </div>
      <div class="rx-columns" data-comparing={compared && true}>
        <div ref={selection.area} class="rx-trials">
          {compared && <TrialPanel key="other" {...props} trial={compared} />}
          <TrialPanel key="shown" {...props} trial={shown} selection={selection} />
        </div>
        <SideColumn {...props} />
      </div>
      <details class="rx-about">
        <summary>
          <span>Task and cost</span>
          <span class="rx-quiet rx-setting">
            {joinFacts(run.model, plan.sandbox, taskFacts(plan))}
          </span>
          <span class="rx-quiet">
            {isReplay(props) && "When recorded: "}
            {usageText([...run.usage.values()].flat())}
          </span>
        </summary>
        <About {...props} />
      </details>
    </>
  );
}

function About(props: RunProps) {
  const { run, plan } = props;
  const notes = run.notes.filter((note) => !run.notices.includes(note));
  return (
    <div class="rx-scroller" tabIndex={0} role="group" aria-label="Task and cost">
      <Prose text={plan.task.text} />
      <div class="rx-quiet">
        {notes.map((note) => (
          <div>{note}</div>
        ))}
        {[...run.usage].map(([role, calls]) => (
          <div>{`${role}: ${usageText(calls)}`}</div>
        ))}
        {joinFacts(
          `${run.model} (${modelSource(run, plan, isReplay(props))})`,
          `judged by ${plan.judge}`,
          `run ${run.id}`,
        )}
      </div>
    </div>
  );
}

const isReplay = ({ run, host }: RunProps) => host.replayed === true || run.liveModel !== undefined;
