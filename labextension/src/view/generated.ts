// Generated from the Python dataclasses. Do not edit. To update it, run:
// python labextension/generate_schemas.py && npm --prefix labextension run build

import * as v from "valibot";

const text = v.optional(v.string(), "");
const flag = v.optional(v.boolean(), false);
const integer = v.optional(v.number(), 0);
const decimal = v.optional(v.number(), 0.0);
const numberOrNull = v.optional(v.nullable(v.number()), null);

export const FORMAT = 1;

export const RUN_TYPE = "application/vnd.reflexnb.run+json";

export const ABLATION_REPEATS = 3;

export const WHY = "why";

export const MISSING_OPTION = "a missing option";

export const BY_EXAMPLES = "your examples";

export const BY_PERSON = "you";

export const BY_REWARD = "the world's reward";

export const STRATEGIES = {
  "reflexion": {
    "reflects": true,
    "shows_attempt": true,
    "gets_unstuck": true,
    "searches": false,
    "converses": false,
    "as_published": false
  },
  "paper": {
    "reflects": true,
    "shows_attempt": true,
    "gets_unstuck": false,
    "searches": false,
    "converses": false,
    "as_published": true
  },
  "retry": {
    "reflects": false,
    "shows_attempt": false,
    "gets_unstuck": false,
    "searches": false,
    "converses": false,
    "as_published": false
  },
  "last-attempt": {
    "reflects": false,
    "shows_attempt": true,
    "gets_unstuck": false,
    "searches": false,
    "converses": false,
    "as_published": false
  },
  "reflections-only": {
    "reflects": true,
    "shows_attempt": false,
    "gets_unstuck": false,
    "searches": false,
    "converses": false,
    "as_published": false
  },
  "self-refine": {
    "reflects": true,
    "shows_attempt": false,
    "gets_unstuck": false,
    "searches": false,
    "converses": true,
    "as_published": false
  },
  "tree": {
    "reflects": true,
    "shows_attempt": true,
    "gets_unstuck": false,
    "searches": true,
    "converses": false,
    "as_published": false
  }
};

export const Variable = v.object({
  name: text,
  description: text,
});
export type Variable = v.InferOutput<typeof Variable>;

export const Task = v.object({
  text: text,
  kind: v.optional(v.picklist(["code", "text", "world"]), "code"),
  language: v.optional(v.picklist(["python", "rust"]), "python"),
  checks: v.optional(v.array(v.string()), []),
  check_script: text,
  targets: v.optional(v.array(v.string()), []),
  inputs: v.optional(v.array(Variable), []),
  check_variables: v.optional(v.array(Variable), []),
});
export type Task = v.InferOutput<typeof Task>;

export const Plan = v.object({
  task: Task,
  model: text,
  model_reason: text,
  trials: integer,
  judge: text,
  strategy: v.optional(v.string(), "reflexion"),
  breadth: v.optional(v.number(), 2),
  sandbox: text,
  hidden_checks: integer,
  reopened: flag,
  notes: v.optional(v.array(v.string()), []),
  judge_digest: text,
  goal: v.optional(v.picklist(["", "maximize", "minimize"]), ""),
});
export type Plan = v.InferOutput<typeof Plan>;

export const Author = v.picklist(["model", "person"]);
export type Author = v.InferOutput<typeof Author>;

export const Reflection = v.object({
  id: text,
  text: text,
  author: v.optional(Author, "person"),
  pinned: flag,
  trial: numberOrNull,
  source: text,
  example: flag,
});
export type Reflection = v.InferOutput<typeof Reflection>;

export const RunStarted = v.object({
  type: v.literal("run_started"),
  at: decimal,
  format: v.optional(v.number(), 1),
  id: text,
  key: text,
  created: text,
  plan: Plan,
  text: text,
  checks: text,
  repair: flag,
  options: v.optional(v.record(v.string(), v.unknown()), {}),
  memory: v.optional(v.array(Reflection), []),
  memory_size: v.optional(v.number(), 3),
  parent: v.optional(v.nullable(v.string()), null),
  fork_trial: numberOrNull,
});
export type RunStarted = v.InferOutput<typeof RunStarted>;

