"""The tables of other libraries, in and out."""

import numpy as np
import pandas
import pytest
import tpczip
from helpers import NAMES, plain_clusters, write
from odd_files import records

# scripts/test installs them.
awkward, polars, pyarrow, uproot = map(pytest.importorskip, ("awkward", "polars", "pyarrow", "uproot"))


def from_uproot(arrays):
    with uproot.recreate("tree.root") as file:
        file.mktree("clusters", {name: values.dtype for name, values in arrays.items()}).extend(arrays)
    return uproot.open("tree.root")["clusters"].arrays()


TABLES = {
    "uproot": from_uproot,
    "polars": polars.DataFrame,
    "lazy polars": polars.LazyFrame,
    "pyarrow": pyarrow.table,
    "stream of Arrow": lambda arrays: pyarrow.table(arrays).to_reader(),
    "records": lambda arrays: np.rec.fromarrays(arrays.values(), names=list(arrays)),
    "nothing masked": lambda arrays: {name: np.ma.array(values, mask=False) for name, values in arrays.items()},
}


@pytest.fixture
def clusters(tmp_path):
    return tpczip.open(write(tmp_path / "c.h5", plain_clusters(4, qTot=[90, 10, 70, 30])))["tf0"].clusters()


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_is_taken(arrays, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tracks, hits = {"qPt": np.float32([0.5]), "nHits": np.array([1])}, {"cluster": np.array([3])}
    given, tracks, hits = map(TABLES[kind], (arrays, tracks, hits))
    clusters = tpczip.open(write("in.h5", given, tracks=tracks, hits=hits))["tf0"].clusters()
    assert (records(clusters), clusters["attached"].sum()) == (records(arrays), 1)


@pytest.mark.parametrize("name", ["qTot", "label"])
def test_masked_and_missing_entries_are_refused(name, tmp_path):
    with_gap = plain_clusters(2, **{name: [1, None]})
    masked = plain_clusters(2, **{name: np.ma.array([1, 2], mask=[0, 1])})
    masked_records = np.ma.zeros(2, [(column, "u1") for column in with_gap])
    masked_records[name][1] = np.ma.masked
    for table in (masked, masked_records, polars.DataFrame(with_gap), pyarrow.table(with_gap), awkward.Array(with_gap)):
        with pytest.raises(tpczip.Error, match=r"masked|missing"):
            write(tmp_path / "in.h5", table)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("make", [polars.DataFrame, pyarrow.table])
def test_a_missing_entry_within_a_list_is_refused(make, tmp_path):
    with pytest.raises(tpczip.Error, match="label: has masked or missing"):
        write(tmp_path / "in.h5", make(plain_clusters(2, label=[[1, None], [2**60 + 1]])))


def test_a_new_column_must_have_the_length_of_its_table(clusters):
    clusters["weight"] = [1, 2, 3, 4]
    assert clusters[2:]["weight"].tolist() == [3, 4]
    with pytest.raises(tpczip.Error, match="expected 4 entries"):
        clusters["weight"] = np.arange(5)


def test_labels_are_never_taken_for_positions(clusters, tmp_path):
    table = clusters.to_pandas()
    ordered = table.sort_values("qTot")
    assert clusters[table.qTot > 50]["qTot"].tolist() == [90, 70]
    assert clusters[ordered.index]["qTot"].tolist() == [10, 30, 70, 90]
    for misread in (
        lambda: clusters[ordered.qTot > 50],
        lambda: clusters.xyz(ordered.time),
        lambda: clusters.update(weight=ordered.qTot),
        lambda: clusters | {"weight": ordered.qTot},
        lambda: clusters[np.ma.array([True] * 4, mask=[1, 0, 0, 0])],
        lambda: write(tmp_path / "in.h5", plain_clusters(4, qTot=ordered.qTot, qMax=table.qMax)),
    ):
        with pytest.raises(tpczip.Error, match=r"index|masked"):
            misread()


def test_other_libraries_take_clusters_for_a_table(clusters):
    by_stream = pyarrow.RecordBatchReader.from_stream(clusters).read_all()
    makers = (pandas.DataFrame, np.asarray, awkward.Array, polars.DataFrame, pyarrow.table)
    for table in (by_stream, *(make(clusters) for make in makers)):
        assert len(table) == 4
        assert records({name: np.asarray(table[name]) for name in NAMES}) == records(clusters)
