import shutil

import h5py
import numpy as np
import pytest
import tpczip
from helpers import NAMES, plain_clusters, write
from odd_files import make_sample, records


def test_both_encodings_give_the_same_columns_and_clusters(files):
    plain, coded = (tpczip.open(files[encoding])["tf1"] for encoding in ("columns", "ans"))
    assert (plain.header["encoding"], coded.header["encoding"]) == ("columns", "ans")
    assert len(coded.columns) == 23
    with h5py.File(files["columns"]) as stock:
        for name, values in coded.columns.items():
            assert values.dtype == stock["frames/tf1"][name].dtype
            np.testing.assert_array_equal(values, stock["frames/tf1"][name])
    assert records(plain.clusters()) == records(coded.clusters())
    assert coded.clusters()["attached"].sum() == coded.header["nAttachedClusters"] > 0


def test_header_and_settings_are_plain_values(files):
    with tpczip.open(files["columns"]) as file:
        assert (list(file), file.compressed, "tf7" in file) == (["tf0", "tf1"], True, False)
        frame = file["tf0"]
    assert frame.header["nInputClusters"] == 40_000
    expected = {"sortOrder": "time", "rejection": "A", "rejectQPtB5": 20, "bitsCharge": 4, "bitsWidth": 3}
    assert frame.settings == {"nCompressionModes": 7, **expected}
    with pytest.raises(tpczip.Error, match="is closed"):
        frame.columns["qTotA"]


@pytest.mark.parametrize("kind", ["original", "lossless"])
def test_sectors_and_a_time_window_select_what_a_mask_does(files, kind):
    everything = tpczip.open(files["original"])["tf0"].clusters()
    time = everything["time"] / 64
    start, stop = np.sort(time[everything["sector"] == 3])[[10, -10]]
    mask = np.isin(everything["sector"], [3, 35]) & (time >= start) & (time < stop)
    frame = tpczip.open(files[kind])["tf0"]
    assert records(frame.clusters([35, 3], start, stop)) == records({name: everything[name][mask] for name in NAMES})
    assert len(frame.clusters(3)) == (everything["sector"] == 3).sum()
    assert len(frame.clusters([])) == 0
    with pytest.raises(tpczip.Error, match="36 is not a sector"):
        frame.clusters([36])


def test_cluster_files_as_people_write_them_give_their_clusters_in_their_order(arrays, tmp_path):
    with h5py.File(tmp_path / "odd.h5", "w") as file:
        frame = file.create_group("Frames/tf0")
        frame.attrs.update(SolenoidBz=[2.0], maxtimebin=np.int64(9))
        for index, (name, values) in enumerate(arrays.items()):
            odd = [values, values.astype(">f8"), values[:, None], values[None, :]][index % 4]
            frame[f"clusters/{name.upper()}"] = odd
    frame = tpczip.open(tmp_path / "odd.h5")["tf0"]
    assert frame.header == {"solenoidBz": 2, "maxTimeBin": 9}
    for name, values in arrays.items():
        assert frame.clusters()[name].tolist() == frame.columns[name].tolist() == values.tolist()


def test_a_missing_file_and_an_empty_path_are_named(tmp_path):
    with pytest.raises(tpczip.Error, match=r"absent\.h5: No such file"):
        tpczip.open(tmp_path / "absent.h5")
    with pytest.raises(tpczip.Error, match=r"^path: a path cannot be empty"):
        tpczip.open("")


def test_the_decoders_error_is_passed_on(files, tmp_path):
    with h5py.File(shutil.copy(files["columns"], tmp_path / "bad.h5"), "r+") as file:
        file["frames/tf0/qTotU"][0] ^= 1
    with pytest.raises(tpczip.Error, match=r"bad\.h5.*digest"):
        tpczip.open(tmp_path / "bad.h5")["tf0"].clusters()


@pytest.mark.parametrize("group", ["inputAttributes", "frames/tf0/inputAttributes"])
def test_what_a_file_carries_is_checked_before_it_is_shown(run, group, tmp_path):
    with h5py.File(write(tmp_path / "in.h5", plain_clusters(1)), "r+") as file:
        file.attrs["run"] = file["frames/tf0"].attrs["run"] = 7
    run("compress", tmp_path / "in.h5", "-o", tmp_path / "out.h5")
    with h5py.File(tmp_path / "out.h5", "r+") as file:
        file[group].attrs["run"] = 8
    with pytest.raises(tpczip.Error, match="carriedChecksum: does not match"):
        tpczip.open(tmp_path / "out.h5")["tf0"]


