"""The actor that writes code, and its prompts."""

from collections.abc import Callable
from dataclasses import dataclass

from reflexnb.actors.extraction import NoCode
from reflexnb.core.prompts import Ask, Part, Prompt, exchanges, retry_parts, revisions, task_parts
from reflexnb.core.protocols import Assignment
from reflexnb.core.records import Reply, Trajectory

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
EXAMPLE_PLAN = "A square is the number times itself, which holds for negatives too.\n"

ReadCode = Callable[[Reply], str]


@dataclass(frozen=True)
class CodeActor:
    ask: Ask
    read_code: ReadCode
    plans: bool = False

    async def act(self, assignment: Assignment) -> Trajectory:
        task = assignment.task
        names = " and ".join(task.targets)
        order = f"Write a new, corrected {names}." if assignment.previous else f"Define {names}."
        asked, answered = EXAMPLES[task.language]
        reply = await self.ask(
            Prompt(
                system=SYSTEM.format(language=task.language.title(), plan=PLAN * self.plans),
                examples=exchanges(
                    (f"{asked}\n\nDefine square.", EXAMPLE_PLAN * self.plans + answered)
                ),
                stable=task_parts(task),
                changing=(*retry_parts(assignment), Part("", order if names else "")),
                turns=revisions(assignment),
            )
        )
        return code_trajectory(reply, self.read_code)


def code_trajectory(reply: Reply, read_code: ReadCode) -> Trajectory:
    try:
        return Trajectory(answer=read_code(reply), reply=reply.text)
    except NoCode as fault:
        return Trajectory(answer="", reply=reply.text, fault=str(fault))
