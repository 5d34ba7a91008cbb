"""`export --format ctf` of frames that are no whole CTF file. analysis/tests/test_new_ctf.py reads them with uproot."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from files import attributes_of, contents, frame_names, has_the_clusters_of, names_in, read, same_bytes
from o2_files import CTF, column_hashes, header_and_labels
from program import refusal, run

LABELS = ("--run", 7, "--first-orbit", 1000, "--creation-time", 1_700_000_000_000)


def exported(source, *words):
    return run("export", source, "-o", "new.root", "--format", "ctf", *words)


def test_some_frames_of_an_archive_keep_their_labels_and_triggers(shared):
    run("import", CTF / "ans1-entries.root", "-o", "all.h5")
    exported("all.h5", "--frames", "tf0,tf2..tf3,tf5")
    run("import", "new.root", "-o", "new.h5", "--encoding", "columns")
    run("repack", "all.h5", "-o", "plain.h5", "--encoding", "columns")
    new, old = contents("new.h5"), contents("plain.h5")
    assert "frames/tf0/extra/triggers/orbit" in old
    for frame, before in zip(frame_names("new.h5"), ("tf0", "tf2", "tf3", "tf5"), strict=True):
        assert column_hashes("new.h5", frame) == column_hashes("plain.h5", before)
        np.testing.assert_equal(header_and_labels("new.h5", frame), header_and_labels("plain.h5", before))
        for key in (f"extra/triggers/{name}" for name in ("orbit", "crossing", "type")):
            assert new.get(f"frames/{frame}/{key}") == old.get(f"frames/{before}/{key}")


@pytest.mark.parametrize(
    "settings",
    [None, [], ["--archive", "--find-tracks"], ["--set=compression.model=o2", "--set=compression.differences=0"]],
)
def test_own_frames_come_back_from_the_file(one_file, settings):
    if settings is not None:
        run("compress", "a.h5", "-o", "c.h5", *settings)
    exported("a.h5" if settings is None else "c.h5", *LABELS)
    run("decompress", "new.root", "-o", "back.h5", "--with-tracks")
    assert all(has_the_clusters_of("back.h5", "a.h5", frame) for frame in ("tf0", "tf1", "tf2"))
    assert len(read("back.h5", "frames/tf0/tracks/qPt")) > 0
    headers = [attributes_of("back.h5", f"frames/tf{index}") for index in range(3)]
    orbits = -(-(8 * int(headers[0]["maxTimeBin"]) - 14) // 3564)
    assert [(header["run"], header["firstTForbit"]) for header in headers] == [(7, 1000 + n * orbits) for n in range(3)]
    assert headers[0]["creationTime"] == 1_700_000_000_000


def test_it_asks_for_the_labels_that_a_frame_lacks(archive):
    words = ("export", "c.h5", "-o", "new.root", "--format", "ctf")
    assert refusal(*words, status=2).endswith("give --run, --first-orbit, --creation-time")
    assert refusal(*words, *LABELS[:4], status=2).endswith("give --creation-time")
    assert names_in(".") == ["a.h5", "c.h5"]


def test_a_cluster_file_from_o2_goes_back_with_changed_triggers(shared):
    run("decompress", CTF / "ans1-entries.root", "-o", "clusters.h5", "--frames", "tf0", "--with-tracks")
    Path("clusters.h5").chmod(0o644)
    with h5py.File("clusters.h5", "r+") as file:
        file["frames/tf0/extra/triggers/orbit"][-1] += 3
    assert "has the TPC alone" in exported("clusters.h5").stderr
    run("decompress", "new.root", "-o", "back.h5")
    assert has_the_clusters_of("back.h5", "clusters.h5")
    for name in ("orbit", "crossing", "type"):
        path = f"frames/tf0/extra/triggers/{name}"
        assert read("back.h5", path).tolist() == read("clusters.h5", path).tolist()
    header = attributes_of("back.h5")
    assert (header["run"], header["firstTForbit"], header["detectors"]) == (999001, 1_000_000, 2)


def test_o2s_own_columns_need_their_modes(shared):
    run("import", shared / "golden/o2model-nodiff.o2bin", "-o", "n.h5")
    assert "say so with --o2-modes 4" in refusal("export", "n.h5", "-o", "new.root", "--format", "ctf", *LABELS)
    exported("n.h5", *LABELS, "--o2-modes", 4)


def test_the_same_file_counts_as_done_and_another_is_kept(archive):
    exported("c.h5", *LABELS)
    first = Path("first.root")
    first.write_bytes(Path("new.root").read_bytes())
    assert "1 file skipped" in exported("c.h5", *LABELS, "--threads", 1).stdout
    assert "new.root" in refusal("export", "c.h5", "-o", "new.root", "--format", "ctf", *LABELS[2:], "--run", 8)
    assert same_bytes("new.root", first)
