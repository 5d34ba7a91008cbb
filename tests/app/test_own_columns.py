"""A user's datasets under clusters/ stay in line with their clusters."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from files import FIELDS, change, clusters, damage, flip_bit, frame_names, in_canonical_order, table_of
from program import refusal, run

pytestmark = pytest.mark.usefixtures("one_file")
N = 20_000
LOSSLESS = ["compress", "a.h5", "-o", "c.h5", "--lossless"]
LOSSY = ["compress", "a.h5", "-o", "c.h5", "--set=compression.truncate=true", "--set=compression.rejection=A"]
FILTERS = ["--set=decompression.qtot_cut=40", "--set=decompression.noise_bursts=true"]
PARTS = "--set=execution.part_clusters=20000"
RECORD = np.dtype([("id", ">i8"), ("p", "f4", 3), ("tag", "S3")])


def columns_of(label):
    records = np.zeros(len(label), RECORD)
    records["id"], records["p"], records["tag"] = label, label[:, None] / [1, 2, 4], (label % 1000).astype("S3")
    names = np.array([f"é{value % 50}" for value in label], h5py.string_dtype())
    return {"label": label, "mc/xy": np.stack([label, -label], 1) / 2, "mc/record": records, "name": names}


def add_columns(frames=("tf0", "tf1", "tf2")):
    with h5py.File("a.h5", "r+") as file:
        for frame in frames:
            group = file[f"frames/{frame}/clusters"]
            for name, values in columns_of(np.arange(N)).items():
                group.create_dataset(name, data=values, **({"fillvalue": -1} if name == "label" else {}))
            group["label"].attrs["by"] = 5


def check_in_line(path, fields=None, before=None, frame="tf0"):
    """The labels lead to clusters of the input that have the same values, or first `fields` ones. Gives them."""
    with h5py.File(path) as file:
        group = file[f"frames/{frame}/clusters"]
        label = group["label"][()]
        before = clusters("a.h5", frame) if before is None else before
        assert np.array_equal(table_of(group)[:, :fields], before[label][:, :fields])
        assert len(set(label)) == len(label)
        assert (group["label"].fillvalue, group["label"].attrs["by"]) == (-1, 5)
        for name, values in columns_of(label).items():
            stored = group[name].asstr() if name == "name" else group[name]
            assert group[name].dtype == values.dtype and np.array_equal(stored[()], values)
    return label


@pytest.mark.parametrize("flags", [[], ["--archive", "--find-tracks"], ["--set=storage.deflate_level=0"]])
def test_they_come_back_in_line(flags):
    add_columns()
    assert run(*LOSSLESS, *flags).stderr == ""
    run("decompress", "c.h5", "-o", "d.h5", "--with-tracks")
    label = check_in_line("d.h5", frame="tf2")
    assert sorted(label) == list(range(N)) != list(label)


@pytest.mark.parametrize("decoder", ["parallel", "reference"])
def test_they_follow_rejection_repack_and_filters(decoder):
    add_columns()
    run(*LOSSY, "--set=compression.model=o2")
    run("repack", "c.h5", "-o", "r.h5", "--archive")
    run("decompress", "r.h5", "-o", "d.h5")
    run("decompress", "r.h5", "-o", "f.h5", *FILTERS, f"--set=decompression.decoder={decoder}")
    assert N > len(check_in_line("d.h5", 3)) > len(check_in_line("f.h5", 3)) > 0
    run("decompress", "r.h5", "-o", "none.h5", "--set=decompression.qtot_cut=65535")
    with h5py.File("none.h5") as file:
        assert file["frames/tf0/clusters/mc/xy"].shape == (0, 2)


def test_they_follow_clusters_in_any_order_and_equal_ones_keep_theirs():
    table = clusters("a.h5")[np.random.default_rng(1).integers(0, N, N)]
    with h5py.File("a.h5", "r+") as file:
        frame = file["frames/tf0"]
        del frame["clusters"], frame["tracks"], frame["hits"]
        for name, values in zip(("sector", "row", *FIELDS), (*np.divmod(table[:, 0], 152), *table.T[1:]), strict=True):
            frame[f"clusters/{name}"] = values
        frame["clusters/flat"] = np.arange(N)[None]
    add_columns(["tf0"])
    run(*LOSSLESS)
    run("decompress", "c.h5", "-o", "d.h5")
    label = check_in_line("d.h5", before=table)
    assert np.array_equal(label, np.lexsort(table.T[::-1]))
    with h5py.File("d.h5") as file:
        assert np.array_equal(file["frames/tf0/clusters/flat"], label)
        assert "label" not in file["frames/tf1/clusters"]


def test_parts_give_the_same_bytes():
    add_columns()
    for words in (LOSSY, ["decompress", "c.h5", "-o", "d.h5", *FILTERS], ["repack", "c.h5", "-o", "r.h5", "--archive"]):
        run(*words, PARTS)
        in_parts = Path(words[3]).read_bytes()
        run(*words, "--overwrite", "--threads=2")
        assert Path(words[3]).read_bytes() == in_parts
    check_in_line("d.h5", 3, frame="tf1")


@pytest.mark.parametrize("harm", ["bit", "value", "loss"])
def test_damage_is_noticed_and_costs_only_its_frame(harm):
    add_columns()
    run(*LOSSLESS)
    if harm == "bit":
        damage("c.h5", "frames/tf1/clusters/label")
    elif harm == "value":
        change("c.h5", "frames/tf1/clusters/label", 0, lambda value: value + 1)
    else:
        with h5py.File("c.h5", "r+") as file:
            del file["frames/tf1/clusters"]
    for words in (["verify"], ["decompress", "-o", "d.h5"], ["repack", "-o", "r.h5", "--archive"]):
        assert "c.h5: frame tf1: " in refusal(*words, "c.h5")
    run("decompress", "c.h5", "-o", "d.h5", "--salvage", status=1)
    assert frame_names("d.h5") == ["tf0", "tf2"]
    check_in_line("d.h5", frame="tf2")


def test_unwritten_entries_are_refused_unless_the_fill_value_is_asked_for():
    with h5py.File("a.h5", "r+") as file:
        file.create_dataset("frames/tf1/clusters/label", (N,), "i4", chunks=(100,), fillvalue=-1)[:100] = 7
    assert "a.h5: frame tf1: clusters/label: has entries that were never written" in refusal(*LOSSLESS)
    run("compress", "a.h5", "-o", "s.h5", "--salvage", status=1)
    assert frame_names("s.h5") == ["tf0", "tf2"]
    run(*LOSSLESS, "--set=fill_unwritten=true")
    with h5py.File("c.h5") as file:
        assert sorted(file["frames/tf1/clusters/label"][()]) == [-1] * (N - 100) + [7] * 100


@pytest.mark.parametrize("flags", [[], [PARTS]])
@pytest.mark.parametrize("form", ["flat", "wide", "link"])
def test_values_for_each_cluster_under_extra_are_refused(form, flags):
    with h5py.File("a.h5", "r+") as file:
        file["extra/mc/labels"] = np.arange(N)
        forms = {"flat": np.arange(N), "wide": np.ones((3, N)), "link": h5py.SoftLink("/extra/mc/labels")}
        file["frames/tf0/extra/mc/label"] = forms[form]
    message = refusal(*LOSSLESS, *flags, '--set=not_per_cluster=["extra/m"]')
    assert "a.h5: frame tf0: extra/mc/label: has an entry for each cluster" in message
    assert "clusters/" in message and "not_per_cluster" in message and not Path("c.h5").exists()
    run(*LOSSLESS, *flags, '--set=not_per_cluster=["extra/mc"]')


def test_a_transposed_column_is_refused():
    with h5py.File("a.h5", "r+") as file:
        file["frames/tf1/clusters/xyz"] = np.ones((3, N))
    assert "frame tf1: clusters/xyz: has an entry for each cluster along a later axis" in refusal(*LOSSLESS)


def test_they_may_stay_under_extra_while_the_order_does_not_change():
    run("compress", "a.h5", "-o", "first.h5", "--lossless")
    Path("a.h5").unlink()
    run("decompress", "first.h5", "-o", "a.h5")
    assert np.array_equal(clusters("a.h5"), in_canonical_order(clusters("a.h5")))
    with h5py.File("a.h5", "r+") as file:
        file["frames/tf0/extra/label"] = np.arange(N)
    run(*LOSSLESS)
    run("decompress", "c.h5", "-o", "d.h5")
    assert np.array_equal(clusters("a.h5"), clusters("d.h5"))
    assert "extra/label: has an entry for each cluster" in refusal("decompress", "c.h5", "-o", "f.h5", *FILTERS)


def audit(status, **keys):
    Path("job.json").write_text(json.dumps({"input": "a.h5", "output": "c.h5", **keys}))
    done = run("audit", "job.json", status=status)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        ("order", "clusters/label: entry"),
        ("text", "clusters/name: entry"),
        ("loss", "clusters/mc/xy: is not in the output"),
        ("attribute", "the attribute by of clusters/label"),
    ],
)
def test_against_and_the_audit_compare_them(harm, cause):
    add_columns(["tf1"])
    settings = {"truncate": True, "rejection": "A"}
    run(*LOSSY)
    run("verify", "c.h5", "--against", "a.h5")
    audit(0, compression=settings)
    run("repack", "c.h5", "-o", "r.h5", "--archive")
    audit(0, task="repack", input="c.h5", output="r.h5", storage={"encoding": "ans"})
    with h5py.File("c.h5", "r+") as file:
        # Without the checksum, only a comparison can tell.
        del file["frames/tf1"].attrs["carriedChecksum"]
        group = file["frames/tf1/clusters"]
        if harm == "order":
            group["label"][:2] = group["label"][:2][::-1]
        elif harm == "text":
            group["name"][9] = "other"
        elif harm == "loss":
            del group["mc/xy"]
        else:
            group["label"].attrs["by"] = 6
    assert cause in refusal("verify", "c.h5", "--against", "a.h5")
    assert cause in audit(1, compression=settings)


def test_the_audit_needs_the_keys_too_and_names_what_is_no_column():
    with h5py.File("a.h5", "r+") as file:
        file["frames/tf0/extra/label"] = np.arange(N)
        file.create_dataset("frames/tf1/clusters/mc/label", (N,), "i4")
    keys = {"compression": {"truncate": False, "rejection": "none"}, "fill_unwritten": True}
    words = [*LOSSLESS, "--set=fill_unwritten=true", '--set=not_per_cluster=["extra"]']
    run(*words)
    audit(0, **keys, not_per_cluster=["extra"])
    assert "extra/label: has an entry for each cluster" in audit(1, **keys)
    assert "fill_unwritten" in audit(1, compression=keys["compression"], not_per_cluster=["extra"])
    with h5py.File("a.h5", "r+") as file:
        file["frames/tf1/clusters/mc/short"] = [1, 2]
    assert "clusters/mc/short is not part of the format" in run(*words, "--overwrite", "--drop-unplaced").stderr
    verdict = audit(1, **keys, not_per_cluster=["extra"], drop_unplaced=True)
    assert "clusters/mc/short is not part of the format" in verdict


# Where the values lie, which attribute they are, how many, and what the message and not_per_cluster call them.
LOOSE = {
    "frame": ("frames/tf1/extra/id", None, N, "extra/id", "extra/id"),
    "root": ("extra/id", None, N, "extra/id of the root", "extra/id"),
    "all frames": ("extra/id", None, 3 * N, "extra/id of the root", "extra"),
    "triggers": ("frames/tf1/extra/triggers/id", None, N, "extra/triggers/id", "extra/triggers"),
    "attribute": ("frames/tf1", "id", N, "the attribute id", "id"),
    "root attribute": ("/", "id", N, "the attribute id of the root", "id"),
    "group attribute": ("frames/tf1/extra/mc", "id", N, "the attribute id of extra/mc", "extra/mc"),
}


def add_loose_values(place):
    """Gives the start of the message, and the name for not_per_cluster."""
    path, attribute, length, title, name = LOOSE[place]
    with h5py.File("a.h5", "r+") as file:
        if attribute:
            file.require_group(path).attrs[attribute] = np.arange(length, dtype="u2")
        else:
            file[path] = np.arange(length)
    return f": {title}: has an entry for each cluster", name


@pytest.mark.parametrize("place", LOOSE)
def test_values_that_cannot_follow_fail_the_writer_against_and_the_audit(place):
    cause, name = add_loose_values(place)
    for flags in ([], [PARTS]):
        assert cause in refusal(*LOSSLESS, *flags) and not Path("c.h5").exists()
    named = f'--set=not_per_cluster=["{name}"]'
    run(*LOSSLESS, PARTS, named)
    for verdict in (run("verify", "c.h5", "--against", "a.h5", status=1).stderr, audit(1)):
        assert cause in verdict and "--overwrite writes the output anew" in verdict
    assert run("verify", "c.h5", "--against", "a.h5", named).stderr == ""
    audit(0, not_per_cluster=[name])


@pytest.mark.parametrize("place", ["root", "all frames", "attribute"])
def test_values_that_cannot_follow_pass_until_a_filter_drops_clusters(place):
    run(*LOSSLESS)
    run("decompress", "c.h5", "-o", "a.h5", "--overwrite")
    cause, _ = add_loose_values(place)
    run(*LOSSLESS, PARTS, "--overwrite")
    audit(0)
    run("decompress", "c.h5", "-o", "d.h5", PARTS)
    for flags in ([], [PARTS]):
        assert cause in refusal("decompress", "c.h5", "-o", "f.h5", *FILTERS, *flags)


def test_triggers_and_other_lengths_are_not_per_cluster():
    with h5py.File("a.h5", "r+") as file:
        file["frames/tf0/extra/triggers/orbit"] = np.arange(N)
        file["extra/gains"] = np.ones(N + 1)
    run(*LOSSLESS)
    audit(0)


def test_overwrite_mends_an_archive_without_the_columns():
    add_columns(["tf1"])
    run(*LOSSLESS)
    with h5py.File("c.h5", "r+") as file:
        del file["frames/tf1"].attrs["carriedChecksum"], file["frames/tf1/clusters"]
    assert "clusters/label: is not in the output, which compress with --overwrite writes anew" in audit(1)
    run(*LOSSLESS, "--overwrite")
    audit(0)


@pytest.mark.parametrize(
    ("value", "path"),
    [(np.bytes_("MARKED"), "d.h5"), (np.frombuffer(b"MARKED..", "u8")[0], "d.h5"), ("MARKED", "c.h5")],
)
def test_damage_to_a_scalar_is_noticed_and_an_edit_is_legal(value, path):
    with h5py.File("a.h5", "r+") as file:
        file["frames/tf0/extra/note"] = value
    run(*LOSSLESS)
    run("decompress", "c.h5", "-o", "d.h5")
    with h5py.File("d.h5", "r+") as file:
        file["frames/tf0/extra/note"][()] = value
    run("compress", "d.h5", "-o", "edited.h5")
    flip_bit(path, Path(path).read_bytes().index(b"MARKED"))
    assert f"{path}: frame tf0: " in refusal("compress" if path == "d.h5" else "decompress", path, "-o", "e.h5")
