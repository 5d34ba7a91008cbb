"""O2 reads an archive where it lies: through its copy command, or as a stream."""

import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from edits import change
from faults import faulty_disk
from files import names_in, same_bytes
from o2_files import CTF, sample
from program import PATIENCE, ROOT, TPCZIP, command, environment, read_json, refusal, run

pytestmark = pytest.mark.usefixtures("shared")


def streamed(*words, stdout=subprocess.PIPE, env=None):
    call = command("export", *words, "-o", "-")
    return subprocess.run(
        call, env=environment(env), stdout=stdout, stderr=subprocess.PIPE, timeout=PATIENCE, check=False
    )


@pytest.fixture
def original(made):
    """The path of a sample that takes several writes. Its import is a.h5."""
    shutil.copyfile(made("import", CTF / "ans1-entries.root", "--threads=1"), "a.h5")
    return CTF / "ans1-entries.root"


@pytest.mark.parametrize("name", ["ans1-entries", "embedded", "recovered", "hadd-zstd", "small-frames", "no-tpc"])
def test_stream_is_the_original_and_nothing_else(name):
    run("import", sample(f"{name}.root"), "-o", "a.h5")
    done = streamed("a.h5", "--report=report.json")
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout == Path(f"{name}.root").read_bytes()
    report = read_json("report.json")
    assert (report["job"]["output"], report["files"][0]["bytes"]) == ("-", len(done.stdout))
    assert names_in(".") == sorted(["a.h5", f"{name}.root", "report.json"])


def test_damaged_archive_gives_a_short_stream_and_status_1(original):
    change("a.h5", dataset="frames/tf5/ans", index=99, value=lambda old: old ^ 1)
    done = streamed("a.h5")
    assert done.returncode == 1 and b"damaged" in done.stderr
    assert len(done.stdout) < original.stat().st_size and original.read_bytes().startswith(done.stdout)


def test_stream_that_cannot_be_written_gives_status_1(original):
    reader, writer = os.pipe()
    os.close(reader)
    with Path("/dev/full").open("wb") as full, os.fdopen(writer, "wb") as left:
        for stream in (full, left):
            done = streamed("a.h5", stdout=stream)
            assert done.returncode == 1 and b"standard output: cannot write" in done.stderr


def test_stream_does_not_start_again_after_a_crash(original):
    done = streamed("a.h5", env=faulty_disk(FAULTY_DISK_KILLS="a.h5"))
    assert done.returncode == 1 and done.stdout == b""


def test_only_one_whole_ctf_file_is_streamed_and_not_to_a_terminal(original, made):
    shutil.copy("a.h5", "b.h5")
    for words in (["b.h5"], ["--frames=tf0"], ["--format=buffer"], ["--shard=1/2"]):
        assert "can go to standard output" in refusal("export", "a.h5", *words, "-o", "-", status=2)
    assert "none to restore" in refusal("export", made("simulate", "--clusters", 200, "--seed", 6), "-o", "-")
    with os.fdopen(pty.openpty()[1], "wb") as terminal:
        done = streamed("a.h5", stdout=terminal)
    assert done.returncode == 2 and b"is a terminal" in done.stderr


def fetch_as_o2_does(source):
    """A stand-in for O2's reader, with the guide's command. Gives the exit status, and the path that it would open."""
    guide = (ROOT / "docs/guides/ctf-files.md").read_text()
    (copy_command,) = re.findall(r'--copy-cmd "([^"]+)"', guide)
    Path("fetched").mkdir(exist_ok=True)
    source = Path(source).absolute()
    local = Path("fetched", "copy" + str(source).replace("/", "_")[-60:]).absolute()  # It ends as the source does.
    line = copy_command.replace("?src", str(source)).replace("?dst", str(local))
    places = {"PATH": f"{Path(TPCZIP).parent}:{os.environ['PATH']}"}
    return subprocess.run(line, shell=True, env=environment(places), timeout=PATIENCE, check=False).returncode, local


def test_copy_command_of_the_guide_gives_o2_the_file_or_nothing(original):
    for name in ("a.h5", "o2_ctf_run.root"):
        shutil.copyfile("a.h5", "moved.h5")
        status, local = fetch_as_o2_does(Path("moved.h5").rename(name))
        assert status == 0 and local.suffix == Path(name).suffix and same_bytes(local, original)
        local.unlink()
    change("a.h5", dataset="frames/tf5/ans", index=99, value=lambda old: old ^ 1)
    assert fetch_as_o2_does("a.h5")[0] == 1 and names_in("fetched") == []
