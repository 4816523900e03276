"""The agents, models and tools of LangChain, the OpenAI Agents SDK and Pydantic AI."""

import asyncio
import json
import threading
from pathlib import Path

import pytest

import reflexnb
from reflexnb import ReflexionError, ScriptedModel
from reflexnb.core import commands
from reflexnb.core import events as e
from reflexnb.core.errors import OptionError
from reflexnb.reading.request import TaskRequest, with_objects
from reflexnb.running.identity import KEYS
from reflexnb.running.loop_thread import LoopThread
from reflexnb.running.runner import Runner
from tests.support.agents import LESSON, SOURCES, TASK, defined
from tests.support.provider import Status
from tests.support.scripts import solve, until

each_library = pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)


def run_agent(agent, **options):
    return solve(LESSON, task=TASK, expect="3.5", actor=agent, **options)


@each_library
def test_an_agent_fails_is_reflected_on_and_passes(source):
    cell = defined(source)
    run, [to_reflector] = run_agent(cell["agent"], price=(1, 10))
    assert (run.checked, [each.trajectory.answer for each in run.trials]) == (True, ["350", "3.5"])
    [taken] = run.trials[0].trajectory.steps
    assert json.loads(taken.action[6:-1]) == {"item": "tea"}
    assert (taken.thought, taken.observation) == ("Let me look.", "350")
    assert "Observation: 350" in to_reflector
    first, second = cell["heard"]
    assert first == "You work in a shop."
    assert second.startswith(first)
    assert second.endswith(LESSON)
    spent = run.usage_by_role["actor"]
    assert (spent.calls, spent.tokens, spent.uncounted) == (4, 440, False)
    assert spent.cost == pytest.approx(800 / 1e6)
    assert reflexnb.load(run.id).trials == run.trials


@each_library
def test_an_agent_replays_until_it_is_edited(source):
    def is_replayed(text):
        return run_agent(defined(text)["agent"], replay=True)[0].replayed

    assert [is_replayed(source), is_replayed(source)] == [False, True]
    unused, used = defined(source)["agent"], defined(source)["agent"]
    run_agent(used)
    assert KEYS.of(used) == KEYS.of(unused)
    edits = {
        "in a shop": "in a café",
        "first-model": "second-model",
        "An item's price": "What it costs",
        '"tea": 350': '"tea": 350, "milk": 90',
    }
    for old, new in edits.items():
        assert not is_replayed(source.replace(old, new)), new


def test_a_pydantic_agent_that_has_named_itself_still_replays():
    source = SOURCES["pydantic-ai"]
    used = defined(f"{source}\nimport asyncio\nasync def ask(): await agent.run('Tea?')")
    asyncio.run(used["ask"]())
    assert used["agent"].name == "agent"
    assert KEYS.of(used["agent"]) == KEYS.of(defined(source)["agent"])


@each_library
def test_a_tool_call_is_shown_while_it_runs_and_stop_ends_the_agent(source):
    cell, released, ended = defined(source), threading.Event(), threading.Event()
    thread, given = LoopThread(), {"actor": cell["agent"], "model": ScriptedModel([])}
    request = TaskRequest(text=TASK, given={**given, "expect": "3.5"}, variables={})
    runner = Runner(request, thread.on_caller)

    def hook():
        until(lambda: runner.log.state.episode.begun)
        thread.soon(lambda: runner.steering.send(commands.Stop()))
        released.wait(30)
        ended.set()

    cell["hook"] = hook
    runner.run_on(thread)
    assert not ended.is_set()
    released.set()
    assert ended.wait(30)
    last = [type(event) for event in runner.log.events[-3:]]
    assert last == [e.ModelReplied, e.ActionBegun, e.RunEnded]
    assert (runner.log.state.status, cell["heard"]) == ("stopped", [])


@each_library
def test_limits_stop_an_agent_between_its_calls(source):
    cell = defined(source)
    run, _ = run_agent(cell["agent"], max_calls=1)
    assert (run.status, run.usage.calls, run.usage.cost) == ("stopped", 1, None)
    run.memory.append(LESSON)
    assert (run.resume(max_calls=9).solved, len(run.trials)) == (True, 1)
    run, _ = run_agent(cell["agent"], max_steps=1, trials=1)
    assert run.trials[0].verdict.feedback == "It used all 1 steps without finishing."
    with pytest.raises(OptionError, match=r"price of \S*first-model is unknown"):
        run_agent(cell["agent"], max_cost=1)


def test_an_experiment_counts_an_agents_calls():
    agent = defined(SOURCES["pydantic-ai"])["agent"]
    options = {"actor": agent, "model": ScriptedModel([LESSON]), "strategies": "reflexion"}
    result = reflexnb.experiment([{"task": TASK, "expect": "3.5"}], **options)
    arm = result.to_dict()["strategies"]["reflexion"]
    assert (arm["solved"], arm["calls"], result.usage.calls) == (1, 5, 5)


def test_a_graph_with_a_state_of_its_own():
    cell = defined("""
from typing import TypedDict
from langgraph.graph import START, StateGraph

def graph_of(**keys):
    builder = StateGraph(TypedDict("State", keys))
    builder.add_node("reply", lambda state: {"answer": 3.5 if state["memory"] else 350})
    return builder.add_edge(START, "reply")
""")
    builder = cell["graph_of"](task=str, memory=list, answer=float)
    run, _ = run_agent(builder.compile())
    assert (run.solved, len(run.trials), run.usage.uncounted) == (True, 2, True)
    with pytest.raises(OptionError, match="not compiled"):
        run_agent(builder)
    with pytest.raises(ReflexionError, match="state needs `messages`"):
        run_agent(cell["graph_of"](question=str).compile())


