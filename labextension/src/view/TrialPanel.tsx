import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Attempt } from "./Attempt";
import { Changes, inBrief } from "./Changes";
import { Button, NextCell } from "./Controls";
import { Check, Judgement, YourVerdict } from "./Judgement";
import { capitalised, count, joined, mark, nameOf, remedied, spent, verdictWord } from "./phrases";
import { Prompt } from "./Prompt";
import type { Reading } from "./reading";
import { Reads } from "./Reads";
import type { Role } from "./records";
import type { Props as RunProps } from "./RunView";
import type { RunState, Stage } from "./state";
import { Badge, Prose } from "./Text";
import type { Trial } from "./trial";

const ATTEMPT_IS = { code: "code", text: "answer", world: "steps" };

interface Props extends RunProps {
  trial?: Trial;
  /** Not given to the trial that stands beside the one being read. */
  reading?: Reading;
}

export function TrialPanel(props: Props) {
  const { run, plan, host, editor, trial, reading } = props;
  const name = trial ? nameOf(trial) : "Trial 1";
  const before = reading?.other ?? trial?.parent;
  const stage = (editor ?? host.follows) && trial === run.trials.at(-1) ? run.stage : undefined;
  const language = plan.task.kind === "code" ? plan.task.language : "";
  const reflection = trial?.reflection && (trial.reflection.text || "(no lesson)");
  return (
    <section class="rx-panel" aria-label={name}>
      <div class="rx-row">
        <span class="rx-cluster">
          <b>{name}</b>
          {trial?.verdict && <Badge tone={verdictWord(trial.verdict)}>{mark(trial)}</Badge>}
          {trial?.acted && (
            <span class="rx-quiet">
              {joined(!trial.otherRun && `${trial.seconds.toFixed(1)} s`, spent(trial.usage))}
            </span>
          )}
        </span>
        <span class="rx-cluster">
          {trial && reading && <Compare run={run} trial={trial} reading={reading} />}
          {trial?.verdict && !editor && (
            <NextCell
              {...props}
              look="rx-button rx-small"
              label="Fork from here"
              words={["fork", trial.otherRun ?? run.id, String(trial.number)]}
            />
          )}
        </span>
      </div>
      {trial && (before ?? trial.remedy?.symptom) && (
        <div class="rx-since">
          <div>{before && inBrief(before, trial)}</div>
          <div>{trial.remedy?.symptom && remedied(trial.remedy)}</div>
        </div>
      )}
      {trial && <Reads key={name} {...props} trial={trial} />}
      <Actor {...props} before={before} active={stage === "actor"} />
      <Asking stage="evaluator" role="judge" {...{ trial }} active={stage === "evaluator"}>
        <span class="rx-quiet">{trial?.verdict?.source ?? plan.judge}</span>
        {trial?.verdict ? (
          <Judgement verdict={trial.verdict} language={language} />
        ) : (
          <>
            {plan.task.checks.map((check) => (
              <Check word="to run" check={check} language={language} />
            ))}
            <Prose text={trial?.said.judge} />
          </>
        )}
      </Asking>
      {editor && reading && run.pause?.wants_verdict && (
        <YourVerdict key={run.pause.number} pause={run.pause.number} run={run} editor={editor} />
      )}
      <Asking stage="reflector" role="reflector" {...{ trial }} active={stage === "reflector"}>
        <span class="rx-quiet">
          {trial?.verdict?.passed
            ? "not needed"
            : !editor && !stage && !reflection && !trial?.asked.reflector && "not asked"}
        </span>
        <Prose text={stage === "reflector" || !reflection ? trial?.said.reflector : reflection} />
      </Asking>
    </section>
  );
}

function Actor({ plan, trial, before, active }: Props & { before?: Trial; active: boolean }) {
  const [chosen, choose] = useState<"attempt" | "changes" | "prompt">("attempt");
  const available = { attempt: true, changes: Boolean(before), prompt: trial?.asked.actor };
  const face = available[chosen] ? chosen : "attempt";
  const attemptIs = trial?.steps.length
    ? count(trial.steps.length, "step")
    : ATTEMPT_IS[plan.task.kind];
  const language = plan.task.kind === "code" ? plan.task.language : undefined;
  const faces = (["attempt", "changes", "prompt"] as const).map((name) => (
    <Button
      look="rx-link"
      pressed={face === name}
      off={!available[name]}
      onPress={() => choose(name)}
    >
      {name === "attempt" ? attemptIs : name}
    </Button>
  ));
  return (
    <Section stage="actor" active={active} aside={faces}>
      {/* Keyed, so that one trial's scroll position is not another's. */}
      <div key={trial && nameOf(trial)}>
        {face === "attempt" && <Attempt {...{ trial, language }} growing={active} />}
        {face === "changes" && before && trial && <Changes {...{ before, trial, language }} />}
        {face === "prompt" && trial && <Prompt trial={trial} role="actor" />}
      </div>
    </Section>
  );
}

/** A role whose prompt, if it asked a model, can be shown beneath what it said. */
function Asking(props: {
  stage: Stage;
  role: Role;
  trial?: Trial;
  active: boolean;
  children: [aside: ComponentChildren, body: ComponentChildren];
}) {
  const { stage, role, trial, active, children } = props;
  const [isOpen, open] = useState(false);
  const hasAsked = trial?.asked[role];
  const toggle = hasAsked && (
    <Button look="rx-link" pressed={isOpen} onPress={() => open(!isOpen)}>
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

function Compare({ run, trial, reading }: { run: RunState; trial: Trial; reading: Reading }) {
  const others = [...run.trials, ...run.leftBehind].filter((each) => each !== trial);
  if (!others.length) return null;
  return (
    <select
      aria-label="Compare with"
      value={reading.other ? others.indexOf(reading.other) : -1}
      onChange={(event) => reading.compare(others[Number(event.currentTarget.value)])}
    >
      <option value={-1}>{reading.other ? "Do not compare" : "Compare with…"}</option>
      {others.map((each, place) => (
        <option value={place}>{nameOf(each)}</option>
      ))}
    </select>
  );
}
