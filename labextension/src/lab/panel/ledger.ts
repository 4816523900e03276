/** A notebook's runs as a tree, and what they cost together. */

import type { Usage } from "../../view/records";
import type { Summary } from "../saved/summary";

export interface Shown {
  summary: Summary;
  cell: string;
  isLive: boolean;
}

export interface Entry extends Shown {
  /** The calls that it shares with no run listed before it. */
  own: Usage[];
  forks: Entry[];
}

/** Gives the roots, in the notebook's order. */
export function ledger(shown: Shown[]): { roots: Entry[]; all: Entry[] } {
  // Several cells may show one run, at different points of its life.
  const entries = new Map<string, Entry>();
  for (const each of shown) {
    const other = entries.get(each.summary.run.id);
    const isLater = !other || each.summary.calls.length > other.summary.calls.length;
    if (isLater) entries.set(each.summary.run.id, { ...each, own: [], forks: [] });
    else if (each.isLive) Object.assign(other, { cell: each.cell, isLive: true });
  }
  const all = [...entries.values()];
  const parentOf = (entry?: Entry) => entries.get(entry?.summary.parent ?? "");
  const isInCircle = (entry: Entry) => {
    let above = parentOf(entry);
    for (let steps = all.length; steps && above !== entry; steps--) above = parentOf(above);
    return above === entry;
  };
  const roots: Entry[] = [];
  for (const entry of all) {
    const parent = isInCircle(entry) ? undefined : parentOf(entry);
    (parent?.forks ?? roots).push(entry);
  }

  const paid = new Set<string>();
  const charge = (entry: Entry) => {
    const { calls, parent } = entry.summary;
    // Two runs that are no forks share nothing, however alike their calls are.
    entry.own = calls.filter(({ mark }) => !parent || !paid.has(mark)).map(({ usage }) => usage);
    for (const { mark } of calls) paid.add(mark);
    entry.forks.forEach(charge);
  };
  roots.filter((entry) => !entry.summary.parent).forEach(charge);
  roots.filter((entry) => entry.summary.parent).forEach(charge);
  return { roots, all };
}
