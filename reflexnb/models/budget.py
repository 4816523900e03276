"""Limits on a whole run's cost, number of calls and time."""

from dataclasses import dataclass

from reflexnb.core.log import Log
from reflexnb.core.steering import Halt


@dataclass(frozen=True, kw_only=True)
class Budget:
    max_cost: float | None = None
    max_calls: int | None = None
    max_time: float | None = None

    def allow_call(self, log: Log, likely_cost: float = 0.0) -> None:
        """Halt the run unless another call, at its likely cost, is within limits."""
        spent = log.state.usage
        if self.max_calls is not None and spent.calls >= self.max_calls:
            raise _used_up("--max-calls", self.max_calls)
        known_cost = sum(each.cost or 0 for each in log.state.usage_by_role.values())
        if self.max_cost is not None and known_cost + likely_cost >= self.max_cost:
            raise _used_up("--max-cost", self.max_cost)
        if self.seconds_left(log) == 0:
            raise self.out_of_time()

    def seconds_left(self, log: Log) -> float | None:
        # Stored times are rounded. The margin makes a replay run out of time where the run did.
        left = None if self.max_time is None else self.max_time - log.seconds
        return 0 if left is not None and left < 0.002 else left

    def out_of_time(self) -> Halt:
        return _used_up("--max-time", self.max_time or 0)


def _used_up(option: str, limit: float) -> Halt:
    return Halt("budget", f"{option} {limit:g} is used up. Raise it to carry on from here.")
