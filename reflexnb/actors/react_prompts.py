"""ReAct's prompts: for native tool calls, and in a text form for other models.

Neither asks for the classic `Thought:` line, which some providers refuse to write.
"""

from dataclasses import replace

from reflexnb.actors.moves import FINISH
from reflexnb.core.fitting import as_plain_text
from reflexnb.core.prompts import Part, Prompt, exchanges, retry_parts, revisions, task_parts
from reflexnb.core.protocols import Assignment
from reflexnb.core.records import Message, Reply, Step, ToolSpec
from reflexnb.core.state import Episode
from reflexnb.core.tools import NO_ACTION, Toolbox

NATIVE = "Do the task with the tools. When you know the answer, call Finish."
NATIVE_WORLD = (
    "You act in a text world. Call `act` with one command at a time until the goal is met."
)
TEXT = (
    "Do the task with the tools, one step at a time. End each reply with exactly one action, then "
    "stop and wait for its observation:\nAction: tool[arguments]\n"
    "When you know the answer, in as few words as possible:\nAction: Finish[answer]"
)
TEXT_WORLD = (
    "You act in a text world, one command at a time, until the goal is met. Reply with one line, "
    "then stop and wait for its observation:\nAction: command"
)
AS_CODE = " Give the finished solution as one code block, in place of an answer."

EXAMPLE = exchanges(
    (
        "Tools:\nheight[name]: A tower's height in metres.\n\nHow tall is the Grey Tower?",
        "Action: height[Grey Tower]",
    ),
    ("Observation: 87", "Action: Finish[87]"),
)

_FINISH = ToolSpec(
    name=FINISH,
    description="Give the final answer, in as few words as the task allows.",
    parameters={
        "type": "object",
        "properties": {"answer": {"type": "string"}},
        "required": ["answer"],
    },
)


def prompt(
    assignment: Assignment, episode: Episode, toolbox: Toolbox, native: bool, in_world: bool
) -> Prompt:
    task = assignment.task
    said = [turn for reply, steps in episode.turns for turn in _turns(reply, steps)]
    # A small model acts on what it read last, so the world's first observation follows the memory.
    changing = (*retry_parts(assignment), Part("", episode.opening, slot="task"))
    base = Prompt(
        system="", stable=task_parts(task), changing=changing, turns=(*revisions(assignment), *said)
    )
    extra = AS_CODE if task.is_code else ""
    if native:
        specs = tuple(tool.spec for tool in toolbox.tools.values())
        system = NATIVE_WORLD if in_world else NATIVE + extra
        return replace(base, system=system, tools=specs if in_world else (*specs, _FINISH))
    base = replace(base, turns=tuple(map(as_plain_text, base.turns)))
    if in_world:
        shown = [
            (f"Observation: {seen}" if place else seen, f"Action: {done}")
            for place, (seen, done) in enumerate(toolbox.example)
        ]
        return replace(base, system=TEXT_WORLD, examples=exchanges(*shown))
    listed = Part("Tools:\n", _listed(toolbox), slot="tools")
    return replace(base, system=TEXT + extra, examples=EXAMPLE, stable=(listed, *base.stable))


def format_reminder(toolbox: Toolbox, native: bool, in_world: bool) -> str:
    if native:
        return f"That was no action. Call one of the tools: {', '.join(toolbox.tools)}."
    if in_world:
        return "That was no action. Reply with one line in this form: Action: command"
    return (
        "That was no action. End your reply with one line in the form `Action: tool[arguments]`, "
        f"or `Action: Finish[answer]`. The tools are:\n{_listed(toolbox)}"
    )


def _listed(toolbox: Toolbox) -> str:
    return "\n".join(f"{tool.usage}: {tool.spec.description}" for tool in toolbox.tools.values())


def _turns(reply: Reply, steps: list[Step]) -> list[Message]:
    if reply.calls:
        results = [
            Message(role="tool", content=step.observation, calls=(call,))
            for call, step in zip(reply.calls, steps, strict=True)
        ]
        said = Message(role="assistant", content=reply.text, calls=reply.calls, native=reply.native)
        return [said, *results]
    # Show the action in our own format, however the model wrote it, so that it learns the format.
    [step] = steps
    action = "" if step.action == NO_ACTION else f"Action: {step.action}"
    content = "\n".join(filter(None, (step.thought, action))) or reply.text or "(nothing)"
    return [
        Message(role="assistant", content=content),
        Message(role="user", content=f"Observation: {step.observation}"),
    ]
