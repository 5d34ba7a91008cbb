"""What frames and their columns cost."""

from dataclasses import dataclass

from .._error import Error
from .._frame import Frame

RAW_BITS = 96
"""Of a cluster before compression."""


@dataclass(frozen=True)
class FrameSize:
    """From metadata alone. The kinds of cluster are known only in a compressed file."""

    clusters: int
    stored: int
    stored_bytes: int
    kinds: dict[str, int]

    @property
    def bits(self) -> float:
        return 8 * self.stored_bytes / self.stored if self.stored else 0.0


@dataclass(frozen=True)
class ColumnSize:
    """Bits are for each stored cluster of the frame, so that they add up over the columns."""

    name: str
    entries: int
    entropy_bits: float
    stored_bits: float


def frame_size(frame: Frame) -> FrameSize:
    stored, stored_bytes = frame._summary[0], sum(frame._stored_bytes.values())
    if not frame.file.compressed:
        return FrameSize(stored, stored, stored_bytes, {})
    kinds = {kind: frame._figures[f"n{kind.title()}Clusters"] for kind in ("attached", "unattached", "rejected")}
    return FrameSize(sum(kinds.values()), stored, stored_bytes, kinds)


def column_sizes(frame: Frame) -> list[ColumnSize]:
    if not frame.file.compressed:
        raise Error(f"{frame.file.path}: is not a compressed file, so it has no coded columns")
    [figures] = frame.file._report_on("inspect", frame.name)["files"][0]["findings"]["frames"]
    sizes = [
        ColumnSize(name, column["count"], column["entropy_bits_per_cluster"], column["stored_bits_per_cluster"])
        for name, column in figures["columns"].items()
    ]
    overhead = 8 * figures["overhead_bytes"] / max(frame_size(frame).stored, 1)
    return [*sizes, ColumnSize("overhead", 0, 0, overhead)] if overhead else sizes
