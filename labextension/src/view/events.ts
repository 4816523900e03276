/** The events of reflexnb/core/events.py and the commands of commands.py. */

import * as v from "valibot";
import * as r from "./records";
import { amount, flag, list, place, text } from "./records";

const event = <const Type extends string, Fields extends v.ObjectEntries>(
  type: Type,
  fields: Fields,
) => v.object({ type: v.literal(type), at: amount, ...fields });

const memory = list(r.Reflection);

const Asked = event("model_asked", {
  role: r.Role,
  model: text,
  system: text,
  messages: list(r.Message),
  repeats: amount,
  tools: list(r.Tool),
  settings: v.optional(v.record(v.string(), v.unknown()), {}),
});

const Pause = event("paused", {
  number: v.number(),
  offer: v.nullish(v.array(r.Reflection)),
  question: text,
  wants_verdict: flag,
  before: text,
  parent: place,
});

const Ablated = event("ablated", {
  trial: v.number(),
  reflection_id: text,
  repeats: amount,
  passed_with: amount,
  passed_without: amount,
  usage: r.Usage,
});

const End = event("run_ended", { status: v.string(), reason: text, cause: text });

const KNOWN = [
  event("run_started", { id: text, plan: r.Plan, memory }),
  event("continued", { plan: r.Plan, reason: text }),
  event("branch_left", { run: text, trials: list(r.FinishedTrial) }),
  event("trial_started", {
    number: v.number(),
    parent: place,
    memory,
    remedy: v.nullish(r.Remedy),
  }),
  Asked,
  event("text_streamed", { text }),
  event("call_retried", { message: text }),
  event("noted", { message: text }),
  event("model_replied", { role: r.Role, reply: v.object({ text, usage: r.Usage }) }),
  event("tests_written", { tests: list(r.WrittenTest) }),
  event("tests_edited", { tests: list(r.WrittenTest) }),
  event("world_opened", { opening: text }),
  event("action_begun", { action: text }),
  event("observed", { step: r.Step }),
  event("acted", { trajectory: r.Trajectory }),
  event("judged", { verdict: r.Verdict }),
  event("rejudged", { number: v.number(), verdict: r.Verdict }),
  event("hidden_judged", { verdict: r.Verdict }),
  event("reflected", { reflection: r.Reflection, memory }),
  event("typed", { id: v.string(), text }),
  event("memory_edited", { memory }),
  event("waiting", { message: text, fraction: v.nullish(v.number(), null) }),
  event("replaying", { live_model: text }),
  event("went_live", { id: text }),
  event("held", { stepping: flag }),
  event("resumed", {}),
  Pause,
  Ablated,
  End,
];

export type RunEvent = v.InferOutput<(typeof KNOWN)[number]>;
export type Asked = v.InferOutput<typeof Asked>;
export type Pause = v.InferOutput<typeof Pause>;
export type Ablated = v.InferOutput<typeof Ablated>;
export type End = v.InferOutput<typeof End>;

/** A saved run may come from anyone, or from a later version, so no event is taken on trust. */
export function readEvent(data: unknown): RunEvent | "unknown" | "damaged" {
  if (!v.is(v.object({ type: v.string() }), data)) return "damaged";
  const schema = KNOWN.find((kind) => kind.entries.type.literal === data.type);
  if (!schema) return "unknown";
  const read = v.safeParse(schema, data);
  return read.success ? read.output : "damaged";
}

export const ABLATION_REPEATS = 3;

export type Command =
  | { type: "hello" | "pause" | "stop" }
  | { type: "resume" | "step"; pause: number | null; live: boolean; parent?: number }
  | { type: "ablate"; pause: number; trial: number; place: number }
  | { type: "reflect_again"; pause: number }
  | { type: "judge"; pause: number; passed: boolean; why: string }
  | { type: "write"; id: string; text: string }
  | { type: "arrange"; entries: r.Reflection[]; dropped: string[] };

export type Send = (command: Command) => void;
