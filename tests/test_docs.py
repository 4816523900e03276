import dataclasses
import re
from pathlib import Path

import pytest

import reflexnb
from reflexnb.core import events
from reflexnb.reading.option_line import parse_line
from reflexnb.reading.options import OPTIONS, shown_default

ROOT = Path(__file__).parent.parent
PAGES = {
    path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
BLOCKS = [
    block for text in PAGES.values() for block in re.findall(r"```python\n(.*?)\n```", text, re.S)
]


def option_table():
    rows, group = ["| Option | Default | Meaning |", "|---|---|---|"], None
    for option in OPTIONS.values():
        rows += [f"| **{option.group}** | | |"] if option.group != group else []
        group, usage = option.group, f"{option.flag} {option.metavar}".strip()
        only = " (cell only)" if option.cell_only else ""
        rows.append(f"| `{usage}`{only} | {shown_default(option)} | {option.meaning} |")
    return "\n".join(rows)


@pytest.mark.parametrize("example", [b for b in BLOCKS if b.startswith("import reflexnb")])
def test_python_examples_run(example):
    assert "assert" in example
    exec(example, {"__name__": "__main__"})


def test_cell_examples_use_real_options():
    lines = [block.split("\n")[0] for block in BLOCKS if block.startswith("%%reflexion")]
    options = filter(None, (line.removeprefix("%%reflexion") for line in lines))
    assert all(parse_line(line)[1] for line in options)


def test_the_manual_teaches_every_public_name():
    code = " ".join(re.findall(r"```.*?```|`.*?`", "".join(PAGES.values()), re.S))
    assert set(reflexnb.__all__) <= set(re.findall(r"\w+", code))


def test_the_option_table_is_the_codes():
    assert option_table() in PAGES[ROOT / "docs/cell.md"]


def test_every_stored_event_is_documented_with_its_fields():
    for name, kind in events.STORED.items():
        fields = ", ".join(f"`{f.name}`" for f in dataclasses.fields(kind) if f.name != "at")
        assert f"| `{name}` | {fields} |" in PAGES[ROOT / "docs/runs.md"]


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            page = (path.parent / target).resolve() if target else path
            headings = re.findall(r"^#+ (.*)", PAGES.get(page, ""), re.MULTILINE)
            assert page.exists(), (path.name, target)
            assert anchor in [
                "",
                *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings),
            ]
