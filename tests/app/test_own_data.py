"""A user's attributes and extra/ are copied whole, and no damage to them passes."""

import fcntl
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from files import change, contents, damage, damage_header, flip_bit, frame_names
from program import refusal, report_of, run, statuses

pytestmark = pytest.mark.usefixtures("one_file")
COMPRESS = ["compress", "a.h5", "-o", "c.h5"]
READS = [["verify"], ["inspect"], ["decompress", "-o", "d.h5"], ["repack", "-o", "r.h5", "--archive"]]
ABSENT_FILTER = {"compression": 32123, "allow_unknown_filter": True}


def there_and_back():
    run(*COMPRESS)
    run("verify", "c.h5", "--against", "a.h5")
    run("repack", "c.h5", "-o", "r.h5", "--archive")
    run("decompress", "r.h5", "-o", "d.h5")


@pytest.mark.parametrize("libver", ["earliest", "latest"])
@pytest.mark.parametrize("packing", [{}, {"compression": "lzf"}, {"compression": "gzip"}, ABSENT_FILTER])
def test_values_of_any_type_come_back(packing, libver):
    texts = np.array(["été", ""] * 400, h5py.string_dtype())
    ragged = np.array([np.arange(count % 3) for count in range(800)], h5py.vlen_dtype(int))
    table = np.array([(1, "a", (2, 3)), (4, "bc", (5, 6))], [("n", "i2"), ("s", h5py.string_dtype()), ("v", "f4", 2)])
    with h5py.File("a.h5", "r+", libver=libver if h5py.version.hdf5_version_tuple < (1, 12) else "earliest") as file:
        file.attrs["good"] = True
        for name, values in {"texts": texts, "ragged": ragged, "table": table}.items():
            file.create_dataset(f"extra/{name}", data=values, **packing)
        file["extra/kind"] = np.dtype("i4")
        file["extra/scalar"] = 2.5
        file["extra/none"] = h5py.Empty("f4")
    there_and_back()
    with h5py.File("d.h5") as file:
        assert list(file["extra/texts"].asstr()) == list(texts)
        assert [list(row) for row in file["extra/ragged"]] == [list(row) for row in ragged]
        assert list(file["extra/table"]["s"]) == [b"a", b"bc"] and file["extra/table"]["v"][1, 1] == 6
        assert (file.attrs["good"], file["extra/scalar"][()], file["extra/none"].shape) == (True, 2.5, None)


def test_chunks_that_need_an_absent_filter_are_kept_as_they_are():
    with h5py.File("a.h5", "r+") as file:
        file.create_dataset("extra/x", (8,), "i4", chunks=(4,), **ABSENT_FILTER).id.write_direct_chunk((4,), b"packed")
    there_and_back()
    with h5py.File("d.h5") as file:
        assert file["extra/x"].id.read_direct_chunk((4,)) == (0, b"packed")
    damage("c.h5", "extra/x")
    assert "carriedChecksum" in refusal("verify", "c.h5")


def test_values_in_other_files_are_copied_and_watched():
    with h5py.File("source.h5", "w") as file:
        file["x"] = np.arange(5)
    with h5py.File("a.h5", "r+") as file:
        layout = h5py.VirtualLayout((5,), int)
        layout[:] = h5py.VirtualSource("source.h5", "x", (5,))
        file.create_virtual_dataset("extra/virtual", layout)
        file.create_dataset("extra/raw", data=np.arange(5), external=[("raw.bin", 0, 40)])
    there_and_back()
    assert statuses(report_of(*COMPRESS)) == ["skipped"]
    flip_bit("raw.bin", 0)
    assert "links to has changed" in refusal(*COMPRESS)
    for path in ("source.h5", "raw.bin"):
        Path(path).unlink()
    with h5py.File("d.h5") as file:
        assert list(file["extra/virtual"]) == list(file["extra/raw"]) == list(range(5))
    assert "extra/raw: its external storage" in refusal(*COMPRESS, "--overwrite")


@pytest.mark.parametrize("owner", ["/", "/frames/tf1/"])
@pytest.mark.parametrize("harm", ["bit", "value", "attribute", "loss"])
def test_every_read_notices_a_change(owner, harm):
    with h5py.File("a.h5", "r+") as file:
        file[owner].attrs["run"] = 7
        file[owner]["extra/x"] = np.arange(99)
    run(*COMPRESS)
    if harm == "bit":
        damage("c.h5", owner + "extra/x")
    with h5py.File("c.h5", "r+") as file:
        if harm == "value":
            file[owner]["extra/x"][3] = 0
        elif harm == "attribute":
            file[owner]["inputAttributes"].attrs["run"] = 8
        elif harm == "loss":
            del file[owner]["extra"]
    for words in READS:
        assert "extra/" in refusal(*words, "c.h5")


def test_against_compares_them():
    with h5py.File("a.h5", "r+") as file:
        file["frames/tf2/extra/x"] = np.arange(9)
    run(*COMPRESS)
    with h5py.File("a.h5", "r+") as file:
        file.attrs["run"] = 7
    assert refusal("verify", "c.h5", "--against", "a.h5") == "c.h5: against a.h5: the attribute run is missing"
    change("a.h5", "frames/tf2/extra/x", 0, lambda value: value + 1)
    assert "frame tf2: against a.h5: extra/x differs" in refusal("verify", "c.h5", "--against", "a.h5")


