"""Gives tables, and tables with a list in each row, in the types of NumPy, pandas, Awkward or Arrow."""

import importlib
from typing import Any

import numpy as np

from ._error import Error
from ._format import Array
from ._table import Table, data_frame, flat_columns


class Library:
    """NumPy, whose tables are the package's own."""

    is_own = True

    def table(self, table: Table) -> Any:
        return table

    def jagged(self, table: Table, tracks: Array, lengths: Array) -> Any:
        """The rows of `table` belong to `tracks` in turn, each of which has so many."""
        ends = np.cumsum(lengths).tolist()
        spans = list(map(slice, [0, *ends], ends))
        return {name: np.fromiter(map(values.__getitem__, spans), object, len(spans)) for name, values in table.items()}


class _Foreign(Library):
    is_own = False

    def __init__(self, module: Any) -> None:
        self._module = module


class _Pandas(_Foreign):
    def table(self, table: Table) -> Any:
        return data_frame(table)

    def jagged(self, table: Table, tracks: Array, lengths: Array) -> Any:
        hits = np.arange(len(table)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        index = self._module.MultiIndex.from_arrays([np.repeat(tracks, lengths), hits], names=["track", "hit"])
        # pandas refuses to group by a name that is both a column and a level of the index.
        return data_frame(table).drop(columns="track", errors="ignore").set_index(index)


class _Awkward(_Foreign):
    def table(self, table: Table) -> Any:
        ak = self._module
        columns = {name: (ak.from_iter if a.dtype == object else ak.from_numpy)(a) for name, a in table.items()}
        return ak.zip(columns, depth_limit=1)

    def jagged(self, table: Table, tracks: Array, lengths: Array) -> Any:
        return self._module.unflatten(self.table(table), lengths)


class _Arrow(_Foreign):
    def table(self, table: Table) -> Any:
        return self._module.table(flat_columns(table))

    def jagged(self, table: Table, tracks: Array, lengths: Array) -> Any:
        starts, as_lists = np.append(0, np.cumsum(lengths)), self._module.LargeListArray.from_arrays
        return self._module.table({name: as_lists(starts, values) for name, values in flat_columns(table).items()})


_SHORT_NAMES = {"np": "numpy", "pd": "pandas", "ak": "awkward", "arrow": "pyarrow"}
_LIBRARIES = {"pandas": _Pandas, "awkward": _Awkward, "pyarrow": _Arrow}


def library_named(name: str) -> Library:
    module = _SHORT_NAMES.get(str(name).lower(), str(name).lower())
    if module == "numpy":
        return Library()
    if module not in _LIBRARIES:
        raise Error(f"library: {name!r} is not one of {', '.join(map(repr, _SHORT_NAMES))}")
    try:
        return _LIBRARIES[module](importlib.import_module(module))
    except ImportError as error:
        raise Error(f"library: {name!r} needs {module}: pip install {module}") from error
