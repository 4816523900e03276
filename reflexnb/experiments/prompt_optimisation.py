"""`optimize_prompt`: the same loop, with a prompt as the thing that is being improved."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any

from reflexnb.api.run import BetweenTrials, Run
from reflexnb.api.solve import solve
from reflexnb.core.errors import OptionError, TaskError
from reflexnb.core.examples import Example, Examples, shuffled
from reflexnb.core.prompts import clip
from reflexnb.experiments.tasks.sources import load_tasks
from reflexnb.models.choice import default_model
from reflexnb.reading.request import TaskRequest

TASK = "Improve the prompt, so that a language model replies to it with exactly what is right."

_ALLOWED_OPTIONS = (
    "trials", "temperature", "effort", "max_tokens", "base_url", "price", "remember",
    "memory", "memory_size", "escalate", "max_cost", "max_calls", "max_time",
)  # fmt: skip


def optimize_prompt(
    prompt: str,
    examples: Any,
    *,
    model: Any = None,
    reflector_model: Any = None,
    held_out: Any = 0.4,
    test_examples: Any = None,
    grade: Callable[[str, str], object] | None = None,
    concurrency: int = 1,
    columns: Mapping[str, str] | None = None,
    pause: bool = False,
    between_trials: BetweenTrials | None = None,
    fresh: bool = False,
    **options: Any,
) -> Run:
    """Run a prompt over examples, reflect on its failures, and revise it, trial after trial.

    The run's `answer` is the best prompt on the held-out examples: trial 1, the original, unless
    another did better. `examples` are (input, expected) pairs, or a table or file with `task` and
    `expect` columns. `held_out` is a share of them, or examples of its own. The prompt is sent as
    the system prompt, or as the message if it holds {input}. `model` answers, and
    `reflector_model` reflects and revises. `grade(reply, expected)` replaces exact match. It
    returns True or False, a score from 0 to 1, or a score and feedback for the reviser.

    `concurrency` examples are run at once. `run.hidden` is the final score, on `test_examples` or
    else on training examples that the search never reached.
    """
    notebook = not between_trials and import_module("reflexnb")._notebook_display("cell")
    if not isinstance(prompt, str) or not prompt.strip():
        raise OptionError("The prompt is the text to improve, and cannot be blank.")
    if grade is not None and not callable(grade):
        raise OptionError("`grade` is a function of a reply and the expected text.")
    if type(concurrency) is not int or concurrency < 1:
        raise OptionError(f"`concurrency` is a whole number, 1 or more, not {concurrency!r}.")
    if pause and not notebook:
        raise OptionError(
            "`pause` is for notebooks, without between_trials. Use between_trials= alone."
        )
    if unknown := [name for name in options if name not in _ALLOWED_OPTIONS]:
        raise OptionError(
            f"optimize_prompt has no `{unknown[0]}`. It takes {', '.join(_ALLOWED_OPTIONS)}."
        )
    test = () if test_examples is None else tuple(_read(test_examples, columns))
    offered = _without(_read(examples, columns), test)
    training, unseen = _split(offered, held_out, columns)
    if not isinstance(held_out, int | float) and (in_both := _without(offered, training)):
        warnings.warn(
            f"{len(in_both)} of `examples`, such as {clip(in_both[0].input, 60)!r}, cannot be used "
            "for training, because `held_out` has the same input. Give each list its own examples.",
            stacklevel=2,
        )
    if len(_without(unseen, test)) < len(unseen):
        raise TaskError(
            "Some of `test_examples` are in `held_out` too, so they would help to choose the "
            "prompt. Remove them from one of the two."
        )
    given: dict[str, Any] = options | {
        "model": reflector_model or model,
        "judge_model": (model or default_model()[0]) if reflector_model else None,
        "evaluator": Examples(
            training=training, held_out=unseen, grade=grade, test=test, concurrency=concurrency
        ),
        "start_from": prompt,
    }
    if not notebook:
        return solve(TASK, replay=not fresh, between_trials=between_trials, **given)
    given |= {"pause": pause, "fresh": fresh, "keep_going": True}
    run: Run = notebook.watch(TaskRequest(text=TASK, given=given, variables={}))
    return run


def _read(examples: Any, columns: Mapping[str, str] | None) -> list[Example]:
    if isinstance(examples, Mapping):
        examples = examples.items()
    if not isinstance(examples, str | os.PathLike) and not hasattr(examples, "columns"):
        examples = [*map(_as_record, examples)] if isinstance(examples, Iterable) else examples
    if not isinstance(examples, Iterable | os.PathLike) or (
        isinstance(examples, list) and not examples
    ):
        raise OptionError(
            "Examples are (input, expected) pairs, a dict, a DataFrame or a file, and there must "
            'be some: [("2 + 2", "4"), …]. `held_out` may also be a share, such as 0.4.'
        )
    answers: dict[str, list[str]] = {}
    for case in load_tasks(examples, None, columns, judged=False).cases:
        if not case.options.get("expect"):
            raise TaskError(f"{case.where}: an example needs an expected reply. Give it `expect`.")
        # Merge repeated inputs, which could otherwise fall on both sides of the split.
        answers.setdefault(case.text, []).extend(case.answers)
    return [Example(text, tuple(dict.fromkeys(expected))) for text, expected in answers.items()]


def _as_record(example: object) -> object:
    match example:
        case (text, expected):
            return {"task": text, "expect": expected}
    return example


def _without(examples: Iterable[Example], others: Iterable[Example]) -> list[Example]:
    taken = {example.input for example in others}
    return [example for example in examples if example.input not in taken]


def _split(
    examples: list[Example], held_out: Any, columns: Mapping[str, str] | None
) -> tuple[tuple[Example, ...], tuple[Example, ...]]:
    """Split into (training, held out) by a hash of the input, so that order does not matter."""
    if not isinstance(held_out, int | float):
        unseen = _read(held_out, columns)
    elif 0 < held_out < 1:
        count = min(max(1, round(held_out * len(examples))), len(examples) - 1)
        unseen = shuffled(examples)[:count]
    else:
        raise OptionError(f"`held_out` is a share between 0 and 1, or examples; not {held_out}.")
    training = tuple(_without(examples, unseen))
    if not training or not unseen:
        raise TaskError("Add more examples: one is needed to learn from, and another to hold out.")
    return training, tuple(unseen)
