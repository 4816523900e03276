// Runs in the notebook's frame. It joins VS Code's own widget manager to the kernel.

import { KernelConnection, ServerConnection } from "@jupyterlab/services";
import { activate as offerManager } from "@vscode/jupyter-ipywidgets8";
import { id, baseUrl, token } from "./kernel.json";

const ignore = () => {};
let isActive = false;

async function runScript(name) {
  const script = Object.assign(document.createElement("script"), {
    src: new URL(name, import.meta.url),
  });
  await new Promise((loaded) => document.head.append(Object.assign(script, { onload: loaded })));
}

export async function activate({ onDidReceiveKernelMessage, postKernelMessage }) {
  if (isActive) return; // VS Code may call this twice.
  isActive = true;
  await runScript("require.js");
  window.requirejs.config({ paths: { anywidget: new URL("anywidget", import.meta.url).href } });
  offerManager();
  window.vscIPyWidgets8.load();

  const wsUrl = baseUrl.replace("http", "ws");
  const serverSettings = ServerConnection.makeSettings({
    baseUrl,
    wsUrl,
    token,
    appendToken: true,
  });
  const kernel = new KernelConnection({ model: { id, name: "python3" }, serverSettings });
  const loader = {
    widgetsRegisteredInRequireJs: new Set(["anywidget"]),
    errorHandler: console.error,
    successHandler: ignore,
  };
  window.widgetManager = new window.vscIPyWidgets.WidgetManager(kernel, null, loader, ignore);

  onDidReceiveKernelMessage(async ({ code, cellId }) => {
    const request = kernel.requestExecute({ code, allow_stdin: true }, true, { cellId });
    request.onIOPub = ({ header, content }) => postKernelMessage({ header, content });
    await request.done;
    postKernelMessage("done");
  });
  await kernel.info;
  postKernelMessage("ready");
}
