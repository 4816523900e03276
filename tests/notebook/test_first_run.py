"""A newcomer's first cell: on the versions that Colab pins, and with no model on disk."""

import json
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pexpect
import pytest

from tests.support.hub import loopback_hub
from tests.support.kernel import colab_kernel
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
