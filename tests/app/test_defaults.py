"""Nothing is lost unless the job asks for it, and what a job says is either done or named."""

import json
import shutil
from pathlib import Path

import pytest
from edits import change
from files import attributes_of, has_the_clusters_of
from program import FROZEN, printed_json, refusal, report_of, run, statuses, write_job

pytestmark = pytest.mark.usefixtures("one_file")
COMPRESS = ["compress", "a.h5", "-o", "c.h5"]


@pytest.mark.parametrize("words", [COMPRESS, [*COMPRESS, "--archive"], ["run", "job.json"]], ids=" ".join)
def test_every_cluster_comes_back(words):
    change("a.h5", "frames/tf0/clusters/qTot", 0, lambda _: 54321)
    write_job(input="a.h5", output="c.h5")
    assert run(*words).stderr == ""
    run("decompress", "c.h5", "-o", "d.h5")
    assert has_the_clusters_of("d.h5", "a.h5")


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
    header = printed_json("inspect", "c.h5")["frames"][0]["header"]
    assert (header["nCompressionModes"] & 1, header["rejection"]) == (truncated, rejection)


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
    write_job(input="a.h5", output="c.h5", compression=keys)
    for words in (["run", "job.json"], ["verify", "--config", "job.json"]):
        assert f"the job lacks {flag} (" in refusal(*words)
    assert statuses(report_of("run", "job.json", *flag.split())) == ["skipped"]
    run("verify", "--config", "job.json", *flag.split())
    assert "lacks" not in refusal(*COMPRESS, "--lossless"), "a job that names other settings lacks no flag"


def test_stale_output_of_version_1_is_replaced_with_a_word():
    for name in ("input-odd.h5", "v1-odd-by-time.h5"):
        shutil.copy(FROZEN / name, ".")
    done = run("compress", "input-odd.h5", "-o", "v1-odd-by-time.h5", "--archive", "--overwrite-stale")
    assert "is replaced" in done.stderr and "the job lacks --lossy" in done.stderr


def test_import_takes_ans_for_ctf_files_alone(shared):
    Path("in").mkdir()
    for name in ("ctf/ans1.root", "golden/nominal-m7.o2bin"):
        shutil.copy(shared / name, "in")
    report = report_of("import", "in", "-o", "out")
    assert [file["verified"] for file in report["files"]] == [True, True]
    assert [attributes_of(f"out/{name}.h5")["encoding"] for name in ("ans1", "nominal-m7")] == [b"ans", b"columns"]
    write_job(**report["job"])
    assert statuses(report_of("run", "job.json")) == ["skipped"] * 2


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
    printed = run("decompress", "c.h5", "-o", "d.h5", "--o2-variant=angles-2026").stderr
    assert "c.h5: o2.variant: has no effect" in printed
    run("export", "a.h5", "--frames=tf0", "-o", "a.o2bin")
    flags = ["--encoding=ans", "--set=compression.find_tracks=true", "--o2-variant=no-clamps", "--dictionary=a.h5"]
    printed = run("import", "a.o2bin", "-o", "i.h5", "--solenoid-bz=5", "--max-time-bin=0", *flags).stderr
    assert "a.o2bin: compression.find_tracks: has an effect only" in printed
    for key in ("storage.encoding", "o2.variant", "o2.dictionary"):
        assert f"a.o2bin: {key}: has no effect" in printed
