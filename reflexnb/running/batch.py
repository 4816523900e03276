"""What a run is given when it is one of many, in an experiment or an ablation."""

from collections.abc import Callable
from dataclasses import dataclass

from reflexnb.core.secrets import Secrets
from reflexnb.journal.library import Library
from reflexnb.journal.store import Store
from reflexnb.kinds.parts.kind import Kind
from reflexnb.models.dispatch import Dispatcher
from reflexnb.sandbox.pool import SharedSandboxes


@dataclass(frozen=True, kw_only=True)
class BatchContext:
    store: Store
    key: str
    """The name under which the run is kept in that store."""
    dispatcher: Dispatcher
    sandboxes: SharedSandboxes
    secrets: Secrets | None = None
    """Secrets already found in the environment and the variables. The run adds its own."""
    kind: Kind | None = None
    """The task, if it has been read already."""
    library: Callable[[], Library] | None = None
    """Gives the library to recall from, in place of the person's own."""
