"""Puts together the parts of a server that has a roster."""

from reflexnb.cli.classroom.access import RosterAccess
from reflexnb.cli.classroom.accounts import Accounts
from reflexnb.cli.classroom.notices import Notices
from reflexnb.cli.classroom.page import TeachersPage
from reflexnb.cli.classroom.roster import Roster
from reflexnb.cli.classroom.settings import ClassSettings
from reflexnb.core.errors import OptionError
from reflexnb.core.protocols import Model, model_name
from reflexnb.core.records import Progress
from reflexnb.models.shared.calls import Backend
from reflexnb.models.shared.key import class_key, key_file
from reflexnb.models.shared.relay import HostedBackend
from reflexnb.models.shared.slots import SlotQueue
from reflexnb.views.summary import count, dollars

_MOST_CALLS_EACH = 8  # So that one student can use up neither the connections nor 16 slots.


class Classroom:
    def __init__(self, settings: ClassSettings, progress: Progress) -> None:
        self.settings, self._notices = settings, Notices(progress)
        self._teachers_key = class_key("teacher")
        self._roster = Roster(settings.roster, self._notices.add)
        counts = settings.roster.with_name(f"{settings.roster.stem}-usage.sqlite")
        self._accounts = Accounts(counts, settings.quota, settings.max_cost, self._notices.add)

    def close(self) -> None:
        self._accounts.close()

    def queue(self, slots: int) -> SlotQueue:
        return SlotQueue(slots, _MOST_CALLS_EACH)

    def hosted(self, model: Model) -> HostedBackend:
        settings = self.settings
        backend = HostedBackend(
            model=model,
            most_tokens=settings.max_tokens,
            price=settings.price,
            tell_teacher=self._notices.add,
        )
        reply_cost = self._cost_of_longest_reply(backend)
        if settings.max_cost and reply_cost is None:
            raise OptionError(
                f"--max-cost cannot be enforced, because the price of {model_name(model)} is "
                "unknown. Give it, in dollars per million tokens, with --price IN,OUT."
            )
        if settings.max_cost and (reply_cost or 0) >= settings.max_cost:
            raise OptionError(
                f"One reply could cost {dollars(reply_cost)}, so --max-cost {settings.max_cost:g} "
                "would allow no call. Raise it, or lower --max-tokens."
            )
        return backend

    def page(self, model_id: str, backend: Backend) -> TeachersPage:
        access = RosterAccess(
            roster=self._roster,
            accounts=self._accounts,
            model_id=model_id,
            most_tokens=self.settings.max_tokens,
        )
        return TeachersPage(
            key=self._teachers_key,
            access=access,
            notices=self._notices,
            price_is_known=self._cost_of_longest_reply(backend) is not None,
        )

    def about_keys(self, address: str) -> str:
        return (
            f"{self._roster.keys_path} has the keys of {count(len(self._roster.names), 'student')}"
            ". Give each student only their own.\n"
            f"Your live page, which is not for students: {address}/teacher#{self._teachers_key}\n"
            f"Its key is kept in {key_file('teacher')}, and the counts in {self._accounts.path}."
        )

    def _cost_of_longest_reply(self, backend: Backend) -> float | None:
        return backend.most_cost({"messages": [], "max_tokens": self.settings.max_tokens})
