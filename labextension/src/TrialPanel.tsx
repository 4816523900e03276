import { diffLines } from "diff";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Asked, Plan, Verdict } from "./events";
import type { RunState, Trial } from "./state";

const FACES = ["code", "changes", "prompt"] as const;

export function TrialPanel({ run, plan, trial }: { run: RunState; plan: Plan; trial?: Trial }) {
  const [chosen, choose] = useState<(typeof FACES)[number]>("code");
  const parent = run.trials.find((other) => other.number === trial?.parent);
  const canCompare = parent?.answer !== undefined && trial?.answer !== undefined;
  const face = chosen === "changes" && !canCompare ? "code" : chosen;
  const busy = trial !== undefined && trial === run.trials.at(-1) && !run.pause && !run.ended;

  const faces = FACES.map((name) => (
    <button
      class="rx-link"
      aria-pressed={face === name}
      disabled={name === "changes" && !canCompare}
      onClick={() => choose(name)}
    >
      {name === "code" && !plan.task.targets.length ? "answer" : name}
    </button>
  ));
  return (
    <section class="rx-panel" aria-label={`Trial ${trial?.number ?? 1}`}>
      <div class="rx-heading">Trial {trial?.number ?? 1}</div>
      <Step role="Actor" active={busy && trial.answer === undefined} aside={faces}>
        {face === "code" && (
          <pre class="rx-code">{trial?.answer ?? unfenced(trial?.said.actor)}</pre>
        )}
        {face === "changes" && (
          <Changes before={parent?.answer ?? ""} after={trial?.answer ?? ""} />
        )}
        {face === "prompt" && <Prompt asked={trial?.asked.actor} />}
      </Step>
      <Step
        role="Evaluator"
        active={busy && trial.answer !== undefined && !trial.verdict}
        aside={trial?.verdict?.source ?? plan.judge}
      >
        {trial?.verdict ? (
          <Judgement verdict={trial.verdict} />
        ) : (
          plan.task.checks.map((check) => <Check word="to run" check={check} />)
        )}
      </Step>
      <Step role="Reflector" active={busy && trial.verdict?.passed === false && !trial.reflection}>
        <div class="rx-prose">
          {trial?.reflection ? trial.reflection.text || "(no lesson)" : trial?.said.reflector}
        </div>
      </Step>
    </section>
  );
}

function unfenced(reply = ""): string {
  return reply.replace(/^\s*`{1,3}\w*\n?/, "").replace(/\n`{1,3}\s*$/, "");
}

function Step(props: {
  role: string;
  active: boolean;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class="rx-step" aria-current={props.active ? "step" : undefined}>
      <div class="rx-row">
        <b>{props.role}</b>
        <span class="rx-quiet">{props.aside}</span>
      </div>
      {props.children}
    </div>
  );
}

function Changes({ before, after }: { before: string; after: string }) {
  if (before === after) return <div class="rx-prose">The same as in the trial before.</div>;
  return (
    <pre class="rx-code">
      {diffLines(`${before}\n`, `${after}\n`).map(({ added, removed, value }) => (
        <div class={added ? "rx-added" : removed ? "rx-removed" : ""}>
          {value.slice(0, -1).replace(/^/gm, added ? "+ " : removed ? "- " : "  ")}
        </div>
      ))}
    </pre>
  );
}

function Prompt({ asked }: { asked?: Asked }) {
  const turns = asked ? [{ role: "system", content: asked.system }, ...asked.messages] : [];
  return (
    <pre class="rx-code">{turns.map((turn) => `[${turn.role}]\n${turn.content}`).join("\n\n")}</pre>
  );
}

function Judgement({ verdict }: { verdict: Verdict }) {
  return (
    <>
      {verdict.checks.map(({ passed, ...rest }) => (
        <Check word={passed ? "passed" : "failed"} {...rest} />
      ))}
      {verdict.checks.every((check) => check.passed) && (
        <div class="rx-prose">{verdict.feedback}</div>
      )}
      {verdict.output && (
        <details>
          <summary>It printed</summary>
          <pre class="rx-code">{verdict.output}</pre>
        </details>
      )}
    </>
  );
}

function Check({ word, check, detail }: { word: string; check: string; detail?: string }) {
  return (
    <div class="rx-check">
      <span class="rx-badge" data-word={word}>
        {word}
      </span>
      <div>
        <pre>{check}</pre>
        {detail && <pre class="rx-quiet">{detail}</pre>}
      </div>
    </div>
  );
}
