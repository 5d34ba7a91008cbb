"""What clusters and tracks have in common, and how the tables of other libraries come in and go out."""

from collections.abc import Collection, Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._error import Error, errors_at
from ._format import Array
from ._printing import GAP, Rows, as_html, as_text, counted, shown_indices

if TYPE_CHECKING:
    import pandas

_Kind = TypeVar("_Kind", bound="Table")


def _has_none(entry: object) -> bool:
    parts = entry.values() if isinstance(entry, dict) else entry if isinstance(entry, list) else ()
    return entry is None or any(map(_has_none, parts))


def _unmasked(place: str, given: Any) -> Array:
    if type(given) is np.ndarray:
        return given
    with errors_at(place):
        values = np.asanyarray(given)
    # NumPy's masks, of records too, and Arrow's. Polars gives its count by a call.
    masked = np.ascontiguousarray(np.ma.getmask(values)).view(bool).any()
    nulls = getattr(given, "null_count", 0)
    # That count leaves out those within lists and records.
    listed = getattr(given, "to_pylist", getattr(given, "to_list", list)) if hasattr(given, "null_count") else list
    is_nested = values.dtype == object or values.ndim > 1
    if masked or (nulls() if callable(nulls) else nulls) or (is_nested and _has_none(listed())):
        raise Error(f"{place}: has masked or missing entries; fill them, or leave their rows out")
    return np.asarray(values)


def by_position(place: str, given: Any) -> Array:
    """For values that belong to the rows of a table. A Series of pandas may have them in another order."""
    labels = np.asarray(getattr(given, "index", 0))
    if labels.ndim == 1 and not (labels.dtype.kind in "iu" and (labels[1:] > labels[:-1]).all()):
        raise Error(f"{place}: the index of this Series is not in the order of the rows; use its sort_index()")
    return _unmasked(place, given)


def _named_columns(table: Any) -> dict[str, Any]:
    if hasattr(table, "keys"):
        return {name: table[name] for name in table.keys()}  # noqa: SIM118, it need not be a mapping
    if not isinstance(table, np.ndarray):
        import narwhals  # Only now, since it takes a while.

        frame = narwhals.from_native(table, pass_through=True)
        if isinstance(frame, narwhals.LazyFrame):
            frame = frame.collect()
        if not isinstance(frame, narwhals.DataFrame) and hasattr(table, "__arrow_c_stream__"):
            frame = narwhals.from_arrow(table, backend="pyarrow")
        if isinstance(frame, narwhals.DataFrame):
            return {name: frame[name].to_native() for name in frame.columns}
    records = np.asanyarray(table)
    if records.dtype.names is None:
        raise ValueError(f"a {type(table).__name__} without named columns is not a table")
    return {name: records[name] for name in records.dtype.names}


def columns_of(what: str, table: Any, ignored: Collection[str] = ()) -> dict[str, Array]:
    """Takes whatever maps names to columns, or is a table to narwhals or to Arrow, or has records for NumPy."""
    columns = {name: values for name, values in _named_columns(table).items() if name not in ignored}
    columns.pop("__index_level_0__", None)  # Arrow keeps the index of a DataFrame there.
    labels = [values.index for values in columns.values() if hasattr(getattr(values, "index", None), "equals")]
    if not all(index.equals(labels[0]) for index in labels):
        raise Error(f"{what}: its Series have different indexes, so their rows do not line up")
    return {name: _unmasked(f"{what}: {name}", values) for name, values in columns.items()}


