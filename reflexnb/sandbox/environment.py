"""The environment variables that checked code starts with. None of them can hold a key."""

import os
import sys
import tempfile

_ONE_THREAD = ("OPENBLAS", "OMP", "MKL", "NUMEXPR")
_PASSED_ON = (
    "TZ", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE",
)  # fmt: skip
# Without SYSTEMROOT no socket opens, so asyncio fails. Conda finds its libraries through PATH.
_NEEDED_ON_WINDOWS = (
    "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATH", "PATHEXT", "USERNAME",
    "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS", "PROGRAMFILES", "PROGRAMDATA",
)  # fmt: skip


def clean_environment(scratch: str) -> dict[str, str]:
    return {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), "/usr/bin", "/bin"]),
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # So that a replay gives the verdicts that were recorded.
        "MPLBACKEND": "Agg",
        # Thread pools and arenas reserve address space, which the memory limit counts.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "MALLOC_ARENA_MAX": "2",
        "POLARS_MAX_THREADS": "2",
        **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
        "VECLIB_MAXIMUM_THREADS": "1",  # The same for Accelerate, which NumPy uses on macOS.
        **_kept(_PASSED_ON),
        **at_home_in(scratch),
        **({} if sys.platform == "linux" else _font_cache()),
        **(_for_windows() if sys.platform == "win32" else {}),
    }


def at_home_in(folder: str) -> dict[str, str]:
    """The variables that make this folder a process's home, and the place for temporary files."""
    on_windows = ("USERPROFILE", "TEMP", "TMP", "APPDATA", "LOCALAPPDATA")
    return dict.fromkeys(on_windows if sys.platform == "win32" else ("HOME", "TMPDIR"), folder)


def _font_cache() -> dict[str, str]:
    """Every new worker imports Matplotlib, which takes many seconds to list the system's fonts."""
    return {"MPLCONFIGDIR": os.path.join(tempfile.gettempdir(), "reflexnb-matplotlib")}


def _for_windows() -> dict[str, str]:
    # `open` gets the notebook's default encoding, so that code which passes works there too.
    encodings = {"PYTHONUTF8": str(sys.flags.utf8_mode), "PYTHONIOENCODING": "utf-8"}
    return _kept(_NEEDED_ON_WINDOWS) | encodings


def _kept(names: tuple[str, ...]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
