"""The actor that writes Python, and its prompt."""

from collections.abc import Mapping
from dataclasses import dataclass

from reflexnb.actors.extraction import NoCode, extract_code, with_imports
from reflexnb.core.prompts import Ask, Part, Prompt, retry_parts, task_parts
from reflexnb.core.protocols import Assignment
from reflexnb.core.records import Message, Trajectory

SYSTEM = (
    "You write correct Python. Reply with one code block that holds the whole solution and its "
    "imports. Leave out tests and examples of use."
)

# Without one example, small models answer in prose and with no fence. They also copy from it, so
# it holds nothing that could pass for a solution to another task.
EXAMPLE = (
    Message(
        role="user",
        content="Write square(n).\n\nIt must pass these checks:\n```python\n"
        "assert square(3) == 9\n```\n\nDefine square.",
    ),
    Message(role="assistant", content="```python\ndef square(n):\n    return n * n\n```"),
)


@dataclass(frozen=True)
class CodeActor:
    ask: Ask
    imports: Mapping[str, str]
    """For each name that the cell or notebook imports, the statement that does so."""
    stub: str = ""

    async def act(self, assignment: Assignment) -> Trajectory:
        task = assignment.task
        names = " and ".join(task.targets) or "what the task asks for"
        order = f"Write a new, corrected {names}." if assignment.previous else f"Define {names}."
        reply = await self.ask(
            Prompt(
                system=SYSTEM,
                examples=EXAMPLE,
                stable=task_parts(task),
                changing=(*retry_parts(assignment), Part("", order)),
            )
        )
        try:
            code = extract_code(reply, task.targets, self.stub)
        except NoCode as fault:
            return Trajectory(answer="", reply=reply.text, fault=str(fault))
        return Trajectory(answer=with_imports(code, self.imports), reply=reply.text)
