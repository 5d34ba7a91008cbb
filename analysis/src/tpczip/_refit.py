"""The library's fit of tracks to their clusters, and the start times that follow from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._child import ask
from ._error import Error, errors_at
from ._format import PLACES, Array, group_by_row
from ._geometry import HALF_LENGTH
from ._hits import FrameColumns
from ._parcel import Parcel
from ._table import by_position

_SENT = ("nClusters", "time", "pad", "qTot", "tracks/ok", "tracks/nHits", "hits/cluster", "hits/state")
_FITTED = {
    **dict.fromkeys(("pt", "p", "eta", "phi", "tanl"), "f8"),
    **{"charge": "i1", "side": "i1", "crosses": "?"},
    **dict.fromkeys(("dca", "t0", "dEdx", "meanQTot", "rmsXY", "rmsZ"), "f8"),
}


def _checked_speed(drift_speed: float) -> float:
    with errors_at("drift_speed"):
        if not 0 < (speed := float(drift_speed)) < np.inf:
            raise Error(f"drift_speed: {drift_speed} is not a positive number")
    return speed


def refit(
    columns: FrameColumns, is_grouped: bool, solenoid_bz: float, drift_speed: float, place: str
) -> dict[str, Array]:
    """The members of the library's TrackFit, for a vertex at z = 0. The clusters may be grouped by row, or not."""
    request = Parcel(call="refit", solenoidBz=solenoid_bz, driftSpeed=_checked_speed(drift_speed))
    if not len(columns["tracks/nHits"]):
        return {name: np.empty(0, dtype) for name, dtype in _FITTED.items()}
    with errors_at(place):
        sent = {name: columns[name] for name in _SENT if is_grouped or name != "nClusters"}
        if not is_grouped:
            sent |= {name: columns[name] for name in PLACES}
            group_by_row(sent)
        request.body["columns"] = {name: request.add_values(values) for name, values in sent.items()}
        reply = ask(request, place)
        return {name: reply.values_at(reply.body["columns"][name], dtype) for name, dtype in _FITTED.items()}


@dataclass(frozen=True)
class StartTimes:
    """What gives each track's t0 for any drift speed and vertex, without its clusters."""

    arrival: Array
    """The time bin in which the charge from the track's vertex arrives, or that from the electrode which it crosses."""
    side: Array
    """0 where `arrival` is that of the electrode."""

    @classmethod
    def of(cls, fit: FrameColumns, drift_speed: float) -> "StartTimes":
        return cls(fit["t0"] + HALF_LENGTH / drift_speed, np.where(fit["crosses"], 0, fit["side"]))

    def of_clusters(self, track: Array) -> "StartTimes":
        """The track -1 has no time."""
        return StartTimes(np.append(self.arrival, np.nan)[track], np.append(self.side, np.int8(0))[track])

    def t0(self, drift_speed: float, vertex_z: ArrayLike) -> Array:
        with errors_at("vertex_z"):
            z = by_position("vertex_z", vertex_z).astype(float)
        if z.shape not in ((), self.side.shape):
            raise Error(f"vertex_z: has the shape {z.shape}, expected one value or {len(self.side)}")
        if not np.isfinite(z).all():
            raise Error(f"vertex_z: {z[~np.isfinite(z)][0]} is not a finite number")
        return np.asarray(self.arrival - (HALF_LENGTH - self.side * z) / _checked_speed(drift_speed))
