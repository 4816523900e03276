"""Front ends in which nobody can steer: the run goes to its end, and its output shows it."""

import subprocess
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from tests.support import main_job as job
from tests.support.scripts import CELL, RIGHT, WRONG

pytestmark = pytest.mark.front_ends

MARIMO = f"""
import marimo
app = marimo.App()

@app.cell
def _():
    import reflexnb
    run = reflexnb.solve({CELL!r}, model=reflexnb.ScriptedModel({[WRONG, job.OLD, RIGHT]!r}))
    run
    return (run,)

@app.cell
def _(run):
    f"It gives {{run.value(21)}}"
"""


def assert_shows_the_run(page):
    view = page.locator(".reflexnb-run")
    expect(view).to_contain_text("Solved in trial 2")
    view.get_by_text("Show trials").click()
    view.get_by_text("Trial 1", exact=True).click()
    expect(view.get_by_text(job.OLD).first).to_be_visible()
    expect(view.locator("pre").first).to_have_css("font-family", "monospace")
    expect(page.get_by_role("tab")).to_have_count(0)  # marimo would offer a tab for each type.
    page.screenshot(path="run.png")


def test_papermill():
    job.write_notebook(Path("job.ipynb"))
    subprocess.run(["papermill", "job.ipynb", "done.ipynb"], check=True, timeout=120)
    job.assert_tells_the_story("done.ipynb", job.OLD)
    assert nbformat.read("done.ipynb", 4).cells[2].outputs[0].text.strip() == job.UNATTENDED


def test_voila(page):
    job.write_notebook(Path("job.ipynb"))
    port = job.free_port()
    command = ["voila", "job.ipynb", "--no-browser", "--Voila.ip=127.0.0.1", f"--port={port}"]
    with job.serving(command, port) as url:
        page.goto(url)
        expect(page.get_by_text(job.UNATTENDED)).to_be_visible()
        assert_shows_the_run(page)


def test_marimo(page):
    Path("job.py").write_text(MARIMO)
    port = job.free_port()
    command = ["marimo", "run", "job.py", "--headless", "--host=127.0.0.1", f"--port={port}"]
    with job.serving(command, port, MARIMO_SERVER_SKIP_UPDATE_CHECK="1") as url:
        page.goto(url)
        expect(page.get_by_text("It gives 42")).to_be_visible()
        assert_shows_the_run(page)
