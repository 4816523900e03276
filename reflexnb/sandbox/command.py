"""Runs the person's test command on a private copy of their folder, within time limits."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from reflexnb.sandbox import levels, processes, python_paths, startup
from reflexnb.sandbox.command_report import CommandReport, Result
from reflexnb.sandbox.environment import clean_environment
from reflexnb.sandbox.output import FLOOD_BYTES, Output
from reflexnb.sandbox.private_copy import Contents

TEST_SECONDS, COMMAND_SECONDS = 10.0, 60.0

_START_SECONDS, _GRACE_SECONDS = 15, 3
_INJECTED = os.path.join(python_paths.PACKAGE, "sandbox", "injected")
_PROGRAMS = {"python": "", "python3": "", "pytest": "-m pytest", "py.test": "-m pytest"}


@dataclass(frozen=True, kw_only=True)
class Command:
    """`run` blocks, and `close` ends it from any thread."""

    line: str
    contents: Contents
    level: levels.Level | None
    """None runs it unconfined, with the person's own environment."""
    allowed: Collection[str] = ()
    timeout: float | None = None
    _closed: threading.Event = field(default_factory=threading.Event)

    def close(self) -> None:
        self._closed.set()

    def run(self, files: Mapping[str, bytes | None]) -> CommandReport:
        """Run on a new copy that has these files.

        If one test hangs or ends pytest, the command starts again without the tests that have run.
        """
        report, output = CommandReport(), Output()
        while True:
            known, report.running, report.broken_limit = len(report.tests), "", ""
            with tempfile.TemporaryDirectory(prefix="reflexnb-", ignore_cleanup_errors=True) as tmp:
                self._run_once(Path(tmp).resolve(), files, report, output)
            if report.running:
                ended = f"the process ended with status {report.status} before the test finished"
                report.tests[report.running] = Result("failed", report.broken_limit or ended)
            has_more = report.running and report.collected - report.tests.keys()
            if not has_more or len(report.tests) == known or self._closed.is_set():
                report.output = str(output)
                return report

    def _run_once(
        self, scratch: Path, files: Mapping[str, bytes | None], report: CommandReport, out: Output
    ) -> None:
        self.contents.copy_to(scratch / "work", files)
        _add_programs(scratch / "bin")
        (scratch / "tmp").mkdir()
        (scratch / "already-run").write_text(json.dumps(list(report.tests)), "utf-8")
        (scratch / "events").touch()
        before = _stamps(scratch / "work")
        inside = levels.SCRATCH_IN_BUBBLEWRAP if self.level == "full" else str(scratch)
        with (scratch / "events").open("rb") as events, tempfile.TemporaryFile() as printed:
            process = self._start(scratch, inside, files, printed)
            try:
                report.broken_limit = self._follow(process, events, printed, report)
            finally:
                _end(process)
            report.status = process.returncode
            printed.seek(0)
            while data := printed.read(2**20):
                data = data.replace(os.linesep.encode(), b"\n")
                out.add(data.replace(os.path.join(inside, "work", "").encode(), b""))
        report.written |= {name for name, *_ in before ^ _stamps(scratch / "work")}

    def _start(
        self, scratch: Path, inside: str, edited: Collection[str], printed: IO[bytes]
    ) -> subprocess.Popen[bytes]:
        folder, environment = os.path.join(inside, "work"), self.clean_environment(inside, edited)
        readable = python_paths.system_paths()
        theirs = [*self.contents.linked.values(), *self.allowed]
        module = "command_launcher" if levels.FORKS else "portable_launcher"
        launcher = startup.command_for(f"reflexnb.sandbox.{module}")
        if self.level == "full":
            writable = ["--bind", str(scratch), inside]
            launcher = [*levels.bubblewrap(readable, theirs), *writable, *launcher]
        process = subprocess.Popen(
            launcher,
            stdin=subprocess.PIPE,
            stdout=printed,
            stderr=printed,
            env=clean_environment(inside),
            cwd="/",
            **processes.detached(),
        )
        settings = {
            "level": self.level,
            "readable": [*readable, *theirs],
            "scratch": inside,
            "folder": folder,
            "environment": environment,
            "command": self.line,
            "host": os.getpid(),
            "path": python_paths.import_path(),
        }
        assert process.stdin
        with contextlib.suppress(OSError):  # Its output says why it did not start.
            process.stdin.write(json.dumps(settings).encode() + b"\n")
            process.stdin.flush()
        return process

    def clean_environment(self, scratch: str, edited: Collection[str]) -> dict[str, str]:
        work, root = os.path.join(scratch, "work"), self.contents.root
        base = clean_environment(os.path.join(scratch, "tmp")) if self.level else dict(os.environ)
        # A project that is installed in editable mode must be imported from the copy.
        absolute = [Path(path).resolve() for path in sys.path]
        on_path = [x.relative_to(root).as_posix() for x in absolute if x.is_relative_to(root)]
        own = [name for name in (*on_path, "src") if name in self.contents.folders]
        path = [_INJECTED, work, *(os.path.join(work, name) for name in own)]
        path += [each for each in python_paths.import_path() if not Path(each).is_relative_to(root)]
        # pytest-rerunfailures opens a socket as it starts, which Landlock's level forbids.
        options = "--tb=short --color=no" + " -p no:rerunfailures" * (self.level == "partial")
        return base | {
            "PATH": os.pathsep.join([os.path.join(scratch, "bin"), base.get("PATH", "")]),
            "PYTHONPATH": os.pathsep.join(path),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTEST_PLUGINS": "reflexnb_pytest_plugin",
            "PYTEST_ADDOPTS": options,
            "REFLEXNB_EVENTS": os.path.join(scratch, "events"),
            "REFLEXNB_ALREADY_RUN": os.path.join(scratch, "already-run"),
            "REFLEXNB_EDITED": json.dumps({str(Path(work, name)): name for name in edited}),
            "REFLEXNB_PYTHON": sys.executable,
            "REFLEXNB_SANDBOX": self.level or "off",
            "REFLEXNB_SECONDS": str(self.timeout or TEST_SECONDS),
        }

    def _follow(
        self,
        process: subprocess.Popen[bytes],
        events: IO[bytes],
        printed: IO[bytes],
        report: CommandReport,
    ) -> str:
        """Read the events until the command ends. Returns the limit that it broke, if any."""
        last_progress, unread = time.monotonic(), b""
        while True:
            has_ended = process.poll() is not None
            *lines, unread = (unread + events.read()).split(b"\n")
            if sum(map(report.read, lines)):
                last_progress = time.monotonic()
            if has_ended:
                return ""
            limit = self.timeout or (TEST_SECONDS if report.running else COMMAND_SECONDS)
            is_pytest = report.used_pytest or "pytest" in self.line
            spare = _START_SECONDS if is_pytest and not report.running else _GRACE_SECONDS
            if time.monotonic() > last_progress + limit + spare:
                return f"timed out after {limit:g} s"
            if os.fstat(printed.fileno()).st_size > FLOOD_BYTES:
                return f"printed more than {FLOOD_BYTES // 2**20} MB"
            if self._closed.wait(0.02):
                return "was stopped"


def _add_programs(folder: Path) -> None:
    """Make `python` and `pytest` mean this interpreter."""
    folder.mkdir()
    for name, arguments in _PROGRAMS.items():
        if sys.platform == "win32":  # A batch file cannot hold every path, but a variable can.
            (folder / f"{name}.cmd").write_text(f'@"%REFLEXNB_PYTHON%" {arguments} %*\n', "ascii")
        else:
            script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n'
            (folder / name).write_bytes(os.fsencode(script))
            (folder / name).chmod(0o755)


def _stamps(folder: Path) -> set[tuple[str, int, int]]:
    """Each file with the times of its last change. Only on Windows can a program set both back."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    infos = ((path.relative_to(folder).as_posix(), path.lstat()) for path in paths)
    return {(name, info.st_ctime_ns, info.st_mtime_ns) for name, info in infos}


def _end(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    with contextlib.suppress(OSError):
        process.stdin.close()  # On Linux, this tells the launcher to end all that it started.
    if not levels.FORKS:
        processes.ProcessTree(process).kill()
        return
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(1)
    with contextlib.suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
