"""Variations of the one loop. With `--write-tests 0` they cover the paper's ablations."""

from dataclasses import dataclass

from reflexnb.core.records import Task


@dataclass(frozen=True, kw_only=True)
class Strategy:
    reflects: bool
    shows_attempt: bool
    gets_unstuck: bool = False
    searches: bool = False
    """A trial may grow from any earlier one, or from none."""
    converses: bool = False
    """Critiques go into one growing conversation, and not into memory."""
    as_published: bool = False
    """The paper's settings: the last attempt is submitted, and no written test is disputed."""

    @property
    def remembers(self) -> bool:
        return self.reflects and not self.converses

    def shows_attempt_at(self, task: Task) -> bool:
        return self.shows_attempt and (task.is_code or not self.as_published)

    def memory_size(self, task: Task) -> int | None:
        return 1 if self.as_published and task.is_code else None


STRATEGIES = {
    "reflexion": Strategy(reflects=True, shows_attempt=True, gets_unstuck=True),
    "paper": Strategy(reflects=True, shows_attempt=True, as_published=True),
    "retry": Strategy(reflects=False, shows_attempt=False),
    "last-attempt": Strategy(reflects=False, shows_attempt=True),
    "reflections-only": Strategy(reflects=True, shows_attempt=False),
    "self-refine": Strategy(reflects=True, shows_attempt=False, converses=True),
    "tree": Strategy(reflects=True, shows_attempt=True, searches=True),
}
