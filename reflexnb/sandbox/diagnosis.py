"""Looks at the solution's variables after a crash, and states the fact that would mend it."""

import ast
import contextlib
import difflib
import inspect
import itertools
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeGuard

from reflexnb.sandbox.showing import brief, shorten

_MOST_FACTS, _EXAMPLES, _ROWS_READ = 3, 3, 20_000
_ABOUT_TEXT = re.compile(
    r"\bstr\b|string|literal|convert|numeric|dtype|not supported|ufunc", re.IGNORECASE
)
_ABOUT_GAPS = re.compile(r"\bNaNs?\b|\bNA\b|missing values|non-finite")
_NO_SUCH_ARGUMENT = re.compile(r"unexpected keyword argument '(\w+)'")
_DURATION = r"\s*\d+:[0-5]\d:[0-5]\d(?:\.\d+)?\s*"
_DATE = r"\s*(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:$|[ T])"
_AFTER_THE_12TH = r"(?:1[3-9]|2\d|3[01])[-/.]"
_DATE_ORDERS = {
    r"\s*\d{4}": "",
    rf"\s*{_AFTER_THE_12TH}": ", dayfirst=True",
    rf"\s*\d\d?[-/.]{_AFTER_THE_12TH}": "",
}
"""What shows that the year, the day or the month comes first, and the argument that this needs."""
_NOT_IN_A_NUMBER = r"[,$€£%\s]"


def diagnose(
    error: BaseException, code: str, variables: Mapping[str, Any], inputs: Iterable[str]
) -> list[str]:
    """`variables` are those of the solution's frame. The facts concern what `code` names."""
    named = {name: variables[name] for name in re.findall(r"\w+", code) if name in variables}
    named = {name: variables[name] for name in inputs if name in variables} | named
    tables = {name: value for name, value in named.items() if _is_table(value)}
    facts: list[str] = []
    with contextlib.suppress(Exception):  # An odd value must not hide the error itself.
        about_data = _facts(error, code, tables, [name for name in inputs if name in variables])
        for fact in itertools.chain(_about_libraries(error, code, variables), about_data):
            facts.append(shorten(fact))
            if len(facts) == _MOST_FACTS:
                break
    return facts


def _facts(
    error: BaseException, code: str, tables: Mapping[str, Any], inputs: list[str]
) -> Iterator[str]:
    message = str(error)
    if isinstance(error, NameError):
        yield from _about_name(error.name or "", tables, inputs)
    elif isinstance(error, KeyError) or type(error).__name__ == "ColumnNotFoundError":
        yield from _about_columns(error, code, tables)
    elif isinstance(error, AttributeError) and error.name and _is_table(error.obj):
        if column := _closest(error.name, error.obj.columns):
            yield f"The table has no column {error.name!r}. The closest is {column!r}."
    elif isinstance(error, AttributeError) and ".dt accessor" in message:
        yield from _about_text(_columns_named(code, tables))
    elif isinstance(error, ValueError | TypeError):
        if _ABOUT_GAPS.search(message):
            yield from _about_gaps(code, tables)
        elif _ABOUT_TEXT.search(message):
            yield from _about_text(
                _columns_holding(message, tables) or _columns_named(code, tables)
            )


def _about_libraries(
    error: BaseException, code: str, variables: Mapping[str, Any]
) -> Iterator[str]:
    """A model often remembers another version of a library than the one that is installed."""
    if isinstance(error, AttributeError) and error.name and inspect.ismodule(error.obj):
        yield f"{error.obj.__name__} has no `{error.name}`. Compute it in another way."
    elif isinstance(error, ModuleNotFoundError) and error.name:
        yield f"{error.name} is not installed. Do without it."
    elif isinstance(error, TypeError) and (wrong := _NO_SUCH_ARGUMENT.search(str(error))):
        for call in ast.walk(ast.parse(code)):
            if isinstance(call, ast.Call) and wrong[1] in (each.arg for each in call.keywords):
                name = ast.unparse(call.func)
                if function := _library_function(name, variables):
                    takes = list(inspect.signature(function).parameters)
                    if wrong[1] not in takes:
                        module = sys.modules[function.__module__]
                        yield (
                            f"Do not pass `{wrong[1]}` to {name}. The installed version takes "
                            f"{', '.join(takes)}.{_names_like(function.__name__, module)}"
                        )


def _library_function(dotted: str, variables: Mapping[str, Any]) -> Any:
    """What a name such as `stats.skew` stands for, or None. It looks only inside modules."""
    first, *others = dotted.split(".")
    found = variables.get(first)
    for name in others:
        found = getattr(found, name, None) if inspect.ismodule(found) else None
    module = getattr(found, "__module__", "") if callable(found) else ""
    return found if module in sys.modules and module != "__main__" else None


