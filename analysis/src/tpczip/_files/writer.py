"""Makes a cluster file from arrays."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import h5py
import numpy as np

from .. import _format as fmt
from .._clusters import Clusters
from .._error import Error, errors_at
from .._geometry import ROWS, SECTORS
from .gate import check_target, whole_file
from .hdf5 import encoded, member_names, spelling
from .opening import open_existing, path_of
from .reader import File
from .root import other_than_cluster_file

_HDF5_VERSIONS = ("v110", "v110")
_CHUNK = 1 << 18


class Table(Protocol):
    """Arrays by name: a dict, a pandas DataFrame or Clusters."""

    def keys(self) -> Iterable[Any]: ...
    def __getitem__(self, name: str, /) -> Any: ...


Tabular = Table | fmt.Array
"""Or a record array."""


def write_clusters(
    path: str | os.PathLike[str],
    clusters: Tabular,
    *,
    solenoid_bz: float,
    max_time_bin: int,
    tracks: Tabular | None = None,
    hits: Tabular | None = None,
    frame: str = "tf0",
    physical: bool = False,
    overwrite: bool = False,
    append: bool = False,
) -> None:
    """Writes one frame of clusters, which may come in any order, as an input file for `tpczip compress`.

    `clusters` has sector, row, time, pad, sigmaTime, sigmaPad, qMax and qTot, and may have flags and attachment.
    Any further column is the user's own, and follows its clusters into a compressed file and back.
    Values are as stored; with `physical`, times, pads and widths are in time bins and pads, and all are rounded.
    A `Clusters` always holds stored values, so `physical` does not apply to it.
    `tracks` has qPt and nHits, and may have ok and looper. `hits` has cluster, an index into `clusters`, and may have
    state. An existing file is an error, unless `overwrite` replaces it or `append` adds the frame to it.
    """
    target = Path(path).expanduser()
    if overwrite and append:
        raise Error("overwrite and append exclude each other")
    _check_frame_name(frame)
    with errors_at(str(target)):
        conditions = _conditions(solenoid_bz, max_time_bin)
        columns = _frame_columns(clusters, tracks, hits, physical)
        if target.exists() and not (overwrite or append):
            raise Error(f"{target}: exists; pass overwrite=True to replace it, or append=True to add a frame")
        reads = _files_behind(clusters, tracks, hits)
        with _extended_file(target, frame) if append and target.exists() else _new_file(target, reads) as frames:
            # The group gets its name only when it is whole.
            group = frames.create_group(None)
            group.attrs.update(conditions)
            for name, values in columns.items():
                _write_dataset(group, fmt.dataset_path(name), values)
            frames[frame] = group


def write_scratch_clusters(
    path: Path,
    clusters: Tabular,
    solenoid_bz: float,
    max_time_bin: int,
    tracks: Tabular | None = None,
    hits: Tabular | None = None,
    frame: str = "tf0",
    physical: bool = False,
) -> None:
    """As `write_clusters`, for a new file in a temporary folder, which is worth neither deflating nor syncing."""
    with errors_at("source"):
        _check_frame_name(frame)
        conditions = _conditions(solenoid_bz, max_time_bin)
        columns = _frame_columns(clusters, tracks, hits, physical)
    with errors_at(str(path)), _cluster_file(path) as frames:
        group = frames.create_group(frame)
        group.attrs.update(conditions)
        for name, values in columns.items():
            group.create_dataset(fmt.dataset_path(name), data=values, track_times=False)


def _check_frame_name(frame: str) -> None:
    if frame in ("", ".") or "/" in frame or "\0" in frame:
        raise Error(f"frame: {frame!r} cannot be the name of a frame")


def _frame_columns(
    clusters: Tabular, tracks: Tabular | None, hits: Tabular | None, physical: bool
) -> dict[str, fmt.Array]:
    columns = _cluster_columns(clusters, physical) | _track_columns(tracks, hits)
    _check_indices(columns)
    _group_by_row(columns)
    return columns


def _conditions(solenoid_bz: float, max_time_bin: int) -> dict[str, fmt.Array]:
    field = fmt.exact_cast("solenoid_bz", "", solenoid_bz, "f4").reshape(())
    if not math.isfinite(field):
        raise Error(f"solenoid_bz: {solenoid_bz} is not a finite number")
    last_bin = fmt.exact_cast("max_time_bin", "", max_time_bin, "i4").reshape(())
    if last_bin < 0:
        raise Error(f"max_time_bin: {max_time_bin} is negative; a triggered frame has 0")
    return {"solenoidBz": field, "maxTimeBin": last_bin}


def _checked(what: str, given: dict[str, Any], types: dict[str, str], optional: Iterable[str]) -> dict[str, fmt.Array]:
    """The columns of one table, by their full names, with the format's types and one length."""
    full_names = {name.rpartition("/")[2]: name for name in types}
    if unknown := [name for name in given if name not in full_names]:
        raise Error(f"{what}: {unknown[0]} is not one of {', '.join(full_names)}")
    if missing := [name for name, full in full_names.items() if name not in given and full not in optional]:
        raise Error(f"{what}: lacks {', '.join(missing)}")
    columns: dict[str, fmt.Array] = {}
    for name, full in full_names.items():
        if name in given:
            values = columns[full] = fmt.exact_cast(f"{what}: {name}", name, given[name], types[full])
            expected = (next(iter(columns.values())).size,)
            if values.shape != expected:
                raise Error(f"{what}: {name}: has the shape {values.shape}, expected {expected}")
    return columns


