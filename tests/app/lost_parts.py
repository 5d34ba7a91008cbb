"""Looks for all of a cluster file in its decompressed copy, with h5py alone."""

import math
from pathlib import Path

import h5py
import numpy as np


def plain(value):
    """As lists and bytes, so that a NaN equals itself and a string's storage does not count."""
    if isinstance(value, h5py.Empty):
        return None
    if isinstance(value, h5py.Reference):
        return bool(value)
    if isinstance(value, (str, bytes)):
        return value.encode() if isinstance(value, str) else bytes(value)
    value = np.asarray(value)
    if value.dtype.names:
        return [(name, plain(value[name])) for name in value.dtype.names]
    if value.dtype.kind in "OS":
        return value.shape, [plain(entry) for entry in value.flat]
    return value.shape, value.dtype.str, h5py.check_enum_dtype(value.dtype), value.tobytes()


def own_fill_value(dataset):
    is_own = dataset.id.get_create_plist().fill_value_defined() == h5py.h5d.FILL_VALUE_USER_DEFINED
    return plain(dataset.fillvalue) if is_own else None


def lost_notes(item, copy, conditions=()):
    for name, value in item.attrs.items():
        if item.name == "/" and (name == "version" or name.startswith("source")):
            continue  # These describe the file, and not its data.
        if name in conditions:
            is_kept = float(value) in (float(copy.attrs[name]), float(str(copy.attrs[name])))
        else:
            places = [place for place in (name, f"previous.{name}") if place in copy.attrs]
            is_kept = plain(value) in [plain(copy.attrs[place]) for place in places]
        if not is_kept:
            yield f"{item.name}@{name}"
    if isinstance(item, h5py.Group) and item.id.get_comment(b".") != copy.id.get_comment(b"."):
        yield f"{item.name}: comment"


def cluster_table(group, names):
    if "sector" in group:
        places = group["sector"][()].astype(int) * 152 + group["row"][()].astype(int)
    else:
        places = np.repeat(np.arange(36 * 152), group["nClusters"][()].astype(int).ravel())
    return sorted(zip(places.tolist(), *(group[name][()].tolist() for name in names)))


def lost_clusters(group, copy, seen):
    yield from lost_notes(group, copy)
    length = group["time"].shape
    columns = [name for name in group if getattr(group.get(name), "shape", None) == length and name in copy]
    placement = [name for name in ("sector", "row", "nClusters") if name in group]
    if cluster_table(group, columns) != cluster_table(copy, columns):
        yield group.name
    for name in group:
        if name in columns + placement:
            yield from lost_notes(group[name], copy[name if name in columns else "nClusters"])
        elif name != "attachment":
            yield from lost_member(group, copy, name, seen)


def lost_member(group, copies, name, seen):
    path = f"{group.name.rstrip('/')}/{name}"
    link, new_link = group.get(name, getlink=True), copies.get(name, getlink=True)
    is_in_frame = path.startswith("/frames/") and path.count("/") == 3
    if is_in_frame and name in ("tracks", "hits"):
        return
    if type(link) is not type(new_link):
        yield path
    elif not isinstance(link, h5py.HardLink):
        if repr(link) != repr(new_link) or (group.get(name) is None) != (copies.get(name) is None):
            yield path
    elif is_in_frame and name == "clusters":
        yield from lost_clusters(group[name], copies[name], seen)
    else:
        is_frame = path.startswith("/frames/") and path.count("/") == 2
        yield from lost_objects(group[name], copies[name], seen, ("solenoidBz", "maxTimeBin") if is_frame else ())


def lost_objects(item, copy, seen, conditions=()):
    if (item.id, copy.id) in seen:
        return
    seen.add((item.id, copy.id))
    if type(item) is not type(copy) or getattr(item, "dtype", None) != getattr(copy, "dtype", None):
        yield item.name
        return
    yield from lost_notes(item, copy, conditions)
    if isinstance(item, h5py.Group):
        for name in item:
            yield from lost_member(item, copy, name, seen)
    elif isinstance(item, h5py.Dataset):
        has_values = item.shape is not None and math.prod(item.shape) != 0
        if (
            item.shape != copy.shape
            or (has_values and plain(item[()]) != plain(copy[()]))
            or own_fill_value(item) != own_fill_value(copy)
        ):
            yield item.name


def lost_parts(original, decompressed):
    """Names what the second lacks, but for the order of the clusters and the tracker's words. It may write to both."""
    content = Path(original).read_bytes()
    # HDF5 gives the fill value of a string only from a file that it may write to.
    with h5py.File(original, "r+") as file, h5py.File(decompressed, "r+") as copy:
        lost = list(lost_objects(file["/"], copy["/"], set()))
        start = file.userblock_size
    # The superblock, of version 0 or a later one, says where HDF5's part ends.
    at = start + (40 if content[start + 8] == 0 else 28)
    end = int.from_bytes(content[at : at + 8], "little")
    return lost + ["bytes outside HDF5"] * any(content[:start] + content[end:])
