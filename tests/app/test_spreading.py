"""One job over ranks, shards, cores and memory, and under the variables of OpenMP, Kokkos and launchers."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from edits import edit
from faults import children_of, hanging_at, wait_until
from files import contents_of_folder, names_in
from program import (
    PATIENCE,
    command,
    environment,
    measures_memory,
    read_json,
    refusal,
    report_of,
    run,
    statuses,
    version,
)

pytestmark = pytest.mark.usefixtures("many_files")
JOB = ["compress", "in", "-o", "out"]
ONE = ["compress", "--lossy", "in/1.h5", "-o", "c.h5", "--archive"]
CPUS = os.sched_getaffinity(0)


def cpus_of_threads(pid):
    return {frozenset(os.sched_getaffinity(int(task.name))) for task in Path(f"/proc/{pid}/task").iterdir()}


@pytest.mark.parametrize(("ranks", "wrapper"), [(1, []), (2, ["sh", "-c", '"$@"; exit $?', "sh"]), (5, [])])
def test_outputs_and_report_do_not_depend_on_the_rank_count_or_a_wrapper_script(mpirun, ranks, wrapper):
    alone = report_of("compress", "in", "-o", "alone")
    merged = report_of(*JOB, launcher=[*mpirun(ranks), *wrapper])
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
        ranks = children_of(launcher.pid)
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
        assert cpus_of_threads(children_of(process.pid)[0]) == {frozenset(CPUS)}
    assert run(*JOB, "--overwrite", "--threads", 2 * len(CPUS)).stderr == ""


def test_thread_count_follows_the_job_then_the_environment_then_the_cores():
    assert report_of(*JOB, "--threads=5", env={"OMP_NUM_THREADS": "3"})["threads"] == 5
    assert report_of(*JOB, env={"OMP_NUM_THREADS": "3"})["threads"] == 3
    assert report_of(*JOB, launcher=["taskset", "-c", str(min(CPUS))])["threads"] == 1
    assert report_of(*JOB, env={"OMP_PROC_BIND": "spread"})["threads"] == report_of(*JOB)["threads"]


def test_output_does_not_depend_on_the_threads_that_are_granted():
    run(*ONE)
    plain = Path("c.h5").read_bytes()
    limits = [{"OMP_DYNAMIC": "true"}, {"OMP_THREAD_LIMIT": "2"}, {"OMP_MAX_ACTIVE_LEVELS": "0"}]
    for env in (*limits, {"KOKKOS_NUM_THREADS": ""}, {"KOKKOS_NUM_THREADS": "0"}):
        run(*ONE, "--overwrite", "--threads=16", "--set=execution.kernels=team", env=env)
        assert Path("c.h5").read_bytes() == plain, env


@pytest.mark.parametrize(("choice", "spins"), [("-uOMP_WAIT_POLICY", False), ("OMP_WAIT_POLICY=active", True)])
def test_idle_threads_sleep_unless_the_user_says_otherwise(choice, spins):
    words = ["env", choice, "OMP_DISPLAY_ENV=verbose", *command("--version")]
    shown = subprocess.run(words, env=environment(), capture_output=True, text=True, check=True).stderr
    if "GOMP_SPINCOUNT" not in shown:
        pytest.skip("needs GCC's OpenMP")
    assert ("GOMP_SPINCOUNT = '0'" not in shown) == spins


def test_kokkos_takes_its_flags_and_variables():
    assert report_of(*ONE, "--kokkos-device-id=0", "--kokkos-num-threads=3")["threads"] == 3
    shown = run("inspect", "c.h5", "--json", env={"KOKKOS_PRINT_CONFIGURATION": "1"})
    assert len(json.loads(shown.stdout)["frames"]) == 1 and "Kokkos Version" in shown.stderr
    assert "KOKKOS_NUM_THREADS" in refusal(*ONE, status=2, env={"KOKKOS_NUM_THREADS": "many"})
    for flag in ("--kokkos-device-id=x", "--kokkos-absent"):
        assert flag in refusal(*ONE, flag, status=2)


def test_kokkos_that_cannot_start_at_all_is_no_wrong_call():
    if "OpenMP" not in version():
        pytest.skip("needs threads that the system can refuse")
    no_room = {"OMP_STACKSIZE": "900000G", "KOKKOS_DISABLE_WARNINGS": "1"}
    assert refusal(*ONE, "--threads=2", status=1, env=no_room).startswith("Kokkos cannot start: ")


@pytest.mark.parametrize("call", ["--version", "inspect in/0.h5", " ".join(ONE), "verify --wrong || true"])
def test_call_of_one_task_does_not_wait_for_the_others(mpirun, call):
    script = f'if [ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 1 ]; then "$0" {call}; echo ended $?; touch ended; fi'
    waiting = "while [ ! -e ended ]; do sleep 0.05; done"
    assert "ended 0" in run(launcher=[*mpirun(2), "sh", "-c", f"{script}; {waiting}"]).stdout


def test_launcher_of_another_mpi_gets_the_warning_and_shards_work():
    foreign = {"PMI_RANK": "1", "PMI_SIZE": "2"}
    assert "each does the whole job" in run(*ONE, env=foreign).stderr
    assert run(*ONE, "--shard=0/2", env=foreign).stderr == ""


def peak_kib(*words):
    """Of the worker alone: the kernel's own count for a child starts at the size of its parent."""
    Path("peak.h5").unlink(missing_ok=True)
    with hanging_at("peak.h5", *words, "-o", "peak.h5", "--threads=2") as process:
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{children_of(process.pid)[0]}/status").read_text())[1])


def needed_mib(*words):
    return float(re.search(r"needs ([\d.]+) MiB", run(*words, "-o", "c.h5", "--dry-run", "--threads=2").stdout)[1])


def repeat_first_frame(path, count):
    edit(path, {f"frames/tf{index}": lambda file: file["frames/tf0"] for index in range(1, count)})


@measures_memory
def test_memory_does_not_grow_with_the_frames():
    run("simulate", "-o", "clusters.h5", "--clusters", 100_000)
    run("compress", "clusters.h5", "-o", "compressed.h5")
    for task, path in (("compress", "clusters.h5"), ("decompress", "compressed.h5")):
        repeat_first_frame(path, 100)
        # Several frames are coded at once, so it takes more than a few to use every slot.
        assert peak_kib(task, path) < 1.1 * peak_kib(task, path, "--frames", "..tf24")


@measures_memory
def test_overlap_is_off_where_it_does_not_fit():
    clusters = 1_000_000
    run("simulate", "-o", "a.h5", "--clusters", clusters, "--frames", 3)
    limit_gib = (needed_mib("compress", "a.h5") + 1) / 1024
    roomy = peak_kib("compress", "a.h5")
    with_overlap = Path("peak.h5").read_bytes()
    tight = peak_kib("compress", "a.h5", "--set", f"execution.memory_limit_gib={limit_gib}")
    # A second slot, and the stored bytes of two frames, for which the pipeline reckons a slot each.
    assert 15 < (roomy - tight) * 1024 / clusters < 3 * 30
    assert Path("peak.h5").read_bytes() == with_overlap


def test_estimate_counts_what_is_kept_of_each_frame():
    few = needed_mib("compress", "in/3.h5")
    repeat_first_frame("in/3.h5", 513)
    assert needed_mib("compress", "in/3.h5") - few == pytest.approx(5, abs=0.2)
