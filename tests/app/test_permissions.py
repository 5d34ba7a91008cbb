"""No output is more readable than its input."""

import os
import stat
from pathlib import Path

import h5py
import pytest
from program import hanging_at, run

pytestmark = pytest.mark.usefixtures("one_file")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize(("given", "made"), [(0o600, 0o600), (0o640, 0o640), (0o604, 0o600), (0o666, 0o644)])
def test_each_command_keeps_to_the_inputs_readers(given, made):
    Path("a.h5").chmod(given)
    run("compress", "a.h5", "-o", "c.h5")
    run("repack", "c.h5", "-o", "r.h5", "--archive")
    run("decompress", "r.h5", "-o", "d.h5")
    run("export", "d.h5", "-o", "d.o2bin", "--frames=tf0")
    run("import", "d.o2bin", "-o", "i.h5", "--solenoid-bz=5", "--max-time-bin=0")
    assert {mode_of(name) for name in ("c.h5", "r.h5", "d.h5", "d.o2bin", "i.h5")} == {made}


def test_parts_and_temporaries_are_as_private_as_a_file_that_the_input_links_to():
    with h5py.File("links.h5", "w") as file:
        file["frames"] = h5py.ExternalLink("a.h5", "frames")
    Path("a.h5").chmod(0o600)
    with hanging_at("c.h5", "compress", "links.h5", "-o", "out/c.h5", "--set=execution.part_clusters=1"):
        assert [mode_of(path) for path in Path("out").rglob("*") if path.is_file()] == [0o600] * 4
    assert mode_of("out/c.h5") == 0o600


def test_output_that_only_a_group_may_read_gets_that_group():
    groups = {12345} if os.geteuid() == 0 else set(os.getgroups()) - {Path("a.h5").stat().st_gid}
    if not groups:
        pytest.skip("needs a second group")
    os.chown("a.h5", -1, min(groups))
    Path("a.h5").chmod(0o640)
    run("compress", "a.h5", "-o", "c.h5")
    assert (mode_of("c.h5"), Path("c.h5").stat().st_gid) == (0o640, min(groups))
