"""The `reflexnb` command's arguments."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from reflexnb.api.listings import options_text
from reflexnb.cli import experiment, serve
from reflexnb.core.errors import ReflexionError


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Not every terminal can show all text.
            if sys.platform == "win32" and not stream.isatty():
                # Otherwise `> solution.py` would be in a code page, which Python cannot read.
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = _parser()
    parsed, others = parser.parse_known_args(arguments)
    if others and parsed.command not in ("lab", "experiment"):
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return _run(parsed, others)
    except ReflexionError as error:
        print(f"reflexnb: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        print(f"reflexnb: {error}. `reflexnb doctor` says what to install.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Python's own format adds a file name and a line of our source."""
    print(f"reflexnb: warning: {message}", file=sys.stderr)


def _run(parsed: argparse.Namespace, others: list[str]) -> int:
    """Commands are imported only when run, so `doctor` works even if a dependency is missing."""
    match parsed.command:
        case "lab":
            from reflexnb.cli.lab import open_lab

            return open_lab(parsed.folder, others)
        case "solve":
            from reflexnb.cli.solve import solve_file

            return solve_file(parsed.file, parsed.options)
        case "experiment":
            return experiment.run_experiment(parsed, others)
        case "show":
            from reflexnb.cli.show import show

            return show(parsed.run, parsed.notebook)
        case "serve":
            return serve.serve(parsed)
        case "collect":
            from reflexnb.cli.collect.command import collect

            return collect(parsed.folder, parsed.csv)
        case _:
            from reflexnb.cli.doctor.report import doctor

            return doctor()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reflexnb", description="The Reflexion loop in a notebook cell.", allow_abbrev=False
    )
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="open the course in JupyterLab",
        epilog="Other --options go to JupyterLab; write them as --port=9000.",
        allow_abbrev=False,
    )
    lab.add_argument(
        "folder", nargs="?", type=Path, default=Path("reflexnb-notebooks"),
        help="where your copy of the course is kept (default: %(default)s)",
    )  # fmt: skip
    solving = commands.add_parser(
        "solve",
        help="work on a task file",
        usage="reflexnb solve FILE [MODEL] [options]",
        epilog=options_text(lambda option: not option.cell_only or option.name == "fresh"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    solving.add_argument("file", help="a task and its checks, written as a cell is; - for stdin")
    solving.add_argument("options", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    comparing = commands.add_parser(
        "experiment",
        help="compare strategies on many tasks",
        usage="reflexnb experiment FILE_OR_NAME [MODEL] [options]",
        epilog="The options of `reflexnb solve` apply to every arm, such as --model and --trials. "
        "But --max-cost, --max-calls and --max-time are for the whole experiment.",
        allow_abbrev=False,
    )
    experiment.add_arguments(comparing)
    shown = commands.add_parser("show", help="print a stored run", allow_abbrev=False)
    shown.add_argument("run", nargs="?", help="an id or a journal's path (default: the newest)")
    shown.add_argument("--notebook", type=Path, metavar="FILE", help="write it as a notebook")
    serving = commands.add_parser(
        "serve",
        help="share one model with a whole class",
        epilog="It prints what students must set.",
        allow_abbrev=False,
    )
    serve.add_arguments(serving)
    collecting = commands.add_parser(
        "collect",
        help="sum up the runs in a class's notebooks",
        epilog="It reads saved output, which can be forged, and runs no cell.",
        allow_abbrev=False,
    )
    collecting.add_argument("folder", type=Path, help="the notebooks, at any depth")
    collecting.add_argument("--csv", type=Path, metavar="FILE", help="write one row for each run")
    commands.add_parser(
        "doctor",
        help="check this installation, and say how to fix it",
        epilog="It asks no model and downloads nothing. It exits with 1 if it finds a problem.",
        allow_abbrev=False,
    )
    return parser
