"""How a job uses a node's GPUs. Most tests pretend that it has some, of 1 GiB each, and so run on a CPU."""

import socket
from pathlib import Path

import pytest
from faults import hanging_at
from files import contents, contents_of_folder
from flags import SEPARATE_MIRRORS
from program import read_json, report_of, run, statuses, version

pytestmark = pytest.mark.skipif("OpenMP" not in version(), reason="a real GPU cannot be pretended")
MIB = 1 << 20
JOB = ["compress", "--lossy", "in", "-o", "out", "--archive"]


def gpus(count):
    return {"TPCZIP_TEST_GPUS": str(count), **SEPARATE_MIRRORS}


def queues(report):
    return {frame["queue"] for frame in report["frames"]}


def test_report_names_the_cpu(one_file):
    report = report_of("compress", "--lossy", "a.h5", "-o", "c.h5", "--threads=1")
    limit = report["memory_limit_bytes"]
    assert report["devices"] == [
        {"rank": 0, "host": socket.gethostname(), "name": "CPU", "id": None, "memory_limit_bytes": limit}
    ]
    assert queues(report) == {0}


def test_small_frames_are_coded_several_at_once_and_give_the_same_files():
    run("simulate", "-o", "a.h5", "--clusters", 1000, "--frames", 10)
    for task, source, flags in (("compress", "a.h5", ["--lossy", "--archive"]), ("decompress", "compress.h5", [])):
        run(task, source, "-o", f"{task}.h5", *flags)
        assert queues(report_of(task, source, "-o", f"gpu-{task}.h5", *flags, env=gpus(1))) == set(range(8))
        assert contents(f"gpu-{task}.h5") == contents(f"{task}.h5")
    tune = ["tune", "a.h5", "--json", "--set=tune.charge_bits=[4]", "--set=tune.width_bits=[3]"]
    assert run(*tune, env=gpus(1)).stdout == run(*tune).stdout


def test_frames_at_once_fit_the_memory_limit(many_files):
    run("compress", "--lossy", "in", "-o", "alone", "--archive")
    counts = []
    for limit in (0.5, 0.05, 0.02):
        report = report_of(*JOB, "--overwrite", f"--set=execution.memory_limit_gib={limit}", env=gpus(1))
        assert contents_of_folder("out") == contents_of_folder("alone")
        counts.append(len(queues(report)))
    assert counts[0] > counts[1] > counts[2] == 1
    assert queues(report_of(*JOB, "--overwrite", "--set=execution.overlap=false", env=gpus(1))) == {0}


def test_bad_file_among_several_at_once_fails_alone(many_files):
    Path("in/5.h5").write_bytes(Path("in/5.h5").read_bytes()[:-1000])
    assert statuses(report_of(*JOB, env=gpus(1), status=1)) == ["done"] * 5 + ["failed", "done"]


def test_ranks_that_share_a_card_divide_its_memory_and_leave_a_margin(many_files, mpirun):
    devices = report_of(*JOB, launcher=mpirun(3), env=gpus(2))["devices"]
    assert [(device["rank"], device["name"], device["id"], device["memory_limit_bytes"]) for device in devices] == [
        (0, "pretended GPU", "0", 384 * MIB),
        (1, "pretended GPU", "1", 768 * MIB),
        (2, "pretended GPU", "0", 384 * MIB),
    ]


def test_runs_without_a_launcher_take_different_cards(one_file):
    def card(*flags):
        report = report_of("compress", "--lossy", "a.h5", "-o", "d.h5", "--overwrite", *flags, env=gpus(2))
        return report["devices"][0]["id"]

    first = ["compress", "--lossy", "a.h5", "-o", "c.h5", "--report", "first.json"]
    with hanging_at("c.h5", *first, env=gpus(2)):
        assert read_json("first.json")["devices"][0]["id"] == "0"
        assert card() == "1"
        assert card("--kokkos-device-id=0") == "0"
    assert card() == "0"
