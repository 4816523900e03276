"""Records the course on a real model: `python notebooks/record.py [--keep] [LESSON …]`.

A cell's metadata may hold, under `recording`:
- `edit`: an example edit, which is typed over the model's reflection on trial 1.
- `shows`: a pattern that its output must match, because the lesson's text depends on it.

A take (one run of a cell) that raises an error or does not match is discarded and repeated. If
every take fails, that lesson stays as it was, and the others are still recorded.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.manager import run_kernel
from nbclient import NotebookClient

COURSE = Path(__file__).parent
MODEL = "local:SmolLM2-1.7B"
TAKES = 5


class NoGoodTake(Exception):
    pass


def main() -> None:
    parser = argparse.ArgumentParser(description=f"Record the course on {MODEL}.")
    parser.add_argument("lessons", nargs="*", type=Path, default=sorted(COURSE.glob("*.ipynb")))
    parser.add_argument("--keep", action="store_true", help="record only what does not replay")
    arguments = parser.parse_args()
    os.environ["REFLEXNB_MODEL"] = MODEL
    left = []
    for path in arguments.lessons:
        store = path.parent / "recordings" / path.stem
        try:
            with restored_on_failure(store):
                if not arguments.keep:
                    shutil.rmtree(store, ignore_errors=True)
                record_lesson(path, store)
        except NoGoodTake as cell:
            left.append(f"All {TAKES} takes failed in {path.name}. Change this cell:\n{cell}")
        else:
            print(f"Recorded {path.name}", flush=True)
    if left:
        raise SystemExit("\n\n".join(left))


@contextlib.contextmanager
def restored_on_failure(store: Path) -> Iterator[None]:
    store.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(store, Path(folder, store.name))
        try:
            yield
        except BaseException:
            shutil.rmtree(store, ignore_errors=True)
            shutil.copytree(copy, store)
            raise


def record_lesson(path: Path, store: Path) -> None:
    lesson = nbformat.read(path, 4)
    with run_kernel(cwd=path.parent) as kernel:
        for cell in lesson.cells:
            if cell.cell_type == "code":
                record_cell(cell, kernel, store)
    for journal in store.rglob("*.jsonl"):
        label_example_edits(journal)
    # What is saved is the replay, just as a reader's Run All gives it.
    NotebookClient(lesson, record_timing=False).execute(cwd=path.parent)
    del lesson.metadata["language_info"]
    nbformat.write(lesson, path)
    (store / "library.sqlite").unlink(missing_ok=True)


def record_cell(cell: Any, kernel: Any, store: Path) -> None:
    wanted, earlier = cell.metadata.get("recording", {}), journals_in(store)
    for number in range(1, TAKES + 1):
        output, succeeded = take(cell.source, kernel, wanted.get("edit", ""))
        if succeeded and re.search(wanted.get("shows", ""), output):
            return
        print(f"Take {number} failed:\n{output}\n", flush=True)
        for journal, _ in journals_in(store) - earlier:
            journal.unlink()
    raise NoGoodTake(cell.source)


def journals_in(store: Path) -> set[tuple[Path, int]]:
    """Each journal with its size, since a take may append to an interrupted run."""
    return {(journal, journal.stat().st_size) for journal in store.rglob("*.jsonl")}


def take(source: str, kernel: Any, edit: str) -> tuple[str, bool]:
    """Run a cell; return its output and whether it succeeded. `edit` is typed at a pause."""
    answers, output = iter([f"edit 1 {edit}", "resume"]), []

    def keep(message: dict[str, Any]) -> None:
        content = message["content"]
        if not message["msg_type"].startswith("comm"):
            shown = content.get("data", {}).get("text/plain")
            output.append(shown or content.get("text") or content.get("evalue", ""))

    kernel.execute(f"%config Reflexion.pause = {bool(edit)}", silent=True, reply=True)
    reply = kernel.execute_interactive(
        source,
        allow_stdin=bool(edit),
        stop_on_error=False,
        output_hook=keep,
        stdin_hook=lambda _: kernel.input(next(answers, "stop")),
    )
    return "".join(output), reply["content"]["status"] == "ok"


def label_example_edits(journal: Path) -> None:
    """Mark a recording's hints as examples, so that they are not shown as the reader's own."""

    def label(record: dict[str, Any]) -> dict[str, Any]:
        is_hint = "example" in record and record.get("author") == "person"
        return record | {"example": True} if is_hint else record

    events = (json.loads(line, object_hook=label) for line in journal.read_bytes().splitlines())
    lines = (json.dumps(event, ensure_ascii=False, separators=(",", ":")) for event in events)
    journal.write_text("".join(f"{line}\n" for line in lines), "utf-8")


if __name__ == "__main__":
    main()
