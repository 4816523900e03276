"""The `reflexnb` command's arguments."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from reflexnb.api.listings import options_text
from reflexnb.cli.experiment import add_arguments, run_experiment
from reflexnb.cli.lab import open_lab
from reflexnb.cli.show import show
from reflexnb.cli.solve import solve_file
from reflexnb.core.errors import ReflexionError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="reflexnb", description="The Reflexion loop in a notebook cell.", allow_abbrev=False
    )
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="open the tour in JupyterLab",
        epilog="Other --options go to JupyterLab; write them as --port=9000.",
        allow_abbrev=False,
    )
    lab.add_argument(
        "folder", nargs="?", type=Path, default=Path("reflexnb-notebooks"),
        help="where your copy of the tour is kept (default: %(default)s)",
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
    add_arguments(comparing)
    shown = commands.add_parser("show", help="print a stored run", allow_abbrev=False)
    shown.add_argument("run", nargs="?", help="an id or a journal's path (default: the newest)")
    shown.add_argument("--notebook", type=Path, metavar="FILE", help="write it as a notebook")

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Not every terminal can show all text.
    parsed, others = parser.parse_known_args(arguments)
    try:
        if parsed.command == "lab":
            return open_lab(parsed.folder, others)
        if parsed.command == "experiment":
            return run_experiment(parsed, others)
        if others:
            parser.error(f"unrecognized arguments: {' '.join(others)}")
        if parsed.command == "solve":
            return solve_file(parsed.file, parsed.options)
        return show(parsed.run, parsed.notebook)
    except ReflexionError as error:
        print(f"reflexnb: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
