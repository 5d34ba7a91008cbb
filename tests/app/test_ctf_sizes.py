"""No archive is much larger than its CTF file, and frames that stay in the rest work as the others do."""

import os
import shutil
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
from ctf_writer import PACKERS, WIDTHS, ctf_file, made_up_frame
from edits import change, copies, damage
from files import attributes_of, contents, contents_of_folder, frame_names, names_in, same_bytes
from flags import IN_PARTS
from program import (
    FROZEN,
    is_slow_under_sanitizers,
    printed_json,
    refusal,
    refusals,
    report_of,
    run,
    statuses,
    write_job,
)

MOST_ADDED_BYTES = 16_000
LARGE = 12_000  # So many clusters pay for a group.


def size_of(path):
    return Path(path).stat().st_size


def datasets_of(path):
    return set(contents(path, attributes=False))


def file_of_any_shape(random):
    sizes = [0, 1, int(random.integers(300)), int(random.integers(LARGE)), LARGE]
    kinds = random.choice(sizes, size=random.integers(1, 4))
    count = int(random.choice([0, 1, 2, 5] if kinds.max() > 300 else [9, 12, 40]))
    noise = random.random() < 0.4
    frames = [made_up_frame(random, random.choice(kinds), noise, random.integers(3)) for _ in range(count)]
    return ctf_file(
        None if random.random() < 0.1 else frames,
        packer=random.choice(list(PACKERS)),
        basket_bytes=random.choice([2000, 32_000, 1 << 30]),
        chunk_bytes=int(random.choice([9000, 1 << 23])),
        other=random.bytes(random.choice([0, 300_000])),
    )


def test_archives_of_files_of_any_shape_keep_the_bound_and_lose_nothing():
    """TPCZIP_CTF_SHAPES sets the number of files."""
    Path("in").mkdir()
    for seed in range(int(os.environ.get("TPCZIP_CTF_SHAPES", "4" if "TPCZIP_SANITIZED" in os.environ else "16"))):
        Path(f"in/{seed}.root").write_bytes(file_of_any_shape(np.random.default_rng(seed)))
    run("import", "in", "-o", "out/")
    run("export", "out", "-o", "back/")
    for original in Path("in").iterdir():
        assert size_of(f"out/{original.stem}.h5") <= size_of(original) + MOST_ADDED_BYTES, original
        assert same_bytes(f"back/{original.name}", original), original
    run("decompress", "in", "-o", "direct/")
    run("decompress", "out", "-o", "decoded/")
    assert contents_of_folder("decoded") == contents_of_folder("direct")


@pytest.mark.parametrize("packer", ["zlib", "zlib-9", "huffman", "LZ4"])
def test_payloads_in_compressed_baskets_are_not_stored_twice(packer):
    """A stretch of zeros makes ROOT compress each basket."""
    frames = [made_up_frame(np.random.default_rng(seed), 2 * LARGE) for seed in range(2)]
    for name in WIDTHS:
        frames[0][name][:2000] = 0
    for name, chosen in {"plain": "none", "packed": packer}.items():
        Path(f"{name}.root").write_bytes(ctf_file(frames, chosen, basket_bytes=1 << 30, chunk_bytes=50_000))
    run("import", "plain.root", "packed.root", "-o", ".")
    assert {"ctf/splices/tf0", "ctf/splices/tf1"} <= datasets_of("packed.h5")
    assert size_of("packed.h5") < 1.04 * size_of("plain.h5")
    run("repack", "packed.h5", "-o", "columns.h5")
    run("export", "columns.h5", "-o", "back.root")
    assert same_bytes("back.root", "packed.root")


def test_file_without_the_tpc_is_archived_and_restored():
    Path("a.root").write_bytes(ctf_file(None, other=bytes(100_000)))
    write_job(task="import", input="a.root", output="a.h5")
    assert run("run", "job.json").stderr == ""
    run("audit", "job.json")
    assert size_of("a.h5") < 10_000 and printed_json("inspect", "a.h5")["ctf"]["restorable"]
    run("export", "a.h5", "-o", "back/")
    assert same_bytes("back/a.root", "a.root")


