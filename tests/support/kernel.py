"""A real ipykernel, driven as a front end drives it."""

import contextlib
import os
import re
from dataclasses import dataclass, field

import psutil
import pytest
from jupyter_client import KernelManager


@dataclass
class Result:
    printed: str = ""
    error: str = ""
    displays: list = field(default_factory=list)
    offered: list = field(default_factory=list)
    metadata: dict = field(default_factory=dict)
    """The metadata of the last display."""
    message_types: list = field(default_factory=list)

    @property
    def saved(self):
        return self.displays[-1]


class Kernel:
    def __init__(self, **environment):
        self.manager = KernelManager()
        self.manager.start_kernel(cwd=os.getcwd(), env=os.environ | environment)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(60)
        self.process = psutil.Process(self.manager.provisioner.pid)
        assert not self.run("%load_ext reflexnb\nimport reflexnb").error

    def run(self, code, answers=None, timeout=120):
        """Run a cell. `answers` are the replies to input(); without them, stdin is not allowed."""
        result = Result()

        def on_output(message):
            kind, content = message["msg_type"], message["content"]
            result.message_types.append(kind)
            if kind == "stream":
                result.printed += content["text"]
            elif kind == "error":
                result.error = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(content["traceback"]))
            elif "data" in content and not kind.startswith("comm"):
                result.displays.append(content["data"])
                result.metadata = content["metadata"]

        reply = self.client.execute_interactive(
            code,
            allow_stdin=answers is not None,
            stop_on_error=False,
            output_hook=on_output,
            stdin_hook=lambda _: self.client.input(answers.pop(0)),
            timeout=timeout,
        )
        result.offered = [each["text"] for each in reply["content"].get("payload", ())]
        return result

    def value(self, expression):
        result = self.run(f"print(repr({expression}))")
        assert not result.error, result.error
        return eval(result.printed)

    def complete(self, code):
        """Return each way in which Tab at the end of `code` would complete its last line."""
        reply = self.client.complete(code, reply=True, timeout=60)["content"]
        kept = code[: reply["cursor_start"]].rpartition("\n")[2]
        return [kept + match for match in reply["matches"]]

    def script(self, *replies):
        """Set the kernel's variable `m` to a scripted model with these replies."""
        assert not self.run(f"m = reflexnb.ScriptedModel({replies!r})").error

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)


@contextlib.contextmanager
def colab_kernel():
    """A kernel with the versions of IPython, ipykernel and ipywidgets that Colab has."""
    if not (folder := os.environ.get("REFLEXNB_TEST_IPYTHON7")):
        pytest.skip("REFLEXNB_TEST_IPYTHON7 does not name a folder that holds IPython 7")
    path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
    with Kernel(PYTHONPATH=path) as kernel:
        kernel.run("import IPython, ipykernel")
        assert kernel.value("IPython.__version__ + ' ' + ipykernel.__version__") == "7.34.0 6.17.1"
        yield kernel
