"""Whenever the audit says safe, h5py finds all of the input in the decompressed file.

TPCZIP_TEST_AUDIT_CASES=2000 runs more cases, and pytest's -s shows the counts.
"""

import os
import random
import shutil
from collections import Counter
from pathlib import Path

import h5py
from lost_parts import lost_parts
from program import report_of, run, write_job
from random_files import RandomFile

CASES = int(os.environ.get("TPCZIP_TEST_AUDIT_CASES", "48"))
CASES_OF_JOB = 100


def tamper(archive, seed):
    """Takes something of the user's away or changes it, and leaves no checksum to tell of that."""
    choice = random.Random(seed).choice
    with h5py.File(archive, "r+") as file:
        owner = choice([file, file["frames/tf0"]])
        del owner.attrs["carriedChecksum"]
        group = owner.get(choice(["extra", "extra", "inputAttributes", "clusters"]))
        if group is None:
            return
        if len(group) != 0:
            item = group.get(name := choice(list(group)))
            if isinstance(item, h5py.Dataset) and item.dtype.kind in "iu" and item.size:
                item[(-1,) * item.ndim] ^= 1
            else:
                del group[name]
        elif len(group.attrs) != 0:
            group.attrs[choice(list(group.attrs))] = 0


def outcomes(seeds):
    Path("in").mkdir()
    for seed in seeds:
        RandomFile(f"in/{seed}.h5", seed).write()
    write_job(input="in", output="out/", drop_unplaced=True, quiet=True)
    run("run", "job.json", status=None)
    for seed in seeds:
        if seed % 8 == 0 and Path(f"out/{seed}.h5").exists():
            tamper(f"out/{seed}.h5", seed)
    run("decompress", "out", "-o", "back/", "--quiet", status=None)
    for file in report_of("audit", "job.json", status=None)["files"]:
        back = Path("back", Path(file["input"]).name)
        if file["safe"]:
            assert lost_parts(file["input"], back) == [], file["input"]
            yield "safe"
        elif not back.exists():
            yield "refused"
        else:
            yield "unsafe, with a loss" if lost_parts(file["input"], back) else "unsafe, with no loss that h5py sees"
    for folder in ("in", "out", "back"):
        shutil.rmtree(folder)


def test_safe_means_that_nothing_is_lost():
    counts = Counter()
    for first in range(0, CASES, CASES_OF_JOB):
        counts.update(outcomes(range(first, min(first + CASES_OF_JOB, CASES))))
    print(dict(counts))
    assert sum(counts.values()) == CASES
    assert counts["safe"] > 0.4 * CASES and counts["unsafe, with a loss"] > 0.1 * CASES
    assert counts["unsafe, with no loss that h5py sees"] < 0.1 * CASES
