"""The ways to ask whether a reflection mattered: from Python, from a magic, and at a pause."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from reflexnb.core import commands as c
from reflexnb.core import events as e
from reflexnb.core.errors import OptionError, ReflexionError
from reflexnb.core.memory import texts
from reflexnb.core.records import Trial, Usage
from reflexnb.core.tools import OnCaller
from reflexnb.reading.options import checked
from reflexnb.running.loop_thread import LoopThread
from reflexnb.running.reruns import Ablation, Reruns
from reflexnb.running.runner import Runner
from reflexnb.views import summary


def last_reader(trials: Sequence[Trial], reflection: str, trial: int | None) -> tuple[int, int]:
    """The number of the last judged trial that read a reflection, and its index in that memory."""
    places = {
        each.number: texts(each.memory).index(reflection)
        for each in trials
        if each.verdict and reflection in texts(each.memory) and trial in (None, each.number)
    }
    if not places:
        raise OptionError(
            f"{f'Trial {trial} did not' if trial else 'No finished trial'} read that reflection. "
            "Choose one from a trial's `memory`, as in run.ablate(run.trials[-1].memory[0])."
        )
    return max(places.items())


def rerun(reruns: Reruns, given: Mapping[str, Any]) -> Ablation:
    """Run an ablation from Python or a magic. Only the `given` budgets apply, not the run's own."""
    limits, thread = checked(given), LoopThread()
    if limits.max_time:
        raise OptionError("An ablation takes max_cost and max_calls, and has no max_time.")
    reruns.keep_within(limits.max_cost, limits.max_calls)
    print(reruns.statement(), flush=True)
    return thread.run(reruns.run(thread.on_caller), interrupt=thread.cancel)


def offer_at_pauses(runner: Runner, on_caller: OnCaller) -> None:
    """Let the view request ablations at a pause. An error becomes a note; the run stays paused."""
    log, budget = runner.log, runner.session.budget

    async def ablate(command: c.Ablate) -> None:
        try:
            await run_and_record(
                Reruns(list(log.events), runner.request, command.trial, command.place)
            )
        except ReflexionError as error:
            log.emit(e.Noted(message=str(error)))

    async def run_and_record(reruns: Reruns) -> None:
        spent = log.state.usage
        reruns.keep_within(
            budget.max_cost and budget.max_cost - (spent.cost or 0),
            budget.max_calls and budget.max_calls - spent.calls,
        )
        counts = {}
        try:
            found = await reruns.run(on_caller, report)
            counts = {n: getattr(found, n) for n in ("repeats", "passed_with", "passed_without")}
        finally:
            ablated = e.Ablated(
                trial=reruns.trial.number,
                reflection_id=reruns.reflection.id,
                usage=reruns.spent,
                **counts,
            )
            # Keep this cost out of the recording's total.
            if log.state.replayed and reruns.spent.calls:
                log.note(f"Apart from the replay, reruns took {summary.spent(reruns.spent)}.")
            log.emit(replace(ablated, usage=Usage()) if log.state.replayed else ablated)

    def report(fraction: float) -> None:
        log.emit(e.Waiting(message="Running the trial again", fraction=fraction))

    runner.steering.ablate = ablate
