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
from .._clusters import Clusters, Origin
from .._error import Error, errors_at, warn, within
from .._executable import run_on_frame
from .._geometry import DRIFT_SPEED, SECTORS, sector_list, start_time
from .._measures.dedx import truncated_means
from .._measures.time_fit import TimeFit, fit_times
from .._printing import as_html, as_text, counted
from .._tracks import Tracks
from .attributes import attributes, number, text, texts, whole_number
from .checksum import CHECKSUM, check_carried
from .columns import Columns
from .consistency import check_frame
from .ctf import import_ctf
from .describing import file_rows, frame_rows, frame_summary
from .hdf5 import find, find_group, member
from .opening import is_root_file, open_existing
from .own_columns import OwnColumn, own_columns
from .root import check_version, format_of, frame_names, frames_group
from .slices import cluster_slices, hit_of_clusters, track_column, track_of_hits

_CONDITIONS = ("solenoidBz", "maxTimeBin")
_COUNTS = ("nInputClusters", "nAttachedClusters", "nUnattachedClusters", "nRejectedClusters", "nTracks")
_TEXTS = ("encoding", "sortOrder", "rejection")


def open(
    path: str | os.PathLike[str],
    *,
    fill_unwritten: bool = False,
    dictionary: str | os.PathLike[str] | None = None,
    solenoid_bz: float | None = None,
    max_time_bin: int | None = None,
    o2_variant: str | None = None,
    accept_inexact: bool = False,
) -> "File":
    """Opens a cluster file, a compressed file or a CTF file for reading.

    With `fill_unwritten`, entries that were never written read as their column's fill value, and are no error.
    With `accept_inexact`, a frame of O2's gives its clusters even if some of them decode to wrong positions.
    The other keywords are for CTF files alone, and say what `tpczip import` would need to be told.
    """
    return File(
        path,
        fill_unwritten=fill_unwritten,
        accept_inexact=accept_inexact,
        dictionary=dictionary,
        solenoid_bz=solenoid_bz,
        max_time_bin=max_time_bin,
        o2_variant=o2_variant,
    )


