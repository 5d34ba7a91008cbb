"""Walks the clusters and hits of a cluster file's frame in slices, so that memory does not grow with it."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np

from .._error import Error
from .._format import DEFAULTS, HIT_REJECTED, PLACES, Array, check_below
from .._geometry import ROWS, SECTORS
from .columns import Columns, slice_bounds


def run_starts(columns: Columns, counts: str, counted: str) -> Array:
    """Where each run of the column `counted` starts, and its length at the end."""
    starts = np.concatenate([[0], np.cumsum(columns[counts], dtype=np.int64)])
    if starts[-1] != (length := columns.length(counted)):
        raise Error(f"{columns.place}: {counts}: adds up to {starts[-1]}, but {counted} has {length} entries")
    return starts


def _run_indices(starts: Array, start: int, stop: int) -> Array:
    """For each entry from `start` to `stop`, the run that it lies in."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.uint32), np.diff(np.clip(starts, start, stop)))


def cluster_slices(
    columns: Columns, names: Iterable[str], sectors: Collection[int] = range(SECTORS)
) -> Iterator[tuple[slice, dict[str, Array]]]:
    """Gives ranges of clusters with their `names`, sector and row. It may skip clusters outside `sectors`."""
    total = columns.length("time")
    grouped = not any(name in columns for name in PLACES)
    stored = [*names] if grouped else [*names, *PLACES]
    for name in stored:
        columns.check_length(name, total)
    spans = [(0, total)]
    if grouped:
        columns.check_length("nClusters", SECTORS * ROWS)
        starts = run_starts(columns, "nClusters", "time")
        if len(sectors) < SECTORS:
            spans = [(int(starts[s * ROWS]), int(starts[(s + 1) * ROWS])) for s in sorted(sectors)]
    for start, stop in (bounds for span in spans for bounds in slice_bounds(*span)):
        values = {name: columns.read(name, start, stop) for name in stored}
        if grouped:
            sector, row = np.divmod(_run_indices(starts, start, stop), ROWS)
            values.update(sector=sector.astype("u1"), row=row.astype("u1"))
        yield slice(start, stop), values


def count_tracks(columns: Columns) -> int:
    return columns.length("tracks/nHits") if "tracks/nHits" in columns else 0


def track_column(columns: Columns, name: str) -> Array:
    """A column of `tracks/`, or its default. Empty in a frame without tracks."""
    count = count_tracks(columns)
    if name not in columns and (name in DEFAULTS or count == 0):
        return np.full(count, DEFAULTS.get(name, 0), "u1")
    columns.check_length(name, count)
    return columns[name]


def _fitted_slices(columns: Columns) -> Iterator[tuple[Array, Array, Array]]:
    """Gives the index, the track and the cluster of each of the `fitted_hits`."""
    if count_tracks(columns) == 0:
        return
    starts = run_starts(columns, "tracks/nHits", "hits/cluster")
    ok = track_column(columns, "tracks/ok") != 0
    for bounds in slice_bounds(0, int(starts[-1])):
        start, stop = map(int, starts[np.searchsorted(starts, bounds)])
        tracks, clusters = _run_indices(starts, start, stop), columns.read("hits/cluster", start, stop)
        check_below(f"{columns.place}: hits/cluster", clusters, columns.length("time"))
        used = ok[tracks]
        if "hits/state" in columns:
            columns.check_length("hits/state", int(starts[-1]))
            used &= (columns.read("hits/state", start, stop) & HIT_REJECTED) == 0
        yield np.arange(start, stop, dtype="i4")[used], tracks[used], clusters[used]


def fitted_hits(columns: Columns) -> Iterator[tuple[Array, Array]]:
    """Gives the track and the cluster of each hit that an `ok` track's fit used, in order and in whole tracks."""
    return ((tracks, clusters) for _, tracks, clusters in _fitted_slices(columns))


def runs_of(tracks: Array) -> tuple[Array, Array, Array]:
    """For the sorted tracks of some hits: each track, its first hit, and its number of hits."""
    starts = np.flatnonzero(np.diff(tracks, prepend=-1))
    return tracks[starts], starts, np.diff(starts, append=len(tracks))


def hit_of_clusters(columns: Columns) -> Array:
    """For each cluster, the index of the first of the `fitted_hits` that names it, or -1."""
    first = np.full(columns.length("time"), -1, "i4")
    for hits, _, clusters in _fitted_slices(columns):
        free = first[clusters] < 0
        hits, clusters = hits[free], clusters[free]
        first[clusters] = hits
        # NumPy does not say which of several values for one entry stays. This call does, but is slow.
        contested = hits < first[clusters]
        np.minimum.at(first, clusters[contested], hits[contested])
    return first


def track_of_hits(columns: Columns, hits: Array) -> Array:
    """The hit -1 has the track -1."""
    tracks = np.full(len(hits), -1, "i4")
    ends = np.cumsum(track_column(columns, "tracks/nHits"), dtype="i4")
    tracks[hits >= 0] = np.searchsorted(ends, hits[hits >= 0], "right")
    return tracks


def count_by_row(columns: Columns) -> Array:
    """The clusters in each sector and row."""
    counts = np.zeros(SECTORS * ROWS, np.int64)
    for _, values in cluster_slices(columns, []):
        counts += np.bincount(values["sector"].astype("u2") * ROWS + values["row"], minlength=len(counts))
    return counts.reshape(SECTORS, ROWS)
