"""The host's handle on a sandbox."""

import contextlib
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from reflexnb.sandbox import levels, visible
from reflexnb.sandbox.jobs import Job, Outcome, Report, SandboxError

if TYPE_CHECKING:
    from reflexnb.sandbox.packing import Parcel

_BOOT = (
    "import sys; sys.path.append(sys.argv.pop()); from reflexnb.sandbox.server import main; main()"
)
_ONE_THREAD = ("OPENBLAS", "OMP", "MKL", "NUMEXPR")
_PASSED_ON = ("TZ", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class Sandbox:
    """A warm fork server. Calls block; `close`, from any thread, cuts one short."""

    def __init__(
        self,
        *,
        files: Iterable[str] = (),
        modules: Mapping[str, str] | None = None,
        level: levels.Level | None = None,
    ) -> None:
        self.level = level or levels.strongest()
        self._files, self._modules = list(files), dict(modules or {})
        self._loads: list[object] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._scratch = ""
        self._closed = False
        self._lifecycle = threading.Lock()

    def load(
        self, parcels: Collection["Parcel"], inputs: Collection[str], modules: Iterable[str] = ()
    ) -> None:
        """Copy variables in and import modules, once for all later jobs."""
        needed = sorted({*modules, *(name for parcel in parcels for name in parcel.modules)})
        request = (needed, [(p.name, p.data, p.name in inputs) for p in parcels])
        reply = self._exchange(request)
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
        self._loads.append(request)

    def run(self, job: Job) -> Report:
        reply = self._exchange(job)
        if reply is None:
            lost = Outcome(status="failed", detail="the sandbox ended while the code was running")
            return Report(outcomes=(lost,) * len(job.checks))
        outcomes = (Outcome(status=status, detail=detail) for status, detail in reply["outcomes"])
        return Report(
            outcomes=tuple(outcomes), output=reply["output"], figures=tuple(reply["figures"])
        )

    def close(self) -> None:
        self._closed = True
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _exchange(self, request: object) -> dict[str, Any] | None:
        try:
            process = self._process or self._start()
            assert process.stdin
            assert process.stdout
            pickle.dump(request, process.stdin, protocol=5)
            process.stdin.flush()
            return dict(json.loads(process.stdout.readline()))
        except (OSError, ValueError):
            self._stop()
            return None

    def _start(self) -> subprocess.Popen[bytes]:
        readable = [*visible.system_paths(), *map(visible.folder_of, self._modules.values())]
        command = [sys.executable, "-BsP", "-c", _BOOT, os.path.dirname(visible.PACKAGE)]
        with self._lifecycle:
            if self._closed:
                raise ValueError("closed")
            if self.level == "full":
                scratch = levels.SCRATCH_IN_BUBBLEWRAP
                command = levels.bubblewrap([*readable, *self._files]) + command
            else:
                scratch = self._scratch = os.path.realpath(tempfile.mkdtemp(prefix="reflexnb-"))
            self._process = process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=_environment(scratch),
                cwd="/",
                start_new_session=True,  # Interrupt is for the kernel alone.
            )
        assert process.stdin
        settings = {
            "level": self.level,
            "scratch": scratch,
            "readable": readable,
            "path": visible.import_path(),
            "modules": self._modules,
        }
        pickle.dump(settings, process.stdin)
        for request in self._loads:  # Only if an earlier server was lost.
            self._exchange(request)
        return process

    def _stop(self) -> None:
        with self._lifecycle:
            process, self._process = self._process, None
            if not process or not process.stdin or not process.stdout:
                return
            # Anything that arrives during a job tells the server to end its worker and leave.
            with contextlib.suppress(OSError, ValueError):
                os.set_blocking(process.stdin.fileno(), False)
                os.write(process.stdin.fileno(), b"\0")
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
            process.kill()
            process.wait()
            for pipe in (process.stdin, process.stdout):
                with contextlib.suppress(OSError):
                    pipe.close()
            if self._scratch:
                shutil.rmtree(self._scratch, ignore_errors=True)


def _environment(scratch: str) -> dict[str, str]:
    return {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), "/usr/bin", "/bin"]),
        "HOME": scratch,
        "TMPDIR": scratch,
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # A replay must meet the verdicts that were recorded.
        "MPLBACKEND": "Agg",
        # Thread pools and arenas reserve address space, which the memory limit counts.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "MALLOC_ARENA_MAX": "2",
        "POLARS_MAX_THREADS": "2",
        **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
    }
