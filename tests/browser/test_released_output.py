"""Output that release 0.1.0 saved in a notebook, for each kind of task, still shows its story."""

import json
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

STORED = Path(__file__).parents[1] / "released/stored"

pytestmark = pytest.mark.browser


def test_each_kind_of_saved_run_is_drawn_by_the_extension(lab, page):
    saved = nbformat.read(STORED / "saved.ipynb", 4)
    expected = json.loads((STORED / "expected.json").read_text("utf-8"))
    path = lab.folder / (name := lab.write(""))
    saved.metadata = nbformat.read(path, 4).metadata
    nbformat.write(saved, path)
    page.set_viewport_size({"width": 1280, "height": 20_000})  # JupyterLab draws what is in sight.
    nb = lab.open(page, name)
    expect(nb.view).to_have_count(len(saved.cells))
    for number, cell in enumerate(saved.cells):
        view, run = nb.view.nth(number), expected[cell.id]
        if (folded := view.get_by_role("button", name="Show trials")).count():
            folded.click()
        ending = run["answer"] or run["trials"][-1]["steps"][-1]  # A world's run has no answer.
        expect(view).to_contain_text(ending.splitlines()[0])
        expect(view).not_to_contain_text("damaged")
        for text, *_ in run["memory"]:
            expect(view).to_contain_text(text)
    nb.shut_down()
