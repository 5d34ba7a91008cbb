from html.parser import HTMLParser

import tpczip
from tpczip._report.command import main

NAMES = ("sector", "row", "time", "pad", "sigmaTime", "sigmaPad", "qMax", "qTot", "flags")


class Page(HTMLParser):
    def __init__(self, tmp_path, *words):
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


def records(clusters):
    return sorted(zip(*(clusters[name].tolist() for name in NAMES), strict=True))


def plain_clusters(count, **given):
    return {name: [0] * count for name in NAMES} | given
