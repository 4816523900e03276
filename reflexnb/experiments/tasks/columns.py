"""Matches the columns of a person's table to ours: task, checks, expect and so on."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from reflexnb.core.errors import OptionError, TaskError, did_you_mean

COLUMNS = ("task", "checks", "hidden_checks", "expect", "choices", "env", "id")

_OTHER_SPELLINGS = dict.fromkeys(["hidden_check", "hiddencheck", "hiddenchecks"], "hidden_checks")


class Columns:
    """Finds a column by its name, whatever its case and spacing, or by the `columns` option."""

    def __init__(self, mapped: Mapping[str, str] | None) -> None:
        if not isinstance(mapped or {}, Mapping):
            raise OptionError(
                '`columns` maps our column names to yours, as in columns={"task": "question"}.'
            )
        self.mapped = dict(mapped or {})
        for ours, theirs in self.mapped.items():
            if ours not in COLUMNS:
                flipped = f" Did you mean {theirs}={ours}?" if theirs in COLUMNS else ""
                raise OptionError(
                    f"--columns: `{ours}` is not one of {', '.join(COLUMNS)}."
                    f"{flipped or did_you_mean(str(ours), COLUMNS)}"
                )
        usual = {name: name for name in COLUMNS} | _OTHER_SPELLINGS
        self._ours = {name: ours for name, ours in usual.items() if ours not in self.mapped}
        self._ours |= {_plain(theirs): ours for ours, theirs in self.mapped.items()}

    def ours(self, name: object) -> str | None:
        """Our name for one of the person's columns, or None if it is not read."""
        return self._ours.get(_plain(name))

    def rank(self, names: Iterable[object]) -> int:
        """How many of our columns these names give, or 0 if `task` is not among them."""
        known = self._known(names)
        return len(known) if "task" in known else 0

    def missing(
        self, where: str, ours: str, present: Sequence[object], also: str = ""
    ) -> TaskError:
        """The error for a table that lacks the column `ours`."""
        names, wanted = [str(name)[:30] for name in present], self.mapped.get(ours, ours)
        hint = did_you_mean(str(wanted), names, 0.7)
        needed = [ours]
        if ours == "task" and len(names) > 1 and not self._known(present) - {"id", "choices"}:
            needed.append("expect")  # Otherwise that would be the next error.
        return TaskError(
            f"{where} has no column `{wanted}`{also}.{hint} It has: "
            f"{', '.join(names[:12]) or 'nothing'}. Name yours with "
            f"{self._option(dict.fromkeys(needed, 'NAME'))}."
        )

    def unread(self, where: str, names: Sequence[object], present: Iterable[str]) -> str:
        """The warning for columns that hold values and are not read."""
        absent = [ours for ours in COLUMNS if ours not in present]
        listed = ", ".join(f"`{name}`" if name else "one with no name" for name in names[:12])
        more = f" and {len(names) - 12} more" if len(names) > 12 else ""
        said = (
            f"{where}: these columns are not read, so no model or check sees them: {listed}{more}."
        )
        for ours in absent:
            for name in names:
                if did_you_mean(_plain(name), [ours], 0.7):
                    return f"{said} If `{name}` is `{ours}`, pass {self._option({ours: name})}."
        return f"{said} The columns that are read are {', '.join(COLUMNS)}."

    def _option(self, more: Mapping[str, object]) -> str:
        fix = {**self.mapped, **more}
        return (
            f"columns={json.dumps(fix, ensure_ascii=False, default=str)}, or --columns "
            f"{','.join(f'{ours}={theirs}' for ours, theirs in fix.items())}"
        )

    def _known(self, names: Iterable[object]) -> set[str]:
        return {ours for ours in map(self.ours, names) if ours}


def _plain(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip("\ufeff\u200b \t\r\n\xa0*`").casefold())
