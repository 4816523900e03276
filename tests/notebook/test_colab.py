"""Colab, simulated: a kernel with the versions that it pins, and a stand-in for `google.colab`."""

import json
from pathlib import Path

import pytest

from tests.support.kernel import colab_kernel
from tests.support.scripts import CELL, RIGHT, WRONG

WIDGET = "application/vnd.jupyter.widget-view+json"
KEY = "a-key-from-colab-0123456789"

# The names that reflexnb and anywidget use, as googlecolab/colabtools defines them.
GOOGLE_COLAB = """
import sys, types
def module(name, **contents):
    sys.modules[name] = types.ModuleType(name)
    vars(sys.modules[name]).update(contents)
    return sys.modules[name]

def get(name):
    userdata.asked.append(name)
    if isinstance(found := userdata.saved.get(name, userdata.SecretNotFoundError), str):
        return found
    raise found(name)

errors = ("SecretNotFoundError", "NotebookAccessError", "TimeoutException")
errors = {name: type(name, (Exception,), {}) for name in errors}
userdata = module("google.colab.userdata", get=get, saved={}, asked=[], **errors)
widgets = module("google.colab.output._widgets", _installed_url=None)
enable = lambda: setattr(widgets, "_installed_url", "manager.min.js")
output = module("google.colab.output", _widgets=widgets, enable_custom_widget_manager=enable)
module("google", colab=module("google.colab", userdata=userdata, output=output))
shell = get_ipython()
shell.__class__ = type("Shell", (type(shell),), {"__module__": "google.colab._shell"})
"""


@pytest.fixture(scope="module")
def started():
    with colab_kernel() as kernel:
        assert not kernel.run(GOOGLE_COLAB).error
        yield kernel


@pytest.fixture
def colab(started, tmp_path):
    keyless = "[os.environ.pop(k) for k in list(os.environ) if k.endswith('_API_KEY')]"
    started.run(f"import os; os.chdir({str(tmp_path)!r}); {keyless}; userdata.asked.clear()")
    return started


def test_widgets_are_switched_on_and_clicks_steer_the_running_cell(colab):
    colab.run("import ipywidgets")
    assert colab.value("ipywidgets.__version__") == "7.7.1", "Make the folder again, as in .ci/run"
    colab.script(WRONG, "OLD lesson.", RIGHT)
    colab.run("import reflexnb.notebook.live_output as o; o.HELLO_SECONDS = 0")
    shown = []

    def view(message):
        kind, content = message["msg_type"], message["content"]
        assert kind not in ("stream", "error"), content
        if kind.endswith("display_data"):
            shown.append(content)
        if kind == "display_data":
            click(type="hello")
        elif kind == "comm_msg":
            for event in content["data"].get("content", {}).get("events", ()):
                if event["type"] == "reflected":
                    click(type="write", id=event["reflection"]["id"], text="NEW: multiply.")
                elif event["type"] == "paused":
                    click(type="resume", pause=event["number"])

    def click(**command):
        data = {"method": "custom", "content": command}
        content = {"comm_id": shown[0]["data"][WIDGET]["model_id"], "data": data}
        colab.client.shell_channel.send(colab.client.session.msg("comm_msg", content))

    cell = f"%%reflexion m --pause\n{CELL}"
    colab.client.execute_interactive(cell, allow_stdin=True, output_hook=view, timeout=120)
    live, saved = shown
    assert live["metadata"][WIDGET]["colab"]["custom_widget_manager"] == {"url": "manager.min.js"}
    assert saved["transient"]["display_id"] == live["transient"]["display_id"]
    assert "NEW: multiply." in saved["data"]["text/html"]
    assert "NEW: multiply." in colab.value("str(m.requests[2].messages)")
    assert colab.value("double(21)") == 42


def test_a_secret_is_the_key_and_is_masked(colab, provider):
    provider.script = [f"# {KEY}\ndef double(x): return 2 * x"]
    colab.run("userdata.saved = {'REFLEXNB_API_KEY': 'mistyped-0123456789'}")
    colab.run("%reload_ext reflexnb")
    colab.run(f"userdata.saved = {{'REFLEXNB_API_KEY': {KEY!r}}}")
    loaded = colab.run("%reload_ext reflexnb")
    assert loaded.printed == "Read from Colab's secrets: REFLEXNB_API_KEY.\n"
    colab.run("userdata.saved = {}")  # Or the key would be found among the notebook's variables.
    result = colab.run(f"%%reflexion compatible:m --base-url {provider.url}/v1\nNot {KEY}. {CELL}")
    assert not result.error
    assert KEY in str(provider.headers[0])
    stored = [path.read_text() for path in Path().rglob("*.jsonl")]
    for text in (provider.prompts[0], json.dumps(result.displays), "".join(stored)):
        assert "[secret]" in text
        assert KEY not in text


def test_a_key_in_the_environment_is_kept_and_a_refused_secret_is_named(colab):
    colab.run(
        "os.environ['OPENAI_API_KEY'] = 'own'\n"
        "userdata.saved = dict(OPENAI_API_KEY='other', GEMINI_API_KEY=userdata.NotebookAccessError)"
    )
    printed = colab.run("%reload_ext reflexnb").printed
    assert "GEMINI_API_KEY is in Colab's secrets, but this notebook may not read it" in printed
    assert colab.value("os.environ['OPENAI_API_KEY']") == "own"


def test_with_no_secret_the_way_to_add_one_is_given(colab):
    colab.run("userdata.saved = {}")
    assert "add a secret such as ANTHROPIC_API_KEY" in colab.run("%reload_ext reflexnb").printed


def test_away_from_colabs_page_only_one_secret_is_waited_for(colab):
    colab.run("userdata.saved = {'ANTHROPIC_API_KEY': userdata.TimeoutException}")
    result = colab.run("%reload_ext reflexnb")
    assert not result.error
    assert "Colab's secrets did not answer" in result.printed
    assert colab.value("userdata.asked") == ["ANTHROPIC_API_KEY"]
