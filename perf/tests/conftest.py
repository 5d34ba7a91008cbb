"""A copy of the scripts and the suite, in which nothing is built, installed or fetched."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HARMLESS = """awk basename bash cat cksum cut dirname env flock grep id mkdir mktemp nproc realpath rm sed tail taskset
              timeout touch xargs""".split()  # noqa: SIM905


class Checkout:
    def __init__(self, folder):
        self.root, self.tools = folder / "checkout", folder / "tools"
        for name in ("scripts", ".ci", "perf/suite", "perf/examples"):
            shutil.copytree(ROOT / name, self.root / name)
        shutil.copy(ROOT / "CMakePresets.json", self.root)
        self.tools.mkdir()
        for name in HARMLESS:
            (self.tools / name).symlink_to(shutil.which(name))
        # With -S it sees no packages, as on a new machine.
        self.script(self.tools / "python3", f'exec "{sys.executable}" -S "$@"')
        self.environment = {
            "PATH": str(self.tools),
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "TPCZIP_SETUP": "off",
            "TPCZIP_PYTHON": "python3",
        }

    def script(self, path, text, interpreter="/usr/bin/env bash"):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(f"#!{interpreter}\n{text}\n")
        path.chmod(0o755)

    def run(self, *command, **variables):
        environment = {**self.environment, **variables}
        return subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True, timeout=60)


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.fixture
def built(checkout):
    """With a build that succeeds, and fakes for its programs."""
    checkout.script("scripts/build", "true")
    fake = (ROOT / "perf/tests/fake_program.py").read_text()
    for name in ("tpczip", "tpczip_perf"):
        checkout.script(f"build/release/bin/{name}", fake, f"{os.path.realpath(sys.executable)} -S")
    return checkout
