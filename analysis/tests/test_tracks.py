import pickle

import numpy as np
import pytest
import tpczip
from helpers import plain_clusters, write
from odd_files import records
from tpczip._geometry import DRIFT_SPEED, HALF_LENGTH, PAD_COUNT, PAD_WIDTH, ROW_X


def helix(q_pt, field, t0, tan_lambda):
    """The hits of a track that leaves the origin along the middle of sector 4 or 22, from its outer end inwards."""
    rows = np.arange(100)[::-1]
    curvature = -0.000299792458 * field * q_pt or 1e-12
    arc = np.arcsin(curvature * ROW_X[rows]) / curvature
    along = 2 * np.sin(curvature * arc / 2) ** 2 / curvature * np.sign(tan_lambda)
    pad = along / PAD_WIDTH[rows] + (PAD_COUNT[rows] - 1) / 2
    time = t0 + (HALF_LENGTH - arc * abs(tan_lambda)) / DRIFT_SPEED
    sector = [4 if tan_lambda > 0 else 22] * len(rows)
    return plain_clusters(len(rows), sector=sector, row=rows, pad=pad, time=time), arc * tan_lambda


def frame_of_one_track(tmp_path, clusters, q_pt, field=5):
    count = len(clusters["row"])
    options = {"tracks": {"qPt": [q_pt], "nHits": [count]}, "hits": {"cluster": range(count)}, "physical": True}
    return tpczip.open(write(tmp_path / "in.h5", clusters, solenoid_bz=field, **options))["tf0"]


@pytest.mark.parametrize(("q_pt", "field", "tan_lambda"), [(1, 5, 0.8), (-1.2, 5, -0.5), (2, -2, 1), (3, 0, -0.3)])
def test_a_helix_gives_its_start_time_momentum_and_z(tmp_path, q_pt, field, tan_lambda):
    clusters, z = helix(q_pt, field, 1234.5, tan_lambda)
    frame = frame_of_one_track(tmp_path, clusters, q_pt, field)
    tracks = frame.tracks()
    assert tracks["t0"] == pytest.approx([1234.5], abs=0.02)
    assert tracks["p"] == pytest.approx([np.hypot(1, tan_lambda) / abs(q_pt)], rel=1e-3)
    assert frame.clusters().xyz("tracks")[2] == pytest.approx(z[::-1], abs=0.02)
    # A selection keeps the whole track's time, and another speed moves the start, not the beam line's z.
    assert frame.clusters()[:1].xyz("tracks", drift_speed=2 * DRIFT_SPEED)[2] == pytest.approx(2 * z[-1:], abs=0.04)


@pytest.mark.parametrize(
    ("rows", "q_pt"), [([9, 8], 1), ([7, 7, 7], 1), ([151, 150, 149, 148], 20), ([150, 70, 0], 20), ([9, 8, 7], np.nan)]
)
def test_t0_is_nan_where_it_has_no_answer(tmp_path, rows, q_pt):
    frame = frame_of_one_track(tmp_path, plain_clusters(len(rows), row=rows, time=rows), q_pt)
    assert np.isnan(frame.tracks()["t0"]).all() and np.isnan(frame.clusters().xyz("tracks")[2]).all()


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
        assert track["dEdx"] == pytest.approx(expected, nan_ok=True)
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
    assert frame.tracks().to_pandas().shape == (0, 6)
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
