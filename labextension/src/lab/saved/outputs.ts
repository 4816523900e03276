/** Finds the saved runs among a cell's outputs. */

import { type ICellModel, isCodeCellModel } from "@jupyterlab/cells";
import type { IOutputModel } from "@jupyterlab/rendermime";
import { RUN_TYPE } from "../../view/generated";
import { codeLanguage } from "../../view/kinds";
import { ourMetadata, readOutput, type Recording, Unreadable } from "./recording";
import { Summary } from "./summary";

export interface SavedRun {
  recording: Recording;
  summary: Summary;
  /** The solution and its checks as ordinary Python, if there is such a solution. */
  plainCell?: string;
}

// Reading an output copies all of it, so cache by model. An updated output is a new model.
const cache = new WeakMap<IOutputModel, SavedRun[]>();

export function outputsOf(cell: ICellModel): IOutputModel[] {
  if (cell.isDisposed || !isCodeCellModel(cell)) return [];
  return Array.from({ length: cell.outputs.length }, (_, index) => cell.outputs.get(index));
}

export function savedRuns(cell: ICellModel): SavedRun[] {
  return outputsOf(cell).flatMap((output) => {
    const runs = cache.get(output) ?? runsIn(output);
    cache.set(output, runs);
    return runs;
  });
}

function runsIn(output: IOutputModel): SavedRun[] {
  const data = output.type === "stream" ? undefined : output.data[RUN_TYPE];
  if (data === undefined) return [];
  try {
    const recording = readOutput(data);
    const summary = new Summary().addEvents(recording.events);
    const plainCell = ourMetadata(output.metadata, "plain_cell") ?? plainCellFromEvents(summary);
    return summary.run.plan ? [{ recording, summary, plainCell }] : [];
  } catch (error) {
    if (error instanceof Unreadable) return []; // The renderer says why.
    throw error;
  }
}

/** A `Run` displayed from Python has no `plain_cell` metadata, so use its visible checks. */
function plainCellFromEvents({ run }: Summary): string | undefined {
  const [task, answer] = [run.start?.plan.task, run.best?.trajectory?.answer];
  if (run.endStatus !== "solved" || !task || codeLanguage(task) !== "python" || !answer)
    return undefined;
  return `${answer.trimEnd()}\n\n\n${task.check_script}`.trimEnd();
}
