"""A frame's datasets, read when asked for."""

import math
from collections.abc import Callable, Iterator, Mapping

import h5py
import numpy as np

from .._error import Error, errors_at
from .._format import MAX_ENTRIES, Array, exact_cast, overflows
from .._geometry import ROWS, SECTORS
from .stored import check_may_fill
from .virtual import numbers_in

SLICE = 1 << 20
"""The entries that are held at a time while working through a frame."""


class _Column:
    """A dataset's values in a row, and in the format's type."""

    def __init__(self, place: str, name: str, dtype: str, dataset: h5py.Dataset, fills: bool) -> None:
        self.place = place
        self._name = name
        self._type = np.dtype(dtype)
        self._numbers = numbers_in(dataset)
        shape = self._numbers.shape
        self.length = math.prod(shape)
        long_axes = [axis for axis, extent in enumerate(shape) if extent > 1]
        is_table = (name, *(shape[axis] for axis in long_axes)) == ("nClusters", SECTORS, ROWS)
        if self.length and len(long_axes) > 1 and not is_table:
            raise ValueError(f"cannot have the shape {shape}")
        if self.length > MAX_ENTRIES:
            raise ValueError(f"{self.length} entries are over the limit of {MAX_ENTRIES}")
        self._axis = long_axes[0] if len(long_axes) == 1 else None
        self._step = self.length if self._axis is None else self._numbers.pieces[self._axis]
        self._fills = fills
        self._held_from = 0
        self._held: Array = np.empty(0, dtype)

    def read(self, start: int, stop: int) -> Array:
        """Reads whole chunks, and holds what is left of them for the next slice, so that each is unpacked once."""
        stop = min(stop, self.length)
        if start >= stop:
            return np.empty(0, self._type)
        first, values = self._held_from, self._held
        if start < first or stop > first + len(values):
            first = start - start % self._step
            values = self._read_range(first, min(stop + -stop % self._step, self.length))
        if stop - start == len(values):
            self._held = np.empty(0, self._type)
            return values
        self._held_from, self._held = first, values
        return values[start - first : stop - first].copy()

    def _read_range(self, start: int, stop: int) -> Array:
        shape = self._numbers.shape
        box = tuple(slice(start, stop) if axis == self._axis else slice(0, n) for axis, n in enumerate(shape))
        check_may_fill(self._numbers.is_written, self._fills)
        values = self._numbers.read(box, may_round=self._type.kind == "f").ravel()
        cast = exact_cast(self.place, self._name, values, self._type.str)
        if self._type.kind == "f" and (large := overflows(values, cast)).any():
            raise ValueError(f"{values[large][0]} is too large for a 32-bit float")
        return cast


class Columns(Mapping[str, Array]):
    """One-dimensional arrays of the format's types, by name. Each is read anew when it is asked for."""

    def __init__(
        self,
        place: str,
        types: Mapping[str, str],
        find: Callable[[str], h5py.Dataset],
        check_open: Callable[[], object],
        fills: bool,
    ) -> None:
        """With `fills`, entries that were never written read as the fill value."""
        self.place = place
        self._types = types
        self._find = find
        self._check_open = check_open
        self._fills = fills
        self._opened: dict[str, _Column] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            raise KeyError(name)
        return self.read(name, 0, self.length(name))

    def __contains__(self, name: object) -> bool:
        return name in self._types

    def __iter__(self) -> Iterator[str]:
        return iter(self._types)

    def __len__(self) -> int:
        return len(self._types)

    def __repr__(self) -> str:
        return f"<columns {', '.join(self)}>"

    def length(self, name: str) -> int:
        return self._column(name).length

    def check_length(self, name: str, expected: int) -> None:
        if (length := self.length(name)) != expected:
            raise Error(f"{self.place}: {name}: has {length} entries, expected {expected}")

    def read(self, name: str, start: int, stop: int) -> Array:
        column = self._column(name)
        with errors_at(column.place):
            return column.read(start, stop)

    def slices(self, name: str) -> Iterator[Array]:
        for start, stop in slice_bounds(0, self.length(name)):
            yield self.read(name, start, stop)

    def _column(self, name: str) -> _Column:
        place = f"{self.place}: {name}"
        with errors_at(place):
            self._check_open()
            if name not in self._opened:
                if name not in self or (dataset := self._find(name)) is None:
                    raise ValueError("is missing")
                self._opened[name] = _Column(place, name, self._types[name], dataset, self._fills)
        return self._opened[name]


def slice_bounds(start: int, stop: int) -> Iterator[tuple[int, int]]:
    return ((first, min(first + SLICE, stop)) for first in range(start, stop, SLICE))
