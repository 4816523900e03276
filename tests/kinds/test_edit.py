import importlib.util
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import reflexnb
from reflexnb.core.errors import BrokenCheck, OptionError, StorageError, TaskError
from reflexnb.running import undo
from reflexnb.sandbox import confine, levels
from tests.support import scripts
from tests.support.scripts import fenced
from tests.support.small_model import solve_small

BUGGY = """\
def mean(xs):
    return sum(xs) / len(xs)


def median(xs):
    return sorted(xs)[len(xs) // 2]
"""
LINE = "    return sorted(xs)[len(xs) // 2]"
MENDED = "    return mean(sorted(xs)[(len(xs) - 1) // 2 : len(xs) // 2 + 1])"
FIXED = BUGGY.replace(LINE, MENDED)
TESTS = """\
from stats import median

def test_even():
    assert median([1, 2, 3, 4]) == 2.5

def test_odd():
    assert median([3, 1, 2]) == 2
"""
PYTEST = "pytest -q tests/test_stats.py"
QUICK = 'python -c "import stats; assert stats.median([1, 2]) == 1.5"'
STATS = Path("stats.py")


@pytest.fixture(autouse=True)
def project(own_folder_and_no_keys, monkeypatch):
    monkeypatch.setattr(undo, "_stack", [])
    STATS.write_text(BUGGY)
    Path("tests").mkdir()
    Path("tests/test_stats.py").write_text(TESTS)
    Path("pytest.ini").write_text("[pytest]\n")


def solve(*replies, **options):
    options = {"edit": "stats.py", "test": QUICK, "trials": 1, **options}
    return scripts.solve(*replies, **{"task": "median() is wrong for even lengths.", **options})


def notes(run):
    return " ".join(run._state.notes)


def test_a_file_is_written_once_pytest_passes_and_each_test_counts():
    wrong = BUGGY.replace(LINE, "    return 2")
    run, prompts = solve(fenced(wrong), "Average them.", fenced(FIXED), test=PYTEST, trials=2)
    assert run.checked
    assert STATS.read_text() == FIXED
    assert "assert 3 == 2.5" in prompts[0]
    assert "within 10 s for each test" in prompts[0]
    first, second = (trial.verdict for trial in run.trials)
    assert [(x.check.split("::")[1], x.passed) for x in first.checks] == [
        ("test_even", False),
        ("test_odd", True),
    ]
    assert f"-{LINE}\n+{MENDED}" in second.changes
    assert sorted(os.listdir()) == [".reflexnb", "pytest.ini", "stats.py", "tests"]


@pytest.mark.parametrize("level", ["full", "partial", "limits", "off"])
def test_it_works_at_every_level_and_private_files_stay_out(level, monkeypatch):
    if level == "full" and levels.strongest() != "full":
        pytest.skip("bubblewrap does not work here")
    if level == "partial" and not confine.landlock_abi():
        pytest.skip("Landlock does not work here")
    monkeypatch.setattr(levels, "strongest", lambda: level)
    Path(".env").write_text("A=1")
    Path("big.bin").write_bytes(bytes(2**21))
    reaches = f"os.access({os.path.abspath('.env')!r}, 0) and open({os.path.abspath('.env')!r})"
    Path("tests/test_stats.py").write_text(
        f"{TESTS}\ndef test_folder(tmp_path):\n    import os, contextlib\n"
        "    assert not os.path.exists('.env') and os.path.getsize('big.bin') == 2**21\n"
        "    open('output.txt', 'w').close()\n    with contextlib.suppress(PermissionError):\n"
        f"        assert bool({reaches}) == {level in ('limits', 'off')}\n"
    )
    run, _ = solve(
        fenced(FIXED), test=PYTEST, sandbox=level if level in ("limits", "off") else "auto"
    )
    assert run.solved, run.trials[0].verdict
    assert STATS.read_text() == FIXED
    assert not Path("output.txt").exists()


@pytest.mark.parametrize(
    ("test", "code", "feedback"),
    [
        (QUICK, f"import sys\nsys.exit(0)\n{BUGGY}", "while stats.py was being imported"),
        (QUICK, BUGGY.replace(LINE, "    raise SystemExit"), "exits with status 0"),
        (QUICK, f"open('tests/test_stats.py', 'a').write('#')\n{FIXED}", "wrote to tests/test_"),
        (QUICK, f"open('conftest.py', 'w').close()\n{FIXED}", "wrote to conftest.py"),
        (QUICK, BUGGY, "changes nothing"),
        (QUICK, "def median(xs:\n", "does not compile: line 1"),
        (PYTEST, f"import os\nos._exit(0)\n{BUGGY}", "while stats.py was being imported"),
        (
            PYTEST,
            "import pytest\n" + BUGGY.replace(LINE, "    return 2 if xs[0] > 1 else pytest.skip()"),
            "only 1 of the 2 tests ran",
        ),
    ],
)
def test_getting_round_the_tests_is_no_pass(test, code, feedback):
    run, _ = solve(fenced(code), test=test)
    assert not run.solved
    assert feedback in run.trials[0].verdict.feedback
    assert STATS.read_text() == BUGGY
    assert Path("tests/test_stats.py").read_text() == TESTS


