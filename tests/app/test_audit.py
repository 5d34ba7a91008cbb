"""`verify --config`: may a job's inputs be deleted?"""

import json
import shutil
from pathlib import Path

import h5py
import pytest
from files import change, damage, names_in
from program import read_json, refusal, report_of, run

AUDIT = ["verify", "--config", "job.json"]


def run_job(status=0, **keys):
    Path("job.json").write_text(json.dumps({"input": "in", "output": "out/", **keys}))
    run("run", "job.json", status=status)


def causes(**options):
    report = report_of(*AUDIT, status=1, **options)
    assert report["safe"] is False
    return {Path(file["input"]).name: file["cause"] for file in report["files"] if not file["safe"]}


@pytest.fixture
def inputs(one_file):
    Path("in").mkdir()
    for name in ("a.h5", "b.h5"):
        shutil.copy("a.h5", Path("in", name))


@pytest.mark.usefixtures("inputs")
class TestClusterFiles:
    def test_safe_inputs_are_listed_with_what_was_discarded(self):
        change("in/a.h5", "frames/tf0/clusters/qTot", slice(None), lambda values: values * 0 + 60000)
        run_job(frames=["tf0", "tf2"], report="first.json")
        before = {path: path.read_bytes() for path in Path().glob("*/*")}
        report = report_of(*AUDIT)
        assert report["safe"] and [file["safe"] for file in report["files"]] == [True, True]
        discarded = report["files"][0]["discarded"]
        written = read_json("first.json")["frames"][:2]
        assert discarded["frames"] == ["tf1"] and "4 significant bits" in discarded["truncated"][0]
        assert discarded["rejected_clusters"] == sum(frame["clusters"]["rejected"] for frame in written) > 0
        assert discarded["capped_values"] == sum(frame["capped_values"] for frame in written) > 10_000
        assert before == {path: path.read_bytes() for path in Path().glob("*/*")}

    def test_missing_output(self):
        run_job()
        Path("out/b.h5").unlink()
        assert causes() == {"b.h5": "out/b.h5: the output is missing"}
        assert names_in("out") == ["a.h5"]

    def test_missing_and_damaged_frames_are_all_named(self):
        run_job(storage={"encoding": "ans"})
        with h5py.File("out/a.h5", "r+") as file:
            del file["frames/tf0"]
        for frame in ("tf1", "tf2"):
            damage("out/a.h5", f"frames/{frame}/ans")
        lines = causes()["a.h5"].splitlines()
        assert [line.split(": ")[1] for line in lines] == ["frame tf0", "frame tf1", "frame tf2"]
        assert "is missing" in lines[0]

    def test_changed_input_or_settings(self):
        run_job()
        change("in/a.h5", "frames/tf1/clusters/pad", 0, lambda pad: pad + 1)
        assert causes() == {"a.h5": "out/a.h5: was not made from in/a.h5 as that is now"}
        assert "other settings" in run(*AUDIT, "--set", "compression.charge_bits=5", status=1).stderr

    def test_salvaged_output(self):
        damage("in/a.h5", "frames/tf1/clusters/pad")
        run_job(status=1, salvage=True)
        assert causes() == {"a.h5": "out/a.h5: was salvaged from a damaged input, and lacks the frames tf1"}

    def test_data_that_the_format_has_no_place_for(self):
        with h5py.File("in/b.h5", "r+") as file:
            file["frames/tf2/truth"] = [1, 2]
        run_job()
        assert "truth is not part of the format" in causes()["b.h5"]

    def test_frame_of_a_lossier_archive(self):
        run_job(compression={"truncate": False})
        run("compress", "a.h5", "-o", "lossy.h5")
        with h5py.File("out/a.h5", "r+") as file, h5py.File("lossy.h5") as lossy:
            del file["frames/tf1"]
            lossy.copy("frames/tf1", file["frames"])
        assert "frame tf1: against in/a.h5: clusters missing" in causes()["a.h5"]

    def test_ranks_share_the_files(self, mpirun):
        run_job()
        assert sorted(file["rank"] for file in report_of(*AUDIT, launcher=mpirun(2))["files"]) == [0, 1]

    def test_repack(self):
        run("compress", "in", "-o", "first")
        run_job(task="repack", input="first", storage={"encoding": "ans"})
        assert report_of(*AUDIT)["safe"]
        damage("out/b.h5", "frames/tf0/ans")
        assert list(causes()) == ["b.h5"]

    def test_calls_that_checked_archives_still_do(self):
        run_job()
        assert "safe" not in report_of(*AUDIT, "out/a.h5")
        for keys in ({"task": "decompress"}, {}):
            Path("job.json").write_text(json.dumps({"input": "out", "output": "back/", **keys}))
            assert [file["verified"] for file in report_of(*AUDIT)["files"]] == [True, True]

    def test_job_that_cannot_be_audited_says_so(self):
        run_job()
        Path("job.json").write_text(json.dumps({"task": "decompress", "input": "out", "output": "back/"}))
        assert "this is no audit" in run(*AUDIT).stderr

    @pytest.mark.parametrize(
        ("link", "is_safe"),
        [
            (h5py.SoftLink("/extra/values"), True),
            (h5py.SoftLink("/nowhere"), True),
            (h5py.SoftLink("/frames/tf0/clusters/qTot"), False),
            (h5py.ExternalLink("../a.h5", "/frames"), False),
        ],
    )
    def test_link_under_extra_must_go_on_working(self, link, is_safe):
        with h5py.File("in/b.h5", "r+") as file:
            file["extra/values"] = [1, 2]
            file["extra/link"] = link
        run_job()
        if is_safe:
            assert report_of(*AUDIT)["safe"]
        else:
            assert "extra/link is a link to" in causes()["b.h5"]

    def test_input_is_kept_for_an_unsafe_one_that_links_to_it(self):
        with h5py.File("in/b.h5", "r+") as file:
            del file["frames/tf0/clusters/qTot"]
            file["frames/tf0/clusters/qTot"] = h5py.ExternalLink("a.h5", "/frames/tf0/clusters/qTot")
        run_job()
        assert report_of(*AUDIT)["safe"]
        Path("out/b.h5").unlink()
        assert causes()["a.h5"] == "in/b.h5 links to it, and is not safe"

    def test_user_block_and_attributes_of_columns_are_listed_as_discarded(self):
        with h5py.File("a.h5") as source, h5py.File("in/b.h5", "w", userblock_size=512) as file:
            source.copy("frames", file)
            file["frames/tf0/clusters/qTot"].attrs["gain"] = 2
        run_job()
        other = next(file for file in report_of(*AUDIT)["files"] if file["input"] == "in/b.h5")["discarded"]["other"]
        assert {"the HDF5 user block", "the attributes of clusters/qTot (gain)"} <= set(other)

    def test_dry_run_gives_no_verdict(self):
        run_job()
        assert "dry_run" in refusal(*AUDIT, "--dry-run", status=2)


