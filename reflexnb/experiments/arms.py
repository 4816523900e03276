"""Arms: the named sets of options that an experiment compares."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.memory import DEFAULT_SIZE
from reflexnb.core.price import Price
from reflexnb.core.protocols import Model, model_name
from reflexnb.core.records import Role, Usage
from reflexnb.core.secrets import Secrets
from reflexnb.core.strategies import STRATEGIES
from reflexnb.kinds.parts.models import choose_models
from reflexnb.models.choice import default_model, identifying_url
from reflexnb.models.langchain import LangChainModel
from reflexnb.models.profile import profile_of
from reflexnb.reading.options import OPTIONS, checked
from reflexnb.reading.request import TaskRequest
from reflexnb.running.identity import KEYS

ONE_ATTEMPT = "one-attempt"
DEFAULT_ARMS = (ONE_ATTEMPT, "retry", "reflexion")
BUDGETS = ("max_cost", "max_calls", "max_time")

Strategies = str | Iterable[str | Mapping[str, Any]] | Mapping[str, Any]

_ROLE_OF_OPTION: dict[str, Role] = {"reflector_model": "reflector", "judge_model": "judge"}
_REFUSED = {
    "memory": "One memory for all tasks would make each result depend on their order. Use "
    "remember= to give every task the same lessons, or learn=True to pass lessons on.",
    "expect": "It belongs to one task. Give the tasks an `expect` column.",
}
_EXPERIMENT_OPTIONS = ("repeats", "seed", "limit", "concurrency", "max_time", "learn")
_USUAL_RECALL = 3


@dataclass(frozen=True, kw_only=True)
class Arm:
    name: str
    given: Mapping[str, Any]
    """The arm's options, with each model name replaced by a model object."""
    settings: Mapping[str, Any]
    """The options as JSON for reports, with the defaults that affect results filled in."""
    trials: int
    learns: bool
    """Whether its tasks recall what its earlier tasks taught."""
    model_reason: str
    """Why the default model was chosen. Empty if the user named a model."""
    price: Price | None
    labels: Mapping[str, str]
    """For each option that holds a model, a label that is unique to it in this experiment."""

    @property
    def models(self) -> list[Model]:
        return [self.given[option] for option in self.labels]

    @property
    def has_own_actor(self) -> bool:
        return not isinstance(self.given.get("actor", ""), str)

    def label_of(self, model: Model) -> str:
        return next(label for name, label in self.labels.items() if self.given[name] is model)

    def priced(self, usage: Usage) -> Usage:
        """`usage` at this arm's --price, so that a price given later applies to stored runs."""
        # With --escalate the usage mixes two models, and one price cannot cover both.
        is_mixed = "escalate" in self.given and usage.cost is not None
        price = None if is_mixed or usage.uncounted else self.price
        return replace(usage, cost=price.cost(usage)) if price else usage


def build_arms(
    strategies: Strategies | None, common: Mapping[str, Any], learn: bool = False
) -> tuple[Arm, ...]:
    """Build the arms from their own options and the `common` options of the experiment.

    A budget in `common` limits the whole experiment. A budget in an arm limits each of its runs.
    """
    built: dict[object, Model] = {}
    labels: dict[int, str] = {}
    arms = []
    for name, own in _options_by_arm(strategies, common).items():
        for option in own.keys() & set(_EXPERIMENT_OPTIONS):
            raise OptionError(
                f"Arm `{name}`: `{option}` is for the whole experiment. Move it out of the arm."
            )
        given = {n: v for n, v in common.items() if n not in BUDGETS} | own
        given = {option: value for option, value in given.items() if value is not None}
        _refuse_unsuitable(given)
        if "escalate" not in own and not STRATEGIES[checked(given).strategy].gets_unstuck:
            given.pop("escalate", None)  # A common --escalate skips arms that cannot use it.
        if learns := learn and _can_learn(given):
            given.setdefault("recall", _USUAL_RECALL)
        elif learn:
            given.pop("recall", None)  # It must not recall from the person's own library.
        models = _models({"max_cost": common.get("max_cost"), **given}, built)
        reason = "" if "model" in given else default_model()[1]
        given |= models
        for model in models.values():
            if id(model) not in labels:
                label = _label(model)
                duplicates = sum(other.partition("\n")[0] == label for other in labels.values())
                labels[id(model)] = f"{label}\n{duplicates}"
        given.pop("base_url", None)
        options = checked(given)
        given |= {option: getattr(options, option) for option in given if option != "price"}
        arms.append(
            Arm(
                name=name,
                given=given,
                settings=_settings(given) | ({"learn": True} if learns else {}),
                learns=learns,
                trials=options.trials,
                model_reason=reason,
                price=options.price,
                labels={option: labels[id(model)] for option, model in models.items()},
            )
        )
    if learn and not any(arm.learns for arm in arms):
        raise OptionError(
            "No arm can learn. That takes a strategy with a memory, such as reflexion, at least "
            "2 trials, and a `recall` other than 0. Add such an arm, or leave out `learn`."
        )
    return tuple(arms)