export const Continued = v.object({
  type: v.literal("continued"),
  at: decimal,
  plan: Plan,
  reason: text,
});
export type Continued = v.InferOutput<typeof Continued>;

export const Remedy = v.object({
  symptom: text,
  without_attempt: flag,
  new_approach: flag,
  temperature: numberOrNull,
  model: text,
  errors: text,
});
export type Remedy = v.InferOutput<typeof Remedy>;

export const Step = v.object({
  action: text,
  observation: text,
  thought: text,
  reward: decimal,
  done: flag,
});
export type Step = v.InferOutput<typeof Step>;

export const Trajectory = v.object({
  answer: text,
  reply: text,
  fault: text,
  output: text,
  opening: text,
  steps: v.optional(v.array(Step), []),
  figures: v.optional(v.array(v.string()), []),
  is_code: flag,
  result: text,
});
export type Trajectory = v.InferOutput<typeof Trajectory>;

export const CheckResult = v.object({
  check: text,
  passed: v.boolean(),
  detail: text,
  author: v.optional(Author, "person"),
  disputed: flag,
});
export type CheckResult = v.InferOutput<typeof CheckResult>;

export const Verdict = v.object({
  passed: v.boolean(),
  score: v.optional(v.number(), -1.0),
  feedback: text,
  source: text,
  checks: v.optional(v.array(CheckResult), []),
  output: text,
  figures: v.optional(v.array(v.string()), []),
  comparison: text,
  closeness: decimal,
  scores: v.optional(v.array(v.number()), []),
  result: text,
  changes: text,
  fingerprint: text,
  measure: numberOrNull,
});
export type Verdict = v.InferOutput<typeof Verdict>;

export const Usage = v.object({
  calls: integer,
  input_tokens: integer,
  output_tokens: integer,
  cache_read_tokens: integer,
  cache_write_tokens: integer,
  cost: v.optional(v.nullable(v.number()), 0.0),
  uncounted: flag,
});
export type Usage = v.InferOutput<typeof Usage>;

export const Trial = v.object({
  number: integer,
  parent: numberOrNull,
  memory: v.optional(v.array(Reflection), []),
  remedy: v.optional(v.nullable(Remedy), null),
  trajectory: v.optional(v.nullable(Trajectory), null),
  verdict: v.optional(v.nullable(Verdict), null),
  reflection: v.optional(v.nullable(Reflection), null),
  usage: v.optional(Usage, {"calls": 0, "input_tokens": 0, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0, "cost": 0.0, "uncounted": false}),
});
export type Trial = v.InferOutput<typeof Trial>;

export const BranchLeft = v.object({
  type: v.literal("branch_left"),
  at: decimal,
  run: text,
  trials: v.optional(v.array(Trial), []),
});
export type BranchLeft = v.InferOutput<typeof BranchLeft>;

export const TrialStarted = v.object({
  type: v.literal("trial_started"),
  at: decimal,
  number: integer,
  parent: numberOrNull,
  memory: v.optional(v.array(Reflection), []),
  remedy: v.optional(v.nullable(Remedy), null),
});
export type TrialStarted = v.InferOutput<typeof TrialStarted>;

export const TrialResumed = v.object({
  type: v.literal("trial_resumed"),
  at: decimal,
  memory: v.optional(v.array(Reflection), []),
  remedy: v.optional(v.nullable(Remedy), null),
});
export type TrialResumed = v.InferOutput<typeof TrialResumed>;

export const Role = v.picklist(["actor", "reflector", "judge", "tester"]);
export type Role = v.InferOutput<typeof Role>;

export const ToolCall = v.object({
  name: text,
  arguments: text,
  id: text,
});
export type ToolCall = v.InferOutput<typeof ToolCall>;

export const Message = v.object({
  role: v.picklist(["user", "assistant", "tool"]),
  content: text,
  calls: v.optional(v.array(ToolCall), []),
  native: text,
});
export type Message = v.InferOutput<typeof Message>;

