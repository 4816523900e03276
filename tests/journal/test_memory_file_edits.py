"""No edit to a memory file is lost, whether a person or another writer made it."""

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexnb import Memory, load_memory, save_memory
from reflexnb.core.records import Reflection

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FILE = Path("memory.md")
CODE = "```python\n# A comment\nif x:\n    y()\n\n- 1\n<!-- reflexnb history -->\n```"


@pytest.fixture
def memory():
    memory = Memory([Reflection(id="m1", text="One.", author="model", trial=1), "Gone.", "Two."])
    del memory[1]
    save_memory(memory, FILE)
    return memory


def edit(old, new):
    FILE.write_text(FILE.read_text().replace(old, new, 1))


def save_beside_another(memory):
    with pytest.warns(UserWarning, match="memory.md has changes .* kept"):
        save_memory(memory, FILE)
    return load_memory(FILE)


@pytest.mark.parametrize("typed", ["- Last.", "\n* Last.\n\n", "Last.\n", "  Last.", "1. Last."])
def test_an_item_typed_below_the_history(memory, typed):
    FILE.write_text(FILE.read_text() + typed)
    loaded = load_memory(FILE)
    assert loaded == ["One.", "Two.", "Last."]
    assert (loaded[2].author, loaded[2].pinned) == ("person", True)
    del loaded[2]
    save_memory(loaded, FILE)
    assert load_memory(FILE) == ["One.", "Two."]


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize(
    ("indent", "body"),
    [
        *(("  ", comment) for comment in ["<!-- why -->", "<!-- {{ name }} -->", "<!--\nwhy\n-->"]),
        *((indent, code) for indent in ["  ", ""] for code in [CODE, f"\n{CODE}"]),
    ],
)
def test_an_item_that_holds_a_comment_or_a_fence(memory, body, indent, at_end):
    item = "- Write:\n" + "".join(f"{indent}{line}\n" for line in body.split("\n"))
    if at_end:
        FILE.write_text(FILE.read_text() + item)
    else:
        edit("<!-- reflexnb history:", f"{item}\n<!-- reflexnb history:")
    for _ in range(2):
        loaded = load_memory(FILE)
        assert loaded == ["One.", "Two.", f"Write:\n{body}"]
        save_memory(loaded, FILE)


def test_text_indented_below_the_details_joins_its_item(memory):
    edit('"trial": 1} -->\n', '"trial": 1} -->\n  More.\n')
    assert load_memory(FILE) == ["One.\nMore.", "Two."]


def test_comments_between_items_are_not_reflections():
    FILE.write_text("<!-- To do -->\n- A\n\n<!--\n- Not yet\n-->\n<!-- note --> B\n")
    assert load_memory(FILE) == ["A", "<!-- note --> B"]


PIECES = st.sampled_from(["```", "~~~", "````py", "- ```", "<!--", "-->", "", "\tx", "- a", "# b"])


@given(st.lists(st.lists(PIECES).map(lambda lines: "\n".join(lines).strip()).filter(bool)))
def test_fences_and_comments_that_never_close_survive(texts):
    save_memory(texts, FILE)
    assert load_memory(FILE) == texts


def test_two_writers_keep_each_others_changes(memory):
    other = load_memory(FILE)
    other[0] = "Their one."
    other.append("Theirs.")
    other.size = 7
    save_memory(other, FILE)
    del memory[1]
    memory.append("Mine.")
    for _ in range(2):
        both = save_beside_another(memory)
        assert (both, both.size) == (["Their one.", "Theirs.", "Mine."], 7)
    assert {"One.", "Two.", "Gone."} < set(map(str, both.history))


def test_two_edits_of_one_reflection_are_both_kept(memory):
    edit("- One.", "- Typed.")
    memory[0] = "Assigned."
    assert save_beside_another(memory) == ["Assigned.", "Typed.", "Two."]


def test_a_deletion_in_the_file_is_kept(memory):
    edit("- One.", "- ")
    assert save_beside_another(memory) == ["Two."]


def test_a_file_that_nobody_else_changed_is_replaced(memory):
    save_memory(["New."], FILE)
    assert load_memory(FILE) == ["New."]
    save_memory(memory, FILE)
    assert load_memory(FILE) == memory


def test_a_masked_secret_is_not_taken_for_an_edit(memory):
    memory.append(f"Use sk-ant-{'a1' * 12}.")
    save_memory(memory, FILE)
    del memory[-1]
    save_memory(memory, FILE)
    assert load_memory(FILE) == memory


def test_a_new_process_replaces_all_but_what_was_typed(memory):
    edit("- Two.", "- Typed.")
    code = "import reflexnb; reflexnb.save_memory(['New.'], 'memory.md')"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert load_memory(FILE) == ["Typed.", "New."]


def test_processes_that_save_at_once_lose_nothing(memory):
    code = """if True:
        import sys, reflexnb
        for n in range(15):
            memory = reflexnb.load_memory("memory.md")
            memory.append(f"{sys.argv[1]}{n}")
            reflexnb.save_memory(memory, "memory.md")
    """
    writers = [subprocess.Popen([sys.executable, "-Wignore", "-c", code, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    added = [f"{name}{n}" for name in "abc" for n in range(15)]
    assert sorted(map(str, load_memory(FILE))) == sorted(["One.", "Two.", *added])
    assert list(Path().iterdir()) == [FILE]
