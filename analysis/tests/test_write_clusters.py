import math

import numpy as np
import pytest
import tpczip
from helpers import plain_clusters, records, write


def test_arrays_round_trip_through_the_executable(run, arrays, tmp_path):
    run("compress", write(tmp_path / "in.h5", arrays), "-o", tmp_path / "out.h5", "--lossless")
    frame = tpczip.open(tmp_path / "out.h5")["tf0"]
    assert records(frame.clusters()) == records(arrays)
    assert (frame.header["solenoidBz"], frame.header["maxTimeBin"]) == (np.float32(-5.00668), 1000)


def test_hits_and_words_follow_their_clusters_into_row_order(run, tmp_path):
    clusters = plain_clusters(3, row=[9, 5, 7], qTot=[90, 50, 70], attachment=[0x70000000, 0x70000000, 0])
    path = write(tmp_path / "in.h5", clusters, tracks={"qPt": [1.0], "nHits": [2]}, hits={"cluster": [0, 1]})
    columns = tpczip.open(path)["tf0"].columns
    assert columns["qTot"][columns["hits/cluster"]].tolist() == [90, 50]
    run("compress", path, "-o", tmp_path / "out.h5", "--lossless")
    assert tpczip.open(tmp_path / "out.h5")["tf0"].clusters()["attached"].tolist() == [True, False, True]


def test_a_table_in_physical_units_gives_the_same_clusters(arrays, tmp_path):
    table = tpczip.open(write(tmp_path / "a.h5", arrays))["tf0"].clusters().to_pandas()
    assert records(tpczip.open(write(tmp_path / "b.h5", table, physical=True))["tf0"].clusters()) == records(arrays)


def test_clusters_are_never_scaled_as_if_they_were_physical(tmp_path):
    clusters = tpczip.open(write(tmp_path / "a.h5", plain_clusters(1, pad=[3])))["tf0"].clusters()
    assert tpczip.open(write(tmp_path / "b.h5", clusters, physical=True))["tf0"].columns["pad"].tolist() == [3]


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"pad": [1.5, 0]}, {}, "pad: 1.5 is not a whole number"),
        ({"pad": [math.nan, 0]}, {"physical": True}, "pad: nan is not a whole number"),
        ({"qTot": [-1, 0]}, {}, "qTot: -1 is not a whole number from 0 to 65535"),
        ({"qTot": [65536, 0]}, {}, "qTot: 65536 is not"),
        ({"time": [1 << 24, 0]}, {}, "time: has the value 16777216"),
        ({"sector": [36, 0]}, {}, "sector: has the value 36"),
        ({"row": [152, 0]}, {}, "row: has the value 152"),
        ({"qMax": [1]}, {}, r"qMax: has the shape \(1,\), expected \(2,\)"),
        ({"qMax": ["a", "b"]}, {}, "qMax: holds .* not numbers"),
        ({"qtot": [1, 2]}, {}, "qtot is not one of"),
        ({"attachment": [1 << 30, 0]}, {}, "attachment: the owner"),
        ({}, {"solenoid_bz": math.inf}, "solenoid_bz: inf is not a finite"),
        ({}, {"max_time_bin": -1}, "max_time_bin"),
        ({}, {"frame": "a/b"}, "cannot be the name"),
        ({}, {"tracks": {"qPt": [1], "nHits": [1]}}, "together"),
        ({}, {"tracks": {"qPt": [1]}, "hits": {"cluster": [0]}}, "tracks: lacks nHits"),
        ({}, {"tracks": {"qPt": [1], "nHits": [2]}, "hits": {"cluster": [0]}}, "nHits: adds up to 2"),
        ({}, {"tracks": {"qPt": [1], "nHits": [1]}, "hits": {"cluster": [2]}}, "cluster: has the value 2"),
    ],
)
def test_bad_arrays_are_named_and_nothing_is_written(changes, options, message, tmp_path):
    with pytest.raises(tpczip.Error, match=message):
        write(tmp_path / "in.h5", plain_clusters(2, **changes), **options)
    assert not list(tmp_path.iterdir())


def test_an_existing_file_is_kept_replaced_or_extended_as_asked(run, tmp_path):
    path = write(tmp_path / "in.h5", plain_clusters(1))
    with pytest.raises(tpczip.Error, match="exists"):
        write(path, plain_clusters(2))
    write(path, plain_clusters(3), frame="tf10", overwrite=True)
    write(path, plain_clusters(0), frame="tf2", append=True)
    with pytest.raises(tpczip.Error, match="already has a frame tf2"):
        write(path, plain_clusters(5), frame="tf2", append=True)
    run("compress", path, "-o", tmp_path / "out.h5")
    counts = [(name, len(frame.clusters())) for name, frame in tpczip.open(tmp_path / "out.h5").items()]
    assert counts == [("tf2", 0), ("tf10", 3)]


def test_record_arrays_are_tables(arrays, tmp_path):
    tracks, hits = np.array([(0.5, 1)], [("qPt", "f4"), ("nHits", "u4")]), np.array([(3,)], [("cluster", "i8")])
    path = write(tmp_path / "in.h5", np.rec.fromarrays(arrays.values(), names=list(arrays)), tracks=tracks, hits=hits)
    clusters = tpczip.open(path)["tf0"].clusters()
    assert (records(clusters), clusters["attached"].sum()) == (records(arrays), 1)
    with pytest.raises(tpczip.Error, match="without named columns"):
        write(tmp_path / "other.h5", np.zeros((3, 9)))
