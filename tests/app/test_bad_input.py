import random
import resource
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from files import FIELDS, change, contents, frame_names, names_in, write_frame
from program import command, environment, faulty_disk, measures_memory, refusal, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")


@pytest.mark.parametrize(
    ("dataset", "spoil"),
    [
        ("clusters/qMax", None),
        ("clusters/pad", lambda values: values[:-1]),
        ("clusters/time", lambda values: values + 2**24),
        ("clusters/nClusters", lambda values: values + 1),
        ("clusters/attachment", lambda values: values | 0x00FFFFFF),
        ("hits/cluster", lambda values: values + 20_000),
        ("tracks/nHits", lambda values: values + 1),
    ],
)
def test_bad_last_frame_fails_its_file_with_one_line(dataset, spoil):
    with h5py.File("a.h5", "r+") as file:
        values = file[f"frames/tf2/{dataset}"][()]
        del file[f"frames/tf2/{dataset}"]
        if spoil:
            file[f"frames/tf2/{dataset}"] = spoil(values)
    message = refusal("compress", "a.h5", "-o", "c.h5")
    assert message.startswith("a.h5: frame tf2: ") and dataset.split("/")[1] in message
    assert names_in(".") == ["a.h5"]


@pytest.mark.parametrize("task", ["compress", "decompress", "repack", "export", "import"])
def test_file_that_is_no_input_gets_one_line(task):
    Path("cut.h5").write_bytes(Path("a.h5").read_bytes()[:100_000])
    Path("empty.h5").touch()
    Path("text.h5").write_text("time,pad\n")
    for name in ("cut.h5", "empty.h5", "text.h5", "absent.h5"):
        assert refusal(task, name, "-o", "out/").startswith(f"{name}: ")
    assert names_in("out") == []


def test_wrong_kind_of_file_is_named():
    run("compress", "a.h5", "-o", "c.h5")
    assert "c.h5: is a compressed file" in refusal("compress", "c.h5", "-o", "out.h5")
    assert "a.h5: is a cluster file" in refusal("verify", "a.h5")


@pytest.mark.usefixtures("many_files")
def test_one_bad_file_does_not_stop_the_rest():
    change("in/2.h5", "frames/tf0/clusters/time", 0, lambda _: 2**24)
    Path("in/4.h5").write_text("?")
    report = report_of("compress", "in", "-o", "out", status=1)
    assert statuses(report) == ["done", "done", "failed", "done", "failed", "done", "done"]
    assert report["status"] == "failed" and "clusters/time" in report["files"][2]["error"]
    assert names_in("out") == ["0.h5", "1.h5", "3.h5", "5.h5", "6.h5"]
    missing = run("verify", "out", "--against", "in", status=1).stderr.splitlines()
    assert missing == [f"tpczip: error: out/{i}.h5: is missing, but in/{i}.h5 exists" for i in (2, 4)]


@pytest.mark.parametrize("encoding", ["columns", "ans"])
def test_flipped_bit_gives_an_error_or_the_right_clusters(encoding):
    run("compress", "a.h5", "-o", "c.h5", "--encoding", encoding, "--frames", "tf0")
    run("decompress", "c.h5", "-o", "right.h5")
    whole, right, places, refused = Path("c.h5").read_bytes(), contents("right.h5"), random.Random(1), 0
    for flip in range(24):
        damaged = bytearray(whole)
        damaged[places.randrange(len(whole) if flip % 2 else 4096)] ^= 1 << places.randrange(8)
        Path("c.h5").write_bytes(damaged)
        call = command("decompress", "c.h5", "-o", f"{flip}.h5")
        done = subprocess.run(call, env=environment(), capture_output=True, timeout=60, check=False)
        if done.returncode == 0:
            assert contents(f"{flip}.h5") == right
        else:
            assert (done.returncode, done.stderr.count(b"\n"), Path(f"{flip}.h5").exists()) == (1, 1, False)
            refused += 1
    assert refused >= 10


def test_every_reader_checks_the_digest():
    run("compress", "a.h5", "-o", "c.h5", "--lossless", "--set", "compression.track_model=false")
    change("c.h5", "frames/tf1/qTotU", 5, lambda value: value + 1)
    for call in (
        "verify",
        "inspect",
        "decompress -o d.h5",
        "repack -o r.h5 --encoding ans",
        "export -o e --frames tf1 --o2-modes 2",
    ):
        message = refusal(*call.split(), "c.h5")
        assert message.startswith("c.h5: frame tf1: ") and "digest" in message
    assert names_in(".") == ["a.h5", "c.h5"]


