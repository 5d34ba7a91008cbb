"""What rejection and truncation took from a frame."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from .._decoded import Decoded
from .._error import Error
from .._format import FIELDS, HIT_REJECTED, PLACES, WORD_GOOD_LEG, WORD_HIGH_INCLINATION, WORD_OWNER, Array
from .._frame import Frame
from .._hits import FrameColumns, fitted_hits, slices
from .._tracks import Tracks

_TRUNCATED = {
    "qTot": ("bitsCharge", 1 << 16, 25599),
    "qMax": ("bitsCharge", 1 << 16, 1023),
    "sigmaPad": ("bitsWidth", 1 << 8, 255),
    "sigmaTime": ("bitsWidth", 1 << 8, 255),
}
"""For each field: its setting, its number of values, and its cap."""


class _Fate(IntEnum):
    """Where several causes apply, the first counts."""

    LOOPER = 0
    LOW_MOMENTUM = 1
    SECONDARY_LEG = 2
    HIGH_INCLINATION = 3
    NO_TRACK = 4
    KEPT = 5


@dataclass(frozen=True)
class Change:
    """Values before and after truncation. Each pair stands for `counts` clusters or tracks."""

    before: Array
    after: Array
    counts: Array

    @property
    def relative(self) -> Array:
        """(after - before) / before, and 0 for a value of 0, which never changes."""
        return np.asarray((self.after - self.before) / np.where(self.before > 0, self.before, 1))

    @property
    def bias(self) -> float:
        """The mean of `relative`."""
        return self._mean(self.relative)

    @property
    def spread(self) -> float:
        """The standard deviation of `relative`."""
        return float(np.sqrt(self._mean((self.relative - self.bias) ** 2)))

    def _mean(self, values: Array) -> float:
        return float((values * self.counts).sum() / max(self.counts.sum(), 1))


@dataclass(frozen=True)
class Loss:
    """What `measure_loss` found."""

    clusters: int
    """In the original."""
    rejected: dict[str, int]
    """By cause: looper, low momentum, secondary leg, high inclination, no track."""
    truncation: dict[str, Change]
    """Of the stored clusters' qTot, qMax, sigmaPad and sigmaTime."""
    track_charge: dict[str, Change]
    """Of each track's truncated mean of qTot and of qMax."""
    tracks: dict[str, Tracks] = field(default_factory=dict)
    """The original's tracks "before", and "after" with the dEdx and meanQTot of their stored, truncated hits."""


def measure_loss(frame: Frame, original: Frame) -> Loss:
    """Compares a compressed frame with the frame of the same name that it was made from."""
    if not frame.file.compressed:
        raise Error(f"{frame.file.path}: is not a compressed file, so it has no loss to measure")
    if original.file.compressed:
        raise Error(f"{original.file.path}: is a compressed file, but the original must be a cluster file")
    if original.name != frame.name:
        raise Error(f"{original.file.path}: {original.name}: is not the original of {frame.name}, whose name differs")
    # This proves that the decoded clusters are the original's under the rules, so the rules can stand in for them.
    if not frame.file._is_from_o2:
        frame.file._report_on("verify", frame.name, against=original.file)
    elif not np.array_equal(_sorted_records(frame), _sorted_records(original)):
        raise Error(f"{original.file.path}: {original.name}: has other clusters than {frame.file.path}")

    decoded = original._decoded()
    columns = decoded.columns
    fates = _fates(frame, columns)
    by_fate = {fate: int(np.count_nonzero(fates == fate)) for fate in _Fate if fate != _Fate.KEPT}
    kept = fates == _Fate.KEPT
    tables = {name: _truncation_table(frame, name) for name in _TRUNCATED}
    fits = {name: _fits_with(decoded, name, kept, tables[name]) for name in ("qTot", "qMax")}
    before = original.tracks()
    after = Tracks(before | {name: fits["qTot"][1][name] for name in ("dEdx", "meanQTot")})
    return Loss(
        clusters=len(fates),
        rejected={fate.name.lower().replace("_", " "): count for fate, count in by_fate.items()},
        truncation={name: _cluster_change(columns, name, kept, table) for name, table in tables.items()},
        track_charge={name: _track_change(*pair, ~before["found"]) for name, pair in fits.items()},
        tracks={"before": before, "after": after},
    )


