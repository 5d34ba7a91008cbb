"""`audit`: may a job's inputs be deleted?"""

import fcntl
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from edits import change, copies, damage, edit
from files import N, names_in
from program import errors, read_json, refusal, report_of, run, write_job

AUDIT = ["audit", "job.json"]
VERIFY = ["verify", "--config", "job.json"]
LOSSY = {"truncate": True, "rejection": "A"}


def run_job(status=0, **keys):
    write_job(**{"input": "in", "output": "out/", **keys})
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
        run_job(compression=LOSSY, report="first.json")
        before = {path: path.read_bytes() for path in Path().glob("*/*")}
        report = report_of(*AUDIT)
        assert report["safe"] and [file["safe"] for file in report["files"]] == [True, True]
        discarded = report["files"][0]["discarded"]
        written = read_json("first.json")["frames"][:3]
        others = ["the order of the clusters within a row", "the tracker's tracks and attachment words"]
        assert discarded["other"] == others
        assert "4 significant bits" in discarded["truncated"][0]
        assert discarded["rejected_clusters"] == sum(frame["clusters"]["rejected"] for frame in written) > 0
        assert discarded["capped_values"] == sum(frame["capped_values"] for frame in written) > N / 2
        assert before == {path: path.read_bytes() for path in Path().glob("*/*")}

    def test_missing_and_damaged_frames_are_all_named(self):
        run_job(storage={"encoding": "ans"})
        edit("out/a.h5", {"frames/tf0": None})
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

    def test_frame_of_a_lossier_archive(self):
        run_job(compression={"rejection": "A"})
        run("compress", "a.h5", "-o", "lossy.h5", "--lossy")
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

    @pytest.mark.parametrize("call", [AUDIT, VERIFY])
    def test_job_that_has_archived_nothing_never_passes(self, call, archive):
        for keys in ({"task": "repack", "against": "a.h5"}, {}):
            write_job(input="c.h5", output="out/", **keys)
            assert "the output is missing" in run(*call, status=1).stderr
        for task in ("decompress", "verify"):
            write_job(input="c.h5", output="out/", task=task)
            assert "audit: takes a job of compress, import, repack or skim" in run(*call, status=2).stderr

    def test_verify_of_a_job_is_its_audit_and_a_dry_run_gives_no_verdict(self):
        run_job()
        assert report_of(*VERIFY)["safe"]
        assert "safe" not in report_of(*VERIFY, "out/a.h5")
        assert "dry_run" in refusal(*AUDIT, "--dry-run", status=2)

    def test_report_of_the_job_is_kept(self):
        run_job(report="own.json")
        own = Path("own.json").read_bytes()
        for call in (AUDIT, VERIFY, [*VERIFY, "out/a.h5"], ["run", "job.json", "--set=audit=true"]):
            run(*call)
        assert "the job's own report" in refusal(*AUDIT, "--report", "./own.json", status=2)
        assert Path("own.json").read_bytes() == own
        run_job(audit=True, report="verdict.json")
        assert read_json("verdict.json")["safe"]

    def test_frames_that_were_not_selected(self):
        run_job(frames=["tf1"])
        assert causes()["a.h5"] == "in/a.h5: has 2 frames that the job did not select: tf0, tf2"

    def test_references_are_named(self):
        with h5py.File("in/b.h5", "r+") as file:
            frame = file["frames/tf1"]
            frame.attrs["pair"] = np.array([(7, frame.ref)], [("n", "i4"), ("to", h5py.ref_dtype)])
            file.create_dataset("extra/pointers", data=[frame.ref], dtype=h5py.ref_dtype)
        run_job(drop_unplaced=True)
        assert [line.split(": holds references")[0] for line in causes()["b.h5"].splitlines()] == [
            "in/b.h5: extra/pointers",
            "in/b.h5: frame tf1: the attribute pair",
        ]

    def test_what_a_repack_drops_is_named(self):
        run("compress", "in", "-o", "first", "--encoding=columns")
        notes = {f"{owner}@note": 1 for owner in ("/", "frames", "frames/tf1", "frames/tf1/qTotU")}
        edit("first/b.h5", {**notes, "ctf/notes": [1]})
        run_job(task="repack", input="first", drop_unplaced=True, storage={"encoding": "ans"})
        assert causes()["b.h5"].splitlines() == [
            "first/b.h5: the attribute note: is not in the output; the attribute note of frames: is not in the output; "
            "ctf is not part of the format, and not in the output",
            "first/b.h5: frame tf1: the attribute note: is not in the output; "
            "the attribute note of qTotU: is not in the output",
        ]

    @pytest.mark.parametrize("fault", ["lock", "missing source", "shard"])
    def test_input_is_kept_for_one_that_may_need_it(self, fault):
        run_job()
        with h5py.File("in/m.h5", "w") as file:
            layout = h5py.VirtualLayout((2, N), "u2")
            for index, source in enumerate(["absent.h5" if fault == "missing source" else "a.h5", "a.h5"]):
                layout[index] = h5py.VirtualSource(source, "frames/tf0/clusters/qTot", (N,))
            file.create_virtual_dataset("extra/charges", layout)
        if fault == "shard":
            logs = "".join(run(*AUDIT, f"--shard={index}/3", status=None).stderr for index in range(3))
            assert "in/a.h5: is not safe to delete: in/m.h5 links to it, and is in another shard" in logs
            return
        with Path("in/m.h5").open("r+b") as writer:
            fcntl.flock(writer, fcntl.LOCK_EX if fault == "lock" else fcntl.LOCK_SH)
            assert causes()["a.h5"].startswith("in/m.h5 has links that cannot be read")

    def test_pattern_follows_links_to_folders(self):
        Path("top/run").mkdir(parents=True)
        shutil.copy("a.h5", "top/run")
        for name, target in {"b": "../in", "latest": "run", "run/loop": ".."}.items():
            Path("top", name).symlink_to(target)
        run_job(input="top/**/*.h5", input_root="top")
        assert {file["output"] for file in report_of(*AUDIT)["files"]} == {"out/run/a.h5", "out/b/a.h5", "out/b/b.h5"}
        Path("in").rename("unmounted")
        for pattern in ("top/**/*.h5", "top/[br]*/a.h5"):
            run_job(input=pattern, input_root="top", status=1)
            assert [cause.split(": ")[0] for cause in causes().values()] == [f"top/b/{Path(pattern).name}"]

    def test_link_under_extra_must_go_on_working(self):
        links = [h5py.SoftLink(target) for target in ("/extra/values", "/nowhere", "/frames/tf0/clusters/qTot")]
        links += [h5py.ExternalLink("../a.h5", "/frames"), h5py.ExternalLink("unmounted.h5", "/x")]
        run_job(input=copies("a.h5", [{"extra/values": [1, 2], "extra/link": link} for link in links]))
        found = causes()
        assert list(found) == ["2.h5", "3.h5", "4.h5"]
        assert all("extra/link is a link to" in cause for cause in found.values())

    def test_missing_output_makes_its_input_unsafe_and_what_that_links_to(self):
        edit("in/b.h5", {"frames/tf0/clusters/qTot": h5py.ExternalLink("a.h5", "/frames/tf0/clusters/qTot")})
        run_job()
        assert report_of(*AUDIT)["safe"]
        Path("out/b.h5").unlink()
        assert causes() == {"a.h5": "in/b.h5 links to it, and is not safe", "b.h5": "out/b.h5: the output is missing"}
        assert names_in("out") == ["a.h5"]

    def test_all_that_has_no_place_is_named(self):
        with h5py.File("a.h5") as source, h5py.File("in/b.h5", "w", userblock_size=512) as file:
            source.copy("frames", file)
            file["frames/tf0/clusters/qTot"].attrs["gain"] = 2
            file["frames/tf0"].attrs["solenoidBz"] = 5.0123456789012
            file["frames/tf1"].attrs["solenoidBz"] = -5.0066791
            file["frames/tf2/truth"] = [1, 2]
            file["frames/tf2"].id.set_comment(b".", b"a comment")
        Path("in/b.h5").write_bytes(b"MATLAB" + Path("in/b.h5").read_bytes()[6:] + b"more")
        run_job(drop_unplaced=True)
        cause = causes()["b.h5"]
        for name in ("user block", "the 4 bytes after", "gain of clusters/qTot", "solenoidBz", "tf2: the comment"):
            assert name in cause
        assert "truth is not part of the format" in cause and "tf1" not in cause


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


