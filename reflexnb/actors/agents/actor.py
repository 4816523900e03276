"""The actor that runs a person's agent once for each trial."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from reflexnb.actors.agents.brief import Brief
from reflexnb.actors.agents.function import run_function
from reflexnb.actors.agents.report import GaveUp, Meter, Report
from reflexnb.actors.code import ReadCode, code_trajectory
from reflexnb.core import libraries
from reflexnb.core.errors import ReflexionError, blaming
from reflexnb.core.log import Log
from reflexnb.core.prompts import without_thinking
from reflexnb.core.protocols import Assignment, object_name
from reflexnb.core.records import Reply, Trajectory
from reflexnb.core.tools import OnCaller

# Each of these modules imports its library, and has `run(agent, brief, report)`.
_ADAPTERS = {
    libraries.GRAPH: "langgraph",
    libraries.OPENAI_AGENT: "openai_agents",
    libraries.PYDANTIC_AGENT: "pydantic_ai",
}


@dataclass(frozen=True, kw_only=True)
class AgentActor:
    agent: Any
    log: Log
    meter: Meter
    on_caller: OnCaller
    max_steps: int | None
    read_code: ReadCode | None
    """Finds the code in the agent's reply, if the task is code."""

    async def act(self, assignment: Assignment) -> Trajectory:
        if self.log.state.episode.turns:
            self.log.note(
                f"Trial {len(self.log.state.trials)} was cut off, so your agent began it again. "
                "Any steps that it had taken are still listed."
            )
        result = await self._run(self.log.secrets.scrub(Brief.of(assignment)))
        if isinstance(result, Trajectory):
            return result
        if self.read_code:
            return code_trajectory(Reply(text=result), self.read_code)
        answer = without_thinking(result).strip()
        fault = "" if answer else "The reply was empty."
        return Trajectory(answer=answer, reply=result, fault=fault)

    async def _run(self, brief: Brief) -> str | Trajectory:
        report = Report(self.log, self.meter, self.max_steps)
        try:
            return await self._start(brief, report)
        except Exception as error:
            cause = report.ending or error
            if isinstance(cause, GaveUp):
                return Trajectory(answer="", fault=str(cause))
            if report.ending or isinstance(cause, ReflexionError):
                raise cause from None
            with blaming(f"The actor {object_name(self.agent)}", ReflexionError):
                raise
        finally:
            if not report.ending:
                report.count_as_unknown()
            report.is_closed = True

    async def _start(self, brief: Brief, report: Report) -> str | Trajectory:
        for kind, module in _ADAPTERS.items():
            if libraries.is_a(self.agent, kind):
                run = import_module(f"{__package__}.{module}").run
                answer: str = await (await self.on_caller(partial(run, self.agent, brief, report)))
                if report.ending:  # The agent caught it, and answered without its model.
                    raise report.ending
                return answer
        return await run_function(self.agent, brief, report, self.on_caller)
