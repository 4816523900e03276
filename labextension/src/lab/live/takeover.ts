/** Gives a cell the outputs of a request that this page did not send, which JupyterLab would drop. */

import { type ICodeCellModel, isCodeCellModel } from "@jupyterlab/cells";
import type { IMimeBundle, IOutput } from "@jupyterlab/nbformat";
import type { INotebookModel } from "@jupyterlab/notebook";
import { KernelMessage } from "@jupyterlab/services";
import * as v from "valibot";
import { outputsOf } from "../saved/outputs";
import { noteIn, RUN_TYPE } from "../saved/recording";
import type { LiveRun } from "./LiveRun";

/** As reflexnb/notebook/front_end.py and screen.py tell it. */
export const Origin = v.object({
  request: v.string(),
  session: v.string(),
  cell: v.string(),
  code: v.string(),
  count: v.number(),
  so_far: v.optional(v.custom<IMimeBundle>((bundle) => typeof bundle === "object")),
});
export type Origin = v.InferOutput<typeof Origin>;

const Widget = v.object({
  "application/vnd.jupyter.widget-view+json": v.object({ model_id: v.string() }),
});
const OUTPUTS = ["stream", "error", "display_data", "execute_result"];
const JUST_BEGUN = { [RUN_TYPE]: {}, "text/plain": "reflexnb is at work on this cell." };

export class Takeover {
  /** `mayInsert` is false where the request may be another notebook's, or a console's. */
  static of(
    notebook: INotebookModel,
    live: LiveRun,
    origin: Origin,
    mayInsert: boolean,
    earlier?: Takeover,
  ): Takeover | undefined {
    const cells = [...notebook.cells].filter(isCodeCellModel);
    const same = cells.filter((cell) => cell.sharedModel.getSource() === origin.code);
    const cell =
      cells.find((each) => placeOf(live.comm, each) >= 0) ??
      same.find((each) => each.id === origin.cell) ??
      (mayInsert ? (same[0] ?? putBack(notebook, origin)) : undefined);
    if (!cell) return undefined;
    live.cell = cell.id;
    // Unless it was saved during this request, what the cell shows is left from an earlier one.
    const isCurrent = placeOf(live.comm, cell) >= 0 || earlier?.origin.request === origin.request;
    if (!isCurrent) cell.outputs.clear();
    return new Takeover(notebook, cell, live.comm, origin);
  }

  private constructor(
    private readonly notebook: INotebookModel,
    private readonly cell: ICodeCellModel,
    private readonly comm: string,
    private readonly origin: Origin,
  ) {
    cell.executionCount = origin.count;
    this.show({
      output_type: "display_data",
      data: origin.so_far ?? JUST_BEGUN,
      metadata: { reflexnb: { live: comm } },
    });
  }

  hear(message: KernelMessage.IMessage): "done" | undefined {
    if (this.cell.isDisposed) return "done";
    if (!("msg_id" in message.parent_header)) return undefined;
    if (message.parent_header.msg_id !== this.origin.request) return undefined;
    const kind = message.header.msg_type;
    if (KernelMessage.isUpdateDisplayDataMsg(message)) {
      const { data, metadata, transient } = message.content;
      if (transient.display_id === this.comm) {
        this.show({ output_type: "display_data", data, metadata });
      }
    } else if (OUTPUTS.includes(kind)) {
      this.cell.outputs.add({ ...(message.content as IOutput), output_type: kind });
    } else if (KernelMessage.isStatusMsg(message) && message.content.execution_state === "idle") {
      this.notebook.dirty = true;
      return "done";
    }
    return undefined;
  }

  /** If the run's last output never came, as when its kernel died, take the dead controls away. */
  letGo(): void {
    if (this.cell.isDisposed || placeOf(this.comm, this.cell) < 0) return;
    this.show({
      output_type: "display_data",
      data: this.origin.so_far ?? JUST_BEGUN,
      metadata: {},
    });
  }

  private show(output: IOutput): void {
    const place = placeOf(this.comm, this.cell);
    if (place < 0) this.cell.outputs.add(output);
    else this.cell.outputs.set(place, output);
  }
}

/** Where the cell shows this run: as its widget, or as the view that we put there. */
function placeOf(comm: string, cell: ICodeCellModel): number {
  return outputsOf(cell).findIndex(({ data, metadata }) =>
    v.is(Widget, data)
      ? data["application/vnd.jupyter.widget-view+json"].model_id === comm
      : noteIn(metadata, "live") === comm,
  );
}

/** The cell was written or changed after the last save. Any older wording stays above it. */
function putBack(notebook: INotebookModel, origin: Origin): ICodeCellModel {
  const older = [...notebook.cells].findIndex((cell) => cell.id === origin.cell);
  const place = older < 0 ? notebook.cells.length : older + 1;
  notebook.sharedModel.insertCell(place, { cell_type: "code", source: origin.code });
  return notebook.cells.get(place) as ICodeCellModel;
}