def test_a_langchain_chat_model_in_a_variable_is_the_model(provider):
    from langchain_openai import ChatOpenAI

    def ask(temperature):
        url = f"{provider.url}/v1"
        llm = ChatOpenAI(model="gpt-4o", base_url=url, temperature=temperature, stream_usage=True)
        options = with_objects({"model": "llm"}, {"llm": llm})
        return reflexnb.solve("Capital of France?", expect="Paris", replay=True, **options)

    provider.script = ["Answer: Lyon", "It is on the Seine.", "Answer: Paris", "Answer: Paris"]
    run = ask(0.2)
    assert (run.solved, run.usage.calls, run.usage.tokens) == (True, 3, 450)
    assert run.usage.cost > 0
    assert {(body["model"], body["temperature"]) for body in provider.requests} == {("gpt-4o", 0.2)}
    assert "on the Seine" in provider.prompts[2]
    assert (ask(0.2).replayed, ask(0.7).replayed) == (True, False)


def test_an_image_reaches_a_langchain_model_and_an_agent_is_said_to_miss_it(provider):
    from langchain_openai import ChatOpenAI
    from PIL import Image

    task = {"task": "What colour is {photo}?", "variables": {"photo": Image.new("RGB", (8, 8))}}
    provider.script = ["Answer: black"]
    llm = ChatOpenAI(model="gpt-4o", base_url=f"{provider.url}/v1")
    assert reflexnb.solve(model=llm, expect="black", **task).solved
    _, image, _ = provider.requests[0]["messages"][-1]["content"]
    assert image["image_url"]["url"].startswith("data:image/")
    run, _ = solve(actor=lambda task, memory: "black", expect="black", **task)
    assert run._repr_mimebundle_()["text/plain"].count("Your own actor is given") == 1


def test_a_key_inside_an_agent_is_masked_when_the_provider_quotes_it(provider):
    key = "0f3a9c77b2e14d58"
    provider.answer = lambda body: Status(401, f"The key {key} is wrong")
    source = """
from agents import Agent, OpenAIChatCompletionsModel
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from openai import AsyncOpenAI

llm = ChatOpenAI(model="gpt-4o", api_key=settings.pop())
builder = StateGraph(MessagesState).add_node("ask", lambda state: llm.invoke(state["messages"]))
graph = builder.add_edge(START, "ask").compile()
client = AsyncOpenAI(api_key=settings.pop())
agent = Agent("Clerk", model=OpenAIChatCompletionsModel("gpt-4o", client))
"""
    cell = defined(source, settings=[key, key])
    for given in ({"actor": cell["graph"]}, {"actor": cell["agent"]}, {"model": cell["llm"]}):
        with pytest.raises(ReflexionError, match=r"The key \[secret\] is wrong"):
            reflexnb.solve(TASK, expect="3.5", **{"model": ScriptedModel([]), **given})
    journals = [path.read_text() for path in Path().rglob("*.jsonl")]
    assert [key in text for text in journals] == [False] * 3


def library_tools(function):
    import agents
    import langchain_core.tools
    import pydantic_ai

    makers = langchain_core.tools.tool, agents.function_tool, pydantic_ai.Tool
    return [make(function) for make in makers]


def convert(amount: int, unit: str = "m") -> str:
    """Write an amount with its unit."""
    return f"{amount + 1} {unit}"


async def convert_later(amount: int, unit: str = "m") -> str:
    """Write an amount with its unit."""
    await asyncio.sleep(0)
    return convert(amount, unit)


@pytest.mark.parametrize("function", [convert, convert_later])
def test_the_tools_of_each_library(function):
    name = function.__name__
    typed = ["1", '2, "km"', '{"amount": 3, "unit": "ft"}', "many"]
    replies = [*(f"Action: {name}[{each}]" for each in typed), "Action: Finish[4]"]
    for tool in library_tools(function):
        run, prompts = solve(*replies, task="How far?", expect="4", tools=[tool])
        *seen, refusal = [step.observation for step in run.trials[0].trajectory.steps]
        assert seen == ["2 m", "3 km", "4 ft"]
        assert "error" in refusal.lower()
        assert f"{name}[amount: integer, unit (optional)]: Write an amount" in prompts[0]


def test_a_tools_nested_and_optional_parameters():
    from pydantic import BaseModel

    class Line(BaseModel):
        item: str
        extras: list["Line"] = []

    def order(postcode: str | None = None, line: Line | None = None) -> str:
        """Place an order."""
        return repr(postcode)

    replies = "Action: order[12345]", "Action: Finish[4]"
    run, prompts = solve(*replies, task="Order.", expect="4", tools=library_tools(order)[2:])
    assert run.trials[0].trajectory.steps[0].observation == "'12345'"
    usage = (
        "order[postcode (optional), line: {item, extras: array of object (optional)} (optional)]"
    )
    assert usage in prompts[0]


def test_a_tool_that_needs_approval_is_refused():
    import agents
    import pydantic_ai

    guarded = agents.function_tool(convert, needs_approval=True)
    for tool in (guarded, pydantic_ai.Tool(convert, requires_approval=True)):
        with pytest.raises(OptionError, match="Give that agent as --actor"):
            solve(task="How far?", tools=[tool])