def _names_like(name: str, module: object) -> str:
    """Its public names that end with `name`. One that is merely similar would mislead."""
    like = [each for each in dir(module) if each.endswith(f"_{name}") and each[0] != "_"]
    return f" There is also {', '.join(like[:_EXAMPLES])}." if like else ""


def _about_name(name: str, tables: Mapping[str, Any], inputs: list[str]) -> Iterator[str]:
    if owner := next((each for each, table in tables.items() if name in table.columns), ""):
        yield f"{name} is a column, and not a variable. Write {owner}[{name!r}]."
    elif inputs:
        yield f"These inputs are already loaded: {', '.join(inputs)}."


def _about_columns(error: BaseException, code: str, tables: Mapping[str, Any]) -> Iterator[str]:
    """The error quotes the missing key, or lists several, or gives it bare at its end."""
    said = str(error).partition("\n")[0].partition("valid columns")[0]
    for key in dict.fromkeys(re.findall(r"""['"]([^'"]+)['"]""", code)):
        if not tables or not re.search(rf"""(['"]|: ){re.escape(key)}['"]""", said):
            continue
        if owner := next((name for name, table in tables.items() if key in table.columns), ""):
            yield f"{key!r} is a column of `{owner}`, but not of what the failing line indexes."
            continue
        for name, table in tables.items():
            if closest := _closest(key, table.columns):
                yield f"`{name}` has no column {key!r}. The closest is {closest!r}."
                break
        else:
            name, table = next(iter(tables.items()))
            yield f"`{name}` has no column {key!r}. Its columns are {list(table.columns)}."


def _about_gaps(code: str, tables: Mapping[str, Any]) -> Iterator[str]:
    for written, column in _columns_named(code, tables):
        if gaps := int(column.isna().sum()):
            yield f"{written} is missing in {gaps:,} of {len(column):,} rows. Drop or fill those."


def _about_text(columns: Iterable[tuple[str, Any]]) -> Iterator[str]:
    for written, column in columns:
        pandas, values = sys.modules["pandas"], column.dropna().head(_ROWS_READ)
        if not pandas.api.types.is_string_dtype(values.dtype) or values.empty:
            continue
        texts = values.astype(str)
        unparsed = texts[pandas.to_numeric(texts, errors="coerce").isna()]
        examples = ", ".join(
            map(brief, (unparsed if len(unparsed) else texts).unique()[:_EXAMPLES])
        )
        cleaned = texts.str.replace(_NOT_IN_A_NUMBER, "", regex=True)
        if pandas.to_numeric(cleaned, errors="coerce").notna().mean() < 0.5:
            advice = _how_to_read_times(written, texts)
            yield f"{written} holds text, such as {examples}, and not numbers.{advice}"
            continue
        marks = "".join(sorted(set(re.findall(r"[,$€£% ]", "".join(unparsed)))))
        source = f"{written}.str.replace('[{marks}]', '', regex=True)" if marks else written
        yield (
            f"{written} holds numbers as text, with values such as {examples}. Convert it first: "
            f"{written} = pd.to_numeric({source}, errors='coerce')"
        )


def _how_to_read_times(written: str, texts: Any) -> str:
    """Empty unless every text is a duration, or a date in an order that the column shows."""
    if texts.str.fullmatch(_DURATION).all():
        return f" To get seconds: {written} = pd.to_timedelta({written}).dt.total_seconds()"
    orders = [more for shown_by, more in _DATE_ORDERS.items() if texts.str.match(shown_by).any()]
    if len(orders) == 1 and texts.str.match(_DATE).all():
        return f" To get dates: {written} = pd.to_datetime({written}{orders[0]})"
    return ""


def _columns_holding(message: str, tables: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The first pandas column with the value that the error quotes. The code may never name it."""
    quoted = re.findall(r"'([^']+)'$", message)
    for name, table in tables.items() if quoted else ():
        for label, column in table.items() if hasattr(table, "iloc") else ():
            if column.dtype.kind == "O" and column.isin(quoted).any():
                return [(f"{name}[{label!r}]", column)]
    return []


def _columns_named(code: str, tables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each pandas column that the code names, once, with how to write it."""
    seen = set()
    for name, table in tables.items():
        for label in table.columns if hasattr(table, "iloc") else ():
            is_named = re.search(rf"""['".]{re.escape(str(label))}(['"]|\b(?![ (]*\w))""", code)
            if is_named and label not in seen and table[label].ndim == 1:
                seen.add(label)
                yield f"{name}[{label!r}]", table[label]


def _closest(name: str, known: Iterable[object]) -> str:
    by_folded = {each.casefold(): each for each in known if isinstance(each, str)}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else ""


def _is_table(value: object) -> TypeGuard[Any]:
    return type(value).__name__ == "DataFrame"