export const ToolSpec = v.object({
  name: text,
  description: text,
  parameters: v.optional(v.record(v.string(), v.unknown()), {}),
});
export type ToolSpec = v.InferOutput<typeof ToolSpec>;

export const ModelAsked = v.object({
  type: v.literal("model_asked"),
  at: decimal,
  role: Role,
  model: text,
  system: text,
  messages: v.optional(v.array(Message), []),
  repeats: integer,
  tools: v.optional(v.array(ToolSpec), []),
  settings: v.optional(v.record(v.string(), v.unknown()), {}),
});
export type ModelAsked = v.InferOutput<typeof ModelAsked>;

export const CallRetried = v.object({
  type: v.literal("call_retried"),
  at: decimal,
  message: text,
});
export type CallRetried = v.InferOutput<typeof CallRetried>;

export const Reply = v.object({
  text: text,
  stop: v.optional(v.picklist(["end", "length", "refusal"]), "end"),
  usage: v.optional(Usage, {"calls": 0, "input_tokens": 0, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0, "cost": null, "uncounted": false}),
  calls: v.optional(v.array(ToolCall), []),
  native: text,
});
export type Reply = v.InferOutput<typeof Reply>;

export const ModelReplied = v.object({
  type: v.literal("model_replied"),
  at: decimal,
  role: Role,
  reply: Reply,
  by_agent: flag,
});
export type ModelReplied = v.InferOutput<typeof ModelReplied>;

export const ReplyDiscarded = v.object({
  type: v.literal("reply_discarded"),
  at: decimal,
  role: Role,
});
export type ReplyDiscarded = v.InferOutput<typeof ReplyDiscarded>;

export const WrittenTest = v.object({
  id: text,
  source: text,
  author: v.optional(Author, "model"),
});
export type WrittenTest = v.InferOutput<typeof WrittenTest>;

export const TestsWritten = v.object({
  type: v.literal("tests_written"),
  at: decimal,
  tests: v.optional(v.array(WrittenTest), []),
});
export type TestsWritten = v.InferOutput<typeof TestsWritten>;

export const TestsEdited = v.object({
  type: v.literal("tests_edited"),
  at: decimal,
  tests: v.optional(v.array(WrittenTest), []),
});
export type TestsEdited = v.InferOutput<typeof TestsEdited>;

export const WorldOpened = v.object({
  type: v.literal("world_opened"),
  at: decimal,
  opening: text,
});
export type WorldOpened = v.InferOutput<typeof WorldOpened>;

export const ActionBegun = v.object({
  type: v.literal("action_begun"),
  at: decimal,
  action: text,
});
export type ActionBegun = v.InferOutput<typeof ActionBegun>;

export const Observed = v.object({
  type: v.literal("observed"),
  at: decimal,
  step: Step,
  output: text,
});
export type Observed = v.InferOutput<typeof Observed>;

export const Acted = v.object({
  type: v.literal("acted"),
  at: decimal,
  trajectory: Trajectory,
});
export type Acted = v.InferOutput<typeof Acted>;

export const ExampleTried = v.object({
  type: v.literal("example_tried"),
  at: decimal,
  reply: text,
  key: text,
});
export type ExampleTried = v.InferOutput<typeof ExampleTried>;

export const Judged = v.object({
  type: v.literal("judged"),
  at: decimal,
  verdict: Verdict,
});
export type Judged = v.InferOutput<typeof Judged>;

export const Rejudged = v.object({
  type: v.literal("rejudged"),
  at: decimal,
  number: integer,
  verdict: Verdict,
});
export type Rejudged = v.InferOutput<typeof Rejudged>;

export const Reflected = v.object({
  type: v.literal("reflected"),
  at: decimal,
  reflection: Reflection,
  memory: v.optional(v.array(Reflection), []),
});
export type Reflected = v.InferOutput<typeof Reflected>;

export const Typed = v.object({
  type: v.literal("typed"),
  at: decimal,
  id: text,
  text: text,
});
export type Typed = v.InferOutput<typeof Typed>;

