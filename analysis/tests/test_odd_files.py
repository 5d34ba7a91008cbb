"""The library accepts or refuses each odd file, for the package and for the executable alike."""

import fcntl
import re
import resource
from contextlib import ExitStack

import pytest
import tpczip
from helpers import child_of, records
from odd_files import CASES, Sample

FEW_FILES = 64


def frames_of(sample, fills):
    with tpczip.open(sample.path, fill_unwritten=fills) as file:
        limits = resource.prlimit(child_of(), resource.RLIMIT_NOFILE)
        resource.prlimit(
            child_of(), resource.RLIMIT_NOFILE, (FEW_FILES, limits[1]) if sample.few_open_files else limits
        )
        try:
            return {name: records(frame.clusters()) for name, frame in file.items()}
        finally:
            resource.prlimit(child_of(), resource.RLIMIT_NOFILE, limits)


@pytest.mark.filterwarnings("ignore:.*would be lost")
@pytest.mark.parametrize("name", CASES)
def test_odd_file(name, tmp_path, monkeypatch):
    case = CASES[name]
    sample = Sample(tmp_path, **case.options)
    with sample.file:
        case.make(sample)
    monkeypatch.chdir(sample.current_folder)
    for variable, value in sample.environment.items():
        monkeypatch.setenv(variable, value)
    with ExitStack() as locks:
        for path in sample.locked:
            fcntl.flock(locks.enter_context(path.open("rb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        if case.unwritten:
            with pytest.raises(tpczip.Error, match=f"{case.unwritten}: has entries that were never.*unwritten=True"):
                frames_of(sample, fills=False)
        try:
            frames = frames_of(sample, fills=bool(case.unwritten))
        except tpczip.Error as error:
            assert case.refusal and re.search(rf"in\.h5: .*({case.refusal})", str(error).replace(str(tmp_path), ""))
            return
    assert sample.few_open_files or not case.refusal, "was not refused"
    assert frames == {frame: records(clusters) for frame, clusters in sample.expected.items()}
    # A job also surveys the file's links, and copies what it carries.
    keywords = {"fill_unwritten": True, "drop_unplaced": True, "not_per_cluster": ["extra/packed", "extra/pad"]}
    tpczip.compress(sample.path, tmp_path / "out.h5", quiet=True, threads=1, **keywords)
    assert {name: records(frame.clusters()) for name, frame in tpczip.open(tmp_path / "out.h5").items()} == frames
