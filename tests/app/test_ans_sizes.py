"""Frames that are unlike collisions must not cost `ans` much more than they hold."""

import h5py
import numpy as np
import pytest
from ans_decoder import PADS
from program import run


def ans_bytes(source, *words):
    run("compress", source, "-o", "c.h5", "--encoding=ans", "--overwrite", *words)
    with h5py.File("c.h5") as file:
        return file["frames/tf0/ans"].size


def write_pulser(path, n_sectors, time_bins):
    """The same cluster on every pad of the first sectors, at each time. Gives the number of clusters."""
    pads_of_rows = np.tile(PADS, n_sectors)
    pad = np.concatenate([np.tile(np.arange(n), len(time_bins)) for n in pads_of_rows])
    time = np.concatenate([np.repeat(time_bins, n) for n in pads_of_rows])
    with h5py.File(path, "w") as file:
        frame = file.create_group("frames/tf0")
        frame.attrs.update(solenoidBz=0.0, maxTimeBin=0)
        frame["clusters/nClusters"] = np.pad(len(time_bins) * pads_of_rows, (0, 152 * (36 - n_sectors)))
        frame["clusters/pad"], frame["clusters/time"] = 64 * pad, 64 * time + 21
        for field, value in {"sigmaTime": 27, "sigmaPad": 19, "qMax": 203, "qTot": 1117, "flags": 0}.items():
            frame[f"clusters/{field}"] = np.full(pad.size, value, np.uint16)
    return pad.size


@pytest.mark.parametrize("words", [["--lossy"], []], ids=["truncated", "lossless"])
def test_pulser_takes_under_half_a_bit_a_cluster(words):
    n_clusters = write_pulser("pulser.h5", 36, [100, 250, 400])
    assert 8 * ans_bytes("pulser.h5", *words) / n_clusters < 0.5


def test_bits_that_were_truncated_before_cost_nothing(simulated):
    run("compress", simulated / "in/1.h5", "-o", "lossy.h5", "--lossy")
    run("decompress", "lossy.h5", "-o", "truncated.h5")
    assert ans_bytes("truncated.h5", "--lossless") == pytest.approx(ans_bytes("truncated.h5", "--lossy"), rel=0.01)


def test_tiny_frame_pays_little_for_its_tables():
    run("simulate", "-o", "tiny.h5", "--clusters=100")
    assert ans_bytes("tiny.h5", "--lossy") < 3000
