"""Skims and other new CTF files, from Python. uproot is the second reader."""

import json

import numpy as np
import pandas as pd
import pytest
import tpczip
import uproot
from ctf_writer import ctf_file_of_entries
from uproot.interpretation.jagged import AsJagged
from uproot.interpretation.numerical import AsDtype

DRIFT = {"drift_speed": 2.58, "time_offset": 1.457}
EVERYTHING = [(0, 3564 * 2**32 - 1)]
WORDS = AsJagged(AsDtype(">u4"), header_bytes=1)
COUNTS = ("nTracks", "nAttachedClusters", "nUnattachedClusters", "solenoidBz", "maxTimeBin")
LABELS = ("run", "creationTime", "firstTForbit", "tfCounter")


@pytest.fixture
def entries(shared):
    return shared / "ctf/ans1-entries.root"


@pytest.fixture
def windows(shared):
    return np.loadtxt(shared / "golden/skim-windows.txt", dtype=np.uint64)


def branches_of(path):
    return {branch.name: branch for branch in uproot.open(path)["ctf"].itervalues()}


def bytes_of_entries(branch):
    found = []
    for basket in map(branch.basket, range(branch.num_baskets)):
        offsets = basket.byte_offsets
        starts = np.linspace(0, len(basket.data), basket.num_entries + 1, dtype=int) if offsets is None else offsets
        found += [bytes(part) for part in np.split(basket.data, starts[1:-1])]
    return found


def payload_words(path):
    branches = branches_of(path)
    return sum(int(branches[f"TPC_block.{block}.nStored"].array(library="np").sum()) for block in range(26))


def assert_uproot_reads_what_tpczip_does(path, tmp_path):
    """The payloads that uproot reads go into a file of another writer, which tpczip must decode to the same."""
    branches = branches_of(path)

    def numbers(name):
        return branches[name].array(library="np").tolist()

    for block in range(26):
        payloads = branches[f"TPC_block.{block}.payload"].array(WORDS, library="np")
        assert list(map(len, payloads)) == numbers(f"TPC_block.{block}.nStored")
    filled = {name: bytes_of_entries(branch) for name, branch in branches.items() if branch.num_baskets}
    copy = tmp_path / "copy.root"
    rows = zip(*filled.values(), strict=True)
    copy.write_bytes(ctf_file_of_entries([dict(zip(filled, row, strict=True)) for row in rows]))
    with tpczip.open(path) as file, tpczip.open(copy) as other:
        assert list(file) == list(other)
        for key in LABELS:
            assert numbers(key) == [frame.header[key] for frame in file.values()]
        for key in COUNTS:
            assert numbers(f"TPC_wrapper.mHeader.{key}") == [frame.header[key] for frame in file.values()]
        for name, frame in file.items():
            assert np.array_equal(frame.triggers, other[name].triggers)
            assert all(np.array_equal(values, other[name].columns[key]) for key, values in frame.columns.items())


def test_uproot_reads_a_skim_with_the_other_detectors_unchanged(entries, windows, tmp_path):
    tpczip.skim(entries, tmp_path / "skim.root", windows, **DRIFT, orbits_per_frame=256)
    assert_uproot_reads_what_tpczip_does(tmp_path / "skim.root", tmp_path)
    new, old = branches_of(tmp_path / "skim.root"), branches_of(entries)
    others = [name for name, branch in old.items() if name.startswith("CPV") and branch.num_baskets]
    assert "CPV_block.0.payload" in others
    for name in others:
        assert bytes_of_entries(new[name]) == [bytes_of_entries(old[name])[entry] for entry in (0, 1, 2, 3, 5)]


def test_uproot_reads_frames_of_an_archive_and_simulated_ones(run, entries, files, tmp_path):
    run("import", entries, "-o", tmp_path / "archive.h5")
    tpczip.export(tmp_path / "archive.h5", tmp_path / "some.root", format="ctf", frames=["tf1..tf4"])
    with pytest.raises(tpczip.Error, match=r"give run, first_orbit, creation_time$"):
        tpczip.export(files["ans"], tmp_path / "own.root", format="ctf")
    tpczip.export(files["ans"], tmp_path / "own.root", format="ctf", run=1, first_orbit=2, creation_time=3)
    for name in ("some.root", "own.root"):
        assert_uproot_reads_what_tpczip_does(tmp_path / name, tmp_path)


