"""Weighs written tests, many of which are wrong, so that a wrong one cannot wreck right code.

A model-written test is disputed, and does not count, if no solution passes it and two different
solutions fail it with the same value (after CodeT, Chen et al., 2022). A check or test of the
person's always counts, even if it is broken.
"""

import ast
from collections.abc import Sequence
from dataclasses import replace

from reflexnb.core.records import CheckResult, Verdict
from reflexnb.evaluators.checks import SOURCE, feedback_on
from reflexnb.sandbox.names import parse

WRITTEN = "model-written tests"
UNUSABLE = "could not be run: "

Candidate = tuple[str, Sequence[CheckResult]]


def weigh(candidate: Candidate, others: Sequence[Candidate], may_dispute: bool) -> Verdict:
    code, raw = candidate
    results = [replace(r, disputed=_is_set_aside(code, r, others, may_dispute)) for r in raw]
    trusted = [r.passed for r in results if r.author == "person"]
    written = [r for r in results if r.author == "model"]
    standing = [r.passed for r in written if not r.disputed]
    enough_stand = not written or 2 * len(standing) > len(written)
    passed = bool(trusted or standing) and all(trusted) and all(standing) and enough_stand
    # All of the written tests together weigh less than one check of the person's.
    share = sum(r.passed for r in written) / len(written) if written else 0
    score = (sum(trusted) + 0.9 * share) / (len(trusted) + 0.9 * bool(written) or 1)
    counted = [r for r in results if not r.disputed or not enough_stand]
    feedback = feedback_on(counted) if results else "There are no tests left. Add one."
    if may_dispute and not passed and not all(r.passed for r in written):
        feedback += "\nA model-written test may itself be wrong. The task decides."
    return Verdict(
        passed=passed,
        score=1.0 if passed else score,
        feedback="" if passed else feedback,
        source=" and ".join([SOURCE] * bool(trusted) + [WRITTEN] * bool(written)),
        checks=tuple(results),
    )


def _is_set_aside(
    code: str, result: CheckResult, others: Sequence[Candidate], may_dispute: bool
) -> bool:
    if result.author == "person" or result.passed:
        return False
    if result.detail.startswith(UNUSABLE):
        return True
    # Two solutions that crash alike may share a bug. Only the same wrong value counts as a vote.
    if not may_dispute or not result.detail.startswith("got "):
        return False
    same_test = [(other, r) for other, theirs in others for r in theirs if r.check == result.check]
    return not any(r.passed for _, r in same_test) and any(
        r.detail == result.detail and _normalised(other) != _normalised(code)
        for other, r in same_test
    )


def _normalised(code: str) -> str:
    """The code without its comments, docstrings, layout and choice of names."""
    tree = parse(code)
    if not tree:
        return "".join(code.split())
    own = [n.arg if isinstance(n, ast.arg) else n.id for n in ast.walk(tree) if _binds(n)]  # type: ignore[attr-defined]
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.arg, node.annotation = str(own.index(node.arg)), None
        elif isinstance(node, ast.Name) and node.id in own:
            node.id = str(own.index(node.id))
        elif isinstance(node, ast.FunctionDef):
            node.body, node.returns = node.body[bool(ast.get_docstring(node)) :], None
    return ast.dump(tree)


def _binds(node: ast.AST) -> bool:
    return isinstance(node, ast.arg) or (
        isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    )
