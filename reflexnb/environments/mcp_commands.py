"""Reads the command line that starts an MCP server. No shell is involved."""

import os
import re
import shlex
from dataclasses import dataclass
from itertools import takewhile

from reflexnb.core.errors import OptionError

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_SCRIPT_ENDINGS = (".py", ".js", ".mjs", ".ts", ".sh")


@dataclass(frozen=True)
class Command:
    words: list[str]
    assignments: dict[str, str]
    """The NAME=value words before the program."""

    @property
    def scripts(self) -> list[str]:
        """The files of source code that the command names."""
        return [word for word in self.words if word.endswith(_SCRIPT_ENDINGS)]

    def environment(self) -> dict[str, str]:
        """The variables for the server. A value of `$NAME` passes on one of ours."""
        try:
            return {
                name: os.environ[value[1:]] if re.fullmatch(r"\$\w+", value) else value
                for name, value in self.assignments.items()
            }
        except KeyError as missing:
            raise OptionError(f"--mcp: the variable {missing.args[0]} is not set.") from None


def is_url(server: str) -> bool:
    return server.lower().startswith(("http://", "https://"))


def read_command(line: str) -> Command:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""  # As in C:\server.py.
    try:
        words = list(lexer)
    except ValueError:
        raise OptionError(f"--mcp: a quote in `{line}` is never closed. Close it.") from None
    assignments = list(filter(None, takewhile(bool, map(_ASSIGNMENT.fullmatch, words))))
    if len(assignments) == len(words):
        raise OptionError(f'--mcp: `{line}` names no program. Write --mcp "python server.py".')
    words = [os.path.expanduser(word) for word in words[len(assignments) :]]
    return Command(words, {found[1]: found[2] for found in assignments})
