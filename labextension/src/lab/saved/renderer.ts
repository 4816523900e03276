/** Shows a saved run in an output area. */

import type { NotebookPanel } from "@jupyterlab/notebook";
import type { IRenderMime } from "@jupyterlab/rendermime";
import { RUN_TYPE } from "../../view/generated";
import { insertBelow } from "../editing/cells";
import { liveRunOf } from "../live/watch";
import { ourMetadata, readOutput } from "./recording";
import { RunWidget } from "./RunWidget";

/** With no notebook, as in a console, there is nowhere to insert a cell. */
export function rendererFactory(notebook?: NotebookPanel): IRenderMime.IRendererFactory {
  return {
    safe: true, // The view writes text nodes only, so it may run in an untrusted notebook.
    mimeTypes: [RUN_TYPE],
    defaultRank: 10, // Ahead of text/html.
    createRenderer: () => new Renderer(notebook),
  };
}

class Renderer extends RunWidget implements IRenderMime.IRenderer {
  constructor(private readonly notebook?: NotebookPanel) {
    super();
    this.addClass("rx-output");
  }

  renderModel({ data, metadata }: IRenderMime.IMimeModel): Promise<void> {
    const { notebook } = this;
    const live = notebook && liveRunOf(notebook);
    if (live && live.comm === ourMetadata(metadata, "live")) {
      this.replaceContent((element) => live.mount(element));
    } else {
      const insertCell =
        notebook &&
        ((source: string) => {
          const holder = notebook.content.widgets.find((cell) => cell.node.contains(this.node));
          insertBelow(notebook, holder ?? notebook.content.activeCell, source);
        });
      const text = [data["text/plain"]].flat().filter((line) => typeof line === "string");
      this.showRecording(() => readOutput(data[RUN_TYPE]), insertCell, text.join(""));
    }
    return Promise.resolve();
  }
}
