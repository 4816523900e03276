"""The keys under which release 0.1.0 stored its runs. They are only looked up, never written.

That release read a function's bytecode to decide what counted. Any change here would lose runs.
"""

import contextlib
import dis
import itertools
from types import CodeType, FunctionType
from typing import Any

from reflexnb.core import libraries
from reflexnb.reading.describe import source_of
from reflexnb.running.identity import KEYS, Keys
from reflexnb.sandbox import databases, duckdb_copy
from reflexnb.sandbox.namespaces import is_solution_module

_ADDING = ("append", "add", "extend", "update", "write", "pop")


class _ReleasedKeys(Keys):
    def library_content(self, value: object) -> object | None:
        """That release could use none of these, and looking inside one can take minutes."""
        if libraries.is_a(value, *libraries.AGENTS, *libraries.TOOLS, *libraries.MCP_CLIENTS):
            return KEYS.of(value)
        return None

    def counts_once(self, value: Any) -> bool:
        return False

    def class_content(self, kind: type) -> object:
        methods = {k: v for k, v in vars(kind).items() if isinstance(v, FunctionType)}
        is_own = kind.__module__ == "__main__" or is_solution_module(kind.__module__)
        return kind.__name__, methods if is_own else None

    def table_content(self, table: Any) -> object:
        return str(table.dtypes), table.to_csv()

    def array_content(self, array: Any) -> object:
        return array.shape, array.tolist() if array.dtype == object else array.tobytes()

    def database_content(self, value: Any) -> object:
        if databases.kind_of(value) == "duckdb":
            return duckdb_copy.export(
                value, value.execute("select current_database()").fetchone()[0]
            )
        return value if databases.is_relation(value) else databases.snapshot(value)[1][0]

    def constant(self, value: object) -> str | bytes:
        return repr(value)

    def function_content(self, function: FunctionType) -> object:
        code = function.__code__
        read = _globals_in(code, "LOAD_GLOBAL") - _globals_in(code, "STORE_GLOBAL")
        used = {name: function.__globals__.get(name) for name in read}
        with contextlib.suppress(ValueError):
            cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
            used |= {name: cell.cell_contents for name, cell in cells}
        steps = list(dis.get_instructions(function))
        changed = {a.argval for a, b in itertools.pairwise(steps) if b.argval in _ADDING}
        changed |= {step.argval for step in steps if step.opname == "STORE_DEREF"}
        unchanged = {name: value for name, value in used.items() if name not in changed}
        return source_of(function) or code, function.__defaults__, unchanged


RELEASED_KEYS = _ReleasedKeys()


def _globals_in(code: CodeType, operation: str) -> set[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname == operation}
    nested = (each for each in code.co_consts if isinstance(each, CodeType))
    return own.union(*(_globals_in(each, operation) for each in nested))
