"""Stale outputs, salvage, and inputs that kill the process."""

import shutil
import signal
from pathlib import Path

import h5py
import pytest
from edits import change, damage, edit
from faults import faulty_disk
from files import frame_names, missing_frames, names_in, read
from program import refusal, report_of, run, statuses

JOB = ["compress", "in", "-o", "out"]


@pytest.mark.usefixtures("many_files")
def test_stale_outputs_alone_are_written_anew():
    run(*JOB)
    change("in/2.h5", "frames/tf0/clusters/pad", 0, lambda pad: pad + 1)
    assert statuses(report_of(*JOB, "--overwrite-stale")) == ["skipped"] * 2 + ["done"] + ["skipped"] * 4
    lossy = [*JOB, "--lossy", "--set", "overwrite=stale"]
    assert statuses(report_of(*lossy)) == ["done"] * 7
    assert statuses(report_of(*lossy)) == ["skipped"] * 7
    run("verify", "out", "--against", "in")
    Path("out/0.h5").write_text("notes")
    assert "cannot be read as an output" in refusal(*lossy, "-q")


@pytest.mark.usefixtures("one_file")
class TestSalvage:
    def test_compress(self):
        with h5py.File("a.h5", "r+") as file:
            file.create_dataset("frames/tf2/extra/x", data=range(99), fletcher32=True)
        damage("a.h5", "frames/tf0/clusters/pad")
        damage("a.h5", "frames/tf2/extra/x")
        words = ["compress", "a.h5", "-o", "c.h5", "--salvage"]
        assert report_of(*words, status=1)["files"][0]["missing_frames"] == ["tf0", "tf2"]
        assert (frame_names("c.h5"), missing_frames("c.h5")) == (["tf1"], ["tf0", "tf2"])
        assert "salvaged" in refusal(*words)
        assert "lacks the frames tf0, tf2" in run("decompress", "c.h5", "-o", "d.h5").stderr
        assert missing_frames("d.h5") == ["tf0", "tf2"]

    def test_repack_and_export(self):
        run("compress", "a.h5", "-o", "c.h5", "--lossy", "--set", "compression.model=o2")
        damage("c.h5", "frames/tf1/qTotU")
        run("repack", "c.h5", "-o", "r.h5", "--archive", "--salvage", status=1)
        assert (frame_names("r.h5"), missing_frames("r.h5")) == (["tf0", "tf2"], ["tf1"])
        for _ in range(2):
            (file,) = report_of("export", "c.h5", "-o", "out/", "--salvage", status=1)["files"]
            assert file["missing_frames"] == ["tf1"] and names_in("out") == ["c.tf0.o2bin", "c.tf2.o2bin"]

    def test_whole_output_is_not_replaced_as_stale(self, archive):
        damage("a.h5", "frames/tf0/clusters/pad")
        run("compress", "a.h5", "-o", "c.h5", "--salvage", "--overwrite-stale", status=1)
        assert frame_names("c.h5") == ["tf0", "tf1", "tf2"]

    @pytest.mark.parametrize("task", ["decompress", "repack"])
    @pytest.mark.parametrize(("dataset", "cause"), [("frames/tf1/qTotU", "would lack (tf1)"), ("extra/x", "is whole")])
    def test_output_of_a_salvaged_archive_does_not_replace_a_whole_one(self, task, dataset, cause):
        edit("a.h5", {"extra/x": range(99)})
        run("compress", "a.h5", "-o", "c.h5", "--encoding=columns")
        job = [task, "c.h5", "-o", "d.h5", "--overwrite-stale"]
        run(*job)
        whole = Path("d.h5").read_bytes()
        damage("c.h5", dataset)
        run("repack", "c.h5", "-o", "less.h5", "--salvage", status=1)
        Path("less.h5").replace("c.h5")
        assert cause in run(*job, status=1).stderr
        assert Path("d.h5").read_bytes() == whole
        run(*job, "--overwrite")
        run(*job, "--set=storage.encoding=ans", "--set=decompression.qtot_cut=5")

    def test_salvage_is_not_replaced_by_a_smaller_one(self):
        job = ["compress", "a.h5", "-o", "c.h5", "--salvage", "--overwrite-stale"]
        for frame in ("tf0", "tf1"):
            damage("a.h5", f"frames/{frame}/clusters/pad")
            run(*job, status=1)
            assert frame_names("c.h5") == ["tf1", "tf2"]


@pytest.mark.usefixtures("one_file")
def test_stale_output_is_replaced_by_more_frames_but_not_by_fewer():
    job = ["compress", "a.h5", "-o", "c.h5", "--overwrite-stale"]
    run(*job, "--frames=tf0")
    run(*job)
    for flags in ([], ["--dry-run"]):
        assert "has 2 frames that the new output would lack (tf1, ...)" in refusal(*job, "--frames=tf0", *flags)
    assert frame_names("c.h5") == ["tf0", "tf1", "tf2"]


def test_import_salvages_a_ctf_file(shared):
    shutil.copyfile(shared / "ctf/ans1-entries.root", "a.root")
    run("import", "a.root", "-o", "whole.h5", "--encoding=columns")
    payload_of_row_counts = int(read("whole.h5", "frames/tf0/ctf")[1 + 22 * 20])
    with Path("a.root").open("r+b") as file:
        file.seek(payload_of_row_counts)
        file.write(b"\xff" * 64)
    run("import", "a.root", "-o", "c.h5", "--salvage", status=1)
    assert (frame_names("c.h5"), missing_frames("c.h5")) == (frame_names("whole.h5")[1:], ["tf0"])
    damage("whole.h5", "frames/tf0/qTotU")
    assert "only be restored whole" in run("export", "whole.h5", "-o", "b.root", "--salvage", status=1).stderr
    assert not Path("b.root").exists()


@pytest.mark.usefixtures("many_files")
class TestCrashes:
    @staticmethod
    def killing(path, how):
        faults = faulty_disk(FAULTY_DISK_KILLS=path, FAULTY_DISK_SIGNAL=str(int(how)))
        return {**faults, "ASAN_OPTIONS": faults["ASAN_OPTIONS"] + ":handle_segv=0:handle_sigfpe=0"}

    @pytest.mark.parametrize("how", [signal.SIGSEGV, signal.SIGFPE, signal.SIGKILL])
    def test_file_that_kills_the_process_fails_alone(self, how):
        report = report_of(*JOB, env=self.killing("in/3.h5", how), status=1)
        assert statuses(report) == ["done"] * 3 + ["failed"] + ["done"] * 3
        assert report["files"][3]["error"].startswith("in/3.h5: killed the process")
        assert "3.h5" not in " ".join(path.name for path in Path("out").iterdir())
        assert statuses(report_of(*JOB, "--overwrite", env=self.killing("in/", how), status=1)) == ["failed"] * 7
        assert statuses(report_of(*JOB)) == ["skipped"] * 3 + ["done"] + ["skipped"] * 3

    def test_other_ranks_go_on(self, mpirun):
        run(*JOB)
        report = report_of("verify", "out", env=self.killing("out/5.h5", signal.SIGSEGV), launcher=mpirun(2), status=1)
        assert statuses(report) == ["done"] * 5 + ["failed", "done"]
