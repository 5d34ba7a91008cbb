"""Files and their frames."""

import math
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .. import _format as fmt
from .._clusters import Clusters
from .._error import Error, errors_at
from .._executable import run_on_frame
from .._geometry import SECTORS, sector_list
from .columns import Columns
from .hdf5 import attributes, find, open_existing
from .slices import attached_mask, cluster_slices

_CONDITIONS = ("solenoidBz", "maxTimeBin")
_COUNTS = ("nInputClusters", "nAttachedClusters", "nUnattachedClusters", "nRejectedClusters", "nTracks")
_ROOT_MAGIC = b"root"


def open(path: str | os.PathLike[str]) -> "File":
    """Opens a cluster file or a compressed file for reading."""
    return File(path)


def _natural_order(name: str) -> tuple[list[bytes], bytes]:
    raw = name.encode("utf-8", "surrogateescape")
    return [part.zfill(256) if part.isdigit() else part for part in re.findall(rb"\d+|\D", raw)], raw


def _with_input_attributes(group: h5py.Group, known: Iterable[str]) -> dict[str, Any]:
    own = attributes(group, known)
    return own | {name: value for name, value in attributes(find(group, "inputAttributes")).items() if name not in own}


def _open_hdf5(path: Path) -> h5py.File:
    try:
        return open_existing(path)
    except OSError:
        with path.open("rb") as file:
            if file.read(len(_ROOT_MAGIC)) != _ROOT_MAGIC:
                raise
    raise Error(f"{path}: is a ROOT file; convert a CTF file with `tpczip import FILE -o FILE.h5`, and open that")


def _discard(root: h5py.File, folder: str) -> None:
    root.close()
    shutil.rmtree(folder, ignore_errors=True)


