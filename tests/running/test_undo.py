import pytest

from reflexnb.core.errors import TaskError
from reflexnb.running import undo


@pytest.fixture(autouse=True)
def empty_stack(monkeypatch):
    monkeypatch.setattr(undo, "_stack", [])


def test_changes_are_taken_back_newest_first():
    undo.push(lambda: "first")
    undo.push(lambda: "second")
    assert [undo.undo_last(), undo.undo_last()] == ["second", "first"]
    with pytest.raises(TaskError, match="nothing to undo"):
        undo.undo_last()


def test_an_undo_that_is_refused_can_be_tried_again():
    obstacles = ["df has changed since."]

    def put_back():
        if obstacles:
            raise TaskError(obstacles.pop())
        return "Put df back."

    undo.push(put_back)
    with pytest.raises(TaskError, match="df has changed"):
        undo.undo_last()
    assert undo.undo_last() == "Put df back."
