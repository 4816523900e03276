"""The teacher's live page. It holds no data itself, and asks for that with the teacher's key."""

import hmac
from dataclasses import dataclass
from importlib import resources
from typing import Any

from reflexnb.cli.classroom.access import RosterAccess
from reflexnb.cli.classroom.notices import Notices
from reflexnb.core.errors import ReflexionError
from reflexnb.models.shared.calls import Refusal
from reflexnb.models.shared.gateway import Handler
from reflexnb.models.shared.slots import SlotQueue
from reflexnb.views.summary import count, dollars

_FILES = {"": ("page.html", "text/html"), "/page.js": ("page.js", "text/javascript")}
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


@dataclass(frozen=True, kw_only=True)
class TeachersPage:
    key: str
    access: RosterAccess
    notices: Notices
    price_is_known: bool

    @property
    def routes(self) -> list[Any]:
        return [(r"/teacher(/page\.js|)", _File), ("/teacher/class", _Class, {"page": self})]

    def state(self, queue: SlotQueue) -> dict[str, Any]:
        roster, accounts = self.access.roster, self.access.accounts
        roster.refresh()
        students = [self._student(id_, queue) for id_ in roster.names]
        cap = "" if accounts.max_cost is None else f" of ${accounts.max_cost:g}"
        totals = [
            count(len(students), "student"),
            count(sum(each["calls"] for each in students), "call"),
            self._dollars(accounts.spent) + cap,
            f"{queue.waiting} waiting for {count(queue.slots, 'slot')}",
        ]
        return {
            "model": self.access.model_id.partition("/")[2],
            "totals": " · ".join(totals),
            "quota": accounts.quota,
            "students": students,
            "notices": [f"{time} {message}" for message, time in self.notices.latest.items()],
        }

    def _student(self, id_: str, queue: SlotQueue) -> dict[str, Any]:
        used = self.access.accounts.used_by(id_)
        return {
            "id": id_,
            "name": self.access.roster.names[id_],
            "calls": used.calls,
            "spent": self._dollars(used.cost),
            "places": queue.places_of(id_),
            "has_key": self.access.roster.has_key(id_),
        }

    def _dollars(self, cost: float | None) -> str:
        return dollars(cost if self.price_is_known else None)


class _File(Handler):
    def get(self, path: str) -> None:
        name, kind = _FILES[path]
        self.set_header("Content-Type", f"{kind}; charset=utf-8")
        self.set_header("Content-Security-Policy", _POLICY)
        self.finish(resources.files(__package__).joinpath(name).read_bytes())


class _Class(Handler):
    def initialize(self, page: TeachersPage) -> None:
        self._page = page

    def prepare(self) -> None:
        self.set_header("Cache-Control", "no-store")
        if not hmac.compare_digest(self.key.encode(), self._page.key.encode()):
            raise Refusal(401, "Open the whole link that `reflexnb serve` printed for the teacher.")

    def get(self) -> None:
        self.finish(self._page.state(self.gateway.queue))

    def post(self) -> None:
        """Withdraw a student's key, or give them a new one."""
        body, roster = self.json_body(), self._page.access.roster
        student, has_key = str(body.get("id")), body.get("has_key") is True
        try:
            roster.set_key(student, has_key)
        except ReflexionError as error:
            raise Refusal(409, str(error)) from None
        done = f"has a new key, in {roster.keys_path}" if has_key else "no longer has a key"
        self._page.notices.add(f"{roster.names[student]} {done}.")
        self.get()
