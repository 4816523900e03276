"""Memory across tasks: what a run takes from the library, and what it leaves there."""

import builtins
import keyword
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from reflexnb.core.memory import texts
from reflexnb.core.records import Reflection, Task, Trial
from reflexnb.core.state import RunState
from reflexnb.journal import facts
from reflexnb.journal.keywords import keywords, mentions
from reflexnb.journal.library import Lesson, Library
from reflexnb.journal.table_index import tables_of

# A quotation, a name with an underscore, or a call.
_CODE = re.compile(r"""`[^`\n]+`|(?<!\w)(?:'[^'\n]+'|"[^"\n]+")|(?<![\w.])\w+(?:_\w*|\()""")
_NAME = re.compile(r"\b[^\W\d]\w+")
_PYTHON_S_OWN = frozenset([*keyword.kwlist, *dir(builtins), *dir(str), *dir(list), *dir(dict)])


def recalled(
    library: Library, task: Task, most: int, cell: str, for_small_model: bool
) -> list[Reflection]:
    """The library's best lessons for a task, pinned so that new reflections do not evict them."""
    suits = partial(_suits, task=task, for_small_model=for_small_model)
    found = library.recall(task.text, most, cell, " ".join(task.targets), tables_of(task), suits)
    return [
        Reflection(id=x.id, text=x.text, author=x.author, pinned=True, source=provenance(x))
        for x in found
    ]


def _suits(lesson: Lesson, task: Task, for_small_model: bool) -> bool:
    """A small model uses every column and function that a lesson names, whatever it was asked."""
    if lesson.author == "person":
        return True
    if facts.is_fact(lesson.text):
        return facts.concerns(lesson.text, task)
    if not for_small_model:
        return True
    code = " ".join(_CODE.findall(lesson.text))
    asked = " ".join([_about(task), task.check_script, *(each.name for each in task.inputs)])
    return all(mentions(asked, name) for name in set(_NAME.findall(code)) - _PYTHON_S_OWN)


def provenance(lesson: Lesson) -> str:
    record = f"a better score followed {lesson.helped} of {lesson.read} times"
    return f"{lesson.task}, run {lesson.run}; {record}"


def keep_lessons(library: Library, state: RunState, title: str, known_trials: int) -> None:
    lessons = [*_lessons_of(state, title, known_trials), *_facts_of(state, title, known_trials)]
    if lessons:
        told = state.start.options.get("remember", ())
        # A fork or a resumed run holds reflections that are older than it is.
        is_continued = known_trials or state.start.parent or state.plan.reopened
        library.add(
            *lessons,
            carried=[x.text for x in state.start.memory if x.text not in told],
            written="" if is_continued else state.start.created,
            tables=tables_of(state.plan.task),
        )


def _lessons_of(state: RunState, title: str, known_trials: int) -> Iterator[Lesson]:
    """The reflections worth keeping: the person's, recalled ones, and those a passing trial read.

    The first `known_trials` trials were replayed, so the library has counted them already.
    """
    new = [trial for trial in state.trials[known_trials:] if trial.verdict]
    won = state.best.memory if state.best and state.status == "solved" else ()
    read = [entry for trial in state.trials for entry in trial.memory]
    for entry in {entry.text: entry for entry in (*read, *state.to_memory())}.values():
        if entry.author == "person" or entry.source or entry.text in texts(won):
            readers = [trial for trial in new if entry.text in texts(trial.memory)]
            yield replace(
                _lesson(state, title, entry.text),
                id=entry.id if entry.source else "",
                author=entry.author,
                read=len(readers),
                helped=sum(did_better(trial, state) for trial in readers),
            )


def _facts_of(state: RunState, title: str, known_trials: int) -> Iterator[Lesson]:
    """Where a crash got no reflection, what its diagnosis found stands in for one."""
    trials = state.trials[known_trials:] if state.strategy.remembers else []
    for fact in dict.fromkeys(x for t in trials if not t.reflection for x in facts.facts_in(t)):
        yield _lesson(state, f"A diagnosis in: {title}", fact)


def _lesson(state: RunState, title: str, text: str) -> Lesson:
    topic = " ".join(keywords(_about(state.plan.task)))
    return Lesson(
        text=text, author="model", task=title, run=state.id, cell=state.start.key, topic=topic
    )


def did_better(trial: Trial, state: RunState) -> bool:
    """Whether the trial passed, or scored higher than the trial that it built on."""
    now = trial.verdict
    before = state.trials[trial.parent - 1].verdict if trial.parent else None
    return bool(now and (now.passed or (before and now.score > before.score)))


def _about(task: Task) -> str:
    return " ".join([*task.targets, task.text])
