"""One attempt, retry, and the default strategy with and without `learn`, at equal calls.

    REFLEXNB_TEST_DATA=FOLDER python -m benchmarks.strategies local:SmolLM3-3B --half tuning

Prompts and policies are chosen on the tuning half alone. The held-out half is for reporting.

No arm has an oracle. A table's label and a function's tests only give the score. The feedback is a
crash or an empty result for a table, the test file for a repair, and the docstring's examples for
a function.

Runs are stored in --folder. Interrupt it at any time, and the same command goes on from there. A
larger --limit pays only for the new tasks. After a change to the product, name a new folder.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import reflexnb
from reflexnb.experiments.design import AcceptUnchecked
from reflexnb.experiments.tasks.case import TaskSet
from reflexnb.experiments.tasks.sources import load_tasks

SOURCES = {
    "tables": "dabench:numbers",
    "repair": "quixbugs",
    "functions": "humaneval/HumanEval.jsonl.gz",
}
HALVES = ("tuning", "held-out")
SEED = 1


def tasks_of(family: str, half: str) -> TaskSet:
    """HumanEval 0-39 tune and 40-79 are held out. The others alternate, the first one tuning."""
    path = Path(os.environ["REFLEXNB_TEST_DATA"], SOURCES[family])
    cases, place = load_tasks(path, None, None, judged=False).cases, HALVES.index(half)
    if family == "functions":
        return TaskSet(name=family, cases=cases[40 * place : 40 * (place + 1)])
    in_order = sorted(cases, key=lambda x: int(x.id.split("/")[1]) if family == "tables" else x.id)
    return TaskSet(name=family, cases=tuple(in_order[place::2]))


def arms(family: str, calls: int, model: str) -> dict[str, dict[str, Any]]:
    """Calls are the only limit on an arm. One that reflects has fewer trials for it."""
    # A model judge would spend a call on every trial, and a small one is often wrong.
    judge = {"evaluator": AcceptUnchecked()} if family == "tables" else {}
    limits = {"trials": calls, "max_calls": calls, **judge}
    return {
        "one attempt": {"strategy": "retry", "trials": 1},
        "retry": {"strategy": "retry", **limits},
        "default": {"strategy": "reflexion", "recall": 0, **limits},
        "default with learn": {"strategy": "reflexion", **limits},
        # A small model skips its reflections, unless it is named as the reflector.
        "reflecting with learn": {"strategy": "reflexion", "reflector_model": model, **limits},
    }


def row(family: str, found: dict[str, Any]) -> str:
    cells = [family]
    for arm in found["strategies"].values():
        low, high = arm["interval"] or (0, 1)
        scored = arm["solved"] + arm["unsolved"]
        left_out = f", {lost} not scored" if (lost := found["tasks"] - scored) else ""
        cells.append(
            f"{arm['solved']} of {scored} ({low:.0%} to {high:.0%}), {arm['calls']} calls{left_out}"
        )
    [lead] = [
        x for x in found["comparisons"] if (x["strategy"], x["against"]) == ("default", "retry")
    ]
    low, high = (100 * each for each in lead["interval"])
    cells.append(f"{100 * lead['difference']:+.0f} points ({low:+.0f} to {high:+.0f})")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("--half", choices=HALVES, required=True)
    parser.add_argument("--tasks", choices=SOURCES, nargs="+", default=[*SOURCES])
    parser.add_argument("--calls", type=int, default=5, help="the most for one task in one arm")
    parser.add_argument("--limit", type=int, help="only the first tasks of each family")
    parser.add_argument("--folder", type=Path, default=Path(".reflexnb/strategies"))
    given = parser.parse_args()
    if given.calls < 2:
        parser.error("--calls must be at least 2, or no arm could try again.")
    os.environ["REFLEXNB_HOME"] = str(given.folder.absolute())

    headings = ["Tasks", *arms("", given.calls, given.model), "default minus retry"]
    print(f"{given.model}, {given.half} half, at most {given.calls} calls a task, 95% intervals\n")
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|", flush=True)
    for family in given.tasks:
        result = reflexnb.experiment(
            tasks_of(family, given.half),
            strategies=arms(family, given.calls, given.model),
            model=given.model,
            learn=True,
            seed=SEED,
            limit=given.limit,
        )
        if result.status != "finished":
            raise SystemExit(result.reason)
        print(row(family, result.to_dict()), flush=True)


if __name__ == "__main__":
    main()
