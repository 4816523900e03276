"""What the runs of an experiment or an ablation share. A lone run has all of it to itself."""

from dataclasses import dataclass

from reflexnb.api.reading.task import Reading
from reflexnb.core.secrets import Secrets
from reflexnb.journal.store import Store
from reflexnb.models.line import Line
from reflexnb.sandbox.pool import SharedSandboxes


@dataclass(frozen=True, kw_only=True)
class Venue:
    store: Store
    key: str
    """Stands for the run in its store."""
    line: Line
    secrets: Secrets | None = None
    """Those of the environment and the variables. The run adds its own."""
    sandboxes: SharedSandboxes
    reading: Reading | None = None
    """The task, if it has been read already."""
