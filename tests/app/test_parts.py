"""One large file is cut into parts, which spread over ranks and survive a kill."""

import os
import signal
from pathlib import Path

import h5py
import pytest
from files import change, damage, flip_bit, missing_frames, names_in
from program import PATIENCE, hanging_at, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")
IN_PARTS = "--set=execution.part_clusters=1"
JOB = ["compress", "a.h5", "-o", "out/c.h5", IN_PARTS]
PARTS = Path("out/.c.h5.tpczip-parts")


def assert_same_bytes_in_parts(*words, status=0, **options):
    plain = report_of(*words, "-o", "plain.h5", status=status)
    cut = report_of(*words, "-o", "out/cut.h5", IN_PARTS, status=status, **options)
    assert Path("out/cut.h5").read_bytes() == Path("plain.h5").read_bytes()
    assert names_in("out") == ["cut.h5"]
    for key in ("name", "digest", "clusters"):
        assert [frame[key] for frame in cut["frames"]] == [frame[key] for frame in plain["frames"]]
    assert cut["files"][0]["verified"] == plain["files"][0]["verified"]
    return cut


def add_own_data():
    with h5py.File("a.h5", "r+") as file:
        for owner in (file, file["frames/tf1"]):
            owner.attrs["shift"] = "night"
            owner["extra/notes"] = ["a", "bc"]


@pytest.mark.parametrize("storage", ["encoding=columns", "encoding=ans", "deflate_level=0"])
@pytest.mark.parametrize("task", ["compress", "decompress", "repack", "simulate"])
def test_output_has_the_bytes_of_a_plain_run(task, storage):
    add_own_data()
    run("compress", "a.h5", "-o", "c.h5")
    words = {
        "compress": ["a.h5"],
        "decompress": ["c.h5", "--with-tracks"],
        "simulate": ["--clusters=999", "--frames=3"],
    }
    assert_same_bytes_in_parts(task, *words.get(task, ["c.h5"]), f"--set=storage.{storage}")


@pytest.mark.parametrize("words", [["import", "--archive"], ["decompress"]])
def test_ctf_file(shared, words):
    assert_same_bytes_in_parts(*words, shared / "ctf/ans1-entries.root")


def test_parts_go_to_all_ranks(mpirun):
    words = ["simulate", "--clusters=100000", "--frames=8"]
    report = assert_same_bytes_in_parts(*words, launcher=mpirun(2))
    assert {frame["rank"] for frame in report["frames"]} == {0, 1}


def test_bad_frame_fails_the_file_or_is_left_out():
    damage("a.h5", "frames/tf1/clusters/pad")
    assert "frame tf1" in report_of(*JOB, status=1)["files"][0]["error"]
    assert names_in("out") == []
    assert_same_bytes_in_parts("compress", "a.h5", "--salvage", status=1)
    assert missing_frames("out/cut.h5") == ["tf1"]


def kill_in_the_join(how=signal.SIGKILL):
    """Gives the time at which each part was written."""
    with hanging_at("c.h5", *JOB) as process:
        process.send_signal(how)
        process.wait(PATIENCE)
    assert not Path("out/c.h5").exists()
    return {path: path.stat().st_mtime_ns for path in PARTS.iterdir()}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_parts_survive_and_a_damaged_one_is_written_again(how):
    first = kill_in_the_join(how)
    torn = min(first)
    flip_bit(torn, torn.stat().st_size // 2)
    second = kill_in_the_join()
    assert len(first) == 3 and [path for path in first if first[path] != second[path]] == [torn]
    report = report_of(*JOB)
    assert [frame["name"] for frame in report["frames"]] == ["tf0", "tf1", "tf2"]
    run("compress", "a.h5", "-o", "plain.h5")
    assert names_in("out") == ["c.h5"] and Path("out/c.h5").read_bytes() == Path("plain.h5").read_bytes()


@pytest.mark.parametrize("flags", [[], ["--lossy"], ["--set=execution.part_clusters=1e9"]])
def test_parts_of_another_input_or_other_settings_are_not_used(flags):
    run("compress", "a.h5", "-o", "a2.h5")
    run("decompress", "a2.h5", "-o", "a3.h5", "--set=storage.deflate_level=0")
    Path("a3.h5").replace("a.h5")
    kill_in_the_join()
    if not flags:
        before = Path("a.h5").stat()
        change("a.h5", "frames/tf0/clusters/pad", 0, lambda pad: pad + 1)
        os.utime("a.h5", ns=(before.st_atime_ns, before.st_mtime_ns))
    run(*JOB, *flags)
    run("compress", "a.h5", "-o", "plain.h5", *flags)
    assert names_in("out") == ["c.h5"] and Path("out/c.h5").read_bytes() == Path("plain.h5").read_bytes()


def test_two_runs_at_once():
    with hanging_at("c.h5", *JOB) as slow:
        assert statuses(report_of(*JOB)) == ["done"]
    assert slow.returncode == 0 and names_in("out") == ["c.h5"]
