from pathlib import Path

import pandas as pd
import pytest

from reflexnb import ReflexionError
from reflexnb.environments.document_sources import load_documents
from reflexnb.environments.documents import DocumentIndex
from tests.support.scripts import solve

TEXTS = {
    "Bridge": "The bridge crosses the Teal. It opened in 1931. The café opened in 1950.",
    "River": "The Teal is a river. Rivers flood. This river floods in spring.",
}


def folder(encoding):
    Path("docs/.git").mkdir(parents=True)
    Path("docs/.git/x.txt").write_text("flooding flooding")
    Path("docs/logo.png").write_bytes(b"\0")
    for title, text in TEXTS.items():
        Path("docs", f"{title}.md").write_bytes(text.replace(". ", ".\r\n").encode(encoding))
    return "docs"


@pytest.mark.parametrize(
    "source",
    [
        lambda: TEXTS,
        lambda: list(TEXTS.items()),
        lambda: [{"Title": title, "text": text} for title, text in TEXTS.items()],
        lambda: pd.DataFrame({"body": list(TEXTS.values()), "title": list(TEXTS), "note": None}),
        *(lambda e=encoding: folder(e) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
    ],
)
def test_every_source_gives_ranked_search_and_lookup(source):
    actions = ["Lookup[x]", "Search[Teal flooding]", "Search[bridge]", *["Lookup[OPENED]"] * 3]
    run, _ = solve(*actions, "Finish[1931]", task="When?", docs=source(), expect=1931)
    assert run.solved
    assert [step.observation for step in run.trials[0].trajectory.steps] == [
        "No document is open. Use Search first.",
        f"River: {TEXTS['River']}\nOther matches: Bridge.",
        f"Bridge: {TEXTS['Bridge']}",
        "(Result 1 of 2) It opened in 1931.",
        "(Result 2 of 2) The café opened in 1950.",
        "No more sentences here hold that. Try Search.",
    ]


def test_search_shows_the_passage_that_matches_and_takes_any_query():
    shelf = DocumentIndex(
        load_documents(["Filler here. " * 500 + "The code is teal.", "東京は首都です。"])
    )
    assert shelf.search('code" AND (NEAR*').endswith("The code is teal.")
    assert "東京" in shelf.search("首都")
    assert all("Nothing matches" in shelf.search(query) for query in ("", '"', "zebra"))


def test_changed_documents_start_anew():
    options = {"task": "When?", "docs": folder("utf-8"), "expect": 1931, "replay": True}
    solve("Finish[1931]", **options)
    assert solve(**options)[0].replayed
    Path("docs/New.txt").write_text("More.")
    assert not solve("Finish[1931]", **options)[0].replayed


def test_what_is_not_text_is_named():
    Path(folder("utf-8"), "scan.txt").write_bytes(b"\0\1")
    with pytest.raises(ReflexionError, match=r"scan\.txt is not text"):
        load_documents("docs")
    with pytest.raises(ReflexionError, match="holds no text"):
        load_documents([])


def test_colour_codes_and_curly_apostrophes_do_not_hide_a_word():
    Path("log.txt").write_text("\x1b[32mBridge\x1b[0m news. It\u2019s teal.", "utf-8")
    index = DocumentIndex(load_documents("log.txt"))
    assert index.search("bridge").startswith("log: Bridge news.")
    assert "teal" in index.lookup("it's")
