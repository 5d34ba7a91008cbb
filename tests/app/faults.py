"""Runs the executable on a disk that fails or hangs, and watches its processes."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

from program import PATIENCE, ROOT, command, environment

FAULTY_DISK = os.environ.get("TPCZIP_FAULTY_DISK", str(ROOT / "build/release/tests/app/libfaulty_disk.so"))


def faulty_disk(**faults):
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": FAULTY_DISK, "ASAN_OPTIONS": sanitizer, **faults}


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def hanging_at(output, *words, launcher=(), env=None):
    """A run that waits, with `output` whole but not yet named, until the file `hanging` is removed."""
    env = environment({**faulty_disk(FAULTY_DISK_HANGS=f"/.{output}."), **(env or {})})
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*launcher, *command(*words)], env=env, encoding="utf-8", **pipes) as process:
        try:
            wait_until(lambda: Path("hanging").exists() or process.poll() is not None)
            assert process.poll() is None, process.stderr.read()
            yield process
        finally:
            Path("hanging").unlink(missing_ok=True)
            process.communicate(timeout=PATIENCE)
