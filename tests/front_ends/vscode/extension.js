// Stands in for VS Code's Jupyter extension: it runs cells, and turns messages into their outputs.
// The connection to the kernel is in the notebook's frame (preload.js), beside the widget manager.

const vscode = require("vscode");

const { NotebookCellOutput: Output, NotebookCellOutputItem: Item } = vscode;

const itemsOf = (data) =>
  Object.entries(data).map(([type, value]) =>
    typeof value === "string" ? Item.text(value, type) : Item.json(value, type),
  );

exports.activate = async ({ extensionUri }) => {
  const preload = new vscode.NotebookRendererScript(
    vscode.Uri.joinPath(extensionUri, "preload.js"),
  );
  const controller = vscode.notebooks.createNotebookController(
    "kernel",
    "jupyter-notebook",
    "Python 3",
    async (cells) => {
      await isReady;
      for (const cell of cells) await run(cell);
    },
    [preload],
  );
  let receive;
  const isReady = new Promise((ready) => (receive = ready));
  controller.onDidReceiveMessage(({ message }) => receive(message));

  const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, "job.ipynb");
  await vscode.window.showNotebookDocument(await vscode.workspace.openNotebookDocument(file));
  const choice = { id: controller.id, extension: "tests.jupyter-stand-in" };
  await vscode.commands.executeCommand("notebook.selectKernel", choice);

  async function run(cell) {
    const execution = controller.createNotebookCellExecution(cell);
    const displays = new Map();
    execution.start();
    let shown = execution.clearOutput();

    function show({ header: { msg_type: kind }, content }) {
      const id = content.transient?.display_id;
      if (kind === "update_display_data") {
        return execution.replaceOutputItems(itemsOf(content.data), displays.get(id));
      }
      if (kind === "display_data") {
        displays.set(id, new Output(itemsOf(content.data), { outputType: kind }));
        return execution.appendOutput(displays.get(id));
      }
      const text = content.text ?? content.traceback?.join("\n");
      return text && execution.appendOutput(new Output([Item.stdout(text)]));
    }

    await new Promise((done) => {
      receive = (message) =>
        message === "done" ? done() : (shown = shown.then(() => show(message)));
      controller.postMessage({ code: cell.document.getText(), cellId: String(cell.document.uri) });
    });
    await shown;
    execution.end(true);
  }
};
