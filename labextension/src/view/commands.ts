/** The messages that the view sends. `from_json` in reflexnb/core/commands.py reads them. */

import type { Reflection } from "./generated";

export type Command =
  | { type: "hello" | "pause" | "stop" }
  | { type: "resume" | "step"; pause: number | null; live: boolean; parent?: number }
  | { type: "ablate"; pause: number; trial: number; place: number }
  | { type: "reflect_again"; pause: number }
  | { type: "judge"; pause: number; passed: boolean; why: string }
  | { type: "write"; id: string; text: string }
  | { type: "arrange"; entries: Reflection[]; dropped: string[] };

export type Send = (command: Command) => void;
