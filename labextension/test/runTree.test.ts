import { expect, test } from "vitest";
import { runTree } from "../src/lab/panel/runTree";
import { Summary } from "../src/lab/saved/summary";
import { started } from "./events";

/** A run that made one call for each reply. */
function shown(id: string, parent: string | null, ...replies: string[]) {
  const calls = replies.map((text) => ({
    type: "model_replied",
    role: "actor",
    reply: { text, usage: { calls: 1 } },
  }));
  const summary = new Summary().addEvents([started({ id, parent }), ...calls]);
  return { summary, cell: `cell of ${id}`, isLive: false };
}

const callsCounted = (...runs: ReturnType<typeof shown>[]) =>
  Object.fromEntries(runTree(runs).all.map((node) => [node.summary.run.id, node.ownUsage.length]));

test("a fork goes under its parent and adds only its own calls, wherever its cell is", () => {
  const runs = [shown("fork", "root", "a", "c"), shown("root", null, "a", "b")];
  const { roots } = runTree(runs);
  expect(roots.map((root) => root.forks.map((fork) => fork.cell))).toEqual([["cell of fork"]]);
  expect(callsCounted(...runs)).toEqual({ root: 2, fork: 1 });
});

test("separate runs with identical calls both count", () => {
  expect(callsCounted(shown("x", null, "a"), shown("y", null, "a"))).toEqual({ x: 1, y: 1 });
});

test("a run that two cells show counts once, with its later calls", () => {
  expect(callsCounted(shown("x", null, "a"), shown("x", null, "a", "b"))).toEqual({ x: 2 });
});

test("runs that name each other as parent are still listed", () => {
  const { roots } = runTree([shown("x", "y"), shown("y", "x"), shown("z", "z")]);
  expect(roots.map((root) => root.summary.run.id)).toEqual(["x", "y", "z"]);
});
