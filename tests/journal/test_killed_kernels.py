import contextlib
import json
import random
import time
from pathlib import Path

from tests.support.kernel import Kernel
from tests.support.scripts import CELL, RIGHT, fenced, until

TRIALS = 12
MAGIC = f"%%reflexion compatible:x --trials {TRIALS} --out run\n{CELL}"


def stored_replies():
    replies = []
    for path in Path().rglob("*.jsonl"):
        for line in path.read_text().splitlines():
            with contextlib.suppress(ValueError):
                event = json.loads(line)
                replies += [event["reply"]["text"]] if event["type"] == "model_replied" else []
    return replies


def test_kernels_killed_at_random_moments_lose_and_repeat_no_finished_step(provider):
    chance, kills = random.Random(7), 5

    def answer(body):
        time.sleep(0.03)
        serial = len(provider.requests)
        if "lesson for your next attempt" in str(body):
            return f"Lesson {serial}."
        last = len(stored_replies()) >= 2 * TRIALS - 2
        return RIGHT if last else fenced(f"def double(x): return -{serial}")

    provider.answer = answer
    kept = []
    for _ in range(kills):
        with Kernel() as kernel:
            asked = len(provider.requests)
            kernel.client.execute(MAGIC, allow_stdin=False)
            until(lambda asked=asked: len(provider.requests) > asked, 60)
            time.sleep(chance.uniform(0, 0.12))
            kernel.process.kill()
        assert stored_replies()[: len(kept)] == kept
        kept = stored_replies()
    with Kernel() as kernel:
        assert not kernel.run(MAGIC).error
        assert kernel.value("(double(4), len(run.trials))") == (8, TRIALS)
    assert kept
    assert stored_replies()[: len(kept)] == kept
    assert len(stored_replies()) == 2 * TRIALS - 1
    # Only a call that was in flight at a kill is made again.
    assert len(provider.requests) <= 2 * TRIALS - 1 + kills


def test_two_kernels_in_one_folder_never_harm_each_others_runs(provider):
    def answer(body):
        time.sleep(0.05)
        return fenced("def double(x): return 0")

    provider.answer = answer
    with Kernel() as one, Kernel() as other:
        for kernel in (one, other):
            kernel.client.execute(MAGIC.replace("--out", "--keep-going --out"), allow_stdin=False)
        for kernel in (one, other):
            assert kernel.value("reflexnb.load(run.id).trials == run.trials")
            assert kernel.value("len(run.trials)") == TRIALS
