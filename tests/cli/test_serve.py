import contextlib
import ipaddress
import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil
import pytest

import reflexnb
from reflexnb.cli.main import main
from reflexnb.cli.serve import handout
from reflexnb.models.local import catalog, machine
from reflexnb.models.shared.key import class_key, key_file
from tests.support.scripts import CELL, until

TINY = f"local:{catalog.TINY.label}"
HI = {"messages": [{"role": "user", "content": "Hi"}]}
ENDLESS = HI | {"stream": True, "ignore_eos": True, "max_tokens": 4000}


@pytest.fixture(autouse=True)
def own_key_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@contextlib.contextmanager
def serving(*options):
    """The process, its model's process, and the settings that it printed."""
    command = [sys.executable, "-m", "reflexnb", "serve", TINY, "--port=0", *options]
    with Path("out").open("w") as out, Path("err").open("w") as err:
        process = subprocess.Popen(command, stdout=out, stderr=err)
    try:
        until(lambda: "Ctrl-C" in Path("err").read_text() or process.poll() is not None, 280)
        assert process.poll() is None, Path("err").read_text()
        [child] = psutil.Process(process.pid).children()
        yield process, child, dict(re.findall(r"export (\w+)=(.*)", Path("out").read_text()))
    finally:
        process.kill()
        process.wait()


@pytest.mark.real_model
def test_a_student_needs_only_what_is_printed(monkeypatch):
    monkeypatch.setenv("REFLEXNB_API_KEY", "the-teachers-paid-key-1")
    with serving("--slots=1") as (process, child, settings):
        assert "paid" not in Path("out").read_text() + Path("err").read_text()
        url = settings["REFLEXNB_BASE_URL"]
        assert url.startswith("http://127.0.0.1:")
        assert httpx2.post(f"{url}/chat/completions", json=HI).status_code == 401

        # If llama.cpp went on with a call that was given up, it would hold the slot for minutes.
        key = {"Authorization": f"Bearer {settings['REFLEXNB_API_KEY']}"}
        chat = f"{url}/chat/completions"
        with httpx2.stream("POST", chat, json=ENDLESS, headers=key, timeout=120) as reply:
            next(line for line in reply.iter_lines() if "content" in line)
        short = httpx2.post(chat, json=HI | {"max_tokens": 1}, headers=key, timeout=90)
        assert short.json()["usage"]["completion_tokens"] == 1

        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        run = reflexnb.solve(CELL, trials=1, max_tokens=8)
        assert run._state.model == "compatible:reflexnb/SmolLM2-360M"
        assert run.trials[0].trajectory.reply
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert not child.is_running()
        assert "Traceback" not in Path("err").read_text()


@pytest.mark.real_model
def test_each_slot_has_a_whole_context_and_sigterm_leaves_no_process():
    with serving("--slots=3", "--no-key") as (process, child, settings):
        assert "REFLEXNB_API_KEY" not in settings
        body = {"messages": [{"role": "user", "content": "1 " * 3000}], "stream": True}
        reply = httpx2.post(f"{settings['REFLEXNB_BASE_URL']}/chat/completions", json=body)
        error = json.loads(reply.text.rpartition("data: ")[2])["error"]
        assert error["n_ctx"] == catalog.TINY.context_tokens
        with httpx2.stream("POST", reply.url, json=ENDLESS, timeout=120):
            process.terminate()
            assert process.wait(60) == 0
        assert "Traceback" not in Path("err").read_text()
        assert not child.is_running()


@pytest.mark.real_model
def test_it_ends_with_an_error_when_its_model_is_killed():
    with serving("--slots=1") as (process, child, _):
        child.kill()
        assert process.wait(60) == 2
        assert "run out of memory" in Path("err").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["openai:gpt-6.2-sol"], "not a local model. Name local:Qwen"),
        (["--slots=0"], "from 1 to 64"),
        (["--port=70000"], "from 0 to 65535"),
        (["--host="], "--host is empty"),
        (["local:absent.gguf", "--port=0"], "There is no file"),
    ],
)
def test_bad_arguments_name_the_fix(arguments, message, capsys):
    assert main(["serve", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", f"--port={port}"]) == 2
    assert f"Port {port} is in use" in capsys.readouterr().err


def test_too_many_slots_for_the_memory_says_how_many_fit(capsys):
    with Path("big.gguf").open("wb") as sparse:
        sparse.truncate(int(machine.free_memory() * 0.7))
    assert main(["serve", "local:big.gguf", "--port=0", "--slots=64"]) == 2
    assert re.search(r"64 slots needs about .* Use --slots \d+", capsys.readouterr().err)


def test_a_missing_extra_is_named():
    without_packages = [sys.executable, "-S", "-m", "reflexnb", "serve", "--port=0"]
    source = {"PYTHONPATH": str(Path(reflexnb.__file__).parents[1])}
    ended = subprocess.run(without_packages, env=os.environ | source, capture_output=True)
    assert ended.returncode == 2
    assert b"pip install '.[local]'" in ended.stderr


def test_the_key_is_private_and_lasts_until_its_file_is_deleted():
    first = class_key()
    assert (class_key(), key_file().stat().st_mode & 0o077) == (first, 0)
    key_file().write_text("")
    with pytest.raises(reflexnb.ReflexionError, match="Delete it"):
        class_key()
    key_file().unlink()
    assert class_key() != first


def test_the_cell_and_the_shell_lines_set_the_same(monkeypatch):
    printed = handout("::1", 80, "reflexnb/Zoë's model", "k1")
    shell, cell = (part.replace("    ", "") for part in printed.split("\n\n")[1::2])
    names = ("REFLEXNB_BASE_URL", "REFLEXNB_API_KEY", "REFLEXNB_MODEL")
    echoed = subprocess.check_output(["sh", "-c", f"{shell}\nprintenv {' '.join(names)}"])
    monkeypatch.setattr(os, "environ", {})
    exec(cell, {})
    wanted = ["http://[::1]:80/v1", "k1", "compatible:reflexnb/Zoë's model"]
    assert echoed.decode().splitlines() == [os.environ[name] for name in names] == wanted


def test_students_are_given_an_address_that_they_can_type():
    host = re.search(r"http://(.*):80", handout("0.0.0.0", 80, "m", "k"))[1]
    assert host == "localhost" or not ipaddress.ip_address(host).is_unspecified
