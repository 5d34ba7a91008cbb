"""Finds the sources of a virtual dataset."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import count

import h5py

from .._error import within
from .hdf5 import OnFile, at_path, decoded
from .opening import open_existing, search


@dataclass(frozen=True)
class Source:
    """A dataset, as a virtual one names it."""

    file: str
    path: str

    def named(self) -> AbstractContextManager[None]:
        return within(f"is virtual, and its source {self.path} in {self.file}")

    def find(self, master: h5py.Dataset, on_file: OnFile | None = None) -> h5py.Dataset | None:
        """Its file stays open only as long as the dataset is kept."""
        holder = master
        if self.file != ".":
            if (found := search(self.file, master, "HDF5_VDS_PREFIX")) is None:
                return None
            if on_file:
                on_file(found)
            holder = open_existing(found)
        return at_path(holder, f"/{self.path}", on_file)

    def open(self, master: h5py.Dataset) -> h5py.Dataset:
        if (dataset := self.find(master)) is None:
            raise ValueError("cannot be opened: it is missing")
        return dataset


def _name(get: Callable[[int], str], index: int) -> str:
    try:
        return get(index)
    except UnicodeDecodeError as error:
        return decoded(error.object)  # h5py has no other way to a name that is not UTF-8.


def _filled_in(pattern: str, block: int) -> str:
    return re.sub("%[%b]", lambda match: "%" if match[0] == "%%" else str(block), pattern)


def sources_of(
    master: h5py.Dataset, properties: h5py.h5p.PropDCID, mapping: int, on_file: OnFile | None = None
) -> Iterator[Source]:
    """A mapping's one source; or, if its names have %b, those of its blocks up to the first that does not exist."""
    patterns = _name(properties.get_virtual_filename, mapping), _name(properties.get_virtual_dsetname, mapping)
    sources = (Source(*(_filled_in(pattern, block) for pattern in patterns)) for block in count())
    if all(_filled_in(pattern, 0) == _filled_in(pattern, 1) for pattern in patterns):
        yield next(sources)
        return
    for source in sources:
        with source.named():
            if source.find(master, on_file) is None:
                return
        yield source
