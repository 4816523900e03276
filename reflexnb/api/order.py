"""An order: a task with its options and variables, as a cell or `solve()` gives them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from reflexnb.api.options import OPTIONS, Options, checked
from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.events import RunStarted
from reflexnb.core.memory import Memory
from reflexnb.core.protocols import Model
from reflexnb.evaluators.function import name_of as evaluator_name
from reflexnb.models.choice import name_of as model_name

_MODELS = ("model", "reflector_model")
_NOT_CARRIED_OVER = ("remember", "memory", "trials")


@dataclass(frozen=True, kw_only=True)
class Order:
    text: str
    checks: str = ""
    given: Mapping[str, Any]
    """The options that were typed or passed, with objects in place of names."""
    names: Mapping[str, Any] = field(default_factory=dict)
    """The names that were typed for those objects."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """From %config."""
    variables: Mapping[str, Any]
    made_before: Collection[str] = ()
    first_line: int = 1

    @property
    def options(self) -> Options:
        return checked({**self.defaults, **self.typed})

    @property
    def typed(self) -> dict[str, Any]:
        return {name: value for name, value in self.given.items() if value is not None}

    def stored_options(self) -> dict[str, Any]:
        """Enough, as JSON, to place the order again."""
        options, stored = self.options, {}
        for name in self.typed:
            value = getattr(options, name)
            if name in ("model", "reflector_model", "evaluator") and not isinstance(value, str):
                own = model_name(value) if name in _MODELS else evaluator_name(value)
                value = self.names.get(name, own)
            elif name == "price":
                value = value.input, value.output
            if not OPTIONS[name].cell_only and name != "memory":
                stored[name] = list(value) if isinstance(value, tuple) else value
        return stored

    def for_more(self, options: Mapping[str, Any]) -> "Order":
        """The same order, to carry on with a run that it started."""
        kept = {name: v for name, v in self.given.items() if name not in _NOT_CARRIED_OVER}
        return replace(self, given={**kept, **options})


def order_from(start: RunStarted, variables: Mapping[str, Any], instead: Collection[str]) -> Order:
    """The order that started a stored run, less the options that are to be replaced."""
    names = {n: v for n, v in start.options.items() if n in OPTIONS and n not in instead}
    return Order(
        text=start.text,
        checks=start.checks,
        given=with_objects(names, variables),
        names=names,
        variables=variables,
        made_before=start.plan.task.targets,
    )


def with_objects(typed: Mapping[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
    """Look up the options that name a variable. A missing Memory is made, but not bound."""
    given = dict(typed)
    for option, name in typed.items():
        if not isinstance(name, str):
            continue
        if option in _MODELS:
            found = variables.get(name)
            is_model = isinstance(found, Model) and not isinstance(found, type)
            given[option] = found if is_model else name
        elif option == "memory" and name.isidentifier():
            given[option] = variables.get(name, Memory())
        elif option == "evaluator":
            if name not in variables:
                hint = did_you_mean(name, variables)
                raise OptionError(f"--evaluator: `{name}` is not defined.{hint} Define it first.")
            given[option] = variables[name]
    return given
