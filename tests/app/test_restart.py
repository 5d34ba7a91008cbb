"""When an output counts as done, and how a job goes on after a kill."""

import json
import os
import signal
from pathlib import Path

import pytest
from faults import faulty_disk, hanging_at, wait_until
from files import attributes_of, contents, contents_of_folder, names_in, unpacked
from flags import IN_PARTS
from program import PATIENCE, ROOT, read_json, refusal, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("many_files")
JOB = ["compress", "in", "-o", "out"]
ONE = ["compress", "in/0.h5", "-o", "c.h5"]
# Keys that make another job of it, or decide only whether it runs.
FIXED = ("task", "audit", "dry_run", "o2.dictionary", "execution.memory_limit_gib", "execution.threads", "expect.")


def flip_last_byte(path, keep_time):
    before = path.stat()
    data = path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + (0 if keep_time else 10**9)))


def test_second_run_skips_what_is_done():
    first = report_of(*JOB, "--archive")
    Path("out/3.h5").unlink()
    second = report_of(*JOB, "--archive", "--threads=1")
    assert statuses(second) == ["skipped"] * 3 + ["done"] + ["skipped"] * 3
    for key in ("bytes", "verified_when_written"):
        assert [file[key] for file in first["files"]] == [file[key] for file in second["files"]]
    assert [file["verified"] for file in second["files"]] == [False] * 3 + [True] + [False] * 3
    for key in ("input", "name", "digest", "clusters"):
        assert [frame[key] for frame in first["frames"]] == [frame[key] for frame in second["frames"]]
    assert statuses(report_of(*JOB, "--archive", "--overwrite")) == ["done"] * 7


@pytest.mark.parametrize("keep_time", [True, False])
def test_input_counts_as_changed_by_its_bytes_alone(keep_time):
    source = Path("in/0.h5")
    run(*ONE)
    flip_last_byte(source, keep_time)
    assert "was not made from in/0.h5 as that is now" in refusal(*ONE)
    flip_last_byte(source, keep_time)
    assert statuses(report_of(*ONE)) == ["skipped"]


def test_untouched_input_is_not_opened_again():
    run(*ONE)
    assert statuses(report_of(*ONE, env=faulty_disk(FAULTY_DISK_KILLS="in/0.h5"))) == ["skipped"]


def test_other_file_under_the_name_is_kept():
    run(*ONE)
    old = Path("c.h5").read_bytes()
    assert "(compression.charge_bits 4, now 5)" in refusal(*ONE, "--set", "compression.charge_bits=5")
    assert Path("c.h5").read_bytes() == old
    Path("c.h5").write_text("notes")
    assert refusal(*ONE).startswith("c.h5: exists and ")
    assert Path("c.h5").read_text() == "notes"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_killed_run_is_finished_by_the_next(how):
    with hanging_at("3.h5", *JOB, "--report", "report.json") as process:
        wait_until(lambda: statuses(read_json("report.json")) == ["done"] * 3)
        process.send_signal(how)
        status = process.wait(PATIENCE)
    report = read_json("report.json")
    if how == signal.SIGKILL:
        assert report["status"] == "running" and names_in("out")[0].startswith(".3.h5")
    else:
        assert (status, report["status"], report["files_left"]) == (75, "stopped", 4)
        assert names_in("out") == ["0.h5", "1.h5", "2.h5"]
    assert statuses(report_of(*JOB)) == ["skipped"] * 3 + ["done"] * 4
    assert names_in("out") == names_in("in")


def test_two_runs_at_once_do_not_harm_each_other():
    run("compress", "in", "-o", "alone")
    with hanging_at("3.h5", *JOB, "--report", "slow.json") as slow:
        assert statuses(report_of(*JOB)) == ["skipped"] * 3 + ["done"] * 4
    assert slow.returncode == 0
    assert statuses(read_json("slow.json")) == ["done"] * 3 + ["skipped"] * 4
    assert contents_of_folder("out") == contents_of_folder("alone")


def test_run_with_other_settings_that_ends_second_replaces_nothing():
    with hanging_at("c.h5", *ONE) as slow:
        run(*ONE, "--lossy")
    assert slow.returncode == 1
    assert statuses(report_of(*ONE, "--lossy")) == ["skipped"]


