"""Frames that crash HDF5, and workers that are killed."""

import os
import signal
import struct
from pathlib import Path

import h5py
import pytest
from edits import flip_bit
from faults import children_of, hanging_at, wait_until
from files import frame_names, has_the_clusters_of, missing_frames, names_in
from flags import IN_PARTS
from program import read_json, refusal, run, statuses, write_job

pytestmark = pytest.mark.usefixtures("one_file")


def make_frames_crash(*frames):
    """Writes old.h5 in HDF5's old format, which has no checksums. A chunk of no dimensions makes it divide by 0."""
    with h5py.File("a.h5") as source, h5py.File("old.h5", "w") as file:
        for name, frame in source["frames"].items():
            file.create_group(f"frames/{name}").attrs.update(frame.attrs)
            for key in set(frame["clusters"]) - {"attachment"}:
                values = frame["clusters"][key][()].ravel()
                file.create_dataset(f"frames/{name}/clusters/{key}", data=values, chunks=256)
        headers = [h5py.h5o.get_info(file[f"frames/{name}/clusters/pad"].id).addr for name in frames]
    data = Path("old.h5").read_bytes()
    for header in headers:
        flip_bit("old.h5", data.index(struct.pack("<II", 256, 2), header) - 9, 1)


@pytest.mark.parametrize("bad", [["tf1"], ["tf0", "tf2"]])
@pytest.mark.parametrize("flags", [[], [IN_PARTS]])
def test_salvage_leaves_out_only_the_frames_that_crash(bad, flags, monkeypatch):
    # The address sanitizer would report the crash itself.
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":handle_sigfpe=0")
    make_frames_crash(*bad)
    job = ["compress", "old.h5", "-o", "out/c.h5", "--lossless", *flags]
    assert refusal(*job).startswith(f"old.h5: frame {bad[0]}: ")
    assert f"salvaged {3 - len(bad)} of 3 frames" in run(*job, "--salvage", status=1).stderr
    assert names_in("out") == ["c.h5"] and missing_frames("out/c.h5") == bad
    run("decompress", "out/c.h5", "-o", "d.h5")
    assert sorted(frame_names("d.h5") + bad) == ["tf0", "tf1", "tf2"]
    assert all(has_the_clusters_of("d.h5", "a.h5", name) for name in frame_names("d.h5"))


def has_a_file_open(process):
    return any(".h5" in str(path.resolve()) for path in Path(f"/proc/{process}/fd").iterdir())


def waits_for_a_file(process):
    """Its thread for the files has started, which is the last before it asks for one."""
    return len(names_in(f"/proc/{process}/task")) > 1


def test_idle_worker_that_is_killed_is_replaced_by_a_new_process(mpirun):
    job = ["compress", "a.h5", "-o", "c.h5", "--threads=1", "--report=report.json"]
    with hanging_at("c.h5", *job, launcher=mpirun(2)) as launcher:
        ranks = children_of(launcher.pid)
        [rank] = [rank for rank in ranks if not has_a_file_open(children_of(rank)[0])]
        for _ in range(2):
            [worker] = children_of(rank)
            wait_until(lambda worker=worker: waits_for_a_file(worker))
            os.kill(worker, signal.SIGKILL)
            wait_until(lambda worker=worker: children_of(rank) not in ([], [worker]))
        [worker] = children_of(rank)
        wait_until(lambda: waits_for_a_file(worker))
        # A fork would have the rank's command line.
        assert b"--as-worker" in Path(f"/proc/{worker}/cmdline").read_bytes()
    assert launcher.returncode == 0 and statuses(read_json("report.json")) == ["done"]


def test_new_worker_has_the_job_although_its_file_is_gone():
    write_job(input="a.h5", frames="tf1..", compression={"model": "o2"}, o2={"variant": "angles-2026"})
    run("run", "job.json", "-o", "plain.h5")
    with hanging_at("c.h5", "run", "job.json", "-o", "c.h5") as rank:
        Path("job.json").unlink()
        [worker] = children_of(rank.pid)
        os.kill(worker, signal.SIGSTOP)
        Path("hanging").unlink()
        os.kill(worker, signal.SIGKILL)
        wait_until(Path("hanging").exists)
    assert rank.returncode == 0 and Path("c.h5").read_bytes() == Path("plain.h5").read_bytes()
