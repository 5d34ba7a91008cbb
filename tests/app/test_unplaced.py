"""What an output has no place for is refused, unless the job drops it."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from files import damage, frame_names, names_in
from program import refusal, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")
COMPRESS = ["compress", "a.h5", "-o", "out/c.h5"]
REPACK = ["repack", "c.h5", "-o", "out/r.h5", "--archive"]
IN_PARTS = "--set=execution.part_clusters=20000"


def add(path, kind, place):
    with h5py.File(path, "r+") as file:
        if kind == "dataset":
            file[place] = [1, 2]
        elif kind == "references":
            file.create_dataset(place, data=[file.ref], dtype=h5py.ref_dtype)
        elif kind == "comment":
            file[place].id.set_comment(b".", b"a comment")
        else:
            file[place].attrs["note"] = file.ref if kind == "reference" else 1


def check_refused_unless_dropped(words, name):
    message = refusal(*words)
    assert message.startswith(f"{words[1]}: ") and name in message and "--drop-unplaced" in message
    assert not Path("out").exists() or names_in("out") == []
    (warning,) = report_of(*words, "--drop-unplaced")["files"][0]["warnings"]
    assert name in warning
    assert statuses(report_of(*words)) == ["skipped"]


@pytest.mark.parametrize(
    ("kind", "place", "name"),
    [
        ("dataset", "notes/x", "notes is not part"),
        ("dataset", "frames/index", "frames/index is not part"),
        ("dataset", "frames/tf2/truth", "frame tf2: truth is not part"),
        ("dataset", "frames/tf1/clusters/short", "frame tf1: clusters/short is not part"),
        ("attribute", "frames", "attributes of frames (note)"),
        ("attribute", "frames/tf1/clusters/qTot", "attributes of clusters/qTot (note)"),
        ("reference", "/", "the attribute note holds references"),
        ("reference", "frames/tf1", "frame tf1: the attribute note holds references"),
        ("references", "extra/to", "extra/to holds references"),
        ("references", "frames/tf2/extra/to", "frame tf2: extra/to holds references"),
        ("comment", "frames/tf1", "frame tf1: the HDF5 comment"),
    ],
)
def test_compress(kind, place, name):
    add("a.h5", kind, place)
    check_refused_unless_dropped(COMPRESS, name)


@pytest.mark.parametrize(
    ("kind", "place", "name"),
    [
        ("dataset", "notes", "notes is not part"),
        ("dataset", "frames/tf1/notes", "frame tf1: notes is not part"),
        ("attribute", "/", "the attributes note"),
        ("attribute", "frames/tf1", "frame tf1: the attributes note"),
        ("attribute", "frames/tf1/qTotU", "attributes of qTotU (note)"),
    ],
)
def test_repack_refuses_what_the_reading_commands_take(kind, place, name):
    run("compress", "a.h5", "-o", "c.h5")
    add("c.h5", kind, place)
    for words in (["verify"], ["inspect"], ["decompress", "-o", "d.h5"]):
        run(*words, "c.h5")
    check_refused_unless_dropped(REPACK, name)


def test_attribute_of_an_own_column_in_a_file_of_parts():
    with h5py.File("a.h5", "r+") as file:
        file["frames/tf1/clusters/label"] = np.arange(20_000)
    add("a.h5", "reference", "frames/tf1/clusters/label")
    check_refused_unless_dropped([*COMPRESS, IN_PARTS], "clusters/label: the attribute note holds references")


@pytest.mark.parametrize(("start", "end", "name"), [(b"MATLAB", b"", "user block"), (b"", b"more", "bytes after")])
def test_bytes_outside_hdf5_count_unless_they_are_zeros(start, end, name):
    with h5py.File("a.h5") as source, h5py.File("b.h5", "w", userblock_size=512) as file:
        source.copy("frames", file)
    padded = Path("b.h5").read_bytes() + bytes(8)
    Path("a.h5").write_bytes(padded)
    assert run("compress", "a.h5", "-o", "c.h5").stderr == ""
    Path("a.h5").write_bytes(start + padded[len(start) :] + end)
    check_refused_unless_dropped(COMPRESS, name)


def test_dry_run_refuses_and_counts_the_others():
    for place in ("notes", "frames/tf0/truth", "frames/tf2/vertex"):
        add("a.h5", "dataset", place)
    assert "and 2 more" in refusal(*COMPRESS, "--dry-run")


def test_salvage_does_not_take_it_for_damage():
    add("a.h5", "dataset", "frames/tf2/truth")
    damage("a.h5", "frames/tf1/clusters/pad")
    assert "truth is not part" in refusal(*COMPRESS, "--salvage")
    run(*COMPRESS, "--salvage", "--drop-unplaced", status=1)
    assert frame_names("out/c.h5") == ["tf0", "tf2"]


@pytest.mark.parametrize("source", ["a.h5", "c.h5"])
def test_export_names_the_own_columns_that_it_leaves_out(source):
    with h5py.File("a.h5", "r+") as file:
        file["frames/tf1/clusters/mc/label"] = np.arange(20_000)
    run("compress", "a.h5", "-o", "c.h5", "--lossy", "--set=compression.model=o2")
    assert "left out: clusters/mc/label\n" in run("export", source, "-o", "out/").stderr
