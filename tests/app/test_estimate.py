"""An estimate is held against the job that it foretells."""

import math
import random
import shutil
from pathlib import Path

import h5py
import pytest
from files import names_in
from o2_files import CTF, sample
from program import is_slow_under_sanitizers, printed_json, refusal, report_of, run, write_job


def real_bytes(task, *words):
    files = report_of(task, *words, "-o", "real/", "--overwrite")["files"]
    return sum(file["input_bytes"] for file in files), sum(file["bytes"] for file in files)


def expect_within_a_point(task, *words):
    found = printed_json("estimate", *words)
    before, after = real_bytes(task, *words)
    assert (found["frames"], found["input_bytes"]) == (200, before) and found["frames_tried"] <= 20
    assert abs(found["saving"] - (1 - after / before)) <= min(0.01, found["uncertainty"])
    assert found["uncertainty"] < 0.03


@pytest.fixture(scope="module")
def unlike_frames(tmp_path_factory):
    """200 simulated frames in 10 files. They differ in size by 30 times, and in gain, noise, field and deflate."""
    folder, chance = tmp_path_factory.mktemp("unlike"), random.Random(23)
    for index in range(50):
        keys = {
            "clusters": round(math.exp(chance.uniform(math.log(1000), math.log(30_000)))),
            "gain": chance.uniform(0.5, 2),
            "noise_share": chance.uniform(0, 0.5),
            "occupancy": chance.uniform(0.2, 3),
            "solenoid_bz": chance.choice([-5.00668, 2]),
            "seed": index,
            "frames": 4,
        }
        flags = [f"--set=simulation.{key}={value}" for key, value in keys.items()]
        run("simulate", "-o", folder / "new.hdf", "--overwrite", f"--set=storage.deflate_level={index % 3}", *flags)
        with h5py.File(folder / "new.hdf") as new, h5py.File(folder / f"{index % 10}.h5", "a") as file:
            file.attrs.update(format="tpczip.clusters", version=1)
            for name, frame in new["frames"].items():
                new.copy(frame, file.require_group("frames"), f"{name}-{index}")
    (folder / "new.hdf").unlink()
    return folder


@is_slow_under_sanitizers
@pytest.mark.parametrize("flags", [[], ["--archive", "--lossy"]])
def test_tenth_of_200_unlike_frames_of_clusters_is_within_a_point(unlike_frames, flags):
    expect_within_a_point("compress", unlike_frames, *flags)


@is_slow_under_sanitizers
def test_tenth_of_200_unlike_frames_of_ctf_files_is_within_a_point(shared):
    frames = {"ans1-entries": 6, "embedded": 6, "ans1-2023": 3, "ans1-split": 2, "ans1-root636": 2, "recovered": 14}
    frames |= dict.fromkeys(["ans1", "ans01-split", "ans01-embedded", "raw-bytes", "hadd-zstd"], 1)
    copies = [*frames] * 5 + ["ans1-pp"] * 3 + ["hadd-pp"] + ["ans1-entries"]
    Path("in").mkdir()
    for index, name in enumerate(copies):
        sample(f"{name}.root").rename(f"in/{index}.root")
    expect_within_a_point("import", "in", "--dictionary", CTF / "dictionary-split.root")


def test_estimate_from_all_frames_counts_the_real_bytes_and_writes_nothing(shared, one_file):
    for name in ("ans1-entries.root", "ans01-split.root", "hadd-zstd.root", "no-tpc.root"):
        sample(name, "in")
    shutil.copy(shared / "golden/nominal-m7.o2bin", "in")
    jobs = [
        ("import", "in", "--dictionary", CTF / "dictionary-split.root"),
        ("compress", "a.h5", "--archive", "--find-tracks", "--set=compression.charge_bits=6"),
    ]
    before = sorted(Path().rglob("*"))
    estimates = [printed_json("estimate", *words, "--sample=1", env={"TMPDIR": "absent"}) for _, *words in jobs]
    assert sorted(Path().rglob("*")) == before
    for found, job in zip(estimates, jobs, strict=True):
        # The inputs are not hashed, and another hash may deflate to a byte more or less.
        assert (found["input_bytes"], found["output_bytes"]) == pytest.approx(real_bytes(*job), abs=16)
        assert found["uncertainty"] == 0 and found["core_hours"] > 0


@is_slow_under_sanitizers
def test_many_small_frames_are_foretold_from_a_tenth(shared):
    found = printed_json("estimate", sample("small-frames.root"))
    before, after = real_bytes("import", "small-frames.root")
    assert (found["frames"], found["frames_tried"]) == (300, 30) and abs(found["saving"] - (1 - after / before)) < 0.01


def test_each_detector_gets_the_bytes_of_its_baskets(shared):
    detectors = printed_json("estimate", CTF / "ans1-pp.root", CTF / "no-tpc.root")["detectors"]
    assert list(detectors) == ["TPC", "CPV", "other"]
    assert sum(each["share"] for each in detectors.values()) == pytest.approx(1)
    assert 2_034_648 < detectors["TPC"]["bytes"] < 2_100_000 and 0 < detectors["CPV"]["bytes"] < 72_291


def test_job_file_is_foretold_as_it_is(one_file):
    write_job(task="compress", input="a.h5", output="out/", report="own.json", storage={"encoding": "ans"})
    done = run("estimate", "--config", "job.json")
    assert done.stderr == "" and names_in(".") == ["a.h5", "job.json"]
    found = report_of("estimate", "a.h5", "--encoding=ans")["estimate"]
    for part in ("from 3 of 3 frames in 1 file", f"{found['saving']:.1%} +- 0.0%", "core hours", "TPC"):
        assert part in done.stdout


def test_files_that_cannot_be_tried_are_named_and_left_out(shared):
    for name in ("ans1.root", "ans01-split.root"):
        sample(name, "in")
    Path("in/cut.root").write_bytes((CTF / "ans1.root").read_bytes()[:5000])
    report = report_of("estimate", "in", status=1)
    causes = " ".join(file["error"] or "" for file in report["files"])
    assert "ans01-split.root: entry 0: needs the dictionary" in causes and "cut.root: is cut short" in causes
    assert report["estimate"]["files_failed"] == 2
    assert report["estimate"]["input_bytes"] == Path("in/ans1.root").stat().st_size
    assert "expected a number from 0 to 1" in refusal("estimate", "in", "--sample=10", status=2)
