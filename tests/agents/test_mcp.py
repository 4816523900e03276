"""The tools of MCP servers, with the SDK's own server."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import reflexnb
from reflexnb import ReflexionError
from reflexnb.core.errors import OptionError
from reflexnb.running.identity import KEYS
from tests.support.kernel import Kernel
from tests.support.provider import MODELS, Stream
from tests.support.scripts import solve, until

SERVER = f'"{sys.executable}" shop.py'
TASK = {"task": "What do two teas cost?", "expect": "700"}


@pytest.fixture(autouse=True)
def script(own_folder_and_no_keys):
    shutil.copy(Path(__file__).parents[1] / "support/mcp_server.py", "shop.py")


def actions(*calls):
    return [f"Action: {call}" for call in calls]


def seen(run):
    return [step.observation for trial in run.trials for step in trial.trajectory.steps]


def servers_alive():
    """For each server that was ever started, whether it is still there."""
    return [psutil.pid_exists(int(pid)) for pid in Path("started").read_text().split()]


def test_one_server_serves_a_run_without_our_keys_and_a_replay_needs_none(monkeypatch, caplog):
    Path("shop.py").write_text(f"print('Open!', flush=True)\n{Path('shop.py').read_text()}")
    monkeypatch.setenv("OPENAI_API_KEY", "openai-key-0123456789")
    monkeypatch.setenv("MY_REGION", "north")
    first = actions("variable[OPENAI_API_KEY]", "variable[REGION]", "get_price[milk]", "Finish[0]")
    replies = *first, "Ask for tea.", *actions("get_price['tea', 2]", "Finish[700]")
    options = {**TASK, "mcp": f"REGION=$MY_REGION {SERVER}", "replay": True}
    run, prompts = solve(*replies, **options)
    key, region, failure, price = seen(run)
    assert (run.solved, key, region, price) == (True, "unset", "north", "700")
    assert failure.startswith("Error")
    assert "get_price[item, count: integer (optional)]: What some items cost" in prompts[0]
    assert "is not an MCP message" in run._repr_mimebundle_()["text/plain"]
    assert not caplog.records
    assert solve(**options)[0].replayed
    assert servers_alive() == [False]

    Path("shop.py").write_text("raise SystemExit('No shop today.')")
    with pytest.raises(ReflexionError, match=r"(?s)could not be started.*No shop today"):
        solve(**options)


def test_a_server_over_http_with_native_tool_calls(provider):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {"expect": "700", "model": MODELS[0], "mcp": f"http://127.0.0.1:{port}/mcp"}
    provider.script = [Stream(calls=[("get_price", {"item": "tea", "count": 2})]), "700"]
    with subprocess.Popen([sys.executable, "shop.py", str(port)]) as server:
        try:
            until(psutil.Process(server.pid).net_connections, 60)
            run = reflexnb.solve(TASK["task"], **options)
        finally:
            server.kill()
    assert (run.solved, seen(run)) == (True, ["700"])
    assert provider.requests[0]["tools"][0]["input_schema"]["required"] == ["item"]


def test_a_call_that_hangs_is_an_observation_and_a_server_that_dies_is_an_error(monkeypatch):
    class Impatient(reflexnb.ScriptedModel):
        async def complete(self, request):
            seconds = 60 if self.requests else 0.2
            monkeypatch.setattr("reflexnb.environments.mcp_servers.PATIENCE_SECONDS", seconds)
            return await super().complete(request)

    model = Impatient(actions("hang[]", "die[]"))
    with pytest.raises(ReflexionError, match=r"(?s)closed its connection.*Out of tea"):
        reflexnb.solve(TASK["task"], model=model, mcp=SERVER)
    assert "gave no answer within 0.2 s" in model.requests[1].messages[-1].content


def test_a_server_that_never_speaks_is_ended(monkeypatch):
    monkeypatch.setattr("reflexnb.environments.mcp_servers.PATIENCE_SECONDS", 0.3)
    before = set(psutil.Process().children())
    with pytest.raises(ReflexionError, match=r"did not list its tools within 0\.3 s"):
        solve(mcp="sleep 600", **TASK)
    assert set(psutil.Process().children()) <= before


def test_interrupt_ends_the_server():
    def interrupt():
        until(Path("hanging").exists, 60)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        solve(*actions("hang[]"), mcp=SERVER, **TASK)
    assert servers_alive() == [False]


def test_hundreds_of_tools_in_pages_are_all_offered(provider):
    def tool0():
        """The person's own."""

    provider.script = actions("tool299[]", "tool0_2[]", "Finish[700]")
    options = {"model": MODELS[1], "mcp": f"{SERVER} pages", "tools": [tool0]}
    run = reflexnb.solve(TASK["task"], expect="700", **options)
    assert seen(run) == ["This is tool299.", "This is tool0."]
    assert not provider.requests[0].get("tools")
    assert "There are 301 tools" in run._repr_mimebundle_()["text/plain"]


@pytest.mark.parametrize(
    ("server", "message"),
    [
        ("./no-such-server", "could not be started.*No such file"),
        ("shop.py", 'as in --mcp "python shop.py"'),
        ("localhost:8000/mcp", "a URL that begins with http://"),
        ("A=1", "names no program"),
        ("python 'shop.py", "never closed"),
        ("A=$NO_SUCH_VARIABLE python shop.py", "NO_SUCH_VARIABLE is not set"),
    ],
)
def test_a_bad_command_is_explained(server, message):
    with pytest.raises(ReflexionError, match=message):
        solve(mcp=server, **TASK)


def test_an_agents_own_server_counts_by_its_command_and_not_by_its_use():
    from agents.mcp import MCPServerStdio

    def server(*arguments):
        return MCPServerStdio({"command": sys.executable, "args": ["shop.py", *arguments]})

    used = server()
    used.invalidate_tools_cache()
    assert KEYS.of(used) == KEYS.of(server()) != KEYS.of(server("pages"))


def test_a_missing_extra_gives_the_pip_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp.client.client", None)
    with pytest.raises(OptionError, match=r"pip install '\.\[mcp\]'"):
        solve(mcp=SERVER, **TASK)


def test_a_client_that_a_notebook_opened_works_while_later_cells_wait():
    connect = """
import sys, mcp
how = mcp.StdioServerParameters(command=sys.executable, args=["shop.py"])
client = await mcp.Client(mcp.stdio_client(how, errlog=sys.__stderr__)).__aenter__()

async def get_price(item: str, count: int):
    result = await client.call_tool("get-price", {"item": item, "count": count})
    return result.content[0].text

order = []
"""
    with Kernel() as kernel:
        assert not kernel.run(connect).error
        kernel.script(*actions("get_price['tea', 2]", "Finish[700]") * 2)
        for name in ("get_price", "client"):  # As Run All does, send them without waiting.
            line = f"%%reflexion m --tools {name} --expect 700 --out run"
            kernel.client.execute(f"{line}\n{TASK['task']}", allow_stdin=False)
            kernel.client.execute("order.append(run.trials[0].trajectory.steps[0].observation)")
        assert kernel.value("order") == ["700", "700"]
        assert kernel.value("await get_price('tea', 1)") == "350"
