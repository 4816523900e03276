"""VS Code, as code-server, with its own widget manager.

No current release of its Jupyter extension is on PyPI, npm or conda-forge, so `vscode/` stands in.
"""

import json
import shutil
import subprocess
import sys
import urllib.request
from importlib.resources import files
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import main_job as job
from tests.support.contrast import LOWEST_CONTRAST
from tests.support.lab import Lab

pytestmark = pytest.mark.front_ends

MODULES = Path(sys.prefix) / "node_modules"
SETTINGS = {
    "window.autoDetectColorScheme": True,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "telemetry.telemetryLevel": "off",
    "files.autoSave": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,
}
# Releases of the Jupyter extension put a widget on white, or give it the theme's text colour.
ON_WHITE = ".cell-output-ipywidget-background { background: white !important }"
THEMED = """.cell-output-ipywidget-background {
  background: transparent !important;
  --jp-ui-font-color0: var(--vscode-editor-foreground);
  --jp-ui-font-color1: var(--vscode-editor-foreground);
}"""


def install_stand_in(folder, lab):
    start = urllib.request.Request(f"{lab.url}/api/kernels?token={lab.token}", b"{}")
    with urllib.request.urlopen(start) as reply:
        kernel = json.load(reply) | {"baseUrl": lab.url, "token": lab.token}
    shutil.copytree(Path(__file__).with_name("vscode"), folder)
    (folder / "kernel.json").write_text(json.dumps(kernel))
    (folder / "node_modules").symlink_to(MODULES)
    shutil.copy(MODULES / "requirejs/require.js", folder)
    shutil.copy(files("anywidget") / "nbextension/index.js", folder / "anywidget.js")
    bundle = ["--bundle", "--format=esm", "--outfile=preload.js", "--allow-overwrite"]
    subprocess.run(["esbuild", "preload.js", *bundle], cwd=folder, check=True)


@pytest.fixture
def vscode(page, tmp_path):
    """The frame that holds the notebook's outputs."""
    job.write_notebook(notebook := tmp_path / "work/job.ipynb")
    (tmp_path / "code/User").mkdir(parents=True)
    (tmp_path / "code/User/settings.json").write_text(json.dumps(SETTINGS))
    port = job.free_port()
    command = [
        "code-server", f"--bind-addr=127.0.0.1:{port}", "--auth=none", "--disable-proxy",
        "--disable-telemetry", "--disable-update-check", "--disable-workspace-trust",
        f"--user-data-dir={tmp_path}/code", f"--extensions-dir={tmp_path}/extensions",
        "--enable-proposed-api=tests.jupyter-stand-in",
    ]  # fmt: skip
    with Lab(tmp_path / "jupyter") as lab:
        install_stand_in(tmp_path / "extensions/tests.jupyter-stand-in-0.0.1", lab)
        with job.serving(command, port, EXTENSIONS_GALLERY="{}") as url:
            page.goto(f"{url}/?folder={notebook.parent}")
            expect(page.locator(".kernel-label")).to_have_text("Python 3")
            yield page.locator("iframe.webview").last.content_frame.frame_locator("#active-frame")
            page.screenshot(path="last.png")


def test_vscode(page, vscode):
    view, body = vscode.locator(".reflexnb-run"), vscode.locator("body")

    def assert_legible_in_both_themes(name):
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            expect(body).to_have_attribute("data-vscode-theme-kind", f"vscode-{scheme}")
            # The frame is transparent, so give it the colour that is behind it.
            body.evaluate("body => body.style.background = 'var(--vscode-editor-background)'")
            contrast = view.evaluate(LOWEST_CONTRAST)
            body.evaluate("body => body.style.background = ''")
            page.screenshot(path=f"{name}-{scheme}.png")
            assert contrast >= 4.5, (name, scheme)

    page.get_by_role("button", name="Run All").click()
    expect(view).to_contain_text("Paused after trial 1")
    expect(view.get_by_role("button", name="Present")).to_have_count(0)
    box = view.get_by_role("textbox", name="Reflection 1")
    expect(box).to_have_value(job.OLD)
    box.click()
    page.keyboard.press("Control+a")
    page.keyboard.type(job.NEW)  # Outside a text box, "a" and "dd" would add and delete cells.
    expect(box).to_have_value(job.NEW)
    sheet = body.evaluate_handle("body => body.appendChild(document.createElement('style'))")
    for name, rules in (("themed", THEMED), ("on-white", ON_WHITE)):
        sheet.evaluate("(sheet, rules) => sheet.textContent = rules", rules)
        assert_legible_in_both_themes(name)
    view.get_by_role("button", name="Step", exact=True).click()
    expect(view).to_contain_text("x * 2")
    expect(view.get_by_role("status").first).to_contain_text("Paused")
    page.keyboard.press("Control+Enter")  # Resume, and not VS Code's Run Cell.
    expect(vscode.get_by_text(job.STEERED)).to_be_attached()
    expect(view).to_contain_text("Solved in trial 2")
    assert_legible_in_both_themes("saved")
    page.keyboard.press("Control+s")
    job.until(lambda: job.STEERED in Path("work/job.ipynb").read_text())
    job.assert_tells_the_story("work/job.ipynb", job.OLD, job.NEW)
    page.locator(".tab:not(.dirty)").get_by_role("button", name="Close").click()
    expect(page.locator(".tab")).to_have_count(0)
    page.get_by_role("treeitem", name="job.ipynb").dblclick()
    expect(view).to_contain_text(job.NEW)
