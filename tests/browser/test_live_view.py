import threading
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from reflexnb.cli.course import TOUR, copy_course
from tests.support.contrast import LOWEST_CONTRAST
from tests.support.lab import KERNELS
from tests.support.provider import Stream
from tests.support.scripts import CELL, HALF_RIGHT, RIGHT, WRONG, fenced, until

pytestmark = [pytest.mark.browser, pytest.mark.shares_page]

each_kernel = pytest.mark.parametrize("kernel", KERNELS)

# A pause scrolls to its view just after it is drawn, so wait for that and then leave.
LOOK_AWAY = """async () => {
  await new Promise(done => setTimeout(done, 200));
  await jupyterapp.shell.currentWidget.content.scrollToItem(0);
}"""


@each_kernel
def test_run_all_rewrite_a_reflection_and_use_the_function(notebook, provider, kernel):
    provider.script = [Stream(HALF_RIGHT, gate=(gate := threading.Event())), "OLD lesson.", RIGHT]
    nb = notebook(f"%%reflexion --pause\n{CELL}", "print(double(21))", kernel=kernel)
    nb.run_all()
    expect(nb.view.locator(".rx-code")).to_have_text(
        "def double(x): return"
    )  # Half has streamed in.
    gate.set()
    expect(nb.view).to_contain_text("Paused after trial 1 of 4")
    expect(nb.view).to_contain_text("got 5")
    expect(nb.box(1)).to_have_value("OLD lesson.")
    expect(nb.output(2)).to_be_empty()
    nb.rewrite(1, "NEW: multiply by two.")
    nb.button("Resume").click()
    expect(nb.output(2)).to_have_text("42")
    assert "NEW: multiply by two." in provider.prompts[2]
    assert "OLD" not in provider.prompts[2]
    [output] = nb.save().cells[1].outputs
    assert set(output.data) == {"text/plain", "text/html", "application/vnd.reflexnb.run+json"}
    assert "OLD lesson." in output.data["text/html"]


@each_kernel
def test_interrupt_keeps_the_trials_and_the_typing_and_a_rerun_picks_up(notebook, provider, kernel):
    provider.script = [WRONG, "A lesson.", RIGHT]
    nb = notebook(f"%%reflexion --pause\n{CELL}", "print(double(21))", kernel=kernel)
    nb.run_all()
    expect(nb.view).to_contain_text("Paused after trial 1")
    nb.rewrite(1, "TYPED before the interrupt")
    nb.page.locator("[data-command='notebook:interrupt-kernel']").click()
    expect(nb.output(1)).to_contain_text("KeyboardInterrupt")
    expect(nb.view).to_contain_text("Stopped after 1 trial")
    nb.wait_until_finished()
    expect(nb.output(2)).to_be_empty()
    nb.run_all()
    expect(nb.box(1)).to_have_value("TYPED before the interrupt")
    nb.resume()
    expect(nb.output(2)).to_have_text("42")
    assert len(provider.requests) == 3


def test_a_view_that_is_slow_to_load_is_waited_for(notebook, provider):
    provider.script = [WRONG, "A lesson.", RIGHT]
    hasty = "import reflexnb.notebook.live_output as o; o.HELLO_SECONDS = 0"
    nb = notebook(hasty, f"%%reflexion --pause\n{CELL}")
    nb.run_all()
    nb.button("Resume").click()
    expect(nb.view).to_contain_text("Solved in trial 2")
    expect(nb.output(2)).not_to_contain_text("No live view answered")


def test_typing_holds_the_run_fires_no_shortcut_and_survives_updates(notebook, provider):
    gate = threading.Event()
    provider.script = [WRONG, "First.", Stream(WRONG, gate=gate), "Second.", WRONG, "Third."]
    nb = notebook(f"%%reflexion --memory-size 1\n{CELL}")
    nb.run_all()
    nb.rewrite(1, "add  max")
    for _ in " max":
        nb.page.keyboard.press("ArrowLeft")
    expect(nb.view).to_contain_text("then pausing")
    gate.set()
    expect(nb.view).to_contain_text("Paused after trial 2")
    nb.page.keyboard.type("a")
    expect(nb.box(1)).to_have_value("add a max")
    expect(nb.page.locator(".jp-Cell")).to_have_count(2)
    provider.script[0] = Stream(WRONG, gate=threading.Event())
    nb.button("Resume").dblclick()
    until(lambda: len(provider.requests) == 5)
    assert all(text in provider.prompts[4] for text in ("add a max", "Second."))
    nb.button("Pause").click()
    expect(nb.view).to_contain_text("then pausing")
    nb.button("Stop").click()
    expect(nb.output(1)).to_contain_text("Unsolved: You stopped it.")


