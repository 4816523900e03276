import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import reflexnb
from reflexnb.core.errors import TaskError
from reflexnb.experiments.tasks.sources import load_tasks
from tests.support.scripts import fenced


@pytest.mark.slow
def test_each_buggy_program_fails_and_its_published_repair_is_written(data):
    shutil.copytree(data / "quixbugs", ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    cases = load_tasks(".", None, None, judged=False).cases
    assert len(cases) == 20

    def repair(case):
        published = Path("correct_python_programs", f"{case.id}.py").read_text()
        model = reflexnb.ScriptedModel([fenced(published.removesuffix("\n"))])
        # Every test of the buggy bitcount loops for ever.
        limit = {"check_timeout": 0.5} if case.id == "bitcount" else {}
        run = reflexnb.solve(case.text, model=model, trials=1, **case.options, **limit)
        assert "Before the change, it fails" in model.requests[0].messages[-1].content, case.id
        assert run.checked, (case.id, run.trials[0].verdict.feedback)
        assert Path(case.options["edit"]).read_text().strip() == published.strip(), case.id

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(repair, cases))


def test_an_experiment_cannot_reach_the_repairs_and_writes_nothing(data):
    folder = Path(shutil.copytree(data / "quixbugs", "set", copy_function=shutil.copyfile))
    for test in (folder / "python_testcases").glob("test_*.py"):
        if test.name != "test_gcd.py":
            test.unlink()
    before = {path: path.read_bytes() for path in folder.rglob("*.py")}
    borrowed = "from correct_python_programs.gcd import gcd"
    own = "def gcd(a, b):\n    return gcd(b, a % b) if b else a"
    model = reflexnb.ScriptedModel([fenced(borrowed), "Write it myself.", fenced(own)])
    result = reflexnb.experiment("quixbugs:set", model=model, strategies=["reflexion"], trials=2)
    assert "No module named 'correct_python_programs'" in model.requests[1].messages[-1].content
    assert result.to_frame().solved.iloc[-1]
    assert {path: path.read_bytes() for path in folder.rglob("*.py")} == before


def test_a_folder_in_another_layout_is_refused():
    with pytest.raises(TaskError, match="not QuixBugs as published"):
        load_tasks("quixbugs:.", None, None, judged=False)