@pytest.mark.parametrize("name", ["ctf/ans1-entries.root", "golden/nominal-m7.o2bin"])
def test_import(shared, name):
    run_job(task="import", input=str(shared / name), output="c.h5", storage={"encoding": "ans"})
    assert report_of(*AUDIT)["files"][0]["discarded"]["other"] == []
    damage("c.h5", "ctf/rest/0" if name.endswith(".root") else "frames/tf0/ans")
    assert "c.h5: " in causes()[Path(name).name]


@pytest.mark.usefixtures("one_file")
def test_import_of_a_cluster_buffer():
    run("export", "a.h5", "--frames=tf0", "-o", "a.o2bin")
    run_job(task="import", input="a.o2bin", output="c.h5", expect={"solenoid_bz": 5, "max_time_bin": 0})
    assert report_of(*AUDIT)["safe"]
    change("c.h5", "frames/tf0/clusters/pad", 5, lambda pad: pad + 1)
    assert "the values differ" in causes()["a.o2bin"]


def test_import_that_cannot_restore_its_file(shared):
    run_job(task="import", input=str(shared / "ctf/ans1-entries.root"), output="c.h5")
    with h5py.File("c.h5", "r+") as file:
        del file["ctf"]
    assert "cannot restore" in causes()["ans1-entries.root"]


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("archives", [["out"], ["out/*.h5"], ["out/**/*.h5", "--input-root=out"]])
def test_verify_names_each_missing_file_and_frame(archives):
    run("compress", "in/a.h5", "-o", "out/", "--frames", "tf0")
    assert run("verify", *archives, "--against", "in", status=1).stderr.splitlines() == [
        "tpczip: error: out/a.h5: frame tf1: is missing, but in/a.h5 has it",
        "tpczip: error: out/a.h5: frame tf2: is missing, but in/a.h5 has it",
        "tpczip: error: out/b.h5: is missing, but in/b.h5 exists",
    ]
    run("verify", "out/a.h5", "--against", "in", "--frames", "tf0")
