import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from files import clusters, contents, in_canonical_order
from o2_files import (
    DECODERS,
    answers,
    attributes_of,
    column_hashes,
    columns_of,
    flat_cluster_hash,
    sha256,
    write_compressed_buffer,
)
from program import is_slow_under_sanitizers, refusal, report_of, run

GOLDEN = answers("golden/o2model-hashes.json")
MODEL_IDS = {"standard": 2, "angles-2026": 3, "no-clamps": 4}
TOLD = ["--solenoid-bz", "-5.00668", "--max-time-bin", "114049"]
O2 = "--set=compression.model=o2"


def decoded_answer(case, variant):
    others = case["otherVariants"]
    # Without clamps the angles are the standard ones.
    other = others.get(variant, others.get("standard") if variant == "no-clamps" else None)
    return (other["nClusters"], other["sha256"]) if other else (case["nClusters"], case["decodedSha256"])


@pytest.mark.parametrize("variant", MODEL_IDS)
def test_golden_buffers_decode_to_o2s_clusters_in_every_decoder(shared, variant):
    cases = GOLDEN["files"]
    with_header = [shared / "golden" / name for name, case in cases.items() if "told" not in case]
    run("import", *with_header, "-o", "c/", "--o2-variant", variant)
    run("import", shared / "golden/o2model-no-header.o2bin", "-o", "c/", "--o2-variant", variant, *TOLD)
    for decoder, key in DECODERS.items():
        run("decompress", "c", "-o", f"{decoder}/", "--with-tracks", "--accept-inexact", key)
    assert len(cases) == 15
    for name, case in cases.items():
        stored = Path(name).with_suffix(".h5")
        count, expected = decoded_answer(case, variant)
        header = attributes_of("c" / stored)
        assert header["trackModel"] == MODEL_IDS[variant]
        assert header["nLostClusters"] == case["nAttached"] + case["nUnattached"] - count, name
        assert column_hashes("c" / stored) == case["columns"], name
        assert flat_cluster_hash("reference" / stored) == expected, name
        assert contents("host" / stored) == contents("team" / stored) == contents("reference" / stored), name


@pytest.mark.parametrize("name", ["nominal-m7", "o2model-loopers", "o2model-wild", "o2model-failures"])
@pytest.mark.parametrize("encoding", ["columns", "ans"])
def test_export_gives_the_imported_columns_back(shared, name, encoding):
    separate = {"TPCZIP_TEST_SEPARATE_MIRRORS": "1"}
    run("import", shared / f"golden/{name}.o2bin", "-o", "c.h5", "--encoding", encoding, env=separate)
    run("export", "c.h5", "-o", "back.o2bin", "--o2-modes", attributes_of("c.h5")["nCompressionModes"], env=separate)
    run("import", "back.o2bin", "-o", "again.h5")
    assert column_hashes("again.h5") == GOLDEN["files"][f"{name}.o2bin"]["columns"]
    if name == "nominal-m7":
        assert Path("back.o2bin").read_bytes() == (shared / "golden/nominal-m7.o2bin").read_bytes()


def test_lost_and_clamped_clusters_are_counted_warned_of_and_guarded(shared):
    done = run("import", shared / "golden/o2model-edges.o2bin", "-o", "c.h5")
    clamped = attributes_of("c.h5")["nClampedClusters"]
    assert 0 < clamped <= 352
    assert f"1 cluster lost at a failed step of the track model, and {clamped} clamped" in done.stderr
    # The clamps move a sixth of these clusters, and the frame has no witnesses. It is exact without them.
    assert "lost or clamped" in refusal("decompress", "c.h5", "-o", "d.h5")
    run("import", shared / "golden/o2model-edges.o2bin", "-o", "exact.h5", "--o2-variant=no-clamps")
    assert run("decompress", "exact.h5", "-o", "exact.d.h5").stderr == ""
    counts = report_of("decompress", "c.h5", "-o", "d.h5", "--accept-inexact")["frames"][0]["clusters"]
    assert (counts["lost"], counts["clamped"], counts["filtered"]) == (1, clamped, 0)
    for attribute in ("nLostClusters", "nClampedClusters"):
        shutil.copy("c.h5", "changed.h5")
        with h5py.File("changed.h5", "r+") as file:
            file["frames/tf0"].attrs[attribute] = np.uint64(0)
        assert "headerChecksum" in refusal("verify", "changed.h5")
        with h5py.File("changed.h5", "r+") as file:
            del file["frames/tf0"].attrs["headerChecksum"]
        for key in DECODERS.values():
            assert attribute in refusal("verify", "changed.h5", key)


