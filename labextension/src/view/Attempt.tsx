/** What the actor did. */

import { Code } from "./Code";
import { Scroller } from "./Scroller";
import { Prose } from "./Text";
import type { Trial } from "./trial";

interface Props {
  trial?: Trial;
  /** Given if the answer is code. */
  language?: string;
  growing: boolean;
}

export function Attempt({ trial, language, growing }: Props) {
  const hasSteps = Boolean(trial?.opening) || Boolean(trial?.begun ?? trial?.steps.length);
  const acted = trial?.acted;
  // For a question the working is part of the story; for code and for steps, only the answer is.
  const done = language || hasSteps ? acted?.answer : acted?.reply;
  const soFar = language ? unfenced(trial?.said.actor) : (trial?.said.actor ?? "");
  const text = acted ? done || acted.answer || acted.reply : soFar;
  const printed = [acted?.output, trial?.verdict?.output].filter(Boolean).join("\n");
  return (
    <>
      {trial && hasSteps && <Episode trial={trial} growing={growing} />}
      {(!hasSteps || (text && !trial?.begun)) && (
        <Scroller look="rx-code" label="Attempt" growing={growing}>
          {language && !acted?.fault ? <Code {...{ text, language }} /> : <Prose text={text} />}
        </Scroller>
      )}
      {printed && (
        <details>
          <summary>It printed</summary>
          <Scroller look="rx-code" label="Output">
            <pre>{printed}</pre>
          </Scroller>
        </details>
      )}
      {trial?.figures?.map((png) => (
        <img alt="A figure that the code drew" src={`data:image/png;base64,${png}`} />
      ))}
    </>
  );
}

function Episode({ trial, growing }: { trial: Trial; growing: boolean }) {
  const running = trial.begun ? [{ thought: "", action: trial.begun, observation: "…" }] : [];
  return (
    <Scroller look="rx-episode" label="Actions" growing={growing}>
      <Prose text={trial.opening} quiet />
      <ol>
        {[...trial.steps, ...running].map(({ thought, action, observation }) => (
          <li>
            <dl>
              {thought && [<dt>Thought</dt>, <dd>{thought}</dd>]}
              <dt>Action</dt>
              <dd class="rx-action">{action}</dd>
              <dt>Observation</dt>
              <dd>{observation}</dd>
            </dl>
          </li>
        ))}
      </ol>
    </Scroller>
  );
}

export function unfenced(reply = ""): string {
  return reply.replace(/^\s*`{1,3}\w*\n?/, "").replace(/\n`{1,3}\s*$/, "");
}