def _as_dict(table: Any) -> dict[str, Any]:
    names = table.keys() if hasattr(table, "keys") else getattr(getattr(table, "dtype", None), "names", None)
    if names is None:
        raise ValueError(f"a {type(table).__name__} without named columns is not a table")
    return {name: table[name] for name in names}


def _files_behind(*tables: Any) -> Iterator[Path]:
    """The files from which the tables read their values only when asked."""
    for table in tables:
        for item in [table, *(table.values() if isinstance(table, dict) else ())]:
            if isinstance(item, h5py.HLObject):
                yield path_of(item)
            elif isinstance(item, np.memmap) and item.filename:
                yield Path(item.filename)


def _cluster_columns(clusters: Tabular, physical: bool) -> dict[str, fmt.Array]:
    given = {name: values for name, values in _as_dict(clusters).items() if name not in fmt.DERIVED}
    own = {name: given.pop(name) for name in list(given) if _is_own(name)}
    if physical and not isinstance(clusters, Clusters):
        for name in given.keys() & {*fmt.UNITS, "qMax", "qTot"}:
            given[name] = np.rint(np.asarray(given[name], float) * fmt.UNITS.get(name, 1))
    for name in sorted(given.keys() & fmt.UNITS.keys()):
        values = np.asarray(given[name])
        if values.dtype.kind == "f" and (fractions := values[np.floor(values) < values]).size:
            raise Error(f"clusters: {name}: {fractions[0]} is not a whole number; for bins and pads pass physical=True")
    columns = _checked("clusters", given, {**fmt.PLACES, **fmt.FIELDS, "attachment": "u4"}, ("flags", "attachment"))
    columns.setdefault("flags", np.zeros(len(columns["time"]), "u1"))
    return columns | {name: _own_values(name, values, len(columns["time"])) for name, values in own.items()}


def _is_own(name: object) -> bool:
    if not isinstance(name, str) or "\0" in name:
        return False
    top, *rest = (path := fmt.dataset_path(name)).split("/")
    return top == "clusters" and not {"", "."} & set(rest) and not fmt.is_column_of_format(path)


