"""The clusters of width 0 tell which variant of O2's model wrote a file, and whether it decodes exactly."""

import json
import shutil
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from edits import edit
from files import attributes_of, clusters, contents, frame_names, read
from flags import DECODERS, QUICK
from o2_files import MODEL_IDS, columns_of, write_compressed_buffer
from program import FROZEN, SHARED, is_slow_under_sanitizers, printed_json, refusal, report_of, run, statuses

COUNTS = ("nWitnesses", "nOffCentre", "nControlWitnesses", "nControlOffCentre")
FIELD_AT = 24


def export_with(variant, source, buffer):
    """Also leaves own.h5, which has the digest of the input."""
    settings = ["--lossless", "--set=compression.model=o2", "--o2-variant", variant]
    run("compress", source, "-o", "own.h5", "--overwrite", *settings, QUICK)
    run("export", "own.h5", "-o", buffer, "--o2-modes=6")


def counts_of(path):
    header = attributes_of(path)
    return [header[name] for name in COUNTS]


def counted_with_numpy(path):
    _, time, pad, sigma_time, sigma_pad = clusters(path).T[:5]
    attached = np.isin(np.arange(len(time)), read(path, "frames/tf0/hits/cluster"))
    witness = (sigma_time == 0) | (sigma_pad == 0)
    off = ((sigma_time == 0) & (time % 64 != 0)) | ((sigma_pad == 0) & (pad % 64 != 0))
    return [(kind & group).sum() for group in (attached, ~attached) for kind in (witness, off)]


def moved_between(decoded, true):
    return len(set(map(tuple, clusters(decoded).tolist())) - set(map(tuple, clusters(true).tolist())))


def make_it_of_release_1(path):
    """Release 1 kept no counts, and its default for every job was the standard variant."""
    with h5py.File(path, "r+") as file:
        settings = json.loads(file.attrs["sourceSettings"]) | {"o2.variant": "standard"}
        settings.pop("o2.accept_inexact", None)
        file.attrs.update(sourceSettings=np.bytes_(json.dumps(settings)), writerVersion=np.bytes_("tpczip 1.0.0"))
        for name in COUNTS:
            file["frames/tf0"].attrs.pop(name, None)


def spoil_field(buffer, factor=1.001):
    data = bytearray(Path(buffer).read_bytes())
    struct.pack_into("<f", data, FIELD_AT, struct.unpack_from("<f", data, FIELD_AT)[0] * factor)
    Path(buffer).write_bytes(data)


@pytest.fixture
def inexact(large_file):
    """bad.o2bin and its import bad.h5, with a field that is 0.1% off."""
    export_with("standard", large_file, "bad.o2bin")
    spoil_field("bad.o2bin")
    assert "decode to wrong positions" in run("import", "bad.o2bin", "-o", "bad.h5", QUICK).stderr


@is_slow_under_sanitizers
@pytest.mark.parametrize(
    ("sample", "right", "wrong"), [("pp-500k", "angles-2026", "standard"), ("pbpb-2m", "standard", "angles-2026")]
)
def test_samples_get_their_variant_and_a_wrong_field_is_caught(shared, sample, right, wrong):
    export_with(right, shared / f"frames/{sample}.h5", "a.o2bin")
    assert run("import", "a.o2bin", "-o", "a.h5", QUICK).stderr == ""
    header = attributes_of("a.h5")
    assert (header["trackModel"], header["digest"]) == (MODEL_IDS[right], attributes_of("own.h5")["digest"])
    assert header["nWitnesses"] > 1000 and header["nOffCentre"] == header["nControlOffCentre"] == 0

    run("import", "a.o2bin", "-o", "wrong.h5", "--o2-variant", wrong, QUICK)
    assert "o2.variant" in refusal("import", "a.o2bin", "-o", "wrong.h5", QUICK)
    spoil_field("a.o2bin")
    run("import", "a.o2bin", "-o", "field.h5", QUICK)
    for archive in ("wrong.h5", "field.h5"):
        assert "--accept-inexact" in refusal("decompress", archive, "-o", "d.h5")


