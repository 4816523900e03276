"""Runs `def test_…`, test classes and `>>>` examples without their frameworks' runners."""

import ast
import contextlib
import io
import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from types import CoroutineType, GeneratorType
from typing import Any

from reflexnb.sandbox.differences import EASY_TO_READ, difference
from reflexnb.sandbox.jobs import PASSED, Check, Outcome
from reflexnb.sandbox.placeholders import Unavailable
from reflexnb.sandbox.showing import shorten


class Skipped(BaseException):
    pass


def run_test(test: Any, namespace: dict[str, Any]) -> None:
    if isinstance(test, type):
        _run_methods(test, namespace)
    else:
        _call(test, namespace)


def awaited(result: object) -> object:
    if not isinstance(result, CoroutineType):
        return result
    return _event_loop().run(result)


@cache
def _event_loop() -> Any:
    """One loop for all the checks, as in a notebook. A queue or lock works on one loop only."""
    import asyncio

    return asyncio.Runner()


def close_event_loop() -> None:
    if _event_loop.cache_info().currsize:
        _event_loop().close()
        _event_loop.cache_clear()


def _run_methods(test: Any, namespace: dict[str, Any]) -> None:
    _hooks(test, "setUpClass", "setup_class")
    for name in dir(test):
        if name.startswith("test"):
            case = test(name) if hasattr(test, "assertEqual") else test()
            method = getattr(case, name)
            _hooks(case, "setUp", "asyncSetUp", "setup_method", about=method)
            _call(method, namespace)
            # Tear-down code may assert too, and the next test relies on it having run.
            _hooks(case, "asyncTearDown", "tearDown", "teardown_method", about=method)
            for undo, arguments, keywords in reversed(getattr(case, "_cleanups", ())):
                awaited(undo(*arguments, **keywords))
    _hooks(test, "tearDownClass", "teardown_class")


def _hooks(owner: Any, *names: str, about: object = None) -> None:
    """Call set-up or tear-down methods. pytest's may take the method or class as an argument."""
    import inspect

    for name in names:
        if hook := getattr(owner, name, None):
            takes_it = name.islower() and inspect.signature(hook).parameters
            awaited(hook(about or owner) if takes_it else hook())


def _call(test: Any, namespace: dict[str, Any]) -> None:
    marks = getattr(test, "pytestmark", [])
    if any(m.name == "skip" or (m.name == "skipif" and m.args[0]) for m in marks):
        raise Skipped
    tables = [list(_rows(*mark.args[:2])) for mark in marks if mark.name == "parametrize"]
    if not all(tables):
        raise Skipped
    for rows in itertools.product(*tables):
        arguments = {name: value for row in rows for name, value in row.items()}
        with contextlib.ExitStack() as teardown:
            result = awaited(_Fixtures(namespace, arguments, teardown).call(test))
            if isinstance(result, GeneratorType):
                list(result)
        if result is False:
            raise AssertionError("the test returned False")


def _rows(names: Any, rows: Any) -> Iterator[dict[str, Any]]:
    names = names.replace(",", " ").split() if isinstance(names, str) else names
    for row in rows:
        if type(row).__name__ == "ParameterSet":
            yield dict(zip(names, row.values, strict=True))
        else:
            yield dict(zip(names, row if len(names) > 1 else [row], strict=True))


@dataclass
class _Fixtures:
    """The arguments of one call to a test, each made once."""

    namespace: dict[str, Any]
    values: dict[str, Any]
    teardown: contextlib.ExitStack

    def call(self, function: Any) -> Any:
        import inspect

        arguments = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if name not in self.values and parameter.default is parameter.empty:
                self.values[name] = self._make(name)
            arguments[name] = self.values.get(name, parameter.default)
        return function(**arguments)

    def _make(self, name: str) -> object:
        import pathlib
        import tempfile

        if fixture := getattr(self.namespace.get(name), "__wrapped__", None):
            value = self.call(fixture)
            if not isinstance(value, GeneratorType):
                return value
            self.teardown.callback(next, value, None)
            return next(value)
        if name == "tmp_path":
            return pathlib.Path(tempfile.mkdtemp())
        raise Unavailable(
            f"it needs the fixture `{name}`, and only tmp_path and the cell's own are available. "
            "Make the value inside the test."
        )


def run_example(check: Check, filename: str, namespace: dict[str, Any]) -> Outcome:
    """Run a `>>>` example, and compare its output with what is written beneath it."""
    import doctest

    agree = doctest.OutputChecker().check_output
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    values: list[object] = []

    def display(value: object) -> None:
        values.append(value)
        if value is not None:
            print(repr(value))

    hook, sys.displayhook = sys.displayhook, display
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(check.source + "\n", filename, "single"), namespace)
    except Exception as error:
        if not check.want.startswith("Traceback"):
            raise
        wanted = check.want.strip().splitlines()[-1].strip()
        name = type(error).__name__
        kind, _, message = wanted.partition(":")
        same_kind = kind.rpartition(".")[2] == name
        if same_kind and (not message or agree(message.strip(), str(error), flags)):
            return PASSED
        raise
    finally:
        sys.displayhook = hook
    got = printed.getvalue()
    if agree(check.want + "\n" if check.want else "", got, flags):
        return PASSED
    # People write "a" where Python prints 'a', and 4 where NumPy prints np.int64(4).
    with contextlib.suppress(Exception):
        if len(values) == 1 and got.count("\n") <= 1 and values[0] == ast.literal_eval(check.want):
            return PASSED
    found = difference(got.strip(), check.want)
    where = f"\n{found.text}" if found.text and len(got) > EASY_TO_READ else ""
    detail = f"got {shorten(got.strip()) or None}{where}"
    return Outcome(status="failed", detail=detail, closeness=found.closeness)
