"""A frame's clusters and tracks in memory."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from . import _format as fmt
from ._geometry import DRIFT_SPEED, ROWS, SECTORS
from ._hits import hit_of_clusters, slices, track_of_hits
from ._parcel import Parcel
from ._refit import refit

_ROW_OF_COUNT = np.tile(np.arange(ROWS, dtype="u1"), SECTORS)


class Decoded:
    """Its columns are never changed, and never handed out."""

    def __init__(self, reply: Parcel, figures: Mapping[str, Any], stored: Mapping[str, fmt.Array], place: str) -> None:
        """`stored` reads the columns that a cluster file has. A compressed file has none."""

        def received(name: str) -> fmt.Array:
            return reply.values_at(reply.body["columns"][name], fmt.CLUSTER_FILE_COLUMNS[name])

        self.solenoid_bz: float = figures["solenoidBz"]
        self.columns = columns = {name: received(name) for name in reply.body["columns"]}
        if not len(columns["attachment"]):
            del columns["attachment"]
        tracks = len(columns["tracks/qPt"])
        columns["tracks/found"] = (np.arange(tracks) >= tracks - figures.get("nFoundTracks", 0)).view("u1")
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
            columns["sector"] = np.repeat(np.arange(SECTORS, dtype="u1"), self.count_by_row().sum(1, np.intp))
            columns["row"] = np.repeat(_ROW_OF_COUNT, columns["nClusters"])
        if "digest" not in figures:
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

    def indices_of(self, sectors: Collection[int] | None, time_from: float, time_to: float) -> fmt.Array | None:
        """Of the clusters that are in those sectors and time bins. None if nothing is cut."""
        if sectors is None and time_from <= 0 and time_to == math.inf:
            return None
        wanted = np.array([sectors is None or sector in sectors for sector in range(SECTORS)])
        parts = [np.empty(0, np.intp)]
        for span in slices(len(self.columns["time"])):
            time = self.columns["time"][span] / fmt.UNITS["time"]
            keep = wanted[self.columns["sector"][span]] & (time >= time_from) & (time < time_to)
            parts.append(span.start + np.flatnonzero(keep))
        return np.concatenate(parts)

    def table_of(self, indices: fmt.Array | None) -> tuple[dict[str, fmt.Array], fmt.Array]:
        """The columns of a table of those clusters, or of all, and the hit of each."""

        def taken(name: str) -> fmt.Array:
            if indices is not None:
                return np.asarray(self.columns[name][indices])
            spare = self._spares.pop(name, None)
            return self.columns[name].copy() if spare is None else spare

        if self._hit_of_clusters is None:
            self._hit_of_clusters = hit_of_clusters(self.columns)
        hits = self._hit_of_clusters if indices is None else self._hit_of_clusters[indices]
        values = {name: taken(name) for name in (*fmt.PLACES, *fmt.FIELDS)}
        return values | {"attached": hits >= 0, "track": track_of_hits(self.columns, hits)}, hits
