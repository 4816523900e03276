import { expect, test } from "vitest";
import { withoutFence } from "../src/view/Attempt";
import { changeSummary } from "../src/view/Changes";
import { byModel, started, stateAfter } from "./events";

const trial = (number: number, memory: object[], answer: string, ...passed: boolean[]) => [
  { type: "trial_started", number, memory },
  { type: "acted", trajectory: { answer } },
  {
    type: "judged",
    verdict: { passed: false, checks: passed.map((each) => ({ check: "next(n)", passed: each })) },
  },
];

function summaryOf(...events: object[]) {
  const [before, after] = stateAfter(started(), ...events).trials;
  return before && after && changeSummary(before, after);
}

test("a repeated attempt is called the same", () => {
  expect(summaryOf(...trial(1, [], "x", false), ...trial(2, [], "x", false))).toBe(
    "Against trial 1: the same memory · the same attempt",
  );
});

test("changes to memory are counted, and checks with one text are compared by position", () => {
  const memory = [byModel("b", "New"), { id: "c", text: "Mine" }];
  const first = trial(1, [byModel("a", "Old")], "x", true, false);
  expect(summaryOf(...first, ...trial(2, memory, "y", false, true))).toBe(
    "Against trial 1: read 2 new reflections, 1 yours · went without 1 old reflection · " +
      "a different attempt · fixed 1 check · broke 1 check",
  );
});

test.each([
  ["``", ""],
  ["```python\nx = 1", "x = 1"],
  ["```python\nx = 1\n``", "x = 1"],
  ["x = '`'", "x = '`'"],
])("a fence is hidden while it streams in: %j", (reply, shown) => {
  expect(withoutFence(reply)).toBe(shown);
});
