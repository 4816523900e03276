"""The lessons, as `reflexnb lab` hands them out."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import reflexnb
from reflexnb.cli.course import TOUR, copy_course

COURSE = Path(__file__).parents[2] / "notebooks"
LESSONS = sorted(path.name for path in COURSE.glob("*.ipynb"))


def files_in(folder, pattern="*"):
    return {path: path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}


def journals_in(folder):
    return files_in(folder, "2*.jsonl") | files_in(folder, "ledger.jsonl")


def words_in(cell):
    return "".join(each.get("text") or each.data["text/plain"] for each in cell.outputs)


def gist(cell):
    """What stays the same on a machine with another sandbox, or another pandas."""
    return re.findall(r"(?:Solved|Best) in trial \d|Unsolved|[Tt]rial \d: .*", words_in(cell))


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("no-models").absolute()))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def run_changed(name, *changes):
    """Run All on a new copy of a lesson, with each (old, new) change. Returns all of its output."""
    lesson = nbformat.read(copy_course(Path("course")) / name, 4)
    cells = [cell for cell in lesson.cells if cell.cell_type == "code"]
    for old, new in changes:
        (cell,) = (cell for cell in cells if old in cell.source)
        cell.source = cell.source.replace(old, new)
    before = journals_in(Path("course"))
    NotebookClient(lesson).execute(cwd="course")
    assert before.items() <= journals_in(Path("course")).items()
    return "".join(map(words_in, cells))


@pytest.mark.parametrize("name", LESSONS)
def test_run_all_needs_no_key_network_or_model_and_gives_the_saved_output(name, no_model):
    folder = copy_course(Path("course"))
    saved, before = nbformat.read(folder / name, 4), journals_in(folder)

    ran = NotebookClient(nbformat.read(folder / name, 4)).execute(cwd=folder)

    assert journals_in(folder) == before  # A run that went live would have been recorded.
    for old, new in zip(saved.cells, ran.cells, strict=True):
        if old.cell_type == "code":
            assert (gist(new), bool(new.outputs)) == (gist(old), bool(old.outputs))
            assert re.search(old.metadata.get("recording", {}).get("shows", ""), words_in(new))


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_has_its_parts_and_says_where_its_recordings_came_from(name):
    cells = nbformat.read(COURSE / name, 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert all(part in prose for part in ("**Goal:**", "## Change something", "## A question"))
    assert all((COURSE / link).exists() for link in re.findall(r"\]\((?!http)(.*?)\)", prose))
    assert any("--pause" in c.source for c in cells if c.cell_type == "code") == (name == TOUR)

    shown = "".join(words_in(cell) for cell in cells if cell.cell_type == "code")
    if re.search(r": Solved(?: in trial|: the best)", shown):
        assert re.search(r"\*\*\d of \d\*\* takes", prose)

    journals = list((COURSE / "recordings" / Path(name).stem).rglob("*-recorded-*.jsonl"))
    assert journals
    for journal in journals:
        model = re.search(r"local:[\w.-]+", journal.read_text("utf-8"))[0]
        assert f"`{model}`" in prose
        hints = [x for x in reflexnb.load(journal).memory.history if x.author == "person"]
        assert all(hint.example for hint in hints)


def test_more_trials_go_on_from_a_recording_and_leave_it_as_it_was(provider, monkeypatch):
    monkeypatch.setenv("REFLEXNB_BASE_URL", f"{provider.url}/v1")
    monkeypatch.setenv("REFLEXNB_MODEL", "m")
    provider.script = ["Raise it to 23.", "```python\nprice = 23\n```"]
    output = run_changed("04-a-goal.ipynb", ("--trials 3", "--trials 4"))
    assert "the best of 4 trials is trial 4" in output
    assert len(provider.requests) == 2


def test_an_evaluator_with_no_feedback_does_not_stop_run_all(provider, monkeypatch):
    monkeypatch.setenv("REFLEXNB_BASE_URL", f"{provider.url}/v1")
    monkeypatch.setenv("REFLEXNB_MODEL", "m")
    provider.script = ["350", "Be more careful.", "350"]
    output = run_changed(
        "09-your-own-agent.ipynb",
        (', "The customer was overcharged. The price list is in cents."', ""),
        ("--actor clerk", "--fresh --actor clerk"),
    )
    assert "Unsolved after 2 trials" in output
    assert "You are in." in output


def test_the_first_edition_gets_its_recordings_back_and_replays_them(no_model):
    folder = Path(shutil.copytree(Path(__file__).with_name("first_edition"), "theirs"))
    theirs = files_in(folder)

    assert copy_course(folder) == folder / "edition-2"

    assert theirs.items() <= files_in(folder).items()
    assert sorted(path.name for path in folder.glob("edition-2/*.ipynb")) == LESSONS
    lessons = (nbformat.read(path, 4).cells for path in sorted(theirs))
    cells, before = [x for each in lessons for x in each], journals_in(folder)
    cells = [cell for cell in cells if cell.cell_type == "code"]
    NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute(cwd=folder)
    assert journals_in(folder) == before
    for cell in cells:
        assert re.search(cell.metadata.get("recording", {}).get("shows", ""), words_in(cell))


def test_copying_again_restores_what_is_missing_and_changes_nothing_else():
    copy_course(folder := Path("course"))
    recording = next(folder.glob("recordings/01-tour/runs/*/*.jsonl"))
    recording.rename(recording.with_name("20000101T000000000000-theirs.jsonl"))
    (folder / TOUR).write_text("Theirs.")
    theirs = files_in(folder)
    (folder / LESSONS[1]).unlink()

    copy_course(folder)

    assert files_in(folder) == theirs


def test_a_folder_that_cannot_be_written_is_named():
    Path("taken").touch()
    with pytest.raises(reflexnb.ReflexionError, match=r"taken cannot be written.*lab FOLDER"):
        copy_course(Path("taken"))


def test_recording_counts_the_takes_and_replaces_only_the_lessons_own_journals(tmp_path):
    scripted = (
        "reflexnb.solve('Say 2.', expect='2', model=reflexnb.ScriptedModel(['2']), replay=True)"
    )
    good = f"%env REFLEXNB_HOME=recordings/good\nimport reflexnb\nprint({scripted}.answer)"
    for name, source in {"bad": "1 / 0", "good": good}.items():
        cell = nbformat.v4.new_code_cell(source, metadata={"recording": {"shows": "2"}})
        lesson = nbformat.v4.new_notebook(cells=[cell], metadata={"recording": {"model": "m"}})
        nbformat.write(lesson, f"{name}.ipynb")
        (runs := tmp_path / "recordings" / name / "runs/cell").mkdir(parents=True)
        (runs / "1-recorded-old.jsonl").touch()
        (runs / "1-earlier.jsonl").touch()
    command = [sys.executable, COURSE / "record.py", "--takes", "1", "bad.ipynb", "good.ipynb"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, "takes failed in bad.ipynb" in ended.stderr) == (1, True)
    assert re.findall(r"\d of 1 takes", ended.stdout) == ["0 of 1 takes", "1 of 1 takes"]
    assert [path.parts[-4] for path in tmp_path.rglob("*-old.jsonl")] == ["bad"]
    assert len(list(tmp_path.rglob("*-earlier.jsonl"))) == 2
    assert len(list(tmp_path.glob("recordings/good/runs/*/*-recorded-*"))) == 1
    assert words_in(nbformat.read("good.ipynb", 4).cells[0]).endswith("2\n")
