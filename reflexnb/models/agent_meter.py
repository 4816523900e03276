"""Prices the calls that a person's own agent reports, and holds them to the run's budget."""

from dataclasses import dataclass, replace

from reflexnb.core.errors import OptionError
from reflexnb.core.log import Log
from reflexnb.core.price import Price
from reflexnb.core.records import Usage
from reflexnb.models.budget import Budget
from reflexnb.models.dispatch import Dispatcher
from reflexnb.models.profile import ListedPrice


@dataclass(kw_only=True)
class AgentMeter:
    log: Log
    budget: Budget
    price: Price | None
    dispatcher: Dispatcher
    _unpriced: str = ""
    """A model that the agent has called, and whose price is unknown."""

    def allow_call(self) -> None:
        if self.budget.max_cost and self._unpriced:
            raise OptionError(
                f"--max-cost cannot be enforced, because the price of {self._unpriced} is unknown. "
                "Give it, in dollars per million tokens, with --price IN,OUT."
            )
        self.budget.allow_call(self.log)
        self.dispatcher.allow_agent_call()

    def count(self, model: str, usage: Usage) -> Usage:
        """`usage` with its cost. A `model` named as PROVIDER:ID may have a listed price."""
        if usage.uncounted and (self.budget.max_cost or self.budget.max_calls):
            self.log.note(
                "Your actor reports no calls, so --max-cost and --max-calls do not cover its own."
            )
        if not usage.calls:
            return usage
        provider, _, model_id = model.partition(":")
        listed = ListedPrice(provider, model_id) if model_id and not usage.cost else None
        price = (self.price or listed) if usage.tokens else None
        usage = replace(usage, cost=price.cost(usage) if price else usage.cost or None)
        if usage.cost is None:
            self._unpriced = model
        self.dispatcher.count_agent_call(usage)
        return usage
