"""Properties of the journal reader, over real journals that are damaged at random."""

import contextlib
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reflexnb
from reflexnb import ReflexionError
from reflexnb.journal import lines

SAMPLES = sorted((Path(__file__).parent / "format1").rglob("*.jsonl"))
JOURNALS = st.sampled_from(SAMPLES)
FILE = Path("run.jsonl")
ODD = [None, True, -1, 0, 99, 10**400, float("nan"), float("inf"), "", "x", "\ud800", [], [[]], {}]


def read(data):
    FILE.write_bytes(data)
    return lines.read(FILE).events


@given(JOURNALS)
def test_what_is_read_can_be_written_and_read_again(journal):
    events = lines.read(journal).events
    assert read(b"".join(map(lines.encode, events))) == events


@given(JOURNALS, st.data(), st.sampled_from([b"", b"\0" * 50, b"\xc3"]))
def test_cut_anywhere_it_keeps_every_whole_line(journal, data, left_by_a_crash):
    whole = journal.read_bytes()
    cut = data.draw(st.integers(whole.index(b"\n") + 1, len(whole)))
    kept = whole[: cut + (not left_by_a_crash)].count(b"\n")
    assert read(whole[:cut] + left_by_a_crash) == lines.read(journal).events[:kept]


@settings(max_examples=200)
@given(JOURNALS, st.data(), st.binary(max_size=4), st.integers(0, 300))
def test_damage_never_changes_or_is_blamed_on_an_earlier_line(journal, data, added, removed):
    whole = journal.read_bytes()
    at = data.draw(st.integers(whole.index(b"\n") + 1, len(whole)))
    sound, damaged = whole[:at].count(b"\n"), whole[:at] + added + whole[at + removed :]
    try:
        events = read(damaged)
    except ReflexionError as error:
        line = int(re.search(r"damaged at line (\d+)", str(error))[1])
        events = read(b"\n".join(damaged.split(b"\n")[: line - 1]))
    assert events[:sound] == lines.read(journal).events[:sound]


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@settings(max_examples=300)
@given(JOURNALS, st.data())
def test_with_any_value_or_line_out_of_place_it_is_refused_or_can_be_shown(journal, data):
    rows = [json.loads(line) for line in journal.read_bytes().splitlines()]
    spots = list(places(rows))
    owner, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    if data.draw(st.booleans()):
        owner[key] = data.draw(st.sampled_from(ODD))
    else:
        rows.insert(data.draw(st.integers(0, len(rows))), rows.pop(data.draw(st.integers(-5, 4))))
    FILE.write_text("".join(json.dumps(row) + "\n" for row in rows))
    with contextlib.suppress(ReflexionError):
        run = reflexnb.load(FILE)
        assert json.dumps(run._repr_mimebundle_(), ensure_ascii=False).encode()
        assert run.solved <= any(trial.verdict and trial.verdict.passed for trial in run.trials)


@pytest.mark.parametrize("depth", [500, 100_000])
def test_a_deeply_nested_line_is_damage(depth):
    line = b'{"type":"new","of":%s}\n' % (b"[" * depth + b"]" * depth)
    with pytest.raises(ReflexionError, match="damaged at line"):
        read(SAMPLES[0].read_bytes() + line)
