from pathlib import Path

import h5py
import numpy as np
import pytest
from files import N, clusters
from flags import SEPARATE_MIRRORS
from program import printed_json, report_of, run, write_job

pytestmark = pytest.mark.usefixtures("one_file")


def entropy(*columns):
    counts = np.unique(np.stack(columns), axis=1, return_counts=True)[1]
    return np.sum(counts * np.log2(counts.sum() / counts)) / counts.sum()


@pytest.mark.parametrize("encoding", ["columns", "ans"])
def test_inspect_agrees_with_numpy(encoding):
    run("compress", "--lossy", "a.h5", "-o", "plain.h5")
    run("compress", "--lossy", "a.h5", "-o", "c.h5", "--encoding", encoding)
    found = printed_json("inspect", "c.h5", env=SEPARATE_MIRRORS)
    with h5py.File("plain.h5") as plain, h5py.File("c.h5") as file:
        for frame in found["frames"]:
            group = plain["frames"][frame["name"]]
            assert frame["columns"].keys() == group.keys() and len(frame["pairs"]) == 5
            for name, column in {**frame["columns"], **frame["pairs"]}.items():
                values = [group[part][()] for part in name.split("+")]
                assert (column["count"], column["entropy"]) == (len(values[0]), pytest.approx(entropy(*values)))
            stored = sum(dataset.id.get_storage_size() for dataset in file["frames"][frame["name"]].values())
            kept = N - int(group.attrs["nRejectedClusters"])
            assert frame["stored_bytes"] == stored
            assert frame["stored_bits_per_cluster"] == pytest.approx(8 * stored / kept)
            assert frame["ratio"] == pytest.approx(12 * N / stored)
            assert frame["shares"]["rejected"] == pytest.approx(1 - kept / N)
            assert frame["header"].items() >= {"encoding": encoding, "rejection": "A", "bitsCharge": 4}.items()
    total = found["total"]
    assert total["clusters"]["input"] == 3 * N and found["bytes"] == Path("c.h5").stat().st_size
    assert total["stored_bytes"] == sum(frame["stored_bytes"] for frame in found["frames"])
    last_table = run("inspect", "c.h5").stdout.split("\ntotal\n")[1]
    assert f"{total['columns']['padResA']['entropy']:.3f}" in last_table


def test_inspect_takes_a_cluster_file():
    frame = printed_json("inspect", "a.h5", env=SEPARATE_MIRRORS)["frames"][2]
    assert (frame["name"], frame["header"]["solenoidBz"]) == ("tf2", -5.00668)
    assert frame["columns"]["clusters/time"]["count"] == frame["clusters"]["input"] == N


@pytest.mark.parametrize("task", ["inspect", "tune"])
def test_report_has_what_is_printed(task):
    call = [task, "a.h5", "--frames=tf0"]
    assert report_of(*call)["files"][0]["findings"] == printed_json(*call)


def test_tune_gives_the_size_and_loss_that_compress_does():
    grid = {"rejection": ["none", "B"], "sort_order": ["time", "pad"], "charge_bits": [2, 0], "width_bits": [3]}
    write_job(task="tune", input="a.h5", tune=grid)
    (frame,) = printed_json("tune", "--config", "job.json", env=SEPARATE_MIRRORS)["frames"]
    points = {tuple(point[key] for key in grid): point for point in frame["points"]}
    assert len(points) == 8 and f"{points['B', 'pad', 2, 3]['bytes']:,}" in run("run", "job.json").stdout

    keys = ["--set", 'compression={"rejection": "B", "sort_order": "pad", "charge_bits": 2}']
    run("compress", "--lossy", "a.h5", "-o", "c.h5", "--encoding", "ans", *keys)
    made = printed_json("inspect", "c.h5", env=SEPARATE_MIRRORS)["frames"][0]
    assert points["B", "pad", 2, 3]["bytes"] == made["stored_bytes"]
    assert points["B", "pad", 2, 3]["rejected"] == made["clusters"]["rejected"] > 0

    true = clusters("a.h5")[:, 6].astype(float)
    step = 2 ** np.maximum(np.floor(np.log2(true)) - 1, 0)
    errors = np.minimum(np.floor(true / step + 0.5) * step, 25599) / true - 1
    wanted = {"bias": errors.mean(), "rms": np.sqrt(np.mean(errors**2))}
    assert points["none", "time", 2, 3]["errors"]["qTot"] == pytest.approx(wanted)
    assert points["none", "time", 0, 3]["errors"]["qTot"] == {"bias": 0, "rms": 0}