def test_salvage_keeps_the_intact_frames_and_never_passes_for_done():
    run("compress", "a.h5", "-o", "c.h5")
    run("decompress", "c.h5", "-o", "right.h5", "--frames", "tf1")
    change("c.h5", "frames/tf2/qTotU", 5, lambda value: value + 1)
    with h5py.File("c.h5", "r+") as file:
        del file["frames/tf0/padResA"]
    report = report_of("decompress", "c.h5", "-o", "d.h5", "--salvage", status=1)
    assert "salvaged 1 of 3 frames" in report["files"][0]["error"] and len(report["files"][0]["warnings"]) == 2
    assert frame_names("d.h5") == ["tf1"] and contents("d.h5") == contents("right.h5")
    assert "salvaged" in refusal("decompress", "c.h5", "-o", "d.h5", "--salvage")


def test_expectation_that_differs_is_named_even_for_a_done_output():
    run("compress", "a.h5", "-o", "c.h5")
    call = ["decompress", "c.h5", "-o", "d.h5", "--set"]
    mismatch = "frame tf0: solenoidBz: is -5.00668, but expect.solenoid_bz is 5.00668"
    assert refusal(*call, "expect.solenoid_bz=5.00668") == f"c.h5: {mismatch}"
    assert "but expect.max_time_bin is 7" in refusal(*call, "expect.max_time_bin=7")
    run(*call[:-1])
    run(*call, "expect.solenoid_bz=-5.00668")
    assert refusal(*call, "expect.solenoid_bz=5.00668") == f"d.h5: {mismatch}"


def test_field_may_be_zero_but_not_nan():
    for field, status in ((0.0, 0), (np.nan, 1)):
        with h5py.File("a.h5", "r+") as file:
            file["frames/tf0"].attrs["solenoidBz"] = field
        done = run("compress", "a.h5", "-o", f"{field}.h5", "--archive", status=status)
    assert "solenoidBz" in done.stderr


def test_rejection_by_derived_words_warns_once():
    with h5py.File("a.h5", "r+") as file:
        for frame in file["frames"].values():
            del frame["clusters/attachment"]
    assert run("compress", "a.h5", "-o", "c.h5", "--lossy").stderr.count("derived from the tracks") == 1
    assert run("compress", "a.h5", "-o", "l.h5", "--lossless").stderr == ""


def declare_clusters(path, count):
    write_frame(path, 0)
    with h5py.File(path, "r+") as file:
        group = file["frames/tf0/clusters"]
        group["nClusters"][0] = count
        for field in FIELDS:
            del group[field]
            group.create_dataset(field, (count,), "u1", chunks=(1 << 20,))


def test_limits_are_refused():
    declare_clusters("huge.h5", 2**30 + 1)
    assert "over the limit of 1073741824" in refusal("compress", "huge.h5", "-o", "c.h5")
    assert "1073741824" in refusal("simulate", "-o", "c.h5", "--clusters", 2**30 + 1)
    message = refusal("compress", "a.h5", "-o", "c.h5", "--set", "execution.memory_limit_gib=0.0001")
    assert message.startswith("a.h5: frame tf0: needs ") and "execution.memory_limit_gib" in message
    Path("long.json").write_text("{}" + " " * 2**24)
    assert refusal("run", "long.json", status=2) == "long.json: is over the limit of 16 MiB"
    assert not Path("c.h5").exists()


@measures_memory
def test_ulimit_is_seen_before_allocating():
    declare_clusters("large.h5", 2**26)
    limit = (resource.RLIMIT_AS, 600 << 20)
    assert "(ulimit -v)" in refusal("compress", "large.h5", "-o", "c.h5", "--threads=2", ulimit=limit)
    run("compress", "a.h5", "-o", "c.h5", "--threads=2", ulimit=limit)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"env": faulty_disk(FAULTY_DISK_FULL="/.c.h5.")}, "No space left"),
        ({"ulimit": (resource.RLIMIT_FSIZE, 100_000)}, "file size limit"),
    ],
)
def test_old_output_survives_a_full_disk(fault, cause):
    run("compress", "a.h5", "-o", "c.h5")
    old = Path("c.h5").read_bytes()
    message = refusal("compress", "a.h5", "-o", "c.h5", "--lossless", "--overwrite", **fault)
    assert message.startswith("c.h5: ") and cause in message
    assert Path("c.h5").read_bytes() == old and names_in(".") == ["a.h5", "c.h5"]


def test_report_that_cannot_be_written_fails_before_any_work():
    assert refusal("compress", "a.h5", "-o", "c.h5", "--report", "a.h5/report.json").startswith("a.h5/report.json: ")
    assert names_in(".") == ["a.h5"]


@pytest.mark.parametrize(("column", "value"), [("time", 2**24), ("attachment", 2**26 - 1)])
def test_an_error_names_the_entry_as_an_ungrouped_file_has_it(column, value):
    run("simulate", "-o", "u.h5", "--clusters", 1000)
    with h5py.File("u.h5", "r+") as file:
        clusters = file["frames/tf0/clusters"]
        del clusters["nClusters"]
        clusters["sector"] = [35] * 10 + [0] * 990
        clusters["row"] = [0] * 1000
        clusters[column][5] = value
    message = refusal("compress", "u.h5", "-o", "c.h5")
    assert f"clusters/{column}: entry 5" in message and str(value) in message
