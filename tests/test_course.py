"""The lessons, as `reflexnb lab` hands them out."""

import json
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import reflexnb
from reflexnb.cli.course import TOUR, copy_course

COURSE = Path(__file__).parent.parent / "notebooks"
LESSONS = sorted(path.name for path in COURSE.glob("*.ipynb"))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def words_in(cell):
    return "".join(each.get("text") or each.data["text/plain"] for each in cell.outputs)


def gist(cell):
    """What stays the same on a machine with another sandbox, or another pandas."""
    return re.findall(r"(?:Solved|Best) in trial \d|Unsolved|[Tt]rial \d: .*", words_in(cell))


@pytest.mark.parametrize("name", LESSONS)
def test_run_all_needs_no_key_network_or_model_and_gives_the_saved_output(name, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("no-models").absolute()))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    copy_course(folder := Path("course"))
    saved, before = nbformat.read(folder / name, 4), files_in(folder)

    ran = NotebookClient(nbformat.read(folder / name, 4)).execute(cwd=folder)

    assert files_in(folder) == before  # A run that went live would have been recorded.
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

    journals = list((COURSE / "recordings" / Path(name).stem).rglob("2*.jsonl"))
    assert journals
    for journal in journals:
        model = json.loads(journal.read_text("utf-8").partition("\n")[0])["plan"]["model"]
        assert f"`{model.split()[-1]}`" in prose
        hints = [x for x in reflexnb.load(journal).memory.history if x.author == "person"]
        assert all(hint.example for hint in hints)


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


def test_a_lesson_with_no_good_take_keeps_its_recording_and_the_next_is_still_recorded(tmp_path):
    for name, source in {"bad": "1 / 0", "good": "print(2)"}.items():
        lesson = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
        nbformat.write(lesson, f"{name}.ipynb")
        (tmp_path / "recordings" / name).mkdir(parents=True)
        (tmp_path / "recordings" / name / "old.jsonl").write_text("{}")
    command = [sys.executable, Path(__file__).parents[1] / "notebooks/record.py"]
    ended = subprocess.run([*command, "bad.ipynb", "good.ipynb"], capture_output=True, text=True)
    assert (ended.returncode, "takes failed in bad.ipynb" in ended.stderr) == (1, True)
    assert [path.parent.name for path in tmp_path.rglob("old.jsonl")] == ["bad"]
    assert nbformat.read("good.ipynb", 4).cells[0].outputs[0].text == "2\n"
