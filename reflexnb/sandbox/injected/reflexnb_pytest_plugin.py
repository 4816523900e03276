"""A pytest plugin for a test command. It reports each test, and fails one that runs too long."""

import json
import os
import signal
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from sitecustomize import report  # type: ignore[import-not-found]

_SECONDS = float(os.environ["REFLEXNB_SECONDS"])
_ALREADY_RUN = set(json.loads(Path(os.environ["REFLEXNB_ALREADY_RUN"]).read_bytes()))
_LONGEST_DETAIL = 1500

os.environ.pop("PYTEST_PLUGINS", None)  # A pytest that one of the tests starts is not counted.
report("began")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if item.nodeid not in _ALREADY_RUN]
    report("collected", [item.nodeid for item in items])


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call() -> Generator[None, Any, None]:
    def time_out(*_: object) -> None:
        pytest.fail(f"timed out after {_SECONDS:g} s", pytrace=False)

    if not hasattr(signal, "setitimer"):  # On Windows, the host ends the process instead.
        yield
        return
    before = signal.signal(signal.SIGALRM, time_out)
    signal.setitimer(signal.ITIMER_REAL, _SECONDS)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


def pytest_runtest_logstart(nodeid: str) -> None:
    report("started", nodeid)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.when == "call" or not report.passed:
        _report_result(report)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        _report_result(report, "uncollected")


def pytest_runtest_logfinish() -> None:
    report("started", "")


def _report_result(result: pytest.TestReport | pytest.CollectReport, status: str = "") -> None:
    detail = ""
    if result.failed:
        lines = result.longreprtext.splitlines()
        detail = "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines)
        crash = getattr(result.longrepr, "reprcrash", None)
        if crash and not (place := os.path.relpath(crash.path)).startswith(".."):
            detail += f" ({place}, line {crash.lineno})"
    if len(detail) > _LONGEST_DETAIL:
        detail = f"{detail[:_LONGEST_DETAIL]} [… clipped]"
    report("result", result.nodeid, status or result.outcome, detail)
