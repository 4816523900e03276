import sys
from pathlib import Path
from unicodedata import normalize

import nbformat
import pytest
from nbformat import v4

import reflexnb
from reflexnb import ReflexionError, ScriptedModel
from tests.released.cases import unpack
from tests.support.documents import docx, pdf
from tests.support.scripts import solve

REPORT = pdf(
    ["The mill shut in 1950."], ["The bridge opened in 1931. It is a sus-", "pension span."]
)
PAGE = """<meta charset="windows-1251"><title>x</title><style>p {color: teal}</style>
<script>var teal</script><h2>Мост</h2><p>It is <b>te</b>al &amp; long.</p>""".encode("cp1251")


def folder(**files):
    Path("docs").mkdir(exist_ok=True)
    for name, data in files.items():
        Path("docs", name.replace("_", ".")).write_bytes(data)
    return "docs"


def seen(docs, *actions, **options):
    run, _ = solve(*actions, "Finish[1931]", task="When?", docs=docs, expect=1931, **options)
    return [step.observation for step in run.trials[0].trajectory.steps]


@pytest.mark.filterwarnings("ignore:other.pdf has pages")
def test_results_name_the_file_and_the_page():
    docs = folder(report_PDF=REPORT, other_pdf=pdf([], [], ["A bridge of ropes, and a long one."]))
    assert seen(docs, "Search[suspension bridge]", "Lookup[mill]", "Search[other]") == [
        "report.PDF, page 2: The bridge opened in 1931. It is a suspension span.\n"
        "Other matches: other.pdf, page 3.",
        "(Result 1 of 1, page 1) The mill shut in 1950.",
        "other.pdf, page 3: A bridge of ropes, and a long one.",
    ]


def test_word_html_and_notebooks_are_read_with_their_places():
    printed = v4.new_output("stream", text="\x1b[31mmean span\x1b[0m 87\n")
    drawn = v4.new_output("display_data", {"image/png": "c3Bhbg=="})
    cells = [v4.new_markdown_cell("# Notes"), v4.new_code_cell("f()", outputs=[printed, drawn])]
    docs = folder(
        plan_docx=docx("Costs", "All in pounds.", [("Steel", "40"), ("Paint", "2")]),
        page_html=PAGE,
        work_ipynb=nbformat.writes(v4.new_notebook(cells=cells)).encode(),
    )
    assert seen(docs, "Search[pounds]", "Lookup[paint]", "Search[teal]", "Search[span]") == [
        'plan.docx, under "Costs": Costs All in pounds. Steel | 40 Paint | 2',
        '(Result 1 of 1, under "Costs") Paint | 2',
        'page.html, under "Мост": Мост It is teal & long.',
        "work.ipynb, cell 2: f() mean span 87",
    ]


def test_words_are_found_however_they_were_typeset():
    typeset = ["The \ufb01nal o\ufb03ce.", "A sus\xadpension.", normalize("NFD", "한국 crêpe.")]
    docs = folder(**{f"{n}_txt": text.encode() for n, text in enumerate(typeset)})
    found = seen(docs, "Search[office]", "Search[suspension]", "Search[한국]", "Lookup[crêpe]")
    assert found == [*(f"{n}: {x}" for n, x in enumerate(typeset)), f"(Result 1 of 1) {typeset[2]}"]


@pytest.mark.parametrize("gap", ["\n", " "])
def test_a_match_is_shown_from_the_middle_of_text_with_no_full_stops(gap):
    docs = folder(log_txt=gap.join(f"row{n} value{n}" for n in range(3000)).encode())
    for observation in seen(docs, "Search[value1931]", "Lookup[value1931]"):
        assert "value1931" in observation
        assert len(observation) < 800


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        (
            "a_pdf",
            pdf(None, None),
            "a.pdf is not searched, because it has no text. If it is a scan",
        ),
        ("a_pdf", pdf(["Text."], None), "a.pdf has pages with little or no text: 2. "),
        ("a_pdf", pdf(["A."], ["B."]).replace(b"(B.) Tj", bytes(7)), "or no text: 2. They may be"),
        ("a_txt", b"\n", "a.txt is not searched, because it has no text"),
        ("a_pdf", REPORT[:200], "a.pdf is not searched, because it is damaged"),
        ("a_pdf", b"", "a.pdf is not searched, because it is damaged"),
        ("a_pdf", pdf(["Text."], locked=True), "a.pdf is not searched, because it has a password"),
        ("a_docx", b"PK\3\4", "a.docx is not searched, because it is damaged"),
        ("a_docx", b"\xd0\xcf\x11\xe0", "a.docx is not searched, because it has a password"),
        ("a_html", b"<script>draw()</script>", "a.html is not searched, because it has no text"),
        ("a_ipynb", b'{"cells": [', "a.ipynb is not searched, because it is damaged"),
        ("a_pptx", b"PK", "These are not searched: a.pptx. In a folder, .txt"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_what_is_not_searched_is_named_even_in_a_replay(name, data, said):
    options = {"task": "When?", "docs": folder(b_md=b"In 1931."), "expect": 1931, "replay": True}
    solve("Finish[1931]", **options)
    folder(**{name: data})
    with pytest.warns(UserWarning, match=said) as warned:
        run, _ = solve("Finish[1931]", **options)
    assert run.solved
    assert str(warned[0].message) in run._repr_mimebundle_()["text/plain"]


def test_a_folder_of_scans_is_refused_with_their_names():
    with pytest.raises(ReflexionError, match=r"holds no text\. a\.pdf is not searched"):
        seen(folder(a_pdf=pdf(None)))


def test_a_changed_pdf_is_a_different_run():
    options = {"task": "When?", "docs": folder(a_pdf=REPORT), "expect": 1931, "replay": True}
    solve("Finish[1931]", **options)
    assert solve(**options)[0].replayed
    folder(a_pdf=pdf(["It opened in 1932."]))
    assert not solve("Finish[1931]", **options)[0].replayed


def test_a_missing_extra_is_an_error_before_any_call(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    for docs in ("docs/a.pdf", folder(a_pdf=REPORT, b_md=b"Text.")):
        with pytest.raises(ReflexionError, match=r"Reading a\.pdf .* pip install '\.\[docs\]'"):
            solve(task="When?", docs=docs, expect=1931)


@pytest.mark.parametrize("has_extra", [True, False])
def test_a_released_run_replays_though_its_folder_had_a_pdf(monkeypatch, has_extra):
    unpack("docs-folder", Path())
    Path("notes/a.pdf").write_bytes(REPORT)
    if not has_extra:
        monkeypatch.setitem(sys.modules, "pypdfium2", None)
    model = ScriptedModel([])
    model.name = "script"
    options = {"model": model, "docs": "notes", "expect": ["1931"], "replay": True}
    run = reflexnb.solve("When did the bridge open?", **options)
    assert run.replayed
    assert ("--fresh" in run._repr_mimebundle_()["text/plain"]) == has_extra
