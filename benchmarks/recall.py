"""Recall from a full library, against a bare FTS5 query for any of the same words."""

import itertools
import random
import sqlite3
import string

from benchmarks.measure import Figure, interleaved
from reflexnb.journal.library import MOST_LESSONS, Lesson, Library

VOCABULARY = 20_000


def measure() -> list[Figure]:
    draw = random.Random(0)
    words = ["".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(VOCABULARY)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def text(length: int) -> str:
        return " ".join(draw.choices(words, cum_weights=zipf, k=length))

    library = Library()
    library.add(Lesson(text="First.", author="model", task="", run="", cell="a", topic=""))
    rows = [(number, text(30), text(20)) for number in range(2, MOST_LESSONS + 1)]
    db = sqlite3.connect(library.path)
    with db:  # Insert directly, since Library.add searches for a duplicate of each lesson.
        db.executemany(
            "INSERT INTO lessons VALUES (?1, ?1, ?2, 'model', '', '', 'a', ?3, 0, 0)", rows
        )
        db.executemany("INSERT INTO words (rowid, keywords) VALUES (?, ? || ' ' || ?)", rows)

    wanted = itertools.cycle(draw.sample(rows, 16))
    hits = []

    def with_reflexnb() -> None:
        number, _, topic = next(wanted)
        hits.append(str(number) in [lesson.id for lesson in library.recall(topic, 3)])

    def bare() -> None:
        query = " OR ".join(draw.choice(rows)[2].split())
        db.execute("SELECT rowid FROM words(?) ORDER BY rank LIMIT 3", [query]).fetchall()

    product, baseline = interleaved(with_reflexnb, bare, 15)
    db.close()
    assert all(hits), "a task did not recall its own lesson"
    return [Figure.milliseconds("recall from 100,000 reflections", product, baseline, at_most=50)]
