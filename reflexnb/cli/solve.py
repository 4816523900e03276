"""`reflexnb solve`: runs a task file, written like a cell, in a terminal."""

import sys
from collections.abc import Sequence
from pathlib import Path

from reflexnb.api.run import Run
from reflexnb.core.errors import OptionError, TaskError
from reflexnb.core.text_files import decoded
from reflexnb.reading.option_line import parse_arguments, parse_line, with_model
from reflexnb.reading.options import OPTIONS
from reflexnb.reading.request import TaskRequest, with_objects
from reflexnb.running.loop_thread import LoopThread
from reflexnb.running.runner import Runner
from reflexnb.views.progress import TextProgress


def solve_file(file: str, arguments: Sequence[str]) -> int:
    """Progress goes to stderr. Only an answer that passed goes to stdout."""
    text, first_line, typed = _read(file), 1, with_model(*parse_arguments(arguments))
    for name in typed:
        if name == "memory" or (OPTIONS[name].cell_only and name != "fresh"):
            raise OptionError(f"{OPTIONS[name].flag} is for cells only. Leave it out.")
    if text.lstrip().startswith("%%reflexion"):
        first_line += text[: text.index("%%")].count("\n") + 1
        line, _, text = text.lstrip().removeprefix("%%reflexion").partition("\n")
        typed = with_model(*parse_line(line)) | typed
    request = TaskRequest(
        text=text, given=with_objects(typed, {}), names=typed, variables={}, first_line=first_line
    )
    thread = LoopThread()
    runner = Runner(request, thread.on_caller, replay=not request.options.fresh)
    runner.log.listeners.append(TextProgress(sys.stderr))
    try:
        runner.run_on(thread)
    except KeyboardInterrupt:
        return 130
    if runner.error:
        raise runner.error
    run = Run(runner)
    if not run.solved:
        print(run.reason, file=sys.stderr)
        return 1
    is_computed = runner.reading.visible.job.finds_result and not runner.reading.task.targets
    print(run.value if is_computed else run.answer)
    return 0


def _read(file: str) -> str:
    try:
        return decoded(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes(), file)
    except OSError as error:
        raise TaskError(f"{file} cannot be read: {error.strerror}. Check the path.") from None
