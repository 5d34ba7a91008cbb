"""docs/specs/ans-format.md is enough to write a decoder, and odd frames cost `ans` little more than they hold."""

import h5py
import numpy as np
import pytest
from ans_decoder import BLOCK_ENTRIES, COLUMNS, ONLY_OF_LATER_CLUSTERS, PADS, Head, decode, decode_blocks
from files import frame_names, read, unpacked
from o2_files import columns_of
from program import FROZEN, run


def ans_of(path, frame="tf0"):
    return read(path, f"frames/{frame}/ans").tobytes()


def repacked_columns(path, frame):
    run("repack", path, "-o", "columns.h5", "--encoding=columns", f"--frames={frame}", "--overwrite")
    return columns_of("columns.h5", frame)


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
    assert_decodes_as_tpczip_does(unpacked(FROZEN / "v1-raw.h5.xz"), method=0)


def test_newly_simulated_frame_decodes():
    run("simulate", "-o", "a.h5", "--clusters=10000", "--seed=7")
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


def ans_bytes(source, *words):
    run("compress", source, "-o", "c.h5", "--encoding=ans", "--overwrite", *words)
    return len(ans_of("c.h5"))


def write_pulser(path, n_sectors, time_bins):
    """The same cluster on every pad of the first sectors, at each time. Gives the number of clusters."""
    pads_of_rows = np.tile(PADS, n_sectors)
    pad = np.concatenate([np.tile(np.arange(n), len(time_bins)) for n in pads_of_rows])
    time = np.concatenate([np.repeat(time_bins, n) for n in pads_of_rows])
    with h5py.File(path, "w") as file:
        frame = file.create_group("frames/tf0")
        frame.attrs.update(solenoidBz=0.0, maxTimeBin=0)
        frame["clusters/nClusters"] = np.pad(len(time_bins) * pads_of_rows, (0, 152 * (36 - n_sectors)))
        frame["clusters/pad"], frame["clusters/time"] = 64 * pad, 64 * time + 21
        for field, value in {"sigmaTime": 27, "sigmaPad": 19, "qMax": 203, "qTot": 1117, "flags": 0}.items():
            frame[f"clusters/{field}"] = np.full(pad.size, value, np.uint16)
    return pad.size


@pytest.mark.parametrize("words", [["--lossy"], []], ids=["truncated", "lossless"])
def test_pulser_takes_under_half_a_bit_a_cluster(words):
    n_clusters = write_pulser("pulser.h5", 36, [100, 250, 400])
    assert 8 * ans_bytes("pulser.h5", *words) / n_clusters < 0.5


def test_bits_that_were_truncated_before_cost_nothing(large_file):
    run("compress", large_file, "-o", "lossy.h5", "--lossy")
    run("decompress", "lossy.h5", "-o", "truncated.h5")
    assert ans_bytes("truncated.h5", "--lossless") == pytest.approx(ans_bytes("truncated.h5", "--lossy"), rel=0.01)


def test_tiny_frame_pays_little_for_its_tables():
    run("simulate", "-o", "tiny.h5", "--clusters=100")
    assert ans_bytes("tiny.h5", "--lossy") < 3000