def test_digest_of_the_import_guards_later_decodes(shared):
    run("import", shared / "golden/nominal-m7.o2bin", "-o", "c.h5")
    with h5py.File("c.h5", "r+") as file:
        file["frames/tf0/padResA"][100] += 1
    for key in DECODERS.values():
        assert "digest" in refusal("decompress", "c.h5", "-o", "d.h5", key)


def with_o2s_momenta(source, frame, target):
    """Copies a frame, with each qPt moved so that our rounding gives the qPtA that O2's single precision does."""
    with h5py.File(source) as original, h5py.File(target, "w") as copy:
        original.copy(f"frames/{frame}", copy.create_group("frames"), "tf0")
        q_pt = copy["frames/tf0/tracks/qPt"]
        values = q_pt[()]
        o2s = np.floor(values * np.float32(127 / 20) + np.float32(127.5))
        differs = (np.abs(values) < 20) & (o2s != np.floor(values.astype(float) * 127 / 20 + 127.5))
        q_pt[...] = np.where(differs, (o2s - 127) * 20 / 127, values)


def in_input_order(columns, source):
    """O2 keeps the order of the input's tracks. A stored track is known by the owner of its first cluster."""
    row, time, pad = clusters(source).T[:3]
    with h5py.File(source) as file:
        words = file["frames/tf0/clusters/attachment"][()]
    keys = (row << 40 | time << 16 | pad)[words != 0]
    by_key = np.argsort(keys)
    first_row = columns["sliceA"].astype(int) * 152 + columns["rowA"]
    firsts = first_row << 40 | columns["timeA"].astype(int) << 16 | columns["padA"]
    order = np.argsort(words[words != 0][by_key[np.searchsorted(keys, firsts, sorter=by_key)]] & 0x03FFFFFF)

    def reordered(values, lengths):
        runs = np.split(values, np.cumsum(lengths)[:-1])
        return np.concatenate([runs[track] for track in order])

    lengths = columns["nTrackClusters"].astype(int)
    runs = {len(lengths): np.ones_like(lengths), lengths.sum(): lengths, (lengths - 1).sum(): lengths - 1}
    of_tracks = [name for name in columns if name.endswith("A") or name == "nTrackClusters"]
    return columns | {name: reordered(columns[name], runs[len(columns[name])]) for name in of_tracks}


@is_slow_under_sanitizers
@pytest.mark.parametrize("sample", range(5))
def test_encoder_gives_o2s_residuals_for_the_sample_frames(shared, sample):
    case = GOLDEN["withoutFile"][sample]
    with_o2s_momenta(shared / "golden" / case["input"], case["frame"], "in.h5")
    for shape in ("host", "team"):
        run("compress", "--lossy", "in.h5", "-o", f"{shape}.h5", O2, DECODERS[shape])
    assert contents("host.h5") == contents("team.h5")
    columns = in_input_order(columns_of("host.h5"), "in.h5")
    for name in (name for name in columns if not name.endswith("U")):
        assert sha256(columns[name]) == case["columns"][name], name

    write_compressed_buffer("o2.o2bin", columns, attributes_of("host.h5"))
    for variant in ("standard", "angles-2026"):
        run("import", "o2.o2bin", "-o", "c.h5", "--overwrite", "--o2-variant", variant)
        for key in DECODERS.values():
            run(
                "decompress",
                "c.h5",
                "-o",
                "d.h5",
                "--overwrite",
                "--accept-inexact",
                "--set=storage.deflate_level=0",
                key,
            )
            assert flat_cluster_hash("d.h5") == decoded_answer(case, variant)[1], (variant, key)


@pytest.mark.parametrize("variant", MODEL_IDS)
def test_encoder_writes_only_what_o2_decodes_exactly(shared, variant):
    source = shared / "golden/o2model-input.h5"
    run("compress", source, "-o", "c.h5", "--lossless", O2, "--o2-variant", variant, "--drop-unplaced")
    run("verify", "c.h5", "--against", source)
    run("export", "c.h5", "-o", "buffers/", "--o2-modes=6")
    for frame in ("edges", "loopers", "zerofield", "late", "crossings"):
        as_o2_does = "standard" if variant == "no-clamps" else variant
        done = run("import", f"buffers/c.{frame}.o2bin", "-o", f"{frame}.h5", "--o2-variant", as_o2_does)
        assert done.stderr == "" and attributes_of(f"{frame}.h5")["nAttachedClusters"] > 1000
        run("decompress", f"{frame}.h5", "-o", "d.h5", "--overwrite", DECODERS["reference"])
        assert np.array_equal(clusters("d.h5"), in_canonical_order(clusters(source, frame)))
