import reflexnb
from reflexnb.notebook.dashboard_state import snapshot
from tests.support.experiments import Model, questions
from tests.support.scripts import WRONG


def grid(tasks, only="all", **options):
    return snapshot(reflexnb.experiment(tasks, **options)._experiment, only, page=0)


def test_a_row_shows_no_secret_and_no_hidden_check(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "a1b2c3d4e5f6")
    cell = "Write double(x), for a1b2c3d4e5f6.\nassert double(31) == 62  # hidden"
    (row,) = grid([cell], model=Model(lambda *_: WRONG), strategies="one-attempt")["rows"]
    assert row["text"] == "Write double(x), for [secret]."
    assert row["runs"][0]["marks"] == ["failed"]  # With no visible check, it passed nothing.


def test_a_view_is_told_which_filter_its_rows_came_through():
    shown = grid(questions(2), "differing", model=Model())
    assert (shown["only"], [row["name"] for row in shown["rows"]]) == ("differing", ["2"])
