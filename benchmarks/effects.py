"""python -m benchmarks.effects [NAME ...]: small samples on the real local models, with baselines.

Runs are stored in the working folder, so a second call repeats no request.
"""

import re
import sys
from collections.abc import Callable

import reflexnb

SMALL, LARGER = "local:SmolLM2-360M", "local:SmolLM2-1.7B"
SLUG = """Write slug(title), for the address of a recipe's page.
assert slug("Lemon Tart") == "lemon-tart"
assert slug("Tea & Cake") == "tea-and-cake\""""
EXAMPLE_EDIT = 'Use str.replace to turn "&" into "and" and each space into "-". Then lowercase it.'
LATER_TASKS = {
    "tag_slug": ("for a recipe's tag", "Soups & Stews", "soups-and-stews"),
    "menu_slug": ("for the address of a menu", "Fish & Chips", "fish-and-chips"),
    "shelf_slug": ("for a shelf's page", "Pots & Pans", "pots-and-pans"),
    "page_address": ("from a recipe's title", "Rice & Peas", "rice-and-peas"),
}
PUZZLES = ([1, 2, 3, 4], [6, 6, 6, 6], [4, 9, 10, 13], [2, 2, 4, 8])


def strategies() -> None:
    arms = {
        "retry": {"strategy": "retry", "trials": 5},
        "reflexion": {"trials": 3},
        "tree": {"strategy": "tree", "trials": 3},
        "escalate": {"escalate": LARGER, "trials": 3},
    }
    print(
        reflexnb.experiment(
            "starter", limit=6, model=SMALL, strategies=arms, seed=1, max_tokens=200
        )
    )


def thoughts() -> None:
    for name, options in {
        "tot": {"actor": "tot", "depth": 1, "trials": 1},
        "retry": {"actor": "cot", "strategy": "retry", "trials": 4},
    }.items():
        runs = [
            reflexnb.solve(
                f"Combine {numbers}, each once, with + - * / into a formula that makes 24.",
                evaluator=_makes_24(numbers),
                model=LARGER,
                max_tokens=100,
                replay=True,
                **options,
            )
            for numbers in PUZZLES
        ]
        print(name, [(run.solved, run.usage.calls) for run in runs])


def memory() -> None:
    run = reflexnb.solve(SLUG, model=LARGER, remember=EXAMPLE_EDIT, trials=1, replay=True)
    print(run.ablate(EXAMPLE_EDIT, repeats=5))
    tasks = [
        f"Write {name}(title), {purpose}.\nassert {name}({title!r}) == {slug!r}"
        for name, (purpose, title, slug) in LATER_TASKS.items()
    ]
    arms = {"plain": {}, "recall": {"recall": 1}}
    print(reflexnb.experiment(tasks, model=LARGER, strategies=arms, trials=1, seed=1))


def _makes_24(numbers: list[int]) -> Callable[[str], bool]:
    def check(answer: str) -> bool:
        formula = answer.split("=")[0].strip()
        is_arithmetic = re.fullmatch(r"[\d\s()+*/-]+", formula) and "**" not in formula
        if not is_arithmetic or sorted(map(int, re.findall(r"\d+", formula))) != numbers:
            return False
        try:
            return abs(eval(formula) - 24) < 1e-9
        except (SyntaxError, TypeError, ZeroDivisionError):
            return False

    return check


if __name__ == "__main__":
    for sample in (memory, thoughts, strategies):
        if sample.__name__ in sys.argv[1:] or not sys.argv[1:]:
            sample()
