/** Finds the saved runs among a cell's outputs. */

import { type ICellModel, isCodeCellModel } from "@jupyterlab/cells";
import type { IOutputModel } from "@jupyterlab/rendermime";
import { noteIn, readOutput, type Recording, RUN_TYPE, Unreadable } from "./recording";
import { Summary } from "./summary";

export interface SavedRun {
  recording: Recording;
  summary: Summary;
  /** The solution and its checks as ordinary Python, if there is such a solution. */
  plainCell?: string;
}

// Reading an output copies all of it. An update puts a new model in its place.
const known = new WeakMap<IOutputModel, SavedRun[]>();

export function outputsOf(cell: ICellModel): IOutputModel[] {
  if (cell.isDisposed || !isCodeCellModel(cell)) return [];
  return Array.from({ length: cell.outputs.length }, (_, index) => cell.outputs.get(index));
}

export function savedRuns(cell: ICellModel): SavedRun[] {
  return outputsOf(cell).flatMap((output) => {
    const runs = known.get(output) ?? runsIn(output);
    known.set(output, runs);
    return runs;
  });
}

function runsIn(output: IOutputModel): SavedRun[] {
  const data = output.type === "stream" ? undefined : output.data[RUN_TYPE];
  if (data === undefined) return [];
  try {
    const recording = readOutput(data);
    const summary = new Summary().take(recording.events);
    const plainCell = noteIn(output.metadata, "plain_cell") ?? fromEvents(summary);
    return summary.run.plan ? [{ recording, summary, plainCell }] : [];
  } catch (error) {
    if (error instanceof Unreadable) return []; // The renderer says why.
    throw error;
  }
}

/** A `Run` that Python displayed has no plain cell beside it, but its visible checks are known. */
function fromEvents({ run, checkScript }: Summary): string | undefined {
  const [task, answer] = [run.plan?.task, run.best?.acted?.answer];
  const isPython = task?.kind === "code" && task.language === "python";
  if (run.ended !== "solved" || !isPython || !answer) return undefined;
  return `${answer.trimEnd()}\n\n\n${checkScript}`.trimEnd();
}
