"""Reads, makes and damages files with h5py alone."""

from pathlib import Path

import h5py
import numpy as np

FIELDS = ("time", "pad", "sigmaTime", "sigmaPad", "qMax", "qTot", "flags")


def names_in(folder):
    return sorted(path.name for path in Path(folder).glob("*"))


def contents(path, attributes=True):
    """Every dataset below the root, and every attribute, as bytes."""
    found = {}

    def take(name, item):
        if isinstance(item, h5py.Dataset):
            found[name] = (item.dtype.str, item[()].tobytes())
        if attributes:
            found.update({f"{name}@{key}": np.asarray(value).tobytes() for key, value in item.attrs.items()})

    with h5py.File(path) as file:
        file.visititems(take)
    return found


def contents_of_folder(folder):
    return {name: contents(Path(folder, name)) for name in names_in(folder)}


def frame_names(path):
    with h5py.File(path) as file:
        return list(file["frames"])


def table_of(group):
    """A row for each cluster of a group: its sector * 152 + row, and then FIELDS."""
    rows = np.repeat(np.arange(36 * 152), group["nClusters"][()].ravel())
    return np.stack([rows, *(group[field][()] for field in FIELDS)], axis=1)


def clusters(path, frame="tf0"):
    with h5py.File(path) as file:
        return table_of(file[f"frames/{frame}/clusters"])


def in_canonical_order(table):
    return table[np.lexsort(table.T[::-1])]


def write_frame(path, n_clusters, hits_of_tracks=None):
    """Adds the frame tf0, with all clusters in the first row."""
    with h5py.File(path, "a") as file:
        frame = file.create_group("frames/tf0")
        frame.attrs.update(solenoidBz=5.0, maxTimeBin=0)
        frame["clusters/nClusters"] = np.bincount(np.zeros(n_clusters, int), minlength=36 * 152)
        for field in FIELDS:
            frame[f"clusters/{field}"] = np.arange(1, n_clusters + 1)
        if hits_of_tracks is not None:
            frame["tracks/qPt"] = np.ones(len(hits_of_tracks))
            frame["tracks/nHits"] = hits_of_tracks
            frame["hits/cluster"] = np.arange(sum(hits_of_tracks))


def change(path, dataset, index, value):
    with h5py.File(path, "r+") as file:
        file[dataset][index] = value(file[dataset][index])


def flip_bit(path, offset, bit=0):
    with Path(path).open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 1 << bit]))


def damage(path, dataset):
    """Flips a bit in the middle of a dataset's stored values."""
    with h5py.File(path) as file:
        stored = file[dataset].id
        chunk = stored.get_chunk_info(0) if file[dataset].chunks else None
        start, size = (chunk.byte_offset, chunk.size) if chunk else (stored.get_offset(), stored.get_storage_size())
    flip_bit(path, start + size // 2)


def damage_header(path, name):
    """Flips a bit in an object's header."""
    with h5py.File(path) as file:
        address = h5py.h5o.get_info(file[name].id).addr
    flip_bit(path, address + 12)


def missing_frames(path):
    with h5py.File(path) as file:
        return [name.decode() for name in file.attrs.get("missingFrames", [])]
