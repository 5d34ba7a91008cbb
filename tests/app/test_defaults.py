"""Nothing is lost unless the job asks for it, and what a job says is either done or named."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from files import change, clusters, in_canonical_order
from program import ROOT, refusal, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")
COMPRESS = ["compress", "a.h5", "-o", "c.h5"]


def encoding_of(path):
    with h5py.File(path) as file:
        return "ans" if "ans" in file["frames/tf0"] else "columns"


@pytest.mark.parametrize("words", [COMPRESS, [*COMPRESS, "--archive"], ["run", "job.json"]], ids=" ".join)
def test_every_cluster_comes_back(words):
    change("a.h5", "frames/tf0/clusters/qTot", 0, lambda _: 54321)
    Path("job.json").write_text(json.dumps({"input": "a.h5", "output": "c.h5"}))
    assert run(*words).stderr == ""
    run("decompress", "c.h5", "-o", "d.h5")
    assert np.array_equal(clusters("d.h5"), in_canonical_order(clusters("a.h5")))


@pytest.mark.parametrize(
    ("flags", "truncated", "rejection"),
    [
        ("--lossy", 1, "A"),
        ("--lossy --set=compression.rejection=none", 1, "none"),
        ("--set=compression.charge_bits=5", 1, "none"),
        ("--set=compression.reject_qpt_b5=10", 0, "A"),
        ("--lossless --set=compression.charge_bits=5 --set=compression.reject_qpt_b5=10", 0, "none"),
    ],
)
def test_a_loss_is_what_was_asked_for(flags, truncated, rejection):
    run(*COMPRESS, *flags.split())
    header = json.loads(run("inspect", "c.h5", "--json").stdout)["frames"][0]["header"]
    assert (header["nCompressionModes"] & 1, header["rejection"]) == (truncated, rejection)


def test_lossy_and_lossless_exclude_each_other():
    assert "--lossless" in refusal(*COMPRESS, "--lossy", "--lossless", status=2)


@pytest.mark.parametrize(
    ("keys", "flag"),
    [
        ({}, "--lossy"),
        ({"charge_bits": 5}, "--lossy"),
        ({"rejection": "B"}, "--set compression.truncate=true"),
        ({"truncate": False}, "--set compression.rejection=A"),
    ],
)
def test_job_of_version_1_is_told_the_flag_that_it_lacks(keys, flag):
    run(*COMPRESS, "--lossy", "--set", f"compression={json.dumps(keys)}")
    Path("job.json").write_text(json.dumps({"input": "a.h5", "output": "c.h5", "compression": keys}))
    for words in (["run", "job.json"], ["verify", "--config", "job.json"]):
        assert f"the job lacks {flag} (" in refusal(*words)
    assert statuses(report_of("run", "job.json", *flag.split())) == ["skipped"]
    run("verify", "--config", "job.json", *flag.split())


def test_job_that_names_other_settings_lacks_no_flag():
    run(*COMPRESS, "--lossy")
    assert "lacks" not in refusal(*COMPRESS, "--lossless")


def test_stale_output_of_version_1_is_replaced_with_a_word():
    for name in ("input-odd.h5", "v1-odd-by-time.h5"):
        shutil.copy(ROOT / "tests/core/frozen" / name, ".")
    done = run("compress", "input-odd.h5", "-o", "v1-odd-by-time.h5", "--archive", "--overwrite-stale")
    assert "is replaced" in done.stderr and "the job lacks --lossy" in done.stderr


def test_import_takes_ans_for_ctf_files_alone(shared):
    Path("in").mkdir()
    for name in ("ctf/ans1-pp.root", "golden/nominal-m7.o2bin"):
        shutil.copy(shared / name, "in")
    report = report_of("import", "in", "-o", "out")
    assert [file["verified"] for file in report["files"]] == [True, True]
    assert (encoding_of("out/ans1-pp.h5"), encoding_of("out/nominal-m7.h5")) == ("ans", "columns")
    assert Path("out/ans1-pp.h5").stat().st_size < 0.9 * Path("in/ans1-pp.root").stat().st_size
    Path("again.json").write_text(json.dumps(report["job"]))
    assert statuses(report_of("run", "again.json")) == ["skipped"] * 2


def test_import_of_version_1_is_told_the_flag_that_it_lacks(shared):
    job = ["import", shared / "ctf/ans1.root", "-o", "c.h5"]
    run(*job, "--encoding", "columns")
    assert encoding_of("c.h5") == "columns"
    assert "the job lacks --encoding columns" in refusal(*job)
    assert statuses(report_of(*job, "--encoding", "columns")) == ["skipped"]


def test_every_summary_gives_the_outputs_size_against_the_inputs():
    for task, source, output, *flags in (
        ("compress", "a.h5", "c.h5"),
        ("compress", "a.h5", "c.h5"),
        ("repack", "c.h5", "r.h5", "--archive"),
        ("decompress", "r.h5", "d.h5"),
        ("export", "d.h5", "d.o2bin", "--frames=tf0"),
        ("import", "d.o2bin", "i.h5", "--solenoid-bz=5", "--max-time-bin=0"),
    ):
        printed = run(task, source, "-o", output, *flags).stdout
        after, before = Path(output).stat().st_size, Path(source).stat().st_size
        assert f"output     {after:,} bytes, {after / before:.1%} of the input's {before:,}\n" in printed


def test_setting_without_effect_is_named():
    done = run(*COMPRESS, "--find-tracks", "--set=compression.track_model=false")
    assert done.stderr == "tpczip: warning: compression.find_tracks: has no effect without compression.track_model\n"
    run("export", "a.h5", "--frames=tf0", "-o", "a.o2bin")
    flags = ["--solenoid-bz=5", "--max-time-bin=0", "--encoding=ans", "--set=compression.find_tracks=true"]
    printed = run("import", "a.o2bin", "-o", "i.h5", *flags).stderr
    assert "compression.find_tracks: has no effect on import" in printed
    assert "a.o2bin: storage.encoding: has no effect" in printed


def test_variant_and_dictionary_that_a_file_has_no_use_for_are_named():
    run("export", "a.h5", "--frames=tf0", "-o", "a.o2bin")
    flags = ["--solenoid-bz=5", "--max-time-bin=0", "--o2-variant=no-clamps", "--dictionary=a.h5"]
    printed = run("import", "a.o2bin", "-o", "i.h5", *flags).stderr
    assert "a.o2bin: o2.variant: has no effect" in printed and "a.o2bin: o2.dictionary: has no effect" in printed
    run(*COMPRESS, "--frames=tf0")
    printed = run("decompress", "c.h5", "-o", "d.h5", "--o2-variant=angles-2026").stderr
    assert "c.h5: o2.variant: has no effect" in printed
