import json
import re

import numpy as np
import pytest
import tpczip
from conftest import CHECKOUT
from helpers import plain_clusters, write
from tpczip import _geometry


def test_positions_on_both_sides(tmp_path):
    # Sectors 4 and 22 point along +y. Row 0 has 66 pads of 0.416 cm, so pad 42.5 is ten pads from its middle.
    given = plain_clusters(2, sector=[4, 22], pad=[42.5 * 64] * 2, time=[300 * 64] * 2, sigmaPad=[16, 48])
    clusters = tpczip.open(write(tmp_path / "in.h5", given))["tf0"].clusters()
    x, y, z = clusters.xyz(collision_time=100, drift_speed=0.5)
    assert (x, y, z) == (pytest.approx([-4.16, 4.16]), pytest.approx([85.225] * 2), pytest.approx([150, -150]))
    table = clusters.to_pandas(collision_time=[100, 300])
    assert table["z"].tolist() == pytest.approx([250 - 200 * 0.516, -250])
    assert (table["pad"].tolist(), table["sigmaPad"].tolist()) == ([42.5, 42.5], [0.5, 1.5])


@pytest.mark.parametrize(("max_time_bin", "z"), [(0, 250 - 300 * 0.516), (1000, np.nan)])
def test_z_needs_a_collision_time_unless_the_frame_is_triggered(tmp_path, max_time_bin, z):
    given = plain_clusters(2, time=[300 * 64] * 2)
    tpczip.write_clusters(tmp_path / "in.h5", given, solenoid_bz=5, max_time_bin=max_time_bin)
    clusters = tpczip.open(tmp_path / "in.h5")["tf0"].clusters()
    table = clusters.to_pandas()
    assert [*table["z"], *clusters[:1].xyz()[2]] == pytest.approx([z] * 3, nan_ok=True)
    assert np.isfinite(table[["x", "y"]].to_numpy()).all()
    assert clusters.xyz(collision_time=0)[2] == pytest.approx([250 - 300 * 0.516] * 2)


def test_simulated_tracks_are_continuous_across_sectors_on_both_sides(files):
    frame = tpczip.open(files["original"])["tf0"]
    clusters, hits, n_hits = frame.clusters(), frame.columns["hits/cluster"], frame.columns["tracks/nHits"]
    steps = np.linalg.norm(np.diff(np.stack(clusters.xyz(collision_time=0))[:, hits]), axis=0)
    sectors = clusters["sector"][hits]
    changes_sector = (np.diff(sectors) != 0) & (np.diff(np.repeat(np.arange(len(n_hits)), n_hits)) == 0)
    # Tracks skip about 10 cm at the gap. A mirrored sector would make them jump by over its width, 27 cm or more.
    for side in (sectors[1:] < 18, sectors[1:] >= 18):
        assert np.median(steps[changes_sector & side]) < 25


def test_geometry_equals_that_of_the_library():
    source = (CHECKOUT / "core/internal/tpczip/internal/geometry.hpp").read_text()
    tables = {name: json.loads(f"[{numbers}]") for name, numbers in re.findall(r"(\w+) = \{([\d,\s]+)\}", source)}
    assert tables["kRowX"] == pytest.approx(_geometry.ROW_X * 1e4)
    assert tables["kPadWidth"] == pytest.approx(_geometry.PAD_WIDTH * 1e4)
    assert tables["kPadCount"] == _geometry.PAD_COUNT.tolist()


def test_version_equals_that_of_the_project():
    assert f"project(tpczip VERSION {tpczip.__version__} " in (CHECKOUT / "CMakeLists.txt").read_text()
