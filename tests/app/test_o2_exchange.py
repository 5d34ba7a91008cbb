"""What `import` makes of O2's buffers; what `export` writes, and under which name, mode and time."""

import os
import shutil
import stat
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
from edits import copies, damage, edit
from files import attributes_of, clusters, contents, in_canonical_order, names_in, same_bytes, table_of
from flags import SEPARATE_MIRRORS
from program import assert_each_has, printed_json, refusal, refusals, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")
CONDITIONS = ["--solenoid-bz", "-5.00668", "--max-time-bin", "0"]
TIME = 1_234_567_890_123_456_789


def test_o2s_cluster_buffer_imports_and_exports_unchanged(shared):
    buffer = shared / "golden/nominal-clusters.o2bin"
    assert "solenoid" in refusal("import", buffer, "-o", "c.h5")
    run("import", buffer, "-o", "c.h5", "--frames", "nominal", *CONDITIONS)
    assert np.array_equal(clusters("c.h5", "nominal"), clusters(shared / "golden/nominal-input.h5", "nominal"))
    run("export", "c.h5", "-o", "back.o2bin")
    assert "no place for tracks" in run("export", shared / "golden/nominal-input.h5", "-o", "twin.o2bin").stderr
    assert same_bytes("back.o2bin", buffer) and same_bytes("twin.o2bin", buffer)


@pytest.mark.parametrize("encoding", ["columns", "ans"])
def test_o2s_compressed_buffer_decodes_to_the_golden_clusters(shared, encoding):
    run("import", shared / "golden/nominal-m3.o2bin", "-o", "out/", "--encoding", encoding, env=SEPARATE_MIRRORS)
    run("decompress", "out/nominal-m3.h5", "-o", "d.h5")
    with h5py.File(shared / "golden/nominal-decoded.h5") as golden:
        assert np.array_equal(clusters("d.h5"), table_of(golden["m7-time-A-q4-w3"]))
    assert printed_json("inspect", "out")["frames"][0]["header"]["rejection"] is None

    run("decompress", shared / "golden/nominal-m3.o2bin", "-o", "direct.h5")
    assert np.array_equal(clusters("direct.h5"), clusters("d.h5"))
    run("verify", "out/nominal-m3.h5", "--against", shared / "golden/nominal-m3.o2bin")
    assert printed_json("inspect", shared / "golden/nominal-m3.o2bin")["format"] == "o2.buffer"

    run("export", "out", "-o", "back", "--o2-modes=3", env=SEPARATE_MIRRORS)
    run("import", "back/nominal-m3.o2bin", "-o", "again.h5", "--encoding", encoding)
    assert contents("again.h5") == contents("out/nominal-m3.h5")


def test_row_that_o2_sorted_in_chunks_gets_the_digest_of_its_clusters(shared):
    imported = report_of("import", shared / "golden/longrow-m3.o2bin", "-o", "c.h5")
    own = report_of("compress", "--lossy", shared / "golden/longrow-input.h5", "-o", "own.h5")
    assert imported["frames"][0]["digest"] == own["frames"][0]["digest"]


def test_attached_clusters_of_our_own_model_are_refused_with_the_way_round(archive):
    message = refusal("export", "c.h5", "-o", "out/")
    count = attributes_of("c.h5")["nAttachedClusters"]
    assert all(part in message for part in (f"{count} attached clusters", "compression.model=o2", "track_model=false"))
    assert names_in("out") == []


@pytest.mark.parametrize("differences", ["true", "false"])
def test_each_frame_gets_a_buffer_and_a_second_export_skips(differences):
    keys = ["--set=compression.track_model=false", f"--set=compression.differences={differences}"]
    run("compress", "a.h5", "-o", "c.h5", "--lossless", *keys)
    assert "a buffer holds one" in refusal("export", "c.h5", "-o", "one.o2bin", status=2)
    modes = f"--o2-modes={2 if differences == 'true' else 0}"
    export = ["export", "a.h5", "c.h5", "-o", "out", modes]
    assert statuses(report_of(*export)) == ["done", "done"]
    assert names_in("out") == [f"{stem}.tf{index}.o2bin" for stem in "ac" for index in range(3)]
    assert statuses(report_of(*export)) == ["skipped", "skipped"]

    run("import", "out/c.tf1.o2bin", "-o", "back.h5")
    run("decompress", "back.h5", "-o", "d.h5")
    assert np.array_equal(clusters("d.h5"), in_canonical_order(clusters("a.h5", "tf1")))
    Path("out/c.tf1.o2bin").replace("out/c.tf2.o2bin")
    assert "out/c.tf2.o2bin: exists with other contents" in refusal("export", "c.h5", "-o", "out", modes)


