/** The commands that open files: the tour, and the folder of stored runs. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import { showErrorMessage } from "@jupyterlab/apputils";
import { PathExt } from "@jupyterlab/coreutils";
import { type Contents, ServerConnection } from "@jupyterlab/services";
import { RUNS_FOLDER } from "./saved/viewer";

/** Copies the tour into `folder` and opens it, as `reflexnb lab` does. It overwrites no file. */
export async function openTour(app: JupyterFrontEnd, folder: string): Promise<void> {
  const { contents } = app.serviceManager;
  try {
    for (const { name, text } of TOUR) {
      const path = PathExt.join(folder, name);
      // Skip a run folder that exists: a cell replays its newest run, which may be the person's.
      if (await fileAt(contents, name.includes("/") ? PathExt.dirname(path) : path)) continue;
      await makeFolder(contents, PathExt.dirname(path));
      await contents.save(path, { type: "file", format: "text", content: text });
    }
    const path = PathExt.join(folder, "01-tour.ipynb");
    await app.commands.execute("docmanager:open", { path, factory: "Notebook" });
  } catch (error) {
    await showErrorMessage(
      "The tour was not opened",
      `${String(error)}. Go to a folder that you can write to, and try again.`,
    );
  }
}

export async function browseRuns(app: JupyterFrontEnd, folder: string): Promise<void> {
  const path = PathExt.join(folder, RUNS_FOLDER);
  // The server gives the same error for a missing folder and for a hidden one.
  if (await fileAt(app.serviceManager.contents, path).catch(() => undefined)) {
    await app.commands.execute("filebrowser:go-to-path", { path });
    return;
  }
  await showErrorMessage(
    "No stored runs can be shown",
    `Either nothing is stored in ${path}, or this server does not show hidden folders. ` +
      "To show them, start it with reflexnb lab, or with --ContentsManager.allow_hidden=True. " +
      "In a cell, %reflexion runs and %reflexion show RUN work either way.",
  );
}

async function makeFolder(contents: Contents.IManager, path: string): Promise<void> {
  if (await fileAt(contents, path)) return;
  await makeFolder(contents, PathExt.dirname(path));
  await contents.save(path, { type: "directory" });
}

async function fileAt(contents: Contents.IManager, path: string) {
  try {
    return await contents.get(path, { content: false });
  } catch (error) {
    if (error instanceof ServerConnection.ResponseError && error.response.status === 404) return;
    throw error;
  }
}
