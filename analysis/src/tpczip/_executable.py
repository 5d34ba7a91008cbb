"""Calls the tpczip executable."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ._error import Error, errors_at

_HOW_TO_GET_IT = (
    "run scripts/build in a clone of tpczip, then put build/release/bin on PATH "
    "or set TPCZIP_EXECUTABLE to build/release/bin/tpczip"
)


def find_executable() -> str:
    if chosen := os.environ.get("TPCZIP_EXECUTABLE"):
        if found := shutil.which(chosen):
            return found
        raise Error(f"TPCZIP_EXECUTABLE is {chosen}, which is not an executable: {_HOW_TO_GET_IT}")
    if found := shutil.which("tpczip"):
        return found
    raise Error(f"this needs the tpczip executable, which is not on PATH: {_HOW_TO_GET_IT}")


def run_on_frame(task: str, path: Path, frame: str, **keys: Any) -> str:
    """Runs a job on one frame and gives what it prints. In a job file no name can be taken for a flag."""
    executable = find_executable()
    job: dict[str, Any] = {"task": task, "input": [str(path)], "frames": [frame], "quiet": True, **keys}
    # A job file is UTF-8, so any other name has to be a flag after all.
    flags = [] if frame.encode(errors="replace").decode() == frame else [f"--frames={job.pop('frames')[0]}"]
    with errors_at(f"{path}: cannot run {executable}"), tempfile.TemporaryDirectory(prefix="tpczip-") as folder:
        job_file = Path(folder, "job.json")
        job_file.write_text(json.dumps(job, ensure_ascii=False, default=str), encoding="utf-8")
        done = subprocess.run(
            [executable, "run", job_file, *flags],
            # Under mpirun the child inherits the launcher's variables, but is no rank.
            env={**os.environ, "TPCZIP_MPI": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    if done.returncode != 0:
        said = "; ".join(line.removeprefix("tpczip: ").removeprefix("error: ") for line in done.stderr.splitlines())
        raise Error(said or f"{path}: tpczip {task} ended with status {done.returncode}")
    return done.stdout
