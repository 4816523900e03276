/** Joins the view to a kernel through anywidget. */

import type { RenderProps } from "@anywidget/types";
import type { Send } from "../view/commands";
import { mountRun } from "../view/mount";
import "../view/view.css";
import { markIfFramed } from "../view/frame";

function render({ model, el }: RenderProps): () => void {
  markIfFramed(el);
  // Only custom messages reach a kernel that is busy; synced state would wait for the cell to end.
  const send: Send = (command) => model.send(command);
  const view = mountRun(el, { send });
  const receive = (update: { first: number; events: unknown[] }) =>
    view.addEvents(update.events, update.first);

  model.on("msg:custom", receive);
  const disconnect = () => view.disconnect();
  model.on("comm_live_update", disconnect); // ipywidgets sends this when the kernel restarts.
  send({ type: "hello" });
  return () => {
    model.off("msg:custom", receive);
    model.off("comm_live_update", disconnect);
    view.close();
  };
}

export default { render };
