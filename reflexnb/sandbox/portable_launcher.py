"""Runs a test command within limits on Windows and macOS, and ends all that it started."""

import json
import subprocess
import sys
import threading

from reflexnb.sandbox import processes

_MEMORY_BYTES = 4 * 2**30


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    sys.path[:] = settings["path"]
    processes.limit_files()
    processes.end_children_with_this_process()
    command = subprocess.Popen(
        settings["command"],
        shell=True,
        cwd=settings["folder"],
        env=settings["environment"],
        stdin=subprocess.DEVNULL,
        stdout=sys.stdout,
        stderr=sys.stdout,
        **processes.detached(),
    )
    tree = processes.ProcessTree(command)
    host = threading.Thread(target=processes.wait_for_parent, args=(settings["host"],), daemon=True)
    host.start()
    while command.poll() is None and host.is_alive():
        if broken_limit := tree.broken_limit(_MEMORY_BYTES):
            print(f"It {broken_limit}.", flush=True)
            break
        host.join(0.05)
    tree.kill()
    status = command.returncode
    # A Windows crash status is too large for `sys.exit`.
    sys.exit(128 - status if status < 0 else min(status, 2**31 - 1))
