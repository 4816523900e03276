"""Prompts as parts, so that they can be cut to fit a model's context."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum

from reflexnb.core.errors import PromptTooLong
from reflexnb.core.protocols import Assignment
from reflexnb.core.records import Message, Reflection, Reply, Request, Task, Variable, Verdict

_BYTES_PER_TOKEN = 3  # Code and numbers make short tokens; prose is nearer four.
_SHORTEST_CLIP = 200


class Clip(IntEnum):
    """The order in which parts give way."""

    OUTPUT = 1
    FEEDBACK = 2
    VARIABLES = 3
    ATTEMPT = 4
    MODEL_REFLECTION = 5
    NEVER = 6


@dataclass(frozen=True)
class Part:
    """Text between an opening and a closing that are never clipped. Without text it is left out."""

    opening: str
    text: str
    closing: str = ""
    clip: Clip = Clip.NEVER


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """What stays the same between trials comes first, where providers can cache it."""

    system: str
    examples: tuple[Message, ...] = ()
    stable: tuple[Part, ...]
    changing: tuple[Part, ...] = ()

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for part in self.stable + self.changing if part.text)


Ask = Callable[[Prompt], Awaitable[Reply]]


def estimate_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + 1


def clip(text: str, limit: int) -> str:
    """Keep the beginning and the end, and say how much is missing."""
    if len(text) <= limit:
        return text
    head, tail = limit * 2 // 3, limit // 3
    return f"{text[:head]}\n[… {len(text) - head - tail:,} characters clipped …]\n{text[-tail:]}"


def fit(prompt: Prompt, tokens: int) -> tuple[Request, bool]:
    """The prompt as a request within `tokens`, and whether anything had to be clipped."""
    fixed = prompt.system + "".join(example.content for example in prompt.examples)
    parts = prompt.parts
    bodies = [part.text for part in parts]

    def joined(count: int | None = None) -> str:
        whole = [p.opening + body + p.closing for p, body in zip(parts, bodies, strict=True)]
        return "\n\n".join(whole[:count])

    def excess() -> int:
        return estimate_tokens(fixed + joined()) - tokens

    for place in sorted(range(len(parts)), key=lambda place: parts[place].clip):
        part, limit = parts[place], len(bodies[place])
        while part.clip is not Clip.NEVER and limit > _SHORTEST_CLIP and excess() > 0:
            limit = max(_SHORTEST_CLIP, limit - excess() * _BYTES_PER_TOKEN - 40)
            bodies[place] = clip(part.text, limit)
    if excess() > 0:
        raise PromptTooLong(
            f"The task, its checks and your reflections need about {tokens + excess():,} tokens, "
            f"and the model has room for {tokens:,}. They are never clipped: shorten them, mark "
            "some checks `# hidden`, or choose a model with a larger context."
        )
    request = Request(
        system=prompt.system,
        messages=(*prompt.examples, Message(role="user", content=joined())),
        stable_prefix=len(joined(sum(1 for part in prompt.stable if part.text))),
    )
    return request, bodies != [part.text for part in parts]


def fenced(title: str, code: str, clip: Clip = Clip.NEVER) -> Part:
    return Part(f"{title}\n```python\n", code, "\n```", clip)


def task_parts(task: Task) -> tuple[Part, ...]:
    inputs = "These already exist; use them, and do not define them again:"
    return (
        Part("", task.text),
        _variables(inputs if task.kind == "code" else "The variables:", task.inputs),
        fenced("It must pass these checks:", task.check_script),
        _variables("Only the checks can see these:", task.check_variables),
    )


def attempt_parts(task: Task, answer: str, verdict: Verdict) -> tuple[Part, ...]:
    title = "Your last attempt:"
    return (
        fenced(title, answer, Clip.ATTEMPT)
        if task.kind == "code"
        else Part(f"{title}\n", answer, clip=Clip.ATTEMPT),
        Part("It printed:\n", verdict.output, clip=Clip.OUTPUT),
        Part("It failed:\n", verdict.feedback or "No reason was given.", clip=Clip.FEEDBACK),
    )


def memory_parts(title: str, memory: Iterable[Reflection]) -> tuple[Part, ...]:
    return tuple(
        Part(
            "- " if place else f"{title}\n- ",
            entry.text,
            clip=Clip.NEVER if entry.pinned or entry.author == "person" else Clip.MODEL_REFLECTION,
        )
        for place, entry in enumerate(memory)
    )


def retry_parts(assignment: Assignment) -> tuple[Part, ...]:
    """The last attempt, then memory: last of all, where a small model heeds it most."""
    last, parts = assignment.previous, memory_parts("Follow these lessons:", assignment.memory)
    if last and last.trajectory and last.verdict:
        return (*attempt_parts(assignment.task, last.trajectory.answer, last.verdict), *parts)
    return parts


def without_thinking(reply: str) -> str:
    """Some servers leave a model's reasoning at the head of its reply."""
    return re.sub(r"\A\s*<think>.*?(</think>|\Z)", "", reply, flags=re.DOTALL)


def _variables(title: str, variables: Iterable[Variable]) -> Part:
    listed = "\n".join(f"{variable.name}: {variable.description}" for variable in variables)
    return Part(f"{title}\n", listed, clip=Clip.VARIABLES)
