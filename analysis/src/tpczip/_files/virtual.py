"""Puts a virtual dataset together, with one source open at a time.

HDF5 would fill in what it cannot open, clamp what does not fit, and crash on a loop, all without a word.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import h5py
import numpy as np
from h5py import h5s

from .._format import Array, overflows
from .hdf5 import identity
from .selections import Selection, axes_of, limited, regular, unlimited_axis
from .sources import Source, sources_of
from .stored import Box, Stored, number_type

Masters = tuple[tuple[int, int], ...]
"""The virtual datasets on the way to a source."""


def numbers_in(dataset: object, masters: Masters = ()) -> "Stored | Virtual":
    """Raises unless each entry of `dataset` has a place where it is stored."""
    if not isinstance(dataset, h5py.Dataset):
        raise ValueError("is not a dataset")
    return Virtual(dataset, masters) if dataset.is_virtual else Stored(dataset)


@dataclass(frozen=True)
class _Mapping:
    source: Source
    taken: Selection
    placed: Selection


def _view(values: Array, box: Box) -> Array:
    """Of a scalar too."""
    return values[box] if box else values


def _selections(
    origin: h5s.SpaceID, target: h5s.SpaceID, shape: tuple[int, ...], block: int
) -> tuple[Selection, Selection]:
    """What a mapping takes from a source of `shape`, and where it puts it. `block` is the source's %b."""
    from_axes, to_axes = axes_of(origin), axes_of(target)
    along, axis = unlimited_axis(from_axes), unlimited_axis(to_axes)
    if axis is None:
        return limited(origin, shape), limited(target, target.shape)
    runs = to_axes[axis]
    if along is None:
        to_axes[axis] = replace(runs, start=runs.start + block * runs.stride, length=runs.block)
        return limited(origin, shape), regular(to_axes)
    length = from_axes[along].count_below(shape[along] if along < len(shape) else 0)
    from_axes[along], to_axes[axis] = replace(from_axes[along], length=length), replace(runs, length=length)
    return regular(from_axes), regular(to_axes)


class Virtual:
    """Numbers in a virtual dataset."""

    def __init__(self, dataset: h5py.Dataset, masters: Masters) -> None:
        if identity(dataset) in masters:
            raise ValueError("leads back to itself")
        self._dataset = dataset
        self._masters = (*masters, identity(dataset))
        self._type = number_type(dataset)
        self._shapes: dict[Source, tuple[int, ...]] = {}
        self._growing: set[int] = set()
        self.is_written = True
        properties = dataset.id.get_create_plist()
        indices = range(properties.get_virtual_count())
        self._mappings = [m for index in indices for m in self._resolve(properties, index) if m.placed.size]
        # Asked for an unlimited dataset's shape, HDF5 would open all its sources at once.
        stated = (properties.get_virtual_vspace(0) if self._growing else dataset).shape
        self.shape: tuple[int, ...] = tuple(
            max((m.placed.box[axis].stop for m in self._mappings), default=0) if axis in self._growing else extent
            for axis, extent in enumerate((0,) if stated is None else stated)
        )
        self.pieces = self.shape
        self._check_coverage()

    def read(self, box: Box, may_round: bool) -> Array:
        """`may_round` lets a float become a narrower one."""
        mappings = [mapping for mapping in self._mappings if mapping.placed.touches(box)]
        # Each source is read once, however many mappings take from its chunks.
        by_source: dict[Source, list[Selection]] = {}
        for mapping in mappings:
            by_source.setdefault(mapping.source, []).append(mapping.taken)
        parts = {source: self._read_source(source, taken, may_round) for source, taken in by_source.items()}
        values = np.zeros(self.shape, self._type)
        for mapping in mappings:
            placed = mapping.placed
            with mapping.source.named():
                part = self._converted(parts[mapping.source].pop()[: placed.size], may_round)
            _view(values, placed.box)[placed.inside] = part.reshape(placed.shape)
        return _view(values, box)

    def _source_shape(self, source: Source) -> tuple[int, ...]:
        if source not in self._shapes:
            numbers = numbers_in(source.open(self._dataset), self._masters)
            self._shapes[source] = numbers.shape
            self.is_written &= numbers.is_written
        return self._shapes[source]

    def _resolve(self, properties: h5py.h5p.PropDCID, index: int) -> Iterator[_Mapping]:
        target = properties.get_virtual_vspace(index)
        if target.get_select_type() == h5s.SEL_NONE:
            return
        if (axis := unlimited_axis(axes_of(target))) is not None:
            self._growing.add(axis)
        origin = properties.get_virtual_srcspace(index)
        for block, source in enumerate(sources_of(self._dataset, properties, index)):
            with source.named():
                shape = self._source_shape(source)
                taken, placed = _selections(origin, target, shape, block)
                if not taken.fits(shape) or taken.size < placed.size:
                    raise ValueError(f"is shorter than its mapping: it has the shape {shape}")
            yield _Mapping(source, taken, placed)

    def _check_coverage(self) -> None:
        covered = np.zeros(self.shape, bool)
        for mapping in self._mappings:
            _view(covered, mapping.placed.box)[mapping.placed.inside] = True
        if gaps := math.prod(self.shape) - np.count_nonzero(covered):
            raise ValueError(f"is virtual, and {gaps} of its entries have no source")

    def _read_source(self, source: Source, selections: list[Selection], may_round: bool) -> list[Array]:
        """The flat values of each selection, the last one first."""
        sides = zip(*(selection.box for selection in selections), strict=True)
        hull = tuple(slice(min(s.start for s in side), max(s.stop for s in side)) for side in sides)
        with source.named():
            values = numbers_in(source.open(self._dataset), self._masters).read(hull, may_round)
        parts = []
        for selection in reversed(selections):
            box = tuple(slice(s.start - h.start, s.stop - h.start) for s, h in zip(selection.box, hull, strict=True))
            parts.append(_view(values, box)[selection.inside].ravel())
        return parts

    def _converted(self, values: Array, may_round: bool) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            cast = values.astype(self._type, copy=False)
        changed = overflows(values, cast) if may_round and cast.dtype.kind == "f" else cast != values
        if changed.any():
            raise ValueError(f"has the value {values[changed][0]}, which does not fit the virtual type {self._type}")
        return cast
