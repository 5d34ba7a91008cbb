import pickle
import shutil
from functools import partial

import h5py
import numpy as np
import pytest
import tpczip
from helpers import NAMES, plain_clusters, write
from odd_files import records
from tpczip._geometry import DRIFT_SPEED, HALF_LENGTH, PAD_COUNT, PAD_WIDTH, ROW_X

PITCH = np.repeat([0.75, 1, 1.2, 1.5], [63, 34, 30, 25])


def clusters_at(rows, along, z, t0, **given):
    """In sector 4 or 22, whose middle points along y. `along` is the position in the row, in cm."""
    side = np.where(z > 0, 1, -1)
    pad = side * along / PAD_WIDTH[rows] + (PAD_COUNT[rows] - 1) / 2
    time = t0 + (HALF_LENGTH - np.abs(z)) / DRIFT_SPEED
    return plain_clusters(len(rows), sector=np.where(z > 0, 4, 22), row=rows, pad=pad, time=time, **given)


def helix(q_pt, field, t0, tan_lambda, vertex_z=0, offset=0):
    """The hits of a track that passes the beam line at `offset` along y, with 2000 counts a cm, from its outer end."""
    rows = np.arange(100)[::-1]
    curvature = -0.000299792458 * field * q_pt or 1e-12
    arc = np.arcsin(curvature * ROW_X[rows]) / curvature
    along = offset + 2 * np.sin(curvature * arc / 2) ** 2 / curvature
    z = vertex_z + arc * tan_lambda
    charges = 2000 * PITCH[rows] * np.hypot(1, tan_lambda) / np.cos(curvature * arc)
    return clusters_at(rows, along, z, t0, qTot=charges), z


def frame_of_one_track(tmp_path, clusters, q_pt, field=5):
    count = len(clusters["row"])
    options = {"tracks": {"qPt": [q_pt], "nHits": [count]}, "hits": {"cluster": range(count)}, "physical": True}
    return tpczip.open(write(tmp_path / "in.h5", clusters, solenoid_bz=field, **options))["tf0"]


@pytest.mark.parametrize(("q_pt", "field", "tan_lambda"), [(1, 5, 0.8), (-0.9, 5, -0.5), (2, -2, 1), (3, 0, -0.3)])
def test_a_helix_gives_its_parameters_and_z_whatever_its_stored_q_pt(tmp_path, q_pt, field, tan_lambda):
    clusters, z = helix(q_pt, field, 1234.5, tan_lambda, offset=1.5)
    frame = frame_of_one_track(tmp_path, clusters, np.nan, field)
    track = {name: values.item() for name, values in frame.tracks().items()}
    pt = 1 / abs(q_pt) if field else np.nan
    expected = {"pt": pt, "p": pt * np.hypot(1, tan_lambda), "tanl": tan_lambda, "eta": np.arcsinh(tan_lambda)}
    expected |= {"phi": np.pi / 2, "dEdx": 2000, "charge": np.sign(q_pt) * bool(field), "side": np.sign(tan_lambda)}
    assert {name: track[name] for name in expected} == pytest.approx(expected, rel=1e-3, nan_ok=True)
    assert (track["t0"], track["dca"]) == pytest.approx((1234.5, 1.5), abs=0.02)
    assert frame.clusters().xyz("tracks")[2] == pytest.approx(z[::-1], abs=0.02)
    # A selection keeps the whole track's time, and another speed moves the start, not the beam line's z.
    assert frame.clusters()[:1].xyz("tracks", drift_speed=2 * DRIFT_SPEED)[2] == pytest.approx(2 * z[-1:], abs=0.04)
    faster = frame.tracks(2 * DRIFT_SPEED)
    assert faster["tanl"] == pytest.approx([2 * tan_lambda], rel=1e-3)
    assert faster["t0"] == pytest.approx([1234.5 + HALF_LENGTH / DRIFT_SPEED / 2], abs=0.02)


