"""A user's attributes and extra/ are copied whole, and no damage to them passes."""

import fcntl
import re
from functools import partial
from operator import itemgetter
from pathlib import Path

import h5py
import numpy as np
import pytest
from edits import change, copies, damage, damage_header, edit, flip_bit, increment
from files import N, attributes_of, contents, contents_of_folder, frame_names, names_in, read
from flags import IN_PARTS
from lost_parts import lost_parts
from program import refusal, refusals, report_of, run, statuses, write_job

pytestmark = pytest.mark.usefixtures("one_file")
COMPRESS = ["compress", "a.h5", "-o", "c.h5"]
READS = [["verify"], ["inspect"], ["decompress", "-o", "d/"], ["repack", "-o", "r/", "--archive"]]
ABSENT_FILTER = {"compression": 32123, "allow_unknown_filter": True}


def there_and_back(*changes):
    """Takes a changed copy of a.h5 for each change through the folders in, c, r and d. Gives the paths in d."""
    copies("a.h5", changes)
    for call in ("compress in -o c/", "verify c --against in", "repack c -o r/ --archive", "decompress r -o d/"):
        assert run(*call.split()).stderr == ""
    return [f"d/{index}.h5" for index in range(len(changes))]


def test_attributes_are_kept_apart_from_tpczips_and_text_gets_a_fixed_length():
    of_root = {"/@run": 544116, "/@période": "été", "/@empty": ""}
    of_frame = {"tags": ["a", "bcd"], "ascii": np.bytes_("x"), "digest": np.full((2, 3), 2.5, ">f8")}
    of_frame["large"] = np.full(20_000, 7)
    earlier_loss = {"/@writerVersion": 3, "frames/tf0@nRejectedClusters": 1000}
    back, again = there_and_back(of_root | {f"frames/tf0@{key}": of_frame[key] for key in of_frame}, earlier_loss)
    assert attributes_of("r/0.h5", "inputAttributes") == {"run": 544116, "période": "été".encode(), "empty": b""}
    assert attributes_of("r/0.h5", "frames/tf0/inputAttributes").keys() == of_frame.keys()
    assert lost_parts("in/0.h5", back) == []
    with h5py.File(back) as file:
        owners = [(file, "période"), (file, "empty"), (file["frames/tf0"], "tags"), (file["frames/tf0"], "ascii")]
        types = [h5py.check_string_dtype(owner.attrs.get_id(name).dtype) for owner, name in owners]
    assert types == [("utf-8", length) for length in (5, 1, 3, 1)]
    assert attributes_of(again).items() >= {"nRejectedClusters": 0, "previous.nRejectedClusters": 1000}.items()
    assert attributes_of(again, "/")["previous.writerVersion"] == 3


def test_extra_keeps_its_links_and_cycles_and_what_was_never_written_costs_nothing():
    with h5py.File("a.h5", "r+") as file:
        extra = file.create_group("extra")
        extra.create_dataset("maps/gain", data=[1.5, 2.5], dtype=">f4", chunks=(1,), compression="gzip")
        extra.create_dataset("packed", data=[4, 5], scaleoffset=0).attrs["unit"] = extra["maps"].attrs["unit"] = "cm"
        extra.update({"maps/up": extra, "gain": h5py.SoftLink("maps/gain"), "far": h5py.ExternalLink("absent.h5", "x")})
        file["frames/tf0/extra/none"] = []

    def add_huge(path):
        with h5py.File(path, "r+") as file:
            file.create_dataset("extra/sparse", (1 << 50,), "i8", chunks=(1024,))
            file.create_dataset("extra/contiguous", (1 << 40,), "i8")

    back, huge = there_and_back({}, add_huge)
    assert lost_parts("in/0.h5", back) == []
    with h5py.File(huge) as file:
        assert file["extra/sparse"].size == 1 << 50 and Path(huge).stat().st_size < Path(back).stat().st_size + 10_000