@pytest.mark.usefixtures("inexact")
def test_inexact_clusters_are_counted_and_must_be_asked_for():
    message = refusal("decompress", "bad.h5", "-o", "d.h5")
    assert not Path("d.h5").exists()
    # A filter that drops every witness must not hide them.
    assert refusal("decompress", "bad.h5", "-o", "d.h5", "--set=decompression.qtot_cut=60000") == message
    for key in DECODERS.values():
        report = report_of("decompress", "bad.h5", "-od.h5", "--overwrite", "--with-tracks", "--accept-inexact", key)
        *counts, least, most = report["frames"][0]["witnesses"].values()
        assert counts == counts_of("bad.h5") == counts_of("d.h5") == counted_with_numpy("d.h5")
    assert message.startswith(f"bad.h5: frame tf0: about {least:,} to {most:,} of ")
    assert "import the original again with --overwrite-stale, or export" in message
    run("decompress", "own.h5", "-o", "true.h5")
    assert least <= moved_between("d.h5", "true.h5") <= most
    header = printed_json("inspect", "bad.h5")["frames"][0]["header"]
    assert [header[name] for name in COUNTS] == counts
    run("export", "bad.h5", "-o", "back.o2bin", "--o2-modes=6")
    assert Path("back.o2bin").read_bytes() == Path("bad.o2bin").read_bytes()


@pytest.mark.usefixtures("inexact")
def test_only_a_job_that_accepts_inexact_clusters_takes_them_for_done():
    exact, inexact = (["decompress", f"{name}.h5", "-o", f"d-{name}.h5"] for name in ("own", "bad"))
    run(*exact)
    run(*inexact, "--accept-inexact")
    for job in (exact, inexact):
        assert statuses(report_of(*job, "--accept-inexact")) == ["skipped"]
    assert "o2.accept_inexact" in refusal(*inexact)


@pytest.mark.usefixtures("inexact")
def test_an_archive_without_counts_is_guarded_alike_and_false_counts_are_damage():
    expected = refusal("decompress", "bad.h5", "-o", "d.h5")
    counts = counts_of("bad.h5")
    edit("bad.h5", {"frames/tf0@nOffCentre": np.uint64(0)})
    assert "nOffCentre" in refusal("verify", "bad.h5")
    edit("bad.h5", {f"frames/tf0@{name}": None for name in COUNTS})
    assert refusal("decompress", "bad.h5", "-o", "d.h5") == expected
    run("repack", "bad.h5", "-o", "new.h5", "--encoding=ans")
    assert counts_of("new.h5") == counts


@pytest.mark.parametrize("name", ["nominal-m7", "o2model-crossings"])
def test_clamps_show_a_grossly_wrong_field_where_the_witnesses_cannot(shared, name):
    """The one frame has its control off centre, and the other has no witnesses."""
    shutil.copyfile(shared / f"golden/{name}.o2bin", "a.o2bin")
    run("import", "a.o2bin", "-o", "right.h5")
    assert run("decompress", "right.h5", "-o", "right.d.h5").stderr == ""
    spoil_field("a.o2bin", -0.4)
    assert "the witnesses cannot tell" in run("import", "a.o2bin", "-o", "a.h5").stderr
    message = refusal("decompress", "a.h5", "-o", "d.h5")
    frame = report_of("decompress", "a.h5", "-o", "d.h5", "--accept-inexact")["frames"][0]
    strays, attached = frame["clusters"]["lost"] + frame["clusters"]["clamped"], frame["clusters"]["attached"]
    assert f"{strays:,} of {attached:,} attached clusters are lost or clamped" in message
    assert (frame["witnesses"]["inexact_clusters"], frame["witnesses"]["inexact_clusters_up_to"]) == (strays, attached)
    assert strays < moved_between("d.h5", "right.d.h5")


def test_a_few_clamps_refuse_no_frame(shared):
    run("import", shared / "golden/nominal-m7.o2bin", "-o", "a.h5", QUICK)
    run("decompress", "a.h5", "-o", "d.h5", "--with-tracks")
    last_bin = clusters("d.h5")[read("d.h5", "frames/tf0/hits/cluster"), 1].max() // 64
    write_compressed_buffer("b.o2bin", columns_of("a.h5"), attributes_of("a.h5") | {"maxTimeBin": last_bin - 1})
    run("import", "b.o2bin", "-o", "b.h5")
    assert 0 < report_of("decompress", "b.h5", "-o", "b.d.h5")["frames"][0]["clusters"]["clamped"] < 30


