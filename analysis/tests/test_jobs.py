import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest
import tpczip
from conftest import CHECKOUT
from helpers import plain_clusters, python
from odd_files import records
from tpczip._keywords import in_keywords

CONDITIONS = {"solenoid_bz": -5.00668, "max_time_bin": 1000}


@pytest.fixture(autouse=True)
def in_scratch_folder(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def first_frame(path):
    return tpczip.open(path)["tf0"]


@pytest.mark.parametrize("table", [dict, pandas.DataFrame, tpczip.Clusters])
def test_arrays_come_back_exactly(arrays, table, capsys):
    report = tpczip.compress(table(arrays), "out.h5", lossless=True, archive=True, **CONDITIONS)
    assert [path.name for path in Path().iterdir()] == ["out.h5"]
    assert (report["status"], report["files"][0]["verified"]) == ("done", True)
    assert report["frames"][0]["clusters"]["input"] == 10_000
    assert "/proc" not in capsys.readouterr().out and report["files"][0]["input"] == "arrays"
    assert records(first_frame("out.h5").clusters()) == records(arrays)


def test_a_table_in_physical_units_says_so(files):
    clusters = first_frame(files["original"]).clusters()
    with pytest.raises(tpczip.Error, match=r"is not a whole number; .* physical=True"):
        tpczip.compress(clusters.to_pandas(), "out.h5", **CONDITIONS)
    tpczip.compress(clusters.to_pandas(), "out.h5", lossless=True, physical=True, **CONDITIONS)
    assert records(first_frame("out.h5").clusters()) == records(clusters)


def test_a_selection_of_clusters_brings_its_field_and_its_tracks(files):
    frame = first_frame(files["lossless"])
    clusters, tracks = frame.clusters(), frame.tracks()
    chosen = np.random.default_rng(1).permutation(np.flatnonzero(clusters["track"] % 2 == 1))
    tpczip.compress(clusters[chosen], "out.h5", lossless=True)
    again = first_frame("out.h5")
    assert [again.header[name] for name in ("solenoidBz", "maxTimeBin")] == [
        frame.header[name] for name in ("solenoidBz", "maxTimeBin")
    ]
    assert records(again.clusters()) == records(clusters[chosen])
    pandas.testing.assert_frame_equal(again.tracks().to_pandas(), tracks[1::2].to_pandas())


@pytest.mark.parametrize(
    ("keywords", "settings"),
    [
        ({}, (False, "none")),
        ({"archive": True}, (False, "none")),
        ({"lossless": True}, (False, "none")),
        ({"lossless": False}, (True, "A")),
        ({"lossless": False, "rejection": "none"}, (True, "none")),
        ({"charge_bits": 5}, (True, "none")),
        ({"reject_qpt_b5": 10}, (False, "A")),
    ],
)
def test_only_keywords_ask_for_a_loss(files, keywords, settings):
    compression = tpczip.compress(files["original"], "out.h5", **keywords)["job"]["compression"]
    assert (compression["truncate"], compression["rejection"]) == settings


def test_keyword_without_effect_is_named(files):
    with pytest.warns(UserWarning, match="charge_bits: has no effect"):
        tpczip.compress(files["original"], "out.h5", lossless=True, charge_bits=5)


def test_keywords_give_the_file_that_the_command_does(run, files):
    flags = ["--set=compression.charge_bits=6", "--set=compression.sort_order=pad", "--archive", "--frames=tf1"]
    run("compress", files["original"], "-o", "command.h5", *flags)
    tpczip.compress(
        files["original"], "call.h5", archive=True, charge_bits=np.int8(6), sort_order="pad", frames=["tf1"]
    )
    assert Path("call.h5").read_bytes() == Path("command.h5").read_bytes()


def test_decompress_filters_and_verify_compares(files):
    report = tpczip.decompress(files["lossless"], "out.h5", sectors=range(3), quiet=True)
    assert report["frames"][0]["clusters"]["filtered"] > 0
    assert records(first_frame("out.h5").clusters()) == records(first_frame(files["original"]).clusters(range(3)))
    assert len(tpczip.verify([files["ans"], files["columns"]])["files"]) == 2
    assert tpczip.verify(files["ans"], against=files["original"])["status"] == "done"
    with pytest.raises(tpczip.Error, match="tf0"):
        tpczip.verify(files["ans"], against="out.h5")


def test_run_takes_a_dict_or_a_job_file_and_returns_the_report_that_it_writes(files, tmp_path):
    job = {"input": str(files["original"]), "output": "out.h5", "report": "report.json"}
    report = tpczip.run(job)
    assert report["frames"] == json.loads(Path("report.json").read_text())["frames"]
    assert tpczip.run(job)["files"][0]["status"] == "skipped"
    (tmp_path / "jobs").mkdir()
    Path("jobs/job.json").write_text(json.dumps(job))
    assert tpczip.run("jobs/job.json")["files"][0]["output"].endswith("jobs/out.h5")


def test_a_failed_job_has_its_report_in_the_error(files):
    Path("bad.h5").write_text("no HDF5")
    with pytest.raises(tpczip.Error, match=r"bad\.h5") as caught:
        tpczip.compress([files["original"], "bad.h5"], "out/")
    statuses = {Path(file["input"]).name: file["status"] for file in caught.value.report["files"]}
    assert statuses == {"original.h5": "done", "bad.h5": "failed"}


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("in.h5", {"charge_bit": 5}, 'did you mean "charge_bits"'),
        ("in.h5", {"charge_bits": 17}, r"^charge_bits: .*16"),
        ("in.h5", {"charge_bits": object()}, "cannot be the value of a setting"),
        ("in.h5", {"lossless": True, "rejection": "A"}, "contradicts lossless=True"),
        ("in.h5", {"solenoid_bz": 2}, "solenoid"),
        ("in.h5", {"physical": True}, "physical: is for arrays"),
        ("absent.h5", {}, r"absent\.h5"),
        (plain_clusters(1), {}, "arrays need solenoid_bz"),
        (plain_clusters(1, row=[152]), CONDITIONS, "row: has the value 152"),
        (plain_clusters(1), {"rejection": "B", **CONDITIONS}, "^arrays: frame tf0: "),
        (7, CONDITIONS, "is not a table"),
    ],
)
def test_a_wrong_call_names_its_cause_and_writes_nothing(files, source, options, message):
    shutil.copy(files["original"], "in.h5")
    with pytest.raises(tpczip.Error, match=message):
        tpczip.compress(source, "out.h5", **options)
    assert [path.name for path in Path().iterdir()] == ["in.h5"]


