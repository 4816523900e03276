"""Prompts as named parts, so that they can be cut to fit or put into a person's template."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

from reflexnb.core.protocols import Assignment
from reflexnb.core.records import (
    Message,
    Reflection,
    Reply,
    Task,
    ToolSpec,
    Trajectory,
    Variable,
    Verdict,
)

NEW_APPROACH = (
    "Earlier attempts kept failing in the same way. Start again, with a different approach."
)
_AVOID = "Other attempts failed like this. Avoid their mistakes:\n"

_THINKING_OPENS = re.compile(r"\s*+(?:<think(?:ing)?>|\[THINK\])")
_THINKING_CLOSES = re.compile(r"</think(?:ing)?>|\[/THINK\]")
_QUOTED = re.compile(
    r"""(?<!`)`[^`\n]++`(?!`)|"[^"\n]*+"|(?<![^\Wrbf])(?<!\w\w)'[^'\n]*+'(?!\w)"""
    r"|(?<=\w )<think>[^<\n]{0,40}</think>"  # As in "between <think> and </think>".
)


class Clip(IntEnum):
    """The order in which parts are shortened when a prompt is too long. The lowest goes first."""

    OUTPUT = 1
    FEEDBACK = 2
    VARIABLES = 3
    ATTEMPT = 4
    MODEL_REFLECTION = 5
    NEVER = 6


@dataclass(frozen=True)
class Part:
    """One section of a prompt. Only its `text` is clipped, and a part with no text is left out."""

    opening: str
    text: str
    closing: str = ""
    clip: Clip = Clip.NEVER
    slot: str = ""
    """The placeholder that stands for it in a --prompts template, such as `memory`."""


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """What stays the same between trials comes first, where providers can cache it."""

    system: str
    examples: tuple[Message, ...] = ()
    stable: tuple[Part, ...]
    changing: tuple[Part, ...] = ()
    between_parts: str = "\n\n"
    turns: tuple[Message, ...] = ()
    """The messages after the first one: the model's replies and their observations or critiques."""
    tools: tuple[ToolSpec, ...] = ()
    ends_with_code: bool = False

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for part in self.stable + self.changing if part.text)


Ask = Callable[[Prompt], Awaitable[Reply]]


def clip(text: str, limit: int) -> str:
    """Keep the beginning and the end, and say how much is missing."""
    if len(text) <= limit:
        return text
    head, tail = limit * 2 // 3, limit // 3
    return f"{text[:head]}\n[… {len(text) - head - tail:,} characters clipped …]\n{text[-tail:]}"


def exchanges(*pairs: tuple[str, str]) -> tuple[Message, ...]:
    return tuple(
        message
        for asked, answered in pairs
        for message in (
            Message(role="user", content=asked),
            Message(role="assistant", content=answered),
        )
    )


def task_parts(task: Task, inputs_first: bool = False) -> tuple[Part, ...]:
    """With the inputs first, the prompts of cells about one table share a prefix to cache."""
    inputs = "These already exist; use them, and do not define them again:"
    checks = f"It must pass these checks:\n```{task.language}\n"
    words = Part("", task.text, slot="task")
    described = _variables(inputs if task.is_code else "Context:", task.inputs)
    if inputs_first and task.inputs:
        first = (replace(described, opening="Inputs:\n"), replace(words, opening="Task: "))
    else:
        first = (words, described)
    return (
        *first,
        Part(checks, task.check_script, "\n```", slot="checks"),
        _variables("Only the checks can see these:", task.check_variables),
    )


def transcript(trajectory: Trajectory) -> str:
    steps = (f"Action: {step.action}\nObservation: {step.observation}" for step in trajectory.steps)
    return "\n".join(filter(None, (trajectory.opening, *steps)))


def attempt_parts(task: Task, trajectory: Trajectory, title: str) -> tuple[Part, ...]:
    is_code = task.is_code or trajectory.is_code
    fence = (f"```{task.language}\n", "\n```") if is_code else ("", "")
    return (
        Part("The steps that were taken:\n", transcript(trajectory), "", Clip.OUTPUT, "attempt"),
        Part(f"{title}\n{fence[0]}", trajectory.answer, fence[1], Clip.ATTEMPT, "attempt"),
        Part("Its result:\n" * is_code, trajectory.result, "", Clip.OUTPUT, "attempt"),
    )


def failure_parts(task: Task, trajectory: Trajectory, verdict: Verdict) -> tuple[Part, ...]:
    feedback = verdict.feedback or "No reason was given."
    outcome = "It works, and the next attempt must beat it:\n" if verdict.passed else "It failed:\n"
    return (
        *attempt_parts(
            task, trajectory, f"Your {'earlier' if verdict.passed else 'last'} attempt:"
        ),
        Part("It changed:\n", verdict.changes * bool(task.targets), "", Clip.OUTPUT, "feedback"),
        Part("It printed:\n", verdict.output, "", Clip.OUTPUT, "feedback"),
        Part(outcome, feedback, "", Clip.FEEDBACK, "feedback"),
    )


def memory_parts(title: str, memory: Iterable[Reflection]) -> tuple[Part, ...]:
    return tuple(
        Part(
            "- " if place else f"{title}\n- ",
            entry.text,
            clip=Clip.NEVER if entry.pinned or entry.author == "person" else Clip.MODEL_REFLECTION,
            slot="memory",
        )
        for place, entry in enumerate(memory)
    )


def retry_parts(assignment: Assignment) -> tuple[Part, ...]:
    """The last attempt, then the memory. A small model pays most attention to what comes last."""
    last, parts = assignment.previous, memory_parts("Follow these lessons:", assignment.memory)
    if assignment.remedy and assignment.remedy.new_approach:
        parts = (Part("", NEW_APPROACH, slot="feedback"), *parts)
    if assignment.remedy and assignment.remedy.errors:
        parts = (Part(_AVOID, assignment.remedy.errors, "", Clip.FEEDBACK, "feedback"), *parts)
    if last and last.trajectory and last.verdict:
        return (*failure_parts(assignment.task, last.trajectory, last.verdict), *parts)
    return parts


def revisions(assignment: Assignment) -> tuple[Message, ...]:
    """Self-refine's conversation so far: each attempt, then its critique."""
    turns: list[Message] = []
    for trial in assignment.conversation:
        if trial.trajectory and trial.verdict:
            said = trial.trajectory.reply or trial.trajectory.answer or transcript(trial.trajectory)
            critique = f"{trial.verdict.feedback}\n\n{trial.reflection or ''}".strip()
            turns.append(Message(role="assistant", content=said or "(nothing)"))
            turns.append(Message(role="user", content=f"{critique}\n\nRevise your answer."))
    return tuple(turns)


def without_thinking(reply: str) -> str:
    """The reply without the reasoning that some servers leave at its start.

    Many chat templates put the opening <think> in the prompt, so the reply has only </think>.
    A tag in quotes or in a code block is part of the answer, and is left alone.
    """
    if opening := _THINKING_OPENS.match(reply):
        closing = _THINKING_CLOSES.search(reply, opening.end())
        reply = reply[closing.end() :] if closing else ""
    if not _THINKING_CLOSES.search(reply):
        return reply
    unquoted = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), reply)
    answer_starts, fences_before, fences = 0, 0, unquoted.count("```")
    for found in re.finditer(f"```|{_THINKING_CLOSES.pattern}", unquoted):
        if found[0] == "```":
            fences_before += 1
        elif not (fences_before % 2 and (fences - fences_before) % 2):
            answer_starts = found.end()
    return reply[answer_starts:]


def _variables(title: str, variables: Iterable[Variable]) -> Part:
    listed = "\n".join(f"{variable.name}: {variable.description}" for variable in variables)
    return Part(f"{title}\n", listed, clip=Clip.VARIABLES, slot="inputs")
