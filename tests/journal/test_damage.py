import json
import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reflexnb
from reflexnb import ReflexionError
from reflexnb.core import events
from reflexnb.journal import lines
from tests.support.scripts import HALF_RIGHT, RIGHT, WRONG, fenced, solve

REPLIES = (WRONG, "Première leçon.", HALF_RIGHT, "Second lesson.", RIGHT)


@pytest.fixture
def journal():
    solve(*REPLIES)
    return next(Path().rglob("*.jsonl")).absolute()


def test_cut_at_any_byte_every_finished_step_survives_and_is_not_requested_again(journal):
    whole, original = journal.read_bytes(), reflexnb.load(journal)
    line_ends = [n for n, byte in enumerate(whole) if byte == ord("\n")]

    @settings(max_examples=60)
    @given(st.integers(0, len(whole)) | st.sampled_from(line_ends))
    def check(cut):
        shutil.rmtree(journal.parent)
        journal.parent.mkdir()
        journal.write_bytes(whole[:cut])
        survived = whole.split(b"\n")[: sum(end <= cut for end in line_ends)]
        paid = sum(b'"type":"model_replied"' in line for line in survived)
        run, prompts = solve(*REPLIES[paid:], replay=True)
        assert len(prompts) == len(REPLIES) - paid
        assert (run.answer, run.memory, run.usage.calls) == (original.answer, original.memory, 5)
        assert reflexnb.load(run.id).trials == run.trials

    check()


@pytest.mark.parametrize(
    "damage",
    [
        lambda rows: [*rows[:3], b"{oops", *rows[3:]],
        lambda rows: [*rows[:3], b"\xff\xfe", *rows[3:]],
        lambda rows: [*rows[:3], b"[1]", *rows[3:]],
        lambda rows: [*rows[:3], b'{"type": "acted"}', *rows[3:]],
        lambda rows: [*rows[:3], rows[1], *rows[3:]],
        lambda rows: [*rows[:3], rows[-1]],
    ],
)
def test_a_damaged_file_is_named_and_never_overwritten(journal, damage):
    journal.write_bytes(damaged := b"\n".join(damage(journal.read_bytes().splitlines())) + b"\n")
    for use in (lambda: reflexnb.load(journal), lambda: solve(RIGHT, replay=True)):
        with pytest.raises(ReflexionError, match=f"{journal.name} is damaged at line 4"):
            use()
    assert solve(RIGHT)[0].solved
    assert solve(replay=True)[0].replayed
    assert journal.read_bytes() == damaged


def test_a_newer_format_is_refused(journal):
    journal.write_text(journal.read_text().replace('"format":1', '"format":2'))
    with pytest.raises(ReflexionError, match=r"format 2.*Upgrade"):
        solve(replay=True)


def test_line_ends_and_marks_that_git_or_an_editor_adds_are_harmless(journal):
    original = reflexnb.load(journal)
    journal.write_bytes(b"\xef\xbb\xbf" + journal.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert reflexnb.load(journal).trials == original.trials


def test_unknown_events_and_fields_are_tolerated_and_the_events_kept(journal):
    rows, future = journal.read_text().splitlines(), {"type": "daydreamed", "at": 0.0, "of": [1]}
    rows[1:2] = [rows[1][:-1] + ',"new":1}', json.dumps(future)]
    journal.write_text("\n".join(rows) + "\n")
    branch = reflexnb.load(journal).fork(trial=1)
    assert future in [events.to_json(event) for event in reflexnb.load(branch.id)._events]
    assert solve(replay=True)[0].solved


def test_loading_executes_nothing(journal, tmp_path):
    journal.write_text(journal.read_text().replace("def double", f"open('{tmp_path}/ran', 'w')#"))
    assert "ran" in reflexnb.load(journal)._repr_mimebundle_()["text/html"]
    assert not (tmp_path / "ran").exists()


def test_a_journal_is_small_and_holds_no_deltas_and_no_path_of_this_machine(tmp_path):
    (data := tmp_path / "a.txt").write_text("⟦folder⟧")
    task = f"Write f for\n{data}, not {Path.home()}/b.\nassert f() == '⟦folder⟧'"
    run, _ = solve(
        fenced(f"def f():\n    return open('{data}').read()"), task=task, allow_read=data
    )
    text = next(Path().rglob("*.jsonl")).read_text()
    assert not any(part in text for part in (str(tmp_path), f"{Path.home()}/", "text_streamed"))
    assert len(text) < 6000
    assert run.solved
    assert reflexnb.load(run.id).answer == run.answer


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_survives_a_journal(text):
    event = events.Noted(message=f"{text}{os.getcwd()} {text}⟦home⟧")
    assert lines.decode(lines.encode(event).rstrip(b"\n"), Path()) == event


def test_an_unwritable_store_gives_a_warning_and_the_run_goes_on():
    Path(".reflexnb").write_text("a file where the folder should be")
    with pytest.warns(UserWarning, match="not being saved.*REFLEXNB_HOME"):
        assert solve(*REPLIES, replay=True)[0].solved


@pytest.mark.parametrize(
    ("fields", "named"), [({"reply": None}, "`trajectory.reply`"), ({"reply": b"a"}, "bytes")]
)
def test_a_record_that_could_not_be_read_back_is_not_written(fields, named):
    class Actor:
        async def act(self, assignment):
            return reflexnb.Trajectory(answer="a", **fields)

    with pytest.warns(UserWarning, match=f"not being saved.*{named}.*actor"):
        run, _ = solve(task="Say a.", expect="a", actor=Actor())
    assert run.solved
    assert reflexnb.load(run.id).status == "stopped"


def test_a_disk_that_fills_keeps_what_was_written():
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)

    def fill(run):
        size = next(Path().rglob("*.jsonl")).stat().st_size
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size + 10, limits[1]))

    try:
        with pytest.warns(UserWarning, match="not being saved"):
            run, _ = solve(*REPLIES, between_trials=fill)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert run.solved
    assert reflexnb.load(run.id).memory == [REPLIES[1]]


def test_a_run_that_is_still_going_is_forked_and_not_shared_or_deleted():
    others = []

    def meanwhile(run):
        others.append(solve(RIGHT, replay=True)[0])
        with pytest.raises(ReflexionError, match="still going"):
            reflexnb.load(run.id).delete()

    first, _ = solve(WRONG, "a", HALF_RIGHT, trials=2, between_trials=meanwhile)
    assert [reflexnb.load(run.id).status for run in (first, *others)] == ["unsolved", "solved"]


def test_resuming_a_stale_copy_forks():
    first, _ = solve(WRONG, "a", WRONG, trials=1)
    stale = reflexnb.load(first.id)
    first.resume()
    assert stale.resume(model=reflexnb.ScriptedModel(["b", RIGHT])).id != first.id
    assert reflexnb.load(first.id).trials == first.trials
