"""Tree of Thoughts (Yao et al., 2023): search for good steps, then answer from the best path."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from reflexnb.core import events as e
from reflexnb.core.log import Log
from reflexnb.core.prompts import (
    Ask,
    Part,
    Prompt,
    exchanges,
    retry_parts,
    task_parts,
    without_thinking,
)
from reflexnb.core.protocols import Actor, Assignment
from reflexnb.core.records import Message, Reply, Step, Trajectory

SYSTEM = "You work on a task one small step at a time. Reply only with what is asked for."
PROPOSE = "List {count} different candidates for the next step, one on each line, each a few words."
RATE = "Can these steps lead to a right answer? Reply with one word: sure, maybe or impossible."

_EXAMPLE_TASK = "Get from 3 to 16 by adding 1 or doubling."
PROPOSAL_EXAMPLE = exchanges(
    (
        f"{_EXAMPLE_TASK}\n\nSteps so far:\n3 + 1 = 4\n\n{PROPOSE.format(count=2)}",
        "4 * 2 = 8\n4 + 1 = 5",
    )
)
RATING_EXAMPLES = exchanges(
    (f"{_EXAMPLE_TASK}\n\nSteps so far:\n3 + 1 = 4\n4 * 2 = 8\n\n{RATE}", "sure"),
    (
        f"{_EXAMPLE_TASK}\n\nSteps so far:\n3 * 2 = 6\n6 * 2 = 12\n12 * 2 = 24\n\n{RATE}",
        "impossible",
    ),
)

_VALUES = {"sure": 2, "maybe": 1, "impossible": 0}
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")


@dataclass(frozen=True)
class Path:
    label: str = ""
    """Its place in the tree, as in 2.1."""
    steps: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ThoughtActor:
    ask: Ask
    answerer: Actor
    log: Log
    breadth: int
    depth: int

    async def act(self, assignment: Assignment) -> Trajectory:
        if (last := assignment.previous) and last.trajectory:
            # Leave the last trial's search steps out, because they would crowd the prompt.
            last = replace(last, trajectory=replace(last.trajectory, steps=()))
            assignment = replace(assignment, previous=last)
        best = await _Search(self, assignment, iter(list(self.log.state.episode.turns))).run()
        plan = "\n\nThese steps look promising:\n" + "\n".join(best.steps) if best.steps else ""
        task = replace(assignment.task, text=assignment.task.text + plan)
        return await self.answerer.act(replace(assignment, task=task))


@dataclass(frozen=True)
class _Search:
    actor: ThoughtActor
    assignment: Assignment
    stored: Iterator[tuple[Reply, list[Step]]]
    """The replies that this trial got before an interruption. The search reuses them in order."""

    async def run(self) -> Path:
        """Breadth first. Impossible steps are pruned, and only the most promising paths go on."""
        kept = [Path()]
        for _ in range(self.actor.depth):
            grown = [child for path in kept for child in await self._propose(path)]
            rated = [(await self._rate(path), path) for path in grown]
            alive = sorted((pair for pair in rated if pair[0]), key=lambda pair: -pair[0])
            if not alive:
                break
            kept = [path for _, path in alive[: self.actor.breadth]]
        return kept[0]

    async def _propose(self, path: Path) -> list[Path]:
        count = self.actor.breadth
        text, is_new = await self._reply(path, PROPOSE.format(count=count), PROPOSAL_EXAMPLE)
        lines = (_LIST_MARK.sub("", line).strip() for line in text.split("\n"))
        steps = [x for x in dict.fromkeys(lines) if x and x[-1] != ":" and not x.startswith("```")]
        children = [
            Path(f"{path.label}.{number}".lstrip("."), (*path.steps, step))
            for number, step in enumerate(steps[:count], 1)
        ]
        if is_new:
            listed = "\n".join(f"{child.label}  {child.steps[-1]}" for child in children)
            where = f"after {path.label}" if path.label else "first steps"
            self._record(f"propose {where}", listed or "(nothing)")
        return children

    async def _rate(self, path: Path) -> int:
        text, is_new = await self._reply(path, RATE, RATING_EXAMPLES)
        word = [*re.findall(r"\b(?<!not )(sure|maybe|impossible)\b", text.lower()), "maybe"][0]
        if is_new:
            self._record(f"rate {path.label}", word if _VALUES[word] else f"{word}: pruned")
        return _VALUES[word]

    async def _reply(
        self, path: Path, instruction: str, examples: tuple[Message, ...]
    ) -> tuple[str, bool]:
        """The model's reply, stored or new, and whether its step still has to be logged."""
        reply, steps = next(self.stored, (None, []))
        so_far = Part("Steps so far:\n", "\n".join(path.steps) or "(none)")
        critiques = (str(trial.reflection or "") for trial in self.assignment.conversation)
        critique = Part("Critiques of earlier answers:\n", "\n".join(critiques))
        reply = reply or await self.actor.ask(
            Prompt(
                system=SYSTEM,
                examples=examples,
                stable=task_parts(self.assignment.task),
                changing=(*retry_parts(self.assignment), critique, so_far, Part("", instruction)),
            )
        )
        return without_thinking(reply.text), not steps

    def _record(self, action: str, observation: str) -> None:
        self.actor.log.emit(e.Observed(step=Step(action=action, observation=observation)))
