"""Calls the tpczip executable."""

import importlib
import importlib.util
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from ._error import Error, errors_at

_LAUNCHER = "_tpczip_executable"
"""Only the full wheel has this module."""

_HOW_TO_GET_IT = (
    "run scripts/build in a clone of tpczip, then put build/release/bin on PATH or set TPCZIP_EXECUTABLE to "
    "build/release/bin/tpczip; or run `pip install .` at the clone's top"
)
# The executable then starts relative paths at the current folder.
_STANDARD_INPUT = "/dev/stdin"
_PLACE_IN_JOB = re.compile(rf"^{_STANDARD_INPUT}: (line \d+: )?")


@dataclass
class Outcome:
    status: int = 0
    printed: str = ""
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    report: dict[str, Any] | None = None

    def check(self) -> None:
        if self.status != 0:
            raise Error("; ".join(self.errors) or f"tpczip ended with status {self.status}", self.report)


def _find_executable() -> tuple[list[str], Mapping[str, str]]:
    """The words that start it, and its environment."""
    if chosen := os.environ.get("TPCZIP_EXECUTABLE"):
        if found := shutil.which(chosen):
            return [found], os.environ
        raise Error(f"TPCZIP_EXECUTABLE is {chosen}, which is not an executable: {_HOW_TO_GET_IT}")
    if importlib.util.find_spec(_LAUNCHER):
        launcher = importlib.import_module(_LAUNCHER)
        return launcher.command(), launcher.environment()
    if found := shutil.which("tpczip"):
        return [found], os.environ
    raise Error(f"this needs the tpczip executable, which is not on PATH: {_HOW_TO_GET_IT}")


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, range | set | frozenset):
        return list(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} cannot be the value of a setting")


def _listen(messages: IO[bytes], show_progress: Callable[[str], None]) -> Outcome:
    outcome = Outcome()
    for raw in messages:
        line = raw.decode(errors="replace").rstrip("\n").removeprefix("tpczip: ")
        kind, _, text = line.partition(": ")
        if kind == "progress":
            show_progress(text)
        elif kind == "report":
            outcome.report = json.loads(text)
        elif kind == "warning":
            outcome.warnings.append(text)
        else:
            outcome.errors.append(_PLACE_IN_JOB.sub("", line.removeprefix("error: ")))
    return outcome


def execute(
    job: Mapping[str, Any] | Path, *flags: str, show_progress: Callable[[str], None] = lambda _: None
) -> Outcome:
    """Runs a job, or a job file. In a job no name can be taken for a flag."""
    command, environment = _find_executable()
    with errors_at("the job"):
        text = b"" if isinstance(job, Path) else json.dumps(job, ensure_ascii=False, default=_plain).encode()
    with (
        errors_at(f"cannot run {command[-1]}"),
        tempfile.TemporaryFile() as job_file,
        tempfile.TemporaryFile() as printed,
    ):
        job_file.write(text)
        job_file.seek(0)
        with subprocess.Popen(
            [*command, "run", job.absolute() if isinstance(job, Path) else _STANDARD_INPUT, *flags],
            # Under mpirun the child inherits the launcher's variables, but is no rank.
            env={**environment, "TPCZIP_MPI": "0", "TPCZIP_SUPERVISED": "1"},
            stdin=job_file,
            stdout=printed,
            stderr=subprocess.PIPE,
        ) as process:
            assert process.stderr is not None
            try:
                outcome = _listen(process.stderr, show_progress)
            except BaseException:
                # It takes this signal as a request, and removes its unfinished outputs before it ends.
                process.terminate()
                process.communicate()
                raise
        printed.seek(0)
        outcome.status, outcome.printed = process.returncode, printed.read().decode(errors="replace")
    return outcome


def run_on_frame(task: str, path: Path, frame: str, **keys: Any) -> str:
    """Runs a job on one frame and gives what it prints."""
    job: dict[str, Any] = {"task": task, "input": [path], "frames": [frame], "quiet": True, **keys}
    # A job is UTF-8, so any other name has to be a flag after all.
    flags = [] if frame.encode(errors="replace").decode() == frame else [f"--frames={job.pop('frames')[0]}"]
    outcome = execute(job, *flags)
    outcome.errors = outcome.errors or [f"{path}: tpczip {task} ended with status {outcome.status}"]
    outcome.check()
    return outcome.printed
