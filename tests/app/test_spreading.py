"""One job over ranks, shards, cores and memory."""

import os
import re
import signal
from pathlib import Path

import h5py
import pytest
from files import contents, contents_of_folder, names_in
from program import (
    PATIENCE,
    children_of,
    command,
    hanging_at,
    measures_memory,
    read_json,
    report_of,
    run,
    statuses,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("many_files")
JOB = ["compress", "in", "-o", "out"]
CPUS = os.sched_getaffinity(0)


def cpus_of_threads(pid):
    return {frozenset(os.sched_getaffinity(int(task.name))) for task in Path(f"/proc/{pid}/task").iterdir()}


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_outputs_and_report_do_not_depend_on_the_rank_count(mpirun, ranks):
    alone = report_of("compress", "in", "-o", "alone")
    merged = report_of(*JOB, launcher=mpirun(ranks))
    assert contents_of_folder("out") == contents_of_folder("alone")
    assert [frame["digest"] for frame in merged["frames"]] == [frame["digest"] for frame in alone["frames"]]
    assert merged["ranks"] == ranks and {file["rank"] for file in merged["files"]} == set(range(ranks))
    assert ranks == 1 or merged["files"][1]["rank"] != merged["files"][5]["rank"]


def test_bad_file_or_job_hangs_no_rank(mpirun):
    Path("in/5.h5").write_bytes(Path("in/5.h5").read_bytes()[:-1000])
    report = report_of(*JOB, launcher=mpirun(3), status=1)
    assert statuses(report) == ["done"] * 5 + ["failed", "done"] and report["files"][5]["rank"] == 1
    for wrong in ("--threads=none", "--input-root=elsewhere"):
        assert run(*JOB, wrong, launcher=mpirun(3), status=2).stderr.count("tpczip: error") == 1


def test_others_take_over_from_a_slow_rank_and_a_signal_to_one_stops_all(mpirun):
    words = [*JOB, "--report=report.json", "--set=execution.overlap=false"]
    with hanging_at("1.h5", *words, launcher=mpirun(2)) as launcher:
        wait_until(lambda: statuses(read_json("report.json")) == ["done"] * 6)
        ranks = children_of(launcher)
        first, second = (os.sched_getaffinity(rank) for rank in ranks)
        os.kill(ranks[1], signal.SIGTERM)
        assert launcher.wait(PATIENCE) == 75
    assert len(CPUS) < 2 or (first | second == CPUS and not first & second)
    assert read_json("report.json")["status"] == "stopped"
    assert names_in("out") == ["0.h5", "2.h5", "3.h5", "4.h5", "5.h5", "6.h5"]


def test_ranks_with_jobs_of_their_own_each_do_theirs(mpirun):
    first = [*mpirun(1), *command("compress", "in/0.h5", "-o", "out/"), ":", "-n", "1"]
    run("compress", "in/2.h5", "-o", "out/", launcher=first)
    assert names_in("out") == ["0.h5", "2.h5"]


def test_plain_start_leaves_mpi_alone():
    broken_mpi = {"OMPI_MCA_pml": "absent", "SLURM_NTASKS": "4"}
    assert run(*JOB, env=broken_mpi).stderr == ""
    assert "use --shard" in run(*JOB, env={**broken_mpi, "SLURM_STEP_NUM_TASKS": "4"}).stderr


@pytest.mark.parametrize("count", [2, 9])
def test_shards_share_the_files_and_each_has_a_report(count):
    for index in range(count):
        run(*JOB, "--shard", f"{index}/{count}", "--report", "report.json")
    shares = [read_json(f"report.shard-{index}-of-{count}.json")["files"] for index in range(count)]
    assert sorted(file["input"] for share in shares for file in share) == [f"in/{name}" for name in names_in("in")]
    assert [share[0]["status"] for share in shares[:2]] == ["done", "done"]
    assert not any({"in/1.h5", "in/5.h5"} <= {file["input"] for file in share} for share in shares)
    run(*JOB, "--shard", f"1/{count}", "--report", "own-1.json")
    assert set(statuses(read_json("own-1.json"))) == {"skipped"}


def test_threads_are_not_bound_and_nothing_warns():
    with hanging_at("3.h5", *JOB, "--threads=2") as process:
        assert cpus_of_threads(children_of(process)[0]) == {frozenset(CPUS)}
    assert run(*JOB, "--overwrite", "--threads", 2 * len(CPUS)).stderr == ""


def test_thread_count_follows_the_job_then_the_environment_then_the_cores():
    assert report_of(*JOB, "--threads=5", env={"OMP_NUM_THREADS": "3"})["threads"] == 5
    assert report_of(*JOB, env={"OMP_NUM_THREADS": "3"})["threads"] == 3
    assert report_of(*JOB, launcher=["taskset", "-c", str(min(CPUS))])["threads"] == 1
    assert report_of(*JOB, env={"OMP_PROC_BIND": "spread"})["threads"] == report_of(*JOB)["threads"]


def peak_kib(*words):
    """Of the worker alone: the kernel's own count for a child starts at the size of its parent."""
    Path("peak.h5").unlink(missing_ok=True)
    with hanging_at("peak.h5", *words, "-o", "peak.h5", "--threads=2") as process:
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{children_of(process)[0]}/status").read_text())[1])


@measures_memory
def test_memory_does_not_grow_with_the_frames():
    run("simulate", "-o", "clusters.h5", "--clusters", 500_000)
    run("compress", "clusters.h5", "-o", "compressed.h5")
    for task, path in (("compress", "clusters.h5"), ("decompress", "compressed.h5")):
        with h5py.File(path, "r+") as file:
            for index in range(1, 100):
                file[f"frames/tf{index}"] = file["frames/tf0"]
        assert peak_kib(task, path) < 1.1 * peak_kib(task, path, "--frames", "..tf4")


@measures_memory
def test_overlap_is_off_where_it_does_not_fit():
    clusters = 1_000_000
    run("simulate", "-o", "a.h5", "--clusters", clusters, "--frames", 3)
    plan = run("compress", "a.h5", "-o", "c.h5", "--dry-run", "--threads=2").stdout
    needed_mib = float(re.search(r"needs ([\d.]+) MiB", plan)[1])
    roomy = peak_kib("compress", "a.h5")
    with_overlap = contents("peak.h5")
    tight = peak_kib("compress", "a.h5", "--set", f"execution.memory_limit_gib={(needed_mib + 1) / 1024}")
    assert 15 < (roomy - tight) * 1024 / clusters < 40
    assert contents("peak.h5") == with_overlap


@pytest.mark.usefixtures("one_file")
def test_estimate_counts_what_is_kept_of_each_frame():
    def needed_mib():
        return float(re.search(r"needs ([\d.]+) MiB", run("compress", "a.h5", "-o", "c.h5", "--dry-run").stdout)[1])

    few = needed_mib()
    with h5py.File("a.h5", "r+") as file:
        for index in range(3, 515):
            file[f"frames/tf{index}"] = file["frames/tf0"]
    assert needed_mib() - few == pytest.approx(5, abs=0.2)
