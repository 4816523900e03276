"""Grading HumanEval's references in a warm sandbox, against a bare fork for each."""

import contextlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measure import Figure, interleaved, public_data
from reflexnb.sandbox.client import Sandbox
from reflexnb.sandbox.jobs import Check, Job

# The baseline forks from a process as small as Python makes them.
BARE_FORK = """
import json, os, sys
for line in sys.stdin:
    if not (child := os.fork()):
        exec(json.loads(line), {})
        os._exit(0)
    print(os.waitpid(child, 0)[1], flush=True)
"""


def measure() -> list[Figure]:
    tasks = public_data("humaneval/HumanEval.jsonl.gz")
    rounds = iter(range(10**6))

    def bare(server: subprocess.Popen[str], task: dict[str, str]) -> None:
        assert server.stdin
        assert server.stdout
        program = task["prompt"] + task["canonical_solution"] + task["test"]
        print(json.dumps(f"{program}\ncheck({task['entry_point']})"), file=server.stdin, flush=True)
        assert server.stdout.readline() == "0\n"

    def ours(sandbox: Sandbox, task: dict[str, str]) -> None:
        # The comment differs every time, so that no compiled check is reused.
        check = Check(setup=task["test"], source=f"check({task['entry_point']})  # {next(rounds)}")
        code = task["prompt"] + task["canonical_solution"]
        defined = [line[4:].partition("(")[0] for line in code.splitlines() if line[:4] == "def "]
        report = sandbox.run(Job(code=code, targets=tuple(defined), checks=(check,)))
        assert report.outcomes[0].status == "passed", report

    def two_at_a_time(grade, workers) -> None:
        queue = iter(tasks)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda worker: [grade(worker, task) for task in queue], workers))

    with contextlib.ExitStack() as stack:
        command, pipe = [sys.executable, "-c", BARE_FORK], subprocess.PIPE
        servers = [
            stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
            for _ in range(2)
        ]
        sandboxes = [stack.enter_context(Sandbox()) for _ in range(2)]
        product, baseline = interleaved(
            lambda: two_at_a_time(ours, sandboxes), lambda: two_at_a_time(bare, servers), rounds=7
        )
    name = f"164 references, {sandboxes[0].level} isolation / bare fork"
    return [Figure.ratio(name, product, baseline, at_most=1.6)]
