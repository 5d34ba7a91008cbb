"""`decompress` of some sectors and times, and the index that lets it skip blocks."""

import shutil

import h5py
import numpy as np
import pytest
from ans_decoder import BLOCK_ENTRIES, Head, checksum
from edits import change, flip_bit
from files import attributes_of, clusters, contents, read
from flags import DECODERS, IN_PARTS, QUICK, SEPARATE_MIRRORS
from program import FROZEN, refusal, report_of, run

REACH = "frames/tf0/reach"
SELECTION = [f"--set=decompression.{key}" for key in ("sectors=[2, 3]", "time_from=200", "time_cut=700")]


@pytest.fixture
def original(made):
    return made("simulate", "--clusters", 250_000, "--set=simulation.occupancy=0.02")


@pytest.fixture
def indexed(made, original):
    """c.h5, which has found tracks too."""
    shutil.copy(made("compress", original, "--archive", "--find-tracks"), "c.h5")


def reach_by_the_spec(archive):
    run("decompress", archive, "-o", "whole.h5", "--with-tracks", "--overwrite", QUICK)
    lengths = read("whole.h5", "frames/tf0/tracks/nHits").astype(int)
    place, time, pad = clusters("whole.h5")[read("whole.h5", "frames/tf0/hits/cluster"), :3].T.astype("u8")
    blocks = np.repeat((lengths.cumsum() - lengths) // BLOCK_ENTRIES, lengths)
    product = (time + pad * 2**16) * 0x85EBCA6B % 2**32
    header, words = attributes_of(archive), []
    for block in range(int(header["nAttachedClusters"]) // BLOCK_ENTRIES + 1):
        own = blocks == block
        sectors = sum(1 << int(sector) for sector in np.unique(place[own] // 152))
        total = int((product ^ (product >> 15))[own].sum()) % 2**28
        times = [(2**24 - 1 - time[own]).max(initial=0), time[own].max(initial=0)]
        words += [sectors % 2**32, sectors >> 32 | total << 4, *times]
    return sealed(archive, words)


def sealed(archive, entries):
    header = attributes_of(archive)
    named = ("digest", "solenoidBz", "maxTimeBin", "nCompressionModes", "trackModel")
    data = np.array(entries, "u4").tobytes() + read(archive, "frames/tf0/ans")[-8:].tobytes()
    data += b"".join(header[name].tobytes() for name in named)
    return np.append(np.array(entries, "u4"), np.array([checksum(data, 0, len(data))], "u8").view("u4"))


def selected(archive, *words, **options):
    """The output's datasets, and whether the whole frame was decoded for them."""
    report = report_of("decompress", archive, "-o", "d.h5", "--overwrite", QUICK, *SELECTION, *words, **options)
    return contents("d.h5", attributes=False), report["files"][0]["verified"]


@pytest.mark.parametrize("model", ["helix", "o2"])
def test_the_index_is_as_specified(made, original, model):
    archive = made("compress", original, "--encoding=ans", "--lossy", f"--set=compression.model={model}")
    assert np.array_equal(read(archive, REACH), reach_by_the_spec(archive))


def test_a_frozen_index_keeps_its_meaning():
    archive = FROZEN / "reach.h5"
    assert np.array_equal(read(archive, REACH), reach_by_the_spec(archive))
    run("verify", archive)
    part, was_whole = selected(archive, "--with-tracks")
    assert not was_whole and len(clusters("d.h5")) > 1000
    assert selected(archive, "--with-tracks", DECODERS["reference"]) == (part, True)


@pytest.mark.parametrize("tracks", [[], ["--with-tracks"]])
def test_a_selection_is_that_of_the_whole_frame(indexed, tracks):
    whole, was_whole = selected("c.h5", *tracks, DECODERS["reference"])
    assert was_whole and len(clusters("d.h5")) > 1000
    assert selected("c.h5", *tracks, env=SEPARATE_MIRRORS) == (whole, False)
    if tracks:
        assert set(read("d.h5", "frames/tf0/tracks/found")) == {0, 1}
        assert {2, 3} < set(clusters("d.h5")[:, 0] // 152), "tracks come whole"


def test_repack_adds_the_index_that_compress_writes(indexed):
    shutil.copy("c.h5", "old.h5")
    with h5py.File("old.h5", "r+") as file:
        del file[REACH]
    assert selected("old.h5") == (selected("c.h5")[0], True)
    for words in (["--archive", DECODERS["reference"]], ["--encoding=ans", IN_PARTS]):
        run("repack", "old.h5", "-o", "new.h5", "--overwrite", *words)
        assert np.array_equal(read("new.h5", REACH), read("c.h5", REACH))


def test_a_small_frame_has_no_index(one_file):
    run("compress", "a.h5", "-o", "c.h5", "--archive")
    assert REACH not in contents("c.h5")


@pytest.mark.parametrize("words", [[], ["--find-tracks"]])
def test_a_recoded_import_gives_o2s_tracks(made, shared, words):
    ctf, later = shared / "ctf/ans1-pp.root", "--set=decompression.time_cut=60000"
    archive = made("import", ctf, *words)
    assert read(archive, "frames/tf0/ans")[0] == 3
    run("verify", archive)
    for tracks in ([], ["--with-tracks"]):
        assert selected(archive, later, *tracks) == (selected(ctf, later, *tracks)[0], False)
        assert len(clusters("d.h5")) > 1000


def test_an_import_that_keeps_o2s_residuals_has_the_index(made, original):
    run(
        "export",
        made("compress", original, "--lossy", "--set=compression.track_model=false"),
        "-o",
        "o2.bin",
        "--o2-modes=3",
    )
    run("import", "o2.bin", "-o", "c.h5", "--encoding=ans")
    assert read("c.h5", "frames/tf0/ans")[0] == 2 and not selected("c.h5")[1]


def test_damaged_directions_are_noticed_by_a_selection(made, shared):
    shutil.copy(made("import", shared / "ctf/ans1-pp.root"), "c.h5")
    change("c.h5", "frames/tf0/ans", -100, lambda byte: byte ^ 1)
    assert "ans: its checksum differs" in refusal("decompress", "c.h5", "-o", "d.h5", "--with-tracks", *SELECTION)


def test_a_damaged_index_costs_only_time_and_repack_mends_it(indexed):
    expected, _ = selected("c.h5")
    change("c.h5", REACH, 0, lambda sectors: sectors ^ 8)
    warning = run("decompress", "c.h5", "-o", "d.h5", "--overwrite", QUICK, *SELECTION).stderr
    assert "frame tf0: reach: is damaged" in warning and contents("d.h5", attributes=False) == expected
    assert run("decompress", "c.h5", "-o", "whole.h5", QUICK).stderr == ""
    assert "frame tf0: reach: is not the index of this frame" in refusal("verify", "c.h5")
    run("repack", "c.h5", "-o", "mended.h5", "--archive")
    assert selected("mended.h5") == (expected, False)


def test_a_wrong_index_with_a_right_seal_is_refused(indexed):
    entries = read("c.h5", REACH)[:-2]
    entries[0] &= ~np.uint32(1 << 3)
    change("c.h5", REACH, slice(None), lambda _: sealed("c.h5", entries))
    assert "does not describe the tracks of block 0" in refusal("decompress", "c.h5", "-o", "d.h5", *SELECTION)
    assert "reach: is not the index" in refusal("verify", "c.h5")


def test_only_damage_in_a_needed_block_stops_a_selection(indexed):
    expected, _ = selected("c.h5")
    head = Head(read("c.h5", "frames/tf0/ans").tobytes())
    with h5py.File("c.h5") as file:
        start = file["frames/tf0/ans"].id.get_offset()
    flip_bit("c.h5", start + head.span("unattached", 1).start + 50)
    assert selected("c.h5") == (expected, False)
    flip_bit("c.h5", start + head.span("attached", 0).start + 50)
    message = refusal("decompress", "c.h5", "-o", "e.h5", *SELECTION)
    assert message == "c.h5: frame tf0: ans: the checksum of block 2 differs: it is damaged"
