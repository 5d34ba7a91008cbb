import os
import subprocess
import sys
import time
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path

import tpczip

NAMES = ("sector", "row", "time", "pad", "sigmaTime", "sigmaPad", "qMax", "qTot", "flags")


class Page(HTMLParser):
    def __init__(self, tmp_path, *words):
        from tpczip._report.command import main  # Only now, since Matplotlib is slow to load.

        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        assert main([*map(str, words), "-o", str(tmp_path / "report.html")]) == 0
        self.feed((tmp_path / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f" {data}"


def write(path, clusters, **options):
    tpczip.write_clusters(path, clusters, **{"solenoid_bz": -5.00668, "max_time_bin": 1000, **options})
    return path


def plain_clusters(count, **given):
    return {name: [0] * count for name in NAMES} | given


def python(script, *words, **options):
    environment = {**os.environ, "PYTHONPATH": str(Path(tpczip.__file__).parents[1])}
    command = [sys.executable, "-c", f"import os, signal, sys, time, tpczip; {script}", *words]
    return subprocess.Popen(command, env=environment, text=True, **options)


def child_of(parent=None, every=False):
    """The one process of tpczip's that `parent` or this process keeps, or `every` one."""
    found = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            process, name, _, its_parent = status.read_text().split()[:4]
            found += [int(process)] * (name == "(tpczip)" and int(its_parent) == (parent or os.getpid()))
    assert every or len(found) == 1
    return found if every else found[0]


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


def wait_until(condition):
    patience = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < patience
        time.sleep(0.01)