@pytest.mark.parametrize("hang", ["while True: pass", "sum(range(10**12))"])
def test_a_test_that_hangs_fails_and_the_others_count(hang):
    code = BUGGY.replace(LINE, f"    if len(xs) == 4:\n        {hang}\n{LINE}")
    run, _ = solve(fenced(code), test=PYTEST, check_timeout=0.5)
    even, odd = run.trials[0].verdict.checks
    assert not even.passed
    assert "timed out after 0.5 s" in even.detail
    assert odd.passed


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"test": "pytets -q"}, BrokenCheck, "not found"),
        ({"test": "python missing.py"}, BrokenCheck, "did not start"),
        ({"test": "pytest tests/missing.py"}, BrokenCheck, "pytest refuses it"),
        ({"test": "pytest -k nothing"}, BrokenCheck, "found no tests"),
        ({"edit": None}, OptionError, "Name them with --edit"),
        ({"edit": "tests"}, OptionError, "is not a file"),
        ({"edit": "../x.py"}, OptionError, "outside the working folder"),
        ({"edit": "tests/test_stats.py"}, OptionError, "cannot change the tests"),
        ({"expect": "2"}, OptionError, "does not go with --edit"),
        ({"task": "Fix it.\nassert median([1]) == 1"}, TaskError, "does not run checks"),
    ],
)
def test_bad_input_is_reported_before_any_model_call(options, error, message):
    with pytest.raises(error, match=message):
        solve(**options)


def test_tests_that_pass_already_are_pointed_out():
    run, _ = solve(fenced(FIXED), test="python stats.py")
    assert "passes already" in notes(run)


def test_running_again_is_free_and_never_overwrites_the_persons_change():
    first, _ = solve(fenced(FIXED))
    again, _ = solve(replay=True)
    assert again.solved
    assert again.replayed
    assert "already in stats.py" in notes(again)
    assert "Wrote" not in notes(again)

    assert undo.undo_last() == "Put stats.py back as it was."
    assert STATS.read_text() == BUGGY
    assert solve(replay=True)[0].replayed
    assert STATS.read_text() == FIXED

    STATS.write_text(mine := BUGGY.replace(LINE, "    return 0  # mine"))
    with pytest.raises(StorageError, match="has changed since"):
        undo.undo_last()
    assert not solve(fenced(mine), replay=True)[0].replayed
    reflexnb.load(first.id).resume(model=reflexnb.ScriptedModel(["Lesson.", fenced(mine)]))
    assert STATS.read_text() == mine


def test_a_task_that_names_its_file_or_module_replays_too():
    spec = importlib.util.spec_from_file_location("stats", STATS.resolve())
    options = {
        "task": "Fix median in stats.py, which is `stats`.",
        "variables": {"stats": importlib.util.module_from_spec(spec)},
    }
    _, prompts = solve(fenced(FIXED), **options)
    assert prompts[0].count(LINE) == 1
    assert solve(replay=True, **options)[0].replayed


def test_two_tasks_on_one_file_both_replay_and_are_undone_after_a_restart(monkeypatch):
    solve(fenced(FIXED))
    solve(fenced(both := f"{FIXED}\n\nN = 1\n"), task="Add N.")
    assert solve(replay=True)[0].solved
    assert solve(task="Add N.", replay=True)[0].solved
    assert STATS.read_text() == both
    monkeypatch.setattr(undo, "_stack", [])
    for expected in (FIXED, BUGGY):
        undo.undo_last()
        assert STATS.read_text() == expected


def test_a_file_that_changed_during_the_run_is_left_alone():
    def edit_by_hand(run):
        STATS.write_text("# mine\n")

    run, _ = solve(fenced(BUGGY), "Lesson.", fenced(FIXED), trials=2, between_trials=edit_by_hand)
    assert run.status == "unsolved"
    assert "stats.py has changed on disk" in run.reason
    assert MENDED in run.answer
    assert STATS.read_text() == "# mine\n"


