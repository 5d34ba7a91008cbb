"""What files and frames print. It comes from their metadata alone."""

from typing import TYPE_CHECKING

from .._error import Error
from .._printing import GAP, Rows, shown_indices
from .slices import count_tracks

if TYPE_CHECKING:
    from .reader import File, Frame

_HEADS = ("clusters", "tracks", "solenoidBz", "maxTimeBin")


def _figures(frame: "Frame") -> list[float]:
    header = frame.header
    if frame.file.compressed:
        counts = [header["nAttachedClusters"] + header["nUnattachedClusters"], header["nTracks"]]
    else:
        counts = [frame.columns.length("time"), count_tracks(frame.columns)]
    return [*counts, header["solenoidBz"], header["maxTimeBin"]]


def _frame_row(file: "File", name: str) -> list[object]:
    try:
        return [name, *_figures(file[name])]
    except Error:
        return [name, *["?"] * len(_HEADS)]  # Asking for the frame gives the cause.


def file_rows(file: "File") -> Rows:
    names = list(file)
    rows = ([GAP] * (1 + len(_HEADS)) if i is None else _frame_row(file, names[i]) for i in shown_indices(len(names)))
    return [["frame", *_HEADS], *rows]


def frame_summary(frame: "Frame") -> str:
    try:
        return "{} clusters, {} tracks, solenoidBz {:g}, maxTimeBin {}".format(*_figures(frame))
    except Error:
        return "cannot be read"


def frame_rows(frame: "Frame") -> Rows:
    return [["attribute", "value"], *(frame.settings | frame.header).items()]
