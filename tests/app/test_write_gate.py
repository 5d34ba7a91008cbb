"""Nothing that a job reads is replaced, nor a file of another kind."""

import os
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
from files import names_in
from program import read_json, refusal, run

pytestmark = pytest.mark.usefixtures("one_file")


def assert_kept(path, *words, status, cause):
    before = Path(path).read_bytes()
    assert cause in refusal(*words, status=status)
    assert Path(path).read_bytes() == before


def test_report_replaces_only_a_report():
    for name in ("x.h5", "y.h5"):
        run("compress", "a.h5", "-o", name)
    Path("notes.txt").write_text("notes")
    Path("job.json").write_text('{"input": "a.h5"}')
    for path in ("x.h5", "notes.txt", "job.json"):
        assert_kept(path, "verify", "--overwrite", "--report", path, "y.h5", status=2, cause="is not a report")
    Path("empty.json").touch()
    for _ in range(2):
        run("verify", "y.h5", "--report", "empty.json")
        assert read_json("empty.json")["status"] == "done"


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_input_is_known_under_any_name(link):
    link("a.h5", "twin.h5")
    assert_kept("a.h5", "compress", "a.h5", "-o", "twin.h5", "--overwrite", status=2, cause="would replace the input")
    assert_kept("a.h5", "compress", "twin.h5", "-o", "c.h5", "--report", "a.h5", status=2, cause="would replace")


def test_input_is_known_through_a_bind_mount():
    for folder in ("in", "out"):
        Path(folder).mkdir()
    run("compress", "a.h5", "-o", "in/c.h5")
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind in out && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], check=False).returncode != 0:
        pytest.skip("cannot make a bind mount")
    assert "would replace the input" in refusal("repack", "in", "-o", "out", "--overwrite", status=2, launcher=mounted)


def test_output_of_one_input_never_replaces_what_another_links_to():
    run("compress", "a.h5", "-o", "out/a.h5")
    shutil.copy("a.h5", "b.h5")
    with h5py.File("b.h5", "r+") as file:
        file["extra/earlier"] = h5py.ExternalLink("out/a.h5", "/frames")
    for flag in ("--overwrite", "--overwrite-stale"):
        assert_kept("out/a.h5", "compress", "a.h5", "b.h5", "-o", "out", flag, status=2, cause="b.h5 links to")


def test_output_replaces_its_own_kind_and_wreckage_alone():
    run("compress", "a.h5", "-o", "c.h5")
    shutil.copy("a.h5", "clusters.h5")
    with h5py.File("foreign.h5", "w") as file:
        file["x"] = 1
    Path("ctf.h5").write_bytes(b"root" + bytes(100))
    Path("job.h5").write_text("{}")
    for path in ("clusters.h5", "foreign.h5", "ctf.h5", "job.h5"):
        assert_kept(path, "compress", "a.h5", "-o", path, "--overwrite", status=1, cause="never replaced by")
    shutil.copy("c.h5", "archive.h5")
    for words in (["decompress", "c.h5"], ["simulate"], ["export", "a.h5", "--frames=tf0"]):
        assert_kept("archive.h5", *words, "-o", "archive.h5", "--overwrite", status=1, cause="is a compressed file")
    Path("cut.h5").write_bytes(Path("c.h5").read_bytes()[:500])
    run("compress", "a.h5", "-o", "cut.h5", "--overwrite")
    run("verify", "cut.h5", "--against", "a.h5")


def test_buffers_that_would_collide_are_refused_before_any_work():
    run("simulate", "-o", "a.tf0.h5", "--clusters=100")
    assert "a.tf0.o2bin" in refusal("export", "a.h5", "a.tf0.h5", "-o", "out", "--overwrite", status=2)
    assert names_in("out") == []


@pytest.mark.parametrize("name", ["-", "file:///x/c.h5", "FILE:/x/c.h5", "root://host//c.h5", "${PLACE}/c.h5"])
def test_url_or_dash_is_not_taken_for_a_path(name):
    before = names_in(".")
    for words in (["a.h5", "-o", name], ["a.h5", "-o", "c.h5", "--report", name], [name, "-o", "c.h5"]):
        message = refusal("compress", *words, status=2, env={"PLACE": "s3://bucket"})
        assert "is not a path" in message if name == "-" else "is a URL" in message
    assert names_in(".") == before


def test_names_that_only_look_like_those_are_paths():
    for name in ("./-", "run:1/c.h5"):
        run("compress", "a.h5", "-o", name)
        assert Path(name).is_file()
