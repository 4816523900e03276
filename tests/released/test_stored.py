"""What release 0.1.0 stored opens whole, and the cell that made it replays with no model call."""

import json
import platform
import re
import shutil
from pathlib import Path

import pytest

import reflexnb
from tests.released.cases import CASES, STORED, CaseKernel, cells, unpack

EXPECTED = json.loads((STORED / "expected.json").read_text("utf-8"))
RUN_TYPE = "application/vnd.reflexnb.run+json"


@pytest.fixture(scope="module")
def kernels():
    started = []
    yield started
    for kernel in started:
        kernel.__exit__()


@pytest.fixture
def kernel(kernels):
    """One for all cases. It starts inside a test, so it has no API key and no server's address."""
    if not kernels:
        kernels.append(CaseKernel())
    return kernels[0]


def begin(kernel, name, folder, replies):
    case = CASES[name]
    if not platform.python_version().startswith(case.get("python", "")):
        pytest.skip(f"The release found this run only under Python {case['python']}")
    if name == "rust" and not shutil.which("rustc"):
        pytest.skip("rustc is not on PATH")
    unpack(name, folder)
    kernel.begin(case, folder, replies)
    return case


@pytest.mark.parametrize("name", CASES)
def test_running_it_again_replays_it(kernel, name, tmp_path):
    new_replies = CASES[name].get("new_replies", [])
    case = begin(kernel, name, tmp_path, new_replies)
    seen, errors = kernel.replay(case)
    assert seen["calls"] == len(new_replies), errors
    assert seen == EXPECTED[name], errors

    # The first replay may have changed a world, a tool's variables or the store.
    seen, errors = kernel.replay(case)
    assert (seen["calls"], seen.get("status")) == (0, EXPECTED[name]["status"]), errors


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "change" in case])
def test_it_is_not_replayed_for_other_data(kernel, name, tmp_path):
    case = begin(kernel, name, tmp_path, [])
    kernel.must_run(case["change"])
    assert kernel.replay(case)[0]["calls"] > 0


def lost(stored, loaded, where=""):
    """The values of `stored` that `loaded` lacks. Saved output leaves out what is empty."""
    if isinstance(stored, dict) and isinstance(loaded, dict):
        return [x for k, v in stored.items() for x in lost(v, loaded.get(k), f"{where}.{k}")]
    if isinstance(stored, list) and isinstance(loaded, list) and len(stored) == len(loaded):
        return [x for a, b in zip(stored, loaded, strict=True) for x in lost(a, b, where)]
    return [] if stored == loaded or not (stored or loaded) else [(where, stored, loaded)]


@pytest.mark.parametrize("name", CASES)
def test_each_journal_opens_whole(name):
    paths = [path for path in (STORED / name).rglob("*.jsonl") if path.name != "ledger.jsonl"]
    assert paths
    for path in paths:
        run = reflexnb.load(path)
        lines = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        started = [line for line in lines if line["type"] == "trial_started"]
        assert (run.id, len(run.trials)) == (lines[0]["id"], len(started))
        if any(line["type"] == "example_tried" for line in lines):
            assert run.answer == EXPECTED[name]["answer"]  # Its output sums up the examples' calls.
            continue
        for line in lines:
            line.get("trajectory", {}).pop("reply", None)  # Shown once, under `model_replied`.
        shown = run._repr_mimebundle_()[RUN_TYPE]["events"]
        kept = [[line for line in each if line["type"] != "typed"] for each in (lines, shown)]
        assert lost(*kept) == []


def entries(reflections):
    return [(x.text, x.author, x.pinned, x.trial, bool(x.source)) for x in reflections]


def test_a_saved_memory_opens_whole_and_can_be_saved_over():
    shutil.copy(STORED / "recall/memory.md", "memory.md")
    for _ in range(2):
        memory = reflexnb.load_memory("memory.md")
        assert entries(memory) == [
            ("Multiply the baskets by the apples.", "model", True, None, True),
            (
                "Two lines,\n\n- with a list\n<!-- and a comment -->\n    and café ☕",
                "person", True, None, False,
            ),
            ("I was hasty.", "model", False, 1, False),
            ("A second wording.", "person", True, None, False),
        ]  # fmt: skip
        assert [x.text for x in memory.history[3:]] == ["A first wording.", "A second wording."]
        assert (memory.size, memory.history[3].id) == (5, memory[3].id)
        reflexnb.save_memory(memory, "memory.md")


def test_a_saved_memory_that_was_edited_by_hand_opens():
    text = (STORED / "recall/memory.md").read_text("utf-8").replace("hasty", "slow", 1)
    text = text.replace("<!-- reflexnb history", "- Added by hand.\n\n<!-- reflexnb history")
    Path("memory.md").write_text(text, "utf-8")
    assert entries(reflexnb.load_memory("memory.md"))[2:] == [
        ("I was slow.", "person", True, 1, False),
        ("A second wording.", "person", True, None, False),
        ("Added by hand.", "person", True, None, False),
    ]


@pytest.mark.parametrize(
    ("text", "encoding", "second"),
    [
        ("Mind the café\u2019s prices.\nRound up.\n", "utf-8", "Round up."),
        ("Mind the café\u2019s prices.\r\nRound up.\r\n", "utf-16", "Round up."),
        ("Mind the café\u2019s prices.\r\nRound up.\r\n", "cp1252", "Round up."),
        ("# Notes\n1. Mind the café\u2019s prices.\n2) Round\n  up.", "utf-8-sig", "Round\nup."),
        ("* Mind the café\u2019s prices.\n<!-- Mine. -->\n• Round up.", "utf-8", "Round up."),
    ],
)
def test_a_memory_file_that_was_typed_by_hand_opens(text, encoding, second):
    Path("typed.md").write_bytes(text.encode(encoding))
    assert entries(reflexnb.load_memory("typed.md")) == [
        (each, "person", True, None, False) for each in ("Mind the café\u2019s prices.", second)
    ]


def test_the_library_is_searched_recalled_from_and_pruned(kernel, tmp_path):
    lesson = "Multiply the baskets by the apples."
    begin(kernel, "recall", tmp_path, ["Answer: 63"])
    listed = kernel.must_run("%reflexion library baskets").printed
    kernel.must_run(cells(CASES["recall"]["cell"])[1].replace("eight", "nine").replace("56", "63"))
    assert kernel.value("[str(entry) for entry in run.trials[0].memory]") == [lesson]
    kernel.must_run(f"%reflexion forget {re.search(rf'([0-9a-f]+) +{lesson}', listed)[1]}")
    assert lesson not in kernel.must_run("%reflexion library").printed
