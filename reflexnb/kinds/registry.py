"""The kinds of task, in the order in which they are offered a request."""

from reflexnb.core.errors import OptionError, TaskError
from reflexnb.core.secrets import Secrets
from reflexnb.kinds.analysis import Analysis, CheckedAnalysis
from reflexnb.kinds.edit import FileEdit
from reflexnb.kinds.goal import Goal
from reflexnb.kinds.parts.kind import Kind
from reflexnb.kinds.prompt import PromptRevision
from reflexnb.kinds.python import PythonCode
from reflexnb.kinds.question import Question
from reflexnb.kinds.repair import CellRepair
from reflexnb.kinds.rust import RustCode
from reflexnb.kinds.structured import Structured
from reflexnb.kinds.update import Update
from reflexnb.kinds.world import World
from reflexnb.reading.limits import refuse_long_cell
from reflexnb.reading.request import TaskRequest

KINDS: tuple[type[Kind], ...] = (
    Structured,  # These two come first, so that they can refuse the options of other kinds.
    Update,
    CellRepair,
    FileEdit,
    PromptRevision,
    RustCode,
    World,
    Goal,
    CheckedAnalysis,
    PythonCode,
    Analysis,
    Question,  # It takes any text, so it comes last.
)


def recognise(request: TaskRequest, secrets: Secrets) -> Kind:
    """Read a request as the first kind that accepts it."""
    refuse_long_cell(request.text, request.checks)
    secrets.learn_from(request.as_typed)
    for kind in KINDS:
        if recognised := kind.recognise(request, secrets):
            if (goal := request.options.goal) and not recognised.has_goal:
                raise OptionError(f"--{goal} is for Python code that makes a variable. Remove it.")
            return recognised
    raise TaskError("There is no task. Write the question below the first line.")
