"""One time frame of a file."""

import copy
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _format as fmt
from ._child import for_user
from ._clusters import Clusters, Origin
from ._decoded import Decoded
from ._error import errors_at, warn
from ._geometry import DRIFT_SPEED
from ._parcel import Parcel
from ._printing import as_html
from ._selection import Selection
from ._tracks import Tracks

if TYPE_CHECKING:
    from ._file import File

_CONDITIONS = ("solenoidbz", "maxtimebin")


def attributes_in(reply: Parcel) -> dict[str, Any]:
    """Single values become Python's own numbers and strings."""
    values = {name: a.item() if a.size == 1 else a for name, a in reply.arrays_at(reply.body["attributes"]).items()}
    values.pop("carriedChecksum", None)
    return {name: v.decode(errors="surrogateescape") if isinstance(v, bytes) else v for name, v in values.items()}


class Columns(Mapping[str, fmt.Array]):
    """One-dimensional arrays of the format's types, by name. Each is read when it is asked for."""

    def __init__(self, names: Iterable[str], read: Callable[[str], fmt.Array]) -> None:
        self._names = list(names)
        self._read = read

    def __getitem__(self, name: str) -> fmt.Array:
        if name not in self:
            raise KeyError(name)
        return self._read(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<columns {', '.join(self)}>"


class Frame:
    """One time frame. It is decoded when that is first needed, and keeps the result as long as it lives."""

    def __init__(self, file: "File", name: str) -> None:
        self.file = file
        self.name = name
        reply = self._ask("metadata")
        self._is_coded = file.compressed
        self._figures: dict[str, Any] = reply.body["figures"]
        self._stored_bytes: dict[str, int] = reply.body["storedBytes"]
        self._has_own_columns: bool = reply.body["hasOwnColumns"]
        # The figures have these two in their proper spelling and type.
        self._attributes = {key: value for key, value in attributes_in(reply).items() if key.lower() not in _CONDITIONS}
        self.settings = {key: self._attributes.pop(key) for key in fmt.SETTINGS if key in self._attributes}
        if "nCompressionModes" in self._figures:
            self.settings["nCompressionModes"] = self._figures["nCompressionModes"]
        if self.settings.get("rejection") == "unknown" or (file._is_from_o2 and file.compressed):
            unknown = fmt.SETTINGS if file.compressed else self.settings
            self.settings |= {key: None for key in unknown if key != "nCompressionModes"}
        if file._is_ctf:
            self._attributes["encoding"] = "ctf"
        figures = self._figures
        stored = figures.get("nAttachedClusters", 0) + figures.get("nUnattachedClusters", 0)
        counts = reply.body.get("shape") or (stored, figures["nTracks"])
        self._summary = (*counts, figures["solenoidBz"], figures["maxTimeBin"])
        self._known_clusters: Decoded | None = None
        self._known_coded: dict[str, fmt.Array] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known_clusters": None, "_known_coded": None}

    def __repr__(self) -> str:
        return f"<{self._title()}>"

    def _repr_html_(self) -> str:
        return as_html(self._title(), [["attribute", "value"], *(self.settings | self.header).items()])

    @property
    def header(self) -> dict[str, Any]:
        """The attributes that are no settings. A CTF file's frame is decoded for them, since it stores no digest."""
        if self.file.compressed and "digest" not in self._figures and self.file._opening is not None:
            self._coded()
        return self._attributes | {key: value for key, value in self._figures.items() if key not in self.settings}

    @property
    def columns(self) -> Columns:
        """The frame's datasets as NumPy arrays by name, read when asked for."""
        if self._is_coded:
            return Columns(fmt.CODED_COLUMNS, lambda name: self._coded()[name].copy())
        if stored := self._stored_columns():
            return Columns(stored, self._stored_column)
        return Columns(self._decoded().names(), lambda name: self._decoded().columns[name].copy())

    @property
    def triggers(self) -> fmt.Array:
        """The triggers that a CTF file gave the frame, with the fields orbit, crossing and type. Empty if none."""
        columns = self._arrays("triggers")
        triggers = np.empty(len(columns.get("orbit", ())), list(fmt.TRIGGER_COLUMNS.items()))
        for name, values in columns.items():
            triggers[name] = values
        return triggers

    def decoded(self) -> "Frame":
        """This frame as one of a cluster file, with its stored tracks. The decoder checks the digest."""
        if not self._is_coded:
            self.file._hold()
            return self
        clusters, decoded = self._decoded(), copy.copy(self)
        decoded._is_coded, decoded._known_clusters = False, clusters
        return decoded

    def clusters(
        self, sectors: int | Iterable[int] | None = None, time_from: float = 0, time_to: float = math.inf
    ) -> Clusters:
        """The clusters of `sectors`, or of all, with `time_from` <= time < `time_to` in time bins.

        Of an archive it decodes only the blocks that these need, unless the whole frame is in memory already.
        """
        selection = Selection(sectors, time_from, time_to)
        decoded = self._decoded_for(selection)
        return self._table_of(decoded, decoded.indices_of(selection), self._own_columns())

    def tracks(self, drift_speed: float = DRIFT_SPEED, vertex_z: ArrayLike = 0) -> Tracks:
        """The stored tracks, or all of a cluster file, fitted to their clusters. `drift_speed` is in cm a time bin.

        `vertex_z` is where the tracks left the beam line, in cm, one for all or one for each. Only `t0` depends on it.
        """
        return Tracks._of_frame(self._decoded(), drift_speed, vertex_z)

    def _title(self) -> str:
        summary = "{} clusters, {} tracks, solenoidBz {:g}, maxTimeBin {}".format(*self._summary)
        return f"tpczip.Frame {self.name!r} of {str(self.file.path)!r}: {summary}"

    def _ask(self, call: str, **details: Any) -> Parcel:
        return self.file._hold().ask(call, frame=os.fsencode(self.name), **details)

    def _arrays(self, call: str, **details: Any) -> dict[str, fmt.Array]:
        reply = self._ask(call, **details)
        with errors_at(f"{self.file.path}: frame {self.name}"):
            return reply.arrays_at(reply.body["arrays"])

    def _stored_columns(self) -> list[str]:
        """Those that a frame of a cluster file has."""
        return [name for name in fmt.CLUSTER_FILE_COLUMNS if fmt.dataset_path(name) in self._stored_bytes]

    def _stored_column(self, name: str) -> fmt.Array:
        return self._arrays("column", path=fmt.dataset_path(name))[fmt.dataset_path(name)]

    def _coded(self) -> dict[str, fmt.Array]:
        self.file._hold()
        if self._known_coded is None:
            reply = self._ask("coded")
            self._figures = reply.body["figures"]
            places = reply.body["columns"]
            self._known_coded = {
                name: reply.values_at(places[name], dtype) for name, dtype in fmt.CODED_COLUMNS.items()
            }
        return self._known_coded

    def _decode(self, **selection: Any) -> Decoded:
        reply = self._ask("clusters", **selection)
        for message in reply.body.get("warnings", ()):
            warn(for_user(message, self.file.path))
        self._figures = reply.body.get("figures", self._figures)
        stored = Columns(self._stored_columns(), self._stored_column)
        with errors_at(place := f"{self.file.path}: frame {self.name}"):
            return Decoded(reply, self._figures, stored, place)

    def _decoded(self) -> Decoded:
        self.file._hold()
        if self._known_clusters is None:
            self._known_clusters = self._decode()
        return self._known_clusters

    def _decoded_for(self, selection: Selection) -> Decoded:
        """At least the selection. Where that would cost the whole frame, it is kept for the next one."""
        is_indexed = "reach" in self._stored_bytes and not self._has_own_columns
        if selection.takes_all or not is_indexed or self._known_clusters is not None:
            return self._decoded()
        return self._decode(**selection.in_whole_bins())

    def _own_columns(self) -> dict[str, fmt.Array]:
        stored = self._arrays("own") if self._has_own_columns else {}
        return {fmt.name_in_table(path): values for path, values in stored.items()}

    def _table_of(
        self,
        decoded: Decoded,
        chosen: fmt.Array | None,
        own: Mapping[str, fmt.Array],
        names: Sequence[str] | None = None,
        knows_tracks: bool = True,
    ) -> Clusters:
        """Of the `chosen` clusters, or of all. To know its tracks, it must keep their clusters or have them fitted."""
        names = names or [*fmt.TABLE_COLUMNS, *own]
        values = decoded.table_of(chosen, (name for name in names if name not in own))
        values |= {name: own[name] if chosen is None else own[name][chosen] for name in own if name in names}
        table = {name: values[name] for name in names}
        clusters = Clusters(table)
        clusters._solenoid_bz, clusters._max_time_bin = decoded.solenoid_bz, self._figures["maxTimeBin"]
        if knows_tracks and "track" in table:
            clusters._hidden = {"hit": decoded.hits_of(chosen)}
            clusters._origin = Origin(decoded) if chosen is None else Origin(decoded).detached()
        return clusters
