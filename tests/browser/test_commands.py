"""The extension's commands, launcher card, settings and colours, and life without it."""

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import serious_violations
from tests.support.scripts import CELL, CHECKS, RIGHT, WRONG, fenced, until

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("notebook7", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_wrap_a_cell_steer_it_insert_its_solution_and_export_it(notebook, provider, notebook7):
    provider.script = [WRONG, "OLD lesson.", RIGHT]
    nb = notebook(CELL, notebook7=notebook7)
    page = nb.page
    expect(nb.tool(1, "Wrap Cell")).to_be_visible()
    expect(nb.tool(1, "Export Run")).to_be_hidden()
    nb.run_to_its_end(0)
    nb.tool(1, "Wrap Cell").click()
    expect(nb.cells.nth(1).get_by_role("textbox")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    page.keyboard.type(" --pau")
    page.keyboard.press("Tab")
    offers = page.locator(".jp-Completer-item")
    expect(offers).to_have_count(1)
    offers.click()
    expect(nb.cells.nth(1).locator(".cm-line").first).to_have_text("%%reflexion --pause")
    assert nb.sources()[1] == f"%%reflexion --pause\n{CELL}"
    nb.run(1)
    nb.rewrite(1, "NEW: multiply by two.")
    nb.resume()
    expect(nb.view).to_contain_text("Solved in trial 2")
    nb.wait_until_finished()
    assert "NEW: multiply by two." in provider.prompts[2]

    expect(nb.tool(1, "Wrap Cell")).to_be_hidden()
    nb.choose("Insert Solution and Checks")
    assert nb.sources()[2] == f"def double(x):\n    return x * 2\n\n\n{CHECKS}"
    with page.expect_download() as download:
        nb.tool(1, "Export Run").click()
    download.value.save_as(exported := nb.path.with_name(download.value.suggested_filename))
    assert exported.name.startswith("double-")
    with page.context.new_page() as alone:
        asked = []
        alone.on("request", lambda request: asked.append(request.url))
        alone.goto(exported.as_uri())
        alone.get_by_role("button", name="Trial 1").first.click()
        expect(alone.get_by_role("region", name="Trial 1")).to_contain_text("OLD lesson.")
        assert serious_violations(alone.locator("html")) == []
        assert asked == [exported.as_uri()]


def test_fix_mends_the_chosen_cell_though_it_failed_before_loading(lab, page, provider):
    provider.script = [fenced("total = sum([1, 2])")]
    environment = {"REFLEXNB_BASE_URL": f"{provider.url}/v1", "REFLEXNB_MODEL": "scripted"}
    setup = f"import os\nos.environ.update({environment})"
    nb = lab.open(page, lab.write(setup, "total = summ([1, 2])", "later = 1 / 0"))
    nb.run(0)
    expect(nb.tool(1, "Fix Failing Cell")).to_be_hidden()
    for cell, error in ((1, "NameError"), (2, "ZeroDivisionError")):
        nb.run_to_its_end(cell)
        expect(nb.output(cell)).to_contain_text(error)
    nb.tool(1, "Fix Failing Cell").click()
    expect(nb.cells).to_have_count(6)
    assert nb.sources()[2:5] == ["%load_ext reflexnb", "%reflexion fix", "total = sum([1, 2])"]
    assert "name 'summ' is not defined" in provider.prompts[0]
    nb.shut_down()


def is_read_back(reply, name, value):
    """JupyterLab saves a setting, and applies it once it has fetched it again."""
    is_ours = "api/settings/reflexnb" in reply.url and reply.request.method == "GET"
    return is_ours and reply.json()["settings"].get(name) == value


def test_settings_are_the_weakest_defaults_and_do_not_change_what_replays(notebook, provider, lab):
    provider.script = [RIGHT, WRONG, "A lesson.", RIGHT, RIGHT, WRONG, "A lesson.", RIGHT]
    nb = notebook(
        f"%%reflexion\n{CELL}",
        f"%%reflexion\nAgain. {CELL}",
        f"%%reflexion typed\n{CELL}",
        "%config Reflexion.model = 'configured'\n%config Reflexion.pause = False",
        f"%%reflexion\nOnce more. {CELL}",
    )

    def run_until(cell, text):
        nb.run_to_its_end(cell)
        expect(nb.output(cell)).to_contain_text(text)

    def choose(model, pause):
        nb.command("settingeditor:open")
        nb.page.locator(".jp-PluginList-entry", has_text="Reflexion").click()
        if pause:
            with nb.page.expect_response(lambda reply: is_read_back(reply, "pause", True)):
                nb.page.get_by_role("checkbox", name="Pause after each").check()
        with nb.page.expect_response(lambda reply: is_read_back(reply, "model", model)):
            nb.page.locator(".jp-SettingsForm input[type=text]").fill(model)
        nb.page.get_by_role("tab", name="test.ipynb").click()

    nb.run(0)
    run_until(1, "Solved in trial 1")
    try:
        choose(model="openai:", pause=False)
        run_until(2, "That model is the default in Settings")
        choose(model="chosen", pause=True)
        run_until(1, "When recorded")
        nb.run(2)
        expect(nb.output(2)).to_contain_text("Paused after trial 1")
        expect(nb.output(2)).to_contain_text("compatible:chosen (from JupyterLab's settings)")
        nb.button("Resume").click()
        nb.wait_until_finished()
        run_until(3, "Solved in trial 1")
        nb.run(4)
        run_until(5, "Solved in trial 2")
    finally:
        lab.forget_settings()
    asked = [request["model"] for request in provider.requests]
    assert asked == ["scripted", *["chosen"] * 3, "typed", *["configured"] * 3]


MIXED = """\
%%reflexion --remember "don't"
Write f(x) for values in a list (it's not sorted, and \"\"\" is a mark.
for each one, return 3 or None:
Note: sorted
rows = [
    1,
]
def f(x):
    'Stub.'
Return (a, b) if you can.
>>> f(2)
for row in rows:
    assert f(row) is None  # hidden"""
COLOURED = """lines => lines.map(line => +[...line.querySelectorAll("span")]
  .some(span => getComputedStyle(span).color !== getComputedStyle(line).color))"""
PROSE = "Return None if it is empty."
RULED = "%%reflexion\nx = 1 is prose here\ny = 2\n---\nz = 3"


def test_prose_is_plain_and_the_launcher_opens_the_tour(lab, page):
    nb = lab.open(page, lab.write(MIXED, RULED, PROSE))

    def coloured(cell):
        lines = nb.cells.nth(cell).locator(".cm-line")
        return lines.evaluate_all(COLOURED)

    until(lambda: coloured(2) == [1])  # Under no magic, prose is taken for Python.
    until(lambda: coloured(0) == [1, 0, 0, 0, 1, 1, 1, 1, 1, 0, 1, 1, 1])
    until(lambda: coloured(1) == [1, 0, 0, 0, 1])
    nb.cells.nth(2).get_by_role("textbox").fill(f"%%reflexion\n{PROSE}")
    until(lambda: coloured(2) == [1, 0])

    def launch():
        page.get_by_title("New Launcher", exact=True).locator("visible=true").click()
        page.locator(".jp-LauncherCard:visible", has_text="Reflexion Tour").click()
        expect(page.get_by_role("heading", name="A tour of reflexnb")).to_be_visible()

    launch()
    folder, tour = nb.path.parent, nb.path.with_name("01-tour.ipynb")
    made = [tour, *folder.glob("recordings/*/runs/*/*")]
    assert len(made) == 1 + len(list(lab.folder.glob("recordings/01-tour/runs/*/*")))
    assert all(p.read_bytes() == (lab.folder / p.relative_to(folder)).read_bytes() for p in made)
    tour.write_text(theirs := tour.read_text() + "\n")
    launch()
    assert tour.read_text() == theirs
    nb.shut_down()


def test_without_the_extension_the_widget_and_the_saved_html_do_the_job(notebook, provider, lab):
    provider.script = [WRONG, "OLD lesson.", RIGHT]
    with lab.without_extension():
        nb = notebook(f"%%reflexion --pause\n{CELL}", "print(double(21))")
        assert not nb.page.evaluate("jupyterapp.commands.hasCommand('reflexnb:wrap-cell')")
        nb.run_all()
        nb.rewrite(1, "NEW: multiply by two.")
        nb.resume()
        expect(nb.output(2)).to_have_text("42")
        assert "NEW: multiply by two." in provider.prompts[2]
        nb.save()
        nb.shut_down()
        nb.path.write_text(nb.path.read_text().replace("import os", "import os, sys"))  # Untrusted.
        nb = lab.open(nb.page, nb.path.relative_to(lab.folder))
    html = nb.page.locator(".jp-RenderedHTML .reflexnb-run")
    html.get_by_text("Trial 1", exact=True).click()
    expect(html.get_by_text("OLD lesson.", exact=True)).to_be_visible()
    expect(html).to_contain_text("Solved in trial 2")
