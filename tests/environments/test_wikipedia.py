import asyncio
from pathlib import Path

import pytest

from reflexnb import ReflexionError
from reflexnb.reading.request import with_objects
from tests.support.scripts import solve
from tests.support.wiki import Wiki

TASK = {"task": "When did it open?", "docs": "wikipedia", "expect": 1931, "replay": True}
OPENING = "The Teal Bridge is by A. Builder. Two. Three. Four. Five."
LAGGED = {"error": {"code": "maxlag", "info": "Waiting for a server: 7 seconds lagged.", "lag": 7}}


@pytest.fixture(autouse=True)
def wiki(monkeypatch):
    with Wiki() as server:
        monkeypatch.setenv("REFLEXNB_WIKIPEDIA_URL", server.url)
        yield server


def seen(*actions):
    run, _ = solve(*actions, "Finish[1931]", **TASK)
    assert run.solved
    return [step.observation for step in run.trials[0].trajectory.steps]


@pytest.mark.parametrize("has_extracts", [True, False])
def test_search_shows_five_sentences_and_lookup_goes_through_the_page(wiki, has_extracts):
    wiki.has_extracts = has_extracts
    assert seen("Search[Old Bridge]", *["Lookup[opened]"] * 3, "Lookup[History]") == [
        OPENING,
        "(Result 1 of 2) It opened in 1931.",
        "(Result 2 of 2) A café opened in 1950.",
        "No more sentences here hold that. Try Search.",
        "No sentences here hold that. Try Search.",
    ]
    assert {(asked["maxlag"], asked["formatversion"]) for asked in wiki.requests} == {("5", "2")}
    assert [agent.partition("/")[0] for agent in wiki.agents] == ["reflexnb"]


def test_a_title_that_opens_no_page_gives_similar_ones():
    searches = ["teal bridge", "Teal", "Rope bridge", "fr:Pont", "a|b", "?"]
    assert seen(*(f"Search[{each}]" for each in searches), "Lookup[1931]") == [
        OPENING,
        "Could not find Teal. Similar: ['Teal Bridge', 'Teal (colour)'].",
        "Could not find Rope bridge. Similar: ['Teal Bridge'].",
        "Could not find fr:Pont. Similar: [].",
        "Could not find a|b. Similar: ['Teal Bridge', 'Teal', 'Teal (colour)'].",
        "Could not find ?. Similar: [].",
        "(Result 1 of 1) It opened in 1931.",
    ]


def test_a_busy_wiki_is_given_the_time_that_it_asks_for(wiki, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep(waits.append(seconds) or 0))
    wiki.faults = [
        (200, {"Retry-After": "7"}, LAGGED),
        (429, {"Retry-After": "11"}, "Too many requests"),
        (503, {}, "<html>"),
        (301, {"Location": "SAME"}, ""),
    ]
    assert seen("Search[Teal Bridge]", "Search[Teal Bridge]") == [OPENING, OPENING]
    assert [each for each in waits if each >= 1] == [7, 11, 15]
    assert len(wiki.requests) == 5


@pytest.mark.parametrize(
    ("faults", "said"),
    [
        ([(200, {"Retry-After": "0"}, LAGGED)] * 4, r"is busy \(maxlag\)"),
        ([(429, {"Retry-After": "3600"}, "")], "asks for a wait of 3600 s"),
        ([(200, {}, "<html>Main Page")], "did not answer as MediaWiki's API does"),
        ([(200, {}, {"error": {"code": "readapidenied", "info": "Log in."}})], "readapidenied"),
    ],
)
def test_a_failure_ends_the_run_and_a_rerun_picks_up(wiki, faults, said):
    wiki.faults = list(faults)
    with pytest.raises(ReflexionError, match=said):
        solve("Search[Teal Bridge]", **TASK)
    assert seen() == [OPENING]


def test_a_run_replays_with_the_wiki_gone(wiki, monkeypatch):
    first = seen("Search[Teal Bridge]", "Lookup[1931]")
    wiki.__exit__()
    run, _ = solve(**TASK)
    assert run.replayed
    assert [step.observation for step in run.trials[0].trajectory.steps] == first
    monkeypatch.setenv("REFLEXNB_WIKIPEDIA_URL", wiki.url.replace("/w/", "/other/"))
    with pytest.raises(ReflexionError, match="cannot be reached"):
        seen("Search[Teal Bridge]")
    monkeypatch.setenv("REFLEXNB_WIKIPEDIA_URL", "api.php")
    with pytest.raises(ReflexionError, match="REFLEXNB_WIKIPEDIA_URL holds no valid address"):
        seen()


def test_a_variable_or_folder_called_wikipedia_keeps_its_meaning(wiki):
    pages = {"Bridge": "In 1931."}
    assert with_objects({"docs": "wikipedia"}, {"wikipedia": pages}) == {"docs": pages}
    assert with_objects({"docs": "wikipedia"}, {"wikipedia": pytest}) == {"docs": "wikipedia"}
    Path("wikipedia").mkdir()
    Path("wikipedia/Bridge.txt").write_text("In 1931.")
    assert seen("Search[Bridge]") == ["Bridge: In 1931."]
    assert not wiki.requests
