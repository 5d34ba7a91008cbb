"""Walks the hits of a frame in slices, so that the temporary arrays do not grow with it."""

from collections.abc import Iterator, Mapping

import numpy as np

from ._format import HIT_REJECTED, Array

FrameColumns = Mapping[str, Array]
"""All columns that a cluster file can have, with their defaults where it lacks them. Only attachment may be absent."""

SLICE = 1 << 20


def slices(count: int) -> Iterator[slice]:
    return (slice(first, min(first + SLICE, count)) for first in range(0, count, SLICE))


def _fitted_slices(columns: FrameColumns) -> Iterator[tuple[Array, Array, Array]]:
    """Gives the index, the track and the cluster of each of the `fitted_hits`."""
    lengths = columns["tracks/nHits"]
    starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    for span in slices(int(starts[-1])):
        first, last = np.searchsorted(starts, [span.start, span.stop]).tolist()
        hits = slice(starts[first], starts[last])
        tracks = np.repeat(np.arange(first, last, dtype="u4"), lengths[first:last])
        used = (columns["tracks/ok"][tracks] != 0) & (columns["hits/state"][hits] & HIT_REJECTED == 0)
        yield np.arange(hits.start, hits.stop, dtype="i4")[used], tracks[used], columns["hits/cluster"][hits][used]


def fitted_hits(columns: FrameColumns) -> Iterator[tuple[Array, Array]]:
    """Gives the track and the cluster of each hit that an `ok` track's fit used, in order and in whole tracks."""
    return ((tracks, clusters) for _, tracks, clusters in _fitted_slices(columns))


def hit_of_clusters(columns: FrameColumns) -> Array:
    """For each cluster, the index of the first of the `fitted_hits` that names it, or -1."""
    first = np.full(len(columns["time"]), -1, "i4")
    for hits, _, clusters in _fitted_slices(columns):
        free = first[clusters] < 0
        hits, clusters = hits[free], clusters[free]
        first[clusters] = hits
        # NumPy does not say which of several values for one entry stays. This call does, but is slow.
        contested = hits < first[clusters]
        np.minimum.at(first, clusters[contested], hits[contested])
    return first


def hit_of_stored_clusters(columns: FrameColumns) -> Array:
    """The same for a compressed frame, whose hits are all fitted, and share no cluster."""
    first, clusters = np.full(len(columns["time"]), -1, "i4"), columns["hits/cluster"]
    for span in slices(len(clusters)):
        first[clusters[span].astype(np.intp)] = np.arange(span.start, span.stop, dtype="i4")
    return first


def track_of_hits(lengths: Array, numbers: Array, hits: Array) -> Array:
    """For tracks with these lengths and numbers. The hit -1 has the track -1."""
    return np.asarray(np.repeat(np.append(numbers, np.int32(-1)), np.append(lengths, np.uint32(1)))[hits])
