/** Opens a journal file from the file browser. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import { showErrorMessage } from "@jupyterlab/apputils";
import { PathExt } from "@jupyterlab/coreutils";
import { ABCWidgetFactory, type DocumentRegistry, DocumentWidget } from "@jupyterlab/docregistry";
import type { INotebookTracker } from "@jupyterlab/notebook";
import { Signal } from "@lumino/signaling";
import { insertBelow, LOAD } from "../editing/cells";
import { loopIcon } from "../icons";
import { readJournal } from "./journal";
import { RunWidget } from "./RunWidget";

export const VIEWER = "Reflexion Run";
export const RUNS_FOLDER = ".reflexnb/runs";
const FILE_TYPE = "reflexnb-journal";
const JOURNAL_NAME = /^\d{8}T\d{12}(-recorded)?-\w+\.jsonl$/;

const isNamedByUs = (path: string) => JOURNAL_NAME.test(PathExt.basename(path));

export function addViewer(app: JupyterFrontEnd, notebooks: INotebookTracker): ViewerFactory {
  app.docRegistry.addFileType({
    name: FILE_TYPE,
    displayName: "Reflexion run",
    // Match only the names that reflexnb gives journals, so other .jsonl files are left alone.
    pattern: JOURNAL_NAME.source,
    extensions: [],
    mimeTypes: ["application/jsonl"],
    icon: loopIcon,
  });
  const factory = new ViewerFactory((journal, line) => {
    insertCellFor(app, notebooks, journal, line).catch((error: unknown) =>
      showErrorMessage("The cell was not inserted", `${String(error)} It would be: ${line}`),
    );
  });
  app.docRegistry.addWidgetFactory(factory);
  return factory;
}

class ViewerFactory extends ABCWidgetFactory<DocumentWidget> {
  constructor(private readonly insertCell: (journal: string, line: string) => void) {
    super({
      name: VIEWER,
      fileTypes: [FILE_TYPE, "jsonl"],
      defaultFor: [FILE_TYPE],
      modelName: "base64", // As text, the server refuses a file that ends mid-character.
      readOnly: true,
    });
  }

  protected createNewWidget(context: DocumentRegistry.Context): DocumentWidget {
    const content = new RunWidget();
    content.addClass("rx-journal");
    content.node.tabIndex = 0;
    // Disable Save. Even on a read-only file, it would offer to overwrite a run's newer events.
    context.model.readOnly = true;
    context.save = () => Promise.resolve();
    const widget = new DocumentWidget({ content, context });
    widget.title.icon = loopIcon;
    // A document renames its file when its tab's label changes. This tab names the run instead.
    Signal.disconnectBetween(widget.title, widget);
    const draw = () => {
      content.showRecording(
        () => ({ ...readJournal(decoded(context.model.toString())), steered: true }), // Never folded.
        (line) => this.insertCell(context.path, line),
      );
      if (isNamedByUs(context.path) && content.runName) widget.title.label = content.runName;
    };
    void context.ready.then(() => {
      draw();
      context.model.contentChanged.connect(draw, content);
    });
    return widget;
  }
}

function decoded(base64: string): string {
  return new TextDecoder().decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
}

/**
 * Inserts `line` into a notebook in the journal's folder, and creates one if none is open. A run id
 * works only for a journal under .reflexnb/runs, so any other is named by its file.
 */
async function insertCellFor(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  journal: string,
  line: string,
): Promise<void> {
  const store = `/${journal}`.lastIndexOf(`/${RUNS_FOLDER}/`);
  const folder = store < 0 ? PathExt.dirname(journal) : journal.slice(0, Math.max(store - 1, 0));
  const name = `"${PathExt.basename(journal)}"`;
  const source =
    store < 0 ? line.replace(/^(%reflexion \S+ )\S+/m, (_, head: string) => head + name) : line;
  const neighbour = [notebooks.currentWidget, ...notebooks.filter(() => true)].find(
    (notebook) => notebook && PathExt.dirname(notebook.context.path) === folder,
  );
  if (neighbour) {
    app.shell.activateById(neighbour.id);
    insertBelow(neighbour, neighbour.content.widgets.at(-1), source);
    return;
  }
  const { contents } = app.serviceManager;
  const { path } = await contents.newUntitled({ path: folder, type: "notebook" });
  const cells = [LOAD, source].map((text, place) => ({
    cell_type: "code",
    id: `reflexnb-${place}`,
    source: text,
    metadata: {},
    outputs: [],
    execution_count: null,
  }));
  const metadata = { language_info: { name: "python" } };
  const content = { cells, metadata, nbformat: 4, nbformat_minor: 5 };
  await contents.save(path, { type: "notebook", format: "json", content });
  await app.commands.execute("docmanager:open", { path, factory: "Notebook" });
}
