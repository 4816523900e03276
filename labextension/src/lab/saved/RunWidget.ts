/** A place in JupyterLab that holds the view, or says why it cannot. */

import { Widget } from "@lumino/widgets";
import { type Host, mountRun } from "../../view/mount";
import { type Recording, Unreadable } from "./recording";

export class RunWidget extends Widget {
  private unmount?: () => void;

  /** Nothing shown this way can reach a kernel, since the view is given no `send`. */
  showRecording(read: () => Recording, insertCell: Host["insertCell"], instead = ""): void {
    this.hold((element) => {
      try {
        const { events, replayed } = read();
        const view = mountRun(element, { replayed, insertCell });
        view.take(events);
        return () => view.close();
      } catch (error) {
        const why =
          error instanceof Unreadable ? error.message : `This run is damaged: ${String(error)}`;
        element.replaceChildren(block("p", why), block("pre", instead));
        element.className = "rx-unreadable";
        return undefined;
      }
    });
  }

  protected hold(mount: (element: HTMLElement) => (() => void) | undefined): void {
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
