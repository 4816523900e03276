import { expect, test } from "vitest";
import { heightsOf } from "../src/view/MeasureCurve";
import { fixed, measureText } from "../src/view/numbers";

test.each([
  [0, "0"],
  [0.81234, "0.8123"],
  [-0.5, "-0.5"],
  [1000, "1000"],
  [9999.5, "1e+04"],
  [12345, "1.234e+04"],
  [12355, "1.236e+04"],
  [0.0001, "0.0001"],
  [-0.00001234, "-1.234e-05"],
  [1e100, "1e+100"],
])("%d is written as Python's .4g writes it", (value, text) => {
  expect(measureText(value)).toBe(text);
});

test("only an exact half is rounded to the even digit", () => {
  expect([0.125, 0.375, 0.165].map((each) => fixed(each, 2))).toEqual(["0.12", "0.38", "0.17"]);
});

test("the curve spans its box, is level when all are equal, and skips failed trials", () => {
  expect(heightsOf([-2, null, 0, -1])).toEqual([85, undefined, 15, 50]);
  expect(heightsOf([3, 3])).toEqual([50, 50]);
  expect(heightsOf([null])).toEqual([undefined]);
});
