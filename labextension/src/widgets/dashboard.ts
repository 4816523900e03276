/** Joins an experiment's dashboard to a kernel through anywidget. */

import type { RenderProps } from "@anywidget/types";
import type { Update } from "../dashboard/messages";
import { mountDashboard } from "../dashboard/mount";
import "../view/view.css";
import "../dashboard/dashboard.css";
import { markIfFramed } from "../view/frame";

function render({ model, el }: RenderProps): () => void {
  markIfFramed(el);
  const dashboard = mountDashboard(el, (message) => model.send(message));
  const receive = (update: Update) => dashboard.update(update);

  model.on("msg:custom", receive);
  model.send({ type: "hello" });
  return () => {
    model.off("msg:custom", receive);
    dashboard.close();
  };
}

export default { render };