@pytest.fixture
def original(shared):
    """run.root.1, and its archive ctf.h5."""
    path = Path(shutil.copyfile(shared / "ctf/ans1.root", "run.root.1"))
    path.chmod(0o444)
    os.utime(path, ns=(TIME, TIME))
    run("import", path, "-o", "ctf.h5")
    return path


def test_archive_gives_its_ctf_file_under_any_name(original):
    for name in ("again.ROOT", "again.ctf", "again"):
        run("export", "ctf.h5", "-o", name)
        assert same_bytes(name, original)


def test_format_chooses_and_a_misleading_name_needs_it(original, shared):
    assert "--format" in refusal("export", "ctf.h5", "-o", "x.o2bin", status=2)
    run("export", "ctf.h5", "-o", "x.o2bin", "--format=ctf")
    assert Path("x.o2bin").read_bytes() == original.read_bytes()
    run("export", "ctf.h5", "-o", "x.root", "--format=buffer")
    run("export", "ctf.h5", "-o", "out/", "--format=buffer")
    buffer = (shared / "golden/nominal-m7.o2bin").read_bytes()
    assert Path("x.root").read_bytes() == Path("out/ctf.o2bin").read_bytes() == buffer
    run("import", "out/ctf.o2bin", "-o", "b.h5")
    assert "give --run" in refusal("export", "b.h5", "-o", "y.ctf", "--format=ctf", status=2)
    assert "cannot be restored" in refusal("export", "b.h5", "-o", "y.ROOT")


@pytest.mark.usefixtures("original")
def test_damage_is_an_error_and_gives_no_buffers():
    datasets = ["ctf/index", "ctf/entry"]
    *damaged, lacking = copies("ctf.h5", [*(partial(damage, dataset=name) for name in datasets), {"ctf/index": None}])
    for output in ("back/", "again"):
        assert_each_has([refusal("export", path, "-o", output) for path in damaged], datasets)
    assert_each_has(refusals("verify", damaged), datasets)
    assert "ctf/index: the dataset is missing" in refusal("export", lacking, "-o", "back/")
    assert names_in("back") == [] and not Path("again").exists()
    run("export", *damaged, "-o", "back/", "--format=buffer")


def test_name_mode_and_time_come_back_also_after_a_repack(original):
    run("repack", "ctf.h5", "-o", "archive/b.h5", "--encoding=columns")
    for status in ("done", "skipped"):
        assert statuses(report_of("export", "archive", "-o", "back/")) == [status]
    assert names_in("back") == [original.name]
    restored = Path("back", original.name).stat()
    assert (stat.S_IMODE(restored.st_mode), restored.st_mtime_ns) == (0o444, TIME)
    run("verify", "archive/b.h5", "--against", "back")
    Path("ctf.h5").chmod(0o600)
    run("export", "ctf.h5", "-o", "private.root")
    assert stat.S_IMODE(Path("private.root").stat().st_mode) == 0o400


@pytest.mark.usefixtures("original")
def test_archive_of_an_earlier_release_gives_its_own_name_and_the_time():
    edit("ctf.h5", {"ctf/entry": None})
    shutil.copy("ctf.h5", "run.root.h5")
    run("export", "ctf.h5", "run.root.h5", "-o", "back/")
    assert names_in("back") == ["ctf.root", "run.root"]
    assert Path("back/ctf.root").stat().st_mtime_ns == TIME


@pytest.mark.parametrize(("key", "modes"), [("differences", 5), ("truncate", 6), ("track_model", 3)])
def test_buffer_needs_the_modes_that_o2_will_be_set_to(key, modes):
    keys = {"model": "o2", "truncate": "true", key: "false"}
    run("compress", "a.h5", "-o", "c.h5", *(f"--set=compression.{name}={value}" for name, value in keys.items()))
    for flags in ([], ["--o2-modes=1"]):
        assert f"--o2-modes {modes}" in refusal("export", "c.h5", "-o", "out/", *flags)
    assert names_in("out") == []
    run("export", "c.h5", "-o", "out/", "--o2-modes", modes)
    assert Path("out/c.tf0.o2bin").read_bytes()[20] == modes
