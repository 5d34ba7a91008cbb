"""What an open file holds, and the child that reads it."""

import gc
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest
import tpczip
from helpers import child_of, has_ended, plain_clusters, python, wait_until, write
from odd_files import CASES, CLEAN, make_sample, records
from tpczip import _parcel

LONG_JOB = {"task": "simulate", "output": "out.h5", "simulation": {"frames": 2000, "clusters": 50_000}}


def count(frame):
    return len(frame.clusters())


def kill_child():
    os.kill(child_of(), signal.SIGKILL)


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("fate", ["replaced", "removed", "renamed"])
def test_an_open_file_keeps_its_data_whatever_becomes_of_its_name(files, tmp_path, fate, restarts):
    path = shutil.copy(files["ans"], tmp_path / "a.h5")
    expected, frame = tpczip.open(files["ans"])["tf1"].clusters(), tpczip.open(path)["tf1"]
    path.rename(tmp_path / "b.h5") if fate == "renamed" else path.unlink()
    if fate == "replaced":
        shutil.copy(files["lossless"], path)
    if restarts:
        kill_child()
    assert records(frame.clusters()) == records(expected)
    assert any(tpczip.measure_loss(frame, tpczip.open(files["original"])["tf1"]).rejected.values())


@pytest.mark.parametrize("name", ["virtual", "frame-in-another-file", "virtual-file-missing"])
def test_a_file_without_its_name_still_has_its_links_and_is_called_by_that_name(name, tmp_path):
    sample = make_sample(name, tmp_path)
    file = tpczip.open(sample.path)
    sample.path.unlink()
    if CASES[name].refusal:
        with pytest.raises(tpczip.Error, match=f"^{sample.path}: frame tf0: "):
            file["tf0"]
    else:
        assert [records(frame.clusters()) for frame in file.values()] == [records(CLEAN)] * len(sample.expected)


def test_a_file_that_is_changed_in_place_is_refused_until_it_is_opened_again(tmp_path):
    frame = tpczip.open(path := write(tmp_path / "a.h5", plain_clusters(1)))["tf0"]
    with h5py.File(path, "r+") as file:
        file["frames/tf0"].attrs["maxTimeBin"] = 7
    assert tpczip.open(path)["tf0"].header["maxTimeBin"] == 7
    with pytest.raises(tpczip.Error, match=r"a\.h5: has been changed since it was opened"):
        frame.clusters()


@pytest.mark.parametrize("fate", ["changed", "replaced", "redirected"])
@pytest.mark.parametrize(
    ("name", "linked"), [("external-link", "parts/a.h5"), ("virtual-nested", "parts/deep/a.h5"), ("raw", "first.raw")]
)
def test_a_change_to_a_linked_file_is_refused_until_the_file_is_opened_again(name, linked, fate, tmp_path):
    sample = make_sample(name, tmp_path)
    linked = sample.folder / linked
    new = linked.read_bytes().replace(CLEAN["pad"][:100].tobytes(), bytes(200))
    if fate == "redirected":
        linked.symlink_to(linked.rename(tmp_path / "old"))
    os.utime(linked, (0, 0))  # The file system's clock may not tick before the change.
    frame = tpczip.open(sample.path)["tf0"]
    if fate != "changed":
        linked.unlink()
    linked.write_bytes(new)
    for stale in (frame, pickle.loads(pickle.dumps(frame))):
        with pytest.raises(tpczip.Error, match=f"links to {linked}, which has been changed"):
            stale.clusters()
    assert not tpczip.open(sample.path)["tf0"].columns["pad"][:100].any()


def test_a_pickled_frame_finds_its_file_and_no_other(tmp_path):
    frame = tpczip.open(path := write(tmp_path / "a.h5", plain_clusters(2)))["tf0"]
    assert count(frame) == 2
    pickled = pickle.dumps(frame)
    with pickle.loads(pickled).file as file:
        assert [count(frame) for frame in file.values()] == [2]
    write(path, plain_clusters(3), overwrite=True)
    with pytest.raises(tpczip.Error, match=r"a\.h5: is no longer the file that was opened"):
        count(pickle.loads(pickled))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_the_workers_of_a_pool_read_frames_and_leave_no_process(files, start):
    file = tpczip.open(files["lossless"])
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.map(count, file.values()) == [40_000] * 2
        its_child = pool.apply(child_of)
    wait_until(lambda: has_ended(its_child))
    assert count(file["tf0"]) == 40_000


def test_a_fork_reads_and_closes_a_file_without_harm_to_its_parent(files, tmp_path):
    file = tpczip.open(path := shutil.copy(files["lossless"], tmp_path / "a.h5"))
    path.unlink()
    child = child_of()

    def read_and_close():
        with file:
            assert count(file["tf0"]) == 40_000 and child_of() != child

    fork = multiprocessing.get_context("fork").Process(target=read_and_close)
    fork.start()
    fork.join()
    assert (fork.exitcode, count(file["tf1"]), child_of()) == (0, 40_000, child)


