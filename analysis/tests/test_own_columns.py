"""A user's own columns are columns of Clusters, in line with the format's."""

import h5py
import numpy as np
import pytest
import tpczip
from helpers import NAMES, plain_clusters, write


@pytest.fixture
def labelled(arrays):
    index = np.arange(len(arrays["time"]))
    pair = np.rec.fromarrays([index, index / 2], names="id,half")
    own = {"label": index, "twice": np.stack([index, -index], 1), "name": index.astype(str), "pair": pair}
    own |= {"half": (index % 99).astype(">f2"), "wave": index * 1j, "code": index.astype("S5")}
    return arrays | own | {"clusters/track": index + 1, "clusters/mc/odd": index % 2 == 1}


def check_in_line(clusters, given):
    assert len(clusters) and set(clusters.keys()) == {*given, "attached", "track"}
    for name, values in given.items():
        assert clusters[name].tolist() == values[clusters["label"]].tolist(), name


def test_they_come_back_from_every_kind_of_file_and_selection(run, labelled, tmp_path):
    path = write(tmp_path / "in.h5", labelled)
    tpczip.compress(path, tmp_path / "a.h5", lossless=True, archive=True, quiet=True)
    tpczip.decompress(tmp_path / "a.h5", tmp_path / "d.h5", qmax_cut=30000, quiet=True)
    tpczip.compress(tpczip.open(path)["tf0"].clusters()[::-2], tmp_path / "b.h5", lossless=True, quiet=True)
    for name in ("in.h5", "a.h5", "d.h5", "b.h5"):
        frame = tpczip.open(tmp_path / name)["tf0"]
        check_in_line(frame.clusters(), labelled)
        check_in_line(frame.clusters([3, 20], time_from=100_000), labelled)
        assert frame.clusters(time_to=0)["twice"].shape == (0, 2)


def test_strings_and_lists_of_any_length_go_in_and_out_also_within_records(tmp_path):
    kind = [("name", h5py.string_dtype()), ("two", "i2", (2,)), ("hits", h5py.vlen_dtype("i4"))]
    given = np.array([("é", [1, 2], np.int32([])), ("", [3, 4], np.int32([5, 6]))], kind)
    with h5py.File(path := write(tmp_path / "in.h5", plain_clusters(2, mc=given))) as file:
        assert file["frames/tf0/clusters/mc"]["hits"][1].tolist() == [5, 6]
    found = tpczip.open(path)["tf0"].clusters()["mc"]
    assert [(name, list(two), list(hits)) for name, two, hits in found] == [("é", [1, 2], []), ("", [3, 4], [5, 6])]


def test_they_print_and_become_flat_columns_of_pandas(labelled, tmp_path):
    clusters = tpczip.open(write(tmp_path / "in.h5", labelled))["tf0"].clusters()
    assert "clusters/mc/odd" in repr(clusters)
    table = clusters.to_pandas()
    assert (table["twice[1]"] == -table["label"]).all() and (table["pair.half"] == table["label"] / 2).all()


def test_only_a_dataset_with_an_entry_for_each_cluster_is_one(tmp_path):
    with h5py.File(write(tmp_path / "in.h5", plain_clusters(3)), "r+") as file:
        file["frames/tf0/clusters/index"] = np.array([[4, 5, 6]], ">i2")
        file["frames/tf0/clusters/short"] = [1, 2]
    clusters = tpczip.open(tmp_path / "in.h5")["tf0"].clusters()
    assert clusters.keys() == [*NAMES, "attached", "track", "index"]
    assert clusters["index"].tolist() == [4, 5, 6] and clusters["index"].dtype.isnative


def test_unwritten_entries_need_the_keyword(run, tmp_path):
    with h5py.File(path := write(tmp_path / "in.h5", plain_clusters(3)), "r+") as file:
        file.create_dataset("frames/tf0/clusters/label", (3,), "i4", chunks=(1,), fillvalue=-1)[0] = 7
    with pytest.raises(tpczip.Error, match="label: has entries that were never written"):
        tpczip.open(path)["tf0"].clusters()
    tpczip.compress(path, tmp_path / "a.h5", fill_unwritten=True, quiet=True)
    for file in (tpczip.open(path, fill_unwritten=True), tpczip.open(tmp_path / "a.h5")):
        assert file["tf0"].clusters()["label"].tolist() == [7, -1, -1]


def test_what_is_no_column_needs_a_keyword(tmp_path):
    with h5py.File(path := write(tmp_path / "in.h5", plain_clusters(300, qTot=range(300, 0, -1))), "r+") as file:
        file["frames/tf0"].update({"clusters/short": [1, 2], "extra/gains": np.ones(300)})
    with pytest.raises(tpczip.Error, match=r"clusters/short is not part of the format.*drop_unplaced"):
        tpczip.compress(path, tmp_path / "a.h5", not_per_cluster=["extra"], quiet=True)
    with pytest.warns(UserWarning, match="clusters/short"):
        tpczip.compress(path, tmp_path / "a.h5", not_per_cluster=["extra"], drop_unplaced=True, quiet=True)


@pytest.mark.parametrize(
    ("own", "message"),
    [({"label": [1]}, "label: has the shape"), ({"label": [1, None]}, "neither"), ({"a/b": [1, 2]}, "is not one of")],
)
def test_bad_ones_are_named(own, message, tmp_path):
    with pytest.raises(tpczip.Error, match=message):
        write(tmp_path / "in.h5", plain_clusters(2, **own))