def test_values_of_any_type_come_back():
    texts = np.array(["été", ""] * 400, h5py.string_dtype())
    ragged = np.array([np.arange(count % 3) for count in range(800)], h5py.vlen_dtype(int))
    table = np.array([(1, "a", (2, 3)), (4, "bc", (5, 6))], [("n", "i2"), ("s", h5py.string_dtype()), ("v", "f4", 2)])

    def add(packing, libver, path):
        with h5py.File(path, "r+", libver=libver) as file:
            for name, values in {"texts": texts, "ragged": ragged, "table": table}.items():
                file.create_dataset(f"extra/{name}", data=values, **packing)
            file["extra"].update(kind=np.dtype("i4"), scalar=2.5, none=h5py.Empty("f4"))
            file.attrs["good"] = True

    packings = [{}, {"compression": "lzf"}, {"compression": "gzip"}, ABSENT_FILTER]
    libvers = ["earliest", "latest"] if h5py.version.hdf5_version_tuple < (1, 12) else ["earliest"]
    for path in there_and_back(*(partial(add, packing, libver) for packing in packings for libver in libvers)):
        assert lost_parts(Path("in", Path(path).name), path) == []


def test_chunks_that_need_an_absent_filter_are_kept_as_they_are():
    with h5py.File("a.h5", "r+") as file:
        file.create_dataset("extra/x", (8,), "i4", chunks=(4,), **ABSENT_FILTER).id.write_direct_chunk((4,), b"packed")
    with h5py.File(there_and_back({})[0]) as file:
        assert file["extra/x"].id.read_direct_chunk((4,)) == (0, b"packed")
    damage("c/0.h5", "extra/x")
    assert "carriedChecksum" in refusal("verify", "c/0.h5")


def test_values_in_other_files_are_copied_and_watched():
    with h5py.File("source.h5", "w") as file:
        file["x"] = np.arange(5)
    with h5py.File("a.h5", "r+") as file:
        layout = h5py.VirtualLayout((5,), int)
        layout[:] = h5py.VirtualSource("../source.h5", "x", (5,))
        file.create_virtual_dataset("extra/virtual", layout)
        file.create_dataset("extra/raw", data=np.arange(5), external=[("raw.bin", 0, 40)])
    (back,) = there_and_back({})
    again = ["compress", "in", "-o", "c/"]
    assert statuses(report_of(*again)) == ["skipped"]
    flip_bit("raw.bin", 0)
    assert "links to has changed" in refusal(*again)
    for path in ("source.h5", "raw.bin"):
        Path(path).unlink()
    assert list(read(back, "extra/virtual")) == list(read(back, "extra/raw")) == list(range(5))
    assert "extra/raw: its external storage" in refusal(*again, "--overwrite")


def test_every_read_notices_a_change():
    harms = []
    for owner in ("/", "/frames/tf1/"):
        edit("a.h5", {f"{owner}@run": 7, f"{owner}extra/x": np.arange(99)})
        harms += [partial(harm, dataset=f"{owner}extra/x") for harm in (damage, increment)]
        harms += [{f"{owner}inputAttributes@run": 8}, {f"{owner}extra": None}]
    run(*COMPRESS)
    paths = copies("c.h5", harms)
    for task, *flags in READS:
        assert all("extra/" in cause for cause in refusals(task, paths, *flags))


def test_against_compares_them():
    edit("a.h5", {"frames/tf2/extra/x": np.arange(9)})
    run(*COMPRESS)
    edit("a.h5", {"/@run": 7})
    assert refusal("verify", "c.h5", "--against", "a.h5") == "c.h5: against a.h5: the attribute run is missing"
    change("a.h5", "frames/tf2/extra/x", 0, lambda value: value + 1)
    assert "frame tf2: against a.h5: extra/x differs" in refusal("verify", "c.h5", "--against", "a.h5")


def test_damaged_continuation_of_a_header_is_noticed_without_the_checksum():
    for index in range(9):
        edit("a.h5", {f"frames/tf0/extra/x{index}": [index], f"frames/tf0@a{index}": index})
    run(*COMPRESS, "--archive")
    edit("c.h5", {"frames/tf0@carriedChecksum": None})
    blocks = re.finditer(b"OCHK", Path("c.h5").read_bytes())
    paths = copies("c.h5", [partial(flip_bit, offset=block.start() + 8) for block in blocks])
    run("decompress", "c.h5", *paths, "-o", "d/", status=1)
    decoded = contents_of_folder("d")
    right = decoded.pop("c.h5")
    assert all(found == right for found in decoded.values()) and len(paths) - len(decoded) >= 3


