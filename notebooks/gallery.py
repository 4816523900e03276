"""Writes the course as static HTML: `python notebooks/gallery.py [FOLDER]`.

The pages show each lesson's saved output, so no cell is run. They have no scripts and load nothing.
It needs the `gallery` extra.
"""

import argparse
import json
import re
import sys
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from pygments.formatters import HtmlFormatter

from reflexnb.core.errors import ReflexionError
from reflexnb.core.extras import import_extra
from reflexnb.views.charts import MIME_TYPE

COURSE = Path(__file__).parent
_PURPOSE = "The gallery"
_STYLE = """
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; font: 16px/1.6 system-ui, sans-serif;
       color: #1f2328; background: #fff; overflow-wrap: break-word; }
pre { margin: 0; font-size: 0.85rem; line-height: 1.45; white-space: pre-wrap; }
code { font-size: 0.9em; }
nav, li { margin: 0.3rem 0; }
table { display: block; overflow-x: auto; border: 0; border-collapse: collapse; }
th, td { padding: 0.15rem 0.7rem; border: 0; border-bottom: 1px solid #d0d7de; }
svg, img { max-width: 100%; height: auto; }
.prompt, .anchor-link { display: none; }
.code_cell { margin: 1rem 0; }
.highlight { padding: 0.6rem 0.8rem; border: 1px solid #d0d7de; border-radius: 6px; }
.output_area { margin-top: 0.5rem; font-size: 0.9rem; }
h2:has(> a:only-child:not(.anchor-link)) { margin: 1.2rem 0 -0.9rem; font-size: 1.05rem; }
summary { cursor: pointer; }
"""
_INTRODUCTION = """<h1>The reflexnb course</h1>
<p>A model tries a task, fails, writes down what went wrong, and tries again. These lessons show
that loop, with the output that they gave when they were recorded. Click a trial to open it. To run
and change them, install reflexnb and type <code>reflexnb lab</code>.</p>
<p>Every reply came from a real model. But the tasks and the example edits are model-written, and
each recording was chosen because it fits its lesson. Beside a chosen success, the lesson says how
often it happened.</p>"""


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the course as static HTML.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path("gallery"))
    folder = parser.parse_args().folder
    try:
        write_gallery(folder)
    except ReflexionError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{folder} cannot be written: {error.strerror}. Name another folder.")
    print(f"Wrote the gallery. Open {folder / 'index.html'}")


def write_gallery(folder: Path) -> None:
    nbconvert = import_extra("nbconvert", "gallery", _PURPOSE)
    exporter = nbconvert.HTMLExporter(template_name="basic")
    markdown = nbconvert.filters.markdown2html
    folder.mkdir(parents=True, exist_ok=True)
    entries = []
    for lesson in sorted(COURSE.glob("*.ipynb")):
        notebook, name = nbformat.read(lesson, as_version=4), f"{lesson.stem}.html"
        opening = notebook.cells[0].source
        title = opening.splitlines()[0].lstrip("# ")
        goal = "".join(re.findall(r"^\*\*Goal\b.*(?:\n.+)*", opening, re.MULTILINE))
        for cell in notebook.cells:
            _make_static(cell)
        body, _ = exporter.from_notebook_node(notebook)
        _write(folder / name, title, f'<nav><a href="index.html">All lessons</a></nav>{body}')
        entries.append(f'<h2><a href="{name}">{escape(title)}</a></h2>{markdown(_linked(goal))}')
    _write(folder / "index.html", "The reflexnb course", _INTRODUCTION + "".join(entries))


def _make_static(cell: Any) -> None:
    if cell.cell_type == "markdown":
        cell.source = _linked(cell.source)
    elif cell.source.startswith("%%reflexion"):
        cell.metadata["magics_language"] = "text"  # A task is prose, and not Python.
    for output in cell.get("outputs", ()):
        if chart := output.get("data", {}).get(MIME_TYPE):
            charts = import_extra("vl_convert", "gallery", _PURPOSE)
            output.data["text/html"] = charts.vegalite_to_svg(json.dumps(chart))


def _linked(text: str) -> str:
    """Links to lessons lead to their pages. Other files are not in the gallery, so get no link."""
    text = re.sub(r"(?<![\w\]])\[([^]]+)\]\((?!https?:|#|[\w-]+\.ipynb)[^)\s]+\)", r"\1", text)
    return re.sub(r"(\]\([\w-]+)\.ipynb", r"\1.html", text)


def _write(path: Path, title: str, body: str) -> None:
    style = HtmlFormatter().get_style_defs(".highlight") + _STYLE
    path.write_text(
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{style}</style></head>"
        f"<body><main>{body}</main></body></html>\n",
        encoding="utf-8",
    )


if __name__ == "__main__":
    main()
