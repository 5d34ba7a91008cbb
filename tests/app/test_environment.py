"""OpenMP's and Kokkos' variables, and launchers."""

import json
from pathlib import Path

import pytest
from program import children_of, hanging_at, refusal, report_of, run

pytestmark = pytest.mark.usefixtures("one_file")
COMPRESS = ["compress", "--lossy", "a.h5", "-o", "c.h5", "--archive"]


@pytest.mark.parametrize(
    "variable",
    [
        "OMP_DYNAMIC=true",
        "OMP_THREAD_LIMIT=2",
        "OMP_MAX_ACTIVE_LEVELS=0",
        "KOKKOS_NUM_THREADS=",
        "KOKKOS_NUM_THREADS=0",
    ],
)
def test_output_does_not_depend_on_the_threads_that_are_granted(variable):
    run("compress", "--lossy", "a.h5", "-o", "plain.h5", "--archive")
    run(*COMPRESS, "--threads=16", "--set=execution.kernels=team", env=dict([variable.split("=")]))
    assert Path("c.h5").read_bytes() == Path("plain.h5").read_bytes()


def test_idle_threads_sleep_unless_the_user_says_otherwise():
    for launcher, policy in (
        (["env", "-u", "OMP_WAIT_POLICY"], b"passive"),
        (["env", "OMP_WAIT_POLICY=active"], b"active"),
    ):
        with hanging_at("c.h5", *COMPRESS, "--overwrite", launcher=launcher) as process:
            variables = Path(f"/proc/{children_of(process)[0]}/environ").read_bytes().split(b"\0")
        if "OpenMP" in run("--version").stdout:
            assert [entry for entry in variables if b"WAIT_POLICY" in entry] == [b"OMP_WAIT_POLICY=" + policy]


def test_kokkos_takes_its_flags_and_variables():
    assert report_of(*COMPRESS, "--kokkos-device-id=0", "--kokkos-num-threads=3")["threads"] == 3
    shown = run("inspect", "c.h5", "--json", env={"KOKKOS_PRINT_CONFIGURATION": "1"})
    assert len(json.loads(shown.stdout)["frames"]) == 3 and "Kokkos Version" in shown.stderr
    assert "KOKKOS_NUM_THREADS" in refusal(*COMPRESS, status=2, env={"KOKKOS_NUM_THREADS": "many"})
    for flag in ("--kokkos-device-id=x", "--kokkos-absent"):
        assert flag in refusal(*COMPRESS, flag, status=2)


@pytest.mark.parametrize("call", ["--version", "inspect a.h5", " ".join(COMPRESS), "verify --wrong || true"])
def test_call_of_one_task_does_not_wait_for_the_others(mpirun, call):
    script = f'if [ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 1 ]; then "$0" {call}; echo ended $?; touch ended; fi'
    waiting = "while [ ! -e ended ]; do sleep 0.05; done"
    assert "ended 0" in run(launcher=[*mpirun(2), "sh", "-c", f"{script}; {waiting}"]).stdout


def test_wrapper_script_still_spreads_a_job(mpirun, many_files):
    wrapper = [*mpirun(2), "sh", "-c", '"$@"; exit $?', "sh"]
    assert report_of("compress", "in", "-o", "out", launcher=wrapper)["ranks"] == 2


def test_launcher_of_another_mpi_gets_the_warning_and_shards_work():
    foreign = {"PMI_RANK": "1", "PMI_SIZE": "2"}
    assert "each does the whole job" in run(*COMPRESS, env=foreign).stderr
    assert run(*COMPRESS, "--shard=0/2", env=foreign).stderr == ""
