"""A frame's clusters and tracks in memory."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _format as fmt
from ._geometry import DRIFT_SPEED, ROWS, SECTORS
from ._hits import hit_of_clusters, hit_of_stored_clusters, slices, track_of_hits
from ._parcel import Parcel
from ._refit import refit
from ._selection import Selection

_BYTES = [bytes([value]) for value in range(ROWS)]


def _places(counts: fmt.Array, period: int) -> fmt.Array:
    """Each index modulo `period`, as often as its count says. np.repeat would copy them one by one."""
    filled = np.flatnonzero(counts)
    runs = map(bytes.__mul__, map(_BYTES.__getitem__, (filled % period).tolist()), counts[filled].tolist())
    return np.frombuffer(b"".join(runs), "u1")


class Decoded:
    """A whole frame, or a selection with its whole tracks. Its columns are never changed, and never handed out."""

    def __init__(self, reply: Parcel, figures: Mapping[str, Any], stored: Mapping[str, fmt.Array], place: str) -> None:
        """`stored` reads the columns that a cluster file has. A compressed file has none."""

        def received(name: str) -> fmt.Array:
            return reply.values_at(reply.body["columns"][name], fmt.CLUSTER_FILE_COLUMNS[name])

        self.solenoid_bz: float = figures["solenoidBz"]
        self.columns = columns = {name: received(name) for name in reply.body["columns"]}
        if not len(columns["attachment"]):
            del columns["attachment"]
        tracks = len(columns["tracks/qPt"])
        selected = reply.body.get("selectedTracks")
        self.track_numbers = np.arange(tracks, dtype="i4") if selected is None else reply.values_at(selected, "i4")
        """The index of each track in the whole frame."""
        first_found = figures.get("nTracks", tracks) - figures.get("nFoundTracks", 0)
        columns["tracks/found"] = (self.track_numbers >= first_found).view("u1")
        # For the compressor, the library groups a cluster file's clusters by row and switches its found tracks off.
        if "tracks/found" in stored:
            columns["tracks/ok"] = stored.get("tracks/ok", np.ones(tracks, "u1"))
            columns["tracks/found"] = stored["tracks/found"]
        self._spares: dict[str, fmt.Array] = {}
        """A second mapping of the same memory, so that the first table of all clusters needs no copy."""
        if "sector" in stored:
            columns.update(stored)
        else:
            self._spares = {name: received(name) for name in fmt.FIELDS}
            columns["sector"] = _places(self.count_by_row().sum(1), SECTORS)
            columns["row"] = _places(columns["nClusters"], ROWS)
        self._is_stored = "digest" in figures
        if not self._is_stored:
            fmt.check_frame(columns, f"{place}: ")
        self._hit_of_clusters: fmt.Array | None = None
        self._place, self._is_grouped = place, "sector" not in stored
        self._usual_fit: dict[str, fmt.Array] | None = None

    def names(self) -> list[str]:
        """Of the columns that `tpczip decompress` would write."""
        absent = {*fmt.PLACES, *(() if self.columns["tracks/found"].any() else ("tracks/found",))}
        if not len(self.columns["tracks/qPt"]):
            absent |= {*fmt.TRACK_COLUMNS, *fmt.HIT_COLUMNS}
        return [name for name in fmt.CLUSTER_FILE_COLUMNS if name in self.columns and name not in absent]

    def count_by_row(self) -> fmt.Array:
        """The clusters in each sector and row."""
        return self.columns["nClusters"].reshape(SECTORS, ROWS)

    @property
    def is_fitted(self) -> bool:
        return self._usual_fit is not None

    def fit(
        self, drift_speed: float = DRIFT_SPEED, changed: Mapping[str, fmt.Array] | None = None
    ) -> dict[str, fmt.Array]:
        """Of the tracks, with the columns `changed` in place of its own. Its arrays must not be changed."""
        is_usual = drift_speed == DRIFT_SPEED and not changed
        if is_usual and self._usual_fit:
            return self._usual_fit
        fit = refit({**self.columns, **(changed or {})}, self._is_grouped, self.solenoid_bz, drift_speed, self._place)
        if is_usual:
            self._usual_fit = fit
        return fit

    def indices_of(self, selection: Selection) -> fmt.Array | None:
        """Of the clusters in the selection. None if it cuts nothing."""
        if selection.takes_all:
            return None
        sector, time = self.columns["sector"], self.columns["time"]
        parts = (span.start + np.flatnonzero(selection.holds(sector[span], time[span])) for span in slices(len(time)))
        return np.concatenate([np.empty(0, np.intp), *parts])

    def tracks_in(self, selection: Selection) -> fmt.Array:
        """For each track, whether it has a hit in the selection."""
        lengths, clusters = self.columns["tracks/nHits"], self.columns["hits/cluster"]
        touched = np.full(len(lengths), selection.takes_all)
        ends = np.cumsum(lengths, dtype=np.int64)
        for span in () if selection.takes_all else slices(len(clusters)):
            inside = selection.holds(self.columns["sector"][clusters[span]], self.columns["time"][clusters[span]])
            touched[np.searchsorted(ends, span.start + np.flatnonzero(inside), "right")] = True
        return touched

    def hits_of(self, indices: fmt.Array | None) -> fmt.Array:
        """For those clusters, or for all, the index of the hit that gives each its track, or -1."""
        if self._hit_of_clusters is None:
            self._hit_of_clusters = (hit_of_stored_clusters if self._is_stored else hit_of_clusters)(self.columns)
        return self._hit_of_clusters if indices is None else np.asarray(self._hit_of_clusters[indices])

    def table_of(self, indices: fmt.Array | None, names: Iterable[str] = fmt.TABLE_COLUMNS) -> dict[str, fmt.Array]:
        """The columns of a table of those clusters, or of all."""

        def taken(name: str) -> fmt.Array:
            if name == "attached":
                return self.hits_of(indices) >= 0
            if name == "track":
                return track_of_hits(self.columns["tracks/nHits"], self.track_numbers, self.hits_of(indices))
            if indices is not None:
                return np.asarray(self.columns[name][indices])
            spare = self._spares.pop(name, None)
            return self.columns[name].copy() if spare is None else spare

        return {name: taken(name) for name in names}
