"""QuixBugs (Lin et al., 2017): small programs with a bug on one line, and their pytest files."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from reflexnb.core.errors import TaskError
from reflexnb.core.secrets import Secrets
from reflexnb.experiments.tasks.case import Case
from reflexnb.kinds.edit import FileEdit
from reflexnb.reading.request import TaskRequest

NEEDED = ("conftest.py", "json_testcases", "python_programs", "python_testcases")
"""All that the tests get. The corrected programs lie beside these, and stay out of reach."""

# The published repairs of these take exponential time, and need more than the usual limit.
_SLOW = {"levenshtein": 90, "longest_common_subsequence": 90}


def is_quixbugs(folder: Path) -> bool:
    return (folder / "python_programs").is_dir() and (folder / "python_testcases").is_dir()


def quixbugs_cases(folder: Path) -> list[Case]:
    if missing := [name for name in NEEDED if not (folder / name).exists()]:
        raise TaskError(
            f"{folder} has no {missing[0]}, so it is not QuixBugs as published. Pass a clone of "
            "https://github.com/jkoppel/QuixBugs."
        )
    tests = sorted((folder / "python_testcases").glob("test_*.py"))
    return [_case(folder.resolve(), test.stem.removeprefix("test_")) for test in tests]


def _case(folder: Path, name: str) -> Case:
    program = f"python_programs/{name}.py"
    if not (folder / program).is_file():
        raise TaskError(f"{folder} has tests for {name}, but no {program}. Restore it.")
    text = f"{name}() has a bug on one line. Fix it."
    options: dict[str, object] = {
        "edit": program,
        "test": f"pytest -q python_testcases/test_{name}.py",
    }
    options |= {"check_timeout": _SLOW[name]} if name in _SLOW else {}
    request = TaskRequest(text=text, given=options, variables={})
    kind = partial(_kind, folder, request)
    return Case(id=name, text=text, options=options, where=str(folder / program), kind=kind)


def _kind(folder: Path, request: TaskRequest) -> FileEdit:
    return replace(FileEdit.in_folder(folder, request, Secrets(os.environ)), only=NEEDED)