class Table(dict[str, Array]):
    """Arrays of equal length. A name gives one of them; a mask, a slice or an index array gives a smaller table.

    It is a dict, since that is what pandas, polars and Awkward take for a table of columns. But `len` counts its rows.
    """

    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__  # type: ignore[assignment]

    def __init__(self, columns: Mapping[str, Array]) -> None:
        super().__init__(columns_of(type(self).__name__, columns))
        self._hidden: dict[str, Array] = {}

    @overload
    def __getitem__(self, key: str) -> Array: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self: _Kind, key: slice | ArrayLike) -> _Kind: ...
    def __getitem__(self: _Kind, key: slice | ArrayLike) -> Array | _Kind:
        if isinstance(key, str):
            return super().__getitem__(key)
        return self._selection(key if isinstance(key, slice) else self._checked_selection(key))

    def __setitem__(self, name: str, given: ArrayLike) -> None:
        values = by_position(place := f"{type(self).__name__}: {name}", given)
        if self.keys() and values.shape[:1] != (len(self),):
            raise Error(f"{place}: has the shape {values.shape}, expected {len(self)} entries")
        super().__setitem__(name, values)

    # Those of a dict would not call __setitem__.
    update, setdefault = MutableMapping.update, MutableMapping.setdefault

    def __ior__(self: _Kind, columns: Any) -> _Kind:  # type: ignore[override]
        self.update(columns)
        return self

    def __or__(self, columns: Any) -> dict[str, Array]:  # type: ignore[override]
        return dict(Table(self).__ior__(columns))

    def __len__(self) -> int:
        return len(next(iter(self.values()), ()))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """A record for each row."""
        if copy is False:
            raise ValueError("a table's columns become records only by a copy")
        records = np.empty(len(self), [(name, values.dtype, values.shape[1:]) for name, values in self.items()])
        for name, values in self.items():
            records[name] = values
        return records if dtype is None else records.astype(dtype)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """It needs pyarrow, as any reader of Arrow does."""
        import narwhals

        return narwhals.from_dict(flat_columns(self), backend="pyarrow").__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return as_text(self._title(), self._rows())

    def _repr_html_(self) -> str:
        return as_html(self._title(), self._rows())

    def keys(self) -> list[str]:  # type: ignore[override]
        return list(self)

    def _selection(self: _Kind, chosen: slice | Array) -> _Kind:
        selection = type(self)({name: values[chosen] for name, values in self.items()})
        selection._hidden = {name: values[chosen] for name, values in self._hidden.items()}
        return selection

    def _checked_selection(self, key: ArrayLike) -> Array:
        place, count = type(self).__name__, len(self)
        if (chosen := _unmasked(place, key)).dtype == bool:
            by_position(place, key)
        if chosen.shape == (0,) and chosen.dtype != bool:
            return chosen.astype(np.intp)
        if chosen.ndim != 1 or chosen.dtype.kind not in "biu":
            raise Error(f"{place}: select with a column's name, a mask, a slice or an array of indices")
        if chosen.dtype == bool and len(chosen) != count:
            raise Error(f"{place}: the mask has {len(chosen)} entries, expected {count}")
        if chosen.dtype != bool and (beyond := chosen[(chosen < -count) | (chosen >= count)]).size:
            raise Error(f"{place}: the index {beyond[0]} is out of range for {count} entries")
        return chosen

    def _title(self) -> str:
        kind = type(self).__name__
        return f"tpczip.{kind}: {counted(len(self), kind.lower().removesuffix('s'))}"

    def _rows(self) -> Rows:
        columns = list(self.values())
        rows = (
            [GAP] * (1 + len(columns))
            if index is None
            else [index, *(values[[index]].tolist()[0] for values in columns)]
            for index in shown_indices(len(self))
        )
        return [["", *self], *rows]


def _flat_parts(name: str, values: Array) -> Iterator[tuple[str, Array]]:
    if values.dtype.names:
        for field in values.dtype.names:
            yield from _flat_parts(f"{name}.{field}", values[field])
    elif values.ndim > 1:
        for index in range(values.shape[1]):
            yield from _flat_parts(f"{name}[{index}]", values[:, index])
    else:
        yield name, values


def flat_columns(columns: Mapping[str, Array]) -> dict[str, Array]:
    return dict(flat for name, values in columns.items() for flat in _flat_parts(name, values))


def data_frame(columns: Mapping[str, Array]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise Error("to_pandas needs pandas: pip install pandas") from error
    return pandas.DataFrame(flat_columns(columns))
