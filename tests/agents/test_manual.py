"""The first example of docs/agents.md, in a real kernel."""

import re
from pathlib import Path

from tests.support.kernel import Kernel
from tests.support.provider import Status

PAGE = Path(__file__).parents[2] / "docs/agents.md"
HINT = "Prices come in cents"


def as_a_model(body):
    """The agent's requests are not streamed, and the reflector's are."""
    if body.get("stream"):
        return "I am not sure what went wrong."
    item = {
        "type": "function_call",
        "name": "price",
        "arguments": '{"item": "tea"}',
        "call_id": "1",
    }
    if "output" in body["input"][-1]:
        text = "3.50" if HINT in body["instructions"] else body["input"][-1]["output"]
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item = {"type": "message", "role": "assistant", "status": "completed", "content": content}
    return Status(200, body={"id": "reply", "status": "completed", "output": [{"id": "1", **item}]})


def test_the_manual_goes_from_an_agent_to_a_steered_run_in_under_20_lines(provider):
    setup, cell = re.findall(r"```python\n(.*?)\n```", PAGE.read_text("utf-8"), re.DOTALL)[:2]
    assert len(f"{setup}\n{cell}".splitlines()) < 20
    provider.answer = as_a_model
    with Kernel() as kernel:
        assert not kernel.run(setup).error
        result = kernel.run(cell, answers=[HINT, ""])
    assert not result.error
    assert "Observation: 350" in result.printed
    assert "Solved in trial 2" in result.saved["text/plain"]
