import json
import re
import shutil
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
import tpczip
from helpers import plain_clusters, write
from tpczip._measures.loss import _truncation_table

GOOD = 0x70000000


@pytest.fixture
def loss_of(run, tmp_path):
    def measure(original, *flags):
        run("compress", "--lossy", original, "-o", tmp_path / "out.h5", "--overwrite", *flags)
        frame = tpczip.open(tmp_path / "out.h5")["tf0"]
        loss = tpczip.measure_loss(frame, tpczip.open(original)["tf0"])
        assert sum(loss.rejected.values()) == frame.header["nRejectedClusters"]
        return loss

    return measure


def test_each_rejected_cluster_counts_under_its_first_cause(loss_of, tmp_path):
    words = [GOOD] + [0x64000001] + [GOOD | 2] * 2 + [0x64000000] * 3 + [0x74000000] * 4 + [0] * 5
    tracks = {"qPt": [1, 30, -21], "looper": [0, 1, 0], "nHits": [0, 0, 0]}
    path = write(tmp_path / "in.h5", plain_clusters(16, attachment=words), tracks=tracks, hits={"cluster": []})
    causes = {"looper": 1, "low momentum": 2, "secondary leg": 3, "high inclination": 4}
    assert loss_of(path).rejected == {**causes, "no track": 0}
    assert loss_of(path, "--set", "compression.rejection=B").rejected == {**causes, "no track": 5}


@pytest.mark.parametrize("rejection", ["A", "B"])
def test_derived_words_reject_what_the_executable_does(loss_of, files, tmp_path, rejection):
    with h5py.File(shutil.copy(files["original"], tmp_path / "in.h5"), "r+") as file:
        del file["frames/tf0/clusters/attachment"]
    assert loss_of(tmp_path / "in.h5", "--set", f"compression.rejection={rejection}").rejected["looper"] > 0


def test_bias_spread_and_a_tracks_truncated_mean(loss_of, tmp_path):
    # With four bits 100 becomes 104, and 64 and 1024 stay. The mean takes the lowest six of ten.
    clusters = plain_clusters(10, row=range(10), qTot=[1024] * 4 + [100] * 5 + [64])
    hits = {"cluster": range(10)}
    loss = loss_of(write(tmp_path / "in.h5", clusters, tracks={"qPt": [1], "nHits": [10]}, hits=hits))
    assert (loss.truncation["qTot"].bias, loss.truncation["qTot"].spread) == pytest.approx((0.02, 0.02))
    assert loss.track_charge["qTot"].before == pytest.approx([564 / 6])
    assert loss.track_charge["qTot"].after == pytest.approx([584 / 6])
    assert (loss.truncation["qMax"].bias, loss.track_charge["qMax"].spread) == (0, 0)


def test_the_values_after_truncation_are_the_decoded_ones(files):
    frame, original = tpczip.open(files["columns"])["tf0"], tpczip.open(files["original"])["tf0"]
    loss = tpczip.measure_loss(frame, original)
    for name, change in loss.truncation.items():
        np.testing.assert_array_equal(np.repeat(change.after, change.counts), np.sort(frame.clusters()[name]))
    nothing = tpczip.measure_loss(tpczip.open(files["lossless"])["tf0"], original)
    assert not any(nothing.rejected.values())
    assert not any(change.spread for change in (*nothing.truncation.values(), *nothing.track_charge.values()))


def test_truncation_equals_that_of_o2(shared):
    with h5py.File(shared / "golden/truncation.h5") as golden:
        for bits in range(17):
            frame = SimpleNamespace(settings={"nCompressionModes": 1, "bitsCharge": bits, "bitsWidth": bits})
            for name, table in (("qTot", "qTot"), ("qMax", "qMax"), ("sigmaPad", "sigma"), ("sigmaTime", "sigma")):
                np.testing.assert_array_equal(_truncation_table(frame, name), golden[table][bits])


def test_another_original_is_refused(run, files, tmp_path):
    run("simulate", "-o", tmp_path / "other.h5", "--clusters", 40_000, "--frames", 2, "--seed", 9)
    with pytest.raises(tpczip.Error, match="tf0"):
        tpczip.measure_loss(tpczip.open(files["columns"])["tf0"], tpczip.open(tmp_path / "other.h5")["tf0"])


def test_tune_gives_the_change_of_dedx_that_the_loss_has(loss_of, files, capsys):
    grid = {"rejection": ["none", "A"], "charge_bits": [3, 0], "width_bits": [3]}
    job = {"task": "tune", "input": files["original"], "tune": grid}
    points = tpczip.run(job)["files"][0]["findings"]["frames"][0]["points"]
    table = capsys.readouterr().out
    assert len({json.dumps(point["dedx"]) for point in points}) == 4
    for point in points:
        flags = [f"--set=compression.{key}={point[key]}" for key in grid]
        change = loss_of(files["original"], *flags).track_charge["qTot"]
        expected = {"tracks": len(change.before), "bias": change.bias, "spread": change.spread}
        assert point["dedx"] == pytest.approx(expected)
        assert re.search(f"{point['bytes']:,} .* {change.bias:.3%} +{change.spread:.3%} ", table)
