"""A user's datasets under clusters/ stay in line with their clusters."""

import json
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
from edits import change, copies, damage, damage_header, edit, flip_bit, increment
from files import FIELDS, N, clusters, frame_names, names_in, read, table_of
from flags import IN_PARTS
from program import assert_each_has, refusal, refusals, report_of, run, write_job

pytestmark = pytest.mark.usefixtures("one_file")
LOSSLESS = ["compress", "a.h5", "-o", "c.h5", "--lossless"]
LOSSY = ["compress", "a.h5", "-o", "c.h5", "--set=compression.truncate=true", "--set=compression.rejection=A"]
FILTERS = ["--set=decompression.qtot_cut=40", "--set=decompression.noise_bursts=true"]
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


def test_they_follow_rejection_repack_and_filters():
    add_columns(["tf0"])
    run(*LOSSY, "--set=compression.model=o2")
    run("repack", "c.h5", "-o", "r.h5", "--archive")
    run("decompress", "r.h5", "-o", "d.h5")
    for decoder in ("parallel", "reference"):
        run("decompress", "r.h5", "-o", f"{decoder}.h5", *FILTERS, f"--set=decompression.decoder={decoder}")
        assert N > len(check_in_line("d.h5", 3)) > len(check_in_line(f"{decoder}.h5", 3)) > 0
    run("decompress", "r.h5", "-o", "none.h5", "--set=decompression.qtot_cut=65535")
    assert read("none.h5", "frames/tf0/clusters/mc/xy").shape == (0, 2)


def test_they_follow_clusters_in_any_order_and_equal_ones_keep_theirs():
    table = clusters("a.h5")[np.random.default_rng(1).integers(0, N, N)]
    columns = zip(("sector", "row", *FIELDS, "flat"), (*np.divmod(table[:, 0], 152), *table.T[1:], np.arange(N)[None]))
    edit("a.h5", {f"frames/tf0/{name}": None for name in ("clusters", "tracks", "hits")})
    edit("a.h5", {f"frames/tf0/clusters/{name}": values for name, values in columns})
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
        run(*words, IN_PARTS)
        in_parts = Path(words[3]).read_bytes()
        run(*words, "--overwrite", "--threads=2")
        assert Path(words[3]).read_bytes() == in_parts
    check_in_line("d.h5", 3, frame="tf1")


def test_damage_is_noticed_and_costs_only_its_frame():
    add_columns(["tf1", "tf2"])
    run(*LOSSLESS)
    harms = [partial(harm, dataset="frames/tf1/clusters/label") for harm in (damage, increment)]
    paths = copies("c.h5", [*harms, {"frames/tf1/clusters": None}, partial(damage_header, name="frames/tf1")])
    for task, *flags in (["verify"], ["decompress", "-o", "d/"], ["repack", "-o", "r/", "--archive"]):
        assert all(cause.startswith("frame tf1: ") for cause in refusals(task, paths, *flags))
    run("decompress", *paths, "-o", "d/", "--salvage", status=1)
    for path in paths:
        assert frame_names(path.replace("in/", "d/")) == ["tf0", "tf2"]
        check_in_line(path.replace("in/", "d/"), frame="tf2")


def test_unwritten_entries_are_refused_unless_the_fill_value_is_asked_for():
    with h5py.File("a.h5", "r+") as file:
        file.create_dataset("frames/tf1/clusters/label", (N,), "i4", chunks=(100,), fillvalue=-1)[:100] = 7
    assert "a.h5: frame tf1: clusters/label: has entries that were never written" in refusal(*LOSSLESS)
    run("compress", "a.h5", "-o", "s.h5", "--salvage", status=1)
    assert frame_names("s.h5") == ["tf0", "tf2"]
    run(*LOSSLESS, "--set=fill_unwritten=true")
    assert sorted(read("c.h5", "frames/tf1/clusters/label")) == [-1] * (N - 100) + [7] * 100


