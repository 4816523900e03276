"""What an agent is given for one trial."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from reflexnb.core.prompts import Part, failure_parts, task_parts
from reflexnb.core.protocols import Assignment

LESSONS = "Follow these lessons from your earlier attempts at this task:"


@dataclass(frozen=True, kw_only=True)
class Brief:
    task: str
    """The task with its inputs and visible checks. It is the same in every trial."""
    memory: tuple[str, ...]
    last_attempt: str
    """With its feedback, under a strategy that shows it."""

    @classmethod
    def of(cls, assignment: Assignment) -> Self:
        task, last = assignment.task, assignment.previous
        # Self-refine keeps its critiques in the conversation, which an agent has no place for.
        critiques = [each.reflection for each in assignment.conversation if each.reflection]
        last_attempt = ""
        if last and last.trajectory and last.verdict:
            last_attempt = _joined(failure_parts(task, last.trajectory, last.verdict))
        return cls(
            task=_joined(task_parts(task)),
            memory=tuple(entry.text for entry in (*assignment.memory, *critiques)),
            last_attempt=last_attempt,
        )

    @property
    def instructions(self) -> str:
        """The memory, to add to the agent's own instructions. Empty if there is none."""
        return "\n- ".join([LESSONS, *self.memory]) if self.memory else ""

    @property
    def message(self) -> str:
        return f"{self.task}\n\n{self.last_attempt}".strip()


def _joined(parts: Iterable[Part]) -> str:
    return "\n\n".join(part.opening + part.text + part.closing for part in parts if part.text)
