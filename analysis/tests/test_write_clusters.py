import math
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
import tpczip
from helpers import child_of, plain_clusters, python, wait_until, write
from odd_files import Sample, records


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
    with pytest.raises(tpczip.Error, match="tf2: the file has a frame of this name already"):
        write(path, plain_clusters(5), frame="tf2", append=True)
    run("compress", path, "-o", tmp_path / "out.h5")
    counts = [(name, len(frame.clusters())) for name, frame in tpczip.open(tmp_path / "out.h5").items()]
    assert counts == [("tf2", 0), ("tf10", 3)]


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_an_append_keeps_all_else_of_a_file_and_its_mode_and_links(libver, tmp_path):
    sample = Sample(tmp_path, libver, userblock_size=512)
    with sample.file:
        sample.file["notes"] = "mine"
        sample.file.move("frames", "Frames")
    sample.path.chmod(0o640)
    (tmp_path / "link.h5").symlink_to(sample.path)
    write(tmp_path / "link.h5", plain_clusters(2, label=["a", "b"]), frame="tf1", append=True)
    with h5py.File(sample.path) as file:
        assert (file["notes"][()], file.userblock_size, sample.path.stat().st_mode & 0o777) == (b"mine", 512, 0o640)
    assert [len(frame.clusters()) for frame in tpczip.open(sample.path).values()] == [600, 2]


def test_a_new_file_has_the_umask_of_the_moment(tmp_path):
    write(tmp_path / "a.h5", plain_clusters(1))
    before = os.umask(0o077)
    try:
        assert write(tmp_path / "b.h5", plain_clusters(1)).stat().st_mode & 0o777 == 0o600
    finally:
        os.umask(before)


@pytest.mark.parametrize("options", [{}, {"append": True}, {"overwrite": True}], ids=str)
def test_a_full_disk_is_an_error_and_changes_no_file(arrays, options, faulty_disk, tmp_path):
    before = {tmp_path / "full.h5": write(tmp_path / "full.h5", plain_clusters(1)).read_bytes()} if options else {}
    faulty_disk(FULL="full.h5")
    with pytest.raises(tpczip.Error, match=r"full\.h5: .*No space left"):
        write(tmp_path / "full.h5", arrays, frame="tf1", **options)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_child_that_is_killed_in_a_write_leaves_nothing(faulty_disk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    faulty_disk(HANGS="slow.h5")
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write, tmp_path / "slow.h5", plain_clusters(1))
        wait_until((tmp_path / "hanging").exists)
        faulty_disk(HANGS="nothing")
        os.kill(child_of(), signal.SIGKILL)
        writing.result()
    assert {path.name for path in tmp_path.iterdir()} == {"hanging", "slow.h5"}


def test_a_python_that_is_stopped_in_an_append_leaves_the_old_file_alone(faulty_disk, tmp_path):
    before = write(tmp_path / "slow.h5", plain_clusters(1)).read_bytes()
    faulty_disk(HANGS="slow.h5")
    script = (
        f"tpczip.write_clusters('slow.h5', {plain_clusters(1)}, solenoid_bz=5, max_time_bin=0, frame='b', append=True)"
    )
    with python(script, cwd=tmp_path) as process:
        wait_until((tmp_path / "hanging").exists)
        process.terminate()
    wait_until(lambda: {path.name for path in tmp_path.iterdir()} == {"hanging", "slow.h5"})
    assert (tmp_path / "slow.h5").read_bytes() == before
