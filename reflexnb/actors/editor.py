"""The actor that edits files, and its prompt."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from reflexnb.actors.code import code_trajectory
from reflexnb.actors.file_replies import FileReplies, fenced
from reflexnb.core.prompts import Ask, Clip, Part, Prompt, exchanges, retry_parts, revisions
from reflexnb.core.protocols import Actor, Assignment
from reflexnb.core.records import Reply, Trajectory

SYSTEM = (
    "You change files as asked, and leave the rest of them as it is. For each file that you "
    "change, reply with its name and then the whole new file in one code block. For a long file, "
    "reply with its name and edits in this form instead:\n"
    "<<<<<<< SEARCH\nlines copied exactly from the file\n=======\nthe new lines\n>>>>>>> REPLACE"
)

_EXAMPLE = "def square(n):\n    return n + n\n\n\ndef half(n):\n    return n / 2"
_ASKED = f"square() is wrong.\n\nshapes.py\n{fenced(_EXAMPLE, 'python')}\n\n"
_WHOLE = f"shapes.py\n{fenced(_EXAMPLE.replace('+', '*'), 'python')}"
_EDITS = "shapes.py\n<<<<<<< SEARCH\n    return n + n\n=======\n    return n * n\n>>>>>>> REPLACE"
_ORDERS = {_WHOLE: "Write the new {}.", _EDITS: "Write the edits to {}."}
# Asked for more than a sentence, a small model often repeats itself until its reply is cut off.
_PLAN_FIRST = "Say what is wrong, in one short sentence. Then "
_EXAMPLE_PLAN = "square() adds n to itself, and should multiply.\n\n"
_MOST_LINES_TO_REWRITE = 80
_LAST_ATTEMPT = "Your last attempt made this change, which has been taken back:\n```diff\n"


@dataclass(frozen=True)
class EditActor:
    ask: Ask
    replies: FileReplies
    first_output: Callable[[], str]
    """What the test command said of the files as they are."""
    plans: bool = False
    """Whether the model says what it will change before it writes the file."""

    async def act(self, assignment: Assignment) -> Trajectory:
        files = self.replies.files
        is_long = any(text.count("\n") > _MOST_LINES_TO_REWRITE for text in files.values())
        example = _EDITS if is_long else _WHOLE
        order = _ORDERS[example]
        # A file with a fence of its own would seem to end there.
        is_one_block = (
            len(files) == 1
            and not is_long
            and all(name.endswith(".py") and "```" not in text for name, text in files.items())
        )
        if self.plans:
            example, order = _EXAMPLE_PLAN + example, _PLAN_FIRST + order[0].lower() + order[1:]
        context = (x for x in assignment.task.inputs if x.name not in files)
        earlier = (
            replace(part, opening=_LAST_ATTEMPT) if part.clip is Clip.ATTEMPT else part
            for part in retry_parts(assignment)
        )
        reply = await self.ask(
            Prompt(
                system=SYSTEM,
                examples=exchanges((_ASKED + order.format("shapes.py"), example)),
                stable=(
                    Part("", assignment.task.text, slot="task"),
                    *(
                        Part(f"{x.name}: ", x.description, "", Clip.VARIABLES, "inputs")
                        for x in context
                    ),
                    *_file_parts(files),
                    Part("", self.first_output(), clip=Clip.FEEDBACK, slot="checks"),
                ),
                changing=(*earlier, Part("", order.format(" and ".join(files)))),
                turns=revisions(assignment),
                ends_with_code=is_one_block,
            )
        )
        return code_trajectory(reply, self.replies.read)


@dataclass(frozen=True)
class AnswerAsDiff:
    """Reads the answer of the person's own actor as a model's reply is read."""

    actor: Actor
    replies: FileReplies

    async def act(self, assignment: Assignment) -> Trajectory:
        own = await self.actor.act(assignment)
        read = code_trajectory(Reply(text=own.answer), lambda x: self.replies.read_given(x.text))
        return own if own.fault else replace(own, answer=read.answer, fault=read.fault)


def _file_parts(files: Mapping[str, str]) -> list[Part]:
    return [
        Part(f"{name}\n", fenced(text, "python" * name.endswith(".py")), slot="task")
        if text
        else Part("", f"{name} is empty so far.", slot="task")
        for name, text in files.items()
    ]