def test_add_delete_pin_and_a_double_click_on_resume(notebook, provider):
    provider.script = [WRONG, "KEPT", HALF_RIGHT, "DELETED", WRONG, "LAST", RIGHT]
    nb = notebook(f"%%reflexion --pause --memory-size 1\n{CELL}")
    nb.run_all()
    expect(nb.view).to_contain_text("Paused after trial 1")
    nb.button("pin").click()
    expect(nb.button("pinned")).to_be_visible()
    nb.button("Resume").dblclick(delay=150)
    expect(nb.view).to_contain_text("Paused after trial 2")
    nb.button("changes").click()
    expect(nb.view.locator(".rx-code ins")).to_contain_text("return x + 2")
    nb.button("delete").nth(1).click()
    expect(nb.box(2)).to_have_count(0)
    nb.button("Add reflection").click()
    nb.page.keyboard.type("ADDED")
    assert len(provider.requests) == 4
    nb.button("Resume").click()
    expect(nb.view).to_contain_text("Paused after trial 3")
    assert [word in provider.prompts[4] for word in ("KEPT", "ADDED", "DELETED")] == [1, 1, 0]


def test_a_replay_offers_the_recorded_edit_and_a_new_one_goes_live(notebook, provider):
    provider.script = [WRONG, "MODELS", RIGHT, RIGHT]
    nb = notebook(f"%%reflexion --pause\n{CELL}")
    for typed, requests, badge in (
        ("RECORDED", 3, "Solved"),
        (None, 3, "Replay"),
        ("NEW", 4, "Forked"),
    ):
        nb.run_all()
        expect(nb.box(1)).to_have_value("MODELS")
        if typed != "RECORDED":
            expect(nb.view).to_contain_text("goes live on compatible:scripted")
            nb.button("Use this edit").click()
            expect(nb.box(1)).to_have_value("RECORDED")
        if typed:
            nb.rewrite(1, typed)
        nb.resume()
        expect(nb.view).to_contain_text("Solved in trial 2")
        nb.wait_until_finished()
        expect(nb.view).to_contain_text(badge)
        assert len(provider.requests) == requests
    assert "NEW" in provider.prompts[-1]


def test_text_stays_text_and_is_legible_live_saved_and_with_no_theme(notebook, provider, lab):
    hostile = 'from $5 to $1,200 <img src=x onerror="window.ran=1"> \\(x\\)'
    provider.script = [fenced(f"# {hostile}\ndef double(x): return x + 2"), hostile]
    nb = notebook(f"%%reflexion --pause\n{CELL}")
    page = nb.page

    def assert_plain_and_legible(view):
        expect(view).to_contain_text(hostile)
        expect(view.locator("img, mjx-container")).to_have_count(0)
        assert page.evaluate("window.ran") is None
        assert view.evaluate(LOWEST_CONTRAST) >= 4.5

    def in_both_themes():
        for scheme, is_light in (("dark", "false"), ("light", "true")):
            page.emulate_media(color_scheme=scheme)
            expect(page.locator("body")).to_have_attribute("data-jp-theme-light", is_light)
            expect(page.locator("#jupyterlab-splash")).to_have_count(0)
            assert_plain_and_legible(nb.view)

    nb.run_all()
    expect(nb.box(1)).to_have_value(hostile)
    in_both_themes()
    nb.button("Stop").click()
    expect(nb.view).to_contain_text("Stopped after")
    nb.wait_until_finished()
    in_both_themes()
    saved = nb.save()
    with page.context.new_page() as bare:
        bare.set_content(saved.cells[1].outputs[0].data["text/html"])
        assert_plain_and_legible(bare.locator(".reflexnb-run"))
    nb.shut_down()
    nb.path.write_text(nb.path.read_text().replace("import os", "import os, sys"))  # Untrusted now.
    assert_plain_and_legible(lab.open(page, nb.path.relative_to(lab.folder)).view)


