"""Moves the arrays of NumPy, Arrow and Polars through a shared file instead of a pickle.

A pandas table is made of NumPy's and Arrow's arrays, so it goes the same way.
"""

import importlib.util
import pickle
import sys
from collections.abc import Callable, Iterator
from typing import Any

from reflexnb.sandbox import sizes
from reflexnb.sandbox.shared_file import MappedFile, SharedFile, Span

Recipe = tuple[Callable[..., Any], tuple[Any, ...]]
"""A function that rebuilds a value, and the arguments that it takes after the MappedFile."""

SMALLEST_SHARED = 2**15
_PIECE_BYTES, _PIECE_ROWS = 2**20, 2**17
_IMMUTABLE = frozenset(
    {
        *(f"builtins.{name}" for name in ("str", "bytes", "int", "float", "bool", "NoneType")),
        *(f"datetime.{name}" for name in ("date", "datetime", "time", "timedelta")),
        *(f"pandas.{name}" for name in ("NAType", "NaTType", "Timestamp")),
        "decimal.Decimal",
    }
)


def type_name(kind: type) -> str:
    """Such as `polars.Series`. A subclass from another package gets another name."""
    return f"{str(kind.__module__).partition('.')[0]}.{kind.__name__}"


def share(value: Any, file: SharedFile) -> Recipe | None:
    """Write a large array to the file. Returns None for any other value."""
    match type_name(type(value)):
        case "numpy.ndarray" if is_large(value) or (value.dtype.kind == "U" and value.nbytes):
            return _share_array(value, file)
        case "pyarrow.Buffer" | "pyarrow.ResizableBuffer" if value.size >= SMALLEST_SHARED:
            data, starts = memoryview(value), range(0, value.size, _PIECE_BYTES)
            return _arrow_buffer, (file.add(data[n : n + _PIECE_BYTES] for n in starts),)
        case "polars.Series" if len(value):
            return _share_series(value, file)
        case "polars.DataFrame" if all(value.shape):
            return _polars_frame, ([_share_series(column, file) for column in value],)
        case "polars.LazyFrame" if " SCAN [" in value.explain(optimized=False):
            return _polars_query, _share_query(value, file)
    return None


def reduce_without_copying(value: Any) -> Any:
    """pandas copies some arrays as it pickles them. This reduces those in a way that does not."""
    library, _, name = type_name(type(value)).partition(".")
    if library == "pandas" and name.endswith("Block"):
        return value.__reduce_ex__(4)
    if library == "pandas" and name in ("ArrowStringArray", "ArrowExtensionArray"):
        chunks = value.__arrow_array__()
        # A small slice is better copied, because its buffers hold the rest of the column too.
        if chunks.nbytes > max(SMALLEST_SHARED, 0.9 * _buffer_bytes(chunks)):
            return _pandas_over_arrow, (chunks, value.dtype)
    return None


def quick_copy(value: Any) -> Any:
    """A copy that is made without pickling, or None. What cannot be changed is not copied."""
    match type_name(type(value)):
        case "numpy.ndarray" if is_large(value) and _is_flat(value):
            copy = value.copy(order="K")
            copy.flags.writeable = value.flags.writeable
            return copy
        case "polars.Series" | "polars.DataFrame" | "polars.LazyFrame":
            return value.clone()
        case "pyarrow.ChunkedArray" | "pyarrow.Table":
            return value
    return None


def is_large(value: Any) -> bool:
    return type_name(type(value)) == "numpy.ndarray" and value.nbytes >= SMALLEST_SHARED


def is_view_of_file(rebuild: Callable[..., Any]) -> bool:
    """Whether rebuilding with this function copies nothing."""
    return rebuild in (_array, _arrow_buffer)


