"""Confines a test command on Linux, and ends all that it started when the host goes."""

import json
import os
import select
import signal
import subprocess
import sys
import time

from reflexnb.sandbox import confine
from reflexnb.sandbox.jobs import MOST_PROCESSES

_ADDRESS_SPACE = 4 * 2**30
_DEVICES = ("/dev/null", "/dev/zero", "/dev/urandom", "/dev/random")


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    rules = calls = None
    # Bubblewrap has its own files and network, in which a test may serve on loopback.
    if settings["level"] == "partial":
        readable = [*settings["readable"], "/proc/cpuinfo", "/proc/meminfo"]
        rules = confine.file_rules(readable, [settings["scratch"], *_DEVICES])
        calls = confine.call_filter(False, False)
    confine.drop_privileges()
    command = subprocess.Popen(
        ["/bin/sh", "-c", settings["command"]],
        cwd=settings["folder"],
        env=settings["environment"],
        stdin=subprocess.DEVNULL,
        preexec_fn=lambda: confine.confine(rules, calls, _ADDRESS_SPACE),
    )
    next_count = time.monotonic() + 0.5
    while (status := command.poll()) is None:
        host_has_gone = select.select([sys.stdin], [], [], 0.01)[0]
        if time.monotonic() > next_count:
            next_count = time.monotonic() + 0.1
            _limit_processes()
        if host_has_gone:
            os.killpg(0, signal.SIGKILL)
    sys.exit(status if status >= 0 else 128 - status)


def _limit_processes() -> None:
    from reflexnb.sandbox.supervisor import group_members

    if sum(1 for _ in group_members(os.getpgrp())) > MOST_PROCESSES:
        print(f"It started more than {MOST_PROCESSES} processes.", flush=True)
        os.killpg(0, signal.SIGKILL)
