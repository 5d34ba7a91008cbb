"""Tracks in memory."""

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ._decoded import Decoded
from ._refit import StartTimes
from ._table import Table, data_frame

if TYPE_CHECKING:
    import pandas


class Tracks(Table):
    """A frame's tracks, in the order that the clusters' `track` counts them. `len` counts the tracks.

    qPt (c/GeV) and nHits are as stored, and found says that tpczip's finder made the track, and no tracker. The other
    columns come from a helix through the track's clusters, and are NaN where it has no answer:

    pt, p           the transverse and the whole momentum in GeV/c; NaN without a field
    eta, phi, tanl  the direction where the track is nearest to the beam line
    charge          1 or -1; 0 where pt is NaN
    side, crosses   1 if its innermost hit is on the A side and -1 on the C side; whether it has hits on both
    dca             the distance of closest approach to the beam line, in cm
    t0              the time bin of its collision, if that was at `vertex_z` or the track crosses
    dEdx, meanQTot  the mean of the lowest 60% of its hits' qTot per cm of path, and of their plain qTot
    rmsXY, rmsZ     its hits' distances from the helix, in cm
    """

    @classmethod
    def _of_frame(cls, frame: Decoded, drift_speed: float, vertex_z: ArrayLike) -> "Tracks":
        columns, fit = frame.columns, frame.fit(drift_speed)
        stored = {name: columns[f"tracks/{name}"] for name in ("qPt", "nHits")}
        table = {name: values.copy() for name, values in (stored | fit).items()}
        table["t0"] = StartTimes.of(fit, drift_speed).t0(drift_speed, vertex_z)
        return cls(table | {"found": columns["tracks/found"] != 0})

    def to_pandas(self) -> "pandas.DataFrame":
        return data_frame(self)
