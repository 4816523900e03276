"""These tests run on every system. On Linux they take the code paths of Windows and macOS."""

import pytest

from reflexnb.running import permission
from reflexnb.sandbox import levels


@pytest.fixture(autouse=True)
def no_fork_and_no_isolation(monkeypatch):
    monkeypatch.setattr(levels, "FORKS", False)
    monkeypatch.setattr(levels, "strongest", lambda: "limits")
    monkeypatch.setattr(permission, "_allowed", permission._allowed - {"limits"})
