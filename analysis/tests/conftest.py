import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tpczip import _hits

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session", autouse=True)
def run(tmp_path_factory):
    """Calls the executable, which the package then finds too."""
    found = os.environ.get("TPCZIP_EXECUTABLE") or shutil.which("tpczip") or CHECKOUT / "build/release/bin/tpczip"
    if not Path(found).is_file():
        pytest.fail("the tests need the executable: run scripts/build")
    tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TPCZIP_EXECUTABLE", str(found))
        # Neither may need a temporary folder.
        patch.setenv("TMPDIR", "/proc/unwritable")
        patch.setattr("tempfile.tempdir", "/proc/unwritable")
        yield lambda *words: subprocess.run([found, *map(str, words), "--quiet"], check=True, timeout=120)


@pytest.fixture(scope="session")
def files(run, tmp_path_factory):
    """Two simulated frames: the original, both encodings with O2's settings, and a lossless file."""
    folder = tmp_path_factory.mktemp("simulated")
    paths = {name: folder / f"{name}.h5" for name in ("original", "columns", "ans", "lossless")}
    run("simulate", "-o", paths["original"], "--clusters", 40_000, "--frames", 2)
    for name, flags in (("columns", ["--lossy"]), ("ans", ["--lossy", "--archive"]), ("lossless", [])):
        run("compress", paths["original"], "-o", paths[name], *flags)
    return paths


@pytest.fixture
def shared():
    folder = Path(os.environ.get("TPCZIP_SHARED", CHECKOUT.parent / "shared"))
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent")
    return folder


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    """Small frames then take the path of large ones."""
    monkeypatch.setattr(_hits, "SLICE", 7001)


@pytest.fixture
def faulty_disk(monkeypatch):
    """Makes the disk fail for the executable, as tests/app/faulty_disk.c says."""
    built = Path(os.environ["TPCZIP_EXECUTABLE"]).resolve().parents[1]
    if (library := next(built.rglob("libfaulty_disk.so"), None)) is None:
        pytest.skip("needs a build with the tests")

    def choose(**faults):
        monkeypatch.setenv("LD_PRELOAD", str(library))
        for name, value in faults.items():
            monkeypatch.setenv(f"FAULTY_DISK_{name}", value)

    return choose


@pytest.fixture
def arrays():
    """Clusters in no order, over each field's whole range."""
    random = np.random.default_rng(1)
    limits = {"sector": 36, "row": 152, "time": 1 << 24, "pad": 1 << 16, "sigmaTime": 256, "sigmaPad": 256}
    limits |= {"qMax": 1 << 16, "qTot": 1 << 16, "flags": 256}
    return {name: random.integers(0, limit, 10_000) for name, limit in limits.items()}
