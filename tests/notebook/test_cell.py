import json
import sys

import nbclient
import nbconvert
import pexpect
import pytest
from nbformat import v4

from tests.support.scripts import CELL, HALF_RIGHT, RIGHT, WRONG, fenced


def test_a_solved_cell_binds_its_targets_and_nothing_else(kernel):
    kernel.script(
        fenced("import os\nprint('loading')\nFACTOR = 2\ndef double(x):\n    return FACTOR * x")
    )
    result = kernel.run(f"%%reflexion m --pause --out run\n{CELL}")
    assert (result.error, result.printed) == ("", "")
    assert "comm_open" not in result.message_types  # Headless: no widget, and no pause.
    assert set(result.saved) == {"text/plain", "text/html", "application/vnd.reflexnb.run+json"}
    assert kernel.value("(double(21), run.solved, {'os', 'FACTOR'} & set(globals()))") == (
        42,
        True,
        set(),
    )
    assert "FACTOR * x" in kernel.value("__import__('inspect').getsource(double)")
    assert kernel.value("__import__('pickle').loads(__import__('pickle').dumps(double))(1)") == 2


def test_binding_never_touches_the_persons_data(kernel):
    kernel.run("import pandas as pd\ndf = pd.DataFrame({'n': [1, None]})\nkept = df")
    kernel.script(fenced("df.dropna(inplace=True)\nclean = df\ndf = pd.DataFrame()"))
    cell = "%%reflexion m --out run\nDrop the nulls of df, as `clean`.\nassert len(clean) == 1"
    for replayed in (False, True):
        assert not kernel.run(cell).error
        assert kernel.value("(len(df), df is kept, len(clean), run.replayed)") == (
            2,
            True,
            1,
            replayed,
        )


def test_a_notebook_class_is_described_by_its_source_and_stays_the_same_class(kernel):
    kernel.run("class Money:\n    def __init__(self, cents):\n        self.cents = cents")
    kernel.script(fenced("def twice(m):\n    return Money(2 * m.cents)"))
    assert not kernel.run("%%reflexion m\nWrite twice.\nassert twice(Money(2)).cents == 4").error
    assert kernel.value("type(twice(Money(1))) is Money")
    assert "self.cents = cents" in kernel.value("m.requests[0].messages[-1].content")


def test_an_unsolved_cell_raises_one_short_error_and_leaves_the_old_target(kernel):
    kernel.run("def double(x):\n    return 2 * x  # OLDER")
    kernel.script(WRONG)
    result = kernel.run(f"%%reflexion m --trials 1 --out run\n{CELL}")
    assert result.error.startswith("Unsolved: No trial of 1 passed.")
    assert "\n" not in result.error
    assert "got 2" in result.saved["text/plain"]
    assert kernel.value("(double(2), run.status, 'OLDER' in str(m.requests))") == (
        4,
        "unsolved",
        False,
    )
    assert not kernel.run(f"%%reflexion m --trials 1 --keep-going\n{CELL}").error


def test_no_bind_and_fresh(kernel):
    kernel.script(RIGHT, RIGHT)
    for options, calls in (("", 1), ("", 1), ("--fresh", 2)):
        assert not kernel.run(f"%%reflexion m --no-bind {options}\n{CELL}").error
        assert kernel.value("('double' in globals(), len(m.requests))") == (False, calls)


def test_ipython_changes_nothing_that_was_typed(kernel):
    kernel.run("price = 9")
    kernel.script(RIGHT)
    cell = '\n%%reflexion m --remember "strip $price {price}" --out run\n'
    cell += "From $5 to $1,200?\n>>> double(2)\n4"
    assert not kernel.run(cell).error
    assert kernel.value("list(map(str, run.memory))") == ["strip $price {price}"]
    assert kernel.value("[c.check for c in run.trials[0].verdict.checks]") == [">>> double(2)\n4"]


def test_a_named_memory_is_made_and_carried_between_cells(kernel):
    kernel.script(WRONG, "Multiply.", RIGHT, RIGHT)
    for cell in (CELL, CELL, f"Once more. {CELL}"):
        assert not kernel.run(f"%%reflexion m --memory notes\n{cell}").error
        assert kernel.value("list(map(str, notes))") == ["Multiply."]
    assert "Multiply." in kernel.value("m.requests[-1].messages[-1].content")


