"""`Run` and `load`: the public interface to a run."""

import inspect
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reflexnb.core.commands import ABLATION_REPEATS
from reflexnb.core.errors import OptionError, ReflexionError, StorageError
from reflexnb.core.events import RunEnded
from reflexnb.core.memory import Memory, MemoryFull
from reflexnb.core.records import Reflection, Role, Status, Trial, Usage, Verdict
from reflexnb.core.tools import OnCaller
from reflexnb.core.write_errors import cause_and_fix
from reflexnb.exporting.formats import STORIES, trial_row
from reflexnb.exporting.pytest_file import NOT_EXPORTED, pytest_files, require_python_solution
from reflexnb.journal import branches, lines
from reflexnb.journal.draft_file import read_drafts
from reflexnb.journal.files import write_whole
from reflexnb.journal.lines import Stored
from reflexnb.journal.store import Store
from reflexnb.kinds.parts.kind import Delivery
from reflexnb.reading.options import OPTIONS
from reflexnb.reading.request import TaskRequest, request_from
from reflexnb.running.ablation import last_reader, rerun
from reflexnb.running.continuation import Continuation
from reflexnb.running.loop_thread import LoopThread
from reflexnb.running.reruns import Ablation, Reruns
from reflexnb.running.runner import Runner
from reflexnb.views import bundle, html, summary
from reflexnb.views.progress import WaitsOnly

if TYPE_CHECKING:
    import altair
    import pandas

BetweenTrials = Callable[["Run"], object]

_INSTEAD = {"pause": "between_trials=", "fresh": "replay=False, which is the default"}


class Run:
    """What `solve`, `load` and a cell's `--out` give you."""

    def __init__(self, source: Runner | Stored, request: TaskRequest | None = None) -> None:
        self._request = request
        self._adopt(source)

    def _adopt(self, source: Runner | Stored) -> None:
        self._runner = None if isinstance(source, Stored) else source
        self._delivery: Delivery | None = None
        if isinstance(source, Stored):
            self._stored, self._state = source, source.state
            # A journal with no ending means that its process was killed or is still running.
            cut_off = RunEnded(status="stopped", cause="interrupt", reason="It did not finish.")
            self._state.end = self._state.end or cut_off
            self._events, self._memory = list(source.events), self._state.to_memory()
            drafts = Store().drafts_path(self._state.start.key, self._state.start.fork_trial)
            self._state.drafts = read_drafts(drafts, _warn).drafts
        else:
            self._stored, self._state = source.recorder.stored, source.log.state
            self._events, self._memory = source.log.events, source.memory
            self._request = source.request

    @property
    def id(self) -> str:
        return self._state.id

    @property
    def status(self) -> Status:
        """ "solved", "unsolved", "stopped" or "error"; "running" in `between_trials`."""
        return self._state.status

    @property
    def solved(self) -> bool:
        return self.status == "solved"

    @property
    def checked(self) -> bool:
        """Whether a check, expected answer, evaluator, reward or verdict of yours passed it.

        A run that is solved but not checked was accepted only by a model.
        """
        return self._state.checked

    @property
    def reason(self) -> str:
        """Why the run is not solved. Empty if it is."""
        return self._state.end.reason if self._state.end else ""

    @property
    def replayed(self) -> bool:
        """Whether the whole run was replayed from a journal, with no model call."""
        return self._state.replayed

    @property
    def trials(self) -> tuple[Trial, ...]:
        return tuple(self._state.trials)

    @property
    def answer(self) -> str | None:
        """The best trial's code or text: the earliest, on a tie."""
        return self._state.answer

    @property
    def value(self) -> Any:
        """What a solved run made: a result, a function, a table or text. None if it is not solved.

        Several targets come as a dict by name. The first use can run the solution's code here.
        """
        best = self._state.best
        if not (self.solved and best and best.trajectory):
            return None
        if self._runner:
            is_first_use, delivery = not self._delivery, delivery_of(self)
            for warning in delivery.warnings * is_first_use:
                warnings.warn(warning, stacklevel=2)
            return delivery.value
        if best.trajectory.is_code or self._state.plan.task.targets:
            raise ReflexionError(
                "A loaded run has no value, since loading executes nothing. Its code is "
                "run.answer. run.resume(variables=…) replays it, and then gives the value."
            )
        return self.answer

    @property
    def hidden(self) -> Verdict | None:
        """The hidden checks' verdict on the answer, if there are any."""
        return self._state.hidden

    @property
    def memory(self) -> Memory:
        """Exactly what the next trial reads. Edit it in place."""
        return self._memory

    @property
    def usage(self) -> Usage:
        """The calls, tokens and cost of all trials. Replayed trials count as when first made."""
        return self._state.usage

    @property
    def usage_by_role(self) -> dict[Role, Usage]:
        return dict(self._state.usage_by_role)

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each trial."""
        try:
            import pandas
        except ImportError:
            raise OptionError("to_frame() needs pandas: pip install pandas") from None
        return pandas.DataFrame(
            [trial_row(trial) for trial in self.trials], columns=list(trial_row(Trial(number=0)))
        )

    def chart(self) -> "altair.LayerChart":
        """The score in each trial."""
        from reflexnb.views import charts

        return charts.scores(self._state)

    def resume(
        self,
        *,
        variables: Mapping[str, Any] | None = None,
        between_trials: BetweenTrials | None = None,
        **options: Any,
    ) -> "Run":
        """Continue with memory as it now stands, and return this run.

        `trials` is the number of further trials: by default those that are left, or else one. Other
        options replace those that the run had.
        """
        if not self._state.end:
            raise OptionError("This run is still going. Resume it after it has ended.")
        for draft in self._state.unsent:
            _warn(f"Your draft {draft[:80]!r} is not sent. To send it, add it to run.memory.")
        request = self._request_with(variables, options).for_more(
            {"memory": self.memory, **options}
        )
        continuation = Continuation(stored=self._stored, memory=tuple(request.options.memory or ()))
        thread = LoopThread()
        runner = runner_for(request, thread.on_caller, between_trials, continuation=continuation)
        try:
            runner.run_on(thread)
        finally:
            self._adopt(runner)
        finished(runner)
        return self

    def fork(self, trial: int) -> "Run":
        """A new run that branches after `trial`. Edit its memory, then `resume()` it."""
        return Run(branches.fork(self._stored, trial), self._request)

    def ablate(
        self,
        reflection: Reflection | str,
        *,
        trial: int | None = None,
        repeats: int = ABLATION_REPEATS,
        variables: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Ablation:
        """Test whether a reflection mattered: rerun a trial `repeats` times with it and without.

        `trial` defaults to the last one that read it. The likely cost is printed first, and
        nothing is run if it is over `max_cost` or `max_calls`.
        """
        number, index = last_reader(self.trials, str(reflection), trial)
        request = self._request_with(variables, options).for_more(options)
        return rerun(Reruns(self._events, request, number, index, repeats), options)

    def export(
        self, path: str | os.PathLike[str], *, variables: Mapping[str, Any] | None = None
    ) -> Path:
        """Write the run to a file, in the format that its name ends in. Nothing is executed.

        `.py` is the solution with its checks, for pytest. A loaded run needs its `variables` for
        that. `.html` and `.ipynb` show the run, and `.jsonl` has a line for each trial.
        """
        path = Path(path).expanduser()
        if (suffix := path.suffix.lower()) in STORIES:
            files = {path: STORIES[suffix](self._events, self._state).encode(errors="replace")}
        elif suffix == ".py":
            require_python_solution(self._state)
            kind = self._runner.kind if self._runner and variables is None else None
            request = self._request_with(variables, dict.fromkeys(NOT_EXPORTED))
            files = pytest_files(path, self._state, request, kind)
        else:
            raise OptionError(f"End the name {path.name!r} in .py, .html, .ipynb or .jsonl.")
        for each, data in files.items():
            try:
                write_whole(each, data)
            except OSError as error:
                advice = cause_and_fix(error, "Choose another place.")
                raise StorageError(f"{each} was not written: {advice}") from None
        return path

    def delete(self) -> None:
        """Delete the run's journal from disk."""
        if self._stored.path:
            Store().delete(self._stored.path)

    def _request_with(
        self, variables: Mapping[str, Any] | None, options: Mapping[str, Any]
    ) -> TaskRequest:
        """The request that started this run. A loaded run rebuilds it from its journal."""
        refuse_cell_options(options)
        request = self._request or request_from(
            self._state.start, variables or {}, instead={*options, "memory"}
        )
        request = replace(request, made_before=self._state.plan.task.targets)
        return request if variables is None else replace(request, variables=variables)

    def __repr__(self) -> str:
        return f"<Run {self.id}: {summary.outcome(self._state)}>"

    def _repr_html_(self) -> str:
        """For marimo, which would show each type in the bundle as a tab."""
        return html.render(self._state)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        return bundle.saved_output(self._events, self._state)


