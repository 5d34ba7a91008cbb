"""A request to the child, or its reply. app/src/serve/parcel.hpp is the other side, and array.hpp has the kinds."""

import ctypes
import errno
import json
import mmap
import os
import socket
import struct
import weakref
from typing import Any

import numpy as np

from ._format import Array

Json = dict[str, Any]

_SIZES = struct.Struct("3Q")
"""Of the JSON, of the small values and of the list of descriptors."""
_LEAST_SHARED_BYTES = 256 << 10
_ALIGNMENT = 16

# The module mmap would keep a descriptor open for each array, and a process may have as few as 1024.
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long)
_libc.munmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t)


class _Mapping:
    """Shared memory for NumPy. A page is copied only when it is changed, so the change stays in this array."""

    def __init__(self, descriptor: int, size: int) -> None:
        address = _libc.mmap(None, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE, descriptor, 0)
        if address == -1:
            raise MemoryError
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,), "data": (address, False)}
        weakref.finalize(self, _libc.munmap, address, size).atexit = False


def name_from(listed: list[int]) -> str:
    """Names need not be UTF-8, so they travel as lists of bytes."""
    return os.fsdecode(bytes(listed))


def _received(channel: socket.socket, size: int) -> bytearray:
    unfilled = memoryview(whole := bytearray(size))
    while unfilled:
        if not (count := channel.recv_into(unfilled)):
            raise ConnectionResetError
        unfilled = unfilled[count:]
    return whole


def _objects(entries: list[Any], shape: list[int]) -> Array:
    return np.fromiter(entries, object, len(entries)).reshape(shape)


class Parcel:
    """JSON, and the values and the descriptors that it refers to."""

    def __init__(self, **body: Any) -> None:
        self.body = body
        self.descriptors: list[int] = []
        self._small_values = bytearray()

    def __del__(self, close: Any = os.close) -> None:
        for descriptor in self.descriptors:
            close(descriptor)

    def send(self, channel: socket.socket) -> None:
        text = json.dumps(self.body, default=list).encode()
        sizes = _SIZES.pack(len(text), len(self._small_values), len(self.descriptors))
        channel.sendall(sizes + text + self._small_values, socket.MSG_NOSIGNAL)
        for descriptor in self.descriptors:
            rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", descriptor))
            channel.sendmsg([b"\0"], [rights], socket.MSG_NOSIGNAL)

    @classmethod
    def receive(cls, channel: socket.socket) -> "Parcel":
        text_bytes, value_bytes, descriptors = _SIZES.unpack(_received(channel, _SIZES.size))
        parcel = cls(**json.loads(_received(channel, text_bytes)))
        parcel._small_values = _received(channel, value_bytes)
        for _ in range(descriptors):
            byte, rights, *_ = channel.recvmsg(1, socket.CMSG_LEN(struct.calcsize("i")), socket.MSG_CMSG_CLOEXEC)
            if not rights:
                raise OSError(errno.EMFILE if byte else errno.ECONNRESET, "a descriptor did not arrive")
            parcel.descriptors += struct.unpack("i", rights[0][2])
        return parcel

    def add_values(self, values: Array) -> Json:
        """Gives the JSON that refers to them."""
        raw = np.ascontiguousarray(values).reshape(-1).view("u1").data
        if len(raw) < _LEAST_SHARED_BYTES:
            offset = len(self._small_values)
            self._small_values += bytes(raw) + bytes(-len(raw) % _ALIGNMENT)
            return {"size": len(raw), "offset": offset}
        self.descriptors.append(os.memfd_create("tpczip-array"))
        with open(self.descriptors[-1], "wb", closefd=False) as memory:
            memory.write(raw)
        return {"size": len(raw), "descriptor": len(self.descriptors) - 1}

    def values_at(self, reference: Json, dtype: str) -> Array:
        """Each call gives an array that can be changed without harm to any other."""
        if "offset" in reference:
            return np.frombuffer(
                self._small_values[reference["offset"] : reference["offset"] + reference["size"]], dtype
            )
        return np.asarray(_Mapping(self.descriptors[reference["descriptor"]], reference["size"])).view(dtype)

    def add_array(self, name: str, values: Array) -> Json:
        """For an array of any type and shape."""
        if values.dtype.kind == "c":
            values = np.rec.fromarrays([values.real, values.imag], [(part, values.real.dtype) for part in "ri"])
        kind, shape, parts = str(values.dtype.kind), values.shape, []
        entries = values.ravel().tolist() if kind in "UOT" else []
        if fields := values.dtype.names:
            kind, parts, values = "R", [self.add_array(field, values[field]) for field in fields], np.empty(0)
        elif entries and all(isinstance(entry, np.ndarray) and entry.ndim == 1 for entry in entries):
            kind, parts = "L", [self.add_array("", np.concatenate(entries))]
            values = np.array([len(entry) for entry in entries], "u8")
        elif kind in "UOT":
            if not all(isinstance(entry, str | bytes) for entry in entries):
                raise ValueError("holds objects that are neither numbers nor text")
            texts = [text.encode(errors="surrogateescape") if isinstance(text, str) else text for text in entries]
            if any(b"\0" in text for text in texts):
                raise ValueError("holds text with a zero byte, which HDF5 cannot store")
            kind, values = "T", np.frombuffer(b"".join(text + b"\0" for text in texts), "u1")
        elif kind in "mM":
            raise ValueError(f"holds {values.dtype}, which HDF5 has no type for")
        stored = self.add_values(values.astype(values.dtype.newbyteorder("="), copy=False))
        form = {"kind": kind, "entryBytes": values.itemsize, "shape": shape}
        return {"name": os.fsencode(name), **form, "bytes": stored, "parts": parts}

    def arrays_at(self, references: list[Json]) -> dict[str, Array]:
        """By name. Of several with one name it gives the first."""
        arrays: dict[str, Array] = {}
        for reference in references:
            arrays.setdefault(name_from(reference["name"]), self._array_at(reference))
        return arrays

    def _array_at(self, reference: Json) -> Array:
        kind, shape, parts = reference["kind"], reference["shape"], self.arrays_at(reference["parts"])
        if kind == "T":
            texts = self.values_at(reference["bytes"], "u1").tobytes().decode(errors="surrogateescape")
            return _objects(texts.split("\0")[:-1], shape)
        if kind == "L":
            return _objects(np.split(parts[""], self.values_at(reference["bytes"], "i8").cumsum())[:-1], shape)
        if kind != "R":
            return self.values_at(reference["bytes"], f"{kind}{reference['entryBytes']}").reshape(shape)
        records = np.empty(shape, [(name, part.dtype, part.shape[len(shape) :]) for name, part in parts.items()])
        for name, part in parts.items():
            records[name] = part
        # As h5py stores a complex number.
        is_complex = any(records.dtype == [("r", real), ("i", real)] for real in "fdg")
        return records.view(f"c{records.itemsize}") if is_complex else records
