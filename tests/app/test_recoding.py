"""Frames from O2 are stored with tpczip's own track model, and all commands still give O2's columns."""

import json
import shutil
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from ans_decoder import BODY, decode, is_followed_by_checksum, unfold
from files import contents, read, same_bytes
from flags import SEPARATE_MIRRORS
from o2_files import answers, column_hashes, columns_of, write_compressed_buffer
from program import FROZEN, SHARED, is_slow_under_sanitizers, run

KEPT, RECODED = 2, 3


def method_of(path):
    return read(path, "frames/tf0/ans")[0]


def size_of(path):
    return read(path, "frames/tf0/ans").size


def header_of(path):
    with h5py.File(path) as file:
        return dict(file["frames/tf0"].attrs)


@is_slow_under_sanitizers
@pytest.mark.usefixtures("shared")
def test_large_frame_shrinks_and_everything_comes_back():
    original = SHARED / "ctf/ans1-pp.root"
    entry = answers("ctf/hashes.json")[original.name]["entries"][0]
    run("import", original, "-o", "in/plain.h5")
    assert run("import", original, "-o", "in/found.h5", "--find-tracks").stderr == ""
    run("decompress", original, "-o", "direct.h5", "--with-tracks")
    run("decompress", "in", "-o", "clusters/", "--with-tracks")
    run("repack", "in", "-o", "columns/")
    for name, most_bytes in (("plain", 1_712_000), ("found", 1_690_000)):
        assert method_of(f"in/{name}.h5") == RECODED and size_of(f"in/{name}.h5") <= most_bytes
        run("export", f"in/{name}.h5", "-o", f"{name}.root")
        assert same_bytes(f"{name}.root", original)
        assert column_hashes(f"columns/{name}.h5") == entry["columns"]
        assert contents(f"clusters/{name}.h5") == contents("direct.h5")


@pytest.fixture
def buffer():
    """a.o2bin has legs, tracks in no order, and rows of two chunks. a.h5 is its import with O2's residuals."""
    run("export", FROZEN / "m3-found-tracks.h5", "-o", "a.o2bin")
    run("import", "a.o2bin", "-o", "a.h5")


@pytest.mark.usefixtures("buffer")
def test_repack_recodes_as_import_does_on_any_threads_and_shape():
    other_way = ["--threads=3", "--set=execution.kernels=team", "--set=decompression.decoder=reference"]
    sizes = []
    for flags in (["--archive", "--overwrite"], ["--archive", "--overwrite", "--find-tracks"]):
        run("import", "a.o2bin", "-o", "imported.h5", *flags, "--threads=1")
        assert run("repack", "a.h5", "-o", "repacked.h5", *flags, *other_way, env=SEPARATE_MIRRORS).stderr == ""
        assert contents("repacked.h5")["frames/tf0/ans"] == contents("imported.h5")["frames/tf0/ans"]
        assert header_of("repacked.h5")["headerChecksum"] == header_of("imported.h5")["headerChecksum"]
        run("verify", "repacked.h5", "--against", "a.o2bin", *other_way, env=SEPARATE_MIRRORS)
        assert json.loads(run("inspect", "repacked.h5", "--json").stdout)["frames"][0]["header"]["recoded"] == 1
        sizes.append(size_of("imported.h5"))
    assert sizes[1] < sizes[0]
    assert "find_tracks: has an effect only" in run("import", "a.o2bin", "-o", "b.h5", "--find-tracks").stderr


