"""The kind of task that docs/contributing.md gives as its example works as that page says."""

import re
from pathlib import Path

import reflexnb
from reflexnb.kinds import registry

PAGE = Path(__file__).parents[2] / "docs/contributing.md"
TASK = "JSON with title, year: the film Alien"
RIGHT = '{"title": "Alien", "year": 1979}'


def test_the_example_reflects_passes_and_replays(monkeypatch):
    source = re.search(r"## Add a kind.*?```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)[1]
    module = {"__name__": __name__}
    exec(source, module)
    monkeypatch.setattr(registry, "KINDS", (module["JsonRecord"], *registry.KINDS))

    model = reflexnb.ScriptedModel(['{"title": "Alien"}', "I left out the year.", RIGHT])
    run = reflexnb.solve(TASK, model=model)
    assert (run.answer, run.checked, len(run.trials)) == (RIGHT, True, 2)
    assert "year" in run.trials[0].verdict.feedback
    assert reflexnb.solve(TASK, model=reflexnb.ScriptedModel([]), replay=True).replayed
