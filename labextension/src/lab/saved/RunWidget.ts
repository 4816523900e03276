/** A JupyterLab widget that shows a run, or explains why the run cannot be shown. */

import { Widget } from "@lumino/widgets";
import { mountRun } from "../../view/mount";
import type { Host } from "../../view/props";
import { type Recording, Unreadable } from "./recording";

export class RunWidget extends Widget {
  private unmount?: () => void;

  /** Shows a saved run. The view gets no `send` function, so it cannot reach a kernel. */
  showRecording(read: () => Recording, insertCell: Host["insertCell"], fallbackText = ""): void {
    this.replaceContent((element) => {
      try {
        const { events, replayed } = read();
        const view = mountRun(element, { replayed, insertCell });
        view.addEvents(events);
        return () => view.close();
      } catch (error) {
        const why =
          error instanceof Unreadable ? error.message : `This run is damaged: ${String(error)}`;
        element.replaceChildren(block("p", why), block("pre", fallbackText));
        element.className = "rx-unreadable";
        return undefined;
      }
    });
  }

  protected replaceContent(mount: (element: HTMLElement) => (() => void) | undefined): void {
    this.unmount?.();
    const element = document.createElement("div");
    this.node.replaceChildren(element);
    this.unmount = mount(element);
  }

  override dispose(): void {
    this.unmount?.();
    this.unmount = undefined;
    super.dispose();
  }
}

function block(tag: string, text: string): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent: text });
}