def test_outputs_of_release_1_do_not_pass_for_auto_and_are_mended_by_the_variant_that_is_exact(large_file):
    export_with("standard", large_file, "a.o2bin")
    # So short a frame is exact only with no-clamps.
    write_compressed_buffer("a.o2bin", columns_of("own.h5"), attributes_of("own.h5") | {"maxTimeBin": 100})
    imports, decompresses = ["import", "a.o2bin", "-o", "a.h5"], ["decompress", "a.h5", "-o", "d.h5"]
    run(*imports, "--o2-variant=standard")
    make_it_of_release_1("a.h5")
    run(*decompresses, "--accept-inexact")
    make_it_of_release_1("d.h5")
    for job in (imports, decompresses):
        assert "the job lacks --o2-variant standard" in refusal(*job)
        assert statuses(report_of(*job, "--o2-variant=standard")) == ["skipped"]
    (warning,) = run(*imports, "--overwrite-stale").stderr.splitlines()
    assert "is replaced" in warning
    run(*decompresses, "--overwrite-stale")
    for job in (imports, decompresses):
        assert statuses(report_of(*job)) == ["skipped"]
    header = attributes_of("a.h5")
    assert (header["trackModel"], header["digest"]) == (MODEL_IDS["no-clamps"], attributes_of("own.h5")["digest"])
    assert counts_of("d.h5") == counts_of("a.h5")


def test_an_old_import_is_told_all_flags_that_it_lacks(shared):
    job = ["import", shared / "ctf/ans1.root", "-o", "a.h5"]
    run(*job, "--encoding=columns")
    assert attributes_of("a.h5")["encoding"] == b"columns"
    assert "the job lacks --encoding columns (" in refusal(*job)
    assert statuses(report_of(*job, "--encoding=columns")) == ["skipped"]
    make_it_of_release_1("a.h5")
    assert "the job lacks --encoding columns --o2-variant standard (" in refusal(*job)


def test_an_archive_is_refused_for_another_variant_but_its_old_output_stays_done(large_file):
    export_with("angles-2026", large_file, "a.o2bin")
    run("import", "a.o2bin", "-o", "a.h5", "--o2-variant=angles-2026")
    job = ["decompress", "a.h5", "-o", "d.h5"]
    for words in (job, ["inspect", "a.h5"]):
        expected = "a.h5: frame tf0: is stored with the variant angles-2026, but o2.variant is no-clamps"
        assert refusal(*words, "--o2-variant=no-clamps").startswith(expected)
    assert not Path("d.h5").exists()
    assert run(*job, "--o2-variant=angles-2026").stderr == ""
    make_it_of_release_1("d.h5")
    for variant in ("standard", "auto"):
        assert statuses(report_of(*job, "--o2-variant", variant)) == ["skipped"]


def test_an_import_of_release_1_is_done_for_the_variant_that_it_has():
    for name in ("v1-columns.o2bin", "v1-imported-ans.h5"):
        shutil.copy(FROZEN / name, name)
    job = ["import", "v1-columns.o2bin", "-o", "v1-imported-ans.h5", "--encoding=ans"]
    for variant in ("standard", "auto"):
        assert statuses(report_of(*job, "--o2-variant", variant)) == ["skipped"]
    assert "o2.variant" in refusal(*job, "--o2-variant=angles-2026")


@pytest.mark.parametrize("name", ["nominal-m7", "o2model-nodiff"])
def test_clusters_off_centre_are_no_fault_if_the_control_has_as_many(shared, name):
    """These frames have random widths. On a tie the variant is the standard one."""
    run("import", shared / f"golden/{name}.o2bin", "-o", "a.h5")
    assert run("decompress", "a.h5", "-o", "d.h5", "--with-tracks").stderr == ""
    assert counts_of("a.h5") == counted_with_numpy("d.h5") and min(counts_of("a.h5")) > 10
    assert attributes_of("a.h5")["trackModel"] == MODEL_IDS["standard"]


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize(("variant", "model"), [("auto", 2), ("angles-2026", 3)])
def test_parts_on_other_ranks_take_the_variant_of_their_file(mpirun, variant, model):
    job = ["import", SHARED / "ctf/ans1-entries.root", "--o2-variant", variant]
    run(*job, "-o", "whole.h5")
    run(*job, "-o", "parts.h5", "--set=execution.part_clusters=1000", launcher=mpirun(2))
    assert contents("parts.h5") == contents("whole.h5")
    headers = [attributes_of("parts.h5", f"frames/{name}") for name in frame_names("parts.h5")]
    assert [header["trackModel"] for header in headers if header["nTracks"]] == [model] * 2
