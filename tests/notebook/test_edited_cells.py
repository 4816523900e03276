"""An edited cell has the targets that it would have in a fresh kernel."""

import pandas as pd
import pytest

from reflexnb.core.secrets import Secrets
from reflexnb.reading.edits import Bindings
from reflexnb.reading.task import read_task
from tests.support.scripts import fenced

FIB = "Write a faster version of `slow_fib`.\nassert fib(10) == slow_fib(10)"
CODEC = "Write enc(s) and a matching dec(s).\nassert dec(enc('ab')) == 'ab'"
TOTAL = "Total price per city in df.\nassert summary.sum() == df.p.sum()"


class Notebook:
    def __init__(self):
        self.variables = {"slow_fib": lambda n: n, "df": pd.DataFrame({"p": [1]})}
        self.bindings = Bindings()

    def run(self, text, cell_id=""):
        made = self.bindings.made_by(text, cell_id, self.variables)
        reading = read_task(text, variables=self.variables, secrets=Secrets(), made_before=made)
        values = {
            name: (lambda x: x) if f"{name}(" in text else pd.Series([1])
            for name in reading.task.targets
        }
        self.variables |= values
        self.bindings.record(text, cell_id, values)
        return set(values)


@pytest.mark.parametrize("cell", [FIB, CODEC, TOTAL])
@pytest.mark.parametrize(
    "edit", ["{}", "{}\nassert True", "{}\nBe brief.", "{}\nassert extra(1) == 1"]
)
def test_an_edit_has_the_targets_of_a_fresh_kernel(cell, edit):
    notebook = Notebook()
    notebook.run(cell, "a")
    assert notebook.run(edit.format(cell), "a") == Notebook().run(edit.format(cell))


@pytest.mark.parametrize("cell", [FIB, CODEC, TOTAL])
@pytest.mark.parametrize("edit", ["{}\nassert True", "{}\nBe brief."])
def test_without_a_cell_id_the_prose_tells(cell, edit):
    notebook = Notebook()
    assert notebook.run(cell) == notebook.run(edit.format(cell))


def test_a_guess_prefers_a_name_that_was_bound_to_one_of_the_persons():
    notebook = Notebook()
    notebook.run(FIB)
    assert notebook.run("Like slow_fib, in linear time.\nassert fib(9) == slow_fib(9)") == {"fib"}


@pytest.mark.parametrize(
    ("earlier", "later", "target"),
    [
        (CODEC, "Write twice(s).\nassert dec(dec(twice('a'))) == 'a'", "twice"),
        (CODEC, "Rewrite enc(s) to be faster.\nassert dec(enc('ab')) == 'ab'", "enc"),
        (TOTAL, "Mean price per city in df.\nassert (means <= summary).all()", "means"),
        (TOTAL, "Compute `top` from summary.\nassert top == summary.max()", "top"),
    ],
)
def test_a_later_cell_may_use_an_earlier_target(earlier, later, target):
    notebook = Notebook()
    notebook.run(earlier, "a")
    assert notebook.run(later, "b") == {target}
    assert notebook.run(f"{later}\nassert True") == {target}


def test_a_name_that_the_person_has_redefined_is_theirs():
    notebook = Notebook()
    notebook.run(CODEC, "a")
    notebook.variables["dec"] = lambda s: s
    assert notebook.run(f"{CODEC}\nassert True", "a") == {"enc"}


def test_the_persons_reference_survives_an_edit(kernel):
    kernel.run("def slow_fib(n):\n    return n\nkept = slow_fib")
    for cell in (FIB, f"{FIB}\nassert fib(1) == 1"):
        kernel.script(fenced("def fib(n):\n    return n\nslow_fib = fib"))
        assert not kernel.run(f"%%reflexion m --trials 1\n{cell}").error
    assert kernel.value("slow_fib is kept")


def test_binding_leaves_the_lists_in_a_table_alone(kernel):
    kernel.run("import pandas as pd\ndf = pd.DataFrame({'tags': [['b', 'a']]})")
    kernel.script(fenced("last = df.tags.apply(lambda tags: tags.pop())"))
    assert not kernel.run("%%reflexion m\nCompute `last` from df.\nassert last[0] == 'a'").error
    assert kernel.value("df.tags[0]") == ["b", "a"]
