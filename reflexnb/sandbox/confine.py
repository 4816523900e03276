"""Restricts a worker before it runs untrusted code, with Linux's Landlock, seccomp and rlimits."""

import contextlib
import ctypes
import errno
import os
import resource
import struct
import sys
from collections.abc import Iterable
from functools import cache

from reflexnb.sandbox.jobs import FILE_BYTES

_libc = ctypes.CDLL(None, use_errno=True)
_syscall, _prctl = _libc.syscall, getattr(_libc, "prctl", None)

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}
_AF_UNIX = 1
_NO_NEW_PRIVILEGES, _SET_SECCOMP = 38, 22

# Call numbers on x86-64 and on 64-bit Arm.
_ALWAYS_DENIED = {
    "socket": (41, 198), "io_uring_setup": (425, 425), "ptrace": (101, 117),
    "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "shmget": (29, 194), "semget": (64, 190), "msgget": (68, 186), "mq_open": (240, 180),
    "add_key": (248, 217), "keyctl": (250, 219), "unshare": (272, 97),
    # A worker is ended by its process group, so nothing may leave that.
    "setsid": (112, 157), "setpgid": (109, 154),
}  # fmt: skip
# Landlock does not guard a file's mode, owner, times or attributes; read-only mounts do.
_DENIED_WITHOUT_MOUNTS = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "truncate": (76, 45),
}  # fmt: skip
_MACHINES = {"x86_64": (0, 0xC000003E, 126), "aarch64": (1, 0xC00000B7, 91)}


@cache
def landlock_abi() -> int:
    return max(0, int(_syscall(_CREATE_RULESET, None, 0, 1))) if sys.platform == "linux" else 0


@cache
def has_seccomp() -> bool:
    return sys.platform == "linux" and os.uname().machine in _MACHINES


def file_rules(readable: Iterable[str], writable: Iterable[str]) -> int | None:
    """A Landlock rule set, made once and shared by workers. None where there is no Landlock."""
    abi = landlock_abi()
    if not abi:
        return None
    everything = (1 << _RIGHTS_BY_ABI.get(abi, 16)) - 1
    # From ABI 4 on: no TCP. From ABI 6 on: no signals or abstract sockets to the outside.
    handled = struct.pack("QQQ", everything, 3 if abi >= 4 else 0, 3 if abi >= 6 else 0)
    rules = _checked(_syscall(_CREATE_RULESET, handled, len(handled), 0))
    reading = _EXECUTE | _READ_FILE | _READ_DIR
    for paths, rights in ((readable, reading), (writable, everything)):
        for path in filter(os.path.exists, paths):
            on_files = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
            allowed = rights if os.path.isdir(path) else rights & on_files
            opened = os.open(path, getattr(os, "O_PATH", 0))
            _checked(_syscall(_ADD_RULE, rules, 1, struct.pack("=Qi", allowed, opened), 0))
            os.close(opened)
    return rules


@cache
def call_filter(has_mounts: bool, local_sockets: bool) -> tuple[bytes, object] | None:
    """A seccomp program that denies system calls, with the buffer that must outlive it."""
    if not has_seccomp():
        return None
    column, architecture, _ = _MACHINES[os.uname().machine]
    calls = {**_ALWAYS_DENIED, **({} if has_mounts else _DENIED_WITHOUT_MOUNTS)}
    denied = [number for pair in calls.values() if (number := pair[column]) is not None]
    load, jump_if_equal, jump_if_at_least, give = 0x20, 0x15, 0x35, 0x06
    allow_unix_sockets = [
        (jump_if_equal, 0, 2, _ALWAYS_DENIED["socket"][column]),
        (load, 0, 0, 16),  # The first argument, which is the address family.
        (jump_if_equal, len(denied) + 1, len(denied) + 2, _AF_UNIX),
    ] * local_sockets
    program = [
        (load, 0, 0, 4),
        (jump_if_equal, 0, len(denied) + len(allow_unix_sockets) + 3, architecture),
        (load, 0, 0, 0),
        *allow_unix_sockets,
        (jump_if_at_least, len(denied) + 1, 0, 0x40000000),  # x32 numbers
        *((jump_if_equal, len(denied) - place, 0, n) for place, n in enumerate(denied)),
        (give, 0, 0, 0x7FFF0000),
        (give, 0, 0, 0x00050000 | errno.EPERM),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    return struct.pack("HP", len(program), ctypes.addressof(code)), code


def drop_privileges() -> None:
    """The server calls this once, and its workers inherit the result."""
    if not _prctl:
        return
    _checked(_prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0))
    if has_seccomp():
        capset = _MACHINES[os.uname().machine][2]
        _checked(_syscall(capset, struct.pack("Ii", 0x20080522, 0), bytes(24)))
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb") as first_to_die:
        first_to_die.write(b"1000")


def mapped_bytes() -> int:
    with contextlib.suppress(OSError), open("/proc/self/statm", "rb") as sizes:
        return int(sizes.read().split()[0]) * resource.getpagesize()
    return 0


def confine(rules: int | None, calls: tuple[bytes, object] | None, address_space: int) -> None:
    """Confine the calling worker. If a step fails this raises, so no untrusted code runs."""
    limits = {resource.RLIMIT_FSIZE: FILE_BYTES, resource.RLIMIT_CORE: 0}
    limits[resource.RLIMIT_AS] = address_space
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(kind, (limit, limit))
    if rules is not None:
        _checked(_syscall(_RESTRICT_SELF, rules, 0))
        os.close(rules)
    if calls and _prctl:
        _checked(_prctl(_SET_SECCOMP, 2, calls[0], 0, 0))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
