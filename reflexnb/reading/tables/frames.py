"""Reads the tables and arrays of pandas, Polars, NumPy and Arrow, without copying them whole."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reflexnb.core.secrets import MASK, Secrets
from reflexnb.reading.description import Description, counted
from reflexnb.reading.tables.columns import holds_secrets, shown, summarise
from reflexnb.reading.tables.table import Table, describe_table, from_rows, rows_to_read, sampled

_WIDEST_ROW = 1000
# Steps of a lazy query that read all their rows before they give the first, or run a person's code.
_SLOW_STEP = re.compile(
    r"AGGREGATE|SORT|JOIN|UNIQUE|PYTHON|python_udf"
    r"|\.(over|sum|mean|median|min|max|std|var|quantile|rank|sort|count|len|unique|n_unique)\("
)


def describe_frame(value: Any, secrets: Secrets, prose: str) -> Description | None:
    """None if the value is of no library that is known here."""
    library = _library_of(value)
    if library == "polars" and hasattr(type(value), "collect"):
        return describe_table(_lazy(value), secrets, prose)
    title = f"a {library} {type(value).__name__} of shape {tuple(value.shape)}"
    if library == "pandas" and hasattr(type(value), "iloc"):
        if value.ndim == 1 and len(value) <= _WIDEST_ROW:
            value = _without_secrets(value, secrets)
        return describe_table(_pandas(value, title), secrets, prose)
    if library == "polars":
        return describe_table(from_polars(value, title), secrets, prose)
    if library == "pyarrow":
        return describe_table(from_arrow(value, title), secrets, prose)
    return describe_array(value, title, secrets, prose) if library == "numpy" else None


def from_polars(value: Any, title: str) -> Table:
    frame = value.to_frame() if len(value.shape) == 1 else value
    return Table(
        title=title,
        names=frame.columns,
        types=[str(kind) for kind in frame.dtypes],
        length=frame.height,
        heading=_heading(value),
        cells=lambda column, rows: frame.to_series(column).gather(list(rows)).to_list(),
    )


def from_arrow(table: Any, title: str) -> Table:
    return Table(
        title=title,
        names=table.schema.names,
        types=[str(kind) for kind in table.schema.types],
        length=table.num_rows,
        cells=lambda column, rows: [table.column(column)[n].as_py() for n in rows],
    )


def describe_array(array: Any, title: str, secrets: Secrets, prose: str) -> Description:
    import numpy as np

    if (names := array.dtype.names) and array.ndim == 1:
        table = Table(
            title=f"{title} with named fields",
            names=names,
            types=[str(array.dtype[name]) for name in names],
            length=len(array),
            cells=lambda column, rows: _plain(array[names[column]][list(rows)]),
        )
        return describe_table(table, secrets, prose)
    places = list(sampled(array.size, rows_to_read(1)))
    cells = (
        _plain(getattr(array, "A", array).flat[places]) if places else []
    )  # `A` is a matrix's array.
    summary = summarise("", cells, secrets, is_sample=len(places) < array.size)
    facts = "; ".join(filter(None, (summary.values, *summary.remarks))).replace(" null", " NaN")
    basis = f" (from a sample of {len(places):,})" if len(places) < array.size else ""
    with np.printoptions(
        threshold=40,
        edgeitems=2 if array.ndim > 1 else 4,
        precision=4,
        linewidth=200,
        formatter=dict.fromkeys(("object", "numpystr"), lambda cell: shown(cell, secrets)),  # type: ignore[arg-type]
    ):
        rows = f"\n{array}" if array.ndim <= 2 else ""
    return Description(f"{title} and dtype {array.dtype}. Values{basis}: {facts or 'none'}{rows}")


def _library_of(value: object) -> str:
    """A subclass, such as a GeoDataFrame, is read as its base class is."""
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    return next((x for x in packages if x in ("pandas", "polars", "numpy", "pyarrow")), "")


def _heading(value: Any) -> str:
    return "Values:" if len(value.shape) == 1 else "Columns:"


def _plain(array: Any) -> list[Any]:
    """`tolist` would turn times in nanoseconds into integers."""
    unit = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(array.dtype.kind)
    return list((array.astype(unit) if unit else array).tolist())


def _without_secrets(row: Any, secrets: Secrets) -> Any:
    """A Series may be one row of a table, and then its labels are the names of the columns."""
    secrets.learn(row.items())
    hidden = [isinstance(cell, str) and holds_secrets(name, [cell]) for name, cell in row.items()]
    return row.astype(object).mask(hidden, MASK) if any(hidden) else row


def _pandas(value: Any, title: str) -> Table:
    def cells(column: int, rows: Sequence[int]) -> list[Any]:
        return _pandas_cells((value if value.ndim == 1 else value.iloc[:, column]).iloc[list(rows)])

    return Table(
        title=title,
        names=[value.name] if value.ndim == 1 else value.columns.tolist(),
        types=_type_names([value.dtype] if value.ndim == 1 else value.dtypes.tolist()),
        length=len(value),
        heading=_heading(value),
        cells=cells,
        index=_pandas_index(value.index),
    )


def _type_names(types: list[Any]) -> list[str]:
    names = {kind: str(kind) for kind in set(types)}  # `str` is slow, and a table may be very wide.
    return [names[kind] for kind in types]


def _pandas_cells(part: Any) -> list[Any]:
    cells = part.array.to_pydatetime() if type(part.array).__name__ == "DatetimeArray" else part
    nulls = part.isna().tolist()
    return [None if null else cell for cell, null in zip(cells.tolist(), nulls, strict=True)]


def _pandas_index(index: Any) -> Table | None:
    is_a_count = type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)
    if is_a_count and index.name is None:
        return None
    return Table(
        title="",
        names=list(index.names),
        types=[str(index[:0].get_level_values(n).dtype) for n in range(index.nlevels)],
        length=len(index),
        cells=lambda level, rows: _pandas_cells(index[list(rows)].get_level_values(level)),
    )


def _lazy(query: Any) -> Table:
    schema = query.collect_schema()
    title = f"a polars LazyFrame of {counted(len(schema), 'column')} (call .collect() for a result)"
    if _SLOW_STEP.search(query.explain(optimized=False)):
        return from_rows(title, schema.names(), [], types=[str(kind) for kind in schema.dtypes()])
    most = rows_to_read(len(schema))
    first = query.head(most).collect()
    if first.height < most:
        return from_polars(first, f"{title}, with {first.height:,} rows")
    return replace(from_polars(first, title), is_whole=False)
