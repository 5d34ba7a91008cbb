"""A straight fit of each track's time against its arc length."""

from dataclasses import dataclass

import numpy as np

from .._format import UNITS, Array
from .._geometry import ROW_X, global_xy, side_of
from .._hits import FrameColumns, fitted_hits, runs_of

_CURVATURE = -0.000299792458
"""Anticlockwise in 1/cm, for a qPt of 1 c/GeV in a field of 1 kG."""
_STRAIGHT = 1e-9
"""Stands in for a curvature of 0, by which one cannot divide."""
_FEWEST_HITS = 3
_LEAST_SPREAD = 0.1
"""Of the arc lengths, in cm. Hits in one spot give no slope."""


@dataclass(frozen=True)
class TimeFit:
    """For each track; NaN where there is no answer."""

    at_beam_line: Array
    """The time bin, where the track's circle is nearest to the beam line."""
    slope: Array
    """In time bins a cm."""


def fit_times(columns: FrameColumns, solenoid_bz: float) -> TimeFit:
    count = len(columns["tracks/qPt"])
    fit = TimeFit(np.full(count, np.nan), np.full(count, np.nan))
    # Whatever has no answer becomes NaN on its way.
    with np.errstate(all="ignore"):
        curvatures = _CURVATURE * solenoid_bz * columns["tracks/qPt"].astype(float)
        curvatures[np.abs(curvatures) < _STRAIGHT] = _STRAIGHT
        for tracks, clusters in fitted_hits(columns):
            same_side = _on_first_side(tracks, side_of(columns["sector"][clusters]))
            present, _, lengths = runs_of(tracks[same_side])
            hits = {name: columns[name][clusters[same_side]] for name in ("sector", "row", "time", "pad")}
            fit.at_beam_line[present], fit.slope[present] = _fit_tracks(hits, lengths, curvatures[present])
    return fit


def _on_first_side(tracks: Array, sides: Array) -> Array:
    """Beyond the central electrode time runs the other way. A track's inner end is its last hit."""
    _, starts, lengths = runs_of(tracks)
    return np.asarray(sides == np.repeat(sides[starts + lengths - 1], lengths))


def _arc_lengths(points: Array, curvatures: Array) -> Array:
    """To where a circle, which leaves 0 along the real axis, is nearest to each point."""
    return np.asarray(np.arctan2(curvatures * points.real, 1 - curvatures * points.imag) / curvatures)


def _fit_tracks(hits: dict[str, Array], lengths: Array, curvatures: Array) -> tuple[Array, Array]:
    """Each track's circle has the curvature of its qPt, and goes through its two ends."""
    x, y = global_xy(hits["sector"], hits["row"], hits["pad"] / UNITS["pad"])
    points = x + 1j * y
    outer = np.cumsum(lengths) - lengths
    inner = points[outer + lengths - 1]
    chords = points[outer] - inner
    to_local = np.exp(-1j * (np.angle(chords) - np.arcsin(curvatures * np.abs(chords) / 2)))
    local = (points - np.repeat(inner, lengths)) * np.repeat(to_local, lengths)
    arcs, times = _arc_lengths(local, np.repeat(curvatures, lengths)), hits["time"] / UNITS["time"]

    def mean(values: Array) -> Array:
        return np.asarray(np.add.reduceat(values, outer) / lengths)

    mean_arc, mean_time = mean(arcs), mean(times)
    arcs -= np.repeat(mean_arc, lengths)
    variance = mean(arcs * arcs)
    slope = mean(arcs * (times - np.repeat(mean_time, lengths))) / variance
    slope[(lengths < _FEWEST_HITS) | (variance < _LEAST_SPREAD**2)] = np.nan

    beam = -inner * to_local
    miss = np.abs(np.abs(1j - curvatures * beam) - 1) / np.abs(curvatures)
    at_beam_line = mean_time + slope * (_arc_lengths(beam, curvatures) - mean_arc)
    # A circle that never leaves the pad rows inwards did not come from the beam line.
    return np.where(miss < ROW_X[0], at_beam_line, np.nan), slope