def _with_input_attributes(group: h5py.Group, own: dict[str, Any]) -> dict[str, Any]:
    with within("inputAttributes"):
        carried = attributes(find(group, "inputAttributes"))
    return own | {name: value for name, value in carried.items() if name not in own}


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

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        fill_unwritten: bool = False,
        accept_inexact: bool = False,
        **ctf_options: Any,
    ) -> None:
        self._fill_unwritten = fill_unwritten
        self.path = Path(path).expanduser().absolute()
        self._hdf5_path = self.path
        self._accepts_inexact = accept_inexact
        self._removers: list[Callable[[], object]] = []
        self._checked: set[str] = set()
        with errors_at(str(self.path)), ExitStack() as on_failure:
            self._root = on_failure.enter_context(self._open_root(ctf_options, on_failure))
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
        return as_text(self._title(), file_rows(self) if self._root else [])

    def _repr_html_(self) -> str:
        return as_html(self._title(), file_rows(self) if self._root else [])

    def close(self) -> None:
        """Also removes the temporary files of its frames."""
        self._root.close()
        while self._removers:
            self._removers.pop()()

    def _title(self) -> str:
        return f"tpczip.File {str(self.path)!r}: {counted(len(self), 'frame')}{'' if self._root else ', closed'}"

    def _open_root(self, ctf_options: dict[str, Any], on_failure: ExitStack) -> h5py.File:
        try:
            root = open_existing(self.path)
        except OSError:
            if not is_root_file(self.path):
                raise
        else:
            on_failure.callback(root.close)
            if given := [name for name, value in ctf_options.items() if value is not None]:
                raise ValueError(f"{given[0]}: is for CTF files alone")
            return root
        folder = tempfile.mkdtemp(prefix="tpczip-")
        on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
        self._hdf5_path = Path(folder, "archive.h5")
        import_ctf(self.path, self._hdf5_path, **ctf_options)
        root = open_existing(self._hdf5_path)
        self._removers.append(weakref.finalize(self, _discard, root, folder))
        return root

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
        self._fills = file._fill_unwritten and not file.compressed
        self._is_checked = isinstance(file, _DerivedFile)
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
        return f"<{self._title()}>"

    def _repr_html_(self) -> str:
        return as_html(self._title(), frame_rows(self))

    @property
    def columns(self) -> Columns:
        """The frame's datasets as NumPy arrays by name, read when asked for."""
        if self.file.compressed:
            return Columns(self._place, fmt.CODED_COLUMNS, self._coded_dataset, self._open_group, self._fills)
        return Columns(self._place, self._types, self._dataset, self._open_group, self._fills)

    @property
    def triggers(self) -> fmt.Array:
        """The triggers that a CTF file gave the frame, with the fields orbit, crossing and type. Empty if none."""
        layout = list(fmt.TRIGGER_COLUMNS.items())
        with errors_at(f"{self._place}: extra/triggers"):
            extra = find(self._open_group(), "extra")
            group = find_group(extra, "triggers") if isinstance(extra, h5py.Group) else None
        if group is None:
            return np.empty(0, layout)
        place = f"{self._place}: extra/triggers"
        columns = Columns(place, fmt.TRIGGER_COLUMNS, partial(find, group), self._open_group, self._fills)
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
        decoded = self.decoded()
        values = self._selection(sectors, time_from, time_to, with_index=bool(decoded._own_columns))
        indices = values.pop("index", np.empty(0, "i4"))
        hits = values.pop("hit")
        values["track"] = track_of_hits(decoded.columns, hits)
        for name, column in decoded._own_columns.items():
            with errors_at(f"{self._place}: {name}"):
                values[name] = column.take(indices, self._fills)
        return Clusters._of_frame(values, hits, decoded._origin)

    def tracks(self, drift_speed: float = DRIFT_SPEED) -> Tracks:
        """The stored tracks, or all of a cluster file. `drift_speed` is in cm a time bin."""
        decoded = self.decoded()
        columns, fit = decoded.columns, decoded._time_fit
        t0 = start_time(fit.at_beam_line, drift_speed)
        q_pt = track_column(columns, "tracks/qPt").astype("f4")
        return Tracks(
            {
                "qPt": q_pt,
                "p": np.hypot(1, fit.slope * drift_speed) / np.where(q_pt == 0, np.nan, np.abs(q_pt, dtype=float)),
                "nHits": track_column(columns, "tracks/nHits").astype("u4"),
                "dEdx": truncated_means(columns, columns["qTot"]) if len(q_pt) else np.empty(0),
                "t0": t0,
                "found": track_column(columns, "tracks/found") != 0,
            }
        )

    def _selection(
        self, sectors: int | Iterable[int] | None, time_from: float, time_to: float, with_index: bool = False
    ) -> dict[str, fmt.Array]:
        """The columns of `clusters`, with each one's hit in place of its track. It needs no fit of the tracks."""
        chosen = sector_list(range(SECTORS) if sectors is None else sectors)
        wanted = np.array([sector in chosen for sector in range(SECTORS)])
        decoded = self.decoded()
        hits = decoded._hit_of_clusters
        types = {**fmt.PLACES, **fmt.FIELDS, "attached": "?", "hit": "i4", **({"index": "i4"} if with_index else {})}
        parts = {name: [np.empty(0, dtype)] for name, dtype in types.items()}
        for span, values in cluster_slices(decoded.columns, fmt.FIELDS, chosen):
            values.update(attached=hits[span] >= 0, hit=hits[span])
            if with_index:
                values["index"] = np.arange(span.start, span.stop, dtype="i4")
            time = values["time"] / fmt.UNITS["time"]
            keep = wanted[values["sector"]] & (time >= time_from) & (time < time_to)
            for name, part in parts.items():
                part.append(values[name][keep])
        return {name: np.concatenate(parts.pop(name)) for name in list(parts)}

    def _title(self) -> str:
        return f"tpczip.Frame {self.name!r} of {str(self.file.path)!r}: {frame_summary(self)}"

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

    def _checked_columns(self) -> Columns:
        """The first time, it checks the frame as the executable would."""
        columns = self.columns
        if not self._is_checked:
            check_frame(columns)
            self._is_checked = True
        return columns

    @cached_property
    def _hit_of_clusters(self) -> fmt.Array:
        return hit_of_clusters(self._checked_columns())

    @cached_property
    def _own_columns(self) -> dict[str, OwnColumn]:
        count = self.columns.length("time")
        with errors_at(self._place):
            return own_columns(find_group(self._open_group(), "clusters"), count)

    @cached_property
    def _origin(self) -> Origin:
        columns = self._checked_columns()
        tracks = {name: track_column(columns, f"tracks/{name}") for name in ("qPt", "looper", "found")}
        return Origin(self.header["solenoidBz"], self.header["maxTimeBin"], tracks, self._time_fit.at_beam_line)

    @cached_property
    def _time_fit(self) -> TimeFit:
        return fit_times(self._checked_columns(), self.header["solenoidBz"])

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
        return self._derive(
            "decompress", decompression={"with_tracks": True}, o2={"accept_inexact": self.file._accepts_inexact}
        )

    @cached_property
    def _repacked(self) -> "Frame":
        return self._derive("repack")

    def _derive(self, task: str, **keys: Any) -> "Frame":
        with errors_at("temporary folder"):
            folder = tempfile.mkdtemp(prefix="tpczip-")
        output = Path(folder, "frame.h5")
        try:
            storage = {"encoding": "columns", "deflate_level": 0}
            run_on_frame(task, self.file._hdf5_path, self.name, output=output, storage=storage, **keys)
            derived = _DerivedFile(output)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        self.file._removers.append(weakref.finalize(derived, _discard, derived._root, folder))
        return derived[self.name]
