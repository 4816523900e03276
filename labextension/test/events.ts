/** Builds events for the tests. Like saved output, it leaves out the fields that are empty. */

import { RunState } from "../src/view/state";

export const started = (fields: object = {}) => ({
  type: "run_started",
  id: "run1",
  plan: { task: { text: "Write double(x)." }, trials: 4 },
  ...fields,
});

export const byModel = (id: string, text: string, trial = 1) => ({
  id,
  text,
  author: "model",
  trial,
});

export const failedTrial = (number: number) => [
  { type: "trial_started", number },
  { type: "acted", trajectory: { answer: `attempt ${number}` } },
  { type: "judged", verdict: { passed: false, score: 0 } },
];

export function stateAfter(...events: unknown[]): RunState {
  const run = new RunState();
  for (const event of events) run.apply(event);
  return run;
}
