"""A newcomer's first cell: on the versions that Colab pins, and with no model on disk."""

import json
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import nbformat
import pexpect
import pytest

from reflexnb.cli.course import copy_course
from tests.support.hub import loopback_hub
from tests.support.kernel import Kernel, colab_kernel
from tests.support.scripts import CELL, RIGHT, WRONG


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    """The files that were asked of a loopback hub, which lists one model and serves nothing."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if "/resolve/" in self.path:
                asked.append(self.path)
            self.send_response(200 if "/tree/" in self.path else 403)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            file = {"type": "file", "path": "m-Q4_K_M.gguf", "size": 4_700_000_000, "oid": "1"}
            self.wfile.write(json.dumps([file]).encode())

        def log_message(self, *_):
            pass

    with loopback_hub(Handler, monkeypatch, tmp_path):
        yield asked


@pytest.fixture
def colab(downloads):
    with colab_kernel() as kernel:
        yield kernel


def test_on_colabs_versions_a_cell_works_and_asks_before_a_download(colab, downloads):
    kernel = colab
    kernel.script(WRONG, "A lesson.", RIGHT)
    assert not kernel.run(f"%%reflexion m\n{CELL}").error
    assert kernel.value("double(21)") == 42
    assert "%%reflexion --max-cost" in kernel.complete("%%reflexion --max-co")
    assert "%%reflexion local:Qwen2.5-Coder-1.5B" in kernel.complete("%%reflexion local:Qw")

    cell = f"%%reflexion local:some/model\n{CELL}"
    kernel.run("import reflexnb.notebook.live_output as o; o.HELLO_SECONDS = 0")
    kernel.run(cell, answers=(answers := ["n"]))
    assert not answers
    refused = kernel.run(f"reflexnb.solve({CELL!r}, model='local')", answers=["n"])
    assert "Qwen2.5-Coder-1.5B was not downloaded" in refused.error
    assert not downloads
    assert "did not serve some/model" in kernel.run(cell).error  # Nobody is there to ask.
    assert downloads


def test_a_terminal_is_told_each_size_before_a_download(downloads):
    Path("first.py").write_text(
        f"import reflexnb\nfor name in ('local', 'local:some/model'):\n"
        f"    try: reflexnb.solve({CELL!r}, model=name)\n"
        "    except reflexnb.ReflexionError as error: print(error)\n"
    )
    with pexpect.spawn(sys.executable, ["first.py"], encoding="utf-8", timeout=60) as terminal:
        terminal.expect(r"\(1.1 GB\) or, if the hub refuses it, .*SmolLM2-1.7B \(3.4 GB\).*N\]")
        terminal.sendline("")
        terminal.expect_exact("This downloads model (4.7 GB), once only. Go on? [y/N]")
    assert not downloads


@pytest.mark.parametrize(
    "arguments",
    [
        ["serve", "local:some/model", "--port", "0"],
        ["experiment", "tasks.csv", "local:some/model", "--concurrency", "3"],
    ],
    ids=["serve", "experiment"],
)
def test_a_command_asks_once_and_a_no_downloads_nothing(arguments, downloads):
    Path("tasks.csv").write_text("task,expect\nIs it so?,yes\nAnd now?,no\nAnd then?,no\n")
    command = ["-m", "reflexnb", *arguments]
    with pexpect.spawn(sys.executable, command, encoding="utf-8", timeout=60) as terminal:
        terminal.expect_exact("This downloads model (4.7 GB), once only. Go on? [y/N]")
        terminal.sendline("n")
        assert terminal.expect_exact(["model was not downloaded", "Go on?"]) == 0
        terminal.expect(pexpect.EOF)
    assert (terminal.exitstatus, downloads) == (2, [])


LEARNING = """
tasks = [{"task": f"Name the capital city of {x}.", "expect": "Rome"} for x in ("Italy", "Lazio")]
m = reflexnb.ScriptedModel(["Milan", "Think of the government.", "Rome", "Rome"])
result = reflexnb.experiment(tasks, model=m, strategies=["reflexion"], learn=True)
"""


def test_recall_asks_before_its_download_and_interrupt_ends_the_question(downloads):
    with Kernel() as kernel:
        kernel.client.execute(LEARNING, allow_stdin=True)
        question = kernel.client.get_stdin_msg(timeout=60)["content"]["prompt"]
        assert "(24 MB) so that --recall matches by meaning" in question
        kernel.manager.interrupt_kernel()
        assert kernel.client.get_shell_msg(timeout=30)["content"]["ename"] == "KeyboardInterrupt"
        declined = kernel.run(LEARNING, answers=(answers := ["n"]))
        assert (declined.error, answers) == ("", [])
        assert "matching by words alone" in declined.printed
    assert not downloads


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("02-build-the-loop", "bicycle", "shoe"),
        ("09-your-own-agent", "--actor clerk", "--fresh --actor clerk"),
        ("10-is-it-better-than-retrying", "tasks = [", "tasks = ['Write f().\\nassert f()',"),
    ],
)
def test_a_change_to_a_lesson_asks_before_a_download(downloads, name, old, new):
    cells = nbformat.read(copy_course(Path()) / f"{name}.ipynb", 4).cells
    with Kernel() as kernel:
        kernel.run("import reflexnb.notebook.live_output as o; o.HELLO_SECONDS = 0")
        for cell in (cell for cell in cells if cell.cell_type == "code"):
            result = kernel.run(cell.source.replace(old, new), answers=(answers := ["n"]))
            if old in cell.source:
                break
    assert not answers
    assert "was not downloaded" in f"{result.error}{result.displays}"
    assert not downloads
