import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from tpczip._files import columns

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def run():
    """Calls the executable, which the package then finds too."""
    found = os.environ.get("TPCZIP_EXECUTABLE") or shutil.which("tpczip") or CHECKOUT / "build/release/bin/tpczip"
    if not Path(found).is_file():
        pytest.fail("the tests need the executable: run scripts/build")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TPCZIP_EXECUTABLE", str(found))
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
    monkeypatch.setattr(columns, "SLICE", 7001)


@pytest.fixture
def temporary_folder(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def arrays():
    """Clusters in no order, over each field's whole range."""
    random = np.random.default_rng(1)
    limits = {"sector": 36, "row": 152, "time": 1 << 24, "pad": 1 << 16, "sigmaTime": 256, "sigmaPad": 256}
    limits |= {"qMax": 1 << 16, "qTot": 1 << 16, "flags": 256}
    return {name: random.integers(0, limit, 10_000) for name, limit in limits.items()}
