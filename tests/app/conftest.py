import functools
import shutil
from pathlib import Path

import pytest
from files import N
from program import SHARED, run, version


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Gives the output of a call, which runs only once in a session. Change only a copy of it."""

    @functools.cache
    def output_of(*words):
        output = tmp_path_factory.mktemp("made") / "output.h5"
        run(*words, "-o", output)
        return output

    return output_of


@pytest.fixture
def one_file(made):
    """a.h5, with the frames tf0 to tf2 of N clusters each."""
    original = made("simulate", "--clusters", N, "--frames", 3)
    shutil.copy(original, "a.h5")
    return original


@pytest.fixture
def archive(made, one_file):
    """a.h5, and c.h5 as `compress` writes it by default."""
    shutil.copy(made("compress", one_file), "c.h5")


@pytest.fixture
def many_files(made):
    """in/0.h5 to in/6.h5, each of one frame. 1.h5 and 5.h5 are much larger than the rest."""
    Path("in").mkdir()
    for index, clusters in enumerate([400, 12_000, 600, 1800, 800, 10_000, 200]):
        shutil.copy(made("simulate", "--clusters", clusters, "--seed", index), f"in/{index}.h5")


@pytest.fixture
def large_file(made):
    """The path of a file whose one frame is large enough for statistics."""
    return made("simulate", "--clusters", 60_000)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(f"{SHARED} is absent")
    return SHARED


@pytest.fixture
def mpirun(monkeypatch):
    if not shutil.which("mpirun") or "with MPI" not in version():
        pytest.skip("needs a build with MPI, and mpirun")
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        monkeypatch.setenv(f"OMPI_{name}", "1")
    monkeypatch.setenv("OMPI_MCA_btl", "self,vader")
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # Open MPI has leaks of its own.
    return lambda ranks: ["mpirun", "--bind-to", "none", "-n", str(ranks)]
