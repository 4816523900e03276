"""Counts each student's calls and cost in a file, and holds them to the quota and the cap.

A call is stored at the most that it can cost before the model is asked, and corrected afterwards.
So neither calls made at the same time nor a kill of the server can take the class over a limit.
"""

import asyncio
import contextlib
import sqlite3
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from reflexnb.core.errors import StorageError
from reflexnb.core.records import Usage
from reflexnb.models.shared.calls import Call, Stopped
from reflexnb.views.summary import count, dollars

_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;  -- Two servers on one roster would each allow the whole quota.
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS calls (student TEXT NOT NULL, cost REAL NOT NULL);
COMMIT;
"""
_CARRY_ON = "Your work is kept: when your teacher has {}, run the cell again to carry on."


class Accounts:
    def __init__(
        self,
        path: Path,
        quota: int | None,
        max_cost: float | None,
        tell_teacher: Callable[[str], None],
    ) -> None:
        self.path, self.quota, self.max_cost = path, quota, max_cost
        self._tell_teacher = tell_teacher
        self._finished: defaultdict[str, Usage] = defaultdict(Usage)
        self._open: dict[int | None, tuple[str, Usage]] = {}
        """The calls that are being answered, by their row in the file."""
        self._one_finished = asyncio.Event()
        try:
            self._file = sqlite3.connect(path, timeout=0, isolation_level=None)
            self._file.executescript(_SET_UP)
            stored = self._file.execute("SELECT student, cost FROM calls").fetchall()
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise StorageError(
                    f"{path} is in use. Stop the other `reflexnb serve` that has this roster."
                ) from None
            raise StorageError(
                f"The counts cannot be kept in {path}: {error}. Keep the roster in a folder that "
                "you can write to. If that file is damaged, delete it to count from zero."
            ) from None
        for student, cost in stored:
            self._finished[student] += Usage(calls=1, cost=cost)

    def close(self) -> None:
        self._file.close()

    def used_by(self, student: str) -> Usage:
        """An open call counts at the most that it can cost."""
        open_calls = (usage for owner, usage in self._open.values() if owner == student)
        return sum(open_calls, self._finished[student])

    @property
    def spent(self) -> float:
        """The whole class's dollars, which include those of students who have left the roster."""
        accounts = [*self._finished.values(), *(usage for _, usage in self._open.values())]
        return sum(usage.cost or 0 for usage in accounts)

    def require_quota(self, student: str) -> None:
        if self.quota is not None and self.used_by(student).calls >= self.quota:
            used = f"You have used your quota of {count(self.quota, 'call')} on the class's model."
            raise _used_up(f"{used} {_CARRY_ON.format('raised it')}")

    @contextlib.asynccontextmanager
    async def charging(self, call: Call) -> AsyncIterator[None]:
        while self._is_over_cap(call) and self._open:  # They will cost less than is held for them.
            await self._one_finished.wait()
        self.require_quota(call.student)
        if self._is_over_cap(call):
            self._tell_teacher(
                f"Calls are being refused: one could cost {dollars(call.cost)}, which is more than "
                "is left of the cap. Start again with a higher --max-cost."
            )
            raise _used_up(f"The class's budget is used up. {_CARRY_ON.format('raised it')}")
        most = call.cost or 0.0  # A model with no known price has no cap, and shows no cost.
        row = self._store("INSERT INTO calls VALUES (?, ?)", call.student, most)
        self._open[row] = call.student, Usage(calls=1, cost=most)
        try:
            yield
        finally:
            with contextlib.suppress(Stopped):  # The file then keeps the higher figure.
                self._finish(row, call)

    def _is_over_cap(self, call: Call) -> bool:
        return self.max_cost is not None and self.spent + (call.cost or 0) > self.max_cost

    def _finish(self, row: int | None, call: Call) -> None:
        del self._open[row]
        self._one_finished.set()
        self._one_finished = asyncio.Event()
        if call.counts:
            self._finished[call.student] += Usage(calls=1, cost=call.cost or 0.0)
            self._store("UPDATE calls SET cost = ? WHERE rowid = ?", call.cost or 0.0, row)
        else:
            self._store("DELETE FROM calls WHERE rowid = ?", row)

    def _store(self, statement: str, *values: object) -> int | None:
        try:
            return self._file.execute(statement, values).lastrowid
        except sqlite3.Error as error:
            self._tell_teacher(f"Calls are refused, since {self.path} cannot be written: {error}.")
            advice = _CARRY_ON.format("mended that")
            raise Stopped(503, f"The class's server cannot count calls. {advice}") from None


def _used_up(message: str) -> Stopped:
    return Stopped(429, message, "insufficient_quota")  # As OpenAI's API says it.
