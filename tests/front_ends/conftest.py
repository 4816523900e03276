import re

import pytest

from tests.support.lab import TIMEOUT_MS, chromium


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    """No front end reads or writes the settings of the person who runs the tests."""
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "JUPYTER_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "settings"))


@pytest.fixture
def page():
    """A page that reaches only this machine."""
    with chromium() as browser:
        context = browser.new_context(viewport={"width": 1280, "height": 1000})
        context.set_default_timeout(TIMEOUT_MS)
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
        # pytest shows these if the test fails.
        context.on("console", lambda message: print(message.type, message.text[:500]))
        context.on("weberror", lambda problem: print("uncaught", problem.error))
        yield context.new_page()
