import threading

import nbformat
import pytest
from nbformat import v4
from playwright.sync_api import expect

from reflexnb.views.bundle import RUN_TYPE
from tests.support.accessibility import serious_violations
from tests.support.provider import Stream
from tests.support.scripts import CELL, HALF_RIGHT, RIGHT, WRONG

pytestmark = pytest.mark.browser


def press(nb, name):
    nb.panel.get_by_role("button", name=name, exact=True).click()


def box(nb, number):
    return nb.panel.get_by_role("textbox", name=f"Reflection {number}")


@pytest.mark.parametrize(
    ("kernel", "notebook7"),
    [
        ("installed", False),
        ("ipykernel6", False),
        pytest.param("installed", True, marks=pytest.mark.slow),
    ],
)
def test_it_steers_a_busy_kernel_and_takes_the_run_back_after_a_reload(
    notebook, provider, kernel, notebook7
):
    gate = threading.Event()
    provider.script = [Stream(WRONG, gate=gate), "OLD lesson.", HALF_RIGHT, "Second.", RIGHT]
    nb = notebook(f"%%reflexion\n{CELL}", "print(double(21))", kernel=kernel, notebook7=notebook7)
    nb.choose("Show Reflexion Panel")
    expect(nb.panel).to_contain_text("No runs yet")
    nb.run(0)
    nb.run(1)
    press(nb, "Pause")
    expect(nb.view).to_contain_text("then pausing")
    gate.set()
    expect(nb.panel).to_contain_text("Paused after trial 1")
    box(nb, 1).fill("TYPED in the panel.")
    expect(nb.box(1)).to_have_value("TYPED in the panel.")
    assert serious_violations(nb.panel) == []
    nb.save()

    nb.page.reload()
    expect(box(nb, 1)).to_have_value("TYPED in the panel.")
    expect(nb.view).to_contain_text("Paused after trial 1")
    nb.page.wait_for_function(
        "jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus === 'busy'"
    )
    box(nb, 1).fill("AFTER the reload.")
    provider.script[0] = Stream(HALF_RIGHT, gate=(gate := threading.Event()))
    press(nb, "Resume")
    nb.button("Pause").click()  # The cell's own view is live again too.
    expect(nb.panel).to_contain_text("then pausing")
    gate.set()
    expect(nb.panel).to_contain_text("Paused after trial 2")
    press(nb, "Resume")
    expect(nb.view).to_contain_text("Solved in trial 3")
    expect(nb.panel).to_contain_text("1 run · 5 calls")
    assert "AFTER the reload." in provider.prompts[2]
    nb.run(2)
    expect(nb.output(2)).to_have_text("42")
    cell = nb.save().cells[1]
    [output] = cell.outputs
    assert set(output.data) == {"text/plain", "text/html", RUN_TYPE}
    assert output.data[RUN_TYPE]["events"][-1]["status"] == "solved"
    assert "AFTER the reload." in output.data["text/html"]
    assert (cell.execution_count, list(output.metadata.reflexnb)) == (2, ["plain_cell"])


def test_a_reload_during_run_all_mends_cells_that_were_queued_or_not_saved(notebook, provider):
    provider.script = [WRONG, "A lesson.", RIGHT, WRONG, "Another lesson."]
    unsaved = f"%%reflexion --pause\nAgain. {CELL}"
    nb = notebook(f"%%reflexion --pause\n{CELL}", "older = 'wording'")
    on_disk = nb.save()
    on_disk.cells[1].update(execution_count=2, outputs=[v4.new_output("stream", text="STALE")])
    nbformat.write(on_disk, nb.path)
    nb.cells.nth(2).get_by_role("textbox").fill(unsaved)
    nb.run_all()
    expect(nb.view).to_contain_text("Paused after trial 1")
    nb.page.reload()
    press(nb, "Resume")
    expect(box(nb, 1)).to_have_value("Another lesson.")
    press(nb, "Stop")
    expect(nb.output(3)).to_contain_text("Unsolved: You stopped it.")
    _, first, older, restored = nb.save().cells
    [output] = first.outputs
    assert "Solved in trial 2" in output.data["text/plain"]
    assert (older.source, restored.source) == ("older = 'wording'", unsaved)
    assert [output.output_type for output in restored.outputs] == ["display_data", "error"]
    assert "Stopped after 1 trial" in restored.outputs[0].data["text/plain"]


def test_forks_nest_and_nothing_is_counted_twice(notebook, provider):
    provider.script = [WRONG, "A lesson.", HALF_RIGHT, RIGHT, WRONG]
    cell = f"%%reflexion --keep-going --price 10000,0 --trials {{}}\n{CELL}"  # $1 for each call.
    nb = notebook(cell.format(2), "%reflexion show", cell.format("1 --fresh"))
    nb.command("reflexnb:show-panel")
    for place in (0, 1, 2):
        nb.run_to_its_end(place)
    expect(nb.view).to_have_count(2)
    expect(nb.panel).to_contain_text("1 run · 3 calls · 450 tokens · $3.00")
    first = nb.view.first
    first.get_by_role("button", name="Trial 1").first.click()
    first.get_by_role("button", name="Fork from here").click()
    nb.run(2)
    press(nb, "Resume")
    expect(nb.output(2)).to_contain_text("Solved in trial 2")
    nb.wait_until_finished()
    nb.run_to_its_end(4)
    expect(nb.output(4)).to_contain_text("Unsolved after 1 trial")
    expect(nb.panel).to_contain_text("3 runs · 5 calls · 750 tokens · $5.00")
    roots = nb.panel.get_by_role("list", name="Runs").locator("> li")
    expect(roots).to_have_count(2)
    fork = roots.first.get_by_role("list", name="Forks").get_by_role("button")
    expect(fork).to_contain_text("adds 1 call")
    fork.click()
    expect(nb.cells.nth(2)).to_contain_class("jp-mod-active")
    for scheme, is_light in (("dark", "false"), ("light", "true")):
        nb.page.emulate_media(color_scheme=scheme)
        expect(nb.page.locator("body")).to_have_attribute("data-jp-theme-light", is_light)
        expect(nb.page.locator("#jupyterlab-splash")).to_have_count(0)
        assert serious_violations(nb.panel) == []
