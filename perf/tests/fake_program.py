"""Stands for both tpczip and tpczip_perf, by the name that it is called by. FAKE_* variables set its figures."""

import json
import os
import re
import sys
import time
from pathlib import Path

WORDS = sys.argv[1:]
PARTS = 20


def after(flag, default=None):
    return WORDS[WORDS.index(flag) + 1] if flag in WORDS else default


def valued(prefix):
    return next((word.removeprefix(prefix) for word in WORDS if word.startswith(prefix)), None)


def measure():
    seconds = {"yardstick/Z": 1, "yardstick/arithmetic/threads:1": 2, "yardstick/arithmetic/threads:2": 1}
    if after("measure") == "codec":
        seconds["codec/compress/x1/threads:1"] = 0.5
    for index, word in enumerate(WORDS):
        if word == "--commands":
            seconds[WORDS[index + 1]] = 1 if WORDS[index + 1].endswith(":2") else 1.7
    runs = []
    for index, name in enumerate(filter(re.compile(valued("--benchmark_filter=")).search, seconds)):
        planted = 1.3 if after("--plant", "\0") in name else 1
        noise = float(os.environ.get("FAKE_NOISE", 0)) if name.startswith("codec/") else 0
        for sample in range(9):
            milliseconds = 1e3 * seconds[name] * planted * (1 + noise) ** (1 + sample / 8)
            runs.append(
                {"name": name, "family_index": index, "run_type": "iteration", "items": 1, "real_time": milliseconds}
            )
    context = {"compiler": "fake", "back_end": "fake", "kokkos": "0", "base_clusters": after("--clusters")}
    context["device"] = os.environ.get("FAKE_DEVICE", "CPU")
    Path(valued("--benchmark_out=")).write_text(json.dumps({"context": context, "benchmarks": runs}))


def compress():
    output = Path(after("-o"))
    for part in range(PARTS if valued("execution.part_clusters=") else 0):
        done = output.with_name(f".part{part}")
        if not done.exists() or "FAKE_FORGETS" in os.environ:
            time.sleep(0.05)
            done.touch()
    output.write_bytes(bytes(int(os.environ.get("FAKE_BYTES", 1000))))


with Path(sys.argv[0]).with_name("calls").open("a") as calls:
    print(json.dumps(WORDS), file=calls)
if Path(sys.argv[0]).name == "tpczip":
    compress()
elif "write" in WORDS:
    Path(after("write")).touch()
    print(after("--about"))
else:
    measure()
