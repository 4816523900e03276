/** Short phrases, worded as in reflexnb/views/summary.py. */

import { BY_EXAMPLES } from "./generated";
import type { CheckResult, Plan, Reflection, Remedy, Usage, Verdict } from "./generated";
import { fixed, measureText } from "./numbers";
import type { RunState } from "./state";
import type { Trial } from "./trial";

const LONGEST_TITLE = 70;
const ACTIVITY = { actor: "acting", evaluator: "checking", reflector: "reflecting" };

export const joinFacts = (...parts: (string | false | undefined)[]) =>
  parts.filter(Boolean).join(" · ");

export const capitalised = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function usageText(calls: Usage[]): string {
  return joinFacts(...usageFacts(calls));
}

function usageFacts(calls: Usage[]): [calls: string, tokens: string, price: string] {
  const sum = (part: (usage: Usage) => number) => calls.reduce((all, one) => all + part(one), 0);
  const cost = sum((usage) => usage.cost ?? NaN);
  const tokens = sum((usage) => usage.input_tokens + usage.output_tokens);
  const asked = sum((usage) => usage.calls);
  const dollars = cost ? `$${fixed(cost, cost >= 1 ? 2 : 4)}` : "$0";
  const price = isNaN(cost) ? "price unknown" : dollars;
  const counted = (number: number, noun: string) => {
    if (!calls.some((usage) => usage.uncounted)) return count(number, noun);
    return number ? `${count(number, noun)} + unknown` : `${noun}s unknown`;
  };
  return [counted(asked, "call"), counted(tokens, "token"), price];
}

export function title({ task }: Plan): string {
  const line = (task.text.split("\n")[0] ?? "").trim().replace(/\s+/g, " ");
  const characters = Array.from(line); // By code point, so that no emoji is cut in half.
  if (task.targets.length || characters.length <= LONGEST_TITLE) {
    return task.targets.join(", ") || line;
  }
  const lastSpace = characters.lastIndexOf(" ", LONGEST_TITLE - 1);
  // Some scripts, such as Japanese, have no spaces to cut at.
  const end = lastSpace >= LONGEST_TITLE / 2 ? lastSpace : LONGEST_TITLE - 1;
  return `${characters.slice(0, end).join("")}…`;
}

/** Why this model acts. The plan's reason is about its own model, on the day that it ran. */
export function modelSource(run: RunState, plan: Plan, isReplay: boolean): string {
  if (isReplay) return "as recorded";
  const escalated = run.trials.some((trial) => trial.remedy?.model === run.model);
  return escalated && run.model !== plan.model ? "from --escalate" : plan.model_reason;
}

export function taskFacts({ task, hidden_checks: hidden, strategy }: Plan): string {
  const inputs = task.inputs.map((input) => input.name).join(", ");
  return joinFacts(
    strategy !== "reflexion" && `strategy ${strategy}`,
    hidden > 0 && count(hidden, "hidden check"),
    inputs && `inputs: ${inputs}`,
  );
}

export const verdictWord = (verdict?: Verdict) =>
  !verdict ? "unfinished" : verdict.passed ? "passed" : "failed";

/** The colour of a trial. A prompt's trial has a score, and one short of perfect is no failure. */
export const verdictTone = (verdict?: Verdict) =>
  verdict?.source === BY_EXAMPLES && !verdict.passed ? "scored" : verdictWord(verdict);

export const checkWord = ({ disputed, passed }: CheckResult): "disputed" | "passed" | "failed" =>
  disputed ? "disputed" : passed ? "passed" : "failed";

function scoreText({ checks, score, source }: Verdict): string {
  if (!checks.length || source === BY_EXAMPLES) return String(Number(fixed(score, 2)));
  return `${checks.filter((check) => check.passed).length}/${checks.length}`;
}

export function trialResult({ verdict }: Trial): string {
  const word = verdictWord(verdict);
  if (!verdict) return word;
  const measure = verdict.measure === null ? "" : `, ${measureText(verdict.measure)}`;
  // If another evaluator failed it, "failed 5/5" would make no sense.
  const hasAllChecks = verdict.checks.length > 0 && verdict.checks.every((check) => check.passed);
  if (hasAllChecks && !verdict.passed) return word;
  if (verdict.checks.length && verdict.source !== BY_EXAMPLES) {
    return `${word} ${scoreText(verdict)}${measure}`;
  }
  const isPartial = ![0, 1].includes(verdict.score);
  return word + (measure || (isPartial ? `, score ${fixed(verdict.score, 2)}` : ""));
}

