"""A dataset that holds its own values: what must be true before HDF5 may be asked for them."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from h5py import h5t

from .._error import within
from .._format import Array
from .attributes import attribute_names, attributes
from .opening import check_not_locked

Box = tuple[slice, ...]
"""A start and a stop for each axis."""

NUMBER_CLASSES = (h5t.INTEGER, h5t.FLOAT, h5t.BITFIELD, h5t.ENUM)

_LARGEST_IDLE_CHUNK = 256 << 20


def extents(box: Box) -> tuple[int, ...]:
    return tuple(side.stop - side.start for side in box)


def number_type(dataset: h5py.Dataset) -> np.dtype[np.generic]:
    """A type of NumPy's that holds the dataset's values."""
    stored = dataset.id.get_type()
    if stored.get_class() == h5t.STRING:
        raise ValueError("holds text, not numbers")
    if stored.get_class() not in NUMBER_CLASSES:
        raise ValueError("holds records, lists or references, not plain numbers")
    return np.dtype(dataset.dtype if stored.get_size() in (1, 2, 4, 8) else "f8")


def check_may_fill(is_written: bool, fills: bool) -> None:
    if not (is_written or fills):
        raise ValueError("has entries that were never written; fill_unwritten=True takes its fill value for them")


def filters(dataset: h5py.Dataset) -> dict[int, str]:
    """Names by number."""
    properties = dataset.id.get_create_plist()
    found = map(properties.get_filter, range(properties.get_nfilters()))
    return {number: name.decode(errors="replace") for number, _, _, name in found}


def raw_files(dataset: h5py.Dataset) -> Iterator[tuple[Path, int]]:
    """Each file of external storage that is in use, and the size that it must have."""
    properties = dataset.id.get_create_plist()
    left = (dataset.size or 0) * dataset.id.get_type().get_size()
    for name, offset, size in map(properties.get_external, range(properties.get_external_count())):
        if used := min(size, left):
            prefix = dataset.id.get_access_plist().get_efile_prefix()
            yield Path(os.fsdecode(prefix), os.fsdecode(name)), offset + used
        left -= used


def count_chunks(dataset: h5py.Dataset) -> int:
    """Written or not."""
    return math.prod(-(-extent // step) for extent, step in zip(dataset.shape, dataset.chunks, strict=True))


def _is_matlab_empty(dataset: h5py.Dataset) -> bool:
    """MATLAB stores the dimensions of an empty array in place of its values."""
    return "MATLAB_empty" in attribute_names(dataset) and np.array_equal(attributes(dataset)["MATLAB_empty"], 1)


class Stored:
    """Numbers, or values of `dtype`, in a dataset that is not virtual."""

    def __init__(self, dataset: h5py.Dataset, dtype: np.dtype[np.generic] | None = None) -> None:
        self._dataset = dataset
        self._type = number_type(dataset) if dtype is None else dtype
        self.shape: tuple[int, ...] = (0,) if dataset.shape is None or _is_matlab_empty(dataset) else dataset.shape
        self.pieces: tuple[int, ...] = dataset.chunks or (1,) * len(self.shape)
        """The extents of what is unpacked at once."""
        self.is_written = True
        if math.prod(self.shape) == 0:
            return
        if dataset.chunks:
            self._check_chunks()
            self.is_written = dataset.id.get_num_chunks() >= count_chunks(dataset)
        elif dataset.id.get_create_plist().get_external_count():
            self._check_raw_files()
        else:
            self.is_written = dataset.id.get_storage_size() != 0

    def read(self, box: Box, may_round: bool) -> Array:
        # Told never to fill, HDF5 leaves unwritten entries as it finds them.
        values = np.full(extents(box), 0 if self.is_written else self._dataset.fillvalue, self._type)
        space = self._dataset.id.get_space()
        if box:
            space.select_hyperslab(tuple(side.start for side in box), values.shape)
        self._dataset.id.read(h5py.h5s.create_simple(values.shape), space, values)
        return values

    def _check_chunks(self) -> None:
        for number, name in filters(self._dataset).items():
            if not h5py.h5z.filter_avail(number):
                raise ValueError(
                    f"needs the HDF5 filter {number} ({name}), which is not installed: "
                    "set HDF5_PLUGIN_PATH, or store it with deflate"
                )
        size, entries = self._dataset.id.get_type().get_size(), math.prod(self.shape)
        if (chunk := size * math.prod(self.pieces)) > max(_LARGEST_IDLE_CHUNK, 2 * size * entries):
            raise ValueError(f"has chunks of {chunk} bytes for {entries} entries, which is over the limit of 256 MiB")

    def _check_raw_files(self) -> None:
        """HDF5 reads zeros beyond their ends."""
        for path, needed in raw_files(self._dataset):
            with within(f"its external storage {path}"):
                if not path.exists():
                    raise ValueError("is missing")
                check_not_locked(path)
                if (size := path.stat().st_size) < needed:
                    raise ValueError(f"is cut short: it has {size} bytes of {needed}")
