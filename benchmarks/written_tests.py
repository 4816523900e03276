"""The policy for written tests, over GPT-4's recorded tests for HumanEval (Shinn et al., 2023).

Right code is the reference. Wrong code is the reference with one seeded mutation that HumanEval's
own tests catch. Each run has two trials and no hidden checks, and only `run.answer` is looked at.
"""

import ast
import random
from collections import Counter
from collections.abc import Iterator

from benchmarks.measure import Figure, public_data
from reflexnb import ReflexionError, Run
from reflexnb.sandbox.client import Sandbox
from reflexnb.sandbox.jobs import Check, Job
from reflexnb.sandbox.names import bound_names
from tests.support.scripts import fenced, solve

SWAPS = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Mod: ast.FloorDiv, ast.And: ast.Or,
    ast.Or: ast.And, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In,
}  # fmt: skip


def mutated(node: ast.AST, last_resort: bool) -> bool:
    match node:
        case ast.Return(value=ast.expr() as value) if last_resort:
            node.value = ast.List([value], ast.Load())
        case _ if last_resort:
            return False
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in SWAPS:
            node.op = SWAPS[type(op)]()
        case ast.Compare(ops=[op, *_]) if type(op) in SWAPS:
            node.ops[0] = SWAPS[type(op)]()
        case ast.Constant(value=int(value)):
            node.value = not value if isinstance(value, bool) else value + 1
        case _:
            return False
    return True


def wrong_versions(task: dict[str, str], right: str, sandbox: Sandbox) -> Iterator[str]:
    places = list(range(len(list(ast.walk(ast.parse(right))))))
    random.Random(task["task_id"]).shuffle(places)
    check = Check(setup=task["test"], source=f"check({task['entry_point']})")
    for last_resort in (False, True):
        for place in places:
            tree = ast.parse(right)
            if mutated(list(ast.walk(tree))[place], last_resort):
                code, names = ast.unparse(tree), tuple(bound_names(tree))
                [got] = sandbox.run(
                    Job(code=code, targets=names, checks=(check,), timeout=1)
                ).outcomes
                if got.status != "passed" and "timed out" not in got.detail:
                    yield code


def run_on(name: str, tests: list[str], *codes: str, strategy: str = "reflexion") -> Run:
    replies = [reply for code in codes for reply in (fenced(code), "A lesson.")]
    options = {"trials": len(codes), "check_timeout": 1, "strategy": strategy, "target": name}
    return solve("\n".join(tests), *replies, task=f"Write {name}.", **options)[0]


def passes(run: Run) -> list[bool]:
    return [check.passed for check in run.trials[0].verdict.checks]


def measure() -> list[Figure]:
    written = {
        row["id"]: row["tests"] for row in public_data("recorded/written-tests-humaneval.jsonl")
    }
    seen: Counter[str] = Counter()
    with Sandbox() as sandbox:
        for task in public_data("humaneval/HumanEval.jsonl.gz"):
            name, tests = task["entry_point"], written[task["task_id"]]
            right = ast.unparse(ast.parse(task["prompt"] + task["canonical_solution"]))
            versions = wrong_versions(task, right, sandbox)
            wrong = next(versions)
            try:
                forward = run_on(name, tests, right, wrong)
            except ReflexionError:
                seen["unusable"] += 1
                continue
            backward = run_on(name, tests, wrong, right)
            twice_wrong = run_on(name, tests, wrong, next(versions, wrong))
            published = run_on(name, tests, right, wrong, strategy="paper")
            told_apart = any(
                a and not b for a, b in zip(passes(forward), passes(backward), strict=True)
            )
            seen["suites"] += 1
            seen["reject"] += not all(passes(forward))
            seen["lost"] += forward.answer != right
            seen["lost as published"] += published.answer != right
            seen["told apart"] += told_apart
            seen["recovered"] += told_apart and backward.answer == right
            seen["false"] += backward.solved and backward.answer != right
            seen["false, twice wrong"] += twice_wrong.solved
            seen["false by dispute"] += twice_wrong.solved and any(
                check.disputed for check in twice_wrong.trials[-1].verdict.checks
            )
    share = 100 * seen["recovered"] / seen["told apart"]
    losing = (
        f"{seen['reject']} of {seen['suites']} suites reject the reference, {seen['unusable']} "
        f"more have no usable test; `paper` loses {seen['lost as published']}"
    )
    recovering = (
        f"{seen['recovered']} of {seen['told apart']}; false solves: {seen['false']} wrong then "
        f"right, {seen['false, twice wrong']} wrong twice, "
        f"{seen['false by dispute']} of those by dispute"
    )
    return [
        Figure("right, then wrong: lost", seen["lost"], "tasks", seen["lost"] < 10, "< 10", losing),
        Figure("wrong, then right: recovered", share, "%", share >= 90, ">= 90", recovering),
    ]
