/** The messages between the dashboard and dashboard_widget.py. They are never saved. */

/** Identifies a run by the indexes of its task, repeat and arm. */
export type RunIndex = [number, number, number];
export type Mark = "solved" | "failed" | "overfit" | "running" | "error";
export type Filter = "all" | "unsolved" | "differing" | "errors";

export interface Arm {
  name: string;
  settings: string;
  trials: number;
  oracle: boolean;
  solved: number;
  /** How many of the solved runs only a model accepted. */
  unchecked: number;
  scored: number;
  errors: number;
}

export interface Row {
  name: string;
  text: string;
  runs: { place: RunIndex; marks: Mark[] }[];
}

export interface Board {
  title: string;
  status: "running" | "held" | "finished" | "stopped";
  round: number;
  canResume: boolean;
  notice: string;
  done: number;
  size: number;
  time: string;
  spent: string;
  /** True while the results of hidden checks are not shown, because memory can still be edited. */
  withheld: boolean;
  arms: Arm[];
  only: Filter;
  page: number;
  pages: number;
  rows: Row[];
}

export interface Entry {
  id: string;
  text: string;
}

export interface OpenRun {
  place: RunIndex;
  /** True if `events` does not extend the list sent before, so the view must start again. */
  isNew: boolean;
  error: string;
  events: unknown[];
  /** Null unless the memory can be edited now. */
  memory: Entry[] | null;
}

export interface Update {
  board?: Board;
  run?: OpenRun;
}

export type Send = (
  message:
    | { type: "show"; only: Filter; page: number }
    | { type: "open"; place: RunIndex | null }
    | { type: "write"; place: RunIndex; id: string; text: string }
    | { type: "resume"; round: number }
    | { type: "stop" },
) => void;

export const isSameRun = (one?: RunIndex, other?: RunIndex) => one?.join() === other?.join();
