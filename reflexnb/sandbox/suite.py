"""A set of checks together with everything that they need in order to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reflexnb.sandbox import visible
from reflexnb.sandbox.jobs import Job


@dataclass(frozen=True, kw_only=True)
class Suite:
    job: Job
    labels: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()
    variables: Mapping[str, Any] = field(default_factory=dict)
    modules: frozenset[str] = frozenset()

    @property
    def stands_alone(self) -> bool:
        """It needs nothing of the person's, so any sandbox will do, on any machine."""
        files = [path for path in self.job.files if not self.job.compiler.startswith(path)]
        return not (
            files or self.variables or (self.modules and visible.local_modules(self.modules))
        )
