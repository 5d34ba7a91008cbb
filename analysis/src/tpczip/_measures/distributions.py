"""Histograms of one frame."""

from collections.abc import Collection

import numpy as np

from .._format import TIME_LIMIT, UNITS, Array
from .._frame import Frame
from .._hits import slices

RESIDUALS = {"pad": ("padResA", 1 << 16), "time": ("timeResA", TIME_LIMIT)}
"""The column and its modulus."""


def count_residuals(frame: Frame, coordinate: str, reach: int) -> tuple[Array, int]:
    """The counts of the residuals from -`reach` to `reach`, and how many lie beyond."""
    column, modulus = RESIDUALS[coordinate]
    counts = np.zeros(2 * reach + 2, np.int64)
    values = frame._coded()[column]
    for span in slices(len(values)):
        shifted = (values[span].astype(np.int64) + reach) % modulus
        counts += np.bincount(np.minimum(shifted, len(counts) - 1), minlength=len(counts))
    return counts[:-1], int(counts[-1])


def middle_window(frame: Frame, sectors: Collection[int], clusters: int) -> tuple[int, int]:
    """The time bins, from and to, that hold about that many clusters of `sectors` round their median time."""
    counts = np.zeros(TIME_LIMIT // UNITS["time"], np.int64)
    columns = frame._decoded().columns
    for span in slices(len(columns["time"])):
        times = columns["time"][span][np.isin(columns["sector"][span], list(sectors))]
        counts += np.bincount(times // UNITS["time"], minlength=len(counts))
    running = np.cumsum(counts)
    total = int(running[-1])
    skipped = max(total - clusters, 0) // 2
    first, last = np.searchsorted(running, [min(skipped + 1, total), total - skipped])
    return int(first), int(last) + 1
