"""A set of checks together with everything that they need in order to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reflexnb.sandbox import python_paths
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
        """Whether it needs none of the person's data, and so can run in any shared sandbox."""
        files = [path for path in self.job.files if not self.job.compiler.startswith(path)]
        return not (
            files or self.variables or (self.modules and python_paths.local_modules(self.modules))
        )
