"""The user's own datasets under clusters/, which have an entry for each cluster."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from h5py import h5t

from .. import _format as fmt
from .._error import within
from .hdf5 import identity, member, member_names
from .stored import NUMBER_CLASSES, Stored, check_may_fill
from .virtual import numbers_in

_DEEPEST = 16


@dataclass(frozen=True)
class OwnColumn:
    dataset: h5py.Dataset
    axis: int
    """That of the clusters. Those before it have the length 1."""

    def take(self, indices: fmt.Array, fills: bool) -> fmt.Array:
        """The entries at `indices`, which rise."""
        start, stop = (int(indices[0]), int(indices[-1]) + 1) if len(indices) else (0, 0)
        box = tuple(slice(start, stop) if i == self.axis else slice(0, n) for i, n in enumerate(self.dataset.shape))
        values: fmt.Array = self._read(box, fills)[(0,) * self.axis][indices - start]
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    def _read(self, box: tuple[slice, ...], fills: bool) -> fmt.Array:
        dataset = self.dataset
        if dataset.id.get_type().get_class() in NUMBER_CLASSES:
            numbers = numbers_in(dataset)
            check_may_fill(numbers.is_written, fills)
            return numbers.read(box, may_round=False) if all(s.stop > s.start for s in box) else dataset[box]
        if dataset.is_virtual:
            raise ValueError("is virtual and holds no plain numbers, so only the executable can read it")
        check_may_fill(Stored(dataset, dataset.dtype).is_written, fills)
        text = h5py.check_string_dtype(dataset.dtype)
        return np.asarray((dataset.asstr("utf-8", "surrogateescape") if text and not text.length else dataset)[box])


def _axis_of_clusters(item: Any, count: int) -> int | None:
    if not isinstance(item, h5py.Dataset) or item.id.get_type().detect_class(h5t.REFERENCE):
        return None
    axis = next((axis for axis, extent in enumerate(item.shape or ()) if extent == count or extent != 1), None)
    if axis is not None and item.shape[axis] == count:
        return axis
    if count > 1 and count in (item.shape or ()):
        raise ValueError("has an entry for each cluster along a later axis: transpose it, so that this axis is first")
    return None


def _below(group: h5py.Group, path: str, count: int, seen: set[tuple[int, int]]) -> Iterator[tuple[str, OwnColumn]]:
    if identity(group) in seen or path.count("/") == _DEEPEST:
        return
    seen.add(identity(group))
    for name in member_names(group):
        if fmt.is_column_of_format(below := f"{path}/{name}"):
            continue
        with within(below):
            item = member(group, name)
            axis = _axis_of_clusters(item, count)
        if isinstance(item, h5py.Group):
            yield from _below(item, below, count, seen)
        elif axis is not None:
            yield below, OwnColumn(item, axis)


def own_columns(clusters: h5py.Group, count: int) -> dict[str, OwnColumn]:
    """By their names in a table."""
    return {fmt.name_in_table(path): column for path, column in _below(clusters, "clusters", count, set())}
