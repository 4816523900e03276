/** What the actor did, what changed since the trial before, and what it was asked. */

import { diffLines } from "diff";
import type { Asked } from "./events";
import type { Trial } from "./state";

export function Attempt({ trial, isCode }: { trial?: Trial; isCode: boolean }) {
  const hasSteps = Boolean(trial && (trial.opening ?? trial.begun ?? trial.steps.length));
  const acted = trial?.acted;
  // For a question the working is part of the story; for code and for steps, only the answer is.
  const done = isCode || hasSteps ? acted?.answer : acted?.reply;
  const text = acted ? done || acted.answer || acted.reply : unfenced(trial?.said.actor);
  const printed = [acted?.output, trial?.verdict?.output].filter(Boolean).join("\n");
  return (
    <>
      {trial && hasSteps && <Episode trial={trial} />}
      {(!hasSteps || (text && !trial?.begun)) && <pre class="rx-code">{text}</pre>}
      {printed && (
        <details>
          <summary>It printed</summary>
          <pre class="rx-code">{printed}</pre>
        </details>
      )}
      {trial?.figures?.map((png) => (
        <img alt="A figure that the code drew" src={`data:image/png;base64,${png}`} />
      ))}
    </>
  );
}

function Episode({ trial }: { trial: Trial }) {
  const running = trial.begun ? [{ thought: "", action: trial.begun, observation: "…" }] : [];
  return (
    <div class="rx-episode" tabIndex={0} role="group" aria-label="Steps">
      <div>
        <div class="rx-prose rx-quiet">{trial.opening}</div>
        <ol>
          {[...trial.steps, ...running].map(({ thought, action, observation }) => (
            <li>
              <div class="rx-prose">{thought}</div>
              <pre>
                <b>{action}</b>
              </pre>
              <div class="rx-prose rx-quiet">{observation}</div>
            </li>
          ))}
        </ol>
      </div>
    </div>
  );
}

export function unfenced(reply = ""): string {
  return reply.replace(/^\s*`{1,3}\w*\n?/, "").replace(/\n`{1,3}\s*$/, "");
}

export function Changes({ before, after }: { before: string; after: string }) {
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

export function Prompt({ asked }: { asked?: Asked }) {
  const turns = asked ? [{ role: "system", content: asked.system }, ...asked.messages] : [];
  return (
    <pre class="rx-code">{turns.map((turn) => `[${turn.role}]\n${turn.content}`).join("\n\n")}</pre>
  );
}
