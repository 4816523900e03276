"""Computes a run's key: a digest of all that affects the replies, the same on any machine.

An evaluator or a world counts only by its name, because a replay runs the current one again.
Tools and a person's own actor are not run again, so their source and data count.
"""

import contextlib
import hashlib
import marshal
import pickle
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from reflexnb.core.examples import Examples
from reflexnb.core.protocols import Model, model_name, object_name
from reflexnb.reading.describe import source_of
from reflexnb.reading.options import OPTIONS
from reflexnb.reading.own_code import is_local_module
from reflexnb.running.library_keys import closure_of, is_installed, library_content
from reflexnb.sandbox import arrays, databases, duckdb_copy
from reflexnb.sandbox.copying import is_cached
from reflexnb.sandbox.names import free_names, parse
from reflexnb.sandbox.namespaces import is_importable, is_solution_module, names_used

JUDGED_AGAIN = ("evaluator", "env")
"""The options whose objects a replay runs again."""

_CONSTANTS = (str, bytes, int, float, complex, bool, type(None))
_MOST_CELLS_AT_ONCE = 2**20
_WRITTEN_TO = re.compile(
    r"(\w+)\.(?:append|add|extend|update|write|pop)\(|\b(?:global|nonlocal) ([\w, ]+)"
)


def by_name(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with a name in place of each object that a replay runs again."""
    named = dict(options)
    for option in JUDGED_AGAIN:
        if isinstance(value := named.get(option), Examples):  # The model answers these.
            named[option] = replace(value, grade=None)
        elif not isinstance(value, str | None):
            named[option] = ["object", object_name(value)]
    return named


class Keys:
    """Digests values by their content. A pickle would vary with set order and cells' file names."""

    def of_cell(
        self, text: str, checks: str, options: Mapping[str, Any], inputs: Mapping[str, Any]
    ) -> str:
        identifying = {
            name: model_name(value) if isinstance(value, Model) else value
            for name, value in options.items()
            if OPTIONS[name].identifies
        }
        cell = [part.replace("\r\n", "\n").strip() for part in (text, checks)]
        return self.of([cell, identifying, {k: self._input(v) for k, v in inputs.items()}])

    def of(self, value: object) -> str:
        met: dict[int, object] = {}
        digests = [self._digest(value, set(), met)]
        while waiting := list(met.values())[len(digests) - 1 :]:
            digests += [self._digest((_path_of(x), self.content(x)), set(), met) for x in waiting]
        return self.of([digests[0], set(digests[1:])]) if met else digests[0][:16]

    def counts_once(self, value: Any) -> bool:
        """Whether it is a function or class of the person's modules, which `of` digests apart.

        A package has far too many paths from one function to another to follow each of them.
        """
        if not issubclass(type(value), FunctionType | type):
            return False
        return is_local_module(sys.modules.get(value.__module__)) and is_importable(value)

    def constant(self, value: object) -> str | bytes:
        return value if isinstance(value, bytes) else repr(value)

    def table_content(self, table: Any) -> object:
        """A pandas table as bytes, column by column, which is far quicker than writing it out."""
        frame = table.to_frame() if table.ndim == 1 else table
        columns = [frame.index, *(column for _, column in frame.items())]
        content = _column_content if frame.size <= _MOST_CELLS_AT_ONCE else _column_digest
        # Text has another dtype in pandas 2, in pandas 3, and in pandas 3 with PyArrow.
        kinds = [(k, None if str(v) in ("object", "str") else v) for k, v in frame.dtypes.items()]
        return repr(kinds), [content(each) for each in columns]

    def array_content(self, array: Any) -> object:
        if array.dtype == object:
            return array.shape, array.tolist()
        if arrays.is_large(array) and array.size > _MOST_CELLS_AT_ONCE:
            return array.shape, _digest_of(each.tobytes() for each in arrays.pieces(array))
        return array.shape, array.tobytes()

    def database_content(self, value: Any) -> object:
        """All that a connection or a DuckDB relation can read, including the files behind views."""
        if databases.is_relation(value):
            return duckdb_copy.save_relation(value)
        return databases.snapshot(value)[1][:2]

    def class_content(self, kind: type) -> object:
        """The methods and constants of a person's class, with those inherited from theirs."""
        own = [x for x in reversed(kind.__mro__) if _is_own_class(x)]
        members = {name: member for each in own for name, member in vars(each).items()}
        counted = {k: code for k, v in members.items() if (code := _function_in(v))}
        counted |= {k: v for k, v in members.items() if type(v) in _CONSTANTS and k[:2] != "__"}
        return kind.__name__, counted if own else None

    def library_content(self, value: Any) -> object | None:
        return [value.__wrapped__] if is_cached(value) else library_content(value)

    def function_content(self, function: FunctionType) -> object:
        """A function's source and the variables that it reads, except those that it writes to."""
        source, reachable = source_of(function), function.__globals__ | closure_of(function)
        tree, code = parse(source or "?"), function.__code__
        read = {*code.co_freevars, *(free_names(tree) if tree else code.co_names)}
        if code.co_name == "<lambda>":  # Its source is the whole statement that it stands in.
            read &= {*code.co_freevars, *names_used(code)}
        written = {
            name
            for found in _WRITTEN_TO.finditer(source or "")
            for name in re.findall(r"\w+", found[1] or found[2])
        }
        used = {name: _as_used(reachable.get(name), names_used(code)) for name in read - written}
        return source or code, function.__defaults__, function.__kwdefaults__, used

    def _input(self, value: object) -> object:
        if not (databases.kind_of(value) or databases.is_relation(value)):
            return value
        with contextlib.suppress(Exception):  # Copying it into the sandbox will say what is wrong.
            return self.database_content(value)
        return None

    def _digest(self, value: object, open_ids: set[int], met: dict[int, object]) -> str:
        digest = hashlib.sha256()
        for piece in self._pieces(value, open_ids, met):
            digest.update(piece if isinstance(piece, bytes) else piece.encode(errors="replace"))
            digest.update(b"\0")
        return digest.hexdigest()

    def _pieces(
        self, value: Any, open_ids: set[int], met: dict[int, object]
    ) -> Iterator[str | bytes]:
        """`open_ids` holds the containers that `value` is inside, so that a cycle ends.

        What counts only once is given by its name, and added to `met`.
        """
        if isinstance(value, _CONSTANTS):
            yield self.constant(value)
            return
        if id(value) in open_ids:
            return
        inner = open_ids | {id(value)}
        yield type(value).__name__
        if isinstance(value, Mapping | set | frozenset):
            items = value.items() if isinstance(value, Mapping) else value
            yield from sorted(self._digest(item, inner, met) for item in items)
        elif isinstance(value, list | tuple):
            yield str(len(value))
            for item in value:
                yield from self._pieces(item, inner, met)
        elif self.counts_once(value):
            met[id(value)] = value
            yield _path_of(value)
        else:
            yield from self._pieces(self.content(value), inner, met)

    def content(self, value: Any) -> object:
        """What to digest in place of an object: constants, containers, or other objects."""
        if (found := self.library_content(value)) is not None:
            return found
        match value:
            case _ if databases.kind_of(value):
                # Inputs are snapshotted earlier. A database that a tool uses is ignored.
                return None
            case partial():
                return value.func, value.args, value.keywords
            case ModuleType():
                return value.__name__
            case FunctionType() | type() | MethodType() | CodeType():
                return self._code_content(value)
            case _ if hasattr(type(value), "to_csv"):
                return self.table_content(value)
            case _ if hasattr(type(value), "tobytes") and hasattr(type(value), "dtype"):
                return self.array_content(value)
        with contextlib.suppress(Exception):
            _, arguments, *state = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
            parts = [list(part) if isinstance(part, Iterator) else part for part in state]
            return type(value), arguments, parts
        return None

    def _code_content(self, value: Any) -> object:
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, type):
            return self.class_content(value)
        if is_installed(value):
            return value.__module__, value.__qualname__
        return self.function_content(value)


