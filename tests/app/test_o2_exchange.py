import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from files import clusters, contents, in_canonical_order, names_in, table_of
from program import refusal, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")
CONDITIONS = ["--solenoid-bz", "-5.00668", "--max-time-bin", "0"]


def test_o2s_cluster_buffer_imports_and_exports_unchanged(shared):
    buffer = shared / "golden/nominal-clusters.o2bin"
    assert "solenoid" in refusal("import", buffer, "-o", "c.h5")
    run("import", buffer, "-o", "c.h5", "--frames", "nominal", *CONDITIONS)
    assert np.array_equal(clusters("c.h5", "nominal"), clusters(shared / "golden/nominal-input.h5", "nominal"))
    run("export", "c.h5", "-o", "back.o2bin")
    assert Path("back.o2bin").read_bytes() == buffer.read_bytes()


@pytest.mark.parametrize("encoding", ["columns", "ans"])
def test_o2s_compressed_buffer_decodes_to_the_golden_clusters(shared, encoding):
    separate = {"TPCZIP_TEST_SEPARATE_MIRRORS": "1"}
    run("import", shared / "golden/nominal-m3.o2bin", "-o", "out/", "--encoding", encoding, env=separate)
    run("decompress", "out/nominal-m3.h5", "-o", "d.h5")
    with h5py.File(shared / "golden/nominal-decoded.h5") as golden:
        assert np.array_equal(clusters("d.h5"), table_of(golden["m7-time-A-q4-w3"]))
    assert json.loads(run("inspect", "out", "--json").stdout)["frames"][0]["header"]["rejection"] is None

    run("decompress", shared / "golden/nominal-m3.o2bin", "-o", "direct.h5")
    assert np.array_equal(clusters("direct.h5"), clusters("d.h5"))
    run("verify", "out/nominal-m3.h5", "--against", shared / "golden/nominal-m3.o2bin")
    assert json.loads(run("inspect", shared / "golden/nominal-m3.o2bin", "--json").stdout)["format"] == "o2.buffer"

    run("export", "out", "-o", "back", "--o2-modes=3", env=separate)
    run("import", "back/nominal-m3.o2bin", "-o", "again.h5", "--encoding", encoding)
    assert contents("again.h5") == contents("out/nominal-m3.h5")


def test_row_that_o2_sorted_in_chunks_gets_the_digest_of_its_clusters(shared):
    imported = report_of("import", shared / "golden/longrow-m3.o2bin", "-o", "c.h5")
    own = report_of("compress", "--lossy", shared / "golden/longrow-input.h5", "-o", "own.h5")
    assert imported["frames"][0]["digest"] == own["frames"][0]["digest"]


def test_attached_clusters_of_our_own_model_are_not_exported():
    run("compress", "--lossy", "a.h5", "-o", "c.h5")
    assert "track_model" in refusal("export", "c.h5", "-o", "out/")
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
