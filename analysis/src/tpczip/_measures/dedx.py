"""A track's truncated mean. `tpczip tune` has the same definition."""

import numpy as np

from .._format import Array
from .._hits import FrameColumns, fitted_hits, runs_of

FEWEST_HITS = 10
KEPT_PERCENT = 60
"""A track's truncated mean takes this share of its charges, the lowest."""


def truncated_means(columns: FrameColumns, charges: Array, counted: Array | None = None) -> Array:
    """For each track, over its fitted hits whose clusters are `counted`. NaN where those are too few."""
    means = np.full(len(columns["tracks/qPt"]), np.nan)
    for tracks, clusters in fitted_hits(columns):
        if counted is not None:
            tracks, clusters = tracks[counted[clusters]], clusters[counted[clusters]]
        ordered = np.sort(tracks.astype(np.int64) << 16 | charges[clusters]) & 0xFFFF
        sums = np.concatenate([[0], np.cumsum(ordered)])
        present, starts, lengths = runs_of(tracks)
        long = lengths >= FEWEST_HITS
        starts, used = starts[long], lengths[long] * KEPT_PERCENT // 100
        means[present[long]] = (sums[starts + used] - sums[starts]) / used
    return means
