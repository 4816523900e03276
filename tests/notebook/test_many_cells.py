"""A long sitting in one kernel leaves nothing behind."""

import os
from collections import Counter

from tests.support.kernel import Kernel
from tests.support.scripts import CELL, RIGHT, WRONG, fenced

SET_UP = """
import gc, threading, comm, ipywidgets
from reflexnb.running.runner import Runner
from reflexnb.notebook import live_output, tap
from reflexnb.sandbox import levels

live_output.HELLO_SECONDS = 100
strongest = levels.strongest
get_ipython().run_line_magic("config", "Reflexion.sandbox = 'limits'")
gc.freeze()

def held():
    gc.collect()
    shell_tap = tap.for_kernel(get_ipython().kernel)
    return {
        "threads": threading.active_count(),
        "comms": len(comm.get_comm_manager().comms),
        "tapped": len(shell_tap.handlers) + len(shell_tap.runs),
        "widgets": sum(issubclass(type(each), ipywidgets.Widget) for each in gc.get_objects()),
        "runs": sum(type(each) is Runner for each in gc.get_objects()),
    }
"""
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
QUESTION = "%%reflexion m --expect yes --trials 2 {}\nIs it so?"
EXITS = fenced("import os\ndef double(x):\n    os._exit(1)")

# Each is a cell, the model's replies, what the person does (None: nobody is there), and its end.
ROUND = [
    (f"%%reflexion m --pause\n{CELL}", [WRONG, "a", RIGHT], "resume", ""),
    (f"%%reflexion m\n{CELL}", [], None, ""),  # A replay, as there are no replies.
    (f"%%reflexion m --trials 1\nAgain. {CELL}", [EXITS], None, "Unsolved"),
    (f"%%reflexion m --sandbox off\n{CELL}", [], "watch", "ModelError"),
    (f"%%reflexion m\n{CELL}\nassert double(", [], "watch", "TaskError"),
    (QUESTION.format(""), ["no", "a", "yes"], "watch", ""),
    (QUESTION.format(""), [], "watch", ""),
    (QUESTION.format("--fresh --pause"), ["no", "a"], "stop", "Unsolved"),
    (QUESTION.format("--fresh --pause"), ["no", "a"], "interrupt", "KeyboardInterrupt"),
    (QUESTION.format("--fresh"), ["no", "a", "no"], None, "Unsolved"),
]


def run_watched(kernel, code, person, done):
    """Play the widget's other half, on its comm. Gives the name of the cell's error."""

    def say(comm_id, **content):
        data = {"comm_id": comm_id, "data": {"method": "custom", "content": content}}
        kernel.client.shell_channel.send(kernel.client.session.msg("comm_msg", data))

    def hear(message):
        kind, content = message["msg_type"], message["content"]
        done[kind] += 1
        if kind == "display_data" and (view := content["data"].get(WIDGET_VIEW)):
            say(view["model_id"], type="hello")
        events = content["data"].get("content", {}).get("events", ()) if kind == "comm_msg" else ()
        for pause in (event["number"] for event in events if event["type"] == "paused"):
            done[person] += 1
            say(content["comm_id"], type="write", id="mine", text="A hint.")
            if person == "interrupt":
                kernel.manager.interrupt_kernel()
            else:
                say(content["comm_id"], type=person, pause=pause)

    reply = kernel.client.execute_interactive(
        code, allow_stdin=bool(person), stop_on_error=False, output_hook=hear, timeout=120
    )
    return reply["content"].get("ename", "")


def test_two_hundred_cells_leave_nothing_behind(tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    done = Counter()

    def play_round(number):
        # Only without bubblewrap does a sandbox keep its scratch folder among temporary files.
        kernel.run("levels.strongest = " + ("strongest" if number % 2 else "lambda: 'limits'"))
        for cell, replies, person, ending in ROUND:
            kernel.script(*replies)
            code = cell.replace("\n", f"\nRound {number}. ", 1)
            assert run_watched(kernel, code, person, done) == ending, code

    def held():
        return kernel.value("held()") | {
            "processes": len(kernel.process.children(recursive=True)),
            "files": kernel.process.num_fds(),
            "temporary": len(os.listdir(temporary)),
        }

    with Kernel() as kernel:
        assert not kernel.run(SET_UP).error
        play_round(0)
        before = held()
        for number in range(1, 20):
            play_round(number)
        after = held()
    # The kernel's own counts waver by one or two. Whatever one kind of cell leaks grows by nine.
    assert {name: count for name, count in after.items() if count > before[name] + 4} == {}
    assert (after["processes"], after["comms"], after["tapped"]) == (0, 0, 0)
    assert (done["resume"], done["stop"], done["interrupt"]) == (20, 20, 20)
    assert done["comm_open"] == done["comm_close"] >= 120
