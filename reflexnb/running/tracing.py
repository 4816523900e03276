"""Turns a run's events into a trace, under OpenTelemetry's conventions for generative AI.

The spans nest as run, trial, role, and then each model call and tool call.
"""

import json
import os
import re
import time
from collections import defaultdict, deque
from typing import Any

from reflexnb.core import events as e
from reflexnb.core.log import Log
from reflexnb.core.records import Message, Reply, Verdict

_CONTENT_SWITCH = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_PROVIDERS = {"gemini": "gcp.gemini", "azure": "azure.ai.openai", "mistral": "mistral_ai"}
_FINISH_REASONS = {"end": "stop", "length": "length", "refusal": "content_filter"}
_OPERATION = "gen_ai.operation.name"


class Trace:
    """A listener to a run's log. Replayed events get no spans, since nothing was called."""

    def __init__(self, log: Log, tracer: Any) -> None:
        from opentelemetry import trace

        self._log, self._tracer, self._api = log, tracer, trace
        switch = os.environ.get(_CONTENT_SWITCH, "").strip().lower()
        self._has_content = switch in ("true", "span_only", "span_and_event")
        self._run: Any = None
        self._trial: Any = None
        self._roles: dict[str, Any] = {}
        self._asked: dict[str, deque[tuple[int, e.ModelAsked]]] = defaultdict(deque)
        self._begun: dict[str, deque[int]] = defaultdict(deque)

    def __call__(self, event: e.Event) -> None:
        if isinstance(event, e.RunStarted):
            about = {_OPERATION: "invoke_workflow", "gen_ai.workflow.name": "reflexion"}
            self._run = self._start("invoke_workflow reflexion", None, about)
        elif isinstance(event, e.RunEnded):
            self._end_run(event)
        elif self._run and not self._log.state.replayed:
            self._follow(event)

    def _follow(self, event: e.Event) -> None:
        match event:
            case e.TrialStarted():
                self._end_trial()
                self._role("actor")
            case e.ModelAsked(role=role):
                self._role(role)
                whole = self._log.state.last_request(role) or event
                self._asked[role].append((time.time_ns(), whole))
            case e.ModelReplied(role=role, reply=reply):
                self._model_replied(role, reply)
            case e.ActionBegun(action=action):
                self._begun[action].append(time.time_ns())
            case e.Observed(step=step):
                self._tool_span(step.action, step.observation).end()
            case e.Acted():
                self._end_roles()
                self._role("evaluator")
            case e.Judged(verdict=verdict):
                self._judged(verdict)
            case e.Reflected(reflection=reflection):
                self._add_content(self._role("reflector"), {"reflexnb.reflection": reflection.text})
                self._end_trial()
            case e.TestsWritten():
                self._end_roles()
            case e.Paused(before="", wants_verdict=False, question=""):
                self._end_trial()

    def _start(self, name: str, parent: Any, about: dict[str, Any], **more: Any) -> Any:
        context = parent and self._api.set_span_in_context(parent)
        return self._tracer.start_span(name, context, attributes=about, **more)

    def _role(self, role: str) -> Any:
        """The role's span, begun now if need be. Tests are written before there is a trial."""
        trials = self._log.state.trials
        if trials and not self._trial:
            trial = trials[-1]
            counts = {"reflexnb.trial": trial.number, "reflexnb.memory.entries": len(trial.memory)}
            self._trial = self._start(f"trial {trial.number}", self._run, counts)
            self._add_content(self._trial, {"reflexnb.memory": [x.text for x in trial.memory]})
        role = "evaluator" if role == "judge" else role
        if role not in self._roles:
            about = {_OPERATION: "invoke_agent", "gen_ai.agent.name": role}
            self._roles[role] = self._start(f"invoke_agent {role}", self._trial or self._run, about)
        return self._roles[role]

    def _model_replied(self, role: str, reply: Reply) -> None:
        """A function that is the actor is shown as a call in the view, but is none."""
        usage, waiting = reply.usage, self._asked[role]
        if not usage.calls:
            waiting.clear()
            return
        span = self._call_span(role, *(waiting.popleft() if waiting else (None, None)))
        finish = "tool_call" if reply.calls else _FINISH_REASONS[reply.stop]
        span.set_attributes(
            {
                "gen_ai.response.finish_reasons": [finish],
                "gen_ai.usage.input_tokens": usage.input_tokens,
                "gen_ai.usage.output_tokens": usage.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
                "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
                **({} if usage.cost is None else {"reflexnb.cost": usage.cost}),
            }
        )
        said = _message(Message(role="assistant", content=reply.text, calls=reply.calls))
        self._add_content(span, {"gen_ai.output.messages": [{**said, "finish_reason": finish}]})
        span.end()

    def _call_span(self, role: str, began: int | None, asked: e.ModelAsked | None) -> Any:
        name = asked.model if asked else self._log.state.model
        provider, _, model = name.partition(":")
        settings = asked.settings if asked else {}
        about = {
            _OPERATION: "chat",
            "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
            "gen_ai.request.model": model or name,
            **{f"gen_ai.request.{k}": v for k, v in settings.items() if k != "effort"},
        }
        timing = {"start_time": began, "kind": self._api.SpanKind.CLIENT}
        span = self._start(f"chat {model or name}", self._role(role), about, **timing)
        if asked and self._has_content:
            content = {
                "gen_ai.system_instructions": [{"type": "text", "content": asked.system}],
                "gen_ai.input.messages": list(map(_message, asked.messages)),
            }
            self._add_content(span, content)
        return span

    def _tool_span(self, action: str, result: str) -> Any:
        """An action that is no tool call, such as a command in a world, is content as a whole."""
        call = re.fullmatch(r"([\w.-]+)\[(.*)\]", action, re.DOTALL)
        name, arguments = call.groups() if call else ("act", action)
        began = self._begun[action].popleft() if self._begun[action] else None
        about = {_OPERATION: "execute_tool", "gen_ai.tool.name": name}
        span = self._start(f"execute_tool {name}", self._role("actor"), about, start_time=began)
        content = {"gen_ai.tool.call.arguments": arguments, "gen_ai.tool.call.result": result}
        self._add_content(span, content)
        return span

    def _judged(self, verdict: Verdict) -> None:
        span = self._role("evaluator")
        result = {
            "gen_ai.evaluation.name": verdict.source,
            "gen_ai.evaluation.score.value": verdict.score,
            "gen_ai.evaluation.score.label": "pass" if verdict.passed else "fail",
            **({"gen_ai.evaluation.explanation": verdict.feedback} if self._has_content else {}),
        }
        span.add_event("gen_ai.evaluation.result", result)
        self._trial.set_attributes(
            {"reflexnb.passed": verdict.passed, "reflexnb.score": verdict.score}
        )
        self._end_roles()

    def _end_roles(self) -> None:
        while self._roles:
            self._roles.popitem()[1].end()

    def _end_trial(self) -> None:
        self._end_roles()
        if self._trial:
            self._trial.end()
        self._trial = None
        self._asked.clear()
        self._begun.clear()

    def _end_run(self, end: e.RunEnded) -> None:
        state = self._log.state
        cut_off = [self._call_span(role, *x[-1]) for role, x in self._asked.items() if x]
        cut_off += [self._tool_span(action, "") for action, x in self._begun.items() if x]
        for span in (*cut_off, *[self._run] * (end.status == "error")):
            span.set_attribute("error.type", end.cause or "_OTHER")
            span.set_status(self._api.StatusCode.ERROR, end.reason if self._has_content else None)
        for span in cut_off:
            span.end()
        self._end_trial()
        self._run.set_attributes(
            {
                "gen_ai.conversation.id": state.id,
                "reflexnb.status": end.status,
                "reflexnb.checked": state.checked,
                "reflexnb.replayed": state.replayed,
                "reflexnb.strategy": state.plan.strategy,
                "reflexnb.trials": state.judged_trials,
            }
        )
        asked = Message(role="user", content=state.plan.task.text)
        answer = _message(Message(role="assistant", content=state.answer or ""))
        content = {
            "gen_ai.input.messages": [_message(asked)],
            "gen_ai.output.messages": [{**answer, "finish_reason": "stop"}],
        }
        self._add_content(self._run, content)
        self._run.end()

    def _add_content(self, span: Any, content: dict[str, Any]) -> None:
        for name, value in content.items() if self._has_content else ():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            span.set_attribute(name, text)


def _message(message: Message) -> dict[str, Any]:
    if message.role == "tool":
        return {
            "role": "tool",
            "parts": [{"type": "tool_call_response", "response": message.content}],
        }
    text = [{"type": "text", "content": message.content}] if message.content else []
    calls = [{"type": "tool_call", "name": x.name, "arguments": x.arguments} for x in message.calls]
    return {"role": message.role, "parts": [*text, *calls]}
