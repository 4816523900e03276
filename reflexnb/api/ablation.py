"""The ways to ask whether a reflection mattered: from Python, from a magic, and at a pause."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reflexnb.api.engine import Engine
from reflexnb.api.options import checked
from reflexnb.api.reruns import Ablation, Reruns
from reflexnb.api.run import Run
from reflexnb.api.runner import Runner
from reflexnb.api.solve import order_of
from reflexnb.core import commands as c
from reflexnb.core import events as e
from reflexnb.core.errors import OptionError, ReflexionError
from reflexnb.core.memory import texts
from reflexnb.core.records import Reflection, Usage
from reflexnb.core.tools import OnCaller
from reflexnb.views import summary


def ablate(
    run: Run,
    reflection: Reflection | str,
    trial: int | None,
    repeats: int,
    variables: Mapping[str, Any] | None,
    options: Mapping[str, Any],
) -> Ablation:
    places = {
        each.number: texts(each.memory).index(str(reflection))
        for each in run.trials
        if each.verdict and str(reflection) in texts(each.memory) and trial in (None, each.number)
    }
    if not places:
        raise OptionError(
            f"{f'Trial {trial} did not' if trial else 'No finished trial'} read that reflection. "
            "Choose one from a trial's `memory`, as in run.ablate(run.trials[-1].memory[0])."
        )
    order = order_of(run, variables, options).for_more(options)
    return rerun(Reruns(run._events, order, *max(places.items()), repeats), options)


def rerun(reruns: Reruns, given: Mapping[str, Any]) -> Ablation:
    """Only budgets that are `given` now apply. The run's own were for the run."""
    limits, engine = checked(given), Engine()
    if limits.max_time:
        raise OptionError("An ablation takes max_cost and max_calls, and has no max_time.")
    reruns.keep_within(limits.max_cost, limits.max_calls)
    print(reruns.statement(), flush=True)
    return engine.run(reruns.run(engine.on_caller), interrupt=engine.cancel)


def offer_at_pauses(runner: Runner, on_caller: OnCaller) -> None:
    """Let the view ask. What goes wrong is a note, and the run stays paused."""
    log, budget = runner.log, runner.wiring.budget

    async def ablate(command: c.Ablate) -> None:
        try:
            await carry_out(Reruns(list(log.events), runner.order, command.trial, command.place))
        except ReflexionError as error:
            log.emit(e.Noted(message=str(error)))

    async def carry_out(reruns: Reruns) -> None:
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
            if log.state.replayed and reruns.spent.calls:  # What the recording cost is unchanged.
                log.note(f"Apart from the replay, reruns took {summary.spent(reruns.spent)}.")
            log.emit(replace(ablated, usage=Usage()) if log.state.replayed else ablated)

    def report(fraction: float) -> None:
        log.emit(e.Waiting(message="Running the trial again", fraction=fraction))

    runner.steering.ablate = ablate
