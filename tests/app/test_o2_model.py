import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from edits import change, edit
from files import attributes_of, clusters, in_canonical_order, read, same_bytes
from flags import DECODERS, QUICK, SEPARATE_MIRRORS, TOLD
from o2_files import MODEL_IDS, answers, column_hashes, columns_of, flat_cluster_hash, sha256, write_compressed_buffer
from program import is_slow_under_sanitizers, refusal, report_of, run

GOLDEN = answers("golden/o2model-hashes.json")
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
        run("decompress", "c", "-o", f"{decoder}/", "--with-tracks", "--accept-inexact", QUICK, key)
    assert len(cases) == 15
    for name, case in cases.items():
        stored = Path(name).with_suffix(".h5")
        count, expected = decoded_answer(case, variant)
        header = attributes_of("c" / stored)
        assert header["trackModel"] == MODEL_IDS[variant]
        assert header["nLostClusters"] == case["nAttached"] + case["nUnattached"] - count, name
        assert column_hashes("c" / stored) == case["columns"], name
        assert flat_cluster_hash("reference" / stored) == expected, name
        assert all(same_bytes(shape / stored, "reference" / stored) for shape in ("host", "team")), name


@pytest.mark.parametrize("name", ["nominal-m7", "o2model-loopers", "o2model-wild", "o2model-failures"])
@pytest.mark.parametrize("encoding", ["columns", "ans"])
def test_export_gives_the_imported_columns_back(shared, name, encoding):
    run("import", shared / f"golden/{name}.o2bin", "-o", "c.h5", "--encoding", encoding, env=SEPARATE_MIRRORS)
    modes = attributes_of("c.h5")["nCompressionModes"]
    run("export", "c.h5", "-o", "back.o2bin", "--o2-modes", modes, env=SEPARATE_MIRRORS)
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
        edit("changed.h5", {f"frames/tf0@{attribute}": np.uint64(0)})
        assert "headerChecksum" in refusal("verify", "changed.h5")
        edit("changed.h5", {"frames/tf0@headerChecksum": None})
        for key in DECODERS.values():
            assert attribute in refusal("verify", "changed.h5", key)


def test_digest_of_the_import_guards_later_decodes(shared):
    run("import", shared / "golden/nominal-m7.o2bin", "-o", "c.h5")
    change("c.h5", "frames/tf0/padResA", 100, lambda value: value + 1)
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
    names = ("nClusters", "time", "pad", "attachment")
    counts, time, pad, words = (read(source, f"frames/tf0/clusters/{name}").ravel().astype(int) for name in names)
    row = np.repeat(np.arange(counts.size), counts)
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
        run("compress", "--lossy", "in.h5", "-o", f"{shape}.h5", O2, QUICK, DECODERS[shape])
    assert same_bytes("host.h5", "team.h5")
    columns = in_input_order(columns_of("host.h5"), "in.h5")
    for name in (name for name in columns if not name.endswith("U")):
        assert sha256(columns[name]) == case["columns"][name], name

    write_compressed_buffer("o2.o2bin", columns, attributes_of("host.h5"))
    for variant in ("standard", "angles-2026"):
        run("import", "o2.o2bin", "-o", "c.h5", "--overwrite", "--o2-variant", variant, QUICK)
        for decoder, key in DECODERS.items():
            run("decompress", "c.h5", "-o", f"{decoder}/", "--overwrite", "--accept-inexact", QUICK, key)
        assert flat_cluster_hash("reference/c.h5") == decoded_answer(case, variant)[1], variant
        assert same_bytes("host/c.h5", "reference/c.h5") and same_bytes("team/c.h5", "reference/c.h5"), variant


@pytest.mark.parametrize("variant", MODEL_IDS)
def test_encoder_writes_only_what_o2_decodes_exactly(shared, variant):
    source = shared / "golden/o2model-input.h5"
    run("compress", source, "-o", "c.h5", "--lossless", O2, "--o2-variant", variant, "--drop-unplaced")
    run("verify", "c.h5", "--against", source)
    run("export", "c.h5", "-o", "buffers/", "--o2-modes=6")
    as_o2_does = "standard" if variant == "no-clamps" else variant
    assert run("import", "buffers", "-o", "again/", "--o2-variant", as_o2_does).stderr == ""
    run("decompress", "again", "-o", "decoded/", DECODERS["reference"])
    for frame in ("edges", "loopers", "zerofield", "late", "crossings"):
        assert attributes_of(f"again/c.{frame}.h5")["nAttachedClusters"] > 1000
        assert np.array_equal(clusters(f"decoded/c.{frame}.h5"), in_canonical_order(clusters(source, frame)))
