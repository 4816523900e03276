"""The side panel's library, while a cell holds the kernel."""

import pytest
from playwright.sync_api import expect

from reflexnb.journal.library import Lesson, Library
from tests.support.scripts import CELL, WRONG, until

pytestmark = pytest.mark.browser


def test_it_is_searched_at_a_pause_and_no_edit_is_lost(notebook, provider, monkeypatch):
    provider.script = [WRONG, "A lesson."]
    endless = "import time\nprint('Begun')\nwhile True: time.sleep(0.05)"
    nb = notebook(f"%%reflexion --pause\n{CELL}", endless)
    monkeypatch.chdir(nb.path.parent)
    about = {"author": "model", "task": "t", "run": "r", "cell": "c", "topic": ""}
    Library().add(*(Lesson(text=f"Converting row {n}.", **about) for n in range(60)))
    library = nb.panel.get_by_role("region", name="Library")
    entries, search = library.get_by_role("textbox"), library.get_by_role("searchbox")

    nb.run(0)
    nb.run(1)
    expect(nb.view).to_contain_text("Paused after trial 1")
    nb.command("reflexnb:show-panel")
    library.get_by_text("what --recall draws on").click()
    expect(library).to_contain_text("The newest 50 of 60 reflections.")
    library.get_by_role("button", name="Show more").click()
    expect(entries).to_have_count(60)
    search.fill("convertin 59")
    expect(entries).to_have_count(1)
    entries.first.fill("Converting row 59, at a pause.")
    entries.first.blur()
    until(lambda: Library().count("pause"))

    entries.first.fill("Half typ")
    nb.save()
    nb.page.reload()
    library.get_by_text("what --recall draws on").click()
    expect(entries.first).to_have_value("Half typ")
    assert not Library().count("half")
    entries.first.fill("Typed before Stop.")
    nb.panel.get_by_role("button", name="Stop", exact=True).click()
    expect(nb.output(1)).to_contain_text("Unsolved: You stopped it.")
    assert Library().count("before stop") == 1

    search.fill("typed")  # Once this is answered, the kernel no longer aborts new requests.
    expect(library).to_contain_text("1 reflection.")
    nb.run(2)
    expect(nb.output(2)).to_contain_text("Begun")
    entries.first.fill("Typed behind another cell.")
    entries.first.blur()
    expect(library).to_contain_text("Waiting for the kernel")
    nb.command("notebook:interrupt-kernel")
    expect(library).not_to_contain_text("Not saved yet")
    assert Library().count("behind") == 1


def test_an_open_library_fills_once_a_kernel_is_there(notebook):
    nb = notebook("1")
    library = nb.panel.get_by_role("region", name="Library")
    nb.command("notebook:shutdown-kernel")
    expect(nb.page.get_by_role("button", name="No Kernel", exact=True)).to_be_visible()
    nb.command("reflexnb:show-panel")
    library.get_by_text("what --recall draws on").click()
    expect(library).to_contain_text("Start this notebook's kernel")
    nb.command("notebook:restart-kernel")
    expect(library).to_contain_text("No reflections.")
