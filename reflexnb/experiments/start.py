"""`experiment`: runs several strategies on many tasks, and compares them."""

import contextlib
import gc
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any, Protocol

from reflexnb.api.run import Run
from reflexnb.core import events as e
from reflexnb.core.errors import OptionError
from reflexnb.core.interrupt import short_interrupt
from reflexnb.experiments.arms import Strategies
from reflexnb.experiments.design import TaskFacts
from reflexnb.experiments.journals import add_edits, copy_of_run
from reflexnb.experiments.planning import design_of
from reflexnb.experiments.progress import ReadingProgress, TextDashboard
from reflexnb.experiments.result import Experiment
from reflexnb.experiments.runner import ExperimentRunner
from reflexnb.experiments.workers import Workers
from reflexnb.running.loop_thread import LoopThread

BetweenRounds = Callable[[dict[tuple[str, str, int], Run]], object]

INTERRUPTED = "It was interrupted. Run it again to carry on."

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_TASKS_WORTH_WARMING_UP = 100  # Fewer are read before a sandbox could start.


class Display(Protocol):
    def tick(self) -> None: ...

    def close(self) -> None: ...


def experiment(
    tasks: Any,
    *,
    strategies: Strategies | None = None,
    limit: int | None = None,
    repeats: int = 1,
    seed: int | None = None,
    concurrency: int | None = None,
    columns: Mapping[str, str] | None = None,
    variables: Mapping[str, Any] | None = None,
    pause: bool = False,
    between_rounds: BetweenRounds | None = None,
    learn: bool = False,
    client: Any = None,
    fresh: bool = False,
    **options: Any,
) -> Experiment:
    """Run each strategy on each task, and say whether they differ by more than noise.

    `tasks` is a name such as "starter" or "humaneval", a file, a list or a DataFrame.
    `strategies` holds names, or names with options: ["retry", {"hot": {"temperature": 1}}].
    `options` are `solve`'s, for every arm; but `max_cost`, `max_calls` and `max_time` limit the
    whole experiment. Called again, it continues from what is stored, unless `fresh`. With `pause`
    or `between_rounds(runs)`, it waits after each round of trials so that you can edit memories.
    With `learn`, tasks run in order, and each can recall what its arm learnt from earlier ones.
    `client` is a Dask client, whose workers then make the model calls and run the checks.
    """
    notebook = import_module("reflexnb")._notebook_display()
    if pause and (between_rounds or not notebook):
        raise OptionError(
            "`pause` is for notebooks, without between_rounds. Use between_rounds= alone."
        )
    if between_rounds is not None and not callable(between_rounds):
        raise OptionError("`between_rounds` takes a function, which is given the unsolved runs.")
    thread = LoopThread()
    terminal = sys.stderr if sys.stderr and sys.stderr.isatty() else None
    runner = prepare(
        tasks,
        thread,
        client=client,
        fresh=fresh,
        progress=ReadingProgress(
            notebook.progress_stream() if notebook else terminal, redraws=True
        ),
        strategies=strategies,
        limit=limit,
        repeats=repeats,
        seed=seed,
        concurrency=concurrency,
        columns=columns,
        variables=variables,
        learn=learn,
        holds=bool(pause or between_rounds),
        options=options,
    )
    if between_rounds:
        runner.between_rounds = lambda: _call_between_rounds(runner, thread, between_rounds)
    result = Experiment(runner.experiment)
    display = notebook and notebook.Dashboard(result, runner, thread, pause)
    if not display and terminal:
        display = TextDashboard(runner.experiment, terminal)
    with short_interrupt():
        run_to_end(runner, thread, display)
    if runner.error:
        raise runner.error
    return result


@contextlib.contextmanager
def _fewer_collections() -> Iterator[None]:
    """Collect garbage less often. A full collection scans every task, and delays every call."""
    usual, *older = gc.get_threshold()
    gc.set_threshold(usual and max(usual, _OBJECTS_BETWEEN_COLLECTIONS), *older)
    try:
        yield
    finally:
        gc.set_threshold(usual, *older)


@_fewer_collections()
def prepare(
    tasks: Any,
    thread: LoopThread,
    *,
    client: Any,
    fresh: bool,
    progress: ReadingProgress,
    **design: Any,
) -> ExperimentRunner:
    """Read every task, so that a bad one is reported before anything is paid for."""
    workers = Workers()
    may_warm_up = client is None and design["options"].get("sandbox") != "off"

    def on_read(facts: TaskFacts, done: int, total: int) -> None:
        progress.show(done, total)
        if may_warm_up and total >= _TASKS_WORTH_WARMING_UP and facts.uses_shared_sandboxes:
            workers.warm_up(hidden=facts.has_hidden)

    try:
        if client is None:
            planned = design_of(tasks, on_read=on_read, **design)
            return ExperimentRunner(planned, workers, thread.on_caller, fresh)
        from reflexnb.experiments.cluster import ClusterWorkers, size_of

        planned = design_of(tasks, on_read=on_read, machines=size_of(client), **design)
        return ExperimentRunner(planned, ClusterWorkers(client, planned), thread.on_caller, fresh)
    except BaseException:
        workers.close()
        raise
    finally:
        progress.close()


@_fewer_collections()
def run_to_end(runner: ExperimentRunner, thread: LoopThread, display: Display | None) -> None:
    """Run the experiment. An interrupt waits for replies in flight; a second one does not."""
    try:
        thread.run(
            runner.run(),
            lambda: runner.stop(INTERRUPTED),
            display.tick if display else None,
            winds_down=True,
        )
    finally:
        if display:
            display.close()


async def _call_between_rounds(
    runner: ExperimentRunner, thread: LoopThread, between_rounds: BetweenRounds
) -> None:
    design = runner.design
    copies = {index: copy_of_run(design, index) for index in sorted(runner.experiment.partial)}
    runs = {index: Run(stored) for index, stored in copies.items() if stored}
    before = {index: tuple(run.memory) for index, run in runs.items()}
    named = {
        (design.cases[index.task].id, design.arms[index.arm].name, index.repeat + 1): run
        for index, run in runs.items()
    }
    try:
        result = await thread.on_caller(lambda: between_rounds(named))
        if inspect.isawaitable(result):
            await result
    finally:
        for index, run in runs.items():
            if tuple(run.memory) != before[index]:
                edit = e.MemoryEdited(memory=tuple(run.memory))
                add_edits(design, index, [edit])