def _sorted_records(frame: Frame) -> Array:
    """O2's settings are unknown, so an original can only have the same clusters."""
    columns = np.stack([frame._decoded().columns[name] for name in (*PLACES, *FIELDS)])
    return np.asarray(columns[:, np.lexsort(columns)])


def _owner_fates(frame: Frame, columns: FrameColumns) -> Array:
    strength = abs(np.float32(frame.header["solenoidBz"]))
    scale = np.float32(1) if strength <= np.float32(0.1) else strength / np.float32(5.00668)
    with np.errstate(over="ignore", invalid="ignore"):
        slow = np.abs(columns["tracks/qPt"] * scale) > np.float32(frame.settings["rejectQPtB5"])
    looper = columns["tracks/looper"] != 0
    return np.select([looper, slow], [_Fate.LOOPER, _Fate.LOW_MOMENTUM], _Fate.KEPT).astype("u1")


def _fates(frame: Frame, columns: FrameColumns) -> Array:
    rejection = frame.settings.get("rejection")
    if rejection not in ("A", "B"):
        return np.full(len(columns["time"]), _Fate.KEPT, "u1")
    by_owner = _owner_fates(frame, columns)
    fates = np.full(len(columns["time"]), _Fate.NO_TRACK, "u1")
    if "attachment" in columns:
        for span in slices(len(fates)):
            claimed = columns["attachment"][span] != 0
            words = columns["attachment"][span][claimed]
            flaws = [(words & WORD_GOOD_LEG) == 0, (words & WORD_HIGH_INCLINATION) != 0]
            by_word = np.select(flaws, [_Fate.SECONDARY_LEG, _Fate.HIGH_INCLINATION], _Fate.KEPT)
            fates[span][claimed] = np.minimum(by_owner[words & WORD_OWNER], by_word)
    else:
        of_tracker = columns["tracks/found"] == 0
        for tracks, hits in fitted_hits(columns):
            tracks, hits = tracks[of_tracker[tracks]], hits[of_tracker[tracks]]
            clusters, first = np.unique(hits, return_index=True)
            free = fates[clusters] == _Fate.NO_TRACK
            fates[clusters[free]] = by_owner[tracks[first[free]]]
    if rejection == "A":
        fates[fates == _Fate.NO_TRACK] = _Fate.KEPT
    return fates


def _truncation_table(frame: Frame, name: str) -> Array:
    """What each value of a field becomes."""
    setting, size, cap = _TRUNCATED[name]
    values = np.arange(size)
    bits = frame.settings.get(setting)
    if not frame.settings.get("nCompressionModes", 0) & 1 or not isinstance(bits, int) or bits <= 0:
        return values
    dropped = np.maximum(np.frexp(values)[1] - bits, 0)
    rounded = (values + (1 << dropped >> 1)) >> dropped << dropped
    return np.where(dropped > 0, np.minimum(rounded, cap), values)


def _cluster_change(columns: FrameColumns, name: str, kept: Array, table: Array) -> Change:
    counts = np.zeros(len(table), np.int64)
    for span in slices(len(kept)):
        counts += np.bincount(columns[name][span][kept[span]], minlength=len(table))
    present = np.flatnonzero(counts)
    return Change(present, table[present], counts[present])


def _fits_with(decoded: Decoded, name: str, kept: Array, table: Array) -> tuple[FrameColumns, FrameColumns]:
    """Of each track's stored hits with the charge `name` as their qTot, before and after truncation."""
    columns = decoded.columns
    states = np.where(kept[columns["hits/cluster"]], columns["hits/state"], np.uint8(HIT_REJECTED))
    before = decoded.fit(changed={"hits/state": states, "qTot": columns[name]})
    return before, decoded.fit(changed={"hits/state": states, "qTot": table.astype("u2")[columns[name]]})


def _track_change(before: FrameColumns, after: FrameColumns, counted: Array) -> Change:
    known = counted & ~np.isnan(before["meanQTot"])
    return Change(before["meanQTot"][known], after["meanQTot"][known], np.ones(np.count_nonzero(known), np.int64))
