"""Reads the action in a reply, in any of the ways that small models write one."""

import json
import re
from collections.abc import Collection

from reflexnb.core.final_answer import ANSWER_LINE
from reflexnb.core.records import ToolCall

FINISH = "Finish"

# These never backtrack or cross a line. Otherwise a long blank reply would take hours to read.
_MARGIN, _NUMBERED = r"^(?:[^\S\n]|[*#_-])*+", r"\s*+\d*+[\s*_]*+:[\s*_]*"
_LABEL = re.compile(rf"{_MARGIN}(?:Action(?! Input){_NUMBERED}|>[ \t]*)", re.I | re.M)
_THOUGHT = re.compile(rf"^[\s*#_]*+(?:Thought|Think){_NUMBERED}", re.IGNORECASE)
_MADE_UP_OBSERVATION = re.compile(rf"{_MARGIN}Observation{_NUMBERED}", re.IGNORECASE | re.MULTILINE)
_CALL = re.compile(r"`*(?P<name>[^\W\d][\w.]*)`*[ \t]*(?P<rest>.*)", re.DOTALL)
# An answer may itself end in brackets that it never opened, as in Finish[(0, 1]].
_ENDS_IN_BRACKETS = re.compile(r"\[([^\[\]\n]*+\][ )\]}>]*)\][ \t]*+$", re.MULTILINE)
_CLOSERS = {"[": "]", "(": ")", "{": "}"}


def read_call(text: str, names: Collection[str]) -> tuple[str, ToolCall | None]:
    """The thought before the reply's first action, and that action. The tool may not exist."""
    text = _MADE_UP_OBSERVATION.split(text)[0].strip()
    known = {name.lower(): name for name in (*names, FINISH)}
    openings = "|".join(re.escape(name) + r"[\[(]" for name in known)
    found = _LABEL.search(text) or re.search(rf"\b(?={openings})", text, re.IGNORECASE)
    if found and (call := _CALL.match(text[found.end() :].strip())):
        name, arguments = known.get(call["name"].lower(), call["name"]), _arguments(call["rest"])
        if name == FINISH and (symbols := _ENDS_IN_BRACKETS.match(call["rest"])):
            arguments = symbols[1].strip()
        if name in known.values() or call["rest"][:1] in _CLOSERS:
            return _thought(text[: found.start()]), ToolCall(name=name, arguments=arguments)
    if answer := ANSWER_LINE.search(text):
        return _thought(text[: answer.start()]), ToolCall(
            name=FINISH, arguments=text[answer.end() :].strip()
        )
    return _thought(text), _json_call(text)


def read_command(text: str) -> tuple[str, str]:
    """The thought and the command in a reply to a world. The command is one line, as written."""
    text = _MADE_UP_OBSERVATION.split(text)[0].strip()
    if found := _LABEL.search(text):
        thought, rest = text[: found.start()], text[found.end() :]
    elif _THOUGHT.match(text):
        thought, _, rest = text.partition("\n")
    else:
        thought, rest = "", text
    lines = [line.strip(" \t\r`*") for line in rest.split("\n")]
    return _thought(thought), next(filter(None, lines), "")


def _thought(text: str) -> str:
    return _THOUGHT.sub("", text).strip()


def _arguments(rest: str) -> str:
    if rest[:1] in _CLOSERS:
        end = _closing(rest)
        return rest[: end + 1] if rest[0] == "{" else rest[1:end].strip()
    if given := re.match(r"\s*Action Input\s*:\s*(.*)", rest, re.IGNORECASE | re.DOTALL):
        return given[1].strip()
    return rest.split("\n")[0].lstrip(": ").strip("` ")


def _closing(text: str) -> int:
    """The index of the bracket that closes the one at the start of the text.

    If the brackets do not balance, it is the line's last closing bracket, or else the line's end.
    """
    opener, closer, depth = text[0], _CLOSERS[text[0]], 0
    for token in re.finditer(r"""(?<!\\)"(?:\\.|[^"\\\n])*+"(?=\s*[,:)\]}])|.""", text, re.DOTALL):
        depth += (token[0] == opener) - (token[0] == closer)
        if not depth:
            return token.start()
    line = text.split("\n")[0]
    return line.rfind(closer) if closer in line else len(line)


def _json_call(text: str) -> ToolCall | None:
    try:
        found, _ = json.JSONDecoder().raw_decode(text[text.index("{") :])
    except (ValueError, RecursionError):
        return None
    match found:
        case {"name": str(name), "arguments": given} | {"action": str(name), "action_input": given}:
            return ToolCall(
                name=name, arguments=given if isinstance(given, str) else json.dumps(given)
            )
    return None
