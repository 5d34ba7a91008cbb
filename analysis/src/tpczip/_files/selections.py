"""HDF5's selections as NumPy's indices."""

import math
from dataclasses import dataclass
from types import EllipsisType

import h5py
import numpy as np
from h5py import h5s

from .._format import Array
from .stored import Box, extents


@dataclass(frozen=True)
class Selection:
    """The entries `array[box][inside]`, in row-major order."""

    box: Box
    inside: tuple[Array, ...] | EllipsisType = ...

    @property
    def shape(self) -> tuple[int, ...]:
        return extents(self.box) if self.inside is ... else np.broadcast_shapes(*(axis.shape for axis in self.inside))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def fits(self, shape: tuple[int, ...]) -> bool:
        return len(shape) == len(self.box) and all(side.stop <= n for side, n in zip(self.box, shape, strict=True))

    def touches(self, box: Box) -> bool:
        return all(a.start < b.stop and b.start < a.stop for a, b in zip(self.box, box, strict=True))


@dataclass(frozen=True)
class Runs:
    """Along one axis, `length` indices in blocks."""

    start: int
    stride: int
    block: int
    length: int

    def index(self, ordinal: int) -> int:
        return self.start + ordinal // self.block * self.stride + ordinal % self.block

    def count_below(self, extent: int) -> int:
        blocks, rest = divmod(max(extent - self.start, 0), self.stride)
        return blocks * self.block + min(rest, self.block)

    def offsets(self) -> Array:
        blocks, rest = np.divmod(np.arange(self.length), min(self.block, self.length))
        return np.asarray(blocks * self.stride + rest if self.length > self.block else rest)


def whole(shape: tuple[int, ...]) -> Selection:
    return Selection(tuple(slice(0, extent) for extent in shape))


def axes_of(space: h5py.h5s.SpaceID) -> list[Runs]:
    """Of a regular selection. An unlimited axis has a length of UNLIMITED or more. Empty for any other selection."""
    if space.get_select_type() != h5s.SEL_HYPERSLABS or not space.is_regular_hyperslab():
        return []
    return [
        Runs(start, block if count == 1 else stride, block, count * block)
        for start, stride, count, block in zip(*space.get_regular_hyperslab(), strict=True)
    ]


def unlimited_axis(axes: list[Runs]) -> int | None:
    return next((axis for axis, runs in enumerate(axes) if runs.length >= h5s.UNLIMITED), None)


def regular(axes: list[Runs]) -> Selection:
    if any(runs.length == 0 for runs in axes):
        return whole((0,) * len(axes))
    box = tuple(slice(runs.start, runs.index(runs.length - 1) + 1) for runs in axes)
    if extents(box) == tuple(runs.length for runs in axes):
        return Selection(box)
    return Selection(box, np.ix_(*(runs.offsets() for runs in axes)))


def limited(space: h5py.h5s.SpaceID, shape: tuple[int, ...]) -> Selection:
    """What `space` selects in a dataset of `shape`."""
    if axes := axes_of(space):
        return regular(axes)
    if space.get_select_type() == h5s.SEL_ALL:
        return whole(shape)
    first, last = np.array(space.get_select_bounds(), np.int64)
    mask = np.zeros(last - first + 1, bool)
    for low, high in space.get_select_hyper_blocklist().astype(np.int64) - first:
        mask[tuple(map(slice, low, high + 1))] = True
    return Selection(tuple(map(slice, first.tolist(), (last + 1).tolist())), mask.nonzero())
