import calendar
import itertools
import math
from datetime import datetime, timedelta
from pathlib import Path

import reflexnb
from reflexnb import ScriptedModel
from reflexnb.environments.builtin import builtin_world
from reflexnb.experiments.tasks.sources import load_tasks
from tests.support.scripts import fenced

SOLUTIONS = fenced((Path(__file__).parent / "starter_solutions.py").read_text())
(RACE,) = (
    order
    for order in itertools.permutations(["Ana", "Bo", "Cy", "Dee"])
    if order.index("Dee") < order.index("Cy") < order.index("Ana") < order.index("Bo")
)
ANSWERS = {
    "pencils": min(300 * boxes + 35 * max(0, 29 - 10 * boxes) for boxes in range(4)),
    "weekday": calendar.day_name[(calendar.TUESDAY + 100) % 7],
    "race": RACE[2],
    "discounts": 80 * 0.75 * 1.25,
    "letter-count": "seventeen green beetles".count("e"),
    "train": f"{datetime(2000, 1, 1, 22, 47) + timedelta(hours=3, minutes=38):%H:%M}",
    "shelves": 5,
    "handshakes": math.comb(10, 2) - 5,
}


def test_every_task_of_the_starter_set_can_be_solved():
    replies = []
    for case in load_tasks("starter", None, None, judged=False).cases:
        if "env" in case.options:
            replies += [
                f"Action: {step}" for step in builtin_world(case.options["env"]).winning_plan()
            ]
        else:
            replies.append(f"Answer: {ANSWERS[case.id]}" if case.id in ANSWERS else SOLUTIONS)
    result = reflexnb.experiment("starter", model=ScriptedModel(replies), strategies="one-attempt")
    frame = result.to_frame()
    assert (len(frame), list(frame.task[frame.status != "solved"])) == (30, [])
    assert result.run("lru-cache", "one-attempt").hidden.passed
