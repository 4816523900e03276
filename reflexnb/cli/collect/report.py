"""The summary: for each task, where the class got stuck and which reflections helped."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from reflexnb.cli.collect.work import Work
from reflexnb.views.summary import count
from reflexnb.views.text import inert

_MOST_LINES, _LONGEST_TEXT = 5, 200


def report(works: Sequence[Work]) -> str:
    by_task: defaultdict[str, list[Work]] = defaultdict(list)
    for work in works:
        by_task[" ".join(work.task.split())].append(work)
    hardest_first = sorted(by_task.items(), key=lambda pair: -len(_not_solved(pair[1])))
    return "\n\n".join("\n".join(_about_task(*pair)) for pair in hardest_first)


def _about_task(task: str, works: list[Work]) -> Iterator[str]:
    yield _line(task)
    outcomes = ", ".join(f"{n} {what}" for what, n in Counter(map(_outcome, works)).most_common())
    yield f"  {count(len(works), 'run')}: {outcomes}"
    for copies in Counter(work.run_id for work in works).values():
        if copies > 1:
            yield f"  {copies} of them are copies of one run, such as a lesson's recording"
    yield from _listed("Not solved in", [*map(_line, _not_solved(works))])
    failing = Counter(check for work in works for check in work.failing)
    failed = Counter(check for work in works for check in work.ever_failed)
    checks = sorted(failed, key=lambda check: (-failing[check], -failed[check]))
    yield from _listed(
        "Checks that failed",
        [f"in {count(failed[x], 'run')}, and still in {failing[x]}: {_line(x)}" for x in checks],
    )
    tries = [pair for work in works for pair in work.reflections.items() if pair[1] is not None]
    read, helped = Counter(text for text, _ in tries), Counter(text for text, did in tries if did)
    yield from _listed(
        "Students' reflections that helped",
        [f"{n} of {count(read[text], 'time')}: {_line(text)}" for text, n in helped.most_common()],
    )
    yield from _listed(
        "Students' reflections that did not",
        [
            f"{count(n, 'time')}: {_line(text)}"
            for text, n in read.most_common()
            if not helped[text]
        ],
    )


def _not_solved(works: list[Work]) -> list[str]:
    """The notebooks in which no run solved the task."""
    solved = {work.notebook for work in works if work.status == "solved"}
    return sorted({work.notebook for work in works} - solved)


def _outcome(work: Work) -> str:
    if work.status != "solved":
        return {"running": "unfinished", "error": "ended by an error"}.get(work.status, work.status)
    if not work.checked:
        return "accepted only by a model"
    return "solved in trial 1" if work.trials == 1 else "solved later"


def _listed(heading: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield f"  {heading}"
        yield from (f"    {line}" for line in lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield f"    and {len(lines) - _MOST_LINES} more"


def _line(text: str) -> str:
    """A student's text on one line, so that it cannot pass for a part of the summary."""
    line = inert(" ".join(text.split()))
    return line if len(line) <= _LONGEST_TEXT else f"{line[:_LONGEST_TEXT]}…"