def test_import_of_some_frames(shared):
    run_job(task="import", input=str(shared / "ctf/ans1-entries.root"), output="c.h5", frames=["tf0"])
    assert "that the job did not select: tf1" in causes()["ans1-entries.root"]


def test_repack_of_an_import(shared):
    run("import", shared / "ctf/ans1.root", "-o", "c.h5")
    run_job(task="repack", input="c.h5", output="r.h5", overwrite=True, drop_unplaced=True)
    assert report_of(*AUDIT)["safe"]
    edit("c.h5", {"ctf/notes": [1]})
    run("run", "job.json")
    assert causes() == {"c.h5": "c.h5: ctf/notes: is not in the output"}


def test_import_that_cannot_restore_its_file(shared):
    run_job(task="import", input=str(shared / "ctf/ans1-entries.root"), output="c.h5")
    edit("c.h5", {"ctf": None})
    assert "cannot restore" in causes()["ans1-entries.root"]


@pytest.mark.usefixtures("inputs")
def test_verify_names_each_missing_file_and_frame():
    run("compress", "in/a.h5", "-o", "out/", "--frames", "tf0")
    for archives in (["out"], ["out/*.h5"], ["out/**/*.h5", "--input-root=out"]):
        assert errors("verify", *archives, "--against", "in") == [
            "out/a.h5: frame tf1: is missing, but in/a.h5 has it",
            "out/a.h5: frame tf2: is missing, but in/a.h5 has it",
            "out/b.h5: is missing, but in/b.h5 exists",
        ]
    run("verify", "out/a.h5", "--against", "in", "--frames", "tf0")
