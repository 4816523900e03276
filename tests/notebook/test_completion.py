import subprocess
import sys

import pytest

from reflexnb.api.listings import SUBCOMMANDS
from reflexnb.core.strategies import STRATEGIES
from reflexnb.reading.options import OPTIONS
from tests.support.scripts import RIGHT, WRONG, solve

NOTHING = [""]
VARIABLES = """
mine = reflexnb.ScriptedModel(["x"])
lessons = reflexnb.Memory()
def search(query): ...
def send(text): ...
size = 3
"""


@pytest.mark.parametrize(
    ("typed", "endings"),
    [
        ("%%reflexion --max-c", ["ost", "alls"]),
        ("\n%%reflexion local --pause --tri", ["als"]),
        ("%%reflexion --trials 2 --tr", NOTHING),
        ("%%reflexion --remember a --rem", ["ember"]),
        ("%%reflexion --sandbox ", ["auto", "strict", "limits", "off"]),
        ("%%reflexion --sandbox=s", ["trict"]),
        ("%%reflexion --strategy ", list(STRATEGIES)),
        ("%%reflexion --evaluator ", ["search", "send", "human", "model"]),
        ("%%reflexion --tools search,sen", ["d"]),
        ("%%reflexion --memory ", ["lessons"]),
        ("%%reflexion --env ho", ["usehold"]),
        ("%%reflexion --trials ", NOTHING),
        ("%%reflexion min", ["e"]),
        ("%%reflexion --pause anthropic:cl", ["aude-sonnet-5-6"]),
        ("%%reflexion --judge-model min", ["e"]),
        ('%%reflexion --remember "use --pa', NOTHING),
        ("%%reflexion --allow-read da", ["ta/"]),
        ("%reflexion ", list(SUBCOMMANDS)),
        ("x = 1\n%reflexion res", ["ume"]),
        ("%reflexion fix --pau", ["se"]),
        ("%reflexion runs --pau", NOTHING),
        ("%%reflexion\nWrite f(x).\nassert f(siz", ["e"]),
    ],
)
def test_tab_completes_the_magics_line(kernel, tmp_path, typed, endings):
    (tmp_path / "data").mkdir()
    assert not kernel.run(VARIABLES).error
    line = typed.rpartition("\n")[2]
    assert kernel.complete(typed) == [line + ending for ending in endings]


def test_the_first_tab_imports_nothing_slow():
    """JupyterLab drops an answer that takes over a second."""
    program = "import sys, reflexnb.notebook.completion; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"reflexnb.running.runner", "anywidget", "openai", "anthropic"} & set(imported)


def test_every_option_is_offered(kernel):
    assert kernel.complete("%%reflexion ") == [f"%%reflexion {o.flag}" for o in OPTIONS.values()]


def test_stored_runs_and_their_trials_are_offered(kernel):
    run, _ = solve(WRONG, "A lesson.", RIGHT)
    for subcommand in ("show", "resume", "fork", "delete other"):
        assert kernel.complete(f"%reflexion {subcommand} ") == [f"%reflexion {subcommand} {run.id}"]
    line = f"%reflexion fork {run.id} "
    assert kernel.complete(line) == [f"{line}1", f"{line}2"]
