"""Tracks in memory."""

from typing import TYPE_CHECKING

from ._table import Table, data_frame

if TYPE_CHECKING:
    import pandas


class Tracks(Table):
    """A frame's tracks, in the order that the clusters' `track` counts them. `len` counts the tracks.

    qPt is in c/GeV and the momentum p in GeV/c. dEdx is the mean of the lowest 60% of the qTot of the fitted hits. t0
    is the time bin at which the track would have left the beam line at z = 0. Those three are NaN where they have no
    answer. nHits counts the hits, and found says that tpczip's finder made the track, and no tracker.
    """

    def to_pandas(self) -> "pandas.DataFrame":
        return data_frame(self)
