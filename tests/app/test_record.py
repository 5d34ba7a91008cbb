"""Whatever decides an output's bytes is in its record, and in the names of its parts."""

import json
import lzma
import signal
from pathlib import Path

import h5py
import pytest
from files import contents
from program import PATIENCE, ROOT, hanging_at, read_json, refusal, report_of, run, statuses

# They make another job of it, or decide only whether it runs.
FIXED = ("task", "audit", "dry_run", "o2.dictionary", "execution.memory_limit_gib", "execution.threads", "expect.")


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
    with h5py.File(path) as file:
        return json.loads(file.attrs["sourceSettings"])


@pytest.mark.usefixtures("one_file")
@pytest.mark.parametrize("task", ["compress", "decompress", "repack", "simulate", "import"])
def test_keys_that_the_record_lacks_change_no_byte(task):
    run("compress", "a.h5", "-o", "c.h5", "--set=compression.model=o2", "--lossless")
    run("export", "c.h5", "-o", "c.o2bin", "--frames=tf0", "--o2-modes=6")
    words = {"compress": ["a.h5"], "simulate": ["--clusters=999"], "import": ["c.o2bin"]}.get(task, ["c.h5"])
    others = other_values()
    # The record leaves out some keys while they are off, so a second run shows those.
    for output in ("plain.h5", "probe.h5", "other.h5"):
        flags = [f"--set={key}={json.dumps(value)}" for key, value in others.items() if output != "plain.h5"]
        run(task, *words, "-o", output, *flags)
        others = {key: value for key, value in others.items() if key not in settings_of(output)}
    assert len(others) > 20
    assert Path("other.h5").read_bytes() == Path("plain.h5").read_bytes()


@pytest.fixture
def old_ctf_job(shared):
    Path("dictionary.root").write_bytes(lzma.decompress((shared / "ctf/dictionary-2022.root.xz").read_bytes()))
    return ["decompress", shared / "ctf/ans01-2022.root", "--dictionary=dictionary.root", "--max-time-bin=114049"]


def test_output_with_another_field_is_stale(old_ctf_job):
    run(*old_ctf_job, "-o", "right.h5", "--solenoid-bz=-5.00668")
    run(*old_ctf_job, "-o", "d.h5", "--solenoid-bz=-5.0066805")
    job = [*old_ctf_job, "-o", "d.h5", "--solenoid-bz=-5.00668"]
    assert "other settings (expect.solenoid_bz" in refusal(*job)
    assert statuses(report_of(*job, "--overwrite-stale")) == ["done"]
    assert contents("d.h5") == contents("right.h5")


@pytest.mark.usefixtures("one_file")
def test_parts_are_named_after_the_field():
    run("compress", "a.h5", "-o", "c.h5")
    names = []
    for flags in ([], ["--solenoid-bz=-5.00668"]):
        with hanging_at("d.h5", "decompress", "c.h5", "-o", "d.h5", "--set=execution.part_clusters=1", *flags) as job:
            job.send_signal(signal.SIGTERM)
            job.wait(PATIENCE)
        names.append({path.name for path in Path(".d.h5.tpczip-parts").iterdir()})
    assert len(names[0]) == len(names[1]) == 3 and not names[0] & names[1]


@pytest.mark.usefixtures("one_file")
def test_output_with_the_same_data_is_done():
    run("compress", "a.h5", "-o", "c.h5")
    job = ["decompress", "c.h5", "-o", "d.h5"]
    run(*job)
    for flag in ("--solenoid-bz=-5.00668", "--set=storage.deflate_level=5"):
        assert statuses(report_of(*job, flag)) == ["skipped"]
    assert "expect.solenoid_bz is 2" in refusal(*job, "--solenoid-bz=2")
