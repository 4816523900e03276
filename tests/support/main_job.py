"""The job that every front end must do: fail, pause, take an edit, pass, bind, and save it all."""

import contextlib
import os
import socket
import subprocess

import nbformat
import psutil
from nbformat import v4

from tests.support.scripts import CELL, RIGHT, WRONG, until

OLD, NEW = "OLD lesson.", "NEW: add x to x."
CELLS = (
    f"%load_ext reflexnb\nimport reflexnb\nm = reflexnb.ScriptedModel({[WRONG, OLD, RIGHT]!r})",
    f"%%reflexion m --pause\n{CELL}",
    "print(double(21), 'after reading', 'NEW' if 'NEW' in str(m.requests[2].messages) else 'OLD')",
)
STEERED, UNATTENDED = "42 after reading NEW", "42 after reading OLD"
"""What the last cell prints."""


def write_notebook(path, cells=CELLS):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(v4.new_notebook(cells=[*map(v4.new_code_cell, cells)], metadata=metadata), path)


def assert_tells_the_story(path, *lessons):
    [output] = nbformat.read(path, 4).cells[1].outputs
    assert set(output.data) == {"text/plain", "text/html", "application/vnd.reflexnb.run+json"}
    for part in ("Solved in trial 2", "got 2", "return x * 2", *lessons):
        assert part in output.data["text/html"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.contextmanager
def serving(command, port, **environment):
    """Run a server in the test's folder, with its output in server.log. Yields its URL."""

    def listening():
        assert process.poll() is None, "The server has ended. See server.log."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with open("server.log", "a") as log:
        process = subprocess.Popen(command, env=os.environ | environment, stdout=log, stderr=log)
    try:
        until(listening, 120)
        yield f"http://127.0.0.1:{port}"
    finally:
        started = psutil.Process(process.pid).children(True) if process.poll() is None else []
        process.terminate()
        process.wait(30)
        for each in psutil.wait_procs(started, 3)[1]:
            each.kill()
