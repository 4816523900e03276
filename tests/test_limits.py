"""Each limit of docs/limits.md, from both sides."""

import os
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reflexnb
from reflexnb import Memory, ReflexionError, Reply, load_memory, save_memory
from reflexnb.actors.answer import final_answer
from reflexnb.actors.extraction import extract_code, with_imports
from reflexnb.actors.moves import read_call, read_command
from reflexnb.core import memory
from reflexnb.core.records import Task
from reflexnb.core.secrets import Secrets
from reflexnb.evaluators import tester
from reflexnb.evaluators.judgement import read_judgement
from reflexnb.journal import library, lines, memory_file
from reflexnb.models.reply_size import MAX_REPLY_CHARACTERS
from reflexnb.reading import limits as cell
from reflexnb.reading.rust import read_rust
from reflexnb.reading.task import read_task
from reflexnb.reflectors.verbal import lesson_in
from reflexnb.sandbox import names, sizes
from tests.support.scripts import CELL, RIGHT, WRONG, attempt, fenced, solve

PAGE = Path(__file__).parent.parent / "docs/limits.md"
CHECK = "assert f(1) == 2"


def read(text):
    return read_task(text, variables={}, secrets=Secrets())


def test_the_table_is_the_codes():
    section = PAGE.read_text("utf-8").split("\n## ")[1]
    rows = [row.split(" | ")[:2] for row in section.split("\n| ")[2:]]
    assert dict(rows) == {
        "A reply": f"{MAX_REPLY_CHARACTERS:,} characters",
        "A cell's task and checks": f"{cell.MOST_CHARACTERS:,} characters",
        "Checks and other top-level statements": f"{cell.MOST_STATEMENTS:,}",
        "Nesting in one statement": f"{names.DEEPEST} levels",
        "A variable that a cell uses": "Free memory",
        "A database connection": f"{sizes.MOST_DATABASE_BYTES / 2**20:g} MB",
        "Written or pinned reflections": f"{memory.MOST_PINNED:,}",
        "Their text in all": f"{memory.MOST_CHARACTERS:,} characters",
        "A memory file": f"{memory_file.MOST_BYTES / 2**20:g} MB",
        "A journal": f"{lines.MOST_BYTES / 2**20:g} MB",
        "The library": f"{library.MOST_LESSONS:,} reflections",
    }


@pytest.mark.parametrize("options", [{}, {"expect": "x"}, {"lang": "rust"}, {"env": "shop"}])
def test_a_long_cell_of_any_kind_is_refused(options):
    with pytest.raises(ReflexionError, match=r"200,001 characters.*in a variable"):
        solve(task="a" * (cell.MOST_CHARACTERS + 1), **options)


# These have no clock. A reader that is quadratic would meet the suite's timeout, or come near it.
@pytest.mark.parametrize("filler", ["a", "#", '\\"', "eyJ", "\n" + " " * 9])
def test_the_longest_cell_is_read(filler):
    text = f"Write f. {filler * (cell.MOST_CHARACTERS // len(filler) - 40)}.\n{CHECK}"
    assert read(text).task.checks == (CHECK,)


def test_the_most_checks_are_read_and_one_more_is_named():
    text = "Write f." + f"\n{CHECK}" * cell.MOST_STATEMENTS
    assert len(read(text).task.checks) == cell.MOST_STATEMENTS
    with pytest.raises(ReflexionError, match=r"Line 1002 goes past.*loop"):
        read(f"{text}\n>>> f(1)")


def test_a_long_chain_of_rust_set_up_for_a_hidden_check_is_read():
    set_up = "v.push(1);\n" * 200
    reading = read_rust(f"Write f.\n{set_up}assert!(f(v)); // hidden", "", ["f"], {}, 1)
    assert (reading.task.check_script, reading.hidden.labels) == ("", ("assert!(f(v));",))


def test_endless_open_brackets_are_refused():
    with pytest.raises(ReflexionError, match=r"never end.*in a variable"):
        read(f"({'a' * 200}\n" * 500)


@pytest.mark.parametrize(
    ("opening", "closing"), [("[", "]"), ("abs(", ")"), ("1 + ", ""), ("-", "")]
)
def test_deep_nesting_is_checked_or_refused(opening, closing):
    def nested(depth):
        return f"Write f.\nassert f({opening * depth}1{closing * depth})"

    assert attempt(nested(names.DEEPEST - 5), "f = bool", sandbox="off").solved
    for depth in (names.DEEPEST, 900, 20_000):
        with pytest.raises(ReflexionError, match=r"Line 2 .*nested"):
            read(nested(depth))


def test_a_deeply_nested_solution_is_still_run():
    assert attempt(f"Write f.\n{CHECK}", "def f(x):\n    return 2" + " + 0" * 600).solved


@pytest.mark.parametrize("filler", ["\n", " ", "~", '\\"', "a:\n"])
def test_every_reader_gets_through_a_long_reply(filler):
    long, task = f"So.{filler * (300_000 // len(filler))}.`\n", Task(text="", targets=("f",))
    assert extract_code(Reply(text=long + fenced("f = 1")), ("f",)) == "f = 1"
    assert read_call(f"{long}Action: S[x]{long}", ["S"])[1].arguments == "x"
    assert read_command(f"{long}Action: go")[1] == "go"
    assert final_answer(f"{long}Answer: 4") == "4"
    assert read_judgement(f"{long}Score: 9\nVerdict: pass").passed
    assert tester.tests_in(f"{CHECK}\nassert {long}", task, ()) == [CHECK]
    assert lesson_in(Reply(text=f"{long}Here:")).startswith("So.")


