"""Reads a Rust task, and finds the compiler."""

import os
import re
import shutil
import subprocess
import textwrap
from collections.abc import Mapping, Sequence
from functools import cache

from reflexnb.core.errors import TaskError
from reflexnb.core.records import Task
from reflexnb.reading.limits import refuse_many_statements
from reflexnb.reading.task import Reading
from reflexnb.sandbox.jobs import Check, Job
from reflexnb.sandbox.rust_source import Piece, pieces, without_strings
from reflexnb.sandbox.suite import Suite

_NO_TOOLCHAIN = (
    "--lang rust needs a Rust toolchain, and no working rustc is on PATH. Install one from "
    "https://rustup.rs, then restart the kernel."
)
_NOT_TARGETS = ("Some", "Ok", "Err", "if", "in", "for", "while", "match", "return", "drop")


def read_rust(
    text: str, checks: str, targets: Sequence[str], files: Mapping[str, str], first_line: int
) -> Reading:
    found = [*pieces(textwrap.dedent(text), first_line), *pieces(textwrap.dedent(checks))]
    for piece in found:
        _refuse_mistyped(piece)
    words = "\n".join(piece.text for piece in found if piece.kind in ("text", "use")).strip()
    if not words:
        raise TaskError("There is no task. Above the checks, say what to write, or add a stub.")
    code = [piece for piece in found if piece.kind in ("setup", "check")]
    for count, piece in enumerate(code, 1):
        refuse_many_statements(count, piece.line)
    shown = _shown(code)
    uses = [piece.text for piece in found if piece.kind == "use"]
    names = tuple(targets) or _targets(words, shown)
    sysroot = toolchain()

    def suite(hidden: bool) -> Suite:
        chosen = [piece for piece in code if piece.kind == "check" and piece.hidden == hidden]
        usable = code if hidden else shown
        job = Job(
            code=None,
            targets=names,
            checks=tuple(Check(source=piece.text, setup=_setup(piece, usable)) for piece in chosen),
            given="\n".join(uses),
            files={**files, sysroot: sysroot},
            compiler=os.path.join(sysroot, "bin", "rustc"),
        )
        return Suite(
            job=job, labels=tuple(p.text for p in chosen), lines=tuple(p.line for p in chosen)
        )

    visible = suite(hidden=False)
    script = "\n".join(piece.text for piece in shown)
    task = Task(
        text=words, language="rust", checks=visible.labels, check_script=script, targets=names
    )
    return Reading(
        task=task, visible=visible, hidden=suite(hidden=True), imports=dict.fromkeys(uses, "")
    )


def toolchain() -> str:
    """The toolchain's folder. The rustc on PATH is often rustup's proxy, which needs a home."""
    if not (rustc := shutil.which("rustc")):
        raise TaskError(_NO_TOOLCHAIN)
    return _sysroot(rustc)


@cache  # An experiment asks for each of its runs.
def _sysroot(rustc: str) -> str:
    asked = subprocess.run(
        [rustc, "--print", "sysroot"], capture_output=True, encoding="utf-8", check=False
    )
    if asked.returncode:
        raise TaskError(_NO_TOOLCHAIN)
    return os.path.realpath(asked.stdout.strip())


def _refuse_mistyped(piece: Piece) -> None:
    line = piece.text.strip()
    if piece.kind == "unclosed":
        raise TaskError(
            f"Line {piece.line} never ends: `{line[:70]}`. Close its brackets and add `;`."
        )
    if piece.kind == "text" and re.match(r"as+ert\w*[ (!].*[=(]|\w+\(.*\)\s*[=!]=", line):
        raise TaskError(
            f"Line {piece.line} looks like a check, but is not one in Rust: `{line[:70]}`. Write "
            "assert_eq!(f(1), 2); or assert!(…);"
        )


def _targets(words: str, code: list[Piece]) -> tuple[str, ...]:
    checks = without_strings("\n".join(piece.text for piece in code))
    own = {*re.findall(r"\b(?:let (?:mut )?|fn )(\w+)", checks), *_NOT_TARGETS}
    called = [name for name in re.findall(r"(?<![\w.:])(\w+)\(", checks) if name not in own]
    names = re.findall(r"^(?:pub )?(?:fn|struct|enum) (\w+)", words, re.MULTILINE) or called
    names = names or re.findall(r"\b(\w+)\(", words)[:1]
    if not names:
        raise TaskError(
            "It is unclear what to make. Add a signature (`fn f(x: i64) -> i64`), or pass --target."
        )
    return tuple(dict.fromkeys(names))


def _setup(check: Piece, code: list[Piece]) -> str:
    return "\n".join(piece.text for piece in code[: code.index(check)] if piece.kind == "setup")


def _shown(code: list[Piece]) -> list[Piece]:
    """The pieces that models see: no hidden checks, and no set-up that only those use."""
    shown: list[Piece] = []
    used: dict[str, bool] = {}  # For each word further down, whether a shown piece has it.
    for piece in reversed(code):
        bound = re.match(r"let (?:mut )?(\w+)", piece.text)
        is_wanted = piece.kind == "check" or used.get(bound[1] if bound else "", True)
        if is_shown := is_wanted and not piece.hidden:
            shown.append(piece)
        for word in ("", *re.findall(r"\w+", piece.text)):
            used[word] = is_shown or used.get(word, False)
    return shown[::-1]
