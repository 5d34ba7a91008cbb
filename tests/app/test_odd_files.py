"""Each odd file gives exactly its clusters and tracks, or is refused with the place and the cause."""

import os
import re
import resource
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import h5py
import numpy as np
import pytest
from odd_files import CASES, CLEAN, make_sample, records
from odd_files.sample import TRACKS
from program import read_json, run

FEW_FILES = (resource.RLIMIT_NOFILE, 64)
COMPRESS = ["compress", "--threads=3", "--drop-unplaced", '--set=not_per_cluster=["extra/packed", "extra/pad"]']


def errors_of(samples, output, *flags):
    """Compresses the samples, and gives the errors by case. Those that need the same surroundings share one call."""
    calls, errors = defaultdict(list), {}
    for sample in samples:
        folder = sample.current_folder if any(sample.current_folder.iterdir()) else output.parent
        calls[folder, tuple(sample.environment.items()), sample.few_open_files].append(sample.path)
    for (folder, environment, few_open_files), paths in calls.items():
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            surroundings = {"env": dict(environment), "ulimit": FEW_FILES if few_open_files else None}
            done = run(*COMPRESS, *paths, "-o", f"{output}/", "--report=r.json", *flags, status=None, **surroundings)
            assert done.returncode in (0, 1) and re.fullmatch(r"(tpczip: .*\n)*", done.stderr), done.stderr
            errors |= {Path(file["input"]).stem: file.get("error") for file in read_json("r.json")["files"]}
    return errors


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """The samples, their errors without and with `fill_unwritten`, and the folder of the decoded files."""
    top = tmp_path_factory.mktemp("odd")
    samples = {name: make_sample(name, top) for name in CASES}
    with ExitStack() as locks:
        for sample in samples.values():
            locks.enter_context(sample.locks())
        errors = errors_of(samples.values(), top / "out")
    unwritten = [sample for name, sample in samples.items() if CASES[name].unwritten]
    errors_when_filled = errors_of(unwritten, top / "out", "--set=fill_unwritten=true")
    run("decompress", top / "out", "-o", f"{top}/back/", "--with-tracks", "--threads=1")
    return samples, errors, errors_when_filled, top / "back"


def clusters_of(frame):
    columns = {name: dataset[()] for name, dataset in frame["clusters"].items()}
    sector, row = np.divmod(np.repeat(np.arange(36 * 152), columns["nClusters"].ravel()), 152)
    return columns | {"sector": sector, "row": row}


def tracks_of(columns, times):
    """The times of each track's clusters, by its rounded qPt."""
    hits = np.split(times[columns["hits/cluster"][()]], np.cumsum(columns["tracks/nHits"]))
    return {round(float(q_pt)): set(of_track) for q_pt, of_track in zip(columns["tracks/qPt"], hits)}


@pytest.mark.parametrize("name", CASES)
def test_odd_file(name, outcomes):
    samples, errors, errors_when_filled, back = outcomes
    case, sample, error = CASES[name], samples[name], errors[name]
    if case.unwritten:
        assert re.search(f"{case.unwritten}: has entries that were never written.*fill_unwritten", error)
        error = errors_when_filled[name]
    if error:
        assert case.refusal and error.startswith(f"{sample.path}: ") and not (back / sample.path.name).exists()
        assert re.search(case.refusal, error.replace(str(sample.folder), "").replace(sample.path.name, ""))
        return
    assert sample.few_open_files or not case.refusal, "was not refused"
    with h5py.File(back / sample.path.name) as file:
        assert sorted(map(os.fsdecode, file["frames"])) == sorted(sample.expected)
        for frame_name in file["frames"]:
            clusters = clusters_of(frame := file["frames"][frame_name])
            assert records(clusters) == records(sample.expected[os.fsdecode(frame_name)])
            assert (frame.attrs["solenoidBz"], frame.attrs["maxTimeBin"]) == (-5, 2000)
            assert ("tracks" in frame) == sample.keeps_tracks
            assert not sample.keeps_tracks or tracks_of(frame, clusters["time"]) == tracks_of(TRACKS, CLEAN["time"])
