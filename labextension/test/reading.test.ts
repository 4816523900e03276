/** Reading events, journals and saved output, all of which may be old, damaged or hostile. */

import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readJournal } from "../src/lab/saved/journal";
import { readOutput } from "../src/lab/saved/recording";
import { readEvent } from "../src/view/events";
import { FORMAT, RUN_TYPE } from "../src/view/generated";
import { outcome } from "../src/view/phrases";
import { failedTrial, started, stateAfter } from "./events";

function filesIn(folder: string, ending: string): string[] {
  const root = new URL(`../../${folder}/`, import.meta.url);
  return readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(ending) && !name.endsWith("ledger.jsonl"))
    .map((name) => readFileSync(new URL(name, root), "utf8"));
}

function expectAllReadable(runs: (readonly unknown[])[]): void {
  expect(runs.length).toBeGreaterThan(0);
  expect(runs.flat().filter((event) => typeof readEvent(event) === "string")).toEqual([]);
  for (const events of runs) expect(stateAfter(...events).trials.length).toBeGreaterThan(0);
}

describe("an event", () => {
  test("gets back the empty fields that saved output left out", () => {
    expect(readEvent({ type: "trial_started", number: 1 })).toEqual({
      type: "trial_started",
      at: 0,
      number: 1,
      parent: null,
      memory: [],
      remedy: null,
    });
  });

  test.each([
    null,
    7,
    [],
    { type: 7 },
    { type: "noted", message: { html: "<b>" } },
    { type: "judged", verdict: "passed" },
    { type: "judged", verdict: { score: 1 } },
    { type: "judged", verdict: { passed: "false" } },
    { type: "model_asked", role: "__proto__" },
    { type: "run_started" },
  ])("is damaged: %j", (data) => {
    const run = stateAfter(started(), ...failedTrial(1), data);
    expect([run.damagedEvents, outcome(run)]).toEqual([1, "Unfinished after 1 trial"]);
  });

  test("from a later version is skipped, and so are its new fields", () => {
    const run = stateAfter(started({ colour: "red" }), { type: "constructor" }, { type: "new" });
    expect([run.id, run.damagedEvents]).toEqual(["run1", 0]);
  });

  test("may name any strategy", () => {
    const run = stateAfter(started({ plan: { task: {}, strategy: "constructor" } }));
    expect(run.strategy.reflects).toBe(true);
  });
});

describe("a journal", () => {
  const first = JSON.stringify(started());

  test.each(["tests/journal/format1", "notebooks/recordings"])("in %s reads whole", (folder) => {
    expectAllReadable(filesIn(folder, ".jsonl").map((text) => readJournal(text).events));
  });

  test("may have blank lines, CRLF and an incomplete last line", () => {
    expect(readJournal(`${first}\r\n\r\n{"type":"no`).events).toEqual([started()]);
  });

  test.each([
    ["", "holds no run"],
    ['{"type":"order"}\n', "not a reflexnb journal"],
    [`${first}\n{\n${first}\n`, "damaged at line 2"],
    [JSON.stringify(started({ format: FORMAT + 1 })), "Upgrade reflexnb"],
  ])("is refused with a reason: %j", (text, reason) => {
    expect(() => readJournal(text)).toThrow(reason);
  });
});

describe("saved output", () => {
  interface Notebook {
    cells: { outputs?: { data?: Record<string, unknown> }[] }[];
  }

  test.each(["tests/journal/format1", "notebooks"])("in %s reads whole", (folder) => {
    const saved = filesIn(folder, ".ipynb")
      .flatMap((text) => (JSON.parse(text) as Notebook).cells)
      .flatMap((cell) => cell.outputs ?? [])
      .flatMap((output) => output.data?.[RUN_TYPE] ?? []);
    expectAllReadable(saved.map((data) => readOutput(data).events));
  });

  test.each([null, {}, { events: [] }, { events: "none" }])("is refused: %j", (data) => {
    expect(() => readOutput(data)).toThrow("no readable run");
  });
});