def _can_learn(given: Mapping[str, Any]) -> bool:
    options = checked(given)
    opts_out = "recall" in given and not options.recall
    return STRATEGIES[options.strategy].remembers and options.trials > 1 and not opts_out


def _options_by_arm(
    strategies: Strategies | None, common: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    if strategies is None:
        strategies = [common["strategy"]] if common.get("strategy") else DEFAULT_ARMS
    if isinstance(strategies, str):
        strategies = [word.strip() for word in strategies.split(",") if word.strip()]
    if isinstance(strategies, Mapping) or not isinstance(strategies, Iterable):
        strategies = [strategies]
    named: dict[str, dict[str, Any]] = {}
    for item in strategies:
        for name, own in item.items() if isinstance(item, Mapping) else [(item, item)]:
            if not isinstance(name, str) or not isinstance(own, str | Mapping):
                raise OptionError(
                    "`strategies` holds names, or names with options, as in "
                    '["retry", {"hot": {"strategy": "retry", "temperature": 1}}].'
                )
            if name in named:
                raise OptionError(f"Two arms are called `{name}`. Keep one, or rename one.")
            is_known = name in STRATEGIES or name == ONE_ATTEMPT
            named[name] = (
                _strategy(own)
                if isinstance(own, str)
                else {**(_strategy(name) if is_known else {}), **own}
            )
    if not named:
        raise OptionError(
            f"There is no strategy to run. Name some, as in {','.join(DEFAULT_ARMS)}."
        )
    return named


def _strategy(name: str) -> dict[str, Any]:
    if name == ONE_ATTEMPT:
        return {"strategy": "retry", "trials": 1}
    if name not in STRATEGIES:
        known = [ONE_ATTEMPT, *STRATEGIES]
        raise OptionError(
            f"`{name}` is not a strategy.{did_you_mean(name, known)} "
            f"Choose from {', '.join(known)}."
        )
    return {"strategy": name}


def _refuse_unsuitable(given: Mapping[str, Any]) -> None:
    for name in given:
        if name in _REFUSED or (name in OPTIONS and OPTIONS[name].cell_only):
            advice = _REFUSED.get(name, "Leave it out.")
            raise OptionError(f"`{name}` is not for experiments or their arms. {advice}")
    if checked(given).evaluator == "human":
        raise OptionError("An experiment cannot ask you for each verdict. Use checks or a judge.")


def _models(given: Mapping[str, Any], built: dict[object, Model]) -> dict[str, Model]:
    """Arms that name the same model get the same object, and so share its connections."""
    role_models = choose_models(TaskRequest(text="", given=given, variables={}))
    chosen = {"model": role_models.usual["actor"]}
    for option, role in _ROLE_OF_OPTION.items():
        chosen |= {option: role_models.usual[role]} if option in given else {}
    chosen |= {"escalate": role_models.stronger["actor"]} if role_models.stronger else {}
    models = {}
    for option, model in chosen.items():
        # A label fully describes a model that we built, but not a script or a user's object.
        is_ours = profile_of(model).backend in ("server", "local")
        own = model.chat if isinstance(model, LangChainModel) else model
        models[option] = built.setdefault(_label(model) if is_ours else id(own), model)
    return models


def _label(model: Model) -> str:
    """Identifies a model. Stored runs are keyed by a hash of this text, so it must not change."""
    url = identifying_url(model)
    extra = getattr(model, "extra_body", None) or None
    if isinstance(model, LangChainModel):
        extra = KEYS.of(model.chat)
    return json.dumps([model_name(model), url, extra], sort_keys=True, default=str)


def _settings(given: Mapping[str, Any]) -> dict[str, Any]:
    request = TaskRequest(text="", given=given, variables={})
    stored, options = request.stored_options(), request.options
    strategy = STRATEGIES[options.strategy]
    settings = {"strategy": options.strategy, "trials": options.trials, "model": stored["model"]}
    if strategy.remembers:
        usual = f"1 for code, else {DEFAULT_SIZE}" if strategy.as_published else DEFAULT_SIZE
        settings["memory_size"] = usual
    temperature = profile_of(given["model"]).temperature
    settings["temperature"] = "default" if temperature is None else temperature
    if extra := getattr(given["model"], "extra_body", None):
        settings["extra_body"] = extra
    settings |= stored
    plain: dict[str, Any] = json.loads(json.dumps(settings, default=str))
    return Secrets(os.environ).scrub(plain)