def test_the_tour_replays_its_example_edit_and_goes_live_with_the_readers(lab, page, provider):
    name = Path(lab.write()).with_name(TOUR)
    copy_course(lab.folder / name.parent)
    lesson = nbformat.read(lab.folder / name, 4)
    lesson.cells[1].source += f"\n%env REFLEXNB_BASE_URL={provider.url}/v1\n%env REFLEXNB_MODEL=m"
    nbformat.write(lesson, lab.folder / name)
    first, second = (n for n, c in enumerate(lesson.cells) if c.source.startswith("%%reflexion"))

    page.set_viewport_size({"width": 1280, "height": 700})
    tour = lab.open(page, name)
    tour.run_all()
    expect(page.get_by_text("Paused after trial 1")).to_be_attached()
    page.evaluate(LOOK_AWAY)
    reminder = page.locator(".Toastify__toast", has_text="is waiting for you")
    reminder.get_by_role("button", name="Show").click()
    expect(tour.button("Resume")).to_be_in_viewport()
    expect(reminder).to_have_count(0)
    tour.button("Resume").click()
    expect(tour.output(first)).to_contain_text("Solved in trial 2")
    expect(tour.output(second)).to_contain_text("Paused after trial 1")
    tour.button("Resume").click()
    expect(tour.output(second)).to_contain_text("The recorded run went on with this example edit")
    tour.button("Resume").click()
    expect(tour.output(second)).to_contain_text("Solved in trial 3")
    tour.wait_until_finished()
    assert not provider.requests

    provider.script = ["```python\norders.amount[orders.till != 9].sum()\n```"]
    tour.run(second)
    expect(tour.output(second)).to_contain_text("Paused after trial 1")
    tour.rewrite(1, "Leave out till 9.")
    tour.button("Resume").click()
    expect(tour.output(second)).to_contain_text("you, edited")
    expect(tour.output(second)).to_contain_text("Solved in trial 2")
    assert ["Leave out till 9." in prompt for prompt in provider.prompts] == [True]
    tour.shut_down()


def test_written_tests_can_be_edited_dropped_and_added(notebook, provider):
    tests = "assert double(2) == 4\nassert double(5) == 11\nassert double(1) == 3"
    provider.script = [tests, RIGHT, "A lesson."]
    nb = notebook("%%reflexion --pause\nWrite double(x).", "print(double(21))")
    nb.run_all()
    expect(nb.view).to_contain_text("Paused after trial 1")
    expect(nb.view).to_contain_text("model-written · got 10")
    nb.view.get_by_role("textbox", name="Test 2").fill("assert double(5) == 10")
    nb.button("drop").nth(2).click()
    nb.button("Add test").click()
    nb.view.get_by_role("textbox", name="Test 4").fill("assert double(0) == 0")
    nb.button("Resume").click()
    expect(nb.output(2)).to_have_text("42")
    expect(nb.view).to_contain_text("passed 3/3")
    assert len(provider.requests) == 3


def test_steps_show_live_and_the_person_gives_the_verdict(notebook, provider):
    gate = threading.Event()
    provider.script = [
        "Action: stock[bolts]",
        Stream("Answer: many", gate=gate),
        "A lesson.",
        "Answer: 412",
    ]
    tool = "import sqlite3\ndb = sqlite3.connect('')\n"
    tool += "def stock(item):\n    return db.execute('select 412').fetchone()"
    nb = notebook(tool, "%%reflexion --tools stock --evaluator human\nHow many bolts?")
    nb.run_all()
    expect(nb.view.get_by_role("listitem")).to_have_text("Actionstock[bolts]Observation(412,)")
    gate.set()
    nb.view.get_by_role("textbox", name="Why").fill("Give the number.")
    nb.button("Fail").click()
    expect(nb.view.get_by_role("region", name="Trial 2")).to_contain_text("412")
    nb.button("Pass").click()
    expect(nb.view).to_contain_text("Solved in trial 2")
    assert "Give the number." in provider.prompts[2]