def test_the_quality_is_the_distance_of_the_hits_from_the_helix(tmp_path):
    clusters, _ = helix(0.2, 5, 0, 0.5)
    zigzag = (-1) ** clusters["row"]
    clusters["pad"] += zigzag * 0.1 / PAD_WIDTH[clusters["row"]]
    clusters["time"] += zigzag * 0.3 / DRIFT_SPEED
    tracks = frame_of_one_track(tmp_path, clusters, 1).tracks()
    assert [*tracks["rmsXY"], *tracks["rmsZ"]] == pytest.approx([0.1, 0.3], rel=0.02)


@pytest.mark.parametrize("tan_lambda", [0.5, -0.5])
def test_a_vertex_shifts_the_two_sides_in_opposite_ways_unless_it_is_given(tmp_path, tan_lambda):
    clusters, z = helix(1, 5, 300, tan_lambda, vertex_z=-12)
    frame = frame_of_one_track(tmp_path, clusters, 1)
    assert frame.tracks()["t0"] == pytest.approx([300 + np.sign(tan_lambda) * 12 / DRIFT_SPEED], abs=0.02)
    for given in (-12, [-12]):
        assert frame.tracks(vertex_z=given)["t0"] == pytest.approx([300], abs=0.02)
    assert frame.clusters().xyz("tracks", vertex_z=-12)[2] == pytest.approx(z[::-1], abs=0.02)
    assert list(frame.clusters()[:2].to_pandas("tracks", vertex_z=[-12, 0])["z"]) == pytest.approx(
        [z[-1], z[-2] + 12], abs=0.02
    )


@pytest.mark.parametrize(("vertex_z", "tan_lambda"), [(-12, 0.1), (9, -0.06), (-12, 0.1402)])
def test_a_track_that_crosses_the_electrode_stays_whole_and_needs_no_vertex(tmp_path, vertex_z, tan_lambda):
    clusters, z = helix(1, 5, 300, tan_lambda, vertex_z)
    frame = frame_of_one_track(tmp_path, clusters, 1)
    for given in (0, vertex_z):
        tracks = frame.tracks(vertex_z=given)
        assert (tracks["crosses"], tracks["side"]) == (True, np.sign(vertex_z))
        assert tracks["t0"] == pytest.approx([300], abs=0.02)
        assert tracks["tanl"] == pytest.approx([tan_lambda], rel=1e-3)
        assert np.sort(frame.clusters().xyz("tracks", vertex_z=given)[2]) == pytest.approx(np.sort(z), abs=0.02)


def test_a_looper_is_followed_through_all_its_turns(tmp_path):
    radius, centre = 12, 110
    crossed = np.flatnonzero(np.abs(ROW_X - centre) < radius)
    outward = np.arccos((centre - ROW_X[crossed]) / radius)
    turn = np.concatenate([outward, 2 * np.pi - outward[::-1]])
    angles = np.concatenate([turn + 2 * np.pi * count for count in range(5)])[::-1]
    rows = np.tile(np.concatenate([crossed, crossed[::-1]]), 5)[::-1]
    clusters = clusters_at(rows, radius * np.sin(angles), 5 + 0.25 * radius * angles, 0)
    tracks = frame_of_one_track(tmp_path, clusters, 1).tracks()
    expected = {"pt": 0.000299792458 * 5 * radius, "tanl": 0.25, "dca": centre - radius, "charge": 1, "t0": np.nan}
    assert {name: tracks[name].item() for name in expected} == pytest.approx(expected, rel=1e-3, nan_ok=True)


@pytest.mark.parametrize("rows", [[9, 8], [7, 7, 7], [9, 9, 7, 7], [9] * 10])
def test_hits_in_under_three_spots_give_no_fit(tmp_path, rows):
    frame = frame_of_one_track(tmp_path, plain_clusters(len(rows), row=rows, time=rows), 1)
    tracks = frame.tracks()
    assert np.isnan([tracks[name] for name in ("pt", "p", "eta", "phi", "tanl", "dca", "t0", "dEdx", "rmsXY")]).all()
    assert np.isnan(frame.clusters().xyz("tracks")[2]).all()


