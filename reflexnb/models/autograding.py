"""Under nbgrader, a cell may only replay.

Otherwise the teacher's model would solve whatever a student left undone, and at the teacher's cost.
"""

import os

from reflexnb.core.protocols import Model
from reflexnb.models.profile import profile_of
from reflexnb.models.retries import ModelUnavailable


def refuse_while_grading(model: Model) -> None:
    """A ScriptedModel or the person's own model object may still answer: a test may need one."""
    is_grading = os.environ.get("NBGRADER_EXECUTION") in ("autograde", "validate")
    if is_grading and profile_of(model).backend in ("server", "local"):
        raise ModelUnavailable(
            "No model is called under nbgrader, and no finished run of this cell is stored. Run "
            "the cell to its end in Jupyter, leave its text as it is, and submit the whole folder, "
            "with its .reflexnb."
        )