def test_code_of_many_statements_and_blocks_is_found():
    reply = Reply(text=fenced("x = 1\n" * 5000 + "f = x\n" + CHECK) + f"\n{fenced('y = 1')}" * 1000)
    assert with_imports(extract_code(reply, ("f",)), {}).endswith("x = 1\nf = x")


@pytest.mark.parametrize(
    "wrap",
    [lambda a: a, lambda a: pd.DataFrame(a, copy=False), lambda a: {"deep": [a[::-1]]}],
    ids=["array", "table", "inside"],
)
@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_a_variable_that_cannot_fit_is_refused_without_a_copy(wrap, sandbox, monkeypatch):
    monkeypatch.setattr(sizes, "free_memory", lambda: 2**30)
    huge = wrap(np.zeros((2**30 // 80 + 1, 10)))  # Untouched pages take no memory.
    tracemalloc.start()
    try:
        with pytest.raises(ReflexionError, match=r"free memory for a copy of `big`.*sample"):
            solve(task=f"Write f for {{big}}.\n{CHECK}", variables={"big": huge}, sandbox=sandbox)
        assert tracemalloc.get_traced_memory()[1] < 2**30 / 10
    finally:
        tracemalloc.stop()


def test_a_variable_of_many_small_parts_is_measured_as_it_is_copied(monkeypatch):
    monkeypatch.setattr(sizes, "free_memory", lambda: 0)
    task = "Write f for {rows}.\nassert f(rows)"
    assert attempt(task, "f = len", {"rows": [bytes([n]) * 10**6 for n in range(3)]}).solved
    with pytest.raises(ReflexionError, match="free memory for a copy of `rows`"):
        attempt(task, "f = len", {"rows": [bytes([n]) * 10**6 for n in range(20)]})


@pytest.mark.parametrize("task", ["Is {deep} empty?", f"Write f for {{deep}}.\n{CHECK}"])
def test_a_deeply_nested_variable_is_named(task):
    deep = []
    for _ in range(20_000):
        deep = [deep]
    with pytest.raises(ReflexionError, match=r"\bdeep\b"):
        solve(task=task, variables={"deep": deep})


@pytest.mark.parametrize(
    "full", [["x" * memory.MOST_CHARACTERS], ["x"] * memory.MOST_PINNED], ids=["text", "count"]
)
def test_a_full_memory_refuses_more_and_still_works(full):
    notes = Memory(full)
    with pytest.raises(ReflexionError, match=r"limited to.*Shorten"):
        notes.append("y")
    with pytest.raises(ReflexionError, match="limited to"):
        solve(remember=[f"{n}{text}" for n, text in enumerate([*full, "y"])])
    assert notes == full
    assert len(notes.history) == len(full)

    with pytest.warns(UserWarning, match="goes on without that edit"):
        run, _ = solve(
            WRONG, "a", RIGHT, memory=notes, between_trials=lambda r: r.memory.append("y")
        )
    assert run.solved
    save_memory(reflexnb.load(run.id).memory, "notes.md")
    assert load_memory("notes.md") == [*full, "a"]


def test_a_memory_file_that_could_not_be_loaded_is_not_written():
    notes, path = Memory(["a"]), Path("notes.md")
    save_memory(notes, path)
    for n in range(memory_file.MOST_BYTES // 150_000 + 1):
        notes[0] = f"{n:<150000}."
    with pytest.raises(ReflexionError, match=r"10 MB.*list\(memory\)"):
        save_memory(notes, path)
    assert load_memory(path) == ["a"]
    save_memory(list(notes), path)
    assert load_memory(path) == notes


def test_a_memory_file_that_holds_too_much_is_refused():
    (path := Path("notes.md")).write_text("x\n" * (memory.MOST_PINNED + 1))
    with pytest.raises(ReflexionError, match=r"notes\.md holds too much"):
        load_memory(path)
    os.truncate(path, memory_file.MOST_BYTES + 1)
    with pytest.raises(ReflexionError, match=r"notes\.md is over the limit"):
        load_memory(path)


def test_a_journal_stops_at_its_limit_and_still_opens_and_replays(monkeypatch):
    monkeypatch.setattr(lines, "MOST_BYTES", 20_000)
    replies = [WRONG, "a", RIGHT + " So." * 5000]
    for paid in (0, 2):
        with pytest.warns(UserWarning, match="rest of this run is not being saved"):
            run, _ = solve(*replies[paid:], replay=True)
        assert run.solved
        assert reflexnb.load(run.id).memory == ["a"]


def test_a_file_over_the_journals_limit_is_refused_and_left():
    solve(RIGHT, sandbox="off")
    os.truncate(path := next(Path().rglob("*.jsonl")), lines.MOST_BYTES + 1)
    with pytest.raises(ReflexionError, match=r"over the limit of 200 MB.*--fresh"):
        solve(task=CELL, sandbox="off", replay=True)
    assert path.stat().st_size == lines.MOST_BYTES + 1
