"""The executable and the package accept and refuse the same files."""

import fcntl
import os
import re
import resource
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
import pytest
import tpczip
from helpers import records
from odd_files import CASES, Sample
from tpczip._files import columns

FEW_FILES = 64


@dataclass
class Outcome:
    frames: dict = field(default_factory=dict)
    refusal: str | None = None


def stock_records(frame):
    clusters = {name: dataset[...] for name, dataset in frame["clusters"].items()}
    sector, row = np.divmod(np.repeat(np.arange(5472), clusters["nClusters"].ravel()), 152)
    return records(clusters | {"sector": sector, "row": row})


def by_the_executable(sample, run, fills):
    def limit():
        if sample.few_open_files:
            resource.setrlimit(resource.RLIMIT_NOFILE, (FEW_FILES, FEW_FILES))

    archive, decoded = sample.folder / "archive.h5", sample.folder / "decoded.h5"
    words = [os.environ["TPCZIP_EXECUTABLE"], "compress", sample.path, "-o", archive, "--lossless", "-q", "--threads=1"]
    words += ["--drop-unplaced", '--set=not_per_cluster=["extra/packed", "extra/pad"]']
    words += ["--set=fill_unwritten=true"] if fills else []
    done = subprocess.run(words, capture_output=True, text=True, timeout=60, preexec_fn=limit)
    if done.returncode != 0:
        assert (done.returncode, archive.exists()) == (1, False), done.stderr
        return Outcome(refusal=done.stderr)
    run("decompress", archive, "-o", decoded, "--threads=1")
    with tpczip.open(archive) as file:
        list(file.values())  # Opening checks the sums over what was carried along.
    with h5py.File(decoded) as file:
        return Outcome({os.fsdecode(name): stock_records(file["frames"][name]) for name in file["frames"]})


def by_the_package(sample, run, fills):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        if sample.few_open_files:
            resource.setrlimit(resource.RLIMIT_NOFILE, (len(list(Path("/dev/fd").iterdir())) + 16, limits[1]))
        with tpczip.open(sample.path, fill_unwritten=fills) as file:
            return Outcome({name: records(frame.clusters()) for name, frame in file.items()})
    except tpczip.Error as error:
        return Outcome(refusal=str(error))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("read", [by_the_executable, by_the_package], ids=["executable", "package"])
@pytest.mark.parametrize("name", CASES)
def test_odd_file(name, read, run, tmp_path_factory, monkeypatch):
    case = CASES[name]
    sample = Sample(tmp_path_factory.mktemp("x"), **case.options)
    with sample.file:
        case.make(sample)
    monkeypatch.setattr(columns, "SLICE", 250)
    monkeypatch.chdir(sample.current_folder)
    for variable, value in sample.environment.items():
        monkeypatch.setenv(variable, value)
    with ExitStack() as locks:
        for path in sample.locked:
            fcntl.flock(locks.enter_context(path.open("rb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        if case.unwritten:
            refusal = read(sample, run, fills=False).refusal
            assert re.search(rf"{case.unwritten}: has entries that were never written.*fill_unwritten", refusal)
        outcome = read(sample, run, fills=bool(case.unwritten))

    if outcome.refusal is not None:
        assert case.refusal, outcome.refusal
        assert re.search(rf"in\.h5: .*({case.refusal})", outcome.refusal.replace(str(sample.folder), ""))
        return
    assert case.may_pass or not case.refusal, "was not refused"
    assert outcome.frames == {frame: records(clusters) for frame, clusters in sample.expected.items()}
