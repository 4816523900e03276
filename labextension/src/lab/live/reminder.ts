/** Shows a notification when a run pauses out of sight, as after Run All scrolls to the end. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import { Notification } from "@jupyterlab/apputils";
import type { NotebookPanel } from "@jupyterlab/notebook";
import type { Widget } from "@lumino/widgets";
import { title } from "../../view/phrases";
import { liveRunOf } from "./watch";

const POLL_MS = 1000;

/** No notification is shown while `sidePanel` is open, because it has the controls too. */
export function remindOfPauses(
  notebook: NotebookPanel,
  sidePanel: Widget,
  shell: JupyterFrontEnd.IShell,
): void {
  let reminder: string | undefined;
  const dismiss = () => {
    if (reminder) Notification.dismiss(reminder);
    reminder = undefined;
  };
  const timer = setInterval(() => {
    const { content } = notebook;
    const live = liveRunOf(notebook);
    const plan = live?.summary.run.pause && live.summary.run.plan;
    const cell = plan && content.widgets.find((each) => each.model.id === live.cell);
    const controls = cell?.node.querySelector(".reflexnb-run > :first-child");
    if (!cell || sidePanel.isVisible || isWithin(controls, content.node)) {
      dismiss();
      return;
    }
    const callback = () => {
      shell.activateById(notebook.id);
      content.scrollToCell(cell, "start").catch(() => undefined); // A later scroll replaced it.
    };
    reminder ??= Notification.info(`${title(plan)} is waiting for you.`, {
      autoClose: false,
      actions: [{ label: "Show", callback }],
    });
  }, POLL_MS);
  notebook.disposed.connect(() => {
    clearInterval(timer);
    dismiss();
  });
}

function isWithin(element: Element | null | undefined, frame: Element): boolean {
  const [box, { top, bottom }] = [element?.getBoundingClientRect(), frame.getBoundingClientRect()];
  return !!box?.height && box.bottom > top && box.top < bottom;
}
