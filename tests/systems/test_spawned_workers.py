"""Checks that run in a new process, and not in a fork."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest

import reflexnb
from reflexnb.sandbox import scratch
from reflexnb.sandbox.client import Sandbox
from reflexnb.sandbox.jobs import Check, Job
from tests.support.scripts import attempt, fenced, notebook, solve, until

SLEEP = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])"
STARTS_A_SLEEPER = f"""
import pathlib, subprocess, sys
sleeper = {SLEEP}
pathlib.Path({{file!r}}).write_text(f"{{{{sleeper.pid}}}} {{{{pathlib.Path.cwd().parent}}}}")
"""


def job(code, *checks, timeout=60):
    steps = tuple(Check(source=source) for source in checks)
    return Job(code=code, targets=("f",), checks=steps, timeout=timeout)


def sleeper_and_folder():
    pid, folder = until(lambda: Path("pid").exists() and Path("pid").read_text()).split(" ", 1)
    return int(pid), Path(folder)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_gets_its_variables_and_the_value_that_passed_comes_back():
    variables = notebook("def half(x):\n    return x / 2", xs=np.arange(2**20))
    task = "Make `total` from {xs}.\n\nassert total == half(xs.sum()) and xs[1] == 1"
    right = "total = xs.sum() / 2\nxs[:] = 0\nprint('é\\n日本')"
    replies = fenced("total = 0"), "Sum it.", fenced(right)
    run, _ = solve(*replies, task=task, variables=variables, sandbox="limits")
    assert [trial.verdict.passed for trial in run.trials] == [False, True]
    assert run.trials[1].verdict.output == "é\n日本"
    assert run.value == variables["xs"].sum() / 2
    assert "not isolated (limits only)" in run._repr_mimebundle_()["text/plain"]


def test_a_check_that_breaks_a_limit_or_crashes_fails_alone():
    code = (
        "import os, time\ndef f(how):\n    while how == 'loop': pass\n"
        "    if how == 'exit': os._exit(3)\n"
        "    while how == 'print': print('x' * 2**20)\n"
        "    if how == 'run':\n        import asyncio\n        asyncio.run(asyncio.sleep(0))"
    )
    with Sandbox() as sandbox:
        hung = sandbox.run(job(code, "f('loop')", "f('')", timeout=3))
        others = sandbox.run(job(code, "f('exit')", "f('print')", "f('run')"))
    assert [outcome.detail for outcome in (*hung.outcomes, *others.outcomes)] == [
        "timed out after 3 s",
        "",
        "the process exited with status 3 before the check finished",
        "printed more than 64 MB",
        "",
    ]


def test_code_that_fills_memory_is_ended():
    code = "import time\ndef f():\n    held = b'x' * (2**31 + 2**27)\n    time.sleep(60)"
    with Sandbox() as sandbox:
        (outcome,) = sandbox.run(job(code, "f()")).outcomes
    assert outcome.detail == "went over the memory limit of 2.0 GB"


def test_a_variable_that_cannot_be_rebuilt_is_named():
    variables = notebook("class Odd:\n    def __reduce__(self):\n        return int, ('x',)")
    variables["odd"] = variables["Odd"]()
    with pytest.raises(reflexnb.ReflexionError, match="`odd` cannot be rebuilt"):
        attempt("Write f(x).\n\nassert f(odd)", "f = bool", variables, sandbox="limits")


def test_named_files_are_copies_and_keys_stay_out(monkeypatch):
    monkeypatch.setenv("ANYTHING", "x")
    Path("data").mkdir()
    (path := Path("data", "données.txt")).write_text("1")
    code = (
        "import os\ndef f(path):\n    assert 'ANYTHING' not in os.environ\n"
        "    with open(path, 'a') as file:\n        file.write('2')\n    return open(path).read()"
    )
    run = attempt(f"Write f(path).\n\nassert f({str(path)!r}) == '12'", code, sandbox="limits")
    assert (run.solved, path.read_text()) == (True, "1")


def test_where_links_cannot_be_made_a_folder_is_copied(monkeypatch, tmp_path):
    monkeypatch.setattr(scratch, "_CAN_LINK", False)
    Path("data/inner").mkdir(parents=True)
    Path("data/inner/a.txt").write_text("1")
    named = Job(code="", targets=(), checks=(), files={"data/": str(tmp_path / "data")})
    folder = scratch.Scratch.prepare(named, str(tmp_path / "private"), []).working_folder
    Path(folder, "data/inner/a.txt").write_text("2")
    assert Path("data/inner/a.txt").read_text() == "1"


@pytest.mark.parametrize("check", ["1", "import os; os._exit(0)"])
def test_what_a_job_leaves_running_is_ended(check):
    with Sandbox() as sandbox:
        sandbox.run(job(STARTS_A_SLEEPER.format(file=os.path.abspath("pid")), check))
        until(lambda: has_ended(sleeper_and_folder()[0]))


def test_closing_ends_a_running_job_and_deletes_its_files():
    code = STARTS_A_SLEEPER.format(file=os.path.abspath("pid"))
    with Sandbox() as sandbox:
        running = threading.Thread(
            target=sandbox.run, args=(job(code, "import time; time.sleep(60)"),)
        )
        running.start()
        sleeper, folder = sleeper_and_folder()
    running.join()
    until(lambda: has_ended(sleeper))
    assert not folder.parent.exists()


def test_the_sandbox_ends_when_its_host_is_killed():
    code = STARTS_A_SLEEPER.format(file=os.path.abspath("pid")) + "sleeper.wait()"
    program = (
        "from reflexnb.sandbox import client, jobs, levels\nlevels.FORKS = False\n"
        f"job = jobs.Job(code={code!r}, targets=(), checks=(jobs.Check(source='1'),), timeout=60)\n"
        "client.Sandbox().run(job)"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as host:
        sleeper, folder = sleeper_and_folder()
        host.kill()
    until(lambda: has_ended(sleeper) and not folder.parent.exists())


def test_a_file_in_a_folder_is_edited_and_tested():
    Path("code").mkdir()
    (file := Path("code", "value.py")).write_bytes("x = 1  # é\r\n".encode())
    Path("code", "test_value.py").write_text("import value\ndef test_x():\n    assert value.x == 2")
    replies = fenced("x = 3  # é"), "It is 2.", "code/value.py\n" + fenced("x = 2  # é")
    command = f"pytest -q {Path('code', 'test_value.py')}"
    run, _ = solve(*replies, task="Make x 2.", edit=file, test=command, sandbox="limits")
    assert "assert 3 == 2" in run.trials[0].verdict.feedback
    assert (run.solved, file.read_bytes()) == (True, "x = 2  # é\r\n".encode())


def test_a_test_command_that_is_not_found_is_named():
    Path("value.py").write_text("x = 1\n")
    with pytest.raises(reflexnb.ReflexionError, match="cannot judge an edit"):
        solve(task="Make x 2.", edit="value.py", test="no-such-program", sandbox="limits")
