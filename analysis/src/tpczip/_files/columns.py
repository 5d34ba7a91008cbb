"""A frame's datasets, read when asked for."""

from collections.abc import Callable, Iterator, Mapping

import h5py

from .._error import Error, errors_at
from .._format import MAX_ENTRIES, Array, exact_cast
from .._geometry import ROWS, SECTORS

SLICE = 1 << 20
"""The entries that are held at a time while working through a frame."""


class Columns(Mapping[str, Array]):
    """One-dimensional arrays of the format's types, by name. Each is read anew when it is asked for."""

    def __init__(self, place: str, types: Mapping[str, str], find: Callable[[str], h5py.Dataset]) -> None:
        self.place = place
        self._types = types
        self._find = find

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
        return int(self._dataset(name).size)

    def check_length(self, name: str, expected: int) -> None:
        if (length := self.length(name)) != expected:
            raise Error(f"{self.place}: {name}: has {length} entries, expected {expected}")

    def read(self, name: str, start: int, stop: int) -> Array:
        dataset = self._dataset(name)
        place = f"{self.place}: {name}"
        with errors_at(place):
            if dataset.shape == (SECTORS, ROWS):
                values = dataset[...].ravel()[start:stop]
            elif dataset.ndim == 2 and dataset.shape[0] == 1:
                values = dataset[0, start:stop]
            else:
                values = dataset[start:stop].ravel()
            return exact_cast(place, name, values, self._types[name])

    def slices(self, name: str) -> Iterator[Array]:
        for start, stop in slice_bounds(0, self.length(name)):
            yield self.read(name, start, stop)

    def _dataset(self, name: str) -> h5py.Dataset:
        place = f"{self.place}: {name}"
        with errors_at(place):
            dataset = self._find(name) if name in self else None
            if not isinstance(dataset, h5py.Dataset):
                raise Error(f"{place}: is missing")
            shape = dataset.shape or ()
        is_column = len(shape) == 1 or (len(shape) == 2 and 1 in shape)
        if not is_column and (name, shape) != ("nClusters", (SECTORS, ROWS)):
            raise Error(f"{place}: cannot have the shape {shape}")
        if dataset.size > MAX_ENTRIES:
            raise Error(f"{place}: {dataset.size} entries are over the limit of {MAX_ENTRIES}")
        return dataset


def slice_bounds(start: int, stop: int) -> Iterator[tuple[int, int]]:
    return ((first, min(first + SLICE, stop)) for first in range(start, stop, SLICE))