@pytest.mark.parametrize("flags", [[], [IN_PARTS]])
def test_values_for_each_cluster_under_extra_are_refused(flags):
    forms = [np.arange(N), np.ones((3, N)), h5py.SoftLink("/extra/mc/labels")]
    paths = copies("a.h5", [{"extra/mc/labels": np.arange(N), "frames/tf0/extra/mc/label": form} for form in forms])
    for cause in refusals("compress", paths, "-o", "out/", *flags, '--set=not_per_cluster=["extra/m"]'):
        assert cause.startswith("frame tf0: extra/mc/label: has an entry for each cluster")
        assert "clusters/" in cause and "not_per_cluster" in cause
    assert names_in("out") == []
    run("compress", *paths, "-o", "out/", *flags, '--set=not_per_cluster=["extra/mc"]')


def test_a_transposed_column_is_refused():
    edit("a.h5", {"frames/tf1/clusters/xyz": np.ones((3, N))})
    assert "frame tf1: clusters/xyz: has an entry for each cluster along a later axis" in refusal(*LOSSLESS)


def audit(status, **keys):
    write_job(**{"input": "a.h5", "output": "c.h5", **keys})
    done = run("audit", "job.json", status=status)
    return done.stdout + done.stderr


def causes_of_audit(**keys):
    """Why each file in the folder `in` is not safe beside its output in `out`."""
    write_job(input="in", output="out/", **keys)
    return [file["cause"] for file in report_of("audit", "job.json", status=1)["files"]]


def test_against_and_the_audit_compare_them():
    add_columns(["tf1"])
    paths = copies("a.h5", [{}] * 4)
    job = {"input": "in", "output": "out/", "compression": {"truncate": True, "rejection": "A"}}
    run("compress", *paths, "-o", "out/", "--lossy")
    run("verify", "out", "--against", "in")
    audit(0, **job)
    run("repack", "out/0.h5", "-o", "r.h5", "--archive")
    audit(0, task="repack", input="out/0.h5", output="r.h5", storage={"encoding": "ans"})

    change("out/0.h5", "frames/tf1/clusters/label", slice(2), lambda pair: pair[::-1])
    change("out/1.h5", "frames/tf1/clusters/name", 9, lambda _: "other")
    edit("out/2.h5", {"frames/tf1/clusters/mc/xy": None})
    edit("out/3.h5", {"frames/tf1/clusters/label@by": 6})
    causes = ["clusters/label: entry", "clusters/name: entry", "clusters/mc/xy: is not in the output"]
    causes.append("the attribute by of clusters/label")
    outputs = sorted(Path("out").iterdir())
    for output in outputs:
        # Without the checksum, only a comparison can tell.
        edit(output, {"frames/tf1@carriedChecksum": None})
    assert_each_has(refusals("verify", outputs, "--against", "in"), causes)
    assert_each_has(causes_of_audit(compression=job["compression"]), causes)


def test_the_audit_needs_the_keys_too_and_names_what_is_no_column():
    with h5py.File("a.h5", "r+") as file:
        file["frames/tf0/extra/label"] = np.arange(N)
        file.create_dataset("frames/tf1/clusters/mc/label", (N,), "i4")
    words = [*LOSSLESS, "--set=fill_unwritten=true", '--set=not_per_cluster=["extra"]']
    run(*words)
    audit(0, fill_unwritten=True, not_per_cluster=["extra"])
    assert "extra/label: has an entry for each cluster" in audit(1, fill_unwritten=True)
    assert "fill_unwritten" in audit(1, not_per_cluster=["extra"])
    edit("a.h5", {"frames/tf1/clusters/mc/short": [1, 2]})
    assert "clusters/mc/short is not part of the format" in run(*words, "--overwrite", "--drop-unplaced").stderr
    verdict = audit(1, fill_unwritten=True, not_per_cluster=["extra"], drop_unplaced=True)
    assert "clusters/mc/short is not part of the format" in verdict


def unmoved_values(places):
    """Gives a copy of a.h5 with an entry for each cluster at each place, and the start of its message."""
    paths = copies(
        "a.h5", [{"frames/tf1/extra/mc/x": 1, place: np.arange(size, dtype="u2")} for place, size, _ in places]
    )
    return paths, [f"{title}: has an entry for each cluster" for _, _, title in places]


