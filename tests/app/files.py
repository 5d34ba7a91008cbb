"""Reads files with h5py alone."""

import lzma
from pathlib import Path

import h5py
import numpy as np

FIELDS = ("time", "pad", "sigmaTime", "sigmaPad", "qMax", "qTot", "flags")
N = 3000  # The clusters in each frame of a.h5.


def names_in(folder):
    return sorted(path.name for path in Path(folder).glob("*"))


def same_bytes(path, other):
    return Path(path).read_bytes() == Path(other).read_bytes()


def unpacked(path, folder="."):
    """Unpacks a file in xz into the folder, and gives its new path."""
    plain = Path(folder, path.stem)
    plain.write_bytes(lzma.decompress(path.read_bytes()))
    return plain


def read(path, dataset):
    with h5py.File(path) as file:
        return file[dataset][()]


def attributes_of(path, group="frames/tf0"):
    with h5py.File(path) as file:
        return dict(file[group].attrs)


def contents(path, attributes=True):
    """Every dataset below the root, and every attribute, as bytes."""
    found = {}

    def take(name, item):
        if isinstance(item, h5py.Dataset):
            found[name] = (item.dtype.str, np.asarray(item[()]).tobytes())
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


def has_the_clusters_of(decoded, original, frame="tf0"):
    return np.array_equal(clusters(decoded, frame), in_canonical_order(clusters(original, frame)))


def missing_frames(path):
    return [name.decode() for name in attributes_of(path, "/").get("missingFrames", [])]