def test_bad_arguments_of_the_fit_are_named(files):
    frame = tpczip.open(files["ans"])["tf0"]
    for call in (frame.tracks, partial(frame.clusters().xyz, "tracks")):
        for arguments, cause in (
            ({"drift_speed": 0}, "drift_speed: 0 is not a positive number"),
            ({"vertex_z": np.inf}, "vertex_z: inf is not a finite number"),
            ({"vertex_z": [1, 2]}, "vertex_z: has the shape"),
            ({"vertex_z": "near"}, "vertex_z: "),
        ):
            with pytest.raises(tpczip.Error, match=cause):
                call(**arguments)


def test_the_fit_is_the_same_for_clusters_in_any_order(files, tmp_path):
    original = tpczip.open(files["original"])["tf0"]
    clusters = original.clusters()
    order = np.random.default_rng(1).permutation(len(clusters))
    with h5py.File(shutil.copy(files["original"], tmp_path / "mixed.h5"), "r+") as file:
        frame = file["frames/tf0"]
        del frame["clusters"]
        frame.update({f"clusters/{name}": clusters[name][order] for name in NAMES})
        frame["hits/cluster"][:] = np.argsort(order)[frame["hits/cluster"][:]]
    assert tpczip.open(tmp_path / "mixed.h5")["tf0"].tracks().to_pandas().equals(original.tracks().to_pandas())


def long_pions(tracks):
    chosen = tracks[(tracks["nHits"] >= 100) & (np.abs(tracks["tanl"]) < 1) & (np.abs(tracks["p"] - 0.475) < 0.125)]
    chosen = chosen[np.abs(np.log(chosen["dEdx"] / np.nanmedian(chosen["dEdx"]))) < np.log(1.6)]
    assert len(chosen) > 150
    return chosen


@pytest.mark.parametrize(("sample", "resolution"), [("ctf/ans1-pp.root", 0.1), ("frames/pbpb-2m.h5", 0.095)])
def test_dedx_is_sharp_and_does_not_depend_on_the_dip(shared, sample, resolution):
    pions = long_pions(tpczip.open(shared / sample)["tf0"].tracks())
    low, median, high = np.percentile(pions["dEdx"], [16, 50, 84])
    assert (high - low) / 2 / median <= resolution
    assert abs(np.polyfit(np.abs(pions["tanl"]), pions["dEdx"] / median, 1)[0]) <= 0.12


@pytest.mark.parametrize("field", [-5.00668, 5.00668])
def test_the_fitted_pt_is_that_of_the_simulated_particle(tmp_path, field):
    simulation = {"clusters": 400_000, "solenoid_bz": field}
    tpczip.run({"task": "simulate", "output": tmp_path / "in.h5", "simulation": simulation})
    pions = long_pions(tpczip.open(tmp_path / "in.h5")["tf0"].tracks())
    # The simulated qPt is the true one with an error of 2%, which only makes this harder.
    assert np.mean(np.abs(pions["charge"] * pions["pt"] * pions["qPt"] - 1) < 0.05) >= 0.9


def test_t0_finds_the_collisions_of_a_triggered_sample(shared, run, tmp_path):
    original = shared / "frames/triggered-lowfield-200k.h5"
    run("compress", "--lossy", original, "-o", tmp_path / "out.h5")
    for path in (original, tmp_path / "out.h5"):
        for frame in tpczip.open(path).values():
            tracks = frame.tracks()
            long = tracks[(tracks["nHits"] >= 60) & (np.abs(tracks["qPt"]) <= 3)]
            assert np.mean(np.abs(long["t0"]) < 10) >= 0.9


def test_a_cluster_belongs_to_the_first_track_whose_fit_used_it(tmp_path):
    tracks = {"qPt": [1, 1, 1, 1], "nHits": [1, 0, 2, 3], "ok": [0, 1, 1, 1]}
    hits = {"cluster": [0, 1, 2, 1, 2, 3], "state": [0, 0, 0x20, 0, 0, 0]}
    frame = tpczip.open(write(tmp_path / "in.h5", plain_clusters(5), tracks=tracks, hits=hits))["tf0"]
    assert frame.clusters()["track"].tolist() == [-1, 2, 3, 3, -1]


