"""What the builders of a run's roles have to work with."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from reflexnb.api.options import Options
from reflexnb.api.reading.task import Reading
from reflexnb.core.prompts import Ask
from reflexnb.core.records import Role
from reflexnb.core.steering import Steering
from reflexnb.core.tools import OnCaller
from reflexnb.sandbox.pool import SharedSandboxes


@dataclass(frozen=True, kw_only=True)
class Bench:
    options: Options
    reading: Reading
    steering: Steering
    on_caller: OnCaller
    ask: Callable[[Role], Ask]
    ask_in_our_words: Callable[[Role], Ask]
    """Whatever --prompts says."""
    closing: ExitStack
    """Closed when the run ends."""
    sandboxes: SharedSandboxes | None
