"""What the sandbox saw of a solution's run, apart from the outcomes of its checks."""

from collections.abc import Mapping
from dataclasses import dataclass, fields


@dataclass(frozen=True, kw_only=True)
class Facts:
    result: str = ""
    """What the code gave, as text. For a figure, it is a description taken from the figure."""
    sole_value: str = ""
    """The result without the table or list around it, if that holds just one value."""
    is_printed: bool = False
    """Whether the result is what the code printed."""
    is_empty: bool = False
    has_figure: bool = False
    result_is_input: bool = False
    changed_inputs: str = ""
    """The names of the inputs whose copies the code changed, with spaces between them."""
    changes: str = ""
    """For an update, what the code changed."""
    fingerprint: str = ""
    fingerprint_before: str = ""
    """A digest of each updated variable, with spaces between them."""
    emptied: str = ""
    """The updated variables and tables that now hold nothing."""
    set_by_expression: str = ""
    """The updated variable whose new value is the code's last expression, if any."""
    measure: str = ""
    """The `repr` of the number that a step gave the name MEASURE."""

    @classmethod
    def read(cls, sent: Mapping[str, object]) -> "Facts":
        """The worker runs the solution, so anything of the wrong name or type is ignored."""
        types = {each.name: type(each.default) for each in fields(cls)}
        return cls(**{k: v for k, v in sent.items() if type(v) is types.get(k)})  # type: ignore[arg-type]
