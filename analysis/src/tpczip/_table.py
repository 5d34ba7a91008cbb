"""What clusters and tracks have in common."""

import copy
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from ._error import Error, errors_at
from ._format import Array
from ._printing import GAP, Rows, as_html, as_text, counted, shown_indices

if TYPE_CHECKING:
    import pandas

_Kind = TypeVar("_Kind", bound="Table")


class Table:
    """Arrays of equal length. A name gives one of them; a mask, a slice or an index array gives a smaller table."""

    def __init__(self, columns: Mapping[str, Array]) -> None:
        self._columns = dict(columns)
        self._hidden: dict[str, Array] = {}

    @overload
    def __getitem__(self, key: str) -> Array: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self: _Kind, key: slice | ArrayLike) -> _Kind: ...
    def __getitem__(self: _Kind, key: slice | ArrayLike) -> Array | _Kind:
        if isinstance(key, str):
            return self._columns[key]
        chosen = key if isinstance(key, slice) else self._checked_selection(key)
        selection = copy.copy(self)
        selection._columns = {name: np.asarray(values)[chosen] for name, values in self._columns.items()}
        selection._hidden = {name: values[chosen] for name, values in self._hidden.items()}
        return selection

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __repr__(self) -> str:
        return as_text(self._title(), self._rows())

    def _repr_html_(self) -> str:
        return as_html(self._title(), self._rows())

    def keys(self) -> list[str]:
        return list(self._columns)

    def _checked_selection(self, key: ArrayLike) -> Array:
        place, count = type(self).__name__, len(self)
        with errors_at(place):
            chosen = np.asarray(key)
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
        columns = [np.asarray(values) for values in self._columns.values()]
        rows = (
            [GAP] * (1 + len(columns))
            if index is None
            else [index, *(values[[index]].tolist()[0] for values in columns)]
            for index in shown_indices(len(self))
        )
        return [["", *self._columns], *rows]


def _flat_columns(name: str, values: Array) -> Iterator[tuple[str, Array]]:
    if values.dtype.names:
        for field in values.dtype.names:
            yield from _flat_columns(f"{name}.{field}", values[field])
    elif values.ndim > 1:
        for index in range(values.shape[1]):
            yield from _flat_columns(f"{name}[{index}]", values[:, index])
    else:
        yield name, values


def data_frame(columns: Mapping[str, Array]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise Error("to_pandas needs pandas: pip install pandas") from error
    return pandas.DataFrame(dict(flat for name in columns for flat in _flat_columns(name, np.asarray(columns[name]))))
