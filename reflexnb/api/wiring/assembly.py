"""Reads an order's task, and puts its models and roles together."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass

from reflexnb.api.order import Order
from reflexnb.api.reading.kinds import read_order
from reflexnb.api.reading.task import Reading
from reflexnb.api.venue import Venue
from reflexnb.api.wiring.acting import choose_actor
from reflexnb.api.wiring.bench import Bench
from reflexnb.api.wiring.judging import Judges, choose_judges, sandbox_in_words
from reflexnb.api.wiring.models import Cast, choose_models
from reflexnb.api.wiring.revising import REVISING
from reflexnb.api.wiring.templates import own_prompts
from reflexnb.core.examples import Examples
from reflexnb.core.prompts import Ask
from reflexnb.core.protocols import Actor, Evaluator, Model, Reflector
from reflexnb.core.records import Plan, Role
from reflexnb.core.steering import Steering
from reflexnb.core.tools import OnCaller
from reflexnb.environments.documents import Documents, load_documents
from reflexnb.evaluators.panel import Panel
from reflexnb.models.budget import Budget
from reflexnb.models.choice import name_of
from reflexnb.models.hosted import given
from reflexnb.models.line import Line
from reflexnb.models.metering import Meter
from reflexnb.reflectors.own import OwnReflector
from reflexnb.reflectors.verbal import VerbalReflector


@dataclass(frozen=True, kw_only=True)
class Wiring:
    plan: Plan
    reading: Reading
    documents: Documents | None
    actor: Actor
    evaluator: Evaluator
    reflector: Reflector
    judges: Judges
    cast: Cast
    budget: Budget
    closing: ExitStack


def wire(
    order: Order,
    steering: Steering,
    on_caller: OnCaller,
    before_call: Callable[[Model], Awaitable[None]],
    venue: Venue | None = None,
) -> Wiring:
    options = order.options
    reading = (venue and venue.reading) or read_order(order, steering.log.secrets)
    if venue:  # Reading it here would have done this.
        steering.log.secrets.learn_from(f"{order.text}\n{order.checks}")
    cast = choose_models(order)
    prompts = own_prompts(
        REVISING if isinstance(options.evaluator, Examples) else options.prompts or {}
    )
    documents = None if options.docs is None else load_documents(options.docs)
    budget = Budget(
        max_cost=options.max_cost, max_calls=options.max_calls, max_time=options.max_time
    )

    def ask_in_our_words(role: Role) -> Ask:
        return Meter(
            model=cast.usual[role],
            stronger=cast.stronger.get(role),
            role=role,
            log=steering.log,
            budget=budget,
            price=options.price,
            settings=given(
                temperature=options.temperature,
                effort=options.effort,
                max_tokens=options.max_tokens,
            ),
            before_call=before_call,
            line=venue.line if venue else Line(),
        ).ask

    def ask(role: Role) -> Ask:
        ours = ask_in_our_words(role)
        return prompts[role].around(ours) if role in prompts else ours

    bench = Bench(
        options=options,
        reading=reading,
        steering=steering,
        on_caller=on_caller,
        ask=ask,
        ask_in_our_words=ask_in_our_words,
        closing=ExitStack(),
        sandboxes=venue.sandboxes if venue else None,
    )
    judges = choose_judges(bench)
    sandbox, warnings = sandbox_in_words(options) if judges.checks else ("", ())
    own_reflector = options.reflector and OwnReflector(options.reflector, on_caller)
    return Wiring(
        plan=Plan(
            task=reading.task,
            model=name_of(cast.usual["actor"]),
            model_reason=cast.reason,
            trials=options.trials,
            judge=" and ".join(judges.by_name),
            strategy=options.strategy,
            breadth=options.breadth,
            sandbox=sandbox,
            hidden_checks=len(reading.hidden.labels),
            notes=(*reading.notes, *warnings),
        ),
        reading=reading,
        documents=documents,
        actor=choose_actor(bench, documents, cast.native_tools),
        evaluator=Panel(tuple(judges.by_name.values())),
        reflector=own_reflector or VerbalReflector(ask("reflector")),
        judges=judges,
        cast=cast,
        budget=budget,
        closing=bench.closing,
    )