# Where the values lie, how many there are, and what the message calls them.
IN_ROOT = [("extra/id", N, "extra/id of the root"), ("extra/id", 3 * N, "extra/id of the root")]
IN_FRAME = [("frames/tf1/extra/id", N, "extra/id"), ("frames/tf1@id", N, "the attribute id")]
ELSEWHERE = [
    ("frames/tf1/extra/triggers/id", N, "extra/triggers/id"),
    ("/@id", N, "the attribute id of the root"),
    ("frames/tf1/extra/mc@id", N, "the attribute id of extra/mc"),
]


def test_values_that_cannot_follow_fail_the_writer_against_and_the_audit():
    paths, causes = unmoved_values(IN_ROOT + IN_FRAME + ELSEWHERE)
    for flags in ([], [IN_PARTS]):
        assert_each_has(refusals("compress", paths, "-o", "out/", *flags), causes)
        assert names_in("out") == []
    names = ["extra/id", "id", "extra/triggers", "extra/mc"]
    named = f"--set=not_per_cluster={json.dumps(names)}"
    run("compress", *paths, "-o", "out/", IN_PARTS, named)
    against = report_of("verify", "out", "--against", "in", status=1)["files"]
    for verdicts in ([file["error"] for file in against], causes_of_audit()):
        assert_each_has(verdicts, causes)
        assert all("--overwrite writes the output anew" in verdict for verdict in verdicts)
    assert run("verify", "out", "--against", "in", named).stderr == ""
    audit(0, input="in", output="out/", not_per_cluster=names)


def test_values_that_cannot_follow_pass_while_no_cluster_moves_or_is_dropped(archive):
    run("decompress", "c.h5", "-o", "a.h5", "--overwrite")
    paths, causes = unmoved_values(IN_ROOT + IN_FRAME)
    run("compress", *paths, "-o", "out/", IN_PARTS)
    audit(0, input="in", output="out/")
    run("compress", *paths, "-o", "whole/")
    run("decompress", "out", "-o", "back/", IN_PARTS)
    assert np.array_equal(clusters("back/2.h5", "tf1"), clusters("a.h5", "tf1"))
    for flags in ([], [IN_PARTS]):
        assert_each_has(refusals("decompress", sorted(Path("out").iterdir()), "-o", "f/", *FILTERS, *flags), causes)


def test_triggers_and_other_lengths_are_not_per_cluster():
    edit("a.h5", {"frames/tf0/extra/triggers/orbit": np.arange(N), "extra/gains": np.ones(N + 1)})
    run(*LOSSLESS)
    audit(0)


def test_overwrite_mends_an_archive_without_the_columns():
    add_columns(["tf1"])
    run(*LOSSLESS)
    edit("c.h5", {"frames/tf1@carriedChecksum": None, "frames/tf1/clusters": None})
    assert "clusters/label: is not in the output, which compress with --overwrite writes anew" in audit(1)
    run(*LOSSLESS, "--overwrite")
    audit(0)


def test_damage_to_a_scalar_is_noticed_and_an_edit_is_legal():
    values = [np.bytes_("MARKED"), np.frombuffer(b"MARKED..", "u8")[0], "MARKED"]
    run("compress", *copies("a.h5", [{"frames/tf0/extra/note": value} for value in values]), "-o", "c/")
    run("decompress", "c", "-o", "d/")
    for index, value in enumerate(values):
        change(f"d/{index}.h5", "frames/tf0/extra/note", (), lambda _, value=value: value)
    run("compress", "d", "-o", "edited/")
    for task, paths in (("compress", ["d/0.h5", "d/1.h5"]), ("decompress", ["c/2.h5"])):
        for path in paths:
            flip_bit(path, Path(path).read_bytes().index(b"MARKED"))
        assert all(cause.startswith("frame tf0: ") for cause in refusals(task, paths, "-o", "e/"))
