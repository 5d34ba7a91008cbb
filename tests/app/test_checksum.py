"""The checksum over the user's attributes and extra/ is the one that the format defines."""

import struct
import zlib

import h5py
import numpy as np
import pytest
from edits import edit, write_frame
from odd_files.storage import with_unknown_filter
from program import refusal, run


def u64(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def sum_of(entries):
    parts = (key + b"\0" + struct.pack("<I", zlib.crc32(content)) for key, content in sorted(entries.items()))
    return zlib.crc32(b"".join(parts))


def fill(extra):
    """Gives `extra` one of each kind, and returns the entries that the format's definition gives it."""
    text = h5py.string_dtype()
    extra.attrs.update(null=h5py.Empty("i4"), words=np.array([b"ab", b""], "S3"), big=np.array(258, ">u2"))
    extra.attrs["ragged"] = np.array([np.int8([1]), np.int8([2, 3])], h5py.vlen_dtype("i1"))
    extra["a/table"] = np.uint8([[1, 2, 3], [4, 5, 6]])
    extra["a.again"] = extra["a"]
    extra["soft"], extra["far"] = h5py.SoftLink("/x"), h5py.ExternalLink("f.h5", "/y")
    extra["type"], extra["scalar"], extra["null"] = np.dtype("i2"), np.bytes_(b"ab\0"), h5py.Empty("f4")
    extra["empty"] = np.zeros((0, 2))
    extra.create_dataset(b"caf\xe9", data=["é", ""], dtype=text)
    extra["records"] = np.array([(7, "x", ["a", "bc"])], [("n", ">i2"), ("s", text), ("two", text, (2,))])
    extra.create_dataset("references", (1,), h5py.ref_dtype)
    extra.create_dataset("sparse", (1000,), "u1", chunks=(2,), compression="gzip")[6] = 5
    tiles = extra.create_dataset("tiles", (5, 5), "u1", chunks=(2, 2), maxshape=(5, None), shuffle=True)
    tiles[4, 2], tiles[0, 4] = 1, 2
    with_unknown_filter(extra, "packed", raw=b"as stored")
    return {
        b"extra": b"",
        b"extra//null": b"",
        b"extra//words": u64(2, 2) + b"ab" + u64(0),
        b"extra//big": b"\1\2",
        b"extra//ragged": u64(2, 1) + b"\1" + u64(2) + b"\2\3",
        b"extra/a": b"",
        b"extra/a/table": u64(2, 3, 0, 0) + b"\1\2\3\4\5\6",
        b"extra/a.again": b"extra/a",
        b"extra/soft": b"/x",
        b"extra/far": b"f.h5\0/y",
        b"extra/type": b"",
        b"extra/scalar": b"ab\0",
        b"extra/null": b"",
        b"extra/empty": u64(0, 2),
        b"extra/caf\xe9": u64(2, 0, 2) + "é".encode() + u64(0),
        b"extra/records": u64(1, 0) + b"\0\7" + u64(1) + b"x" + u64(1) + b"a" + u64(2) + b"bc",
        b"extra/references": u64(1),
        b"extra/sparse": u64(1000, 6) + b"\5\0",
        b"extra/tiles": u64(5, 5, 0, 4) + b"\2\0" + u64(4, 2) + b"\1\0",
        b"extra/packed": u64(600, 0) + b"as stored",
    }


@pytest.mark.parametrize("libver", ["earliest", "v110"])
def test_the_sum_is_that_of_the_definition(libver):
    with h5py.File("a.h5", "w", libver=libver) as file:
        entries = fill(file.create_group("extra")) | {b"//run": u64(1) + b"7"}
        file.create_group("inputAttributes").attrs["run"] = "7"
        file.create_group("frames")
        file.attrs.update(format="tpczip.compressed", carriedChecksum=sum_of(entries))
    run("verify", "a.h5")


@pytest.mark.parametrize("place", ["/", "frames/tf0"])
def test_a_change_is_refused_unless_the_file_is_from_before_the_sum(place):
    write_frame("a.h5", 1)
    with h5py.File("a.h5", "r+") as file:
        file[place].attrs.update(run=7, period="é", calibrated=True)
        fill(file[place].create_group("extra"))
        file[place].create_dataset("extra/lzf", data=np.arange(99), chunks=(50,), compression="lzf")
    run("compress", "a.h5", "-o", "c.h5", "--drop-unplaced")
    run("verify", "c.h5")
    edit("c.h5", {f"{place}/inputAttributes@run": 8})
    assert "carriedChecksum: does not match" in refusal("verify", "c.h5")
    edit("c.h5", {f"{place}@carriedChecksum": None})
    run("verify", "c.h5")
