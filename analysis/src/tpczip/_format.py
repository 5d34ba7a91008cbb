"""The names, types and limits of the file formats."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._error import Error
from ._geometry import ROWS, SECTORS

Array = NDArray[Any]

FIELDS = {"time": "u4", "pad": "u2", "sigmaTime": "u1", "sigmaPad": "u1", "qMax": "u2", "qTot": "u2", "flags": "u1"}
PLACES = {"sector": "u1", "row": "u1"}
TRACK_COLUMNS = {
    "tracks/qPt": "f4",
    "tracks/ok": "u1",
    "tracks/looper": "u1",
    "tracks/nHits": "u4",
    "tracks/found": "u1",
}
HIT_COLUMNS = {"hits/cluster": "u4", "hits/state": "u1"}
CLUSTER_FILE_COLUMNS = {"nClusters": "u4", **PLACES, **FIELDS, "attachment": "u4", **TRACK_COLUMNS, **HIT_COLUMNS}
DEFAULTS = {"flags": 0, "tracks/ok": 1, "tracks/looper": 0, "hits/state": 0}
TABLE_COLUMNS = (*PLACES, *FIELDS, "attached", "track")
DERIVED = ("x", "y", "z", "attached", "track")
"""What tables of clusters have, and files do not."""

UNITS = {"time": 64, "pad": 64, "sigmaTime": 32, "sigmaPad": 32}
"""Stored steps in a time bin or a pad."""

CODED_COLUMNS = {
    **{"qTotA": "u2", "qMaxA": "u2", "flagsA": "u1", "sigmaPadA": "u1", "sigmaTimeA": "u1"},
    **{"rowDiffA": "u1", "sliceLegDiffA": "u1", "padResA": "u2", "timeResA": "u4"},
    **{"qPtA": "u1", "rowA": "u1", "sliceA": "u1", "timeA": "u4", "padA": "u2", "nTrackClusters": "u2"},
    **{"qTotU": "u2", "qMaxU": "u2", "flagsU": "u1", "sigmaPadU": "u1", "sigmaTimeU": "u1"},
    **{"padDiffU": "u2", "timeDiffU": "u4", "nSliceRowClusters": "u4"},
}
SETTINGS = ("nCompressionModes", "sortOrder", "rejection", "rejectQPtB5", "bitsCharge", "bitsWidth")
O2_MODELS = {2: "standard", 3: "angles-2026", 4: "no-clamps"}
"""The variants of O2's track model, by `trackModel`."""
STRAYS = {"lost": "nLostClusters", "clamped": "nClampedClusters"}
"""What O2's model may do to an attached cluster, and the attribute that counts it."""
WITNESSES = {"attached, of width 0": "nWitnesses", "of those off centre": "nOffCentre"}
TRIGGER_COLUMNS = {"orbit": "u4", "crossing": "u2", "type": "u1"}

TIME_LIMIT = 1 << 24

WORD_OWNER = 0x03FFFFFF
WORD_HIGH_INCLINATION = 0x04000000
WORD_GOOD_LEG = 0x10000000
HIT_REJECTED = 0x60


def dataset_path(column: str) -> str:
    """Where a column of a cluster file lies below its frame."""
    return column if "/" in column else f"clusters/{column}"


def is_column_of_format(path: str) -> bool:
    """In any letter case."""
    return path.lower() in (dataset_path(name).lower() for name in CLUSTER_FILE_COLUMNS)


def name_in_table(path: str) -> str:
    """Of a user's own column. It keeps its prefix where the rest is a path itself, or a name that tables use."""
    name = path.removeprefix("clusters/")
    return path if "/" in name or name in DERIVED else name


def _check_below(place: str, values: Array, limit: int) -> None:
    if values.size and int(values.max()) >= limit:
        raise Error(f"{place}: has the value {values.max()}, which is not below {limit}")


def check_frame(columns: Mapping[str, Array], place: str) -> None:
    """Raises an Error for a value that the package would use as an index, and that is out of range."""
    limits = {"time": TIME_LIMIT, "sector": SECTORS, "row": ROWS, "hits/cluster": len(columns["time"])}
    for name in limits.keys() & columns.keys():
        _check_below(place + dataset_path(name), columns[name], limits[name])
    if "attachment" in columns:
        owners = columns["attachment"][columns["attachment"] != 0] & WORD_OWNER
        _check_below(f"{place}clusters/attachment: the owner", owners, len(columns.get("tracks/qPt", ())))
    total, hits = int(np.sum(columns.get("tracks/nHits", 0), dtype=np.int64)), len(columns.get("hits/cluster", ()))
    if total != hits:
        raise Error(f"{place}tracks/nHits: adds up to {total}, but there are {hits} hits")


def group_by_row(columns: dict[str, Array]) -> None:
    """Replaces sector and row by nClusters. Each row keeps its order, and each hit its cluster."""
    rows = columns.pop("sector").astype("u2") * ROWS + columns.pop("row")
    order = np.argsort(rows, kind="stable")
    for name in columns.keys() - {*TRACK_COLUMNS, *HIT_COLUMNS}:
        columns[name] = columns[name][order]
    if "hits/cluster" in columns:
        moved_to = np.empty(len(order), "u4")
        moved_to[order] = np.arange(len(order), dtype="u4")
        columns["hits/cluster"] = moved_to[columns["hits/cluster"]]
    columns["nClusters"] = np.bincount(rows, minlength=SECTORS * ROWS).astype("u4")


def exact_cast(place: str, given: ArrayLike, dtype: str) -> Array:
    """`given` as `dtype`, or an Error if that would change a whole number."""
    values = np.asarray(given)
    if values.dtype.kind not in "biuf":
        raise Error(f"{place}: holds {values.dtype} and not numbers")
    with np.errstate(invalid="ignore", over="ignore"):
        cast = values.astype(dtype, copy=False)
    if cast is not values and cast.dtype.kind != "f" and (changed := cast != values).any():
        bounds = np.iinfo(cast.dtype)
        raise Error(f"{place}: {values[changed].flat[0]} is not a whole number from {bounds.min} to {bounds.max}")
    return cast
