"""scripts/perf from its flags to its exit status and JSON, with fakes for the programs that it times."""

import json

import pytest

CODEC = ("scripts/perf", "--only", "codec")
PLANT = ("--plant-slowdown", "codec/compress/")


def read(checkout, name):
    return json.loads((checkout.root / name).read_text())


def calls(checkout):
    return [json.loads(line) for line in (checkout.root / "build/release/bin/calls").read_text().splitlines()]


@pytest.mark.parametrize(
    ("noise", "flags", "size", "status", "verdict"),
    [
        ("0", (), "1005", 0, "pass"),
        ("0", PLANT, "1000", 1, "regression"),
        ("0", (), "1020", 1, "regression"),
        ("0.69", PLANT, "1000", 3, "too noisy to tell"),
        ("0.69", (), "1020", 1, "regression"),
    ],
)
def test_a_run_and_its_saved_result_get_the_same_verdict(built, noise, flags, size, status, verdict):
    assert built.run(*CODEC, "-o", "base.json", FAKE_NOISE=noise).returncode == 0
    assert read(built, "base.json")["verdict"] is None
    measured = built.run(*CODEC, "--compare", "base.json", *flags, FAKE_BYTES=size)
    shown = built.run("scripts/perf", "--show", "build/perf.json", "--compare", "base.json", "-o", "judged.json")
    for result, name in ((measured, "build/perf.json"), (shown, "judged.json")):
        assert (result.returncode, read(built, name)["verdict"]) == (status, verdict)
        assert result.stdout.endswith(f"Verdict: {verdict}\n")


def test_show_builds_nothing_and_replaces_no_result(built):
    built.run(*CODEC, "-o", "new.json", *PLANT)
    built.run(*CODEC)
    before = read(built, "build/perf.json"), read(built, "new.json")
    built.script("scripts/build", "false")
    assert built.run("scripts/perf", "--show=new.json", "--compare", "build/perf.json").returncode == 1
    assert (read(built, "build/perf.json"), read(built, "new.json")) == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--compare", "absent.json"), "absent.json"),
        (("--compare", "base.json", "-o", "base.json"), "would replace the base"),
        (("--compare", "base.json", "--copies", "3"), "copies = 10"),
        (("--compare", "base.json", "--plant-slowdown", "typo"), "no slowdown was planted"),
        (("--compare", "base.json", "--show", "base.json", *PLANT), "cannot plant"),
        (("--compare", "no-yardstick.json"), "yardstick/Z"),
        (("--no-such-flag",), "--no-such-flag"),
    ],
)
def test_an_error_exits_with_2(built, flags, cause):
    built.run(*CODEC, "-o", "base.json")
    damaged = read(built, "base.json")
    del damaged["parts"]["codec"]["yardstick/Z"]
    (built.root / "no-yardstick.json").write_text(json.dumps(damaged))
    result = built.run(*CODEC, *flags)
    assert result.returncode == 2
    assert cause in result.stderr


def test_a_failed_build_exits_with_2(built):
    built.script("scripts/build", "exit 1")
    result = built.run(*CODEC)
    assert result.returncode == 2
    assert "scripts/build" in result.stderr


def test_without_matplotlib_it_runs_and_says_so(built):
    result = built.run(*CODEC)
    assert result.returncode == 0
    assert "No Python has Matplotlib" in result.stderr
    assert "codec" in read(built, "build/perf.json")["parts"]


def test_without_python_it_says_so(built):
    result = built.run(*CODEC, TPCZIP_PYTHON="absent-python")
    assert result.returncode == 2
    assert "absent-python is not Python 3.9" in result.stderr


def test_the_slurm_example_times_one_file_in_parts_on_one_and_two_ranks(built):
    flags = ("--only", "commands", "--threads", "2", "--filter", "parts")
    assert built.run("bash", "perf/examples/perf.sbatch", *flags, SLURM_JOB_ID="7").returncode == 0
    [target] = read(built, "perf-7.json")["targets"]
    assert (target["measured"], target["bound"], target["verdict"]) == (pytest.approx(1.7), 1.6, "met")
    assert ["--about", "1000000", "--frames", "60"] in [words[-4:] for words in calls(built)]
    [words] = [words for words in calls(built) if "--commands" in words]
    for ranks in (1, 2):
        line = words[words.index(f"commands/compress_parts/ranks:{ranks}") + 1]
        assert line.startswith(f"srun --mpi=pmix --cpus-per-task=1 --ntasks {ranks} ")
        assert all(word in line for word in ("--archive", "--threads 1", "execution.part_clusters=3000000"))


@pytest.mark.parametrize("forgets", [False, True])
def test_the_rerun_is_short_only_if_parts_survive_the_kill(built, forgets):
    variables = {"FAKE_FORGETS": "1"} if forgets else {}
    assert built.run("scripts/perf", "--only", "restart", "--brief", **variables).returncode == 0
    result = read(built, "build/perf.json")
    [restart], [target] = result["restarts"], result["targets"]
    assert target["measured"] == restart["rerun"] / restart["whole"]
    # The fake's parts take 1 s in all, and a busy machine only adds to that.
    assert restart["whole"] >= 1
    assert restart["rerun"] >= 1 if forgets else restart["rerun"] < restart["whole"]
