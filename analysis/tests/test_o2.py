import io
import json
import lzma
import os
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import tpczip
from helpers import Page, plain_clusters, write
from odd_files import records
from program import FROZEN

LABELS = ("run", "creationTime", "firstTForbit", "tfCounter", "detectors")
O2 = "--set=compression.model=o2"


@pytest.fixture(autouse=True)
def unrendered_plots(monkeypatch):
    """The plots are made, but turning them into pixels is slow, and test_report.py does that."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *arguments, **options: None)


def page_text(tmp_path, *words):
    text = " ".join(Page(tmp_path, *words).text.split())
    assert not re.search(r"\b(nan|inf)\b", text, re.IGNORECASE)
    return text


@pytest.fixture
def archive(run, shared, tmp_path):
    """Six frames with triggers: tf1 is empty, and O2 failed on tf3."""
    run("import", shared / "ctf/ans1-entries.root", "-o", tmp_path / "archive.h5", "--archive")
    return tmp_path / "archive.h5"


@pytest.fixture
def failures(run, shared, tmp_path):
    """A frame of 2,021 attached clusters, of which O2 decodes 844."""
    run("import", shared / "golden/o2model-failures.o2bin", "-o", tmp_path / "failures.h5")
    return tmp_path / "failures.h5"


@pytest.mark.parametrize(("variant", "model"), [("standard", 2), ("angles-2026", 3), ("no-clamps", 4)])
def test_o2s_model_gives_the_clusters_and_the_loss_that_ours_does(run, files, tmp_path, variant, model):
    run("compress", files["original"], "-o", tmp_path / "o2.h5", "--archive", "--lossy", O2, "--o2-variant", variant)
    ours, o2s, original = (tpczip.open(path)["tf0"] for path in (files["ans"], tmp_path / "o2.h5", files["original"]))
    assert [o2s.header[name] for name in ("trackModel", "nLostClusters", "nClampedClusters")] == [model, 0, 0]
    assert records(o2s.clusters()) == records(ours.clusters())
    assert tpczip.measure_loss(o2s, original).rejected == tpczip.measure_loss(ours, original).rejected


def test_labels_and_triggers_are_o2s_in_the_archive_and_after_decompression(run, shared, archive, tmp_path):
    entries = json.loads((shared / "ctf/hashes.json").read_text())["ans1-entries.root"]["entries"]
    run("decompress", archive, "-o", tmp_path / "decoded.h5")
    run("decompress", shared / "ctf/ans1-entries.root", "-o", tmp_path / "direct.h5")
    for path in (archive, tmp_path / "decoded.h5", tmp_path / "direct.h5", shared / "ctf/ans1-entries.root"):
        for frame, entry in zip(tpczip.open(path).values(), entries, strict=True):
            assert [frame.header[name] for name in LABELS] == [entry[name] for name in LABELS]
            assert frame.triggers.tolist() == [tuple(trigger) for trigger in entry["triggers"]]
            assert len(frame.clusters()) == entry["nAttachedClusters"] + entry["nUnattachedClusters"]


def test_an_archives_columns_are_readable_and_its_settings_unknown(archive):
    frame = tpczip.open(archive)["tf0"]
    assert frame.columns["nTrackClusters"].sum() == frame.header["nAttachedClusters"]
    assert frame.settings["rejection"] is None


def test_triggers_are_empty_if_absent_and_named_if_bad(tmp_path):
    path = write(tmp_path / "a.h5", plain_clusters(1))
    with tpczip.open(path) as file:
        triggers = file["tf0"].triggers
    assert (triggers.shape, triggers.dtype.names) == ((0,), ("orbit", "crossing", "type"))
    for name, values, message in (
        ("orbit", [1, 2], "crossing: .* missing"),
        ("crossing", [1, 2], "type: "),
        ("type", [1], "its c"),
    ):
        with h5py.File(path, "r+") as file:
            file[f"frames/tf0/extra/triggers/{name}"] = values
        with tpczip.open(path) as file, pytest.raises(tpczip.Error, match=f"tf0: extra/triggers: {message}"):
            _ = file["tf0"].triggers


def test_lost_clusters_are_stored_but_not_decoded(failures):
    frame = tpczip.open(failures, accept_inexact=True)["tf0"]
    assert (len(frame.columns["qTotA"]), frame.header["nLostClusters"]) == (2021, 1177)
    with pytest.warns(UserWarning, match="1,177 clusters lost|wrong positions"):
        assert frame.clusters()["attached"].sum() == len(frame.clusters()) == 844
    assert frame.decoded().columns["tracks/nHits"].sum() == 844


def test_inexact_clusters_must_be_asked_for_but_their_columns_need_not(failures, tmp_path):
    frame = tpczip.open(failures)["tf0"]
    assert (frame.header["nWitnesses"], frame.header["nOffCentre"], len(frame.columns["qTotA"])) == (18, 17, 2021)
    message = r"tf0: about 797 to 844 of 844 attached clusters decode to wrong positions.* accept_inexact=True"
    for call in (frame.clusters, frame.tracks, frame.decoded, lambda: tpczip.decompress(failures, tmp_path / "d.h5")):
        with pytest.raises(tpczip.Error, match=message):
            call()
    with pytest.warns(UserWarning) as warnings:
        tpczip.decompress(failures, tmp_path / "d.h5", accept_inexact=True, quiet=True)
    assert any("about 797" in str(warning.message) for warning in warnings)
    assert len(tpczip.open(tmp_path / "d.h5")["tf0"].clusters()) == 844


@pytest.mark.filterwarnings("ignore:.*(clusters lost|wrong positions)")
def test_report_counts_lost_clusters_only_in_the_frame_that_loses_them(run, failures, tmp_path):
    run("decompress", failures, "-o", tmp_path / "decoded.h5", "--accept-inexact")
    text = page_text(tmp_path, failures, "--against", tmp_path / "decoded.h5", "--accept-inexact")
    assert "18 clusters attached, of width 0 17 clusters of those off centre" in text
    assert "2,021 clusters stored 1,177 clusters lost 123 clusters clamped 844 clusters decoded" in text
    # Its input's attributes still have the counts.
    run("compress", tmp_path / "decoded.h5", "-o", tmp_path / "again.h5", "--lossless")
    assert "clusters lost" not in page_text(tmp_path, tmp_path / "again.h5")


@pytest.mark.parametrize("frame", ["tf0", "tf1", "tf3"])
def test_report_takes_an_archives_full_empty_and_failed_frames(run, archive, tmp_path, frame):
    run("decompress", archive, "-o", tmp_path / "decoded.h5")
    text = page_text(tmp_path, archive, "--frame", frame, "--against", tmp_path / "decoded.h5")
    assert "run 999001" in text and "rejection unknown" in text


def test_a_ctf_file_opens_as_its_archive_does(shared, archive):
    with tpczip.open(shared / "ctf/ans1-entries.root") as ctf, tpczip.open(archive) as imported:
        assert (ctf.path.name, list(ctf)) == ("ans1-entries.root", list(imported))
        assert ctf["tf5"].header["digest"] == imported["tf5"].header["digest"]
        assert records(ctf["tf0"].clusters()) == records(imported["tf0"].clusters())
        assert len(ctf["tf0"].tracks()) == ctf["tf0"].header["nTracks"] > 0
        assert ctf["tf0"].settings == imported["tf0"].settings
        assert ctf["tf0"].columns["padResA"].tolist() == imported["tf0"].columns["padResA"].tolist()


def test_the_page_of_a_ctf_file_has_that_files_own_figures(run, shared, tmp_path):
    path = shared / "ctf/ans1-entries.root"
    run("decompress", path, "-o", tmp_path / "decoded.h5")
    text = page_text(tmp_path, path, "--against", tmp_path / "decoded.h5")
    blocks = tpczip.run({"task": "inspect", "input": path})["files"][0]["findings"]["frames"][0]["blocks"]
    assert f"A CTF file of {path.stat().st_size:,} bytes" in text and "The encoding is ctf" in text
    assert f" {sum(block['stored_bits'] for block in blocks) // 8:,} " in text


def test_an_old_ctf_file_takes_its_dictionary(shared):
    path = shared / "ctf/ans01-split.root"
    with pytest.raises(tpczip.Error, match=r"ans01-split\.root.*name it with dictionary"):
        tpczip.open(path)["tf0"]
    assert len(tpczip.open(path, dictionary=shared / "ctf/dictionary-split.root")["tf0"].clusters()) > 0


def test_dictionaries_and_runs_are_keywords(shared, tmp_path):
    (tmp_path / "2022.root").write_bytes(lzma.decompress((shared / "ctf/dictionary-2022.root.xz").read_bytes()))
    path, both = shared / "ctf/ans01-2022.root", [shared / "ctf/dictionary-split.root", tmp_path]
    with pytest.raises(tpczip.Error, match=r"as solenoid_bz, or for the run 999001 in the table runs$"):
        tpczip.open(path, dictionary=both)["tf0"]
    runs = {np.uint64(999001): {"solenoid_bz": -5.00668, "max_time_bin": 114049}}
    assert tpczip.open(path, dictionary=both, runs=runs)["tf0"].header["maxTimeBin"] == 114049
    tpczip.decompress(path, tmp_path / "clusters.h5", dictionary=both, runs=runs, quiet=True)
    assert tpczip.open(tmp_path / "clusters.h5")["tf0"].header["maxTimeBin"] == 114049


def test_an_import_is_foretold_and_comes_back_as_a_file_or_a_stream(shared, tmp_path):
    original, archive = shared / "ctf/ans1.root", tmp_path / "a.h5"
    found = tpczip.estimate(original, sample=1, quiet=True)["estimate"]
    tpczip.run({"task": "import", "input": original, "output": archive, "quiet": True})
    assert found["output_bytes"] == pytest.approx(archive.stat().st_size, abs=8)
    tpczip.export(archive, tmp_path / "named.root", quiet=True)
    with (tmp_path / "streamed.root").open("wb") as stream:
        tpczip.export(archive, stream)
    program = "import sys, tpczip; tpczip.export(sys.argv[1], '-')"
    here = {**os.environ, "PYTHONPATH": str(Path(tpczip.__file__).parents[1])}
    printed = subprocess.check_output([sys.executable, "-c", program, archive], env=here, timeout=120)
    given = [(tmp_path / name).read_bytes() for name in ("named.root", "streamed.root")]
    assert [*given, printed] == [original.read_bytes()] * 3
    with pytest.raises(tpczip.Error, match="path: this BytesIO is neither"):
        tpczip.export(archive, io.BytesIO())


def test_a_missing_field_is_asked_for_by_its_keyword(shared):
    with pytest.raises(tpczip.Error, match=r"give it as solenoid_bz$"):
        tpczip.open(shared / "golden/nominal-clusters.o2bin")


def test_a_bad_root_file_and_a_misplaced_keyword_are_named(files, tmp_path):
    (tmp_path / "ctf.root").write_bytes(b"root" + bytes(100))
    with pytest.raises(tpczip.Error, match=r"ctf\.root: "):
        tpczip.open(tmp_path / "ctf.root")
    with pytest.raises(tpczip.Error, match="solenoid_bz: is for CTF files alone"):
        tpczip.open(files["ans"], solenoid_bz=5)


@pytest.mark.parametrize("name", ["ctf-mixed.h5", "ctf-plain.h5"])
def test_frames_in_the_rest_of_an_archive_are_those_of_its_ctf_file(run, tmp_path, name):
    run("export", FROZEN / name, "-o", tmp_path / "a.root")
    archive, original = tpczip.open(FROZEN / name), tpczip.open(tmp_path / "a.root")
    assert list(archive) == list(original)
    for key in ("tf0", "tf2", "tf3", "tf4"):
        ours, theirs = archive[key], original[key]
        assert ours.settings == theirs.settings
        assert {key: ours.header[key] for key in (*LABELS, "digest", "encoding")}.items() <= theirs.header.items()
        assert ours.triggers.tolist() == theirs.triggers.tolist()
        assert ours.columns["qTotU"].tolist() == theirs.columns["qTotU"].tolist()
        assert records(ours.clusters()) == records(theirs.clusters())
    assert "tf4" in page_text(tmp_path, FROZEN / name)
