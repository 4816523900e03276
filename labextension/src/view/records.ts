/** The records of reflexnb/core/records.py, as far as the view uses them. */

import * as v from "valibot";

export const text = v.optional(v.string(), "");
export const flag = v.optional(v.boolean(), false);
export const amount = v.optional(v.number(), 0);
export const place = v.nullish(v.number(), null);
export const list = <Item extends v.GenericSchema>(item: Item) => v.optional(v.array(item), []);

const author = v.optional(v.picklist(["model", "person"]), "person");

export const Role = v.picklist(["actor", "reflector", "judge", "tester"]);

export const Reflection = v.object({
  id: v.string(),
  text,
  author,
  pinned: flag,
  trial: place,
  source: text,
  example: flag,
});

export const Usage = v.object({
  calls: amount,
  input_tokens: amount,
  output_tokens: amount,
  cost: v.nullish(v.number(), null),
});

export const Step = v.object({ thought: text, action: text, observation: text });

export const WrittenTest = v.object({ id: v.string(), source: text, author });

export const CheckResult = v.object({
  check: text,
  passed: v.boolean(),
  detail: text,
  author,
  disputed: flag,
});

export const Verdict = v.object({
  passed: v.boolean(),
  score: amount,
  feedback: text,
  source: text,
  checks: list(CheckResult),
  figures: list(v.string()),
  output: text,
});

export const Trajectory = v.object({
  answer: text,
  reply: text,
  fault: text,
  output: text,
  opening: text,
  steps: list(Step),
});

export const Remedy = v.object({
  symptom: text,
  without_attempt: flag,
  new_approach: flag,
  temperature: v.nullish(v.number()),
  model: text,
});

export const FinishedTrial = v.object({
  number: v.number(),
  parent: place,
  memory: list(Reflection),
  trajectory: Trajectory,
  verdict: Verdict,
  reflection: v.nullish(Reflection),
  usage: Usage,
});

export const Plan = v.object({
  task: v.object({
    text,
    kind: v.optional(v.picklist(["code", "text", "world"]), "code"),
    language: v.optional(v.string(), "python"),
    checks: list(v.string()),
    targets: list(v.string()),
    inputs: list(v.object({ name: text, description: text })),
  }),
  model: text,
  model_reason: text,
  trials: amount,
  judge: text,
  strategy: v.optional(v.string(), "reflexion"),
  sandbox: text,
  hidden_checks: amount,
  notes: list(v.string()),
});

export const Message = v.object({
  role: text,
  content: text,
  calls: list(v.object({ name: text, arguments: text })),
});

export const Tool = v.object({ name: text, description: text, parameters: v.unknown() });

export type Role = v.InferOutput<typeof Role>;
export type Reflection = v.InferOutput<typeof Reflection>;
export type Usage = v.InferOutput<typeof Usage>;
export type Step = v.InferOutput<typeof Step>;
export type WrittenTest = v.InferOutput<typeof WrittenTest>;
export type CheckResult = v.InferOutput<typeof CheckResult>;
export type Verdict = v.InferOutput<typeof Verdict>;
export type Trajectory = v.InferOutput<typeof Trajectory>;
export type FinishedTrial = v.InferOutput<typeof FinishedTrial>;
export type Remedy = v.InferOutput<typeof Remedy>;
export type Plan = v.InferOutput<typeof Plan>;
