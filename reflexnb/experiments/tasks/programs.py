"""A benchmark's Python problem. Its prompt is shown unchanged, and its tests run as one check."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reflexnb.core.records import Task
from reflexnb.experiments.tasks.case import Case, hidden
from reflexnb.reading.mistakes import is_comparison
from reflexnb.reading.source import DEFINITIONS, IMPORTS, example_at
from reflexnb.reading.task import Reading
from reflexnb.sandbox.jobs import Check, Job
from reflexnb.sandbox.names import bound_names, parse
from reflexnb.sandbox.suite import Suite

_CALL = re.compile(r"^\s*(test_)?check\(.*\)\s*\Z", re.MULTILINE)
# These examples in HumanEval 47 and 116 contradict the tests, so a right solution would fail them.
_WRONG_EXAMPLES = {
    ("median([-10, 4, 6, 1000, 10, 20])", "15.0"),
    ("sort_array([1, 5, 2, 3, 4]) == [1, 2, 3, 4, 5]", ""),
    ("sort_array([-2, -3, -4, -5, -6]) == [-6, -5, -4, -3, -2]", ""),
    ("sort_array([1, 0, 2, 3, 4]) [0, 1, 2, 3, 4]", ""),
}


@dataclass(frozen=True, kw_only=True)
class Program:
    prompt: str
    target: str
    tests: str
    shown: Sequence[str] = ()
    """Asserts that the model sees. Without any, the prompt's own examples are the checks."""
    imports: str = ""
    given: str = ""
    """The imports and constants that a prompt in prose tells the model to begin with."""
    scored_by: str = ""
    """The check that is run in place of `tests`. It can be too large for every journal."""
    uses_examples: bool = True
    timeout: float = Job.timeout

    def case(self, id_: str, where: str) -> Case:
        checks = "\n".join([self.imports, *self.shown, hidden(self.tests)]).lstrip()
        return Case(
            id=id_, text=self.prompt, checks=checks, where=where, published=True, read=self.read
        )

    def read(self) -> Reading:
        stub, helpers = self._parts()
        # Solutions to these benchmarks are graded after the prompt, with typing's names imported.
        given = [self.imports, *filter(None, [self.given]), *map(ast.unparse, helpers)]
        job = Job(
            code=None,
            targets=(self.target,),
            checks=(),
            given="\n".join(["from typing import *", *given]),
            timeout=self.timeout,
        )
        examples = _examples(stub) if self.uses_examples else ()
        checks = [Check(source=line) for line in self.shown] or list(examples)
        labels = tuple(
            f">>> {check.source}\n{check.want}" if check.kind == "example" else check.source
            for check in checks
        )
        visible = Suite(
            job=replace(job, checks=tuple(checks)),
            labels=labels,
            lines=(1,) * len(checks),
            modules=frozenset({"doctest"} if checks and not self.shown else ()),
        )
        tests = Suite(
            job=replace(job, checks=(Check(source=self.scored_by or self.tests),)),
            labels=("the benchmark's tests",),
            lines=(1,),
        )
        task = Task(
            text=self.prompt.strip(),
            checks=labels,
            check_script="\n".join(filter(None, [self.imports, *self.shown])),
            targets=(self.target,),
        )
        imported = [node for node in helpers if isinstance(node, IMPORTS)]
        imports = {name: ast.unparse(node) for node in imported for name in bound_names(node)}
        return Reading(task=task, visible=visible, hidden=tests, imports=imports, stub=stub)

    def _parts(self) -> tuple[str, list[ast.stmt]]:
        """The target's stub, and the prompt's other statements. Both are empty for prose."""
        source = self.prompt.rstrip()
        tree = parse(source) or parse(f"{source}\n        ...")
        body = tree.body if tree else []
        own = [n for n in body if isinstance(n, DEFINITIONS) and n.name == self.target]
        if not own:
            return "", []
        stub = "\n".join(source.split("\n")[own[-1].lineno - 1 : own[-1].end_lineno])
        return stub, [node for node in body if node not in own]


def with_call(tests: str, entry_point: str) -> str:
    """Adds the call to `check`, which HumanEval's tests define but do not call."""
    is_uncalled = "def check(" in tests and not _CALL.search(tests)
    return f"{tests.strip()}\n\ncheck({entry_point})" if is_uncalled else textwrap.dedent(tests)


def _examples(stub: str) -> Iterator[Check]:
    lines = re.sub(r"""(\"\"\"|''')""", "", stub).split("\n")
    for at in (n for n, line in enumerate(lines) if line.strip().startswith(">>>")):
        source, want, _ = example_at(lines, at)
        tree = parse(source)
        if not tree or len(tree.body) != 1 or (source, want.strip()) in _WRONG_EXAMPLES:
            continue
        if is_comparison(tree.body[0]) and not want:
            yield Check(source=f"assert {source}")
        elif isinstance(tree.body[0], ast.Expr):
            yield Check(source=source, kind="example", want=want)
