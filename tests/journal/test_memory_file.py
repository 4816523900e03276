from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexnb import Memory, ReflexionError, load_memory, save_memory
from reflexnb.core.records import Reflection

FILE = Path("memory.md")


@pytest.fixture
def saved():
    memory = Memory([Reflection(id="m1", text="Café first.", author="model", trial=1)], size=5)
    memory += ["Gone.", "Two lines:\n\n- one\n    indented"]
    del memory[1]
    save_memory(memory, FILE)
    return memory


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "  \n"])
def test_it_loads_as_it_was_however_an_editor_saved_it(saved, encoding, newline):
    FILE.write_bytes(FILE.read_text("utf-8").replace("\n", newline).encode(encoding))
    loaded = load_memory(FILE)
    assert (list(loaded), loaded.history, loaded.size) == (list(saved), saved.history, 5)


def test_what_a_person_edits_or_adds_is_theirs_and_pinned(saved):
    FILE.write_text(FILE.read_text().replace("- Café first.", "* Added.\n- Tea first.", 1))
    loaded = load_memory(FILE)
    assert [(e.text, e.author, e.pinned) for e in loaded[:2]] == [
        ("Added.", "person", True),
        ("Tea first.", "person", True),
    ]
    assert loaded[1].id == "m1"
    assert "Café first." in map(str, loaded.history)


def test_a_file_typed_from_nothing():
    FILE.write_text("# Hints\nStrip first.\nRound last.\n\n1. Wrapped over\ntwo lines.\n")
    assert load_memory(FILE) == ["Strip first.", "Round last.", "Wrapped over\ntwo lines."]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("format 1", "format 2", "Upgrade"), ('"id"', "id", "line 4"), ("Café", "\0", "UTF-8")],
)
def test_a_damaged_or_newer_file_is_named_and_never_overwritten(saved, old, new, message):
    FILE.write_text(damaged := FILE.read_text().replace(old, new))
    for use in (lambda: load_memory(FILE), lambda: save_memory(saved, FILE)):
        with pytest.raises(ReflexionError, match=rf"memory\.md.*{message}"):
            use()
    assert FILE.read_text() == damaged


def test_another_kind_of_file_is_not_overwritten():
    FILE.write_text("My notes")
    with pytest.raises(ReflexionError, match="Choose another name"):
        save_memory(["x"], FILE)


LINES = st.sampled_from(
    ["- a", "", "  b", "# c", "<!-- {} -->", "\\<!--", "1. d", "<!-- reflexnb history"]
)


@given(
    st.lists(st.lists(LINES, min_size=1).map(lambda lines: "\n".join(lines).strip()).filter(bool))
)
def test_any_reflections_survive(texts):
    save_memory(texts, FILE)
    assert load_memory(FILE) == texts


@pytest.mark.parametrize("pasted", [("<!-- reflexnb h", "\x1b[32m<!-- reflexnb h"), (" ", "\xa0")])
def test_a_pasted_file_keeps_its_history_out_of_memory(tmp_path, pasted):
    memory, path = Memory(["Old."]), tmp_path / "pasted.md"
    memory[0] = "New."
    save_memory(memory, path)
    path.write_text(path.read_text("utf-8").replace(*pasted), "utf-8")
    assert list(load_memory(path)) == list(memory)
