"""Gives a CTF file's frames, by way of a temporary archive."""

import os
from pathlib import Path

from .._error import warn
from .._executable import execute
from .._progress import progress_line


def import_ctf(
    path: Path,
    archive: Path,
    dictionary: str | os.PathLike[str] | None = None,
    solenoid_bz: float | None = None,
    max_time_bin: int | None = None,
    o2_variant: str | None = None,
) -> None:
    job = {
        "task": "import",
        "input": [path],
        "output": archive,
        "expect": {"solenoid_bz": solenoid_bz, "max_time_bin": max_time_bin},
        "o2": {"dictionary": dictionary, "variant": o2_variant or "auto"},
    }
    with progress_line() as show:
        outcome = execute(job, show_progress=show)
    outcome.check()
    for message in outcome.warnings:
        warn(message)