def test_odd_names_reach_the_executable_as_they_are(run, tmp_path):
    run("compress", write(tmp_path / "in.h5", plain_clusters(3), frame="-é 1..2,*"), "-o", tmp_path / "out.h5")
    path = (tmp_path / "out.h5").rename(tmp_path / "--ü [a]* ${HOME}.h5")
    assert len(tpczip.open(path)["-é 1..2,*"].clusters()) == 3


@pytest.mark.parametrize("name", ["caf\udce9", "~no such user", "~/é", "${FOLDER}/a"])
def test_a_name_means_the_same_file_as_to_the_executable(run, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("FOLDER", "folder")
    write(f"{name}.h5", plain_clusters(3), frame="tf\udce9")
    tpczip.compress([f"{name}.h5"], f"{name}.tpc", quiet=True)
    run("verify", f"{name}.tpc", "--against", f"{name}.h5")
    frame, original = (tpczip.open(f"{name}.{ending}")["tf\udce9"] for ending in ("tpc", "h5"))
    assert tpczip.measure_loss(frame, original).clusters == 3


def test_the_inputs_attributes_are_kept_but_never_hide_the_files_own(run, tmp_path):
    with h5py.File(write(tmp_path / "in.h5", plain_clusters(1)), "r+") as file:
        file.attrs.update(period="é", gains=np.float16([1, 2]), good=True, words=["a", "bc"])
        file["frames/tf0"].attrs.update(run=529397, nTracks=7)
    run("compress", tmp_path / "in.h5", "-o", tmp_path / "out.h5")
    file = tpczip.open(tmp_path / "out.h5")
    assert (file.attributes["period"], file["tf0"].header["run"], file["tf0"].header["nTracks"]) == ("é", 529397, 0)
    assert file.attributes["good"] is True and "carriedChecksum" not in {*file.attributes, *file["tf0"].header}
    assert [file.attributes[name].tolist() for name in ("gains", "words")] == [[1, 2], [b"a", b"bc"]]


def test_an_imported_frames_settings_are_unknown(run, tmp_path):
    run("compress", write(tmp_path / "in.h5", plain_clusters(1)), "-o", tmp_path / "out.h5", "--lossless")
    run("export", tmp_path / "out.h5", "-o", tmp_path / "out.o2bin", "--o2-modes=6")
    run("import", tmp_path / "out.o2bin", "-o", tmp_path / "back.h5")
    [frame] = tpczip.open(tmp_path / "back.h5").values()
    assert frame.settings["rejection"] is frame.settings["bitsCharge"] is frame.settings["rejectQPtB5"] is None
    assert len(frame.clusters()) == 1


@pytest.mark.parametrize("locking", [None, False])
def test_a_file_that_h5py_has_open_can_be_opened(locking, tmp_path):
    with h5py.File(write(tmp_path / "in.h5", plain_clusters(1)), locking=locking):
        assert len(tpczip.open(tmp_path / "in.h5")["tf0"].clusters()) == 1


@pytest.mark.parametrize("part", ["frame", "tracks", "column"])
def test_a_damaged_header_is_refused_at_every_try(part, tmp_path):
    sample = make_sample(f"damaged-continuation-of-{part}", tmp_path)
    with tpczip.open(sample.path) as first, tpczip.open(sample.path) as second:
        for file in (first, first, second):
            with pytest.raises(tpczip.Error, match="checksum"):
                file["tf0"].clusters()


@pytest.mark.parametrize("kind", ["original", "columns"])
def test_a_salvaged_file_names_the_frames_that_it_lacks(files, kind, tmp_path):
    assert tpczip.open(files[kind]).missing_frames == ()
    with h5py.File(shutil.copy(files[kind], tmp_path / "a.h5"), "r+") as file:
        file.attrs.update(missingFrames=np.array([b"tf2", b"tf10"]), writerVersion="another program")
    assert tpczip.open(tmp_path / "a.h5").missing_frames == ()
    with h5py.File(shutil.copy(files[kind], tmp_path / "b.h5"), "r+") as file:
        file.attrs.update(missingFrames=np.array([b"tf2", b"tf10"]), writerVersion="tpczip 1.0.0")
    with pytest.warns(UserWarning, match="salvaged, and lacks these frames: tf2, tf10"):
        file = tpczip.open(tmp_path / "b.h5")
    assert file.missing_frames == ("tf2", "tf10")
    assert len(file["tf0"].clusters()) > 0
