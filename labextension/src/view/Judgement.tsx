/** A verdict, or the form in which the person gives one. */

import { useState } from "preact/hooks";
import { Code } from "./Code";
import { Button } from "./Controls";
import type { Editor } from "./editor";
import { checkWord, joinFacts } from "./phrases";
import type { Verdict } from "./generated";
import type { RunState } from "./state";
import { Badge, Prose } from "./Text";

export function Judgement({ verdict, language }: { verdict: Verdict; language?: string }) {
  return (
    <div>
      {verdict.checks.map((result) => (
        <Check
          word={checkWord(result)}
          check={result.check}
          detail={joinFacts(result.author === "model" && "model-written", result.detail)}
          language={language}
        />
      ))}
      {verdict.checks.every((check) => check.passed) && <Prose text={verdict.feedback} />}
      {verdict.comparison && <Prose text={verdict.comparison} quiet />}
    </div>
  );
}

export function Check(props: { word: string; check: string; detail?: string; language?: string }) {
  const { word, check, detail, language } = props;
  return (
    <div class="rx-check">
      <Badge tone={word}>{word}</Badge>
      <div>
        <Code text={check} language={language} />
        {detail && <pre class="rx-quiet">{detail}</pre>}
      </div>
    </div>
  );
}

export function YourVerdict(props: { pause: number; run: RunState; editor: Editor }) {
  const { pause, run, editor } = props;
  const [why, setWhy] = useState("");
  const give = (passed: boolean) => () => editor.send({ type: "judge", pause, passed, why });
  return (
    <div class="rx-offer">
      <b>Does trial {run.trials.length} pass?</b>
      <textarea
        aria-label="Why"
        placeholder="Why? The reflector reads this."
        value={why}
        onInput={(event) => setWhy(event.currentTarget.value)}
      />
      <div class="rx-cluster">
        <Button className="rx-button rx-main" ignoreDoubleClick onPress={give(true)}>
          Pass
        </Button>
        <Button ignoreDoubleClick onPress={give(false)}>
          Fail
        </Button>
      </div>
    </div>
  );
}
