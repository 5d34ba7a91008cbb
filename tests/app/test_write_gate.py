"""A job replaces nothing that it reads, through links too, nor a file of another kind, and exposes none of it."""

import os
import shutil
import stat
import subprocess
from functools import partial
from pathlib import Path

import h5py
import pytest
from edits import copies, edit, increment
from faults import hanging_at
from files import names_in
from flags import IN_PARTS
from program import read_json, refusal, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("archive")
PAD = "frames/tf0/clusters/pad"


def assert_kept(path, *words, status, cause):
    before = Path(path).read_bytes()
    assert cause in refusal(*words, status=status)
    assert Path(path).read_bytes() == before


def test_report_replaces_only_a_report():
    shutil.copy("c.h5", "x.h5")
    Path("notes.txt").write_text("notes")
    Path("job.json").write_text('{"input": "a.h5"}')
    for path in ("x.h5", "notes.txt", "job.json"):
        assert_kept(path, "verify", "--overwrite", "--report", path, "c.h5", status=2, cause="is not a report")
    Path("empty.json").touch()
    for _ in range(2):
        run("verify", "c.h5", "--report", "empty.json")
        assert read_json("empty.json")["status"] == "done"


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_input_is_known_under_any_name(link):
    link("a.h5", "twin.h5")
    assert_kept("a.h5", "compress", "a.h5", "-o", "twin.h5", "--overwrite", status=2, cause="would replace the input")
    assert_kept("a.h5", "compress", "twin.h5", "-o", "d.h5", "--report", "a.h5", status=2, cause="would replace")
    Path("here").symlink_to(".")
    assert_kept("a.h5", "compress", "twin.h5", "-o", "here/a.h5", "--overwrite", status=2, cause="would replace")


def test_input_is_known_through_a_bind_mount():
    for folder in ("in", "out"):
        Path(folder).mkdir()
    shutil.copy("c.h5", "in")
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind in out && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], check=False).returncode != 0:
        pytest.skip("cannot make a bind mount")
    assert "would replace the input" in refusal("repack", "in", "-o", "out", "--overwrite", status=2, launcher=mounted)


def test_output_of_one_input_never_replaces_what_another_links_to():
    run("compress", "a.h5", "-o", "out/a.h5")
    shutil.copy("a.h5", "b.h5")
    edit("b.h5", {"extra/earlier": h5py.ExternalLink("out/a.h5", "/frames")})
    for flag in ("--overwrite", "--overwrite-stale"):
        assert_kept("out/a.h5", "compress", "a.h5", "b.h5", "-o", "out", flag, status=2, cause="b.h5 links to")


def test_output_replaces_its_own_kind_and_wreckage_alone():
    shutil.copy("a.h5", "clusters.h5")
    with h5py.File("foreign.h5", "w") as file:
        file["x"] = 1
    Path("ctf.h5").write_bytes(b"root" + bytes(100))
    Path("job.h5").write_text("{}")
    for path, kind in {"clusters.h5": "cluster", "foreign.h5": "HDF5", "ctf.h5": "ROOT", "job.h5": "JSON"}.items():
        cause = f"{kind} file, which is never replaced by"
        assert_kept(path, "compress", "a.h5", "-o", path, "--overwrite", status=1, cause=cause)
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
    for words in (["a.h5", "-o", name], ["a.h5", "-o", "d.h5", "--report", name], [name, "-o", "d.h5"]):
        message = refusal("compress", *words, status=2, env={"PLACE": "s3://bucket"})
        assert "is not a path" in message if name == "-" else "is a URL" in message
    assert names_in(".") == before


def test_names_that_only_look_like_those_are_paths():
    for name in ("./-", "run:1/c.h5"):
        run("compress", "a.h5", "-o", name)
        assert Path(name).is_file()


def link_frames():
    with h5py.File("linked.h5", "w") as file:
        file["frames/tf0"] = h5py.ExternalLink("a.h5", "frames/tf0")


def make_pads_virtual():
    shutil.copy("a.h5", "linked.h5")
    with h5py.File("linked.h5", "r+") as file:
        pads = file[PAD][...]
        del file[PAD]
        layout = h5py.VirtualLayout(pads.shape, pads.dtype)
        layout[:] = h5py.VirtualSource("a.h5", PAD, pads.shape)
        file.create_virtual_dataset(PAD, layout)


@pytest.mark.parametrize("make", [link_frames, make_pads_virtual])
def test_linked_file_is_never_replaced_and_an_output_is_done_only_while_that_is_unchanged(make):
    make()
    assert_kept("a.h5", "compress", "linked.h5", "-o", "a.h5", "--overwrite", status=2, cause="would replace")
    job = ["compress", "linked.h5", "-o", "l.h5"]
    assert statuses(report_of(*job)) == ["done"]
    assert statuses(report_of(*job)) == ["skipped"]
    increment("a.h5", PAD)
    assert "links to has changed" in refusal(*job, status=1)


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_each_command_keeps_to_the_inputs_readers(usual_umask):
    modes = {0o600: 0o600, 0o640: 0o640, 0o604: 0o600, 0o666: 0o644}
    copies("a.h5", [partial(os.chmod, mode=given) for given in modes])
    run("compress", "in", "-o", "c/", "--frames=tf0")
    run("repack", "c", "-o", "r/", "--archive")
    run("decompress", "r", "-o", "d/")
    run("export", "d", "-o", "e/")
    run("import", "e", "-o", "i/", "--solenoid-bz=5", "--max-time-bin=0")
    for folder in "crdei":
        assert [mode_of(Path(folder, name)) for name in names_in(folder)] == list(modes.values())


def test_parts_and_temporaries_are_as_private_as_a_file_that_the_input_links_to(usual_umask):
    with h5py.File("links.h5", "w") as file:
        file["frames"] = h5py.ExternalLink("a.h5", "frames")
    Path("a.h5").chmod(0o600)
    with hanging_at("p.h5", "compress", "links.h5", "-o", "out/p.h5", IN_PARTS):
        assert [mode_of(path) for path in Path("out").rglob("*") if path.is_file()] == [0o600] * 4
    assert mode_of("out/p.h5") == 0o600


def test_output_that_only_a_group_may_read_gets_that_group(usual_umask):
    groups = {12345} if os.geteuid() == 0 else set(os.getgroups()) - {Path("a.h5").stat().st_gid}
    if not groups:
        pytest.skip("needs a second group")
    os.chown("a.h5", -1, min(groups))
    Path("a.h5").chmod(0o640)
    run("compress", "a.h5", "-o", "p.h5")
    assert (mode_of("p.h5"), Path("p.h5").stat().st_gid) == (0o640, min(groups))
