"""Clusters in memory, and their physical units."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._decoded import Decoded
from ._error import Error
from ._format import UNITS, Array
from ._geometry import DRIFT_SPEED, HALF_LENGTH, global_xy, side_of
from ._refit import StartTimes
from ._table import Table, by_position, data_frame

if TYPE_CHECKING:
    import pandas


class Origin:
    """What clusters keep of their frame's tracks, so that they outlive its file."""

    def __init__(self, frame: Decoded) -> None:
        self.tracks = {name: frame.columns[f"tracks/{name}"] for name in ("qPt", "looper", "found")}
        self._numbers = frame.track_numbers
        self._fit: Decoded | StartTimes = frame

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.detached())

    def rows_of(self, track: Array) -> Array:
        """Where the tracks with these indices in the frame lie here, since a selection has only some. -1 stays."""
        if not len(self._numbers) or self._numbers[-1] == len(self._numbers) - 1:
            return track
        return np.where(track < 0, -1, np.searchsorted(self._numbers, track))

    def start_times(self) -> StartTimes:
        fit = self._fit
        self._fit = times = StartTimes.of(fit.fit(), DRIFT_SPEED) if isinstance(fit, Decoded) else fit
        return times

    def detached(self) -> "Origin":
        """Fits the tracks now, so that a few clusters do not keep the memory of their whole frame."""
        self.start_times()
        return self


class Clusters(Table):
    """Arrays of equal length by name, with the values as stored. `len` counts the clusters.

    The names are sector, row, time, pad, sigmaTime, sigmaPad, qMax, qTot, flags, attached and track, and those of the
    user's own columns. A mask, a slice or an index array in place of a name gives those clusters.
    """

    _origin: Origin | None = None
    _solenoid_bz: float | None = None
    _max_time_bin: int | None = None

    def physical(self) -> dict[str, Array]:
        """All columns, with time and sigmaTime in time bins, and pad and sigmaPad in pads."""
        return {name: values / UNITS[name] if name in UNITS else values for name, values in self.items()}

    def xyz(
        self, collision_time: ArrayLike | None = None, drift_speed: float = DRIFT_SPEED, vertex_z: ArrayLike = 0
    ) -> tuple[Array, Array, Array]:
        """Global x, y and z in cm. `drift_speed` is in cm a time bin.

        `collision_time` is in time bins, one for all or one for each cluster. With "tracks" it is the `t0` of each
        cluster's track, and z is NaN where there is none. Without it z is NaN too, unless the frame is triggered, and
        so has its collision at 0. `vertex_z` is that of `Frame.tracks`, one for all or one for each cluster. Only
        "tracks" needs it.
        """
        self._require_positions("xyz")
        if collision_time is None:
            collision_time = 0.0 if self._max_time_bin == 0 else np.nan
        elif isinstance(collision_time, str):
            collision_time = self._start_times(collision_time).t0(drift_speed, vertex_z)
        x, y = global_xy(self["sector"], self["row"], self["pad"] / UNITS["pad"])
        drift = (self["time"] / UNITS["time"] - by_position("collision_time", collision_time)) * drift_speed
        return x, y, side_of(self["sector"]) * (HALF_LENGTH - drift)

    def to_pandas(
        self, collision_time: ArrayLike | None = None, drift_speed: float = DRIFT_SPEED, vertex_z: ArrayLike = 0
    ) -> "pandas.DataFrame":
        """A table of `physical` and `xyz`."""
        x, y, z = self.xyz(collision_time, drift_speed, vertex_z)
        return data_frame({**self.physical(), "x": x, "y": y, "z": z})

    def _require_positions(self, user: str) -> None:
        if missing := [name for name in ("sector", "row", "time", "pad") if name not in self]:
            raise Error(f"{user}: the clusters lack {', '.join(missing)}")

    def _selection(self, chosen: slice | Array) -> "Clusters":
        selection = super()._selection(chosen)
        selection._origin = self._origin and self._origin.detached()
        selection._solenoid_bz, selection._max_time_bin = self._solenoid_bz, self._max_time_bin
        return selection

    def _tracks_and_hits(self) -> dict[str, dict[str, Array]]:
        """What is left of the tracker's tracks, as `write_clusters` takes it. Found tracks are no tracker's."""
        if self._origin is None:
            return {}
        of_tracker = np.append(self._origin.tracks["found"] == 0, False)
        rows = self._origin.rows_of(self["track"])
        members = np.flatnonzero(of_tracker[rows])
        if not len(members):
            return {}
        members = members[np.argsort(self._hidden["hit"][members], kind="stable")]
        present, n_hits = np.unique(rows[members], return_counts=True)
        tracks = {name: self._origin.tracks[name][present] for name in ("qPt", "looper")}
        return {"tracks": tracks | {"nHits": n_hits}, "hits": {"cluster": members}}

    def _start_times(self, choice: str) -> StartTimes:
        if choice != "tracks":
            raise Error(f'collision_time: {choice!r} is neither a time nor "tracks"')
        if self._origin is None:
            raise Error('collision_time: "tracks" needs clusters that come from Frame.clusters, with the column track')
        return self._origin.start_times().of_clusters(self._origin.rows_of(self["track"]))
