"""What the columns of a cluster file's frame must have in common, and reading its clusters would not show."""

import numpy as np

from .._error import Error
from .._format import DEFAULTS, HIT_COLUMNS, MAX_TRACKS, PLACES, TRACK_COLUMNS, WORD_OWNER, check_below
from .._geometry import ROWS, SECTORS
from .columns import Columns
from .slices import count_by_row, count_tracks, run_starts


def _check_tracks(columns: Columns) -> None:
    if not any(name in columns for name in (*TRACK_COLUMNS, *HIT_COLUMNS)):
        return
    for table, leader in ((TRACK_COLUMNS, "tracks/qPt"), (HIT_COLUMNS, "hits/cluster")):
        for name in table:
            if name in columns or name not in DEFAULTS:
                columns.check_length(name, columns.length(leader))
    if (count := count_tracks(columns)) > MAX_TRACKS:
        raise Error(f"{columns.place}: tracks/qPt: {count} entries are over the limit of {MAX_TRACKS}")
    if count == 0:
        run_starts(columns, "tracks/nHits", "hits/cluster")
    for name in ("tracks/qPt", "tracks/looper"):
        if name in columns:
            columns.read(name, 0, count)


def _check_owners(columns: Columns) -> None:
    columns.check_length("attachment", columns.length("time"))
    for words in columns.slices("attachment"):
        check_below(f"{columns.place}: attachment: the owner", words[words != 0] & WORD_OWNER, count_tracks(columns))


def _check_row_counts(columns: Columns) -> None:
    columns.check_length("nClusters", SECTORS * ROWS)
    run_starts(columns, "nClusters", "time")
    if not np.array_equal(count_by_row(columns).ravel(), columns["nClusters"]):
        raise Error(f"{columns.place}: nClusters: disagrees with sector and row")


def check_frame(columns: Columns) -> None:
    _check_tracks(columns)
    if "attachment" in columns:
        _check_owners(columns)
    if "nClusters" in columns and any(name in columns for name in PLACES):
        _check_row_counts(columns)