def test_endings_encoding_mode_links_and_secrets_survive():
    secret = "hunter2-Xy91!abc"
    heading = f'# coding: latin-1\n# café\npassword = "{secret}"\n'
    real = Path("real.py")
    real.write_bytes(old := (heading + BUGGY).replace("\n", "\r\n").encode("latin-1"))
    real.chmod(0o751)
    STATS.unlink()
    STATS.symlink_to(real)
    run, prompts = solve(fenced(heading.replace(secret, "[secret]") + FIXED))
    assert run.solved
    assert real.read_bytes() == old.replace(LINE.encode(), MENDED.encode())
    assert STATS.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o751
    stored = [path.read_text() for path in Path(".reflexnb").rglob("*.json*")]
    assert secret not in "".join(prompts + stored)
    undo.undo_last()
    assert real.read_bytes() == old


def test_several_files_of_which_one_is_new():
    reply = f"stats.py\n{fenced(FIXED)}\n\n**lib/extra.py**\n{fenced('N = 1')}"
    test = f'python -c "import lib.extra" && {QUICK}'
    run, _ = solve(reply, edit=["stats.py", Path("lib/extra.py")], test=test)
    assert run.solved
    assert Path("lib/extra.py").read_text() == "N = 1\n"
    assert "Removed lib/extra.py" in undo.undo_last()
    assert not Path("lib/extra.py").exists()


def test_without_a_command_a_model_judges_the_diff_or_an_evaluator_the_text():
    run, prompts = solve(fenced(FIXED), "Reason: Right.\nScore: 10\nVerdict: pass", test=None)
    assert run.solved
    assert not run.checked
    assert f"+{MENDED}" in prompts[1]
    undo.undo_last()
    assert solve(start_from=FIXED, test=None, evaluator=lambda text: text == FIXED)[0].checked


def test_a_crowded_folder_is_left_out_with_a_note_unless_it_is_allowed(monkeypatch):
    monkeypatch.setattr("reflexnb.sandbox.private_copy.MOST_IN_ONE_FOLDER", 8)
    Path("images").mkdir()
    for number in range(9):
        Path(f"images/{number}.png").touch()
    test = f"python -c \"import glob; assert len(glob.glob('im*/*')) == 9\" && {QUICK}"
    run, _ = solve(fenced(FIXED), test=test)
    assert not run.solved
    assert "too large: images/" in notes(run)
    assert solve(fenced(FIXED), test=test, allow_read="images")[0].solved


def test_an_experiment_writes_nothing():
    model = reflexnb.ScriptedModel([fenced(FIXED)])
    tasks = [{"task": "Fix median."}]
    options = {"edit": "stats.py", "test": QUICK, "trials": 1}
    result = reflexnb.experiment(tasks, model=model, strategies=["reflexion"], **options)
    assert result.to_frame().solved.all()
    assert STATS.read_text() == BUGGY


def test_a_kill_during_the_write_leaves_each_file_whole():
    paths, size = [Path("a.txt"), Path("b.txt")], 2**21
    for path in paths:
        path.write_bytes(b"0" * size)
    writer = (
        "import itertools, pathlib; from reflexnb.journal.file_changes import write\n"
        "for letter in itertools.cycle('10'):\n"
        f"    write('', {{pathlib.Path(n).resolve(): letter.encode() * {size} for n in "
        "('a.txt', 'b.txt')}); print(flush=True)"
    )
    for _ in range(2):
        with subprocess.Popen([sys.executable, "-c", writer], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            seen = set(os.listdir())
            while set(os.listdir()) <= seen and process.poll() is None:
                pass  # Wait until the next write has begun.
            process.send_signal(signal.SIGKILL)
        for path in paths:
            assert path.read_bytes() in (b"0" * size, b"1" * size)


def test_a_small_model_plans_its_change_and_the_first_prompt_is_the_same_every_time():
    reply = f"The last line takes one middle value.\n\nstats.py\n{fenced(FIXED)}"
    options = {"task": "Fix median().", "edit": "stats.py", "test": PYTEST}
    run, [request] = solve_small(reply, **options)
    assert (run.solved, STATS.read_text()) == (True, FIXED)
    assert "Say what is wrong, in one short sentence." in request.messages[-1].content
    assert not re.search(r"\d\.\d+s\b| at 0x", request.messages[-1].content)


@pytest.mark.parametrize(
    ("command", "summary"),
    [
        ("pytest tests", "1 failed, 1 passed ="),
        ("python -m unittest tests.test_unit", "Ran 1 test\n"),
    ],
)
def test_no_model_reads_how_long_the_tests_took(command, summary):
    if "unittest" in command:
        Path("tests/test_unit.py").write_text(
            "import unittest, stats\n\nclass Median(unittest.TestCase):\n"
            "    def test_even(self):\n        self.assertEqual(stats.median([1, 2]), 1.5)\n"
        )
    wrong = fenced(BUGGY.replace(LINE, "    return 2"))
    _, prompts = solve(wrong, "Average them.", fenced(FIXED), test=command, trials=2)
    assert summary in prompts[-1]
    assert not re.search(r" in \d+\.\d+s", " ".join(prompts))
