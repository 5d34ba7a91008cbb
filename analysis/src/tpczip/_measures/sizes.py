"""What frames and their columns cost."""

import json
from dataclasses import dataclass

from .._error import Error, errors_at
from .._executable import run_on_frame
from .._files.reader import Frame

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
    if not frame.file.compressed:
        count = frame.columns.length("time")
        return FrameSize(count, count, frame._stored_bytes(), {})
    kinds = {kind: int(frame.header[f"n{kind.title()}Clusters"]) for kind in ("attached", "unattached", "rejected")}
    return FrameSize(sum(kinds.values()), kinds["attached"] + kinds["unattached"], frame._stored_bytes(), kinds)


def column_sizes(frame: Frame) -> list[ColumnSize]:
    if not frame.file.compressed:
        raise Error(f"{frame.file.path}: is not a compressed file, so it has no coded columns")
    printed = run_on_frame("inspect", frame.file._hdf5_path, frame.name, json=True)
    with errors_at(f"{frame.file.path}: the output of tpczip inspect"):
        [figures] = json.loads(printed)["frames"]
        sizes = [
            ColumnSize(name, column["count"], column["entropy_bits_per_cluster"], column["stored_bits_per_cluster"])
            for name, column in figures["columns"].items()
        ]
        overhead = 8 * figures["overhead_bytes"] / max(frame_size(frame).stored, 1)
    return [*sizes, ColumnSize("overhead", 0, 0, overhead)] if overhead else sizes
