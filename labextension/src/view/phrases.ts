/** Short phrases, worded as in reflexnb/views/summary.py. */

import type { Reflection, Usage } from "./events";
import type { RunState, Trial } from "./state";

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function spent(calls: Usage[]): string {
  const sum = (part: (usage: Usage) => number) => calls.reduce((all, one) => all + part(one), 0);
  const cost = sum((usage) => usage.cost ?? NaN);
  const dollars = cost ? `$${cost.toFixed(cost >= 1 ? 2 : 4)}` : "$0";
  const tokens = count(
    sum((usage) => usage.input_tokens + usage.output_tokens),
    "token",
  );
  return `${count(calls.length, "call")} · ${tokens} · ${isNaN(cost) ? "price unknown" : dollars}`;
}

export function mark({ verdict }: Trial): string {
  if (!verdict) return "…";
  const passed = verdict.checks.filter((check) => check.passed).length;
  const tally = verdict.checks.length ? ` ${passed}/${verdict.checks.length}` : "";
  return (verdict.passed ? "passed" : "failed") + tally;
}

export function byline({ author, trial }: Reflection): string {
  if (author === "model") return `model, trial ${trial ?? "?"}`;
  return trial ? "you, edited" : "you";
}

export function status(run: RunState): string {
  const trial = run.trials.at(-1);
  if (run.ended) return `Ended: ${run.ended}`;
  if (run.pause?.wants_verdict) return "Waiting for your verdict";
  if (run.speaking === "tester") return "Writing tests";
  if (!trial) return run.pause ? "Paused before trial 1" : "Starting";
  const where = `${trial.number} of ${Math.max(trial.number, run.plan?.trials ?? 0)}`;
  if (run.pause) return `Paused ${trial.verdict ? "after" : "in"} trial ${where}`;
  const doing = trial.verdict ? "reflecting" : trial.acted ? "checking" : "acting";
  return `Trial ${where}: ${trial.verdict?.passed ? "passed" : doing}${run.held ? ", then pausing" : ""}`;
}
