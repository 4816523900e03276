from pathlib import Path

import pytest

from reflexnb.cli.main import main
from tests.support.scripts import CELL, RIGHT, WRONG


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_task_file_is_solved_and_then_replayed(provider, capsys, encoding):
    Path("task.txt").write_bytes(
        f"%%reflexion --trials 1 --pause\nCafé. {CELL}".replace("\n", "\r\n").encode(encoding)
    )
    provider.script = [WRONG, "A lesson.", RIGHT]
    for _ in range(2):
        assert main(["solve", "task.txt", "compatible:x", "--trials=2", "--remember", "a b"]) == 0
        answer, progress = capsys.readouterr()
        assert answer == "def double(x):\n    return x * 2\n"
        assert "got 2" in progress
    assert len(provider.requests) == 3
    assert all(part in provider.prompts[0] for part in ("Café.", "- a b"))


def test_unsolved_and_mistaken_runs_print_no_answer(provider, capsys):
    Path("task.txt").write_text(CELL)
    provider.script = [WRONG]
    assert main(["solve", "task.txt", "--model", "x", "--trials", "1"]) == 1
    assert main(["solve", "task.txt", "--trails", "1"]) == main(["solve", "absent.txt"]) == 2
    answer, messages = capsys.readouterr()
    assert answer == ""
    assert all(part in messages for part in ("Did you mean --trials", "absent.txt cannot be read"))
