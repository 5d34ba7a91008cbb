import json
import shutil

import numpy as np
import pytest
from edits import edit
from files import attributes_of, clusters, read
from program import refusal, report_of, run, write_job


@pytest.fixture(autouse=True)
def frame_with_many_tracks(made):
    shutil.copy(made("simulate", "--clusters", 20_000), "a.h5")


def test_found_tracks_are_counted_marked_and_change_no_cluster():
    run("compress", "--lossy", "a.h5", "-o", "plain.h5")
    report = report_of("compress", "--lossy", "a.h5", "-o", "found.h5", "--find-tracks")
    run("verify", "found.h5", "--against", "a.h5")
    run("repack", "found.h5", "-o", "ans.h5", "--archive")
    plain, found = attributes_of("plain.h5"), attributes_of("ans.h5")
    assert "nFoundTracks" not in plain and found["digest"] == plain["digest"]
    assert report["frames"][0]["found_tracks"] == found["nFoundTracks"] == found["nTracks"] - plain["nTracks"] > 0

    run("decompress", "ans.h5", "-o", "marked.h5", "--with-tracks")
    marks = read("marked.h5", "frames/tf0/tracks/found")
    assert marks.dtype == np.uint8 and marks.tolist() == [0] * int(plain["nTracks"]) + [1] * int(found["nFoundTracks"])

    run("compress", "marked.h5", "-o", "again.h5", "--lossless")
    assert attributes_of("again.h5")["nTracks"] == plain["nTracks"], "found tracks never pass for a tracker's"
    run("decompress", "plain.h5", "-o", "decoded.h5")
    assert np.array_equal(clusters("marked.h5"), clusters("decoded.h5"))

    edit("found.h5", {"frames/tf0@nFoundTracks": np.uint64(10**6)})
    assert "nFoundTracks" in refusal("decompress", "found.h5", "-o", "out.h5")


def test_summary_mentions_the_flag_once_and_only_without_tracks():
    def mentions(*words):
        done = run("compress", "--lossy", *words, "-o", "c.h5", "--overwrite")
        return (done.stdout + done.stderr).count("--find-tracks")

    assert mentions("a.h5") == 0
    run("decompress", "c.h5", "-o", "bare.h5")
    assert mentions("bare.h5") == 1
    assert mentions("bare.h5", "--find-tracks") == 0


def test_tune_tries_the_finder():
    grid = {"rejection": ["A"], "charge_bits": [4], "width_bits": [3], "find_tracks": [False, True]}
    write_job(task="tune", input="a.h5", tune=grid, json=True)
    (frame,) = json.loads(run("run", "job.json").stdout)["frames"]
    sizes = {point["find_tracks"]: point["bytes"] for point in frame["points"]}
    assert sizes[True] < sizes[False]