@pytest.fixture(scope="module")
def mixed_files(tmp_path_factory):
    random = np.random.default_rng(1)
    frames = [made_up_frame(random, n, triggers=n % 3) for n in (2 * LARGE, 0, 1, 2, 200, 0, 0, 50, LARGE, 4, 5)]
    frames[0]["timeDiffU"][:2000] = 0
    folder = tmp_path_factory.mktemp("mixed")
    (folder / "a.root").write_bytes(ctf_file(frames, "zlib", basket_bytes=1))
    run("import", folder / "a.root", "-o", folder / "a.h5")
    run("decompress", folder / "a.root", "-o", folder / "direct.h5")
    return folder


@pytest.fixture
def mixed(mixed_files):
    """a.root of 11 frames, its archive a.h5, in which only tf0 and tf8 have groups, and its clusters in direct.h5."""
    shutil.copytree(mixed_files, ".", dirs_exist_ok=True)
    assert frame_names("a.h5") == ["tf0", "tf8"] and "ctf/splices/tf0" in datasets_of("a.h5")
    assert attributes_of("a.h5", "/")["version"] == 2


def findings_about(report):
    return [{key: frame[key] for key in ("name", "digest", "clusters")} for frame in report["frames"]]


@pytest.mark.usefixtures("mixed")
def test_frames_in_the_rest_are_read_as_from_the_ctf_file():
    for name, flags in {"all": [], "cut": [IN_PARTS]}.items():
        run("decompress", "a.h5", "-o", f"{name}.h5", *flags)
        assert contents(f"{name}.h5") == contents("direct.h5")
    for name in ("a.h5", "a.root"):
        run("decompress", name, "-o", f"some-{name}.h5", "--frames=tf2..tf4,tf8")
    assert contents("some-a.h5.h5") == contents("some-a.root.h5")
    ours, theirs = (printed_json("inspect", name)["frames"][4] for name in ("a.h5", "a.root"))
    assert ours == theirs | {"header": theirs["header"] | {"verified": True}}
    run("import", "a.root", "-o", "columns.h5", "--encoding=columns")
    assert len(frame_names("columns.h5")) == 11
    for name in ("a", "columns"):
        run("export", f"{name}.h5", "-o", f"{name}.o2bin", "--frames=tf4", "--o2-modes=0")
    assert same_bytes("a.o2bin", "columns.o2bin")


@pytest.mark.usefixtures("mixed")
def test_import_of_small_frames_restarts_is_audited_and_is_the_same_in_parts():
    write_job(task="import", input="a.root", output="whole.h5")
    first, again = report_of("run", "job.json"), report_of("run", "job.json")
    assert statuses(again) == ["skipped"] and findings_about(again) == findings_about(first)
    assert len(first["frames"]) == 11
    run("audit", "job.json")
    run("import", "a.root", "-o", "cut.h5", IN_PARTS)
    assert same_bytes("cut.h5", "whole.h5")


@pytest.mark.usefixtures("mixed")
def test_repack_leaves_frames_in_the_rest_unless_they_must_have_groups():
    steps = [("a", "columns", "columns", 11), ("columns", "ans", "ans", 2), ("a", "again", "ans", 2)]
    for source, output, encoding, groups in steps:
        write_job(task="repack", input=f"{source}.h5", output=f"{output}.h5", storage={"encoding": encoding})
        assert run("run", "job.json").stderr == ""
        run("audit", "job.json")
        assert len(frame_names(f"{output}.h5")) == groups
        run("verify", f"{output}.h5", "--against", "a.root")
        run("repack", f"{source}.h5", "-o", f"cut-{output}.h5", f"--encoding={encoding}", IN_PARTS)
        assert contents(f"cut-{output}.h5") == contents(f"{output}.h5")
    assert contents("ans.h5") == contents("again.h5") == contents("a.h5")
    run("decompress", "columns.h5", "-o", "d.h5")
    assert contents("d.h5") == contents("direct.h5")
    assert "cannot be restored" in run("repack", "a.h5", "-o", "some.h5", "--archive", "--frames=tf0..tf4").stderr
    assert len(frame_names("some.h5")) == 5 and attributes_of("some.h5", "/")["version"] == 1
    run("verify", "some.h5", "--against", "a.root", "--frames=tf0..tf4")
    Path("b.root").write_bytes(ctf_file([made_up_frame(np.random.default_rng(2), 200)] * 5))
    assert "qTotU: differs" in refusal("verify", "some.h5", "--against", "b.root", "--frames=tf4")


