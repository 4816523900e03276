"""Fails a repaired cell that has deleted or silenced one of the original's asserts."""

import ast
from dataclasses import dataclass

from reflexnb.core.protocols import Submission
from reflexnb.core.records import Verdict
from reflexnb.sandbox.names import parse


@dataclass(frozen=True)
class KeepsAsserts:
    original: str
    source = "the cell's own asserts"

    async def evaluate(self, submission: Submission) -> Verdict:
        before, after = _asserts(self.original), _asserts(submission.trajectory.answer)
        lost = "\n".join(f"assert {test}" for test in before if test not in after)
        feedback = lost and f"Keep these exactly as they were, and make them pass:\n{lost}"
        return Verdict(passed=not lost, feedback=feedback, source=self.source)


def _asserts(code: str) -> list[str]:
    """The conditions of the code's asserts, apart from those inside a `try`."""

    def within(node: ast.AST) -> list[str]:
        if isinstance(node, ast.Assert):
            return [ast.unparse(node.test)]
        children = () if isinstance(node, ast.Try) else ast.iter_child_nodes(node)
        return [test for child in children for test in within(child)]

    tree = parse(code)
    return within(tree) if tree else []
