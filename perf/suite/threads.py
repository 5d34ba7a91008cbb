"""Watches from outside how many of a command's threads have work."""

from __future__ import annotations

import os
import shlex
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

FILE_THREAD = "tpczip-files"
PAUSE = 0.004


@dataclass
class Shares:
    """Of a command's work: what was done while no other thread had any, and what the thread that uses HDF5 did."""

    serial: float
    file_thread: float


def threads_of(pid: int) -> list[str]:
    """Their folders in /proc, with those of the processes that it has started."""
    tasks = [str(task) for task in Path(f"/proc/{pid}/task").iterdir()]
    children = [int(child) for task in tasks for child in Path(task, "children").read_text().split()]
    return tasks + [task for child in children for task in threads_of(child)]


def is_ready(task: str) -> bool:
    """Whether it runs or only waits for a core, so that the machine's other load matters little."""
    with Path(task, "stat").open("rb", buffering=0) as stat:
        return stat.read(128).rpartition(b") ")[2].startswith(b"R")


def serial_share(looks: Counter[int], threads: int) -> float:
    """`looks` counts how often so many threads were ready. Waiting for the disk is no work."""
    work = sum(min(ready, threads) * count for ready, count in looks.items())
    return looks[1] / work if work else 1


def watch(command: list[str], threads: int) -> Shares:
    looks: Counter[int] = Counter()
    file_seconds = 0.0
    before = os.times()
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            try:
                tasks = threads_of(process.pid)
                first, second = ([is_ready(task) for task in tasks] for _ in range(2))
                # If one thread handed over to another meanwhile, the look may have missed both.
                looks[sum(first)] += first == second
                for task in tasks:
                    if Path(task, "comm").read_text().strip() == FILE_THREAD:
                        file_seconds = int(Path(task, "schedstat").read_text().split()[0]) / 1e9
                        break  # The threads that it starts inherit its name.
            except (FileNotFoundError, ProcessLookupError):
                pass  # A thread has just ended.
            time.sleep(PAUSE)
    if process.returncode != 0:
        raise RuntimeError(f"this failed: {shlex.join(command)}")
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Shares(serial_share(looks, threads), file_seconds / max(seconds, PAUSE))
