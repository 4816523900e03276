"""Records the course on real models: `python notebooks/record.py [LESSON …]`.

A lesson's metadata names its model, as `recording.model`. A cell's may hold, under `recording`:
- `shows`: a pattern that its output must match, because the lesson's text depends on it.
- `typed`: the lines to type at its pauses, such as `resume` or `edit 1 An example edit.`

A take is one run of a whole lesson, from nothing. The first take in which every cell matches is
kept. If there is none, the lesson stays as it was. The script prints how often each cell matched,
which is the count that a lesson gives beside a chosen success.
"""

import argparse
import json
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.manager import run_kernel
from nbclient import NotebookClient

COURSE = Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(description="Record the course on real models.")
    parser.add_argument("lessons", nargs="*", type=Path, default=sorted(COURSE.glob("*.ipynb")))
    parser.add_argument("--takes", type=int, default=5, help="how many takes to make and count")
    parser.add_argument("--keep", action="store_true", help="only save the replay's output again")
    arguments = parser.parse_args()
    left = []
    for path in arguments.lessons:
        lesson = nbformat.read(path, 4)
        os.environ["REFLEXNB_MODEL"] = lesson.metadata.recording.model
        store = path.parent / "recordings" / path.stem
        if arguments.keep or record(lesson, store, arguments.takes):
            save_replay(lesson, path, store)
            print(f"Saved {path.name}", flush=True)
        else:
            left.append(path.name)
    if left:
        raise SystemExit(f"All takes failed in {', '.join(left)}. The old recordings were kept.")


def record(lesson: Any, store: Path, takes: int) -> bool:
    """Make the takes, and put the first good one in `store`. Returns whether there was one."""
    cells = [cell for cell in lesson.cells if cell.cell_type == "code"]
    matches: Counter[int] = Counter()
    has_good_take = False
    for _ in range(takes):
        with tempfile.TemporaryDirectory() as folder:
            with run_kernel(cwd=folder) as kernel:
                matched = [number for number, cell in enumerate(cells) if fits(cell, kernel)]
            matches.update(matched)
            if len(matched) == len(cells) and not has_good_take:
                replace_recordings(store, Path(folder, "recordings", store.name))
                has_good_take = True
    for number, cell in enumerate(cells):
        if "recording" in cell.metadata or matches[number] < takes:
            print(f"{matches[number]} of {takes} takes: {cell.source.splitlines()[0]}", flush=True)
    return has_good_take


def fits(cell: Any, kernel: Any) -> bool:
    """Run a cell, and say whether it ended with no error and showed what the lesson says."""
    wanted, output = cell.metadata.get("recording", {}), []
    typed = iter(wanted.get("typed", ()))

    def keep(message: dict[str, Any]) -> None:
        content = message["content"]
        if not message["msg_type"].startswith("comm"):
            shown = content.get("data", {}).get("text/plain")
            output.append(shown or content.get("text") or content.get("evalue", ""))

    reply = kernel.execute_interactive(
        cell.source,
        allow_stdin="typed" in wanted,
        stop_on_error=False,
        output_hook=keep,
        stdin_hook=lambda _: kernel.input(next(typed, "stop")),
    )
    text = "".join(output)
    if reply["content"]["status"] == "ok" and re.search(wanted.get("shows", ""), text):
        return True
    print(f"This does not fit the lesson:\n{text}\n", flush=True)
    return False


def replace_recordings(store: Path, take: Path) -> None:
    """Other journals in `store` stay, since lessons of the first edition replay them."""
    for old in store.glob("runs/*/*-recorded-*.jsonl"):
        old.unlink()
    for journal in take.glob("runs/*/*.jsonl"):
        target = store / journal.relative_to(take).with_stem(
            journal.stem.replace("-", "-recorded-")
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(with_example_edits(journal).encode())
    if (take / "experiments").exists():
        shutil.rmtree(store / "experiments", ignore_errors=True)
        shutil.copytree(take / "experiments", store / "experiments")


def with_example_edits(journal: Path) -> str:
    """The journal with its hints marked as examples, so that they are not shown as a person's."""

    def label(record: dict[str, Any]) -> dict[str, Any]:
        is_hint = "example" in record and record.get("author") == "person"
        return record | {"example": True} if is_hint else record

    events = (json.loads(line, object_hook=label) for line in journal.read_bytes().splitlines())
    lines = (json.dumps(event, ensure_ascii=False, separators=(",", ":")) for event in events)
    return "".join(f"{line}\n" for line in lines)


def save_replay(lesson: Any, path: Path, store: Path) -> None:
    """Save the lesson with the output that a reader's Run All gives."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(store, Path(folder, "recordings", store.name))
        NotebookClient(lesson, record_timing=False).execute(cwd=folder)
    del lesson.metadata["language_info"]
    nbformat.write(lesson, path)


if __name__ == "__main__":
    main()