def test_stored_tracks_agree_with_their_clusters(files):
    with tpczip.open(files["ans"]) as file:
        frame = file["tf1"]
        tracks, clusters, stored_hits = frame.tracks(), frame.clusters(), frame.columns["nTrackClusters"]
    table = tracks.to_pandas()
    assert table["nHits"].tolist() == stored_hits.tolist() == np.bincount(clusters["track"] + 1)[1:].tolist()
    for index, track in table.iterrows():
        charges = np.sort(clusters[clusters["track"] == index]["qTot"])
        expected = charges[: len(charges) * 6 // 10].mean() if len(charges) >= 10 else np.nan
        assert track["meanQTot"] == pytest.approx(expected, nan_ok=True)
    z = pickle.loads(pickle.dumps(clusters)).to_pandas("tracks")["z"]
    assert np.isnan(z).tolist() == np.isnan(np.append(tracks["t0"], np.nan)[clusters["track"]]).tolist()
    assert not table["found"].any()


def test_found_tracks_are_marked_and_never_pass_for_a_trackers(files, tmp_path):
    header = tpczip.open(files["lossless"])["tf0"].header
    tpczip.compress(files["original"], tmp_path / "found.h5", lossless=True, find_tracks=True)
    frame = tpczip.open(tmp_path / "found.h5")["tf0"]
    found = frame.header["nFoundTracks"]
    assert found > 0 and frame.tracks()["found"].tolist() == [False] * header["nTracks"] + [True] * found

    tpczip.compress(frame.clusters(), tmp_path / "again.h5", lossless=True)
    assert tpczip.open(tmp_path / "again.h5")["tf0"].header["nAttachedClusters"] == header["nAttachedClusters"]

    tpczip.decompress(tmp_path / "found.h5", tmp_path / "decoded.h5", with_tracks=True)
    decoded = tpczip.open(tmp_path / "decoded.h5")["tf0"]
    assert decoded.tracks()["found"].tolist() == frame.tracks()["found"].tolist()
    with pytest.warns(UserWarning, match="derived"):
        tpczip.compress(tmp_path / "decoded.h5", tmp_path / "lossy.h5", lossless=False, rejection="B")
    lossy = tpczip.open(tmp_path / "lossy.h5")["tf0"]
    loss = tpczip.measure_loss(lossy, decoded)
    assert sum(loss.rejected.values()) == lossy.header["nRejectedClusters"]


def test_a_frame_without_tracks_has_an_empty_table(tmp_path):
    frame = tpczip.open(write(tmp_path / "in.h5", plain_clusters(2)))["tf0"]
    assert frame.tracks().to_pandas().shape == (0, 17)
    assert frame.clusters()["track"].tolist() == [-1, -1]
    assert np.isnan(frame.clusters().xyz("tracks")[2]).all()


def test_clusters_take_masks_slices_and_indices(tmp_path):
    clusters = tpczip.open(write(tmp_path / "in.h5", plain_clusters(5, qTot=range(5))))["tf0"].clusters()
    for key, expected in (
        (clusters["qTot"] > 2, [3, 4]),
        (slice(1, None, 2), [1, 3]),
        ([4, -5, 4], [4, 0, 4]),
        ([], []),
    ):
        assert (clusters[key]["qTot"].tolist(), clusters[key].keys()) == (expected, clusters.keys())
    assert records(clusters[::-1]) == records(clusters)
    for key, cause in (([True], "mask has 1 entries, expected 5"), ([5], "5 is out of range"), (0.5, "select with")):
        with pytest.raises(tpczip.Error, match=cause):
            clusters[key]
    with pytest.raises(tpczip.Error, match="'track' is neither a time nor"):
        clusters.xyz("track")
