"""The kind of task that docs/contributing.md gives as its example works as that page says."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import reflexnb
from reflexnb.core.protocols import Submission
from reflexnb.kinds import question, registry
from reflexnb.kinds.parts.kind import Delivery

PAGE = Path(__file__).parents[2] / "docs/contributing.md"
TASK = "JSON with title, year: the film Alien"
RIGHT = '{"title": "Alien", "year": 1979}'


def test_the_example_reflects_passes_and_replays(monkeypatch):
    source = re.search(r"## Add a kind.*?```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)[1]
    named = {"dataclass": dataclass, "Submission": Submission, "Delivery": Delivery}
    module = {**vars(question), "json": json, "re": re, **named, "__name__": __name__}
    exec(source, module)
    monkeypatch.setattr(registry, "KINDS", (module["JsonRecord"], *registry.KINDS))

    model = reflexnb.ScriptedModel(['{"title": "Alien"}', "I left out the year.", RIGHT])
    run = reflexnb.solve(TASK, model=model)
    assert (run.answer, run.checked, len(run.trials)) == (RIGHT, True, 2)
    assert run.value == {"title": "Alien", "year": 1979}
    assert "year" in run.trials[0].verdict.feedback
    assert reflexnb.solve(TASK, model=reflexnb.ScriptedModel([]), replay=True).replayed
