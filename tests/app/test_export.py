"""What `export` writes, and under which name, mode and time."""

import os
import shutil
import stat
from pathlib import Path

import h5py
import pytest
from files import damage, names_in
from program import refusal, report_of, run, statuses

TIME = 1_234_567_890_123_456_789


@pytest.fixture
def original(shared):
    """run.root.1, and its archive a.h5."""
    path = Path(shutil.copyfile(shared / "ctf/ans1.root", "run.root.1"))
    path.chmod(0o444)
    os.utime(path, ns=(TIME, TIME))
    run("import", path, "-o", "a.h5")
    return path


@pytest.mark.parametrize("name", ["again.ROOT", "again.ctf", "again"])
def test_archive_gives_its_ctf_file_under_any_name(original, name):
    run("export", "a.h5", "-o", name)
    assert Path(name).read_bytes() == original.read_bytes()


def test_format_chooses_and_a_misleading_name_needs_it(original, shared):
    assert "--format" in refusal("export", "a.h5", "-o", "x.o2bin", status=2)
    run("export", "a.h5", "-o", "x.o2bin", "--format=ctf")
    assert Path("x.o2bin").read_bytes() == original.read_bytes()
    run("export", "a.h5", "-o", "x.root", "--format=buffer")
    run("export", "a.h5", "-o", "out/", "--format=buffer")
    buffer = (shared / "golden/nominal-m7.o2bin").read_bytes()
    assert Path("x.root").read_bytes() == Path("out/a.o2bin").read_bytes() == buffer
    run("import", "out/a.o2bin", "-o", "b.h5")
    assert "none to restore" in refusal("export", "b.h5", "-o", "y.ctf", "--format=ctf")
    assert "cannot be restored" in refusal("export", "b.h5", "-o", "y.ROOT")


@pytest.mark.usefixtures("original")
@pytest.mark.parametrize("dataset", ["ctf/index", "ctf/entry"])
def test_damage_is_an_error_and_gives_no_buffers(dataset):
    damage("a.h5", dataset)
    for output in ("back/", "again"):
        assert dataset in refusal("export", "a.h5", "-o", output)
    assert dataset in refusal("verify", "a.h5")
    assert names_in("back") == [] and not Path("again").exists()
    run("export", "a.h5", "-o", "back/", "--format=buffer")


@pytest.mark.usefixtures("original")
def test_index_that_is_gone_is_an_error():
    with h5py.File("a.h5", "r+") as file:
        del file["ctf/index"]
    assert "ctf/index: the dataset is missing" in refusal("export", "a.h5", "-o", "back/")


def test_name_mode_and_time_come_back_also_after_a_repack(original):
    run("repack", "a.h5", "-o", "archive/b.h5", "--encoding=columns")
    for status in ("done", "skipped"):
        assert statuses(report_of("export", "archive", "-o", "back/")) == [status]
    assert names_in("back") == [original.name]
    restored = Path("back", original.name).stat()
    assert (stat.S_IMODE(restored.st_mode), restored.st_mtime_ns) == (0o444, TIME)
    run("verify", "archive/b.h5", "--against", "back")
    Path("a.h5").chmod(0o600)
    run("export", "a.h5", "-o", "private.root")
    assert stat.S_IMODE(Path("private.root").stat().st_mode) == 0o400


@pytest.mark.usefixtures("original")
def test_archive_of_an_earlier_release_gives_its_own_name_and_the_time():
    with h5py.File("a.h5", "r+") as file:
        del file["ctf/entry"]
    shutil.copy("a.h5", "run.root.h5")
    run("export", "a.h5", "run.root.h5", "-o", "back/")
    assert names_in("back") == ["a.root", "run.root"]
    assert Path("back/a.root").stat().st_mtime_ns == TIME


@pytest.mark.usefixtures("one_file")
@pytest.mark.parametrize(("key", "modes"), [("differences", 5), ("truncate", 6), ("track_model", 3)])
def test_buffer_needs_the_modes_that_o2_will_be_set_to(key, modes):
    keys = {"model": "o2", "truncate": "true", key: "false"}
    run("compress", "a.h5", "-o", "c.h5", *(f"--set=compression.{name}={value}" for name, value in keys.items()))
    for flags in ([], ["--o2-modes=1"]):
        assert f"--o2-modes {modes}" in refusal("export", "c.h5", "-o", "out/", *flags)
    assert names_in("out") == []
    run("export", "c.h5", "-o", "out/", "--o2-modes", modes)
    assert Path("out/c.tf0.o2bin").read_bytes()[20] == modes
