"""A request: a task with its options and variables, as a cell or `solve()` gives them."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from reflexnb.core import libraries
from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.events import RunStarted
from reflexnb.core.memory import Memory
from reflexnb.core.protocols import Actor, Model, model_name, object_name
from reflexnb.reading.missing_inputs import require_inputs_of
from reflexnb.reading.options import OPTIONS, Options, checked
from reflexnb.sandbox.jobs import BEFORE

_NAME_A_VARIABLE = (
    "model", "reflector_model", "judge_model", "evaluator", "tools", "docs", "env", "actor",
    "reflector", "prompts", "start_from", "memory", "escalate", "schema",
)  # fmt: skip
_ALSO_PLAIN_TEXT = ("model", "reflector_model", "judge_model", "escalate", "docs", "env")
_NOT_CARRIED_OVER = ("remember", "memory", "trials")


@dataclass(frozen=True, kw_only=True)
class TaskRequest:
    text: str
    checks: str = ""
    repair: bool = False
    """If set, `text` is a failing cell and `checks` is its traceback."""
    given: Mapping[str, Any]
    """The options that were typed or passed, with objects in place of names."""
    names: Mapping[str, Any] = field(default_factory=dict)
    """The names that were typed for those objects."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """From %config, or from JupyterLab's settings."""
    default_model_reason: str = "from %config"
    variables: Mapping[str, Any]
    made_before: Collection[str] = ()
    first_line: int = 1

    @cached_property
    def options(self) -> Options:
        return checked({**self.defaults, **self.typed})

    @property
    def typed(self) -> dict[str, Any]:
        return {name: value for name, value in self.given.items() if value is not None}

    @property
    def as_typed(self) -> str:
        """All of the prose and code that the person wrote."""
        options = self.options
        return "\n".join([self.text, self.checks, options.judge or "", *options.remember])

    def stored_options(self) -> dict[str, Any]:
        """The options as JSON, with names in place of objects, so that the run can be resumed."""
        options, stored = self.options, {}
        for name in self.typed:
            value = getattr(options, name)
            if name in _NAME_A_VARIABLE and (name in self.names or name == "memory"):
                value = self.names.get(name)
            elif name in _NAME_A_VARIABLE:
                value = list(map(_label, value)) if name == "tools" else _label(value)
            elif name == "price":
                value = value.input, value.output
            if value is not None and not OPTIONS[name].cell_only:
                stored[name] = list(value) if isinstance(value, tuple) else value
        return stored

    def for_more(self, options: Mapping[str, Any]) -> "TaskRequest":
        """This request with `options` added, for continuing the run that it started."""
        kept = {name: v for name, v in self.given.items() if name not in _NOT_CARRIED_OVER}
        # The run's targets count as undefined, but its checks may call their older versions.
        older = {x + BEFORE: self.variables[x] for x in self.made_before if x in self.variables}
        return replace(self, given={**kept, **options}, variables={**older, **self.variables})


def request_from(
    start: RunStarted, variables: Mapping[str, Any], instead: Collection[str]
) -> TaskRequest:
    """Rebuild the request that started a stored run, without the options named in `instead`."""
    if start.plan.is_judged_by_examples:
        raise OptionError(
            "A prompt's run needs its examples. Call optimize_prompt again, with more `trials`, "
            "and it goes on from where it was."
        )
    require_inputs_of(start, variables)
    names = {n: v for n, v in start.options.items() if n in OPTIONS and n not in instead}
    return TaskRequest(
        text=start.text,
        checks=start.checks,
        repair=start.repair,
        given=with_objects(names, variables),
        names=names,
        variables=variables,
        made_before=start.plan.task.targets,
    )


def with_objects(typed: Mapping[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
    """Replace variable names in options with their values. A missing Memory is made, not bound."""
    given = dict(typed)
    for option, name in typed.items():
        if option == "tools":
            found = [_looked_up(option, each.strip(), variables) for each in name if each]
            given[option] = [x for each in found for x in (each if type(each) is list else [each])]
        elif option == "memory" and str(name).isidentifier():
            given[option] = variables.get(name, Memory())
        elif option in _NAME_A_VARIABLE and isinstance(name, str):
            given[option] = _looked_up(option, name, variables)
    return given


def _looked_up(option: str, name: str, variables: Mapping[str, Any]) -> Any:
    """The variable `name` if the option accepts its value, or else `name` as a built-in word."""
    value, takes = variables.get(name), OPTIONS[option].accepts
    is_word = option in _ALSO_PLAIN_TEXT or (
        takes(name) and not (option == "start_from" and name.isidentifier())
    )
    if option == "actor" and is_word and not isinstance(value, Actor):
        return name  # A function that happens to be called `code` does not replace --actor code.
    if name in variables and (takes(value) or not is_word):
        return name if isinstance(value, str) and is_word and option != "docs" else value
    if is_word:
        return name
    flag, wanted = OPTIONS[option].flag, OPTIONS[option].value_type.wanted
    hint = did_you_mean(name, [*variables, *wanted.replace(",", "").split()], 0.7)
    raise OptionError(f"{flag}: `{name}` is not defined.{hint} It takes {wanted}.")


def _label(value: Any) -> str:
    """The name to store for an object that was passed from Python."""
    if isinstance(value, str | os.PathLike):
        return str(value)
    if libraries.is_a(value, *libraries.TOOLS):
        return str(value.name)
    return model_name(value) if isinstance(value, Model) else object_name(value)
