"""Runs all the checks in parallel, and prints what each found."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from reflexnb.cli.doctor import installation, jupyter, models
from reflexnb.cli.doctor.finding import Finding, install
from reflexnb.core.errors import ReflexionError
from reflexnb.core.secrets import Secrets
from reflexnb.views.text import inert

Check = Callable[[], Iterable[Finding]]

_CHECKS: dict[str, Check] = {
    "Packages": installation.packages,
    "Keys": models.keys,
    "Model": models.default,
    "Local": models.local,
    "Server": models.server,
    "Sandbox": installation.sandbox,
    "Extension": jupyter.extension,
    "Kernels": jupyter.kernels,
    "Clicks": jupyter.clicks,
}


def doctor() -> int:
    secrets, grades = Secrets(os.environ), []
    with ThreadPoolExecutor(len(_CHECKS)) as pool:
        for topic, findings in zip(_CHECKS, pool.map(_run_check, _CHECKS.values()), strict=True):
            for finding in findings:
                grades.append(finding.grade)
                fix = f"\n{'':20}Fix: {finding.fix}" if finding.fix else ""
                line = f"{finding.grade:9}{topic:11}{finding.text}{fix}"
                print(inert(secrets.mask(line)), flush=True)
    print(f"\nProblems: {grades.count('problem')}. Warnings: {grades.count('warning')}.")
    return int("problem" in grades)


def _run_check(check: Check) -> list[Finding]:
    findings: list[Finding] = []
    try:
        findings.extend(check())
    except ReflexionError as error:
        findings.append(Finding("problem", str(error)))  # These name their own fix.
    except ImportError as error:
        findings.append(Finding("problem", f"Not checked: {error}.", install()))
    except Exception as error:  # One broken part must not hide the others.
        findings.append(Finding("problem", f"Not checked: {type(error).__name__}: {error}"))
    return findings
