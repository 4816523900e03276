"""A write that fails names its true cause, and never advises deleting a sound file."""

import errno
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import reflexnb
from reflexnb import ReflexionError, ScriptedModel
from reflexnb.cli.course import copy_course
from reflexnb.cli.show import show
from reflexnb.journal.library import Lesson, Library

FULL = "No space left on device. Free some space"
connect = sqlite3.connect


def lesson(text):
    return Lesson(text=text, author="person", task="", run="", cell="", topic="")


@pytest.fixture
def library():
    (library := Library()).add(lesson("Keep me."))
    return library


def connect_with(monkeypatch, pragma):
    def limited(*arguments, **keywords):
        (db := connect(*arguments, **keywords)).execute(f"PRAGMA {pragma}")
        return db

    monkeypatch.setattr(sqlite3, "connect", limited)


@pytest.mark.parametrize(
    ("pragma", "message"),
    [
        ("max_page_count = 1", "the disk is full. Free some space"),
        ("query_only = 1", "it is read-only.*REFLEXNB_HOME"),
    ],
)
def test_a_library_that_cannot_be_written(library, monkeypatch, pragma, message):
    connect_with(monkeypatch, pragma)
    with pytest.raises(ReflexionError, match=message) as raised:
        library.add(lesson("Long. " * 5000))
    assert "delete" not in str(raised.value)
    assert [each.text for each in library.search()] == ["Keep me."]


def test_a_locked_library(library, monkeypatch):
    connect_with(monkeypatch, "busy_timeout = 0")
    with closing(connect(library.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(ReflexionError, match="another program has locked it"):
            library.add(lesson("New."))


def test_only_a_damaged_library_is_to_be_deleted(library):
    library.path.write_bytes(b"Not a database. " * 99)
    with pytest.raises(ReflexionError, match=r"damaged.*Restore or delete it"):
        library.search()


def fill_disk_during(monkeypatch, writer):
    def write_half(*paths, **_):
        [*_, target] = (path for path in paths if isinstance(path, Path))
        target.touch()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(writer, write_half)


def test_a_full_disk_leaves_the_memory_file_as_it_was(monkeypatch):
    reflexnb.save_memory(["Old."], "m.md")
    fill_disk_during(monkeypatch, "pathlib.Path.write_bytes")
    with pytest.raises(ReflexionError, match=FULL):
        reflexnb.save_memory(["New."], "m.md")
    assert (os.listdir(), reflexnb.load_memory("m.md")) == (["m.md"], ["Old."])


def test_a_full_disk_leaves_no_half_notebook(monkeypatch):
    reflexnb.solve("2 + 2?", expect="4", model=ScriptedModel(["Answer: 4"]))
    fill_disk_during(monkeypatch, "pathlib.Path.write_text")
    with pytest.raises(ReflexionError, match=FULL):
        show(None, Path("run.ipynb"))
    assert not Path("run.ipynb").exists()


def test_a_full_disk_leaves_no_half_lesson(monkeypatch):
    fill_disk_during(monkeypatch, "shutil.copyfile")
    with pytest.raises(ReflexionError, match=FULL):
        copy_course(Path("course"))
    assert not [path for path in Path("course").rglob("*") if path.is_file()]
