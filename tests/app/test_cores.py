"""Several small frames at once on a CPU, and the early start on a file of many."""

import os
import resource
import shutil
import signal
from pathlib import Path

import h5py
import pytest
from edits import damage, edit
from faults import faulty_disk, hanging_at
from files import attributes_of, contents, missing_frames, names_in, same_bytes
from flags import SEPARATE_MIRRORS
from program import PATIENCE, errors, refusal, report_of, run, statuses, version
from root_files import repeated

pytestmark = pytest.mark.skipif("OpenMP" not in version(), reason="other back ends do not divide their threads")
FRAMES = 20
ALONE = ["--threads=1", "--set=execution.overlap=false"]
JOB = ["compress", "a.h5", "-o", "out/c.h5", "--threads=4"]


@pytest.fixture(autouse=True)
def many_frames(made, in_scratch_folder):
    shutil.copy(made("simulate", "--clusters", 500, "--frames", FRAMES), "a.h5")


def queues(report):
    return len({frame["queue"] for frame in report["frames"]})


def assert_same_as_alone(task, source, output, *flags, env=None):
    run(task, source, "-o", output, *flags, *ALONE)
    report = report_of(task, source, "-o", f"several-{output}", *flags, "--threads=4", env=env)
    assert queues(report) == 4
    assert [frame["name"] for frame in report["frames"]] == [f"tf{index}" for index in range(len(report["frames"]))]
    assert same_bytes(f"several-{output}", output)


def test_several_frames_at_once_give_the_same_bytes():
    assert_same_as_alone("compress", "a.h5", "c.h5", "--lossy", env=SEPARATE_MIRRORS)
    assert_same_as_alone("repack", "c.h5", "r.h5", "--archive", env={"OMP_PROC_BIND": "true"})
    assert_same_as_alone("decompress", "r.h5", "d.h5", env=SEPARATE_MIRRORS)


def test_so_do_the_entries_of_a_ctf_file(shared):
    Path("a.root").write_bytes(repeated((shared / "ctf/ans1.root").read_bytes(), 16))
    assert_same_as_alone("import", "a.root", "c.h5")
    assert_same_as_alone("export", "c.h5", "b.root")
    assert same_bytes("b.root", "a.root")


def test_fewer_frames_than_threads_share_them():
    few = [*JOB, "--frames=..tf1"]
    assert queues(report_of(*few, env={"OMP_DYNAMIC": "true"})) == 2
    run("compress", "a.h5", "-o", "alone.h5", "--frames=..tf1", *ALONE)
    assert same_bytes("out/c.h5", "alone.h5")


def test_frames_at_once_fit_the_memory_limit():
    reports = [report_of(*JOB, "--overwrite", f"--set=execution.memory_limit_gib={limit}") for limit in (1, 0.02, 0.01)]
    assert 4 == queues(reports[0]) > queues(reports[1]) >= queues(reports[2]) == 1


def test_files_at_once_fit_the_limit_on_open_files():
    run("simulate", "-o", "one.h5", "--clusters", 500)
    Path("in").mkdir()
    for number in range(40):
        shutil.copy("one.h5", f"in/{number}.h5")
    run("compress", "in", "-o", "all", "--threads=24", ulimit=(resource.RLIMIT_NOFILE, 56))
    assert len(names_in("all")) == 40


def test_first_bad_frame_is_named_and_a_salvage_keeps_the_others():
    for frame in ("tf9", "tf10"):
        damage("a.h5", f"frames/{frame}/clusters/pad")
    assert refusal(*JOB).startswith("a.h5: frame tf9: clusters/pad: the chunk at entry 0 is damaged")
    assert names_in("out") == []
    run(*JOB, "--salvage", status=1)
    assert missing_frames("out/c.h5") == ["tf9", "tf10"]


@pytest.mark.parametrize("change", [{"frames/tf19/clusters/pad": None}, {"frames/tf19/stray": [1]}])
def test_fault_in_the_metadata_of_the_last_frame_comes_first_despite_an_early_start(change):
    damage("a.h5", "frames/tf0/clusters/pad")
    edit("a.h5", change)
    lines = errors(*JOB)
    assert "frame tf19" in lines[0] and lines == errors(*JOB[:-1], *ALONE)
    assert names_in("out") == []


@pytest.mark.parametrize("linked", ["frames/tf19", "frames/tf19/clusters/pad", "frames/tf19/extra", "extra"])
def test_late_link_still_decides_the_readers_and_the_record(linked):
    edit("a.h5", {"extra/gain": [1], "frames/tf19/extra/gain": [2]})
    shutil.copy("a.h5", "private.h5")
    edit("a.h5", {linked: h5py.ExternalLink("private.h5", linked)})
    Path("a.h5").chmod(0o644)
    Path("private.h5").chmod(0o600)
    run(*JOB)
    assert Path("out/c.h5").stat().st_mode & 0o077 == 0
    assert "private.h5" in str(attributes_of("out/c.h5", "/")["sourceLinks"])


def test_file_is_cut_into_parts_although_its_first_frame_is_small(made):
    shutil.copy(made("simulate", "--clusters", 20_000), "large.h5")
    with h5py.File("a.h5", "r+") as file, h5py.File("large.h5") as large:
        large.copy("frames/tf0", file["frames"], "tf20")
    run("compress", "a.h5", "-o", "alone.h5", *ALONE)
    with hanging_at("c.h5", *JOB, "--set=execution.part_clusters=15000"):
        assert len(names_in("out/.c.h5.tpczip-parts")) == 2
    assert contents("out/c.h5") == contents("alone.h5")


def test_full_disk_and_a_signal_leave_nothing_and_a_rerun_finishes():
    assert "No space left" in refusal(*JOB, env=faulty_disk(FAULTY_DISK_FULL="/.c.h5."))
    with hanging_at("c.h5", *JOB) as process:
        os.kill(process.pid, signal.SIGTERM)
        assert process.wait(PATIENCE) == 75
    assert list(Path("out").iterdir()) == []
    assert [statuses(report_of(*JOB)) for _ in range(2)] == [["done"], ["skipped"]]
