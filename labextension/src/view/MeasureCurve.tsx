/** The curve of --maximize or --minimize, as table cells. Each cell draws its own trial's part. */

import { measureText } from "./numbers";
import type { RunState } from "./state";

export function MeasureCurve({ run }: { run: RunState }) {
  const measures = run.trials.map((trial) => trial.verdict?.measure ?? null);
  const heights = heightsOf(measures);
  const { best } = run;
  return measures.map((measure, at) => {
    const y = heights[at];
    if (measure === null || y === undefined) return <td />;
    const isBest = run.trials[at] === best;
    // Each line ends at the cell's edge, halfway to the next point. A failed trial leaves a gap.
    const lineTo = (x: string, neighbour?: number) =>
      neighbour !== undefined && (
        <line x1="50%" y1={`${y}%`} x2={x} y2={`${(y + neighbour) / 2}%`} />
      );
    return (
      <td class="rx-measure" data-best={isBest || undefined}>
        <svg role="img" aria-label="best" aria-hidden={!isBest}>
          {lineTo("0", heights[at - 1])}
          {lineTo("100%", heights[at + 1])}
          <circle cx="50%" cy={`${y}%`} r={isBest ? 5 : 3} />
        </svg>
        <span>{measureText(measure)}</span>
      </td>
    );
  });
}

/** Each measure's distance from the top of the curve's box, in percent. */
export function heightsOf(measures: (number | null)[]): (number | undefined)[] {
  const known = measures.filter((measure) => measure !== null);
  const [lowest, highest] = [Math.min(...known), Math.max(...known)];
  return measures.map((measure) => {
    if (measure === null) return undefined;
    return highest === lowest ? 50 : 85 - (70 * (measure - lowest)) / (highest - lowest);
  });
}
