"""Starts a sandbox and talks to it. This is the part that runs in the person's process."""

import contextlib
import json
import os
import pickle
import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from reflexnb.sandbox import levels, pipes, processes, python_paths, startup
from reflexnb.sandbox.environment import clean_environment
from reflexnb.sandbox.facts import Facts
from reflexnb.sandbox.jobs import Job, Outcome, Report, SandboxError

if TYPE_CHECKING:
    from reflexnb.sandbox.packing import PackedVariable


class Sandbox:
    """Starts a server and sends it jobs. Calls block, and `close` ends one from any thread."""

    def __init__(
        self,
        *,
        files: Iterable[str] = (),
        folders: Iterable[str] = (),
        modules: Mapping[str, str] | None = None,
        level: levels.Level | None = None,
    ) -> None:
        """`files` and `folders` must cover those of every job that it will be sent."""
        self.level = level or levels.strongest()
        self._files, self._folders, self._modules = list(files), list(folders), dict(modules or {})
        self._loads: list[tuple[list[str], list[PackedVariable], Collection[str]]] = []
        self._socket: socket.socket | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._scratch = ""
        self._closed = False
        self._lifecycle = threading.Lock()

    def load(
        self,
        variables: Collection["PackedVariable"],
        inputs: Collection[str],
        modules: Iterable[str] = (),
    ) -> None:
        """Copy variables in and import modules, once for all later jobs."""
        needed = sorted({*modules, *(name for each in variables for name in each.modules)})
        arguments = needed, list(variables), inputs
        try:
            reply = self._load(*arguments)
        except OSError as error:
            raise SandboxError(
                f"The variables cannot be saved in {tempfile.gettempdir()} for the sandbox: "
                f"{error.strerror}. Free some space, or set TMPDIR to another folder."
            ) from None
        if reply is None:
            raise SandboxError(
                "The sandbox ended while it was starting or loading variables. If they are very "
                "large, check a sample; or pass --sandbox off."
            )
        if "unloadable" in reply:
            raise SandboxError(
                f"`{reply['unloadable']}` cannot be rebuilt in the sandbox ({reply['error']}). "
                "Put its data into a plain variable first, or pass --sandbox off."
            )
        self._loads.append(arguments)

    def run(self, job: Job) -> Report:
        reply = self._call("run", job)
        if reply is None:
            lost = Outcome(status="failed", detail="the sandbox ended while the code was running")
            return Report(outcomes=tuple(lost for check in job.checks if check.reported))
        outcomes = (Outcome(status=s, detail=d, closeness=c) for s, d, c in reply["outcomes"])
        return Report(
            outcomes=tuple(outcomes),
            output=reply["output"],
            figures=tuple(reply["figures"]),
            facts=Facts.read(reply["facts"]),
        )

    def saved_values(self, code: str) -> bytes | None:
        """The pickle of what `code` computed in a job with `keep_values`, if there was one.

        The solution made these bytes, so loading them is as dangerous as running it. Raises
        SandboxError, with the reason, if the values could not be saved.
        """
        reply = self._call("saved_values", code) or {"problem": "the sandbox ended"}
        if reply.get("problem"):
            raise SandboxError(reply["problem"])
        return reply["data"] or None

    def forget_values(self, code: str) -> None:
        self._call("forget_values", code)

    def close(self) -> None:
        self._closed = True
        self._stop()
        self._loads = []  # They hold a copy of every variable.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _load(
        self, modules: list[str], variables: list["PackedVariable"], inputs: Collection[str]
    ) -> dict[str, Any] | None:
        if not levels.FORKS:  # Windows cannot send an open file, so each is saved under a name.
            folder = self._private_folder()
            saved = [(v.name, v.data, v.name in inputs, v.file.save_in(folder)) for v in variables]
            return self._call("load", modules, saved)
        packed = [(v.name, v.data, v.name in inputs, v.file.size > 0) for v in variables]
        files = [v.file.descriptor for v in variables if v.file.size and v.file.descriptor]
        return self._call("load", modules, packed, files=files)

    def _call(
        self, method: str, *arguments: object, files: Iterable[int] = ()
    ) -> dict[str, Any] | None:
        try:
            process = self._process or self._start()
            assert process.stdin
            assert process.stdout
            pickle.dump((method, arguments), process.stdin, protocol=5)
            process.stdin.flush()
            for descriptor in files:  # A pipe cannot carry an open file.
                assert self._socket
                socket.send_fds(self._socket, [b"f"], [descriptor])
            reply = dict(json.loads(process.stdout.readline()))
            return reply | {"data": process.stdout.read(reply["size"])}
        except (OSError, ValueError):
            self._stop()
            return None

    def _start(self) -> subprocess.Popen[bytes]:
        readable = [
            *python_paths.system_paths(),
            *map(python_paths.folder_of, self._modules.values()),
        ]
        command = startup.command_for("reflexnb.sandbox.server")
        private = []
        if self.level == "full":
            private = levels.private_folders(self._folders, self._files, readable)
        with self._lifecycle:
            if self._closed:
                raise ValueError("closed")
            if self.level == "full":
                scratch = levels.SCRATCH_IN_BUBBLEWRAP
                command = levels.bubblewrap(readable, self._files, private) + command
            else:
                scratch = self._private_folder()
            self._socket, far_end = socket.socketpair() if levels.FORKS else (None, None)
            self._process = process = subprocess.Popen(
                command,
                pass_fds=[far_end.fileno()] if far_end else [],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=clean_environment(scratch),
                cwd="/",
                **processes.detached(),
            )
        for pipe in (process.stdin, process.stdout):
            assert pipe
            pipes.widen(pipe.fileno())
        assert process.stdin
        settings = {
            "level": self.level,
            "host": os.getpid(),
            "socket": far_end and far_end.fileno(),
            "scratch": scratch,
            "readable": readable,
            "private": private,
            # multiprocessing.Manager needs Unix sockets. Under bubblewrap the only ones in reach
            # are the job's own, unless a folder of the person's is mounted, which could hold one.
            "local_sockets": self.level == "full" and not any(map(os.path.isdir, self._files)),
            "path": python_paths.import_path(),
            "modules": self._modules,
        }
        if far_end:
            far_end.close()
        pickle.dump(settings, process.stdin)
        for arguments in self._loads:  # There are some only if an earlier server was lost.
            self._load(*arguments)
        return process

    def _private_folder(self) -> str:
        self._scratch = self._scratch or os.path.realpath(tempfile.mkdtemp(prefix="reflexnb-"))
        return self._scratch

    def _stop(self) -> None:
        with self._lifecycle:
            process, self._process = self._process, None
            if process:
                _end(process)
            if self._socket:
                self._socket.close()
            if self._scratch:
                shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch = ""


def _end(server: subprocess.Popen[bytes]) -> None:
    assert server.stdin
    assert server.stdout
    if levels.FORKS:
        # Anything that arrives during a job tells the server to end its worker and leave.
        with contextlib.suppress(OSError, ValueError):
            os.set_blocking(server.stdin.fileno(), False)
            os.write(server.stdin.fileno(), b"\0")
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(1)
        server.kill()
        server.wait()
    else:
        processes.ProcessTree(server).kill()
    for pipe in (server.stdin, server.stdout):
        with contextlib.suppress(OSError):
            pipe.close()
