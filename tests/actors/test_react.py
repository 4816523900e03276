import asyncio
import json
import re
import sqlite3
from pathlib import Path

import pytest

import reflexnb
from reflexnb import ScriptedModel
from reflexnb.actors.moves import read_call, read_command
from tests.support.provider import MODELS, SEALED, Stream
from tests.support.scripts import CELL, RIGHT, solve


def add(a: int, b: int = 1) -> int:
    """Add two numbers."""
    return a + b


async def shout(text: str):
    await asyncio.sleep(0)
    print("shouting")
    return text.upper()


def observed(*actions, tools=(add, shout)):
    run, _ = solve(*actions, "Action: Finish[x]", task="Go.", tools=list(tools), expect="x")
    assert run.solved
    return [step.observation for step in run.trials[0].trajectory.steps]


@pytest.mark.parametrize(
    "reply",
    [
        "Action: add[2, 3]",
        "Thought 1: I will add.\nAction 1: add[2, 3]\nObservation 1: 9\nAction 2: Finish[9]",
        "**Action:** `Add(2, b=3)`",
        'Action: add\nAction Input: {"a": 2, "b": "3"}',
        'I will call add({"a": 4}) now.',
        '```json\n{"name": "add", "arguments": {"a": 2, "b": 3}}\n```',
        "Action: add 4",
    ],
)
def test_the_text_form_is_tolerant(reply):
    assert observed(reply) == ["5"]


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("a, b (c) [d]", "A, B (C) [D]"),
        ('"a]b"', "A]B"),
        ("007", "007"),
        ("it's", "IT'S"),
        ("text='a'", "A"),
    ],
)
def test_text_arguments_arrive_whole(typed, text):
    assert observed(f"Action: shout[{typed}]") == [text]


def test_mistakes_and_exceptions_are_observations():
    def broken():
        raise KeyError("gone")

    replies = "Hmm.", "Action: ad[1]", "Action: add[two]", "Action: add[]", "Action: broken[]"
    seen = observed(*replies, tools=(add, broken))
    assert "Action: tool[arguments]" in seen[0]
    assert "Did you mean add?" in seen[1]
    assert all("Call it as add[a: int, b: int (optional)]" in text for text in seen[2:4])
    assert seen[4] == "KeyError: 'gone'"


def test_a_tool_can_use_the_callers_connection_and_its_prints_stay_in_the_trial(capfd):
    connection = sqlite3.connect(":memory:")

    def query(sql):
        print("querying")
        return connection.execute(sql).fetchone()[0]

    replies = "Action: query[select max(1, 2)]", "Action: shout[a]", "Answer: 2"
    run, prompts = solve(*replies, task="Go.", tools=[query, shout], expect=2)
    assert "Observation: 2" in prompts[1]
    assert (run.trials[0].trajectory.output, capfd.readouterr().out) == ("querying\nshouting", "")


def test_tools_can_serve_a_coding_task():
    assert solve("Action: add[1]", RIGHT, task=CELL, tools=[add])[0].solved


@pytest.mark.parametrize("name", MODELS[:2])
def test_native_calls_return_the_providers_own_reply_untouched(provider, name):
    provider.script = [
        Stream("First.", calls=[("add", {"a": 2, "b": 3}), ("shout", {"text": "é"})]),
        Stream("", calls=[("Finish", {"answer": "5"})]),
    ]
    run = reflexnb.solve("Add.", model=name, tools=[add, shout], expect=5)
    first, second = provider.requests
    assert run.solved
    assert [step.observation for step in run.trials[0].trajectory.steps] == ["5", "É"]
    assert [tool["name"] for tool in first["tools"]] == ["add", "shout", "Finish"]
    assert '"required": ["a"]' in json.dumps(first["tools"][0])
    assert "Thought" not in json.dumps(first)
    assert "tool_choice" not in first
    history = "messages" if "messages" in first else "input"
    assert second[history][:1] == first[history]
    assert SEALED in json.dumps(second)
    assert json.dumps(second).count('"call_3"') == 2


@pytest.mark.parametrize("name", MODELS[:2])
def test_with_native_calls_plain_text_is_the_answer_and_a_world_takes_commands(provider, name):
    provider.script = ["Five"]
    assert reflexnb.solve("Add.", model=name, tools=[add], expect="five").solved
    provider.script = [Stream("", calls=[("act", {"command": "inventory"})]), "No call."]
    run = reflexnb.solve("", model=name, env="household", max_steps=2, trials=1)
    first, second = run.trials[0].trajectory.steps
    assert (first.action, "no action" in second.observation) == ("inventory", True)


def test_old_observations_are_clipped_first_and_the_journal_stays_linear():
    def page(n: int):
        return f"page {n} " + "word " * 400

    model = ScriptedModel([*(f"Action: page[{n}]" for n in range(25)), "Answer: x"])
    model.context_tokens = 3000
    reflexnb.solve("THE TASK", model=model, tools=[page], expect="x", remember="MINE")
    last = "\n".join(message.content for message in model.requests[-1].messages)
    assert len(last) < 3 * 3000
    assert all(part in last for part in ("THE TASK", "MINE", page(24).strip(), "clipped"))

    def journal_size(steps):
        run, _ = solve(
            *(f"add[{n}]" for n in range(steps)),
            task="Go.",
            tools=[add],
            expect=1,
            trials=1,
            max_steps=steps,
        )
        return next(Path().rglob(f"*{run.id}.jsonl")).stat().st_size

    assert journal_size(100) < 11 * journal_size(10)


def test_a_call_that_may_have_run_is_never_repeated_and_finished_ones_are_replayed():
    sent = []

    def send(text):
        sent.append(text)
        if text == "two":
            raise KeyboardInterrupt
        return "Sent."

    options = {"task": "Go.", "tools": [send], "expect": "x", "replay": True}
    with pytest.raises(KeyboardInterrupt):
        solve("Action: send[one]", "Action: send[two]", **options)
    run, [prompt] = solve("Answer: x", **options)
    assert (run.solved, sent) == (True, ["one", "two"])
    assert "may or may not have taken effect" in prompt
    assert "send[two] was cut off and may have run" in run._repr_mimebundle_()["text/plain"]


def test_the_parser_reads_every_recorded_action(data):
    text = (data / "recorded/hotpotqa-react.txt").read_text("utf-8")
    actions = re.findall(r"^Action \d+: .*$", text, re.MULTILINE)
    calls = [read_call(action, ["Search", "Lookup"])[1] for action in actions]
    assert len(calls) == 1896
    assert [
        a for a, call in zip(actions, calls, strict=True) if not call or str(call) not in a
    ] == []
    assert sum(call.name not in ("Search", "Lookup", "Finish") for call in calls) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "go to desk",
        "> go to desk",
        "Thought: Hm.\ngo to desk",
        "Hm.\nAction: `go to desk`\nAction: no",
    ],
)
def test_a_worlds_command_is_one_line(reply):
    assert read_command(reply)[1] == "go to desk"
