/** The events of reflexnb/core/events.py and the commands of commands.py, as far as the view uses them. */

export type Role = "actor" | "reflector" | "judge" | "tester";

export interface Reflection {
  id: string;
  text: string;
  author: "model" | "person";
  pinned: boolean;
  trial: number | null;
}

export interface Usage {
  calls: number;
  input_tokens: number;
  output_tokens: number;
  cost: number | null;
}

export interface Step {
  thought: string;
  action: string;
  observation: string;
}

export interface WrittenTest {
  id: string;
  source: string;
  author: "model" | "person";
}

export interface CheckResult {
  check: string;
  passed: boolean;
  detail: string;
  author: "model" | "person";
  disputed: boolean;
}

export interface Verdict {
  passed: boolean;
  score: number;
  feedback: string;
  source: string;
  checks: CheckResult[];
  figures: string[];
  output: string;
}

export interface Plan {
  task: {
    text: string;
    kind: "code" | "text" | "world";
    checks: string[];
    targets: string[];
    inputs: { name: string; description: string }[];
  };
  model: string;
  model_reason: string;
  trials: number;
  judge: string;
  strategy: string;
  sandbox: string;
  hidden_checks: number;
  notes: string[];
}

export interface Asked {
  role: Role;
  model: string;
  system: string;
  messages: { role: string; content: string }[];
  repeats: number;
}

export interface Pause {
  number: number;
  offer: Reflection[] | null;
  question: string;
  wants_verdict: boolean;
}

export type RunEvent =
  | { type: "run_started"; plan: Plan; memory: Reflection[] }
  | { type: "continued"; plan: Plan; reason: string }
  | { type: "trial_started"; number: number; parent: number | null; memory: Reflection[] }
  | ({ type: "model_asked" } & Asked)
  | { type: "text_streamed"; text: string }
  | { type: "call_retried" | "noted"; message: string }
  | { type: "model_replied"; role: Role; reply: { text: string; usage: Usage } }
  | { type: "tests_written" | "tests_edited"; tests: WrittenTest[] }
  | { type: "world_opened"; opening: string }
  | { type: "action_begun"; action: string }
  | { type: "observed"; step: Step }
  | { type: "acted"; trajectory: { answer: string; reply: string; output: string } }
  | { type: "rejudged"; number: number; verdict: Verdict }
  | { type: "judged" | "hidden_judged"; verdict: Verdict }
  | { type: "reflected"; reflection: Reflection; memory: Reflection[] }
  | { type: "typed"; id: string; text: string }
  | { type: "memory_edited"; memory: Reflection[] }
  | { type: "waiting"; message: string; fraction: number | null }
  | { type: "replaying"; live_model: string }
  | { type: "went_live" | "held" | "resumed" }
  | ({ type: "paused" } & Pause)
  | { type: "run_ended"; status: string };

export type Command =
  | { type: "hello" | "pause" | "stop" }
  | { type: "resume"; pause: number | null; live: boolean }
  | { type: "judge"; pause: number; passed: boolean; why: string }
  | { type: "write"; id: string; text: string }
  | { type: "delete"; id: string }
  | { type: "pin"; id: string; pinned: boolean };

export type Send = (command: Command) => void;
