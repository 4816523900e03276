import { parser } from "@lezer/python";
import { expect, test } from "vitest";
import { pythonOnly } from "../src/lab/editing/prose";

const codeIn = (...lines: string[]) =>
  pythonOnly(lines.join("\n"), parser).flatMap(({ isProse }, at) => (isProse ? [] : [lines[at]]));

test.each(["Note: sorted", "pass", "Return (a, b)", "for each one, return 3:", "Don't fail ("])(
  "English is prose, even if it parses: %s",
  (line) => {
    expect(codeIn("%%reflexion", line, "assert f(1)")).toEqual(["assert f(1)"]);
  },
);

test("statements are code, over several lines and while half typed", () => {
  const code = ["rows = [", "  1,", "]", "for row in rows:", "    f(row)", "assert f("];
  expect(codeIn("%%reflexion", "Write f.", ...code)).toEqual(code);
});

test("above a rule only definitions are code, and beneath it everything is", () => {
  expect(codeIn("%%reflexion", "x = 1", "import re", "---", "y")).toEqual(["import re", "y"]);
});

test("nothing in a Rust cell is Python", () => {
  expect(codeIn("%%reflexion --lang rust", "x = f(1)")).toEqual([]);
});

test("hiding the prose moves no character", () => {
  const lines = ["%%reflexion --pause", "Écris f(x) 😀, s'il te plaît.", ">>> f(2)"];
  const hidden = pythonOnly(lines.join("\n"), parser);
  expect(hidden.map(({ text }) => text.length)).toEqual(lines.map((line) => line.length));
});