class File(Mapping[str, "Frame"]):
    """The frames of a file by name, in natural order: tf2 comes before tf10."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self._removers: list[Callable[[], object]] = []
        with errors_at(str(self.path)):
            self._root = _open_hdf5(self.path)
            self.attributes = _with_input_attributes(self._root, ("format", "version"))
            self.compressed = self._check_format() == fmt.COMPRESSED_FORMAT
            self._frames = find(self._root, "frames")
            if not isinstance(self._frames, h5py.Group):
                raise Error(f"{self.path}: has no group frames, so it is not a tpczip file")
            self._names = dict.fromkeys(sorted(self._frames, key=_natural_order))

    def __getitem__(self, name: str) -> "Frame":
        if name not in self:
            raise KeyError(name)
        if not self._root:
            raise Error(f"{self.path}: is closed")
        with errors_at(f"{self.path}: {name}"):
            return Frame(self, name, self._frames[name])

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __enter__(self) -> "File":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tpczip.File {str(self.path)!r}: {len(self)} frames>"

    def close(self) -> None:
        """Also removes the temporary files of its frames."""
        self._root.close()
        while self._removers:
            self._removers.pop()()

    def _check_format(self) -> str:
        name = str(self.attributes.get("format", fmt.CLUSTER_FORMAT))
        if name not in (fmt.CLUSTER_FORMAT, fmt.COMPRESSED_FORMAT):
            raise Error(f"{self.path}: format: {name} is not one of tpczip's")
        if (version := self.attributes.get("version", fmt.VERSION)) > fmt.VERSION:
            raise Error(f"{self.path}: version: {version} is too new for this release")
        return name


class Frame:
    """One time frame. It keeps what the executable makes for it in temporary files, which go when it does."""

    def __init__(self, file: File, name: str, group: h5py.Group) -> None:
        self.file = file
        self.name = name
        self._group = group
        self._place = f"{file.path}: {name}"
        self.header = _with_input_attributes(group, _CONDITIONS)
        self.settings = {key: self.header.pop(key) for key in fmt.SETTINGS if key in self.header}
        if self.settings.get("rejection") == "unknown":
            self.settings = {key: value if key == "nCompressionModes" else None for key, value in self.settings.items()}
        counts = (*_COUNTS, *fmt.STRAYS.values()) if self._o2_variant else _COUNTS
        for key in _CONDITIONS + counts if file.compressed else _CONDITIONS:
            if not isinstance(self.header.get(key), int | float):
                raise Error(f"{self._place}: {key}: is missing or not a number")

    def __repr__(self) -> str:
        return f"<tpczip.Frame {self.name!r} of {str(self.file.path)!r}>"

    @property
    def columns(self) -> Columns:
        """The frame's datasets as NumPy arrays by name, read when asked for."""
        if self.file.compressed:
            return Columns(self._place, fmt.CODED_COLUMNS, self._coded_dataset)
        with errors_at(self._place):
            types = {name: t for name, t in fmt.CLUSTER_FILE_COLUMNS.items() if self._dataset(name) is not None}
        return Columns(self._place, types, self._dataset)

    @property
    def triggers(self) -> fmt.Array:
        """The triggers that a CTF file gave the frame, with the fields orbit, crossing and type. Empty if none."""
        layout = list(fmt.TRIGGER_COLUMNS.items())
        with errors_at(self._place):
            group = find(self._open_group(), "extra/triggers")
        if group is None:
            return np.empty(0, layout)
        columns = Columns(f"{self._place}: extra/triggers", fmt.TRIGGER_COLUMNS, partial(find, group))
        triggers = np.empty(columns.length("orbit"), layout)
        for name in columns:
            columns.check_length(name, len(triggers))
            triggers[name] = columns[name]
        return triggers

    def decoded(self) -> "Frame":
        """This frame as one of a cluster file, with its stored tracks. The decoder checks the digest."""
        self._open_group()
        return self._decoded if self.file.compressed else self

    def clusters(
        self, sectors: int | Iterable[int] | None = None, time_from: float = 0, time_to: float = math.inf
    ) -> Clusters:
        """The clusters of `sectors`, or of all, with `time_from` <= time < `time_to` in time bins."""
        chosen = sector_list(range(SECTORS) if sectors is None else sectors)
        wanted = np.array([sector in chosen for sector in range(SECTORS)])
        decoded = self.decoded()
        parts = {name: [np.empty(0, t)] for name, t in {**fmt.PLACES, **fmt.FIELDS, "attached": "?"}.items()}
        for span, values in cluster_slices(decoded.columns, fmt.FIELDS, chosen):
            values["attached"] = decoded._attached[span]
            time = values["time"] / fmt.UNITS["time"]
            keep = wanted[values["sector"]] & (time >= time_from) & (time < time_to)
            for name, part in parts.items():
                part.append(values[name][keep])
        return Clusters({name: np.concatenate(parts.pop(name)) for name in list(parts)})

    @property
    def _o2_variant(self) -> str | None:
        """None unless the frame is coded with O2's track model."""
        model = self.header.get("trackModel")
        return fmt.O2_MODELS.get(model) if self.file.compressed and isinstance(model, int) else None

    def _dataset(self, column: str) -> h5py.Dataset:
        return find(self._open_group(), fmt.dataset_path(column))

    def _coded_dataset(self, column: str) -> h5py.Dataset:
        self._open_group()
        holder = self if self.header.get("encoding") == "columns" else self._repacked
        return find(holder._open_group(), column)

    def _open_group(self) -> h5py.Group:
        if not self._group:
            raise Error(f"{self.file.path}: is closed")
        return self._group

    def _stored_bytes(self) -> int:
        """Of the datasets that the format names."""
        with errors_at(self._place):
            paths = [*fmt.CODED_COLUMNS, "ans"] if self.file.compressed else map(fmt.dataset_path, self.columns)
            found = (find(self._open_group(), path) for path in paths)
            return sum(dataset.id.get_storage_size() for dataset in found if isinstance(dataset, h5py.Dataset))

    @cached_property
    def _attached(self) -> fmt.Array:
        return attached_mask(self.columns)

    @cached_property
    def _decoded(self) -> "Frame":
        return self._derive("decompress", decompression={"with_tracks": True})

    @cached_property
    def _repacked(self) -> "Frame":
        return self._derive("repack")

    def _derive(self, task: str, **keys: Any) -> "Frame":
        with errors_at("temporary folder"):
            folder = tempfile.mkdtemp(prefix="tpczip-")
        output = Path(folder, "frame.h5")
        try:
            storage = {"encoding": "columns", "deflate_level": 0}
            run_on_frame(task, self.file.path, self.name, output=output, storage=storage, **keys)
            derived = File(output)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        self.file._removers.append(weakref.finalize(derived, _discard, derived._root, folder))
        return derived[self.name]
