"""O2's buffers and its golden answers, with NumPy alone."""

import hashlib
import json
import shutil
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
from ans_decoder import COLUMNS
from files import FIELDS, attributes_of
from program import SHARED

CTF = SHARED / "ctf"
MODEL_IDS = {"standard": 2, "angles-2026": 3, "no-clamps": 4}


def answers(name):
    """A JSON file of the shared folder, or nothing where that is absent."""
    return json.loads((SHARED / name).read_text()) if SHARED.is_dir() else {}


def sample(name, folder="."):
    """Gives the path of a copy of a sample CTF file in the folder. xz leaves long runs of zeros as holes."""
    Path(folder).mkdir(exist_ok=True)
    copy, packed = Path(folder, name), CTF / f"{name}.xz"
    if not packed.exists():
        return shutil.copyfile(CTF / name, copy)
    with copy.open("wb") as unpacked:
        subprocess.run(["xz", "-dc", packed], stdout=unpacked, check=True)
    return copy


def sha256(values):
    return hashlib.sha256(values.tobytes()).hexdigest()


def columns_of(path, frame="tf0"):
    with h5py.File(path) as file:
        return {name: file[f"frames/{frame}/{name}"][()] for name in COLUMNS}


def column_hashes(path, frame="tf0"):
    return {name: sha256(values) for name, values in columns_of(path, frame).items()}


def header_and_labels(path, frame="tf0"):
    return attributes_of(path, f"frames/{frame}") | attributes_of(path, f"frames/{frame}/inputAttributes")


def flat_cluster_hash(path):
    """Of a cluster file's frame as O2's flat cluster buffer."""
    with h5py.File(path) as file:
        group = file["frames/tf0/clusters"]
        counts = group["nClusters"][()].astype("<u4")
        time, pad, sigma_time, sigma_pad, q_max, q_tot, flags = (group[field][()].astype("<u4") for field in FIELDS)
    words = np.stack([time | flags << 24, pad | sigma_time << 16 | sigma_pad << 24, q_max | q_tot << 16], axis=1)
    return sha256(np.append(counts, words))


def write_compressed_buffer(path, columns, header):
    lengths = [len(columns[name]) for name in ("qPtA", "qTotA", "qTotU", "padResA", "nSliceRowClusters")]
    counters = struct.pack("<6Ifi", *lengths, header["nCompressionModes"], header["solenoidBz"], header["maxTimeBin"])
    parts = [columns[name].tobytes() for name in COLUMNS]
    offsets = np.cumsum([232, *map(len, parts)])
    Path(path).write_bytes(b"".join([counters, struct.pack("<25Q", *offsets, 0), *parts]))