def load(run: str | os.PathLike[str]) -> Run:
    """Open a stored run by its id or its journal's path. Nothing in it is executed."""
    return Run(lines.read(Store().find(run)))


def delivery_of(run: Run) -> Delivery:
    """What a solved run made. The Run keeps it, as the runner would until a garbage collection."""
    assert run._runner
    run._delivery = run._delivery or run._runner.deliver()
    return run._delivery


def refuse_cell_options(options: Mapping[str, Any]) -> None:
    for name in options:
        if name in OPTIONS and OPTIONS[name].cell_only:
            advice = f"Use {_INSTEAD[name]}." if name in _INSTEAD else "Leave it out."
            raise OptionError(f"`{name}` is for cells only. {advice}")


def runner_for(
    request: TaskRequest,
    on_caller: OnCaller,
    between_trials: BetweenTrials | None,
    *,
    replay: bool = False,
    continuation: Continuation | None = None,
) -> Runner:
    """A runner for a call from Python. It has no view, so it reports waits and warnings itself."""
    runner = Runner(
        request,
        on_caller,
        replay=replay,
        continuation=continuation,
        warn=_warn,
    )
    runner.log.listeners.append(WaitsOnly(sys.stderr))

    async def between() -> None:
        assert between_trials
        try:
            result = await on_caller(lambda: between_trials(Run(runner)))
            if inspect.isawaitable(result):
                await result
        except MemoryFull as error:
            warnings.warn(f"The run goes on without that edit. {error}", stacklevel=1)

    runner.steering.between_trials = between if between_trials else None
    return runner


def finished(runner: Runner) -> Run:
    """The run that has just ended. If an error ended it, raise that with the run attached."""
    run = Run(runner)
    if runner.error:
        runner.error.run = run
        raise runner.error
    return run


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