@pytest.mark.usefixtures("mixed")
def test_damaged_or_missing_parts_are_found():
    datasets = ["ctf/rest/0", "ctf/notesOfFrames", "ctf/splices/tf0", "ctf/index"]
    changes = [partial(change, dataset=name, index=3, value=lambda old: old ^ 1) for name in datasets]
    paths = copies("a.h5", changes + [{name: None} for name in (*datasets, "frames/tf8", "ctf")])
    causes = [refusal("export", path, "-o", "out/back.root") for path in paths]
    failed = report_of("verify", *paths, status=1)["files"]
    causes += [file["error"] for file in failed]
    assert all("damaged" in cause or "missing" in cause for cause in causes) and names_in("out") == []
    assert all("ctf/rest/0: is damaged" in cause for cause in refusals("decompress", paths[:1], "-o", "out/"))


@pytest.mark.usefixtures("mixed")
def test_salvage_gives_groups_to_the_frames_in_the_rest():
    damage("a.h5", "frames/tf8/ans")
    assert "salvaged 10 of 11" in run("repack", "a.h5", "-o", "r.h5", "--archive", "--salvage", status=1).stderr
    run("decompress", "r.h5", "-o", "d.h5")
    assert contents("d.h5") == {key: value for key, value in contents("direct.h5").items() if "tf8" not in key}


def test_much_noise_is_stored_plainly_since_deflate_would_add_to_it():
    random = np.random.default_rng(2)
    Path("a.root").write_bytes(ctf_file(None, other=random.bytes(100 << 20)))
    run("import", "a.root", "-o", "a.h5")
    run("repack", "a.h5", "-o", "b.h5", "--archive")
    assert max(size_of("a.h5"), size_of("b.h5")) <= size_of("a.root") + MOST_ADDED_BYTES
    run("export", "b.h5", "-o", "back.root")
    assert same_bytes("back.root", "a.root")
    change("a.h5", "ctf/plain", 40 << 20, lambda old: old ^ 1)
    assert "ctf/plain: is damaged" in refusal("verify", "a.h5")


@is_slow_under_sanitizers
def test_many_unlike_frames_beside_noise_keep_the_bound():
    """Even their digests would take too much room."""
    random = np.random.default_rng(3)
    frames = [made_up_frame(random, 1) for _ in range(1500)]
    Path("a.root").write_bytes(ctf_file(frames, "xz", basket_bytes=1 << 30, other=random.bytes(150 << 20)))
    run("import", "a.root", "-o", "a.h5", "--threads=1")
    assert size_of("a.h5") <= size_of("a.root") + MOST_ADDED_BYTES
    with h5py.File("a.h5") as file:
        assert file["ctf/notesOfFrames"].size < 20 and file["ctf/plain"][()].tobytes() == Path("a.root").read_bytes()
    run("repack", "a.h5", "-o", "some.h5", "--archive", "--frames=tf1497..")
    for name in ("a.h5", "some.h5", "a.root"):
        run("decompress", name, "-o", f"from-{name}.h5", "--frames=tf1497..")
    assert contents("from-a.h5.h5") == contents("from-some.h5.h5") == contents("from-a.root.h5")


def test_frames_without_digests_are_repacked_and_audited():
    for source, encoding in {FROZEN / "ctf-plain.h5": "columns", "columns.h5": "ans"}.items():
        write_job(task="repack", input=str(source), output=f"{encoding}.h5", storage={"encoding": encoding})
        run("run", "job.json")
        run("audit", "job.json")
    assert contents("ans.h5") == contents(FROZEN / "ctf-plain.h5")
    paths = ("ans.h5", "columns.h5", FROZEN / "ctf-small.h5")
    first, *others = (findings_about(report_of("verify", path)) for path in paths)
    assert others == [first] * 2
