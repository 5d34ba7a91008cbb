import math
import pickle
import shutil

import h5py
import numpy as np
import pytest
import tpczip
from helpers import plain_clusters, wait_until, write


@pytest.fixture(scope="module")
def indexed(run, tmp_path_factory):
    """A frame that is large enough for an index, with each track model."""
    folder = tmp_path_factory.mktemp("indexed")
    run("simulate", "-o", folder / "original.h5", "--clusters", 250_000, "--set=simulation.occupancy=0.02")
    for model, words in (("helix", ["--find-tracks"]), ("o2", ["--lossy", "--set=compression.model=o2"])):
        run("compress", folder / "original.h5", "-o", folder / f"{model}.h5", "--encoding=ans", *words)
    return folder


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], name)
        assert found[name].dtype == expected[name].dtype


def mask_of(clusters, sectors, time_from, time_to):
    bins = clusters["time"] / 64
    return (
        np.isin(clusters["sector"], range(36) if sectors is None else sectors) & (bins >= time_from) & (bins < time_to)
    )


@pytest.mark.parametrize("model", ["helix", "o2"])
def test_a_selection_equals_the_same_cut_on_the_whole_frame(indexed, model):
    whole, frame = tpczip.open(indexed / f"{model}.h5")["tf0"].clusters(), tpczip.open(indexed / f"{model}.h5")["tf0"]
    random = np.random.default_rng(1)
    edges = np.sort(random.choice(whole["time"], (6, 2)) / 64)
    selections = [(random.choice(36, 2).tolist() if turn else None, *edges[turn]) for turn in range(len(edges))]
    odd = [([], 0, math.inf), ([5], -3, 1e30), (None, 9, 9), (None, -2, 0), (None, math.nan, 5), (None, 1e9, math.inf)]
    for selection in selections + odd:
        part, cut = frame.clusters(*selection), whole[mask_of(whole, *selection)]
        assert_same(part, cut)
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(part)).xyz("tracks"), cut.xyz("tracks"))
        for name, table in cut._tracks_and_hits().items():
            assert_same(part._tracks_and_hits()[name], table)
    assert frame._known_clusters is None


def test_a_selection_needs_only_its_own_blocks(indexed, tmp_path):
    with h5py.File(path := shutil.copy(indexed / "helix.h5", tmp_path), "r+") as file:
        file["frames/tf0/ans"][-200] ^= 1
    frame = tpczip.open(path)["tf0"]
    assert len(frame.clusters(0)) > 1000
    with pytest.raises(tpczip.Error, match=r"helix\.h5: frame tf0: ans: the checksum of block \d+ differs"):
        frame.clusters(35)


@pytest.mark.parametrize("name", ["helix.h5", "original.h5"])
def test_tracks_of_a_selection_come_whole(indexed, name):
    frame, selection = tpczip.open(indexed / name)["tf0"], (7, 300.5, 900.25)
    [chunk] = tpczip.iterate(indexed / name, sectors=7, time_from=300.5, time_to=900.25)
    whole, tracks = frame.clusters(), frame.tracks()
    inside = mask_of(whole, *selection)
    hits = np.split(frame.decoded().columns["hits/cluster"], tracks["nHits"].cumsum()[:-1])
    touching = [track for track, clusters in enumerate(hits) if inside[clusters].any()]
    assert_same(chunk.clusters(), whole[inside])
    assert_same(chunk.tracks(), tracks[touching] | {"track": np.array(touching, "i4")})
    jagged = chunk.track_clusters()
    assert len(jagged["row"]) == len(touching) > 10 and set(np.concatenate(jagged["sector"])) > {7}
    for index, track in enumerate(touching):
        assert_same({name: lists[index] for name, lists in jagged.items()}, whole[hits[track]])


@pytest.mark.parametrize("sectors", [4, []])
@pytest.mark.parametrize(("library", "module"), [("pd", "pandas"), ("ak", "awkward"), ("arrow", "pyarrow")])
def test_each_library_gets_the_same_values(files, library, module, sectors):
    package = pytest.importorskip(module)
    plain, chunk = (
        next(tpczip.iterate(files["ans"], ["qTot", "track"], sectors=sectors, library=each)) for each in ("np", library)
    )
    for found, expected in ((chunk.clusters(), plain.clusters()), (chunk.tracks(), plain.tracks())):
        assert isinstance(found, getattr(package, {"pd": "DataFrame", "ak": "Array", "arrow": "Table"}[library]))
        assert_same({name: np.asarray(found[name]) for name in expected}, expected)
    charges = chunk.track_clusters()["qTot"]
    if library == "pd":
        lists = [charges[track].tolist() for track in plain.tracks()["track"]]
    else:
        lists = charges.to_list() if library == "ak" else charges.to_pylist()
    assert lists == [values.tolist() for values in plain.track_clusters()["qTot"]]


def test_patterns_give_each_frame_once_in_natural_order(files, tmp_path, monkeypatch):
    (tmp_path / "deep/er").mkdir(parents=True)
    for name, source in (("deep/run10.h5", "ans"), ("deep/run2.h5", "original"), ("deep/er/a.h5", "columns")):
        shutil.copy(files[source], tmp_path / name)
    monkeypatch.chdir(tmp_path)
    chunks = tpczip.iterate(["deep/run*.h5", tmp_path / "**/*.h5"], "qMax")
    monkeypatch.chdir("/")
    found = [(chunk.frame.file.path.stem, chunk.frame.name, chunk.run, list(chunk.clusters())) for chunk in chunks]
    assert found == [(stem, name, None, ["qMax"]) for stem in ("run2", "run10", "a") for name in ("tf0", "tf1")]


