"""Runs the executable as a user does."""

import contextlib
import json
import os
import resource
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TPCZIP = os.environ.get("TPCZIP", str(ROOT / "build/release/bin/tpczip"))
FAULTY_DISK = os.environ.get("TPCZIP_FAULTY_DISK", str(ROOT / "build/release/tests/app/libfaulty_disk.so"))
SHARED = Path(os.environ.get("TPCZIP_SHARED", ROOT.parent / "shared")).resolve()
PATIENCE = 300

measures_memory = pytest.mark.skipif("TPCZIP_SANITIZED" in os.environ, reason="sanitizers take memory of their own")
is_slow_under_sanitizers = pytest.mark.skipif("TPCZIP_SANITIZED" in os.environ, reason="too slow under sanitizers")


def environment(changes=None):
    """Without the caller's choices for threads and launchers."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "KOKKOS_", "SLURM_"))}
    return {**kept, "OMP_WAIT_POLICY": "passive", **(changes or {})}


def faulty_disk(**faults):
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": FAULTY_DISK, "ASAN_OPTIONS": sanitizer, **faults}


def command(*words):
    return [TPCZIP, *map(str, words)]


def run(*words, status=0, env=None, launcher=(), ulimit=None):
    def set_limit():
        resource.setrlimit(ulimit[0], (ulimit[1], ulimit[1]))

    done = subprocess.run(
        [*launcher, *command(*words)],
        env=environment(env),
        preexec_fn=set_limit if ulimit else None,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
        check=False,
    )
    assert status in (None, done.returncode), done.stderr
    return done


def refusal(*words, status=1, **options):
    """The one line with which a call fails."""
    lines = run(*words, status=status, **options).stderr.splitlines()
    assert len(lines) == 1 and lines[0].startswith("tpczip: error: "), lines
    return lines[0].removeprefix("tpczip: error: ")


def read_json(path):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return json.loads(Path(path).read_text(encoding="utf-8"), parse_constant=refuse)


def report_of(*words, **options):
    run(*words, "--report", "report.json", **options)
    return read_json("report.json")


def statuses(report):
    return [file["status"] for file in report["files"]]


def children_of(process):
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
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