@pytest.mark.usefixtures("buffer")
def test_frames_in_doubt_keep_o2s_residuals():
    columns, header = columns_of("a.h5"), header_of("a.h5")
    wide = {name: np.maximum(columns[name], 1) for name in ("sigmaPadA", "sigmaTimeA")}
    cases = {
        "sound": ({}, {}),
        "clamped": ({}, {"maxTimeBin": int(columns["timeA"].max()) // 64 - 1}),
        "inexact": ({}, {"solenoidBz": header["solenoidBz"] * 1.01}),
        "without-witnesses": (wide, {}),
        "long-times": ({"timeA": columns["timeA"] + np.uint32(2**24)}, {}),
    }
    Path("in").mkdir()
    for name, (other_columns, other_header) in cases.items():
        write_compressed_buffer(f"in/{name}.o2bin", columns | other_columns, header | other_header)
    run("import", "in", "-o", "out/", "--archive", "--o2-variant=standard")
    assert {name: method_of(f"out/{name}.h5") == RECODED for name in cases} == {name: name == "sound" for name in cases}
    for name in cases:
        run("verify", f"out/{name}.h5", "--against", f"in/{name}.o2bin")


def test_columns_that_compress_made_for_o2_are_not_recoded():
    shutil.copy(FROZEN / "m3-found-tracks.h5", "a.h5")
    run("decompress", "a.h5", "-o", "d.h5", "--with-tracks")
    run("compress", "d.h5", "-o", "c.h5", "--set=compression.model=o2")
    run("repack", "c.h5", "-o", "r.h5", "--archive")
    assert method_of("r.h5") == KEPT


class Directions:
    """Written from docs/specs/recoding.md."""

    def __init__(self, data):
        self.rest = int.from_bytes(data, "little")

    def bits(self, count):
        self.rest, value = divmod(self.rest, 2**count)
        return value

    def golomb(self, order):
        zeros = (self.rest & -self.rest).bit_length() - 1
        self.bits(zeros + 1)
        return 2 ** (zeros + order) + self.bits(zeros + order) - 2**order

    def list(self):
        count, order = self.golomb(0), self.bits(5)
        return np.array([self.golomb(order) for _ in range(count)], np.int64)

    def rising(self):
        return np.cumsum(self.list() + 1) - 1

    def sparse(self):
        return dict(zip(self.rising(), unfold(self.list() + 1), strict=True))


def checksum_of(columns):
    def word(suffix, *parts):
        return sum(columns[name + suffix].astype("u4") << shift for name, shift in parts)

    def mix(value, factor):
        product = value * np.uint32(factor)
        return product ^ product >> 15

    widths, charges = (("sigmaTime", 16), ("sigmaPad", 24)), (("qMax", 0), ("qTot", 16))
    first_place = word("A", ("pad", 0), ("row", 16), ("slice", 24))
    entries = [
        (columns["nSliceRowClusters"], 0, 0),
        (word("A", ("time", 0), ("qPt", 24)), first_place, columns["nTrackClusters"]),
        (columns["timeResA"], word("A", ("padRes", 0), ("rowDiff", 16), ("sliceLegDiff", 24)), 0),
        (word("A", ("flags", 24)), word("A", *widths), word("A", *charges)),
        (word("U", ("timeDiff", 0), ("flags", 24)), word("U", ("padDiff", 0), *widths), word("U", *charges)),
    ]
    a, b, c = np.concatenate([np.stack(np.broadcast_arrays(*words)) for words in entries], axis=1).astype("u4")
    p = mix(a ^ np.arange(1, a.size + 1, dtype="u4") * np.uint32(0x9E3779B1), 0x85EBCA6B)
    q = mix(b ^ p, 0xC2B2AE35)
    low = mix(mix(c ^ q, 0x27D4EB2F) + p, 0x165667B1)
    return int((mix(low + q, 0x2C1B3C6D).astype("u8") << np.uint64(32) | low).sum())


@pytest.mark.usefixtures("buffer")
def test_frozen_file_is_as_its_page_says_and_has_every_kind_of_direction():
    data, of_o2 = read(FROZEN / "m3-found-tracks.h5", "frames/tf0/ans").tobytes(), columns_of("a.h5")
    start = len(data) - 16 - struct.unpack_from("<I", data, 16)[0]
    assert data[:4] == bytes([RECODED, 0, 0, 0]) and is_followed_by_checksum(data, len(data) - 8)
    assert int.from_bytes(data[-16:-8], "little") == checksum_of(of_o2)
    stored, directions = decode(data[BODY:start]), Directions(data[start:-16])
    order = np.cumsum(unfold(directions.list()) + 1) - 1
    assert np.any(np.diff(order) < 0) and order.size < stored["qPtA"].size
    for name in ("qPtA", "rowA", "sliceA", "timeA", "padA", "nTrackClusters"):
        assert np.array_equal(stored[name][: order.size], of_o2[name][order])
    lengths = of_o2["nTrackClusters"].astype(int)
    later = np.delete(np.arange(lengths.sum()), np.cumsum(lengths) - lengths)
    assert directions.rising().tolist() == later[of_o2["sliceLegDiffA"] >= 36].tolist() != []
    chunk_steps, shifts = directions.sparse(), directions.sparse()
    assert min(chunk_steps.values()) < 0 < max(chunk_steps.values()) and shifts and directions.rest == 0