def pieces(array: Any) -> Iterator[Any]:
    """The cells in row order, as small flat arrays. Even a strided array is never copied whole."""
    if array.nbytes <= _PIECE_BYTES or array.size == 1:
        yield array.ravel()
    elif len(array) == 1:
        yield from pieces(array[0])
    else:
        yield from pieces(array[: len(array) // 2])
        yield from pieces(array[len(array) // 2 :])


def is_by_columns(array: Any) -> bool:
    return bool(array.ndim > 1 and abs(array.strides[0]) < abs(array.strides[-1]))


def _is_flat(array: Any) -> bool:
    """Whether the cells hold nothing that can be changed in place, such as a list."""
    if array.dtype != object:
        return not array.dtype.hasobject
    kinds = {kind for piece in pieces(array) for kind in set(map(type, piece))}
    return set(map(type_name, kinds)) <= _IMMUTABLE


def _share_array(array: Any, file: SharedFile) -> Recipe | None:
    if not _is_flat(array):
        return None
    order = "F" if is_by_columns(array) else "C"
    parts, layout = pieces(array.T if order == "F" else array), (array.shape, order)
    if array.dtype == object:
        return _objects, ([file.add([_pickled_cells(each)]) for each in parts], *layout)
    if array.dtype.kind == "U":
        parts = (_masked_characters(each, file) for each in parts)
    # Numbers hold no text. Searching them would be slow, and masking would only corrupt them.
    may_hold_text = array.dtype.kind in "SV" or array.dtype == "uint8"
    span = file.add((each.view("uint8") for each in parts), may_hold_text)
    return _array, (span, array.dtype, *layout, array.flags.writeable)


def _pickled_cells(piece: Any) -> bytes:
    """Equal strings become one object, which makes a column of labels far smaller."""
    same: dict[str, str] = {}
    cells = [same.setdefault(cell, cell) if type(cell) is str else cell for cell in piece.tolist()]
    return pickle.dumps(cells, protocol=5)


def _masked_characters(piece: Any, file: SharedFile) -> Any:
    """NumPy gives each character four bytes, so a search of the raw bytes would find no secret."""
    numpy, codes = sys.modules["numpy"], piece.view("uint32")
    narrow = codes.clip(max=255).astype("uint8")
    masked = numpy.frombuffer(file.mask(narrow.tobytes()), "uint8")
    return numpy.where(masked == narrow, codes, masked)


def _share_series(series: Any, file: SharedFile) -> Recipe:
    parts = [series.slice(n, _PIECE_ROWS) for n in range(0, len(series) or 1, _PIECE_ROWS)]
    is_number = str(series.dtype) in ("Float64", "Float32", "Int64", "Int32", "UInt64", "UInt32")
    is_long = len(series) * 8 >= SMALLEST_SHARED
    if is_number and is_long and not series.null_count() and importlib.util.find_spec("numpy"):
        span = file.add((each.to_numpy() for each in parts), may_hold_text=False)
        return _polars_numbers, (span, series.name, str(series.dtype).lower())
    return _polars_series, ([file.add([_pickled_series(x, file)], False) for x in parts],)


def _share_query(query: Any, file: SharedFile) -> tuple[list[Recipe]]:
    """The sandbox cannot read the files that the query scans, so it gets the query's rows."""
    first = query.head(1000).collect()
    rows = query.select(sys.modules["polars"].len()).collect().item()
    if not sizes.fits(2 * first.estimated_size() * rows // max(first.height, 1)):
        raise sizes.TooLarge
    return ([_share_series(column, file) for column in query.collect()],)


def _pickled_series(series: Any, file: SharedFile) -> bytes:
    """Polars cannot load its own format once that is masked, so secrets go as Python values."""
    data = pickle.dumps(series)
    if file.mask(data) == data:
        return data
    return file.mask(pickle.dumps((series.name, series.to_list(), series.dtype)))


def _array(
    file: MappedFile, span: Span, dtype: Any, shape: Any, order: Any, is_writable: bool
) -> Any:
    import numpy

    array = numpy.ndarray(shape, dtype, buffer=file.part(span), order=order)
    array.flags.writeable = is_writable
    return array


def _objects(file: MappedFile, spans: list[Span], shape: Any, order: Any) -> Any:
    import numpy

    array = numpy.empty(shape, object, order)
    unfilled = array.reshape(-1, order=order)
    for span in spans:
        cells = pickle.loads(file.part(span))
        unfilled[: len(cells)] = numpy.fromiter(cells, object, len(cells))
        unfilled = unfilled[len(cells) :]
    return array


def _arrow_buffer(file: MappedFile, span: Span) -> Any:
    import pyarrow

    return pyarrow.py_buffer(file.part(span).toreadonly())


def _buffer_bytes(chunks: Any) -> int:
    """Chunks may be slices of one buffer, and then each is pickled with the whole of it."""
    return sum(each.get_total_buffer_size() for each in chunks.chunks)


def _pandas_over_arrow(chunks: Any, dtype: Any) -> Any:
    return dtype.__from_arrow__(chunks)


def _polars_frame(file: MappedFile, columns: list[Recipe]) -> Any:
    import polars

    return polars.DataFrame([rebuild(file, *arguments) for rebuild, arguments in columns])


def _polars_query(file: MappedFile, columns: list[Recipe]) -> Any:
    return _polars_frame(file, columns).lazy()


def _polars_numbers(file: MappedFile, span: Span, name: str, dtype: str) -> Any:
    import numpy
    import polars

    return polars.Series(name, numpy.frombuffer(file.part(span), dtype))


def _polars_series(file: MappedFile, spans: list[Span]) -> Any:
    import polars

    loaded = (pickle.loads(file.part(span)) for span in spans)
    parts = [polars.Series(*each) if isinstance(each, tuple) else each for each in loaded]
    return polars.concat(parts, rechunk=False)
