"""Chooses a run's models and roles from its options."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from reflexnb.actors.code import CodeActor
from reflexnb.actors.direct import DirectActor
from reflexnb.api.options import Options
from reflexnb.api.order import Order
from reflexnb.api.reading.task import Reading
from reflexnb.core.errors import OptionError, TaskError, did_you_mean
from reflexnb.core.log import Log
from reflexnb.core.prompts import Ask
from reflexnb.core.protocols import Actor, Evaluator, Model, Reflector
from reflexnb.core.records import Plan, Role, Usage
from reflexnb.evaluators.checks import SOURCE, CheckEvaluator
from reflexnb.evaluators.function import OwnEvaluator
from reflexnb.evaluators.panel import Panel
from reflexnb.models import choice
from reflexnb.models.budget import Budget
from reflexnb.models.hosted import given
from reflexnb.models.metering import Meter
from reflexnb.models.prices import cost_of
from reflexnb.models.scripted import ScriptedModel
from reflexnb.reflectors.verbal import VerbalReflector
from reflexnb.sandbox import levels
from reflexnb.sandbox.jobs import SandboxError

OnCaller = Callable[[Callable[[], Any]], Awaitable[Any]]


@dataclass(frozen=True, kw_only=True)
class Wiring:
    plan: Plan
    actor: Actor
    evaluator: Evaluator
    reflector: Reflector
    checks: CheckEvaluator | None
    models: Mapping[Role, Model]
    budget: Budget


def wire(
    order: Order,
    reading: Reading,
    log: Log,
    on_caller: OnCaller,
    before_call: Callable[[Model], Awaitable[None]],
) -> Wiring:
    options = order.options
    models, reason = _models(order)
    budget = Budget(
        max_cost=options.max_cost, max_calls=options.max_calls, max_time=options.max_time
    )
    settings = given(
        temperature=options.temperature, effort=options.effort, max_tokens=options.max_tokens
    )

    def ask(role: Role) -> Ask:
        return Meter(
            model=models[role],
            role=role,
            log=log,
            budget=budget,
            price=options.price,
            settings=settings,
            before_call=before_call,
        ).ask

    judges: dict[str, Evaluator] = {}
    checks = None
    if reading.visible.labels or reading.hidden.labels:
        checks = CheckEvaluator(
            visible=reading.visible,
            hidden=reading.hidden,
            log=log,
            timeout=options.check_timeout,
            in_process=on_caller if options.sandbox == "off" else None,
        )
        judges |= {SOURCE: checks} if reading.visible.labels else {}
    if options.evaluator:
        own = OwnEvaluator(options.evaluator, on_caller)
        judges[own.source] = own
    if not judges:
        raise TaskError(
            "Nothing would judge the attempts. Add a visible check, such as `assert f(2) == 4`, "
            "or pass --evaluator with a function of your own."
        )
    sandbox, warnings = _sandbox(options) if checks else ("", ())
    is_code = reading.task.kind == "code"
    return Wiring(
        plan=Plan(
            task=reading.task,
            model=choice.name_of(models["actor"]),
            model_reason=reason,
            trials=options.trials,
            judge=" and ".join(judges),
            sandbox=sandbox,
            hidden_checks=len(reading.hidden.labels),
            notes=(*reading.notes, *warnings),
        ),
        actor=CodeActor(ask("actor"), reading.imports, reading.stub)
        if is_code
        else DirectActor(ask("actor")),
        evaluator=Panel(tuple(judges.values())),
        reflector=VerbalReflector(ask("reflector")),
        checks=checks,
        models=models,
        budget=budget,
    )


def _models(order: Order) -> tuple[dict[Role, Model], str]:
    options = order.options
    if options.model:
        actor, reason = options.model, "you named it" if "model" in order.typed else "from %config"
    else:
        actor, reason = choice.default_model()
    wanted = [actor, options.reflector_model or actor]
    served = [each for each in wanted if isinstance(each, str) and choice.takes_url(each)]

    def build(each: str | Model) -> Model:
        if not isinstance(each, str):
            return each
        models = [
            name for name, value in order.variables.items() if hasattr(type(value), "complete")
        ]
        if each.isidentifier() and each != "local" and (hint := did_you_mean(each, models, 0.8)):
            raise OptionError(f"There is no model called `{each}`.{hint}")
        # A URL that was typed for a model that cannot use it is an error; a default is not.
        refused = not served and "base_url" in order.typed
        return choice.model(each, base_url=options.base_url if each in served or refused else None)

    first = build(actor)
    models: dict[Role, Model] = {"actor": first, "reflector": first}
    if options.reflector_model:
        models["reflector"] = build(options.reflector_model)
    for name in map(choice.name_of, models.values() if options.max_cost else ()):
        if cost_of(name, Usage(), options.price) is None:
            raise OptionError(
                f"--max-cost cannot be kept, because the price of {name} is unknown. Give it, in "
                "dollars per million tokens, with --price IN,OUT."
            )
    return models, "replies written in advance" if isinstance(first, ScriptedModel) else reason


def _sandbox(options: Options) -> tuple[str, tuple[str, ...]]:
    """The label for the view, and any warning."""
    if options.sandbox == "off":
        return "sandbox off", ("Code runs in this process, with no isolation and no time limit.",)
    try:
        level = levels.strongest()
    except SandboxError as error:
        raise TaskError(str(error)) from None
    remedy = "Full isolation needs Linux, with bubblewrap installed and user namespaces allowed."
    if options.sandbox == "strict" and level != "full":
        raise TaskError(f"--sandbox strict: code here would be {levels.LABELS[level]}. {remedy}")
    warning = f"Checked code can reach your files and the network on this machine. {remedy}"
    return levels.LABELS[level], (warning,) if level == "limits" else ()
