"""Reads the Retry-After header of an HTTP response."""

import email.utils
import time
from collections.abc import Mapping


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks us to wait, given as a number or as a date."""
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if header in headers:
            try:
                return max(0.0, float(headers[header]) * unit)
            except ValueError:
                date = email.utils.parsedate_tz(headers[header])
                return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None
    return None
