"""Access for a class with a roster: each student has a key and an account."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from reflexnb.cli.classroom.accounts import Accounts
from reflexnb.cli.classroom.roster import Roster
from reflexnb.models.shared import allowed
from reflexnb.models.shared.calls import Call, Stopped


@dataclass(frozen=True, kw_only=True)
class RosterAccess:
    roster: Roster
    accounts: Accounts
    model_id: str
    most_tokens: int

    def student_with(self, key: str) -> str:
        if student := self.roster.student_with(key):
            return student
        raise Stopped(
            401,
            "Your key is not one of this class's, or it has been withdrawn. Set REFLEXNB_API_KEY "
            "to the key that your teacher gave you, and run the cell again.",
        )

    def admit(self, call: Call) -> None:
        call.body = allowed.checked(call.body, self.model_id, self.most_tokens)
        self.accounts.require_quota(call.student)

    @contextlib.asynccontextmanager
    async def charging(self, call: Call) -> AsyncIterator[None]:
        self.student_with(call.key)  # It may have been withdrawn while the call waited.
        async with self.accounts.charging(call):
            yield
