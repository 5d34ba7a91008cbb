"""The serial share of programs whose threads do as they are told."""

import sys
from collections import Counter

from suite.results import Case, Results
from suite.targets import all_targets
from suite.threads import serial_share, watch

# Two processes work until the same moment, or only one does.
BUSY = "import os, time; end = time.time() + 0.4; child = {}\nwhile time.time() < end: pass\nchild and os.wait()"


def test_serial_share_is_that_of_the_work_and_not_of_the_time():
    assert serial_share(Counter({0: 50, 1: 10, 2: 40, 3: 5}), 2) == 0.1
    assert serial_share(Counter(), 2) == 1


def test_program_with_one_thread_is_all_serial_and_one_with_two_is_not():
    assert watch([sys.executable, "-c", BUSY.format("0")], 2).serial == 1
    assert watch([sys.executable, "-c", BUSY.format("os.fork()")], 2).serial < 1


def test_serial_share_of_three_per_cent_misses_the_target():
    part = {
        f"cores/{task}/small/threads:2": Case(1, [1], {"serial": [share]})
        for task, share in (("compress", 0.01), ("decompress", 0.03))
    }
    targets = all_targets(Results(settings={"sizes": []}, parts={"cores": part}))
    assert [target.verdict() for target in targets] == ["met", "MISSED"]
