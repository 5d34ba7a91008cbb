"""What the package's writes may replace."""

import errno
import fcntl
import os
import shutil

import h5py
import numpy as np
import pytest
import tpczip
from helpers import plain_clusters, write
from odd_files import virtual
from tpczip._report import command


@pytest.fixture
def report(monkeypatch, capsys):
    """Runs the command without its plots, and gives what it says."""
    monkeypatch.setattr("tpczip._report.sections.plot", lambda *arguments, **options: "")

    def call(*words):
        status = command.main(list(map(str, words)))
        said = capsys.readouterr().err
        assert status == bool(said)
        return said

    return call


def test_a_page_replaces_only_an_empty_file_or_one_of_ours(report, tmp_path):
    data, page = write(tmp_path / "in.h5", plain_clusters(1)), tmp_path / "page.html"
    page.touch()
    assert not report(data, "-o", page)
    assert not report(data, "-o", page)
    for content in ("<!DOCTYPE html>\n<html><head><title>My thesis</title>", "\n"):
        page.write_text(content)
        assert "is not an HTML page of tpczip-report's" in report(data, "-o", page)
        assert page.read_text() == content


def test_a_page_is_written_where_the_file_system_cannot_sync(report, tmp_path, monkeypatch):
    def fsync(descriptor):
        raise OSError(errno.EINVAL, "no sync")

    monkeypatch.setattr(os, "fsync", fsync)
    assert not report(write(tmp_path / "in.h5", plain_clusters(1)), "-o", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().endswith("</html>\n")


@pytest.mark.parametrize("flags", [[], ["--against"]])
def test_a_page_keeps_a_file_that_an_input_links_to_under_any_name(report, tmp_path, flags):
    data, raw = write(tmp_path / "in.h5", plain_clusters(1)), tmp_path / "raw"
    raw.touch()
    (tmp_path / "page.html").hardlink_to(raw)
    with h5py.File(tmp_path / "far.h5", "w") as file:
        file.create_dataset("data", (600,), "u2", external=[(raw, 0, 1200)])
    with h5py.File(tmp_path / "near.h5", "w") as file:
        virtual.create(file, "data", [virtual.mapped("gone.h5"), virtual.mapped("far.h5")])
    with h5py.File(data, "r+") as file:
        file.update({"extra/a": h5py.SoftLink("/gone"), "extra/b": file, "extra/c": h5py.ExternalLink("near.h5", "/")})
    first = [write(tmp_path / "other.h5", plain_clusters(1))] if flags else []
    assert "a file that it links to" in report(*first, *flags, data, "-o", tmp_path / "page.html")


@pytest.mark.parametrize("how", ["overwrite", "append"])
def test_clusters_never_replace_a_file_of_another_kind(files, tmp_path, how):
    path = shutil.copy(files["ans"], tmp_path / "archive")
    with pytest.raises(tpczip.Error, match=r"archive: .*compressed file, which is never replaced"):
        write(path, plain_clusters(1), **{how: True})
    assert path.read_bytes() == files["ans"].read_bytes() and list(tmp_path.iterdir()) == [path]


def test_clusters_replace_a_cluster_file_however_it_ended(tmp_path):
    path = write(tmp_path / "in.h5", plain_clusters(2))
    with h5py.File(path, "r+") as file:
        file.attrs.clear()
    whole = path.read_bytes()
    for content in (whole, whole[:999], b"", b"no HDF5"):
        path.write_bytes(content)
        assert len(tpczip.open(write(path, plain_clusters(1), overwrite=True))["tf0"].clusters()) == 1
    write(path, tpczip.open(path)["tf0"].clusters(), overwrite=True)


@pytest.mark.parametrize(("how", "lock"), [("overwrite", fcntl.LOCK_EX), ("append", fcntl.LOCK_SH)])
def test_clusters_keep_a_file_that_is_being_written(tmp_path, how, lock):
    path = write(tmp_path / "in.h5", plain_clusters(2))
    with path.open("rb") as held, pytest.raises(tpczip.Error, match="still being written"):
        fcntl.flock(held, lock)
        write(path, plain_clusters(1), frame="tf1", **{how: True})


def test_clusters_keep_the_files_that_their_arrays_are_read_from(tmp_path):
    source = write(tmp_path / "source.h5", plain_clusters(2))
    with h5py.File(tmp_path / "links.h5", "w") as file:
        virtual.create(file, "pad", [virtual.mapped("source.h5", dataset="frames/tf0/clusters/pad")], length=2)
    np.save(tmp_path / "pad.npy", [1, 2])
    with h5py.File(tmp_path / "links.h5") as file:
        for path, pad in ((source, file["pad"]), (tmp_path / "pad.npy", np.load(tmp_path / "pad.npy", "r"))):
            with pytest.raises(tpczip.Error, match="is the input"):
                write(path, plain_clusters(2, pad=pad), overwrite=True)
