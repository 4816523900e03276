/** Why one trial differs from another: what it read, what it did, and what came of that. */

import { diffLines, diffWordsWithSpace } from "diff";
import { useMemo } from "preact/hooks";
import { Code } from "./Code";
import { Check } from "./Judgement";
import { byline, count, joined, nameOf } from "./phrases";
import { Scroller } from "./Scroller";
import { isSame } from "./state";
import type { Trial } from "./trial";

/** Two long texts with nothing in common could otherwise freeze the page. */
const LIMIT = { maxEditLength: 2000 };

export function inBrief(before: Trial, trial: Trial): string {
  const { gained, lost, fixed, broken } = differences(before, trial);
  const yours = gained.filter((entry) => entry.author === "person" && !entry.example).length;
  const whose = !yours ? "" : yours === gained.length ? " of yours" : `, ${yours} yours`;
  const isRepeat = trial.acted && deeds(before) === deeds(trial);
  return `Against ${nameOf(before).toLowerCase()}: ${joined(
    gained.length > 0 && `read ${count(gained.length, "new reflection")}${whose}`,
    lost.length > 0 && `went without ${count(lost.length, "old reflection")}`,
    !gained.length && !lost.length && "the same memory",
    trial.acted && (isRepeat ? "the same attempt" : "a different attempt"),
    fixed.length > 0 && `fixed ${count(fixed.length, "check")}`,
    broken.length > 0 && `broke ${count(broken.length, "check")}`,
  )}`;
}

export function Changes(props: { before: Trial; trial: Trial; language?: string }) {
  const { before, trial, language } = props;
  const { gained, lost, fixed, broken } = differences(before, trial);
  return (
    <div class="rx-changes">
      {gained.length + lost.length > 0 && <span class="rx-quiet">What it read</span>}
      {lost.map((entry) => (
        <del class="rx-line">{`${entry.text} (${byline(entry)})`}</del>
      ))}
      {gained.map((entry) => (
        <ins class="rx-line">{`${entry.text} (${byline(entry)})`}</ins>
      ))}
      {trial.acted && (
        <>
          <span class="rx-quiet">What it did</span>
          <Difference
            before={deeds(before)}
            after={deeds(trial)}
            language={language ?? (trial.steps.length ? "" : undefined)}
          />
        </>
      )}
      {fixed.length + broken.length > 0 && <span class="rx-quiet">What came of it</span>}
      {fixed.map(({ check }) => (
        <Check word="fixed" check={check} language={language} />
      ))}
      {broken.map(({ check }) => (
        <Check word="broken" check={check} language={language} />
      ))}
    </div>
  );
}

/** By line, or, with no language, by word. */
function Difference(props: { before: string; after: string; language?: string }) {
  const { before, after, language } = props;
  const byLine = language !== undefined;
  const parts = useMemo(() => {
    const [old, now] = byLine ? [`${before}\n`, `${after}\n`] : [before, after];
    return (
      (byLine ? diffLines(old, now, LIMIT) : diffWordsWithSpace(old, now, LIMIT)) ?? [
        { value: old, added: false, removed: true },
        { value: now, added: true, removed: false },
      ]
    );
  }, [before, after, byLine]);

  if (before === after) return <div>Exactly the same.</div>;
  return (
    <Scroller look="rx-code rx-prose" label="Differences">
      {parts.map(({ added, removed, value }) => {
        const Part = added ? "ins" : removed ? "del" : "span";
        if (!byLine) return <Part>{value}</Part>;
        const lines = value.slice(0, -1).split("\n");
        return (Part === "span" ? [lines.join("\n")] : lines).map((line) => (
          <Part class="rx-line">
            <Code text={line || " "} language={language} />
          </Part>
        ));
      })}
    </Scroller>
  );
}

function deeds({ steps, acted }: Trial): string {
  const answer = acted?.fault ? acted.reply : acted?.answer;
  return [...steps.map((step) => step.action), answer].filter(Boolean).join("\n");
}

function differences(before: Trial, trial: Trial) {
  const unlike = (one: Trial, other: Trial) =>
    one.memory.filter((entry) => !other.memory.some((each) => isSame(each, entry)));
  const earlier = before.verdict?.checks ?? [];
  const turned = (trial.verdict?.checks ?? []).filter(({ check, passed }, place) => {
    const old = [earlier[place], ...earlier].find((each) => each?.check === check);
    return old && old.passed !== passed;
  });
  return {
    gained: unlike(trial, before),
    lost: unlike(before, trial),
    fixed: turned.filter((check) => check.passed),
    broken: turned.filter((check) => !check.passed),
  };
}
