import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from reflexnb.models.providers import PROVIDERS
from tests.support.provider import Provider

_SETTINGS = ("ANTHROPIC_", "LANGCHAIN_", "LANGSMITH_", "OPENAI_", "OTEL_", "REFLEXNB_")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folder_and_no_keys(tmp_path, monkeypatch):
    """No test can reach a paid API, or another test's runs."""
    for name in list(os.environ):
        if name.startswith(_SETTINGS) and "_TEST_" not in name:
            monkeypatch.delenv(name)
    # Agent libraries would upload traces, and look for newer releases of themselves.
    for name in ("OPENAI_AGENTS_DISABLE_TRACING", "PYDANTIC_AI_NO_VERSION_CHECK"):
        monkeypatch.setenv(name, "1")
    for each in PROVIDERS:
        monkeypatch.delenv(each.key_variable, raising=False)
        monkeypatch.delenv(each.url_variable, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def provider(monkeypatch):
    """A loopback server that stands in for all three providers."""
    with Provider() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("reflexnb.models.retries.FIRST_WAIT", 0.001)
        yield server


@pytest.fixture(scope="session")
def data():
    if "REFLEXNB_TEST_DATA" not in os.environ:
        pytest.skip("REFLEXNB_TEST_DATA does not name the folder of public benchmarks")
    return Path(os.environ["REFLEXNB_TEST_DATA"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI may skip nothing. {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True, scope="session")
def interrupts_are_heard():
    """A shell starts a background job with SIGINT ignored, and some tests send it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