export const MemoryEdited = v.object({
  type: v.literal("memory_edited"),
  at: decimal,
  memory: v.optional(v.array(Reflection), []),
});
export type MemoryEdited = v.InferOutput<typeof MemoryEdited>;

export const HiddenJudged = v.object({
  type: v.literal("hidden_judged"),
  at: decimal,
  verdict: Verdict,
});
export type HiddenJudged = v.InferOutput<typeof HiddenJudged>;

export const Ablated = v.object({
  type: v.literal("ablated"),
  at: decimal,
  trial: integer,
  reflection_id: text,
  repeats: integer,
  passed_with: integer,
  passed_without: integer,
  usage: Usage,
});
export type Ablated = v.InferOutput<typeof Ablated>;

export const Noted = v.object({
  type: v.literal("noted"),
  at: decimal,
  message: text,
});
export type Noted = v.InferOutput<typeof Noted>;

export const Status = v.picklist(["running", "solved", "unsolved", "stopped", "error"]);
export type Status = v.InferOutput<typeof Status>;

export const RunEnded = v.object({
  type: v.literal("run_ended"),
  at: decimal,
  status: Status,
  reason: text,
  cause: v.optional(v.picklist(["", "person", "interrupt", "budget", "fork"]), ""),
});
export type RunEnded = v.InferOutput<typeof RunEnded>;

export const TextStreamed = v.object({
  type: v.literal("text_streamed"),
  at: decimal,
  text: text,
});
export type TextStreamed = v.InferOutput<typeof TextStreamed>;

export const Waiting = v.object({
  type: v.literal("waiting"),
  at: decimal,
  message: text,
  fraction: numberOrNull,
  can_retry: flag,
});
export type Waiting = v.InferOutput<typeof Waiting>;

export const Drafted = v.object({
  type: v.literal("drafted"),
  at: decimal,
  drafts: v.optional(v.record(v.string(), v.string()), {}),
  order: v.optional(v.array(v.string()), []),
  edit: text,
  applied: flag,
});
export type Drafted = v.InferOutput<typeof Drafted>;

export const Replaying = v.object({
  type: v.literal("replaying"),
  at: decimal,
  live_model: text,
});
export type Replaying = v.InferOutput<typeof Replaying>;

export const WentLive = v.object({
  type: v.literal("went_live"),
  at: decimal,
  id: text,
});
export type WentLive = v.InferOutput<typeof WentLive>;

export const Held = v.object({
  type: v.literal("held"),
  at: decimal,
  stepping: flag,
});
export type Held = v.InferOutput<typeof Held>;

export const Paused = v.object({
  type: v.literal("paused"),
  at: decimal,
  number: integer,
  offer: v.optional(v.nullable(v.array(Reflection)), null),
  question: text,
  wants_verdict: flag,
  before: v.optional(v.picklist(["", "actor", "evaluator", "reflector"]), ""),
  problem: text,
  replays: flag,
  tests: v.optional(v.nullable(v.array(WrittenTest)), null),
  parent: numberOrNull,
});
export type Paused = v.InferOutput<typeof Paused>;

export const ParentChosen = v.object({
  type: v.literal("parent_chosen"),
  at: decimal,
  parent: integer,
});
export type ParentChosen = v.InferOutput<typeof ParentChosen>;

export const Resumed = v.object({
  type: v.literal("resumed"),
  at: decimal,
});
export type Resumed = v.InferOutput<typeof Resumed>;

export const EVENTS = [
  RunStarted,
  Continued,
  BranchLeft,
  TrialStarted,
  TrialResumed,
  ModelAsked,
  CallRetried,
  ModelReplied,
  ReplyDiscarded,
  TestsWritten,
  TestsEdited,
  WorldOpened,
  ActionBegun,
  Observed,
  Acted,
  ExampleTried,
  Judged,
  Rejudged,
  Reflected,
  Typed,
  MemoryEdited,
  HiddenJudged,
  Ablated,
  Noted,
  RunEnded,
  TextStreamed,
  Waiting,
  Drafted,
  Replaying,
  WentLive,
  Held,
  Paused,
  ParentChosen,
  Resumed,
];
