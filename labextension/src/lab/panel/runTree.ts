/** A notebook's runs as a tree, and what they cost together. */

import type { Usage } from "../../view/generated";
import type { Summary } from "../saved/summary";

export interface ShownRun {
  summary: Summary;
  cell: string;
  isLive: boolean;
}

export interface RunNode extends ShownRun {
  /** The usage of its calls, without those that were counted for the run that it forked from. */
  ownUsage: Usage[];
  forks: RunNode[];
}

/** Nests forks under their parents. The roots keep the notebook's order. */
export function runTree(shown: ShownRun[]): { roots: RunNode[]; all: RunNode[] } {
  // Several cells may show the same run. Keep the output with the most calls.
  const entries = new Map<string, RunNode>();
  for (const each of shown) {
    const other = entries.get(each.summary.run.id);
    const isLater = !other || each.summary.calls.length > other.summary.calls.length;
    if (isLater) entries.set(each.summary.run.id, { ...each, ownUsage: [], forks: [] });
    else if (each.isLive) Object.assign(other, { cell: each.cell, isLive: true });
  }
  const all = [...entries.values()];
  const parentOf = (entry?: RunNode) => entries.get(entry?.summary.parent ?? "");
  const isInCycle = (entry: RunNode) => {
    let above = parentOf(entry);
    for (let steps = all.length; steps && above !== entry; steps--) above = parentOf(above);
    return above === entry;
  };
  const roots: RunNode[] = [];
  for (const entry of all) {
    const parent = isInCycle(entry) ? undefined : parentOf(entry);
    (parent?.forks ?? roots).push(entry);
  }

  const counted = new Set<string>();
  const countCalls = (entry: RunNode) => {
    const { calls, parent } = entry.summary;
    // Only a fork shares calls. Two separate runs may make identical calls, and both paid.
    entry.ownUsage = calls
      .filter(({ fingerprint }) => !parent || !counted.has(fingerprint))
      .map(({ usage }) => usage);
    for (const { fingerprint } of calls) counted.add(fingerprint);
    entry.forks.forEach(countCalls);
  };
  roots.filter((entry) => !entry.summary.parent).forEach(countCalls);
  roots.filter((entry) => entry.summary.parent).forEach(countCalls);
  return { roots, all };
}