def test_branches_and_classes_are_described_as_in_o2s_file(entries, tmp_path):
    def description(path):
        of_branch = ("fTitle", "fClassName", "fParentName", "fCheckSum", "fClassVersion", "fID", "fType", "fSplitLevel")
        of_leaf = ("fName", "fTitle", "fLen", "fLenType", "fIsUnsigned", "fID", "fType")
        of_member = ("fName", "fType", "fSize", "fArrayLength", "fTypeName")
        branches = {
            name: (
                [branch.member(key) for key in (*of_branch, "fStreamerType")],
                [[leaf.member(key) for key in of_leaf] for leaf in branch.member("fLeaves")],
                [below.name for below in branch.branches],
            )
            for name, branch in branches_of(path).items()
        }
        classes = {
            (name, version): (
                info.member("fCheckSum"),
                [[one.member(key) for key in of_member] for one in info.elements],
            )
            for name, versions in uproot.open(path).file.streamers.items()
            for version, info in versions.items()
            if name.startswith("o2::")
        }
        return branches, classes

    tpczip.skim(entries, tmp_path / "skim.root", EVERYTHING, **DRIFT)
    assert description(tmp_path / "skim.root") == description(entries)


@pytest.mark.parametrize("name", ["ans1-pp.root", "ans1.root", "ans1-entries.root", "ans1-root636.root"])
def test_the_payloads_are_within_a_per_cent_of_o2s(shared, tmp_path, name):
    tpczip.skim(shared / "ctf" / name, tmp_path / name, EVERYTHING, **DRIFT)
    assert payload_words(tmp_path / name) == pytest.approx(payload_words(shared / "ctf" / name), rel=0.01)


def test_windows_as_arrays_give_the_skim_of_their_file(shared, entries, windows, tmp_path):
    expected = tpczip.skim(entries, tmp_path / "a.root", shared / "golden/skim-windows.root", **DRIFT)["files"][0]
    case = json.loads((shared / "golden/skim.json").read_text())["cases"][6]
    assert expected["skim"]["tracks"]["kept"] == sum(entry["meant"]["nTracks"] for entry in case["entries"])
    forms = (windows[::-1], windows.tolist(), windows.astype(float), pd.DataFrame(windows, columns=["p", "q"]))
    for form in forms:
        assert tpczip.skim(entries, tmp_path / "a.root", form, **DRIFT)["files"][0]["status"] == "skipped"
    report = tpczip.skim(entries, tmp_path / "a.h5", windows, **DRIFT, archive=True, find_tracks=True)
    assert report["files"][0]["skim"] == expected["skim"]
    with tpczip.open(tmp_path / "a.h5") as file:
        assert len(file) == 5


def test_root_files_of_windows(entries, windows, tmp_path):
    def skim_with(trees):
        with uproot.recreate(tmp_path / "list.root") as file:
            for place, pairs in trees.items():
                columns = {"fBCstart": pairs[:, 0], "fBCend": pairs[:, 1]}
                file.mktree(f"{place}/O2bcranges", dict.fromkeys(columns, pairs.dtype)).extend(columns)
        return tpczip.skim(entries, tmp_path / "a.root", tmp_path / "list.root", **DRIFT)["files"][0]

    tpczip.skim(entries, tmp_path / "a.root", windows, **DRIFT)
    assert skim_with({"DF_1": windows[4:], "deeper/DF_2": windows[:4].astype(np.int64)})["status"] == "skipped"
    with pytest.raises(tpczip.Error, match=r"list.root: DF_1: O2bcranges: .*fBCstart.*floating-point"):
        skim_with({"DF_1": windows.astype(float)})
    with pytest.raises(tpczip.Error, match=r"list.root: DF_1: O2bcranges: entry 1: .* ends before it starts"):
        skim_with({"DF_1": np.array([(1, 2), (9, 5)])})


@pytest.mark.parametrize(
    ("windows", "message"),
    [
        ([(1, 2), (9, 5)], r"^windows\[1\]: the window from 9 to 5 ends before it starts"),
        ([(-1, 2)], r"^windows\[0\]: .* is not a bunch crossing"),
        ([(np.nan, np.nan), (1, 2)], r"^windows\[0\]: .* is not a bunch crossing"),
        ([], "^windows: has no windows"),
        ([(1, 2)], "^windows: no window meets a frame"),
        ([1, 2, 3], r"^windows: has the shape \(3,\)"),
        (np.ones((1, 2), np.float32), "^windows: has the type float32"),
        (np.ma.masked_equal([(1, 2)], 2), "^windows: has masked entries"),
    ],
)
def test_bad_windows_are_named(entries, tmp_path, windows, message):
    with pytest.raises(tpczip.Error, match=message):
        tpczip.skim(entries, tmp_path / "skim.root", windows, **DRIFT)
    assert not list(tmp_path.iterdir())
