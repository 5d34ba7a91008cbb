import shutil

import pytest
from program import SHARED, run


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    run("simulate", "-o", folder / "a.h5", "--clusters", 20_000, "--frames", 3)
    for index, clusters in enumerate([2000, 60_000, 3000, 9000, 4000, 50_000, 1000]):
        run("simulate", "-o", folder / f"in/{index}.h5", "--clusters", clusters, "--seed", index)
    return folder


@pytest.fixture
def one_file(simulated):
    """a.h5, with the frames tf0 to tf2."""
    shutil.copy(simulated / "a.h5", "a.h5")


@pytest.fixture
def many_files(simulated):
    """in/0.h5 to in/6.h5, each of one frame. 1.h5 and 5.h5 are much larger than the rest."""
    shutil.copytree(simulated / "in", "in")


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip(f"{SHARED} is absent")
    return SHARED


@pytest.fixture
def mpirun(monkeypatch):
    if not shutil.which("mpirun") or "with MPI" not in run("--version").stdout:
        pytest.skip("needs a build with MPI, and mpirun")
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        monkeypatch.setenv(f"OMPI_{name}", "1")
    monkeypatch.setenv("OMPI_MCA_btl", "self,vader")
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # Open MPI has leaks of its own.
    return lambda ranks: ["mpirun", "--bind-to", "none", "-n", str(ranks)]
