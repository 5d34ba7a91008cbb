"""`carriedChecksum`, which covers all that is the user's own. docs/specs/compressed-file.md defines it."""

import itertools
import math
import struct
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import h5py
from h5py import h5l, h5s, h5t, h5z

from .._error import within
from .attributes import attribute_names
from .hdf5 import at_path, encoded, identity, member, member_names
from .stored import count_chunks, filters
from .value_bytes import value_bytes, words

CHECKSUM = "carriedChecksum"

_PLAIN_FILTERS = {h5z.FILTER_SHUFFLE, h5z.FILTER_DEFLATE, h5z.FILTER_FLETCHER32}
_SLAB_BYTES = 16 << 20

_Entries = Iterator[tuple[str, int]]
"""Keys, and the CRC of their content."""
_Index = tuple[int, ...]


def _crc(parts: Iterable[bytes]) -> int:
    crc = 0
    for part in parts:
        crc = zlib.crc32(part, crc)
    return crc


def _attribute_entries(item: h5py.HLObject, path: str) -> _Entries:
    for name in attribute_names(item):
        with within(name):
            attribute = h5py.h5a.open(item.id, encoded(name))
            kind, shape = attribute.get_type().copy(), attribute.shape
            read = partial(attribute.read, mtype=kind)
            content = b"" if shape is None else words(*shape) + value_bytes(kind, shape, read, strip_strings=True)
        yield f"{path}//{name}", zlib.crc32(content)


def _is_written(dataset: h5py.Dataset, offsets: _Index) -> bool:
    try:
        dataset.id.read_direct_chunk(offsets)
    except (OSError, RuntimeError) as error:
        if "not allocated" not in str(error):
            raise
        return False
    return True


def _written_chunks(dataset: h5py.Dataset) -> Iterable[_Index]:
    written, total = dataset.id.get_num_chunks(), count_chunks(dataset)
    if written == 0:
        return []
    # HDF5 takes quadratic time to list chunks, and lists wrong offsets if a later axis is the one unlimited.
    if total > written**2 and (dataset.maxshape[0] is None or dataset.maxshape.count(None) != 1):
        return sorted(dataset.id.get_chunk_info(index).chunk_offset for index in range(written))
    grid = itertools.product(*map(partial(range, 0), dataset.shape, dataset.chunks))
    return grid if written == total else filter(partial(_is_written, dataset), grid)


def _values(dataset: h5py.Dataset, offsets: _Index, steps: _Index) -> bytes:
    shape = tuple(min(step, n - offset) for offset, step, n in zip(offsets, steps, dataset.shape, strict=True))
    kind, space = dataset.id.get_type().copy(), dataset.id.get_space()
    if shape:
        space.select_hyperslab(offsets, shape)
    return value_bytes(kind, shape, partial(dataset.id.read, h5s.create_simple(shape), space, mtype=kind))


def _slabs(dataset: h5py.Dataset) -> Iterator[bytes]:
    """All values in row-major order, a few megabytes at a time."""
    steps: _Index = ()
    room = _SLAB_BYTES // dataset.id.get_type().get_size()
    for extent in reversed(dataset.shape):
        steps = (max(min(extent, room), 1), *steps)
        room //= extent
    for offsets in itertools.product(*map(partial(range, 0), dataset.shape, steps)):
        yield _values(dataset, offsets, steps)


def _dataset_content(dataset: h5py.Dataset) -> Iterator[bytes]:
    if dataset.shape is None:
        return
    yield words(*dataset.shape)
    if math.prod(dataset.shape) == 0 or dataset.id.get_type().get_class() == h5t.REFERENCE:
        return
    if (steps := dataset.chunks) is None:
        yield words(*[0] * dataset.ndim)
        yield from _slabs(dataset)
        return
    is_plain = filters(dataset).keys() <= _PLAIN_FILTERS
    for offsets in _written_chunks(dataset):
        yield words(*offsets)
        yield _values(dataset, offsets, steps) if is_plain else dataset.id.read_direct_chunk(offsets)[1]


def _member_entries(group: h5py.Group, name: str, path: str, seen: dict[tuple[int, int], str]) -> _Entries:
    with within(path):
        if (link := group.id.links.get_info(encoded(name)).type) != h5l.TYPE_HARD:
            target = group.id.links.get_val(encoded(name))
            yield path, zlib.crc32(target if link == h5l.TYPE_SOFT else b"\0".join(target))
            return
        item = member(group, name)
        if (first := seen.setdefault(identity(item), path)) != path:
            yield path, zlib.crc32(encoded(first))
            return
        yield path, _crc(_dataset_content(item) if isinstance(item, h5py.Dataset) else ())
        yield from _attribute_entries(item, path)
        names = member_names(item) if isinstance(item, h5py.Group) else []
    for inner in names:
        yield from _member_entries(item, inner, f"{path}/{inner}", seen)


def carried_checksum(group: h5py.Group) -> int:
    """Of the root or a frame."""
    with within("inputAttributes"):
        holder = at_path(group, "inputAttributes")
        entries = [] if holder is None else list(_attribute_entries(holder, ""))
    for name in {"extra", "clusters"}.intersection(member_names(group)):
        entries += _member_entries(group, name, name, {})
    in_order = sorted((encoded(key), crc) for key, crc in entries)
    return _crc(key + b"\0" + struct.pack("<I", crc) for key, crc in in_order)


def check_carried(group: h5py.Group, stated: Any) -> None:
    """`stated` is None in a file from before the checksum."""
    if stated is not None and not (isinstance(stated, int) and stated == carried_checksum(group)):
        raise ValueError(f"{CHECKSUM}: does not match: clusters/, extra/ or inputAttributes was changed or damaged")