/** A trial's result for its button, such as "✗ 1/2". A measure has its own place on the curve. */
export function shortResult({ verdict, ...trial }: Trial): string {
  if (!verdict) return "…";
  if (verdict.source === BY_EXAMPLES) return scoreText(verdict);
  const words = trialResult({ ...trial, verdict: { ...verdict, measure: null } });
  return words.replace(/^\w+(, score)?/, verdict.passed ? "✓" : "✗");
}

/** Text as a reflection quotes it: in backticks, or in a fence if it has several lines. */
export function quoted(text: string): string {
  const lines = text.replace(/^\s*\n/, "").trimEnd();
  return lines.includes("\n") ? `\n\`\`\`\n${lines}\n\`\`\`\n` : `\`${lines.trim()}\``;
}

export function trialName({ number, otherRun }: Trial): string {
  return otherRun === undefined ? `Trial ${number}` : `Trial ${number} of run ${otherRun}`;
}

export function byline({ author, trial, source, example }: Reflection): string {
  if (source) return `${author === "person" ? "yours" : "model"}, from ${source}`;
  if (author === "model") return `model, trial ${trial ?? "?"}`;
  if (example) return "example edit";
  return trial ? "you, edited" : "you";
}

export function remedyText(remedy: Remedy): string {
  const done = [
    remedy.model && `was made by ${remedy.model}`,
    remedy.without_attempt ? "was not shown the failed code" : "",
    remedy.new_approach ? "was asked for a different approach" : "",
    remedy.temperature ? `had a temperature of ${remedy.temperature}` : "",
  ].filter(Boolean);
  return (
    remedy.symptom +
    (done.length ? `, so this one ${new Intl.ListFormat("en-GB").format(done)}.` : ".")
  );
}

/** The colour of the headline. A solution that only a model accepted is amber, not green. */
export const outcomeTone = (run: RunState) =>
  run.endStatus === "solved" && !run.checked ? "unchecked" : run.endStatus;

/** The headline. It never says a plain "Solved" on a model's word alone. */
export function outcome(run: RunState): string {
  const judged = count(run.trials.filter((trial) => trial.verdict).length, "trial");
  if (run.endStatus === "solved" && run.best?.verdict) {
    const disputed = run.best.verdict.checks.filter((check) => check.disputed).length;
    const doubts = [
      !run.checked && "only a model accepted it",
      disputed > 0 && `it fails ${count(disputed, "disputed test")}`,
    ].filter(Boolean);
    const [number, measure] = [run.best.number, run.best.verdict.measure];
    const solved =
      measure === null
        ? `Solved in trial ${number}`
        : `Solved: the best of ${judged} is trial ${number}, at ${measureText(measure)}`;
    return doubts.length ? `${solved}, but ${doubts.join(" and ")}` : solved;
  }
  if (run.endStatus === "unsolved" && run.best && run.plan?.judge === BY_EXAMPLES) {
    return `Best in trial ${run.best.number}`;
  }
  return `${capitalised(run.endStatus ?? "unfinished")} after ${judged}`;
}

/** What follows the headline of a folded run: who passed it, and what it cost. */
export function howSolved({ plan, usage, checked }: RunState, isReplay = false): string {
  const checks = count((plan?.task.checks.length ?? 0) + (plan?.hidden_checks ?? 0), "check");
  const judges = plan?.judge.replace("your checks", `your ${checks}`) ?? "";
  const [calls, , price] = usageFacts([...usage.values()].flat());
  return joinFacts(
    checked && `judged by ${judges}`,
    isReplay ? `When recorded: ${calls}` : calls,
    price,
  );
}

export function status(run: RunState): string {
  const [trial, pause, stage] = [run.trials.at(-1), run.pause, run.stage];
  if (run.end) return outcome(run);
  if (pause?.wants_verdict) return "Waiting for your verdict";
  if (run.streamingRole === "tester") return "Writing tests";
  if (!trial) return pause ? "Paused before trial 1" : "Starting";
  const where = `${trial.number} of ${Math.max(trial.number, run.plan?.trials ?? 0)}`;
  if (pause?.before) return `Paused in trial ${where}: the ${pause.before} is next`;
  if (pause) return `Paused ${trial.verdict ? "after" : "in"} trial ${where}`;
  const doing = stage ? ACTIVITY[stage] : verdictWord(trial.verdict);
  return `Trial ${where}: ${doing}${run.held ? ", then pausing" : ""}`;
}
