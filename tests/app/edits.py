"""Makes, changes and damages files with h5py alone."""

import shutil
from pathlib import Path

import h5py
import numpy as np
from files import FIELDS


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


def edit(path, changes):
    """Sets each "dataset" or "object@attribute" to a value, or to what a function makes of the file. None deletes."""
    with h5py.File(path, "r+") as file:
        for place, value in changes.items():
            owner, _, name = place.rpartition("@")
            holder = file[owner].attrs if owner else file
            value = value(file) if callable(value) else value
            if value is None or name in holder:
                del holder[name]
            if value is not None:
                holder[name] = value


def copies(source, changes, folder="in"):
    """A copy for each change, which is a function of its path or a table for `edit`. Gives their paths."""
    Path(folder).mkdir(exist_ok=True)
    paths = []
    for index, how in enumerate(changes):
        paths.append(path := shutil.copyfile(source, f"{folder}/{index}{Path(source).suffix}"))
        how(path) if callable(how) else edit(path, how)
    return paths


def change(path, dataset, index, value):
    with h5py.File(path, "r+") as file:
        file[dataset][index] = value(file[dataset][index])


def increment(path, dataset):
    """Changes the first value through HDF5, so that the dataset's own checksum still holds."""
    change(path, dataset, 0, lambda value: value + 1)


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