def test_a_ctf_file_and_its_archive_and_its_clusters_bring_run_and_orbit(run, shared, tmp_path):
    shutil.copy(shared / "ctf/ans01-split.root", ctf := tmp_path / "a.root")
    shutil.copy(shared / "ctf/dictionary-split.root", dictionary := tmp_path / "dictionary.root")
    run("import", ctf, "-o", tmp_path / "b.h5", "--dictionary", dictionary)
    run("decompress", tmp_path / "b.h5", "-o", tmp_path / "c.h5", "--with-tracks")
    frames = tpczip.open(tmp_path / "b.h5").values()
    expected = [(frame.header["run"], frame.header["firstTForbit"], len(frame.clusters(2))) for frame in frames]
    chunks = tpczip.iterate(tmp_path / "*", sectors=2, dictionary=dictionary)
    assert [(chunk.run, chunk.orbit, len(chunk.clusters())) for chunk in chunks] == 3 * expected


def test_own_columns_can_be_chosen(tmp_path):
    path = write(tmp_path / "a.h5", plain_clusters(3, sector=[0, 1, 1], label=[7, 8, 9]))
    [chunk] = tpczip.iterate(path, ["label", "sector"], sectors=1)
    assert {name: values.tolist() for name, values in chunk.clusters().items()} == {"label": [8, 9], "sector": [1, 1]}


def test_the_next_frame_is_decoded_meanwhile_and_no_later_one(files, monkeypatch):
    decoded, decode = [], tpczip.Frame._decode
    monkeypatch.setattr(tpczip.Frame, "_decode", lambda frame: decoded.append(frame.name) or decode(frame))
    chunks = tpczip.iterate([files["ans"], files["columns"]])
    next(chunks)
    wait_until(lambda: len(decoded) == 2)
    chunks.close()
    assert decoded == ["tf0", "tf1"]


def test_once_the_user_fits_tracks_later_frames_are_fitted_meanwhile(files):
    chunks = tpczip.iterate([files["ans"], files["columns"]])
    first = next(chunks)
    assert not first._decoded.is_fitted
    first.tracks()
    assert [chunk._decoded.is_fitted for chunk in chunks][1:] == [True, True]


def test_ctf_files_that_a_folder_leaves_out_are_named(files, tmp_path):
    shutil.copy(files["ans"], tmp_path / "a.h5")
    for name in ("a.root", "b.root"):
        (tmp_path / name).touch()
    with pytest.warns(UserWarning, match=r"1 ROOT files are left out, like b\.root"):
        assert len(list(tpczip.iterate(tmp_path))) == 2


def test_chosen_columns_still_know_that_their_frame_is_triggered(run, tmp_path):
    run("simulate", "-o", path := tmp_path / "a.h5", "--clusters", 2000, "--triggered")
    whole, chosen = (next(tpczip.iterate(path, names)).clusters() for names in (None, ["sector", "row", "pad", "time"]))
    assert np.array_equal(chosen[5:].xyz(), whole[5:].xyz())
    with pytest.raises(tpczip.Error, match="xyz: the clusters lack sector, row, pad"):
        next(tpczip.iterate(path, "time")).clusters().to_pandas()


def test_a_bad_file_fails_in_its_turn(files, tmp_path):
    chunks = tpczip.iterate([files["ans"], tmp_path / "absent.h5"])
    assert [next(chunks).frame.name for _ in range(2)] == ["tf0", "tf1"]
    with pytest.raises(tpczip.Error, match=r"absent\.h5: No such file"):
        next(chunks)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"files": "no-such-*.h5"}, "no file matches this pattern"),
        ({"files": []}, "files: the list is empty"),
        ({"files": 5}, "files: .*not iterable"),
        ({"columns": []}, "columns: the list is empty"),
        ({"columns": ["qtot"]}, "frame tf0: has no column 'qtot', but only sector, row"),
        ({"library": "root"}, "library: 'root' is not one of 'np', 'pd', 'ak', 'arrow'"),
        ({"sectors": np.arange(36) < 3}, "not a mask"),
        ({"sectors": 36}, "36 is not a sector"),
        ({"time_to": "late"}, "time_to: could not convert"),
        ({"step_size": 5}, "step_size: is not a setting"),
    ],
)
def test_a_wrong_call_is_named(files, keywords, cause):
    with pytest.raises(tpczip.Error, match=cause):
        next(tpczip.iterate(**{"files": files["ans"], **keywords}))


def test_an_archive_whose_frame_is_a_link_watches_that_file(files, tmp_path):
    linked, path = (shutil.copy(files["ans"], tmp_path / name) for name in ("linked.h5", "a.h5"))
    with h5py.File(path, "r+") as file:
        file["frames/tf2"] = h5py.ExternalLink("linked.h5", "frames/tf0")
    frame = tpczip.open(path)["tf2"]
    shutil.copy(files["columns"], linked)
    with pytest.raises(tpczip.Error, match=r"links to .*linked\.h5, which has been changed"):
        frame.clusters()