KEYS = Keys()


def _is_own_class(kind: type) -> bool:
    name = kind.__module__
    return name == "__main__" or is_solution_module(name) or is_local_module(sys.modules.get(name))


def _path_of(definition: Any) -> str:
    return f"{definition.__module__}.{definition.__name__}"


def _function_in(member: Any) -> object:
    """The function behind a method or a property, and None for a class's other members."""
    if isinstance(member, staticmethod | classmethod):
        return member.__func__
    if isinstance(member, property | cached_property):
        return member.fget if isinstance(member, property) else member.func
    return member if isinstance(member, FunctionType) or is_cached(member) else None


def _as_used(value: Any, names: set[str]) -> object:
    """A person's module counts by the names that are read from it, as in `my.agent.run(task)`."""
    if not is_local_module(value) and not _is_plain_folder(value):
        return value
    return {k: _as_used(v, names - {k}) for k, v in vars(value).items() if k in names}


def _is_plain_folder(value: object) -> bool:
    """Whether it is a folder of the person's modules that has no `__init__.py`."""
    about = vars(value) if type(value) is ModuleType else {}
    has_only_a_path = "__path__" in about and not about.get("__file__")
    return has_only_a_path and any(map(is_local_module, about.values()))


def _digest_of(pieces: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.digest()


def _column_digest(column: Any) -> list[object]:
    """A large table is read a slice at a time, so that no copy of it is ever in memory."""
    rows, step = getattr(column, "iloc", column), _MOST_CELLS_AT_ONCE // 8
    slices = (rows[start : start + step] for start in range(0, len(column), step))
    if type(column.dtype).__module__.startswith("numpy") and column.dtype != object:
        return [_digest_of(each.to_numpy().tobytes() for each in slices)]
    return [KEYS.of(_column_content(each)) for each in slices]


def _column_content(column: Any) -> object:
    from pandas.util import hash_pandas_object

    if column.dtype.kind != "O" or column.dtype == "category":
        return hash_pandas_object(column, index=False).to_numpy().tobytes()
    cells = column.to_numpy(dtype=object, na_value=None).tolist()
    with contextlib.suppress(ValueError):
        return marshal.dumps(cells, 2)  # Later versions depend on which objects are shared.
    text = repr(cells)
    return cells if " at 0x" in text or "{" in text else text  # Addresses and set order vary.
