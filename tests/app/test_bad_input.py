import resource
from pathlib import Path

import h5py
import pytest
from edits import change, copies, edit, write_frame
from faults import faulty_disk
from files import FIELDS, N, contents, frame_names, names_in, read
from program import errors, measures_memory, refusal, refusals, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")


def test_bad_last_frame_fails_its_file_with_one_line():
    spoilers = {
        "frames/tf2/clusters/qMax": lambda _: None,
        "frames/tf2/clusters/pad": lambda values: values[:-1],
        "frames/tf2/clusters/time": lambda values: values + 2**24,
        "frames/tf2/clusters/nClusters": lambda values: values + 1,
        "frames/tf2/clusters/attachment": lambda values: values | 0x00FFFFFF,
        "frames/tf2/hits/cluster": lambda values: values + N,
        "frames/tf2/tracks/nHits": lambda values: values + 1,
    }
    paths = copies("a.h5", [{name: spoil(read("a.h5", name))} for name, spoil in spoilers.items()])
    for name, cause in zip(spoilers, refusals("compress", paths, "-o", "out/")):
        assert cause.startswith("frame tf2: ") and Path(name).name in cause
    assert names_in("out") == []


@pytest.mark.parametrize("task", ["compress", "decompress", "repack", "export", "import"])
def test_file_that_is_no_input_gets_one_line(task):
    Path("cut.h5").write_bytes(Path("a.h5").read_bytes()[:20_000])
    Path("empty.h5").touch()
    Path("text.h5").write_text("time,pad\n")
    refusals(task, ["cut.h5", "empty.h5", "text.h5", "absent.h5"], "-o", "out/")
    assert names_in("out") == []


def test_wrong_kind_of_file_is_named(archive):
    assert "c.h5: is a compressed file" in refusal("compress", "c.h5", "-o", "out.h5")
    assert "a.h5: is a cluster file" in refusal("verify", "a.h5")


@pytest.mark.usefixtures("many_files")
def test_one_bad_file_does_not_stop_the_rest():
    change("in/2.h5", "frames/tf0/clusters/time", 0, lambda _: 2**24)
    Path("in/4.h5").write_text("?")
    report = report_of("compress", "in", "-o", "out", status=1)
    assert statuses(report) == ["done", "done", "failed", "done", "failed", "done", "done"]
    assert report["status"] == "failed" and "clusters/time" in report["files"][2]["error"]
    assert names_in("out") == ["0.h5", "1.h5", "3.h5", "5.h5", "6.h5"]
    missing = errors("verify", "out", "--against", "in")
    assert missing == [f"out/{i}.h5: is missing, but in/{i}.h5 exists" for i in (2, 4)]


def test_every_reader_checks_the_digest():
    run("compress", "a.h5", "-o", "c.h5", "--lossless", "--set", "compression.track_model=false")
    change("c.h5", "frames/tf1/qTotU", 5, lambda value: value + 1)
    writers = ["decompress -o d.h5", "repack -o r.h5 --encoding ans", "export -o e --frames tf1 --o2-modes 2"]
    for call in ("verify", "inspect", *writers):
        message = refusal(*call.split(), "c.h5")
        assert message.startswith("c.h5: frame tf1: ") and "digest" in message
    assert names_in(".") == ["a.h5", "c.h5"]


def test_salvage_keeps_the_intact_frames_and_never_passes_for_done(archive):
    run("decompress", "c.h5", "-o", "right.h5", "--frames", "tf1")
    change("c.h5", "frames/tf2/qTotU", 5, lambda value: value + 1)
    edit("c.h5", {"frames/tf0/padResA": None})
    report = report_of("decompress", "c.h5", "-o", "d.h5", "--salvage", status=1)
    assert "salvaged 1 of 3 frames" in report["files"][0]["error"] and len(report["files"][0]["warnings"]) == 2
    assert frame_names("d.h5") == ["tf1"] and contents("d.h5") == contents("right.h5")
    assert "salvaged" in refusal("decompress", "c.h5", "-o", "d.h5", "--salvage")


def test_expectation_that_differs_is_named_even_for_a_done_output(archive):
    call = ["decompress", "c.h5", "-o", "d.h5", "--set"]
    mismatch = "frame tf0: solenoidBz: is -5.00668, but expect.solenoid_bz is 5.00668"
    assert refusal(*call, "expect.solenoid_bz=5.00668") == f"c.h5: {mismatch}"
    assert "but expect.max_time_bin is 7" in refusal(*call, "expect.max_time_bin=7")
    run(*call[:-1])
    for key in ("expect.solenoid_bz=-5.00668", "storage.deflate_level=5"):
        assert statuses(report_of(*call, key)) == ["skipped"]
    assert refusal(*call, "expect.solenoid_bz=5.00668") == f"d.h5: {mismatch}"


def test_field_may_be_zero():
    edit("a.h5", {"frames/tf0@solenoidBz": 0.0})
    run("compress", "a.h5", "-o", "c.h5", "--archive")


def test_rejection_by_derived_words_warns_once():
    edit("a.h5", {f"frames/{frame}/clusters/attachment": None for frame in frame_names("a.h5")})
    assert run("compress", "a.h5", "-o", "c.h5", "--lossy").stderr.count("derived from the tracks") == 1
    assert run("compress", "a.h5", "-o", "l.h5", "--lossless").stderr == ""


def declare_clusters(path, count):
    write_frame(path, 0)
    with h5py.File(path, "r+") as file:
        group = file["frames/tf0/clusters"]
        group["nClusters"][0] = count
        for field in FIELDS:
            del group[field]
            group.create_dataset(field, (count,), "u1", chunks=(1 << 20,))


def test_limits_are_refused():
    declare_clusters("huge.h5", 2**30 + 1)
    assert "over the limit of 1073741824" in refusal("compress", "huge.h5", "-o", "c.h5")
    assert "1073741824" in refusal("simulate", "-o", "c.h5", "--clusters", 2**30 + 1)
    message = refusal("compress", "a.h5", "-o", "c.h5", "--set", "execution.memory_limit_gib=0.0001")
    assert message.startswith("a.h5: frame tf0: needs ") and "execution.memory_limit_gib" in message
    Path("long.json").write_text("{}" + " " * 2**24)
    assert refusal("run", "long.json", status=2) == "long.json: is over the limit of 16 MiB"
    assert not Path("c.h5").exists()


@measures_memory
def test_ulimit_is_seen_before_allocating():
    declare_clusters("large.h5", 2**26)
    limit = (resource.RLIMIT_AS, 600 << 20)
    assert "(ulimit -v)" in refusal("compress", "large.h5", "-o", "c.h5", "--threads=2", ulimit=limit)
    run("compress", "a.h5", "-o", "c.h5", "--threads=2", ulimit=limit)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"env": faulty_disk(FAULTY_DISK_FULL="/.c.h5.")}, "No space left"),
        ({"ulimit": (resource.RLIMIT_FSIZE, 20_000)}, "file size limit"),
    ],
)
def test_old_output_survives_a_full_disk(archive, fault, cause):
    old = Path("c.h5").read_bytes()
    message = refusal("compress", "a.h5", "-o", "c.h5", "--lossless", "--overwrite", **fault)
    assert message.startswith("c.h5: ") and cause in message
    assert Path("c.h5").read_bytes() == old and names_in(".") == ["a.h5", "c.h5"]


def test_report_that_cannot_be_written_fails_before_any_work():
    assert refusal("compress", "a.h5", "-o", "c.h5", "--report", "a.h5/report.json").startswith("a.h5/report.json: ")
    assert names_in(".") == ["a.h5"]
