import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Attempt } from "./Attempt";
import { Changes, changeSummary } from "./Changes";
import { Button, InsertCellButton } from "./Controls";
import { Check, Judgement, YourVerdict } from "./Judgement";
import { attemptLabel, codeLanguage, isLook } from "./kinds";
import {
  capitalised,
  count,
  joinFacts,
  trialResult,
  trialName,
  remedyText,
  usageText,
  verdictWord,
} from "./phrases";
import { Prompt } from "./Prompt";
import type { TrialSelection } from "./selection";
import { TrialMemory } from "./TrialMemory";
import type { Role } from "./generated";
import type { RunProps } from "./props";
import type { RunState, Stage } from "./state";
import { Badge, Prose } from "./Text";
import type { Trial } from "./trial";

interface Props extends RunProps {
  trial?: Trial;
  /** Set for the main trial, and not for the one that it is compared with. */
  selection?: TrialSelection;
}

export function TrialPanel(props: Props) {
  const { run, plan, host, editor, trial, selection } = props;
  const name = trial ? trialName(trial) : "Trial 1";
  const before = selection?.compared ?? trial?.parent;
  const stage = (editor ?? host.follows) && trial === run.trials.at(-1) ? run.stage : undefined;
  const language = codeLanguage(plan.task, trial?.trajectory);
  const reflection = trial?.reflection && (trial.reflection.text || "(empty reflection)");
  return (
    <section class="rx-panel" aria-label={name}>
      <div class="rx-row">
        <span class="rx-cluster">
          <b>{name}</b>
          {trial?.verdict && <Badge tone={verdictWord(trial.verdict)}>{trialResult(trial)}</Badge>}
          {trial?.trajectory && (
            <span class="rx-quiet">
              {joinFacts(
                !trial.otherRun && `${trial.seconds.toFixed(1)} s`,
                usageText(trial.usage),
              )}
            </span>
          )}
        </span>
        <span class="rx-cluster">
          {trial && selection && <Compare run={run} trial={trial} selection={selection} />}
          {trial?.verdict && !editor && (
            <InsertCellButton
              {...props}
              className="rx-button rx-small"
              label="Fork from here"
              words={["fork", trial.otherRun ?? run.id, String(trial.number)]}
            />
          )}
        </span>
      </div>
      {trial && (before ?? trial.remedy?.symptom) && (
        <div class="rx-since">
          <div>{before && changeSummary(before, trial)}</div>
          <div>{trial.remedy?.symptom && remedyText(trial.remedy)}</div>
        </div>
      )}
      {trial && <TrialMemory key={name} {...props} trial={trial} />}
      <Actor {...props} before={before} active={stage === "actor"} />
      <RoleSection stage="evaluator" role="judge" {...{ trial }} active={stage === "evaluator"}>
        <span class="rx-quiet">{trial?.verdict?.source ?? plan.judge}</span>
        {trial?.verdict ? (
          <Judgement verdict={trial.verdict} language={language} />
        ) : (
          <>
            {plan.task.checks.map((check) => (
              <Check word="to run" check={check} language={language} />
            ))}
            <Prose text={trial?.replies.judge} />
          </>
        )}
      </RoleSection>
      {editor && selection && run.pause?.wants_verdict && (
        <YourVerdict key={run.pause.number} pause={run.pause.number} run={run} editor={editor} />
      )}
      <RoleSection stage="reflector" role="reflector" {...{ trial }} active={stage === "reflector"}>
        <span class="rx-quiet">
          {trial?.verdict?.passed && !plan.goal && !reflection
            ? "not needed"
            : !editor && !stage && !reflection && !trial?.requests.reflector && "not asked"}
        </span>
        <Prose
          text={stage === "reflector" || !reflection ? trial?.replies.reflector : reflection}
        />
      </RoleSection>
    </section>
  );
}

function Actor({ plan, trial, before, active }: Props & { before?: Trial; active: boolean }) {
  const [chosen, choose] = useState<"attempt" | "changes" | "prompt">("attempt");
  const available = { attempt: true, changes: Boolean(before), prompt: trial?.requests.actor };
  const tab = available[chosen] ? chosen : "attempt";
  const attemptTab = trial?.steps.some((step) => !isLook(step))
    ? count(trial.steps.length, "step")
    : attemptLabel(plan.task, trial?.trajectory);
  const language = codeLanguage(plan.task, trial?.trajectory);
  const tabs = (["attempt", "changes", "prompt"] as const).map((name) => (
    <Button
      className="rx-link"
      pressed={tab === name}
      disabled={!available[name]}
      onPress={() => choose(name)}
    >
      {name === "attempt" ? attemptTab : name}
    </Button>
  ));
  return (
    <Section stage="actor" active={active} aside={tabs}>
      {/* The key resets the scroll position when another trial is shown. */}
      <div key={trial && trialName(trial)}>
        {tab === "attempt" && <Attempt {...{ trial, language }} streaming={active} />}
        {tab === "changes" && before && trial && <Changes {...{ before, trial, language }} />}
        {tab === "prompt" && trial && <Prompt trial={trial} role="actor" />}
      </div>
    </Section>
  );
}

/** The evaluator's or reflector's section. If it called a model, a button shows the prompt. */
function RoleSection(props: {
  stage: Stage;
  role: Role;
  trial?: Trial;
  active: boolean;
  children: [aside: ComponentChildren, body: ComponentChildren];
}) {
  const { stage, role, trial, active, children } = props;
  const [isOpen, open] = useState(false);
  const hasAsked = trial?.requests[role];
  const toggle = hasAsked && (
    <Button className="rx-link" pressed={isOpen} onPress={() => open(!isOpen)}>
      {role}’s prompt
    </Button>
  );
  return (
    <Section stage={stage} active={active} aside={[children[0], toggle]}>
      {children[1]}
      {isOpen && hasAsked && <Prompt trial={trial} role={role} />}
    </Section>
  );
}

function Section(props: {
  stage: Stage;
  active: boolean;
  aside: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class="rx-stage" data-active={props.active || undefined}>
      <div class="rx-row">
        <b>{capitalised(props.stage)}</b>
        <span>{props.aside}</span>
      </div>
      {props.children}
    </div>
  );
}

function Compare({
  run,
  trial,
  selection,
}: {
  run: RunState;
  trial: Trial;
  selection: TrialSelection;
}) {
  const others = [...run.trials, ...run.otherBranches].filter((each) => each !== trial);
  if (!others.length) return null;
  return (
    <select
      aria-label="Compare with"
      value={selection.compared ? others.indexOf(selection.compared) : -1}
      onChange={(event) => selection.compare(others[Number(event.currentTarget.value)])}
    >
      <option value={-1}>{selection.compared ? "Do not compare" : "Compare with…"}</option>
      {others.map((each, place) => (
        <option value={place}>{trialName(each)}</option>
      ))}
    </select>
  );
}