def test_damaged_continuation_of_a_header_is_noticed_without_the_checksum():
    with h5py.File("a.h5", "r+") as file:
        for index in range(9):
            file[f"frames/tf0/extra/x{index}"] = [index]
            file["frames/tf0"].attrs[f"a{index}"] = index
    run(*COMPRESS, "--archive")
    with h5py.File("c.h5", "r+") as file:
        del file["frames/tf0"].attrs["carriedChecksum"]
    sound = Path("c.h5").read_bytes()
    run("decompress", "c.h5", "-o", "right.h5")
    noticed = 0
    for block in re.finditer(b"OCHK", sound):
        Path("c.h5").write_bytes(sound)
        flip_bit("c.h5", block.start() + 8)
        if run("decompress", "c.h5", "-o", "d.h5", "--overwrite", status=None).returncode == 0:
            assert contents("d.h5") == contents("right.h5")
        else:
            noticed += 1
    assert noticed >= 3


@pytest.mark.parametrize("chunks", [None, (2,)])
def test_a_dataset_keeps_its_own_fill_value(chunks):
    with h5py.File("a.h5", "r+") as file:
        for name, kind, fill in (("texts", h5py.string_dtype(), "none"), ("numbers", "i4", -1)):
            dataset = file.create_dataset(f"extra/{name}", (5,), kind, chunks=chunks, fillvalue=fill)
            if chunks:
                dataset[0] = "7" if name == "texts" else 7
    there_and_back()
    Path("job.json").write_text('{"input": "a.h5", "output": "c.h5"}')
    run("audit", "job.json")
    with h5py.File("d.h5") as file:
        assert (file["extra/texts"].fillvalue, file["extra/numbers"].fillvalue) == (b"none", -1)
        assert list(file["extra/texts"][()]) == [b"7" if chunks else b"none"] + [b"none"] * 4
        assert list(file["extra/numbers"][()]) == [7 if chunks else -1] + [-1] * 4


@pytest.mark.parametrize("way", ["dataset", "group", "extra", "soft link"])
def test_what_all_frames_share_is_stored_once(way):
    gains = np.random.default_rng(1).random(200_000)
    with h5py.File("a.h5", "r+") as file:
        file["extra/maps/gains"] = gains
        path = {"dataset": "extra/maps/gains", "group": "extra/maps"}.get(way, "extra")
        for frame in file["frames"].values():
            frame[path] = h5py.SoftLink("/extra") if way == "soft link" else file[path]
    there_and_back()
    for name in ("c.h5", "r.h5", "d.h5"):
        assert Path(name).stat().st_size < 2 * gains.nbytes
        with h5py.File(name) as file:
            assert all(frame["extra/maps/gains"] == file["extra/maps/gains"] for frame in file["frames"].values())
            assert np.array_equal(file["extra/maps/gains"], gains)


def test_every_dataset_has_a_checksum_without_deflate():
    with h5py.File("a.h5", "r+") as file:
        file["extra/x"] = np.arange(99)
        file["frames/tf0/clusters/label"] = np.arange(20_000)
    run(*COMPRESS, "--set=storage.deflate_level=0")
    run("decompress", "c.h5", "-o", "d.h5", "--with-tracks", "--set=storage.deflate_level=0")
    for path in ("c.h5", "d.h5"):
        with h5py.File(path) as file:
            assert all(file[name].fletcher32 for name in contents(path, attributes=False))
    damage("d.h5", "frames/tf0/clusters/qTot")
    assert "clusters/qTot: the chunk at entry 0 is damaged" in refusal("compress", "d.h5", "-o", "e.h5", "--lossless")


@pytest.mark.parametrize("flags", [[], ["--set=execution.part_clusters=20000"]])
@pytest.mark.parametrize("name", ["extra", "inputAttributes"])
def test_salvage_does_without_a_damaged_group_of_the_root(name, flags):
    with h5py.File("a.h5", "r+") as file:
        file.attrs["run"] = 7
        file["extra/x"] = np.arange(99)
    run(*COMPRESS)
    damage_header("c.h5", name)
    for words in READS:
        assert f"c.h5: {name}: " in refusal(*words, "c.h5")
    for task in ("decompress", "repack"):
        assert "salvaged 3 of 3" in run(task, "c.h5", "-o", f"{task}.h5", "--salvage", *flags, status=1).stderr
        assert frame_names(f"{task}.h5") == ["tf0", "tf1", "tf2"]
    run("verify", "repack.h5")


def test_capped_charges_are_counted():
    for field, value in (("qTot", 60000), ("qMax", 3000)):
        change("a.h5", f"frames/tf0/clusters/{field}", slice(None), lambda values: np.minimum(values, 900))
        change("a.h5", f"frames/tf0/clusters/{field}", slice(0, 2), lambda _, value=value: value)
    words = [*COMPRESS, "--frames=tf0", "--set=compression.truncate=true"]
    assert "capped     4 values" in run(*words).stdout
    assert report_of(*words)["frames"][0]["capped_values"] == 4
    assert report_of(*words, "--lossless", "--overwrite")["frames"][0]["capped_values"] == 0


def test_input_that_is_being_written_is_refused():
    with Path("a.h5").open("r+b") as writer:
        fcntl.flock(writer, fcntl.LOCK_EX)
        assert "a.h5: is still being written" in refusal(*COMPRESS)
        fcntl.flock(writer, fcntl.LOCK_SH)
        run(*COMPRESS)
