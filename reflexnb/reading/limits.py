"""How much a cell may hold, and which variables it may not use."""

from collections.abc import Mapping
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.core.secrets import is_named_secret
from reflexnb.sandbox import sizes

MOST_CHARACTERS = 200_000
MOST_STATEMENTS = 1000

USE_A_VARIABLE = "Put long text or data in a variable, and name it in the task as {name}."


def refuse_long_cell(text: str, checks: str) -> None:
    if (size := len(text) + len(checks)) > MOST_CHARACTERS:
        raise TaskError(
            f"The task and its checks have {size:,} characters, and the limit is "
            f"{MOST_CHARACTERS:,}. {USE_A_VARIABLE}"
        )


def refuse_many_statements(count: int, line: int) -> None:
    if count > MOST_STATEMENTS:
        raise TaskError(
            f"Line {line} goes past the limit of {MOST_STATEMENTS:,} checks and other statements. "
            "Put the cases in a list, and assert in a loop over it."
        )


def refuse_unusable(variables: Mapping[str, Any]) -> None:
    for name, value in variables.items():
        if is_named_secret(name, value):
            raise TaskError(
                f"`{name}` looks like a secret, so it goes to no model and no sandbox. Take it out "
                "of the cell or, if it is only sample data, give it another name."
            )
        if not sizes.fits(sizes.evident_size(value)):
            raise TaskError(sizes.refusal(name))
