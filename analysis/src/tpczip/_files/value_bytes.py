"""Values as the bytes that `carriedChecksum` covers.

h5py's arrays would change padding and byte order, and lack some types, so this reads in the file's own type.
"""

import ctypes
import math
import struct
from collections.abc import Callable, Iterator

import numpy as np
from h5py import h5t

from .._format import Array

Read = Callable[[Array], object]
"""Fills an array with entries of the file's type."""

_SEQUENCE = struct.Struct("NP")
_free = ctypes.CDLL(None).free


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def _is_variable(kind: h5t.TypeID) -> bool:
    if kind.get_class() == h5t.COMPOUND:
        return any(_is_variable(kind.get_member_type(index)) for index in range(kind.get_nmembers()))
    if kind.get_class() == h5t.ARRAY:
        return _is_variable(kind.get_super())
    return bool(kind.is_variable_str() if kind.get_class() == h5t.STRING else kind.get_class() == h5t.VLEN)


def _entries(kind: h5t.TypeID, address: int, count: int) -> Iterator[bytes]:
    """Follows the pointers that HDF5 has left at `address`, and frees what they point to."""
    size = kind.get_size()
    if not _is_variable(kind):
        yield ctypes.string_at(address, size * count)
        return
    for entry in range(address, address + size * count, size):
        if kind.get_class() == h5t.COMPOUND:
            for index in range(kind.get_nmembers()):
                yield from _entries(kind.get_member_type(index), entry + kind.get_member_offset(index), 1)
        elif kind.get_class() == h5t.ARRAY:
            yield from _entries(kind.get_super(), entry, math.prod(kind.get_array_dims()))
        elif kind.get_class() == h5t.VLEN:
            length, items = _SEQUENCE.unpack(ctypes.string_at(entry, _SEQUENCE.size))
            yield words(length)
            yield from _entries(kind.get_super(), items, length)
            _free(ctypes.c_void_p(items))
        else:
            pointer = ctypes.c_char_p.from_address(entry)
            string = pointer.value or b""
            yield words(len(string)) + string
            _free(pointer)


def value_bytes(kind: h5t.TypeID, shape: tuple[int, ...], read: Read, strip_strings: bool = False) -> bytes:
    """With `strip_strings`, strings of fixed length are given like those of variable length."""
    if math.prod(shape) == 0:
        return b""
    values = np.zeros(shape, f"V{kind.get_size()}")
    read(values)
    if _is_variable(kind):
        return b"".join(_entries(kind, values.ctypes.data, values.size))
    if strip_strings and kind.get_class() == h5t.STRING:
        strings = (value.tobytes().rstrip(b"\0") for value in values.flat)
        return b"".join(words(len(string)) + string for string in strings)
    return values.tobytes()
