"""One large file is cut into parts, which spread over ranks and survive a kill."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from edits import change, damage, edit, flip_bit
from faults import hanging_at
from files import missing_frames, names_in
from flags import IN_PARTS
from program import PATIENCE, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")
JOB = ["compress", "a.h5", "-o", "out/c.h5", IN_PARTS]
PARTS = Path("out/.c.h5.tpczip-parts")
# Only the first two have a choice of encodings.
TASKS = ["compress a.h5", "repack c.h5", "decompress c.h5 --with-tracks", "simulate --clusters=999 --frames=3"]


def assert_same_bytes_in_parts(*words, status=0, **options):
    plain = report_of(*words, "-o", "plain.h5", status=status)
    cut = report_of(*words, "-o", "out/cut.h5", IN_PARTS, status=status, **options)
    assert Path("out/cut.h5").read_bytes() == Path("plain.h5").read_bytes()
    assert names_in("out") == ["cut.h5"]
    for key in ("name", "digest", "clusters"):
        assert [frame[key] for frame in cut["frames"]] == [frame[key] for frame in plain["frames"]]
    assert cut["files"][0]["verified"] == plain["files"][0]["verified"]
    return cut


@pytest.mark.parametrize(
    "call",
    [f"{task} --set=storage.encoding=ans" for task in TASKS[:2]]
    + [f"{task} --set=storage.deflate_level={level}" for task in TASKS for level in (0, 1)],
)
def test_output_has_the_bytes_of_a_plain_run(call):
    for owner in ("/", "frames/tf1/"):
        edit("a.h5", {f"{owner}@shift": "night", f"{owner}extra/notes": ["a", "bc"]})
    if "c.h5" in call:
        run("compress", "a.h5", "-o", "c.h5")
    assert_same_bytes_in_parts(*call.split())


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
def test_parts_of_another_input_or_other_settings_are_not_used(made, flags):
    # Without deflate, a changed value leaves the size of the file as it is.
    shutil.copy(made("simulate", "--clusters=999", "--frames=3", "--set=storage.deflate_level=0"), "a.h5")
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
