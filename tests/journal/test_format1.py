"""Files that the first release wrote. Every later one must open and replay them unchanged."""

import json
import shutil
from pathlib import Path

import pytest

import reflexnb
from reflexnb.journal.library import Library
from tests.support.scripts import CELL, TASK

FILES = Path(__file__).with_name("format1")


def stock(item: str) -> int:
    """How many are in stock."""
    return 412


def is_short(answer):
    return len(answer) < 8, "It is too long."


RUST = "fn double(x: i64) -> i64 {\n    x * 2\n}"
PROMPT = {"examples": [("fire", "hot")], "held_out": [("ice", "cold")]}

# Each kind's task and options, and the answer that its recorded run ends in.
KINDS = {
    "code": (f"{CELL}\nassert double(5) == 10  # hidden", {}, "def double(x):\n    return x * 2"),
    "written": (TASK, {}, "def double(x):\n    return x * 2"),
    "question": ("What is 6 times 7?", {"expect": "42", "strategy": "tree"}, "42"),
    "judged": ("Describe a lemon.", {"judge": "It names the colour."}, "It is yellow."),
    "tools": ("How many bolts?", {"tools": [stock], "expect": "412"}, "412"),
    "documents": ("When did it open?", {"docs": {"Bridge": "In 1931."}, "expect": "1931"}, "1931"),
    "world": ("Do the chore.", {"env": "household:easy", "max_steps": 1, "trials": 2}, ""),
    "rust": ("Write fn double(x: i64) -> i64.\nassert_eq!(double(2), 4);", {"lang": "rust"}, RUST),
    "thoughts": ("What is 2 + 3?", {"actor": "tot", "depth": 1, "breadth": 1, "expect": "5"}, "5"),
    "own evaluator": ("Describe a lime.", {"evaluator": is_short}, "Green."),
}


@pytest.fixture(autouse=True)
def store(own_folder_and_no_keys):
    shutil.copytree(FILES / "store", ".reflexnb")


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_run_replays(kind):
    task, options, answer = KINDS[kind]
    run = reflexnb.solve(task, model=reflexnb.ScriptedModel([]), replay=True, **options)
    assert (run.replayed, run.answer, len(run.trials)) == (True, answer, 2)
    assert [str(entry) for entry in run.trials[1].memory] == ["An example edit."]


def test_a_prompts_run_replays():
    run = reflexnb.optimize_prompt("Hot or cold?", model=reflexnb.ScriptedModel([]), **PROMPT)
    assert (run.replayed, run.answer) == (True, "Reply hot or cold, alone.")


def test_an_ablations_reruns_are_found():
    task, options, _ = KINDS["own evaluator"]
    run = reflexnb.solve(task, model=reflexnb.ScriptedModel([]), replay=True, **options)
    found = run.ablate("An example edit.", repeats=1)
    assert (found.passed_with, found.passed_without, found.usage.calls) == (1, 0, 0)


def test_every_journal_opens_whole():
    paths = sorted(Path(".reflexnb").rglob("*.jsonl"))
    assert len(paths) == len(KINDS) + 4  # A fork, a prompt's run and two reruns.
    for path in paths:
        types = [json.loads(line)["type"] for line in path.read_text("utf-8").splitlines()]
        assert [event.type for event in reflexnb.load(path)._events] == types


def test_the_memory_file_and_the_library_open():
    memory = reflexnb.load_memory(FILES / "memory.md")
    assert [(x.text, x.author, x.pinned) for x in memory] == [("An example edit.", "person", True)]
    assert str(memory.history[0]) == "A scripted lesson."
    assert [(x.text, x.read) for x in Library().search("double")] == [("An example edit.", 7)]
