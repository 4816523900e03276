/** A verdict, or the form in which the person gives one. */

import { useState } from "preact/hooks";
import type { Send, Verdict } from "./events";

export function Judgement({ verdict }: { verdict: Verdict }) {
  const graded = !verdict.checks.length && verdict.score > 0 && verdict.score < 1;
  return (
    <>
      {verdict.checks.map(({ check, passed, detail, author, disputed }) => (
        <Check
          word={disputed ? "disputed" : passed ? "passed" : "failed"}
          check={check}
          detail={[author === "model" && "model-written", detail].filter(Boolean).join(" · ")}
        />
      ))}
      {verdict.checks.every((check) => check.passed) && (
        <div class="rx-prose">
          {graded && `Score ${verdict.score.toFixed(2)}. `}
          {verdict.feedback}
        </div>
      )}
    </>
  );
}

export function Check({ word, check, detail }: { word: string; check: string; detail?: string }) {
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

export function YourVerdict({ pause, send }: { pause: number; send: Send }) {
  const [why, setWhy] = useState("");
  const give = (passed: boolean) => (click: MouseEvent) => {
    if (click.detail <= 1) send({ type: "judge", pause, passed, why });
  };
  return (
    <div class="rx-offer">
      <textarea
        aria-label="Why"
        placeholder="Why? The reflector reads this."
        value={why}
        onInput={(event) => setWhy(event.currentTarget.value)}
      />
      <div class="rx-controls">
        <button class="rx-button rx-main" onClick={give(true)}>
          Pass
        </button>
        <button class="rx-button" onClick={give(false)}>
          Fail
        </button>
      </div>
    </div>
  );
}
