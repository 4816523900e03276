"""A pause with no widget: the memory editor as questions asked by `input()`."""

from collections.abc import Iterator

from reflexnb.core import commands as c
from reflexnb.core.events import Paused
from reflexnb.core.memory import Memory, new_id, write
from reflexnb.views.progress import TextProgress
from reflexnb.views.text import memory_lines

HELP = "Enter resumes. Or type: a new reflection | edit N TEXT | delete N | pin N | unpin N | stop"


def ask_at_pause(paused: Paused, text: TextProgress) -> Iterator[c.Command]:
    """Commands, one at a time as they are typed, ending in Resume or Stop."""
    if paused.question:
        agreed = _read(f"{paused.question} [y/N] ").lower() in ("y", "yes")
        yield c.Resume(pause=paused.number) if agreed else c.Stop()
        return
    memory = text.state.to_memory()
    if paused.offer is not None:
        text.say("", "The recorded run went on with this edit:", *memory_lines(paused.offer))
        text.say("Enter replays it. An edit of yours, or `live`, goes live.")
    while True:
        trial = len(text.state.trials) + 1
        text.say("", f"Paused. Memory: what trial {trial} will read", *memory_lines(memory), HELP)
        line = _read("reflexion> ")
        if line.lower() == "stop":
            yield c.Stop()
            return
        if line.lower() in ("", "resume", "live"):
            yield c.Resume(pause=paused.number, live=line.lower() == "live")
            return
        if command := _edit(line, memory):
            yield command
        else:
            text.say(f"There is no such reflection. Choose a number up to {len(memory)}.")


def _read(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        return "stop"


def _edit(line: str, memory: Memory) -> c.Command | None:
    """The command for a line. It is applied to our copy of memory too, which is shown next."""
    verb, number, rest = [*line.split(maxsplit=2), "", ""][:3]
    takes_text = verb == "edit"
    if (
        verb not in ("edit", "delete", "pin", "unpin")
        or not number.isdecimal()
        or bool(rest) != takes_text
    ):
        write(memory, id_ := new_id(), line)
        return c.Write(id=id_, text=line)
    if not 1 <= int(number) <= len(memory):
        return None
    id_ = memory[int(number) - 1].id
    if verb.endswith("pin"):
        memory.pin(int(number) - 1, verb == "pin")
        return c.Pin(id=id_, pinned=verb == "pin")
    write(memory, id_, rest)
    return c.Write(id=id_, text=rest) if takes_text else c.Delete(id=id_)
