"""docs/specs/ans-format.md is enough to write a decoder."""

import lzma
from pathlib import Path

import h5py
import numpy as np
import pytest
from ans_decoder import BLOCK_ENTRIES, COLUMNS, ONLY_OF_LATER_CLUSTERS, Head, decode, decode_blocks
from files import frame_names
from program import ROOT, run

FROZEN = ROOT / "tests/core/frozen"


def ans_of(path, frame="tf0"):
    with h5py.File(path) as file:
        return file[f"frames/{frame}/ans"][()].tobytes()


def repacked_columns(path, frame):
    run("repack", path, "-o", "columns.h5", "--encoding=columns", f"--frames={frame}", "--overwrite")
    with h5py.File("columns.h5") as file:
        return {name: file[f"frames/{frame}/{name}"][()] for name in COLUMNS}


def assert_same_columns(found, expected):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert found[name].dtype == values.dtype and np.array_equal(found[name], values), name


def assert_decodes_as_tpczip_does(path, method):
    for frame in frame_names(path):
        data = ans_of(path, frame)
        assert data[0] == method
        assert_same_columns(decode(data), repacked_columns(path, frame))


@pytest.mark.parametrize("name", sorted(path.name for path in FROZEN.glob("m2-*.h5")))
def test_frozen_files_decode(name):
    assert_decodes_as_tpczip_does(FROZEN / name, method=2)


def test_raw_frame_decodes():
    Path("raw.h5").write_bytes(lzma.decompress((FROZEN / "v1-raw.h5.xz").read_bytes()))
    assert_decodes_as_tpczip_does("raw.h5", method=0)


def test_newly_simulated_frame_decodes():
    run("simulate", "-o", "a.h5", "--clusters=30000", "--seed=7")
    run("compress", "a.h5", "-o", "c.h5", "--archive", "--lossless")
    assert_decodes_as_tpczip_does("c.h5", method=2)


def test_frozen_files_have_escapes_and_usual_charges():
    data = ans_of(FROZEN / "m2-repacked.h5")
    head = Head(data)
    decode_blocks(head, data)
    assert head.n_escapes > 0
    pulser = Head(ans_of(FROZEN / "m2-pulser.h5"))
    assert (pulser.usual_q_max, pulser.usual_q_tot) == (203, 1117)


@pytest.mark.parametrize(
    ("stream", "owners", "counted_by"),
    [("attached", "tracks", "nTrackClusters"), ("unattached", "rows", "nSliceRowClusters")],
)
def test_second_block_decodes_on_its_own(stream, owners, counted_by):
    path = FROZEN / "m2-patterns.h5"
    data = ans_of(path, "tf1")
    layout = Head(data)
    wiped = bytearray(len(data))
    for kept in (slice(layout.size), layout.span(owners, 0), layout.span(stream, 1)):
        wiped[kept] = data[kept]

    head = Head(wiped)
    counts = head.decode_block(wiped, owners, 0)[counted_by]
    found = head.decode_block(wiped, stream, 1, counts)

    entries = np.arange(head.n_entries[stream])
    later_entries = np.setdiff1d(entries, counts.cumsum() - counts)
    assert BLOCK_ENTRIES in later_entries, "the block begins within a track or row"
    expected = {
        name: values[(later_entries if name in ONLY_OF_LATER_CLUSTERS else entries) // BLOCK_ENTRIES == 1]
        for name, values in repacked_columns(path, "tf1").items()
        if COLUMNS[name][0] == stream
    }
    assert_same_columns(found, expected)
