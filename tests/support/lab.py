"""Real JupyterLab, started by `reflexnb lab`, in real Chromium."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import nbformat
import pytest
from nbformat import v4

from tests.support.scripts import until

OLDER = pytest.mark.skipif(
    "REFLEXNB_TEST_IPYKERNEL6" not in os.environ,
    reason="REFLEXNB_TEST_IPYKERNEL6 does not name a folder that holds ipykernel 6",
)

_PREBUILT = Path(__file__).parents[2] / "labextension/prebuilt"
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    # JupyterLab drops a completion that takes over a second, as one may on a busy machine.
    "completer-extension/manager": {"providerTimeout": 45_000},
    "docmanager-extension/plugin": {"autosave": False},
    "apputils-extension/themes": {"adaptive-theme": True},
}


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("REFLEXNB_TEST_CHROMIUM") or next(
        filter(None, map(shutil.which, names)), None
    )


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=45_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


class Lab:
    def __init__(self, home):
        self.folder, self._config = home / "notebooks", home / "config"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        # pip copies the extension once, even with -e. What is tested is the newest build.
        shutil.copytree(_PREBUILT, home / "data/labextensions/reflexnb")
        self.token = uuid.uuid4().hex
        for name, settings in _SETTINGS.items():
            _write(
                home / f"config/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings", settings
            )
        older = {"PYTHONPATH": os.environ.get("REFLEXNB_TEST_IPYKERNEL6", "")}
        for version, env in (("6", older), ("7", {})):
            argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
            spec = {"argv": argv, "display_name": "Python 3", "language": "python", "env": env}
            _write(home / f"data/kernels/ipykernel{version}/kernel.json", spec)
        options = [
            "--no-browser", "--ip=127.0.0.1", f"--port={self.port}", "--expose-app-in-browser",
            f"--IdentityProvider.token={self.token}", "--LabApp.extension_manager=readonly",
            "--JupyterNotebookApp.expose_app_in_browser=True",
        ]  # fmt: skip
        keyless = {
            k: v for k, v in os.environ.items() if not k.startswith(("ANTHROPIC_", "OPENAI_"))
        }
        places = {
            "JUPYTER_CONFIG_DIR": str(home / "config"),
            "JUPYTER_DATA_DIR": str(home / "data"),
            "JUPYTER_PATH": str(home / "data"),
        }
        with (home / "lab.log").open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "reflexnb", "lab", self.folder, *options],
                env=keyless | places,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        def listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        until(listening, 90)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    def write(self, *cells, kernel="ipykernel7"):
        """A notebook in a folder of its own, and so with stored runs of its own."""
        name = f"{uuid.uuid4().hex[:8]}/test.ipynb"
        spec = {"name": kernel, "display_name": "Python 3", "language": "python"}
        notebook = v4.new_notebook(
            cells=[*map(v4.new_code_cell, cells)], metadata={"kernelspec": spec}
        )
        (self.folder / name).parent.mkdir()
        nbformat.write(notebook, self.folder / name)
        return name

    def open(self, page, name, notebook7=False):
        workspace = f"workspaces/{uuid.uuid4().hex}"
        self.visit(page, f"{'notebooks' if notebook7 else f'lab/{workspace}/tree'}/{name}")
        return Notebook(page, self.folder / name)

    def open_in(self, page, name):
        """In a page that has JupyterLab loaded already."""
        page.evaluate(
            "async path => { await jupyterapp.commands.execute('docmanager:open', {path}) }", name
        )
        return Notebook(page, self.folder / name)

    def tidy(self, page):
        """Closes the page's notebooks, and says whether it is then as good as new."""
        page.unroute_all()
        return page.evaluate("""() => {
          for (const each of [...jupyterapp.shell.widgets("main")]) each.dispose();
          return document.body.dataset.jpThemeLight === "true" && jupyterapp.shell.rightCollapsed
            && !document.querySelector(".jp-Dialog, .Toastify__toast, .reflexnb-run");
        }""")

    def visit(self, page, address):
        page.goto(f"{self.url}/{address}?token={self.token}")

    @contextlib.contextmanager
    def without_extension(self):
        """For pages that are opened meanwhile."""
        path = self._config / "labconfig/page_config.json"
        _write(path, {"disabledExtensions": {"reflexnb": True}})
        try:
            yield
        finally:
            path.unlink()

    def forget_settings(self):
        shutil.rmtree(self._config / "lab/user-settings/reflexnb", ignore_errors=True)


class Notebook:
    def __init__(self, page, path):
        self.page, self.path = page, path
        self.view = page.locator(".reflexnb-run")
        self.panel = page.get_by_role("region", name="Reflexion", exact=True)
        self.cells = page.locator(".jp-Cell")
        self.wait_until_idle()

    def wait_until_idle(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status === 'idle'", timeout=90_000)

    def command(self, name):
        self.page.evaluate("name => { window.jupyterapp.commands.execute(name) }", name)

    def run_all(self):
        self.page.get_by_role("menuitem", name="Run", exact=True).click()
        self.page.locator(".lm-Menu [data-command='runmenu:run-all']").click()

    def select(self, cell):
        self.cells.nth(cell).locator(".jp-InputPrompt").click(position={"x": 20, "y": 10})

    def run(self, cell):
        self.select(cell)
        self.command("notebook:run-cell")

    def run_to_its_end(self, cell):
        self.run(cell)
        self.cells.nth(cell).locator(".jp-InputPrompt", has_text=re.compile(r"\d")).wait_for()
        self.wait_until_idle()

    def tool(self, cell, label):
        """A button of the cell's toolbar."""
        self.select(cell)
        return self.cells.nth(cell).locator(".jp-cell-toolbar").get_by_role("button", name=label)

    def choose(self, label):
        """From the command palette."""
        self.command("apputils:activate-command-palette")
        self.page.locator(".lm-CommandPalette-input").fill(label)
        self.page.locator(".lm-CommandPalette-item", has_text=label).click()

    def sources(self):
        return self.page.evaluate(
            "() => jupyterapp.shell.currentWidget.model.sharedModel.cells.map(c => c.source)"
        )

    def button(self, name):
        return self.view.get_by_role("button", name=name, exact=True)

    def box(self, number):
        return self.view.get_by_role("textbox", name=f"Reflection {number}")

    def rewrite(self, number, text):
        self.box(number).click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(text)

    def output(self, cell):
        return self.page.locator(".jp-Cell").nth(cell).locator(".jp-OutputArea")

    def save(self):
        self.page.evaluate("() => window.jupyterapp.shell.currentWidget.context.save()")
        return nbformat.read(self.path, 4)

    def shut_down(self):
        self.page.evaluate("() => window.jupyterapp.serviceManager.sessions.shutdownAll()")


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
