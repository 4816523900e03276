/** What passes between the dashboard and dashboard_widget.py. None of it is ever saved. */

/** A run, by the places of its task, repeat and arm. */
export type Place = [number, number, number];
export type Mark = "solved" | "failed" | "overfit" | "running" | "error";
export type Only = "all" | "unsolved" | "differing" | "errors";

export interface Arm {
  name: string;
  settings: string;
  trials: number;
  oracle: boolean;
  solved: number;
  scored: number;
  errors: number;
}

export interface Row {
  name: string;
  text: string;
  runs: { place: Place; marks: Mark[] }[];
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
  /** The hidden checks' verdicts are kept back while memories can still be edited. */
  withheld: boolean;
  arms: Arm[];
  only: Only;
  page: number;
  pages: number;
  rows: Row[];
}

export interface Entry {
  id: string;
  text: string;
}

export interface OpenRun {
  place: Place;
  /** The events do not follow on from those that came before. */
  isNew: boolean;
  error: string;
  events: unknown[];
  /** Only while it can be edited. */
  memory: Entry[] | null;
}

export interface Update {
  board?: Board;
  run?: OpenRun;
}

export type Send = (
  message:
    | { type: "show"; only: Only; page: number }
    | { type: "open"; place: Place | null }
    | { type: "write"; place: Place; id: string; text: string }
    | { type: "resume"; round: number }
    | { type: "stop" },
) => void;

export const samePlace = (one?: Place, other?: Place) => one?.join() === other?.join();