def test_threads_share_one_child_that_outlives_the_thread_that_started_it(files):
    file = tpczip.open(files["lossless"])
    kill_child()
    thread = threading.Thread(target=lambda: file["tf0"])
    thread.start()
    thread.join()
    child = child_of()
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda name: tpczip.open(files["lossless"])[name].clusters()["time"].sum(), [*file] * 4)
        assert list(sums) == [frame.clusters()["time"].sum() for frame in file.values()] * 4
    assert child_of() == child


@pytest.mark.parametrize("work", ["time.sleep(60)", f"tpczip.run({LONG_JOB})"], ids=["idle", "job"])
def test_nothing_outlives_a_killed_python(files, tmp_path, work):
    # The fork has a copy of each of its descriptors.
    script = f"file = tpczip.open(sys.argv[1]); os.fork() or (os.read(0, 1), os._exit(0)); print(flush=True); {work}"
    with python(script, files["ans"], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        wait_until(lambda: "sleep" in work or any(tmp_path.iterdir()))
        children = child_of(process.pid, every=True)
        process.kill()
        assert len(children) == (1 if "sleep" in work else 2)
        wait_until(lambda: all(map(has_ended, children)) and not any(tmp_path.iterdir()))


def test_a_crash_costs_one_request_and_is_named(files, tmp_path, faulty_disk):
    faulty_disk(KILLS="fatal.h5", SIGNAL=str(signal.SIGSEGV.value))
    file = tpczip.open(files["lossless"])
    with pytest.raises(tpczip.Error, match=r"fatal\.h5: the tpczip executable ended with signal 11"):
        tpczip.open(shutil.copy(files["ans"], tmp_path / "fatal.h5"))
    assert count(file["tf0"]) == 40_000


def test_an_interrupted_request_does_not_answer_the_next(files, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    file = tpczip.open(files["ans"])
    expected = file["tf1"].header
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_parcel, "_received", interrupt)
        file["tf0"]
    assert file["tf1"].header == expected


def test_large_arrays_are_shared_memory_that_goes_with_each_array(run, tmp_path):
    def shared_mappings():
        gc.collect()
        return Path("/proc/self/maps").read_text().count("tpczip-array")

    def child_kib():
        return int(Path(f"/proc/{child_of()}/status").read_text().partition("RssAnon:")[2].split()[0])

    run("simulate", "-o", tmp_path / "in.h5", "--clusters", 400_000)
    given = tpczip.open(tmp_path / "in.h5")["tf0"].clusters()
    tpczip.compress(given, tmp_path / "out.h5", quiet=True)
    expected, given = given["qTot"].sum(), None
    file = tpczip.open(tmp_path / "out.h5")
    idle, descriptors, frame = child_kib(), len(os.listdir("/proc/self/fd")), file["tf0"]  # noqa: PTH208
    charges = frame.clusters()["qTot"]
    assert charges.sum() == expected and len(os.listdir("/proc/self/fd")) == descriptors  # noqa: PTH208
    charges[:] = 0
    assert frame.clusters()["qTot"].sum() == expected
    del frame
    assert shared_mappings() == 1
    del charges
    assert shared_mappings() == 0
    wait_until(lambda: child_kib() < idle + 2000)


def test_a_frame_of_a_ctf_file_is_read_alone_and_nothing_is_written(shared, tmp_path):
    def bytes_read():
        return int(Path(f"/proc/{child_of()}/io").read_text().split()[1])

    path = shutil.copy(shared / "ctf/ans1-pp.root", tmp_path / "a.root")
    tpczip.open(path)
    before = bytes_read()
    frame = tpczip.open(path)["tf0"]
    assert bytes_read() - before < path.stat().st_size / 10
    assert count(frame) > 0 and list(tmp_path.iterdir()) == [path]


def test_the_work_for_a_frame_does_not_grow_with_its_file(run, tmp_path):
    def reads_for_a_frame(frames):
        run("simulate", "-o", tmp_path / "in.h5", "--clusters", 1, "--frames", frames, "--overwrite")
        file = tpczip.open(tmp_path / "in.h5")
        calls = Path(f"/proc/{child_of()}/io")
        before = int(calls.read_text().split()[5])
        count(file["tf5"])
        return int(calls.read_text().split()[5]) - before, len(pickle.dumps(file["tf5"]))

    assert np.all(np.divide(reads_for_a_frame(300), reads_for_a_frame(10)) < 1.5)


def test_a_missing_executable_or_one_of_another_release_is_named(files, tmp_path, monkeypatch):
    (tmp_path / "old").write_text(f"#!{sys.executable}\nexit(2)")
    (tmp_path / "old").chmod(0o755)
    for name, cause in (("old", "another release"), ("absent", "absent, which is not an executable")):
        monkeypatch.setenv("TPCZIP_EXECUTABLE", str(tmp_path / name))
        with pytest.raises(tpczip.Error, match=cause):
            tpczip.open(files["ans"])
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("TPCZIP_EXECUTABLE")
    with pytest.raises(tpczip.Error, match="not on PATH: run scripts/build"):
        tpczip.open(files["ans"])
