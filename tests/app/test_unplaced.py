"""What an output has no place for is refused, unless the job drops it."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
from edits import copies, damage, edit
from files import N, frame_names, names_in
from flags import IN_PARTS
from program import assert_each_has, refusal, refusals, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")
COMPRESS = ["compress", "a.h5", "-o", "out/c.h5"]


def reference(file):
    return file.ref


def add_references(dataset, path):
    with h5py.File(path, "r+") as file:
        file.create_dataset(dataset, data=[file.ref], dtype=h5py.ref_dtype)


def add_comment(path):
    with h5py.File(path, "r+") as file:
        file["frames/tf1"].id.set_comment(b".", b"a comment")


def check_refused_unless_dropped(task, paths, names, *flags):
    """Gives the warning that each file gets once it is dropped."""
    causes = refusals(task, paths, "-o", "out/", *flags)
    assert_each_has(causes, names)
    assert all("--drop-unplaced" in cause for cause in causes) and names_in("out") == []
    job = [task, *paths, "-o", "out/", *flags]
    files = {file["input"]: file for file in report_of(*job, "--drop-unplaced")["files"]}
    warnings = [warning for path in paths for warning in files[path]["warnings"]]
    assert_each_has(warnings, names)
    assert statuses(report_of(*job)) == ["skipped"] * len(paths)
    return warnings


def test_compress():
    cases = {
        "notes is not part": {"notes/x": [1, 2]},
        "frames/index is not part": {"frames/index": [1, 2]},
        "frame tf2: truth is not part": {"frames/tf2/truth": [1, 2]},
        "frame tf1: clusters/short is not part": {"frames/tf1/clusters/short": [1, 2]},
        "attributes of clusters/qTot (note)": {"frames/tf1/clusters/qTot@note": 1},
        "attributes of frames (note)": {"frames@note": 1},
        "the attribute note holds references": {"/@note": reference},
        "frame tf1: the attribute note holds references": {"frames/tf1@note": reference},
        "extra/to holds references": partial(add_references, "extra/to"),
        "frame tf2: extra/to holds references": partial(add_references, "frames/tf2/extra/to"),
        "frame tf1: the HDF5 comment": add_comment,
    }
    warnings = check_refused_unless_dropped("compress", copies("a.h5", cases.values()), cases)
    assert all("extra/" in warning for warning in warnings[:5]), "the warning says where such data would be kept"


def test_repack_refuses_what_the_reading_commands_take(archive):
    cases = {
        "notes is not part": {"notes": [1, 2]},
        "frame tf1: notes is not part": {"frames/tf1/notes": [1, 2]},
        "the attributes note": {"/@note": 1},
        "frame tf1: the attributes note": {"frames/tf1@note": 1},
        "attributes of qTotU (note)": {"frames/tf1/qTotU@note": 1},
    }
    paths = copies("c.h5", cases.values())
    for words in (["verify"], ["inspect"], ["decompress", "-o", "d/"]):
        run(*words, *paths)
    check_refused_unless_dropped("repack", paths, cases, "--archive")


def test_attribute_of_an_own_column_in_a_file_of_parts():
    edit("a.h5", {"frames/tf1/clusters/label": np.arange(N), "frames/tf1/clusters/label@note": reference})
    check_refused_unless_dropped(
        "compress", ["a.h5"], ["clusters/label: the attribute note holds references"], IN_PARTS
    )


def test_bytes_outside_hdf5_count_unless_they_are_zeros():
    with h5py.File("a.h5") as source, h5py.File("b.h5", "w", userblock_size=512) as file:
        source.copy("frames", file)
    padded = Path("b.h5").read_bytes() + bytes(8)
    for path, data in {"zeros.h5": padded, "start.h5": b"MATLAB" + padded[6:], "end.h5": padded + b"more"}.items():
        Path(path).write_bytes(data)
    assert run("compress", "zeros.h5", "-o", "c.h5").stderr == ""
    check_refused_unless_dropped("compress", ["start.h5", "end.h5"], ["user block", "bytes after"])


def test_dry_run_refuses_and_counts_the_others():
    edit("a.h5", {place: [1, 2] for place in ("notes", "frames/tf0/truth", "frames/tf2/vertex")})
    assert "and 2 more" in refusal(*COMPRESS, "--dry-run")


def test_salvage_does_not_take_it_for_damage():
    edit("a.h5", {"frames/tf2/truth": [1, 2]})
    damage("a.h5", "frames/tf1/clusters/pad")
    assert "truth is not part" in refusal(*COMPRESS, "--salvage")
    run(*COMPRESS, "--salvage", "--drop-unplaced", status=1)
    assert frame_names("out/c.h5") == ["tf0", "tf2"]


def test_export_names_the_own_columns_that_it_leaves_out():
    edit("a.h5", {"frames/tf1/clusters/mc/label": np.arange(N)})
    run("compress", "a.h5", "-o", "c.h5", "--lossy", "--set=compression.model=o2")
    for source in ("a.h5", "c.h5"):
        assert "left out: clusters/mc/label\n" in run("export", source, "-o", "out/").stderr
