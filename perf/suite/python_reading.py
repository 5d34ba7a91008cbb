"""Times the Python package from within, so that the start of Python and of NumPy does not count."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from .results import Usage

FILE_COUNTS = (10, 100)
WHOLE, SELECTION, DECOMPRESS = "python/whole_frame", "python/selection", "python/decompress"
FEW_FILES, MANY_FILES = (f"python/iterate/files:{count}" for count in FILE_COUNTS)
SELECTED_BINS = 500

PROBE = """
import json, pathlib, re, sys, time, tpczip
from tpczip._child import connection

def memory(process, key):
    return 1024 * int(re.search(key + r":\\s*(\\d+)", pathlib.Path(f"/proc/{process}/status").read_text())[1])

before, start = memory("self", "VmRSS"), time.monotonic()
exec(sys.argv[1])
seconds = time.monotonic() - start
print(json.dumps([seconds, memory("self", "VmHWM") - before + memory(connection._child.process.pid, "VmHWM")]))
"""


def probe(executable: Path, code: str) -> Usage:
    """The memory is that of Python and of its child together."""
    package = Path(__file__).resolve().parents[2] / "analysis/src"
    variables = os.environ | {"PYTHONPATH": str(package), "TPCZIP_EXECUTABLE": str(executable)}
    return Usage(*json.loads(subprocess.check_output([sys.executable, "-c", PROBE, code], env=variables)))


def medians(cases: dict[str, Callable[[], Usage]], repetitions: int) -> dict[str, Usage]:
    rounds = [{name: case() for name, case in cases.items()} for _ in range(repetitions)]
    return {
        name: Usage(
            statistics.median(each[name].seconds for each in rounds),
            statistics.median_low(each[name].bytes for each in rounds),
        )
        for name in cases
    }


def time_selection(executable: Path, archive: Path, repetitions: int) -> dict[str, Usage]:
    """One sector, in the middle of the frame's time."""
    frame = f"frame = next(iter(tpczip.open({str(archive)!r}).values()))"
    middle = f"first = (frame.header['maxTimeBin'] - {SELECTED_BINS}) // 2"
    selection = f"frame.clusters(7, first, first + {SELECTED_BINS})"
    cases: dict[str, Callable[[], Usage]] = {
        WHOLE: lambda: probe(executable, f"{frame}; frame.clusters()"),
        SELECTION: lambda: probe(executable, f"{frame}; {middle}; {selection}"),
    }
    return medians(cases, repetitions)


def time_iterate(executable: Path, archive: Path, scratch: Path, repetitions: int) -> dict[str, Usage]:
    """The loop asks for all columns of all clusters."""
    folder, output = scratch / "data-set", scratch / "data-set-out"
    for stale in (folder, output):
        shutil.rmtree(stale, ignore_errors=True)
    folder.mkdir()
    files = [str(shutil.copy(archive, folder / f"{index}.h5")) for index in range(max(FILE_COUNTS))]

    def loop(count: int) -> Usage:
        return probe(executable, f"for chunk in tpczip.iterate({files[:count]!r}): chunk.clusters()")

    def decompress() -> Usage:
        start = time.monotonic()
        subprocess.run([executable, "decompress", folder, "-o", f"{output}/", "--quiet"], check=True)
        seconds = time.monotonic() - start
        shutil.rmtree(output)
        return Usage(seconds, 0)  # The part `memory` has its peak.

    few, many = FILE_COUNTS
    return medians({FEW_FILES: lambda: loop(few), MANY_FILES: lambda: loop(many), DECOMPRESS: decompress}, repetitions)