def _own_values(name: str, given: Any, count: int) -> fmt.Array:
    values = np.asarray(given)
    if values.shape[:1] != (count,):
        raise Error(f"clusters: {name}: has the shape {values.shape}, expected an entry for each of {count} clusters")
    if values.dtype.kind in "UO" and not h5py.check_vlen_dtype(values.dtype):
        if not all(isinstance(value, str | bytes) for value in values.flat):
            raise Error(f"clusters: {name}: holds objects that are neither numbers nor text")
        return values.astype(h5py.string_dtype())
    if values.dtype.kind in "mM":
        raise Error(f"clusters: {name}: holds {values.dtype}, which HDF5 has no type for")
    return values


def _track_columns(tracks: Tabular | None, hits: Tabular | None) -> dict[str, fmt.Array]:
    if tracks is None and hits is None:
        return {}
    if tracks is None or hits is None:
        raise Error("tracks and hits must be given together")
    columns = _checked("tracks", _as_dict(tracks), fmt.TRACK_COLUMNS, fmt.DEFAULTS)
    columns |= _checked("hits", _as_dict(hits), fmt.HIT_COLUMNS, fmt.DEFAULTS)
    if (total := int(columns["tracks/nHits"].sum(dtype=np.int64))) != len(columns["hits/cluster"]):
        raise Error(f"tracks: nHits: adds up to {total}, but there are {len(columns['hits/cluster'])} hits")
    return columns


def _check_indices(columns: dict[str, fmt.Array]) -> None:
    if "hits/cluster" in columns:
        fmt.check_below("hits: cluster", columns["hits/cluster"], len(columns["time"]))
    if "attachment" in columns:
        words = columns["attachment"]
        owners = words[words != 0] & fmt.WORD_OWNER
        fmt.check_below("clusters: attachment: the owner", owners, len(columns.get("tracks/qPt", ())))


def _group_by_row(columns: dict[str, fmt.Array]) -> None:
    """Replaces sector and row by nClusters. Each row keeps its order, and each hit its cluster."""
    rows = columns.pop("sector").astype("u2") * ROWS + columns.pop("row")
    order = np.argsort(rows, kind="stable")
    for name in columns.keys() - {*fmt.TRACK_COLUMNS, *fmt.HIT_COLUMNS}:
        columns[name] = columns[name][order]
    if "hits/cluster" in columns:
        moved_to = np.empty(len(order), "u4")
        moved_to[order] = np.arange(len(order), dtype="u4")
        columns["hits/cluster"] = moved_to[columns["hits/cluster"]]
    columns["nClusters"] = np.bincount(rows, minlength=SECTORS * ROWS).astype("u4").reshape(SECTORS, ROWS)


def _write_dataset(group: h5py.Group, path: str, values: fmt.Array) -> None:
    chunks = (min(len(values), _CHUNK), *values.shape[1:])
    packing = {"chunks": chunks, "shuffle": True, "compression": "gzip", "compression_opts": 1} if values.size else {}
    group.create_dataset(path, data=values, track_times=False, **packing)


@contextmanager
def _new_file(target: Path, reads: Iterable[Path]) -> Iterator[h5py.Group]:
    with whole_file(target, other_than_cluster_file, reads) as partial, _cluster_file(partial) as frames:
        yield frames


@contextmanager
def _cluster_file(path: Path) -> Iterator[h5py.Group]:
    with h5py.File(path, "w", libver=_HDF5_VERSIONS, locking=False) as file:
        name = fmt.CLUSTER_FORMAT.encode()
        file.attrs.create("format", name, dtype=h5py.string_dtype("utf-8", len(name)))
        file.attrs["version"] = np.uint32(fmt.VERSION)
        yield file.create_group("frames")


@contextmanager
def _extended_file(target: Path, frame: str) -> Iterator[h5py.Group]:
    check_target(target, other_than_cluster_file)
    with File(target) as existing:
        if frame in existing:
            raise Error(f"{target}: already has a frame {frame}")
    with open_existing(target, "r+", libver=_HDF5_VERSIONS) as file:
        name = spelling(member_names(file), "frames")
        yield file.create_group("frames") if name is None else file[encoded(name)]