def test_a_job_resumes_although_its_pattern_reaches_its_output_folder():
    job = ["compress", "in/**/*.h5", "--input-root", "in", "-o", "in/out/"]
    assert statuses(report_of(*job)) == ["done"] * 7
    assert statuses(report_of(*job)) == ["skipped"] * 7


def test_a_dry_run_refuses_paths_that_cannot_be_made():
    assert "not a writable folder" in refusal("compress", "in/0.h5", "-o", "in/1.h5/c.h5", "--dry-run", status=1)
    assert "not a writable folder" in refusal(*ONE, "--report", "in/1.h5/r.json", "--dry-run", status=1)


def test_skipping_an_unverified_output_warns_if_the_job_verifies():
    run(*ONE, "--encoding", "ans")
    assert "not verified" in report_of(*ONE, "--archive")["files"][0]["warnings"][0]


def other_values():
    """For each key of the schema that is no path or list of names, a value that is not its default."""
    rules = {}
    for name, rule in read_json(ROOT / "config/job.schema.json")["properties"].items():
        rules.update({f"{name}.{key}": inner for key, inner in rule.get("properties", {}).items()} or {name: rule})
    values = {}
    for key, rule in rules.items():
        item = rule.get("items", rule)
        if "enum" in item:
            values[key] = next(value for value in reversed(item["enum"]) if value != rule["default"])
        elif "boolean" in item.get("type", ()):
            values[key] = not rule["default"]
        elif "minimum" in item:
            values[key] = next(value for value in (1, 2) if value != rule["default"])
    return {key: value for key, value in values.items() if not key.startswith(FIXED)}


def settings_of(path):
    return json.loads(attributes_of(path, "/")["sourceSettings"])


@pytest.mark.parametrize("task", ["compress", "decompress", "repack", "simulate", "import"])
def test_keys_that_the_record_lacks_change_no_byte(made, one_file, task):
    """Whatever decides an output's bytes must be in its record."""
    archive = made("compress", one_file, "--set=compression.model=o2")
    run("export", archive, "-o", "c.o2bin", "--frames=tf0", "--o2-modes=6")
    words = {"compress": ["a.h5"], "simulate": ["--clusters=999"], "import": ["c.o2bin"]}.get(task, [archive])
    others = other_values()
    # The record leaves out some keys while they are off, so a second run shows those.
    for output in ("plain.h5", "probe.h5", "other.h5"):
        flags = [f"--set={key}={json.dumps(value)}" for key, value in others.items() if output != "plain.h5"]
        run(task, *words, "-o", output, *flags)
        others = {key: value for key, value in others.items() if key not in settings_of(output)}
    assert len(others) > 20
    assert Path("other.h5").read_bytes() == Path("plain.h5").read_bytes()


def test_output_with_another_field_is_stale(shared):
    """A file of 2022 does not store its field."""
    dictionary = unpacked(shared / "ctf/dictionary-2022.root.xz")
    job = ["decompress", shared / "ctf/ans01-2022.root", "--dictionary", dictionary, "--max-time-bin=114049"]
    run(*job, "-o", "right.h5", "--solenoid-bz=-5.00668")
    run(*job, "-o", "d.h5", "--solenoid-bz=-5.0066805")
    job += ["-o", "d.h5", "--solenoid-bz=-5.00668"]
    assert "other settings (expect.solenoid_bz" in refusal(*job)
    assert statuses(report_of(*job, "--overwrite-stale")) == ["done"]
    assert contents("d.h5") == contents("right.h5")


def test_parts_are_named_after_the_field(archive):
    names = []
    for flags in ([], ["--solenoid-bz=-5.00668"]):
        with hanging_at("d.h5", "decompress", "c.h5", "-o", "d.h5", IN_PARTS, *flags) as job:
            job.send_signal(signal.SIGTERM)
            job.wait(PATIENCE)
        names.append({path.name for path in Path(".d.h5.tpczip-parts").iterdir()})
    assert len(names[0]) == len(names[1]) == 3 and not names[0] & names[1]
