"""Files and their frames."""

import math
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .. import _format as fmt
from .._clusters import Clusters
from .._error import Error, errors_at, warn, within
from .._executable import run_on_frame
from .._geometry import SECTORS, sector_list
from .attributes import attributes, number, text, texts, whole_number
from .checksum import CHECKSUM, check_carried
from .columns import Columns
from .consistency import check_frame
from .hdf5 import find, find_group, member
from .opening import is_root_file, open_existing
from .root import check_version, format_of, frame_names, frames_group
from .slices import attached_mask, cluster_slices

_CONDITIONS = ("solenoidBz", "maxTimeBin")
_COUNTS = ("nInputClusters", "nAttachedClusters", "nUnattachedClusters", "nRejectedClusters", "nTracks")
_TEXTS = ("encoding", "sortOrder", "rejection")


def open(path: str | os.PathLike[str]) -> "File":
    """Opens a cluster file or a compressed file for reading."""
    return File(path)


def _with_input_attributes(group: h5py.Group, own: dict[str, Any]) -> dict[str, Any]:
    with within("inputAttributes"):
        carried = attributes(find(group, "inputAttributes"))
    return own | {name: value for name, value in carried.items() if name not in own}


def _open_hdf5(path: Path) -> h5py.File:
    try:
        return open_existing(path)
    except OSError:
        if not is_root_file(path):
            raise
    raise Error(f"{path}: is a ROOT file; convert a CTF file with `tpczip import FILE -o FILE.h5`, and open that")


def _conditions(own: dict[str, Any]) -> dict[str, float]:
    field = number(own, "solenoidBz")
    if not abs(field) <= float(np.finfo("f4").max):
        raise ValueError(f"solenoidBz: {field} is not a finite number, or too large for a 32-bit float")
    return {"solenoidBz": field, "maxTimeBin": whole_number(own, "maxTimeBin", -(2**31), 2**31 - 1)}


def _discard(root: h5py.File, folder: str) -> None:
    root.close()
    shutil.rmtree(folder, ignore_errors=True)


class File(Mapping[str, "Frame"]):
    """The frames of a file by name, in natural order: tf2 comes before tf10."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self._removers: list[Callable[[], object]] = []
        self._checked: set[str] = set()
        with errors_at(str(self.path)), ExitStack() as on_failure:
            self._root = on_failure.enter_context(_open_hdf5(self.path))
            own = attributes(self._root, ("format", "version"))
            check_version(own)
            self._frames = frames_group(self._root, own)
            self._names = dict.fromkeys(frame_names(self._frames))
            self.compressed = format_of(own, self._frames, self._names) == fmt.COMPRESSED_FORMAT
            if self.compressed:
                check_carried(self._root, own.pop(CHECKSUM, None))
            is_ours = any(writer.startswith("tpczip ") for writer in texts(own.get("writerVersion")))
            self.missing_frames = texts(own.get("missingFrames") if is_ours else None)
            self.attributes = _with_input_attributes(self._root, own)
            self._warn_if_salvaged()
            on_failure.pop_all()

    def __getitem__(self, name: str) -> "Frame":
        if name not in self:
            raise KeyError(name)
        if not self._root:
            raise Error(f"{self.path}: is closed")
        with errors_at(f"{self.path}: {name}"):
            return Frame(self, name, member(self._frames, name))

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

    def _warn_if_salvaged(self) -> None:
        if self.missing_frames:
            warn(f"{self.path}: was salvaged, and lacks these frames: {', '.join(self.missing_frames)}")


class _DerivedFile(File):
    """What the executable made of one frame."""

    def _warn_if_salvaged(self) -> None:
        """The user has heard it for the file that this came from."""


class Frame:
    """One time frame. It keeps what the executable makes for it in temporary files, which go when it does."""

    def __init__(self, file: File, name: str, group: h5py.Group) -> None:
        self.file = file
        self.name = name
        self._group = group
        self._place = f"{file.path}: {name}"
        self._mask: fmt.Array | None = None
        own = attributes(group, _CONDITIONS)
        own |= _conditions(own)
        if file.compressed:
            checksum = own.pop(CHECKSUM, None)
            if name not in file._checked:
                check_carried(group, checksum)
                file._checked.add(name)
            own |= {key: text(own, key) for key in _TEXTS if key in own}
        # The input's attribute of this name would be of an earlier round.
        self._capped = own.get("nCappedValues", 0)
        self.header = _with_input_attributes(group, own)
        self.settings = {key: self.header.pop(key) for key in fmt.SETTINGS if key in self.header}
        if self.settings.get("rejection") == "unknown":
            self.settings = {key: value if key == "nCompressionModes" else None for key, value in self.settings.items()}
        if file.compressed:
            counts = (*_COUNTS, *fmt.STRAYS.values()) if self._o2_variant else _COUNTS
            self.header |= {key: whole_number(own, key) for key in counts}

    def __repr__(self) -> str:
        return f"<tpczip.Frame {self.name!r} of {str(self.file.path)!r}>"

    @property
    def columns(self) -> Columns:
        """The frame's datasets as NumPy arrays by name, read when asked for."""
        if self.file.compressed:
            return Columns(self._place, fmt.CODED_COLUMNS, self._coded_dataset, self._open_group)
        return Columns(self._place, self._types, self._dataset, self._open_group)

    @property
    def triggers(self) -> fmt.Array:
        """The triggers that a CTF file gave the frame, with the fields orbit, crossing and type. Empty if none."""
        layout = list(fmt.TRIGGER_COLUMNS.items())
        with errors_at(f"{self._place}: extra/triggers"):
            extra = find(self._open_group(), "extra")
            group = find_group(extra, "triggers") if isinstance(extra, h5py.Group) else None
        if group is None:
            return np.empty(0, layout)
        columns = Columns(f"{self._place}: extra/triggers", fmt.TRIGGER_COLUMNS, partial(find, group), self._open_group)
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
        columns = decoded.columns
        attached = decoded._attached(columns)
        parts = {name: [np.empty(0, t)] for name, t in {**fmt.PLACES, **fmt.FIELDS, "attached": "?"}.items()}
        for span, values in cluster_slices(columns, fmt.FIELDS, chosen):
            values["attached"] = attached[span]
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
        if not self.file._root:
            raise Error(f"{self.file.path}: is closed")
        return self._group

    def _stored_bytes(self) -> int:
        """Of the datasets that the format names."""
        with errors_at(self._place):
            paths = [*fmt.CODED_COLUMNS, "ans"] if self.file.compressed else map(fmt.dataset_path, self.columns)
            found = (find(self._open_group(), path) for path in paths)
            return sum(dataset.id.get_storage_size() for dataset in found if isinstance(dataset, h5py.Dataset))

    def _attached(self, columns: Columns) -> fmt.Array:
        """The first time, it also checks the frame as the executable would."""
        if self._mask is None:
            if not isinstance(self.file, _DerivedFile):
                check_frame(columns)
            self._mask = attached_mask(columns)
        return self._mask

    @cached_property
    def _types(self) -> dict[str, str]:
        """Of the columns that this frame of a cluster file has."""
        types = {}
        for name, dtype in fmt.CLUSTER_FILE_COLUMNS.items():
            with errors_at(f"{self._place}: {name}"):
                if self._dataset(name) is not None:
                    types[name] = dtype
        return types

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
            derived = _DerivedFile(output)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        self.file._removers.append(weakref.finalize(derived, _discard, derived._root, folder))
        return derived[self.name]