def test_other_arrays_do_not_replace_an_output_unasked():
    tpczip.compress(plain_clusters(1), "out.h5", **CONDITIONS)
    assert tpczip.compress(plain_clusters(1), "out.h5", **CONDITIONS)["files"][0]["status"] == "skipped"
    with pytest.raises(tpczip.Error, match='overwrite="stale" or overwrite=True') as caught:
        tpczip.compress(plain_clusters(2), "out.h5", **CONDITIONS)
    assert "overwrite=True" in caught.value.report["files"][0]["error"]
    tpczip.compress(plain_clusters(2), "out.h5", overwrite=True, **CONDITIONS)
    assert len(first_frame("out.h5").clusters()) == 2


def test_no_message_of_the_libraries_names_a_flag_in_python():
    sources = "".join(path.read_text() for part in ("io", "jobs") for path in (CHECKOUT / part).rglob("*.cpp"))
    sources = re.sub("`tpczip repack .*?`", "", sources)  # A whole command, which Python has no function for.
    messages = [f" {text}" for text in re.findall(r'"(.*?)"', sources) if re.search(r"(^|[ (])--[a-z]", text)]
    assert len(messages) > 20 and [text for text in messages if "--" in in_keywords(text, "")] == []
    assert in_keywords("o2.h5: o2.variant", "o2.h5") == "o2.h5: o2_variant"


@pytest.mark.parametrize("interrupt", [os.kill, os.killpg], ids=["notebook", "terminal"])
def test_long_work_shows_progress_and_an_interrupt_leaves_no_process_or_file(interrupt):
    job = {"task": "simulate", "output": "out.h5", "simulation": {"frames": 2000, "clusters": 50_000}}
    script = f"signal.signal(signal.SIGINT, signal.default_int_handler); tpczip.run({job})"
    with python(script, stderr=subprocess.PIPE, start_new_session=True) as process:
        progress = process.stderr.readline()
        interrupt(process.pid, signal.SIGINT)
        assert process.communicate(timeout=30)[1].endswith("KeyboardInterrupt\n")
    assert "%, 0 of 1 file" in progress
    assert not list(Path().iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
