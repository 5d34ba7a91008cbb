"""One job over a folder of CTF files of every kind."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from files import attributes_of, names_in, same_bytes
from flags import IN_PARTS, TOLD
from o2_files import CTF, answers, column_hashes, sample
from program import (
    command,
    environment,
    is_slow_under_sanitizers,
    measures_memory,
    printed_json,
    read_json,
    refusal,
    report_of,
    run,
    statuses,
    write_job,
)

pytestmark = pytest.mark.usefixtures("shared")
RUN = "999001"  # That of every sample, although their fields differ.
ROW = {"solenoid_bz": -5.00668, "max_time_bin": 114049}
NAMES = sorted(path.name.removesuffix(".xz") for path in CTF.glob("*.root*"))


@pytest.fixture(scope="module")
def dictionaries(tmp_path_factory):
    """With two copies of one dictionary, one of the old form, and files that are none."""
    folder = tmp_path_factory.mktemp("dictionaries")
    for name in NAMES:
        if name.startswith("dictionary"):
            sample(name, folder)
    shutil.copy(CTF / "README.md", folder)
    (folder / "cut-short.root").write_bytes((CTF / "dictionary-split.root").read_bytes()[:999])
    return folder


def megabytes_to_run(*words, env=None):
    """The peak memory of a call that succeeds."""
    with subprocess.Popen(command(*words), env=environment(env), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


@pytest.fixture(scope="module")
def data_set(tmp_path_factory, dictionaries):
    """A folder with every sample below ctf/, and what job.json has made of them below archive/."""
    folder = tmp_path_factory.mktemp("data-set")
    (folder / "ctf").mkdir()
    names = [name for name in NAMES if not name.startswith("dictionary")]
    for name in names:
        sample(name, folder / "ctf" / name[:4])
    job = {"task": "import", "input": "ctf/**/*.root", "input_root": "ctf", "output": "archive/", "report": "run.json"}
    (folder / "job.json").write_text(json.dumps({**job, "o2": {"dictionary": str(dictionaries), "runs": {RUN: ROW}}}))
    assert megabytes_to_run("run", folder / "job.json") < 500  # One file has 3 GB.
    assert statuses(read_json(folder / "run.json")) == ["done"] * len(names) and len(names) > 20
    return folder


@is_slow_under_sanitizers
def test_one_job_takes_every_sample_and_the_tree_comes_back(data_set):
    assert report_of("audit", data_set / "job.json")["safe"] is True
    archive = data_set / "archive"
    assert megabytes_to_run("export", archive / "**/*.h5", "--input-root", archive, "-o", "restored/") < 500
    subprocess.run(["diff", "-r", data_set / "ctf", "restored"], check=True)


@measures_memory
def test_stream_of_three_gigabytes_takes_little_memory_and_no_disk(data_set):
    assert megabytes_to_run("export", data_set / "archive/wide/wide.h5", "-o", "-", env={"TMPDIR": "absent"}) < 200


@is_slow_under_sanitizers
def test_frames_behind_64_bit_seeks_have_o2s_columns(data_set):
    run("repack", data_set / "archive/wide/wide.h5", "-o", "a.h5", "--frames=tf1..", "--encoding=columns")
    expected = [entry["columns"] for entry in answers("ctf/hashes.json")["wide.root"]["entries"][1:]]
    assert [column_hashes("a.h5", f"tf{index}") for index in (1, 2, 3)] == expected


@is_slow_under_sanitizers
def test_estimate_reads_only_a_sample_of_the_other_detectors(data_set):
    """Nearly all of this file is zeros in a block of CPV."""
    found = printed_json("estimate", data_set / "ctf/wide")
    real = 1 - (data_set / "archive/wide/wide.h5").stat().st_size / found["input_bytes"]
    assert found["detectors"]["CPV"]["share"] > 0.999
    assert abs(found["saving"] - real) < 0.01 and 0 < found["uncertainty"] < 0.02


def test_each_file_takes_its_dictionary_from_a_list(dictionaries):
    inputs = [sample(name, "in") for name in ("ans01-split.root", "ans1-external.root", "ans1.root")]
    both = [str(dictionaries / name) for name in ("dictionary-2022.root", "dictionary-split.root")]
    run("import", "in", "-o", "flags/", "--dictionary", both[0], "--dictionary", both[1])
    write_job(task="import", input="in", output="job/", o2={"dictionary": both[::-1]})
    run("run", "job.json")
    assert [same_bytes(f"flags/{path.stem}.h5", f"job/{path.stem}.h5") for path in inputs] == [True] * 3


def test_dictionaries_may_lie_among_the_inputs_and_are_never_replaced():
    for name in ("ans01-split.root", "dictionary-split.root", "dictionary-vector.root", "ans1.root"):
        sample(name, "in")
    run("import", "in", "-o", "out/", "--dictionary", "in")
    assert names_in("out") == ["ans01-split.h5", "ans1.h5"]
    job = ["import", "in/ans1.root", "--dictionary=in", "--overwrite", "-o", "in/dictionary-split.root"]
    assert "would replace the input" in refusal(*job, status=2)


def test_folder_without_the_dictionary_says_what_it_has():
    job = ["import", CTF / "ans1-external.root", "-o", "a.h5", "--dictionary", "tables"]
    assert "tables: cannot open" in refusal(*job)
    sample("ans1.root", "tables")
    assert "tables holds no dictionary" in refusal(*job)
    sample("dictionary-split.root", "tables")
    sample("dictionary-vector.root", "tables")
    message = refusal(*job)
    parts = ["needs the dictionary with the stamp 1656000000", "split.root has the stamp 1700000000", "the old form"]
    assert [part for part in parts if part not in message] == []


@pytest.mark.parametrize("task", ["import", "decompress"])
def test_row_of_the_table_makes_only_those_outputs_stale_that_took_it(task, dictionaries):
    def job(runs, *flags, command="run", status=0):
        o2 = {"dictionary": str(dictionaries), "runs": runs, "accept_inexact": task == "decompress" or None}
        write_job(task=task, input="in", output="out/", o2={key: value for key, value in o2.items() if value})
        return report_of(command, "job.json", *flags, status=status)

    # The first lacks both values. The second has 2 kG and 0, which the table does not override.
    for name in ("ans01-2022.root", "ans01-embedded.root"):
        sample(name, "in")
    first = job({"1..999000": ROW}, status=1)
    assert statuses(first) == ["failed", "done"]
    assert f"for the run {RUN} in the table o2.runs" in first["files"][0]["error"]
    untouched = Path("out/ans01-embedded.h5").read_bytes()

    wrong = {**ROW, "solenoid_bz": -5.0066805}
    assert statuses(job({RUN: wrong})) == ["done", "skipped"]
    assert statuses(job({"7": ROW, "999001..999005": wrong})) == statuses(job(None)) == ["skipped"] * 2
    stale = job({RUN: ROW}, status=1)
    assert statuses(stale) == ["failed", "skipped"]
    assert "o2.runs: the solenoid_bz of tf0 was -5.0066805, now -5.00668" in stale["files"][0]["error"]
    if task == "import":
        assert [file["safe"] for file in job({RUN: ROW}, command="audit", status=1)["files"]] == [False, True]
    assert statuses(job({RUN: ROW}, "--overwrite-stale")) == ["done", "skipped"]
    assert attributes_of("out/ans01-2022.h5")["solenoidBz"] == pytest.approx(-5.00668, abs=2e-7)
    job({RUN: ROW}, "--overwrite", IN_PARTS)
    assert Path("out/ans01-embedded.h5").read_bytes() == untouched


def test_table_and_expectations_fill_in_for_each_other_and_must_agree(dictionaries):
    job = ["inspect", sample("ans01-2022.root"), "--dictionary", dictionaries, "--frames=tf0"]
    run(*job, f"--set=o2.runs.{RUN}.solenoid_bz=-5.00668", *TOLD[2:], "--report=report.json")
    assert read_json("report.json")["job"]["o2"]["runs"] == {RUN: {"solenoid_bz": -5.00668, "max_time_bin": None}}
    assert "but expect.solenoid_bz is -5.00668" in refusal(*job, f"--set=o2.runs.{RUN}.solenoid_bz=2", *TOLD)


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ([RUN], "o2.runs: expected an object such as"),
        ({RUN: -5}, f"o2.runs.{RUN}: expected an object"),
        ({"LHC22o": ROW}, 'expected a run such as "529397", or a range such as "529397..529418", found "LHC22o"'),
        ({"9..7": ROW}, "expected a run"),
        ({RUN: {"field": 5}}, f'o2.runs.{RUN}: unknown key "field"'),
        ({RUN: {"solenoid_bz": 500}}, f"o2.runs.{RUN}.solenoid_bz: expected a number from -100 to 100"),
        ({"5..9": ROW, "9": ROW}, 'overlaps with the row "5..9"'),
    ],
)
def test_wrong_table_is_refused_with_its_line(runs, message):
    write_job(task="import", input="a.root", output="a.h5", o2={"runs": runs})
    refused = refusal("run", "job.json", status=2)
    assert refused.startswith("job.json: line 1: ") and message in refused
