"""The actor that writes code, and its prompts."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from reflexnb.actors.extraction import NoCode
from reflexnb.core.prompts import Ask, Part, Prompt, exchanges, retry_parts, revisions, task_parts
from reflexnb.core.protocols import Assignment
from reflexnb.core.records import Reply, Task, Trajectory

SYSTEM = (
    "You write correct {language}. {plan}Reply with one code block that holds the whole solution "
    "and its imports. Leave out tests and examples of use."
)
PLAN = "Begin with two or three sentences on your approach and the edge cases. "

# Without one example, small models answer in prose and with no fence. They also copy from it, so
# it holds nothing that could pass for a solution to another task.
EXAMPLES = {
    "python": (
        "Write square(n).\n\nIt must pass these checks:\n```python\nassert square(3) == 9\n```",
        "```python\ndef square(n):\n    return n * n\n```",
    ),
    "rust": (
        "Write square(n).\n\nIt must pass these checks:\n```rust\nassert_eq!(square(3), 9);\n```",
        "```rust\nfn square(n: i64) -> i64 {\n    n * n\n}\n```",
    ),
}
VALUE_EXAMPLE = (
    "Compute `longest` from {words}.\n\nThese already exist; use them, and do not define them "
    "again:\nwords: a list of length 2: ['a', 'bc']",
    "```python\nlongest = max(words, key=len)\n```",
)
EXAMPLE_PLAN = "One expression does it, and it has no edge cases.\n"

ReadCode = Callable[[Reply], str]


@dataclass(frozen=True)
class CodeActor:
    ask: Ask
    read_code: ReadCode
    plans: bool = False

    async def act(self, assignment: Assignment) -> Trajectory:
        task = assignment.task
        makes_values = _makes_values(task)
        asked, answered = VALUE_EXAMPLE if makes_values else EXAMPLES[task.language]
        asked += "\n\n" + _order(("longest",) if makes_values else ("square",), makes_values)
        order = _order(task.targets, makes_values, again=assignment.previous is not None)
        reply = await self.ask(
            Prompt(
                system=SYSTEM.format(language=task.language.title(), plan=PLAN * self.plans),
                examples=exchanges((asked, EXAMPLE_PLAN * self.plans + answered)),
                stable=task_parts(task),
                changing=(*retry_parts(assignment), Part("", order)),
                turns=revisions(assignment),
            )
        )
        return code_trajectory(reply, self.read_code)


def _makes_values(task: Task) -> bool:
    """Nothing calls the targets. Unless it is told so, a small model writes a function anyway."""
    words = f"{task.text}\n{task.check_script}"
    called = any(f"{name}(" in words for name in task.targets) or re.search(
        "function|class", task.text
    )
    return task.language == "python" and bool(task.targets and task.inputs) and not called


def _order(targets: tuple[str, ...], makes_values: bool, again: bool = False) -> str:
    if not (names := " and ".join(targets)):
        return ""
    if makes_values:
        return f"Assign {names}{', corrected' * again}: a value, not a function."
    return f"Write a new, corrected {names}." if again else f"Define {names}."


def code_trajectory(reply: Reply, read_code: ReadCode) -> Trajectory:
    try:
        return Trajectory(answer=read_code(reply), reply=reply.text)
    except NoCode as fault:
        return Trajectory(answer="", reply=reply.text, fault=str(fault))
