import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Attempt, Changes, Prompt } from "./Attempt";
import type { Plan, Send } from "./events";
import { Check, Judgement, YourVerdict } from "./Judgement";
import type { RunState, Trial } from "./state";

const FACES = ["attempt", "changes", "prompt"] as const;
const ATTEMPT_IS = { code: "code", text: "answer", world: "steps" };

interface Props {
  run: RunState;
  plan: Plan;
  trial?: Trial;
  send: Send;
}

export function TrialPanel({ run, plan, trial, send }: Props) {
  const [chosen, choose] = useState<(typeof FACES)[number]>("attempt");
  const before = run.trials.find((other) => other.number === trial?.parent)?.acted?.answer;
  const after = trial?.acted?.answer;
  const face = chosen === "changes" && !(before && after) ? "attempt" : chosen;
  const isNewest = trial !== undefined && trial === run.trials.at(-1);
  const asksYou = isNewest && run.pause?.wants_verdict ? run.pause.number : undefined;
  const busy = isNewest && (!run.pause || asksYou !== undefined) && !run.ended;

  const faces = FACES.map((name) => (
    <button
      class="rx-link"
      aria-pressed={face === name}
      disabled={name === "changes" && !(before && after)}
      onClick={() => choose(name)}
    >
      {name === "attempt" ? ATTEMPT_IS[plan.task.kind] : name}
    </button>
  ));
  return (
    <section class="rx-panel" aria-label={`Trial ${trial?.number ?? 1}`}>
      <div class="rx-heading">Trial {trial?.number ?? 1}</div>
      <Role name="Actor" active={busy && !trial.acted} aside={faces}>
        {face === "attempt" && <Attempt trial={trial} isCode={plan.task.kind === "code"} />}
        {face === "changes" && <Changes before={before ?? ""} after={after ?? ""} />}
        {face === "prompt" && <Prompt asked={trial?.asked.actor} />}
      </Role>
      <Role
        name="Evaluator"
        active={busy && trial.acted !== undefined && !trial.verdict}
        aside={trial?.verdict?.source ?? plan.judge}
      >
        {trial?.verdict ? (
          <Judgement verdict={trial.verdict} />
        ) : (
          <>
            {plan.task.checks.map((check) => (
              <Check word="to run" check={check} />
            ))}
            <div class="rx-prose">{trial?.said.judge}</div>
          </>
        )}
        {asksYou !== undefined && <YourVerdict key={asksYou} pause={asksYou} send={send} />}
      </Role>
      <Role name="Reflector" active={busy && trial.verdict?.passed === false && !trial.reflection}>
        <div class="rx-prose">
          {trial?.reflection ? trial.reflection.text || "(no lesson)" : trial?.said.reflector}
        </div>
      </Role>
    </section>
  );
}

function Role(props: {
  name: string;
  active: boolean;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class="rx-step" aria-current={props.active ? "step" : undefined}>
      <div class="rx-row">
        <b>{props.name}</b>
        <span class="rx-quiet">{props.aside}</span>
      </div>
      {props.children}
    </div>
  );
}
