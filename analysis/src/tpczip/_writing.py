"""Makes a cluster file from arrays."""

import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from . import _format as fmt
from ._child import ask, check_not_behind, connection, resolve
from ._clusters import Clusters
from ._error import Error, errors_at
from ._parcel import Parcel
from ._table import by_position, columns_of


def write_clusters(
    path: str | os.PathLike[str],
    clusters: Any,
    *,
    solenoid_bz: float,
    max_time_bin: int,
    tracks: Any = None,
    hits: Any = None,
    frame: str = "tf0",
    physical: bool = False,
    overwrite: bool = False,
    append: bool = False,
) -> None:
    """Writes one frame of clusters, which may come in any order, as an input file for `tpczip compress`.

    `clusters` is a table with sector, row, time, pad, sigmaTime, sigmaPad, qMax and qTot, and maybe flags and
    attachment. Any further column is the user's own, and follows its clusters into a compressed file and back.
    Values are as stored; with `physical`, times, pads and widths are in time bins and pads, and all are rounded.
    A `Clusters` always holds stored values, so `physical` does not apply to it.
    `tracks` has qPt and nHits, and may have ok and looper. `hits` has cluster, an index into `clusters`, and may have
    state. An existing file is an error, unless `overwrite` replaces it or `append` adds the frame to it.
    """
    if overwrite and append:
        raise Error("overwrite and append exclude each other")
    target = resolve(path)
    with errors_at(str(target)):
        request = _request(clusters, solenoid_bz, max_time_bin, tracks, hits, frame, physical)
        for source in _files_behind(clusters, tracks, hits) if overwrite else ():
            check_not_behind(target, source)
        exists = target.exists()
    request.body.update(path=os.fsencode(target), overwrites=bool(overwrite), appends=bool(append and exists))
    if (exists and not (overwrite or append)) or ask(request, target).body["keptExisting"]:
        raise Error(f"{target}: exists; pass overwrite=True to replace it, or append=True to add a frame")


def write_to_memory(descriptor: int, *arguments: Any, **keywords: Any) -> None:
    """As `write_clusters`, into a file that has no name."""
    connection.renew()
    with errors_at("source"):
        request = _request(*arguments, **keywords)
        request.body["memory"] = len(request.descriptors)
        request.descriptors.append(os.dup(descriptor))
    ask(request, "arrays")


def _request(
    clusters: Any,
    solenoid_bz: float,
    max_time_bin: int,
    tracks: Any = None,
    hits: Any = None,
    frame: str = "tf0",
    physical: bool = False,
) -> Parcel:
    if frame in ("", ".") or "/" in frame or "\0" in frame:
        raise Error(f"frame: {frame!r} cannot be the name of a frame")
    request = Parcel(call="write", frame=os.fsencode(frame), **_conditions(solenoid_bz, max_time_bin))
    columns = _cluster_columns(clusters, physical) | _track_columns(tracks, hits)
    fmt.check_frame(columns, "")
    fmt.group_by_row(columns)
    request.body.update(columns={}, arrays=[])
    for name, values in columns.items():
        if name in fmt.CLUSTER_FILE_COLUMNS and name != "tracks/found":
            request.body["columns"][name] = request.add_values(values)
        else:
            with errors_at(f"clusters: {name}"):
                request.body["arrays"].append(request.add_array(fmt.dataset_path(name), values))
    return request


def _conditions(solenoid_bz: float, max_time_bin: int) -> dict[str, Any]:
    field = fmt.exact_cast("solenoid_bz", by_position("solenoid_bz", solenoid_bz), "f4").item()
    if not math.isfinite(field):
        raise Error(f"solenoid_bz: {solenoid_bz} is not a finite number")
    if (last_bin := fmt.exact_cast("max_time_bin", by_position("max_time_bin", max_time_bin), "i4").item()) < 0:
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
            values = columns[full] = fmt.exact_cast(f"{what}: {name}", given[name], types[full])
            if values.shape != (expected := (next(iter(columns.values())).size,)):
                raise Error(f"{what}: {name}: has the shape {values.shape}, expected {expected}")
        elif full in fmt.DEFAULTS:
            columns[full] = np.full(len(next(iter(columns.values()))), fmt.DEFAULTS[full], types[full])
    return columns


def _files_behind(*tables: Any) -> Iterator[Path]:
    """The files from which the tables read their values only when asked, by a memory map or by h5py."""
    for table in tables:
        for item in [table, *(table.values() if isinstance(table, dict) else ())]:
            if isinstance(name := getattr(getattr(item, "file", item), "filename", None), str | os.PathLike):
                yield Path(name).absolute()


def _cluster_columns(clusters: Any, physical: bool) -> dict[str, fmt.Array]:
    given = columns_of("clusters", clusters, ignored=fmt.DERIVED)
    own = {name: given.pop(name) for name in list(given) if _is_own(name)}
    if physical and not isinstance(clusters, Clusters):
        for name in given.keys() & {*fmt.UNITS, "qMax", "qTot"}:
            given[name] = np.rint(np.asarray(given[name], float) * fmt.UNITS.get(name, 1))
    for name in sorted(given.keys() & fmt.UNITS.keys()):
        values = given[name]
        if values.dtype.kind == "f" and (fractions := values[np.floor(values) < values]).size:
            raise Error(f"clusters: {name}: {fractions[0]} is not a whole number; for bins and pads pass physical=True")
    columns = _checked("clusters", given, {**fmt.PLACES, **fmt.FIELDS, "attachment": "u4"}, ("flags", "attachment"))
    for name, values in own.items():
        if values.shape[:1] != (count := len(columns["time"]),):
            raise Error(
                f"clusters: {name}: has the shape {values.shape}, expected an entry for each of {count} clusters"
            )
    return columns | own


def _is_own(name: object) -> bool:
    if not isinstance(name, str) or "\0" in name:
        return False
    top, *rest = (path := fmt.dataset_path(name)).split("/")
    return top == "clusters" and not {"", "."} & set(rest) and not fmt.is_column_of_format(path)


def _track_columns(tracks: Any, hits: Any) -> dict[str, fmt.Array]:
    if tracks is None and hits is None:
        return {}
    if tracks is None or hits is None:
        raise Error("tracks and hits must be given together")
    columns = _checked("tracks", columns_of("tracks", tracks), fmt.TRACK_COLUMNS, (*fmt.DEFAULTS, "tracks/found"))
    columns |= _checked("hits", columns_of("hits", hits), fmt.HIT_COLUMNS, fmt.DEFAULTS)
    if not len(columns["tracks/qPt"]):
        columns.pop("tracks/found", None)  # A frame without tracks has no group for it.
    return columns
