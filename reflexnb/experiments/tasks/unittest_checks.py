"""Makes one hidden check of a benchmark's `unittest` classes, as BigCodeBench has them."""

import ast
import importlib.util
import re
from collections.abc import Iterable

from reflexnb.sandbox.names import parse

SECONDS = 60.0

# The tests use the solution's imports and constants, and patch them, so they run in its module.
_CHECK = """\
import inspect, os, sys, types, unittest
_own = inspect.unwrap({name}).__globals__
_own.setdefault("os", os), _own.setdefault("sys", sys)
exec(compile({tests!r}, "<tests>", "exec"), _own)
_result = unittest.TestResult()
_tests = types.SimpleNamespace(**_own)
unittest.defaultTestLoader.loadTestsFromModule(_tests).run(_result)
_failed = [trace.splitlines()[-1] for _, trace in _result.errors + _result.failures]
assert _result.testsRun > len(_result.skipped), "no test ran"
assert not _failed, _failed[:3]"""


def has_test_case(tests: str) -> bool:
    """Whether the tests are classes that nothing in them runs."""
    return bool(re.search(r"^class \w+\((unittest\.)?TestCase\)", tests, re.MULTILINE))


def unittest_check(tests: str, name: str) -> str:
    return _CHECK.format(name=name, tests=tests)


def missing_packages(sources: Iterable[str]) -> list[str]:
    lines = {x for text in sources for x in re.findall(r"(?m)^(?:import|from) \w.*", text)}
    names = set()
    for node in (node for line in lines for node in getattr(parse(line), "body", ())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names.add(node.module or "")
    packages = sorted({name.partition(".")[0] for name in names})
    return [name for name in packages if not importlib.util.find_spec(name)]