@pytest.mark.parametrize("chunks", [None, (2,)])
def test_a_dataset_keeps_its_own_fill_value(chunks):
    with h5py.File("a.h5", "r+") as file:
        for name, kind, fill in (("texts", h5py.string_dtype(), "none"), ("numbers", "i4", -1)):
            dataset = file.create_dataset(f"extra/{name}", (5,), kind, chunks=chunks, fillvalue=fill)
            if chunks:
                dataset[0] = "7" if name == "texts" else 7
    (back,) = there_and_back({})
    write_job(input="in", output="c/")
    run("audit", "job.json")
    with h5py.File(back) as file:
        assert (file["extra/texts"].fillvalue, file["extra/numbers"].fillvalue) == (b"none", -1)
        assert list(file["extra/texts"][()]) == [b"7" if chunks else b"none"] + [b"none"] * 4
        assert list(file["extra/numbers"][()]) == [7 if chunks else -1] + [-1] * 4


def test_what_all_frames_share_is_stored_once():
    gains = np.random.default_rng(1).random(50_000)
    edit("a.h5", {"extra/maps/gains": gains})
    links = [(path, itemgetter(path)) for path in ("extra/maps/gains", "extra/maps", "extra")]
    links.append(("extra", h5py.SoftLink("/extra")))
    there_and_back(*({f"frames/tf{index}/{path}": link for index in range(3)} for path, link in links))
    for path in Path().glob("[crd]/*.h5"):
        assert path.stat().st_size < 2 * gains.nbytes
        with h5py.File(path) as file:
            assert all(frame["extra/maps/gains"] == file["extra/maps/gains"] for frame in file["frames"].values())
            assert np.array_equal(file["extra/maps/gains"], gains)


def test_every_dataset_has_a_checksum_without_deflate():
    edit("a.h5", {"extra/x": np.arange(99), "frames/tf0/clusters/label": np.arange(N)})
    run(*COMPRESS, "--set=storage.deflate_level=0")
    run("decompress", "c.h5", "-o", "d.h5", "--with-tracks", "--set=storage.deflate_level=0")
    for path in ("c.h5", "d.h5"):
        with h5py.File(path) as file:
            assert all(file[name].fletcher32 for name in contents(path, attributes=False))
    damage("d.h5", "frames/tf0/clusters/qTot")
    assert "clusters/qTot: the chunk at entry 0 is damaged" in refusal("compress", "d.h5", "-o", "e.h5", "--lossless")


def test_salvage_does_without_damaged_data_of_the_root():
    edit("a.h5", {"/@run": 7, "extra/x": np.arange(99)})
    run(*COMPRESS)
    harms = [partial(damage_header, name=name) for name in ("extra", "inputAttributes")]
    paths = copies("c.h5", [*harms, partial(damage, dataset="extra/x")])
    for task, *flags in READS:
        assert [cause.split(": ")[0] for cause in refusals(task, paths, *flags)] == [
            "extra",
            "inputAttributes",
            "extra/x",
        ]
    for task in ("decompress", "repack"):
        for folder, flags in ((f"{task}-whole/", []), (f"{task}-in-parts/", [IN_PARTS])):
            assert run(task, *paths, "-o", folder, "--salvage", *flags, status=1).stderr.count("salvaged 3 of 3") == 3
            assert [frame_names(folder + name) for name in names_in(folder)] == [["tf0", "tf1", "tf2"]] * 3
            assert "extra/x" not in contents(f"{folder}2.h5")
    run("verify", "repack-whole", "repack-in-parts")


def test_capped_charges_are_counted():
    for field, value in (("qTot", 60000), ("qMax", 3000)):
        change("a.h5", f"frames/tf0/clusters/{field}", slice(None), lambda values: np.minimum(values, 900))
        change("a.h5", f"frames/tf0/clusters/{field}", slice(0, 2), lambda _, value=value: value)
    words = [*COMPRESS, "--frames=tf0", "--set=compression.truncate=true"]
    assert "capped     4 values" in run(*words).stdout
    assert report_of(*words)["frames"][0]["capped_values"] == 4
    assert report_of(*words, "--lossless", "--overwrite")["frames"][0]["capped_values"] == 0


def test_a_readers_lock_does_not_count_as_a_writers():
    with Path("a.h5").open("rb") as reader:
        fcntl.flock(reader, fcntl.LOCK_SH)
        run(*COMPRESS)