def test_config_sets_defaults_and_refuses_bad_ones(kernel):
    kernel.script(WRONG)
    try:
        kernel.run("%config Reflexion.model = 'm'\n%config Reflexion.trials = 1")
        assert "1 or more" in kernel.run("%config Reflexion.trials = 0").printed
        result = kernel.run(f"%%reflexion\n{CELL}")
        assert "No trial of 1" in result.error
        assert "Default: m (from %config)" in kernel.run("%reflexion models").printed
    finally:
        kernel.run("%config Reflexion.model = None\n%config Reflexion.trials = None")


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (f"%%reflexion m --pase\n{CELL}", "Did you mean --pause?"),
        (f"%%reflexion m Write it\n{CELL}", "not an option"),
        (f"%%reflexion m --evaluator nope\n{CELL}", "`nope` is not defined"),
        (f"%%reflexion m --memory m\n{CELL}", "takes a reflexnb.Memory"),
        (f"%%reflexion m --out double\n{CELL}", "would overwrite"),
        (f"%%reflexion m\n{CELL}\ndouble(1) == 2", "Line 6 is a comparison"),
        ("%%reflexion m", "There is no task"),
        ("%reflexion modles", "Did you mean models?"),
        ("%reflexion fork abc", "%reflexion fork RUN TRIAL"),
        ("%reflexion show abc", "There is no run abc"),
    ],
)
def test_a_mistake_is_one_line(kernel, cell, message):
    kernel.script()
    error = kernel.run(cell).error
    assert message in error
    assert "\n" not in error


def test_help_shows_the_everyday_options_first(kernel):
    text = kernel.run("%reflexion help").printed
    assert 0 < text.index("--pause") < text.index("--sandbox") < text.index("%reflexion fork")


def test_runs_show_and_delete(kernel):
    kernel.script(RIGHT)
    kernel.run(f"%%reflexion m --out run\n{CELL}")
    id_ = kernel.value("run.id")
    assert all(word in kernel.run("%reflexion runs").printed for word in (id_, "double", "Solved"))
    assert "return x * 2" in kernel.run("%reflexion show").saved["text/html"]
    kernel.run(f"%reflexion delete {id_}")
    assert "no runs" in kernel.run("%reflexion runs").printed


def test_a_headless_notebook_stops_at_an_unsolved_cell_and_its_export_tells_the_story():
    noisy = fenced("print('x' * 5_000_000)\ndef double(x):\n    return x")
    replies = [noisy, "My lesson.", HALF_RIGHT]
    setup = f"%load_ext reflexnb\nimport reflexnb\nm = reflexnb.ScriptedModel({replies!r})"
    cells = [setup, f"%%reflexion m --trials 2 --pause\n{CELL}", "print('reached')"]
    notebook = v4.new_notebook(cells=[*map(v4.new_code_cell, cells)])
    with pytest.raises(nbclient.exceptions.CellExecutionError, match="Unsolved"):
        nbclient.execute(notebook)
    assert notebook.cells[2].outputs == []
    assert len(json.dumps(notebook)) < 60_000
    notebook.cells = notebook.cells[1:]
    page, _ = nbconvert.HTMLExporter().from_notebook_node(notebook)
    assert all(part in page for part in ("My lesson.", "return x + 2", "got 5", "bytes clipped"))


def test_rerunning_does_not_grow_the_output(kernel):
    kernel.script(WRONG, "a", RIGHT)
    sizes = [len(json.dumps(kernel.run(f"%%reflexion m\n{CELL}").displays)) for _ in range(20)]
    assert max(sizes[1:]) - min(sizes[1:]) < 20  # Only the digits of a time may differ.
    assert sizes[-1] < sizes[0] * 1.1


def test_terminal_ipython_shows_text_and_pauses_by_input(tmp_path):
    (tmp_path / "cell.ipy").write_text(f"%%reflexion m --pause\n{CELL}")
    setup = f"import reflexnb; m = reflexnb.ScriptedModel({[WRONG, 'Vague.', RIGHT]!r})"
    arguments = ["-m", "IPython", "--simple-prompt", "--ext=reflexnb", "-i", "-c", setup]
    with pexpect.spawn(sys.executable, arguments, encoding="utf-8", timeout=60) as terminal:
        for expected, typed in [
            ("In [", "%run cell.ipy"),
            ("failed    assert double(2) == 4", None),
            ("reflexion> ", "edit 1 Multiply by two."),
            ("Multiply by two. (you, edited, pinned)", ""),
            ("Solved in trial 2", "double(21), 'Vague' in str(m.requests[-1])"),
            ("(42, False)", "exit"),
        ]:
            assert terminal.expect_exact([expected, pexpect.EOF]) == 0
            if typed is not None:
                terminal.sendline(typed)


def test_interrupting_solve_shows_one_line(kernel):
    stop = "lambda answer: os.kill(os.getpid(), signal.SIGINT) or time.sleep(60)"
    kernel.script("An answer.")
    result = kernel.run(
        f"import os, signal, time\nreflexnb.solve('Go.', model=m, evaluator={stop})"
    )
    assert result.error == "KeyboardInterrupt: The cell was stopped. Its finished trials are kept."
