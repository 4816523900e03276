/** Formats numbers as Python does, so that the view agrees with the saved text and HTML. */

/** Python's `f"{value:.2f}"`, for `digits` = 2. */
export const fixed = (value: number, digits: number) => halfToEven(value, "toFixed", digits);

/** Python's `f"{value:.4g}"`. */
export function measureText(value: number): string {
  const rounded = halfToEven(value, "toExponential", 3);
  const [mantissa, exponent] = rounded.split("e").map(Number) as [number, number];
  if (exponent >= -4 && exponent < 4) return String(Number(rounded));
  return `${mantissa}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
}

/** Python rounds an exact half, such as 0.125, to the even digit. JavaScript rounds it up. */
function halfToEven(value: number, format: "toFixed" | "toExponential", digits: number): string {
  const roundsDown = /[02468]50{20}(e|$)/.test(value[format](digits + 21));
  return (roundsDown ? value * (1 - 1e-12) : value)[format](digits);
}
