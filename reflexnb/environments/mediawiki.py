"""Makes requests to a MediaWiki `api.php`, as its etiquette asks: named, in series and patient."""

import asyncio
from collections.abc import Callable
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from reflexnb.core.errors import ToolUnavailable
from reflexnb.core.retry_after import retry_after

VARIABLE = "REFLEXNB_WIKIPEDIA_URL"
ATTEMPTS = 4
USUAL_WAIT = 5.0
LONGEST_WAIT = 60.0

_SILENCE_SECONDS = 20.0
_EVERY_REQUEST = {"format": "json", "formatversion": "2", "maxlag": "5"}
_BUSY = ("maxlag", "ratelimited", "cirrussearch-too-busy-error", "cirrussearch-backend-error")
_LATER = "Run it again later; finished steps are kept."
_CHECK = f"Check {VARIABLE}: it is the address of api.php on a wiki that anyone may read."

# The runs of an experiment share an event loop, and take turns.
_turns: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


class MediaWiki:
    def __init__(self, url: str, on_wait: Callable[[str], None]) -> None:
        self._url, self._on_wait, self._host = url, on_wait, host_of(url)

    async def get(self, **parameters: str) -> dict[str, Any]:
        attempt = 1
        async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            while True:
                response = await self._send(parameters)
                body = self._body_of(response)
                if not (why := _why_busy(response.status_code, body)):
                    return body
                asked = retry_after(response.headers)
                wait = USUAL_WAIT * attempt if asked is None else asked
                if attempt == ATTEMPTS or wait > LONGEST_WAIT:
                    said = f"{self._host} is busy ({why}), and asks for a wait of {wait:.0f} s."
                    raise ToolUnavailable(f"{said} {_LATER}")
                attempt += 1
                self._on_wait(f"{self._host} is busy. Try {attempt} of {ATTEMPTS} in {wait:.0f} s")
                await asyncio.sleep(wait)

    async def _send(self, parameters: dict[str, str]) -> Any:
        import httpx2

        agent = f"reflexnb/{version('reflexnb')} (a Jupyter extension) httpx2/{httpx2.__version__}"
        # A proxy cannot reach this machine's loopback.
        is_local = urlsplit(self._url).hostname in ("127.0.0.1", "localhost", "::1")
        try:
            async with httpx2.AsyncClient(
                headers={"User-Agent": agent},
                timeout=_SILENCE_SECONDS,
                follow_redirects=True,
                trust_env=not is_local,
            ) as client:
                return await client.get(self._url, params=_EVERY_REQUEST | parameters)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ToolUnavailable(
                f"{self._host} cannot be reached ({type(error).__name__}). Check the network and "
                f"{VARIABLE}. {_LATER}"
            ) from None

    def _body_of(self, response: Any) -> dict[str, Any]:
        """The JSON of an answer, or of a request to wait. Anything else is an error."""
        try:
            body = response.json()
        except ValueError:
            body = None
        body = body if isinstance(body, dict) else {}
        if _why_busy(response.status_code, body) or body.keys() & {"query", "parse"}:
            return body
        if isinstance(error := body.get("error"), dict):
            reason = f"{error.get('code')}: {str(error.get('info'))[:200]}"
            raise ToolUnavailable(f"{self._host} refused the request ({reason}). {_CHECK}")
        raise ToolUnavailable(
            f"{self._host} did not answer as MediaWiki's API does (HTTP {response.status_code}). "
            f"{_CHECK}"
        )


def host_of(url: str) -> str:
    """The host and port, without any name and password before them."""
    return urlsplit(url).netloc.rpartition("@")[2]


def _why_busy(status: int, body: dict[str, Any]) -> str:
    """MediaWiki reports lag with status 200."""
    error = body.get("error")
    if isinstance(error, dict) and error.get("code") in _BUSY:
        return str(error["code"])
    return f"HTTP {status}" if status == 429 or status >= 500 else ""
