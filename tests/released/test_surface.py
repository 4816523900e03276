"""All that release 0.1.0 let its users write still works. More may be added; nothing may change."""

import json
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import httpx2
import pytest

import reflexnb
from tests.support.classroom import Classroom

HERE = Path(__file__).parent
QUESTION = "What is 6 times 7?"


def is_kept(fact, released, today):
    """An argument or field that was required may gain a default. All else must be equal."""
    if fact.endswith(" requires"):
        return set(today) <= set(released)
    return today == released or released == "required"


def breaks(released, today):
    return {
        fact: {"released": value, "today": today.get(fact, "gone")}
        for fact, value in released.items()
        if fact not in today or not is_kept(fact, value, today[fact])
    }


def test_every_name_argument_field_option_and_command_is_kept():
    found = subprocess.run([sys.executable, HERE / "surface.py"], capture_output=True, text=True)
    assert found.returncode == 0, found.stderr[-3000:]
    released = json.loads((HERE / "surface.json").read_text("utf-8"))
    assert breaks(released, json.loads(found.stdout)) == {}


def test_only_additions_pass():
    released = {"load(run=)": "required", "load requires": ["run"], "solve(replay=)": "False"}
    added = {"load(run=)": "None", "load requires": [], "Run.checked": True}
    assert not breaks(released, released | added)
    changed = {"load requires": ["run", "folder"], "solve(replay=)": "True"}
    assert list(breaks(released, changed)) == list(released)


@pytest.mark.parametrize(
    ("variables", "key", "model"),
    [
        (["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"], "ANTHROPIC_API_KEY", "claude"),
        (["OPENAI_API_KEY", "OPENAI_BASE_URL"], "OPENAI_API_KEY", "gpt"),
        (["REFLEXNB_API_KEY", "REFLEXNB_BASE_URL", "REFLEXNB_MODEL"], "REFLEXNB_API_KEY", "mine"),
    ],
)
def test_variables_choose_the_model_its_server_and_its_key(
    provider, monkeypatch, variables, key, model
):
    monkeypatch.setenv("REFLEXNB_MODEL", "compatible:mine")
    for name in {*provider.environment, "REFLEXNB_MODEL"} - set(variables):
        monkeypatch.delenv(name)
    provider.script.append("Answer: 42")
    assert reflexnb.solve(QUESTION, expect="42").solved
    assert provider.requests[0]["model"].startswith(model)
    assert provider.environment[key] in str(provider.headers[0])


@pytest.mark.parametrize("model", ["compatible:mine", "ollama:mine", "mine"])
def test_base_url_names_the_server(provider, monkeypatch, model):
    monkeypatch.delenv("REFLEXNB_BASE_URL")
    provider.script.append("Answer: 42")
    assert reflexnb.solve(QUESTION, expect="42", model=model, base_url=f"{provider.url}/v1").solved


def test_reflexnb_home_moves_the_store(monkeypatch):
    monkeypatch.setenv("REFLEXNB_HOME", "elsewhere")
    run = reflexnb.solve(QUESTION, expect="42", model=reflexnb.ScriptedModel(["42"]))
    assert list(Path("elsewhere/runs").glob(f"*/*-{run.id}.jsonl"))


def command(line, *more):
    [program] = entry_points(group="console_scripts", name="reflexnb")
    return program.load()([*line.split(), *more])


def test_the_commands_take_their_flags_and_give_their_exit_codes(provider, capsys):
    provider.answer = lambda body: "Answer: 41"
    Path("quiz.csv").write_text(f"Q,A\n{QUESTION},41\n")
    line = (
        "experiment quiz.csv compatible:mine --strategies one-attempt --limit 1 --repeats 2 "
        "--seed 1 --concurrency 1 --columns task=Q,expect=A --csv out.csv --json --fresh "
        "--max-calls 9 --price 2,10"
    )
    assert command(line, "--arm", "hot --temperature 1") == 0
    arms = json.loads(capsys.readouterr().out)["strategies"]
    assert [arm["solved"] for arm in arms.values()] == [2, 2]
    assert len(Path("out.csv").read_text("utf-8").splitlines()) == 5

    Path("task.txt").write_text(QUESTION)
    assert command("solve task.txt --model compatible:mine --expect 42 --trials 1 --fresh") == 1
    assert command("show --notebook run.ipynb") == 0
    assert QUESTION in Path("run.ipynb").read_text("utf-8")
    assert command("show no-such-run") == 2


def test_serve_keeps_its_routes(provider):
    provider.script.append("Hello.")
    with Classroom(provider) as room, httpx2.Client(base_url=room.url, trust_env=False) as client:
        assert client.get("/models").status_code == 401
        client.headers["Authorization"] = f"Bearer {room.environment['REFLEXNB_API_KEY']}"
        [model] = client.get("/models").json()["data"]
        asked = {"model": model["id"], "messages": [{"role": "user", "content": "Hi"}]}
        assert "Hello." in client.post("/chat/completions", json=asked | {"stream": True}).text
