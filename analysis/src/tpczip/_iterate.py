"""A loop over the frames of many files."""

import math
import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import _format as fmt
from ._child import ask, connection
from ._error import Error, errors_at, warn
from ._file import File
from ._frame import Frame
from ._geometry import DRIFT_SPEED
from ._libraries import Library, library_named
from ._parcel import Parcel, name_from
from ._selection import Selection
from ._tracks import Tracks

_Name = str | os.PathLike[str]


@dataclass
class _Loop:
    """What all chunks of a loop share."""

    selection: Selection
    names: list[str] | None
    library: Library
    fits: bool = False
    """Whether the user has needed a fit. One that is asked for later would wait until the next frame is decoded."""


class Chunk:
    """What `iterate` has decoded of one frame. `run` and `orbit` are None if the file does not give them."""

    def __init__(self, frame: Frame, loop: _Loop) -> None:
        self.frame = frame
        self.run: int | None = frame._attributes.get("run")
        self.orbit: int | None = frame._attributes.get("firstTForbit")
        self._loop, columns = loop, loop.names
        self._decoded = frame._decoded_for(loop.selection)
        self._own = frame._own_columns() if columns is None or not set(columns) <= set(fmt.TABLE_COLUMNS) else {}
        known = [*fmt.TABLE_COLUMNS, *self._own]
        if unknown := [name for name in columns or () if name not in known]:
            cause = f"has no column {unknown[0]!r}, but only {', '.join(known)}"
            raise Error(f"{frame.file.path}: frame {frame.name}: {cause}")
        if loop.fits:
            self._decoded.fit()

    def __repr__(self) -> str:
        return (
            f"<tpczip.Chunk {self.frame.name!r} of {str(self.frame.file.path)!r}: run {self.run}, orbit {self.orbit}>"
        )

    def clusters(self) -> Any:
        """The selected clusters."""
        chosen, library = self._decoded.indices_of(self._loop.selection), self._loop.library
        table = self.frame._table_of(self._decoded, chosen, self._own, self._loop.names, library.is_own)
        self._loop.fits |= self._decoded.is_fitted
        return library.table(table)

    def tracks(self, drift_speed: float = DRIFT_SPEED, vertex_z: float = 0) -> Any:
        """Those with a hit in the selection, as `Frame.tracks` gives them. The column track has their index there."""
        chosen = np.flatnonzero(self._decoded.tracks_in(self._loop.selection))
        tracks = Tracks._of_frame(self._decoded, drift_speed, vertex_z)[chosen]
        self._loop.fits |= self._decoded.is_fitted
        tracks["track"] = self._decoded.track_numbers[chosen]
        return self._loop.library.table(tracks)

    def track_clusters(self) -> Any:
        """For each of `tracks`, the clusters of all its hits, also those outside the selection."""
        columns, chosen = self._decoded.columns, self._decoded.tracks_in(self._loop.selection)
        lengths = columns["tracks/nHits"].astype(np.int64)
        clusters = columns["hits/cluster"][np.repeat(chosen, lengths)]
        table = self.frame._table_of(self._decoded, clusters, self._own, self._loop.names, knows_tracks=False)
        return self._loop.library.jagged(table, self._decoded.track_numbers[chosen], lengths[chosen])


class _FileAmongOthers(File):
    def _refuse_keyword(self, name: str) -> None:
        """A keyword for CTF files may be meant for the others."""


def _files_matching(files: _Name | Iterable[_Name], dictionary: Any) -> list[Path]:
    def listed(what: str, given: Any) -> list[bytes]:
        with errors_at(what):
            return [os.fsencode(each) for each in ([given] if isinstance(given, str | bytes | os.PathLike) else given)]

    if not (patterns := listed("files", files)):
        raise Error("files: the list is empty")
    connection.renew()
    request = Parcel(call="matching", files=patterns, dictionary=listed("dictionary", dictionary or ()))
    paths = [Path(name_from(path)).absolute() for path in ask(request, "files").body["paths"]]
    taken = {path.with_suffix("") for path in paths}
    for folder in (Path(os.fsdecode(pattern)).absolute() for pattern in patterns):
        if passed := sorted(path.name for path in folder.glob("[!.]*.root") if path.with_suffix("") not in taken):
            warn(f"{folder}: has HDF5 files, so {len(passed)} ROOT files are left out, like {passed[0]}; use a pattern")
    return paths


def _one_ahead(chunks: Generator[Chunk, None, None]) -> Iterator[Chunk]:
    """The thread mostly waits for the child, so it does not slow the caller's Python."""
    with ThreadPoolExecutor(1, "tpczip.iterate") as thread:
        coming = thread.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = thread.submit(next, chunks, None)
            yield chunk


def iterate(
    files: _Name | Iterable[_Name],
    columns: str | Iterable[str] | None = None,
    *,
    sectors: int | Iterable[int] | None = None,
    time_from: float = 0,
    time_to: float = math.inf,
    library: str = "np",
    **keywords: Any,
) -> Iterator[Chunk]:
    """Gives a `Chunk` for each frame of archives, cluster files and CTF files, and decodes the next one meanwhile.

    `files` are names, folders and patterns, as `tpczip decompress` takes them. `columns` names the clusters' columns
    that are wanted. The selection is that of `Frame.clusters`. `library` is "np", "pd", "ak" or "arrow", for tables of
    NumPy, pandas, Awkward or Arrow. Other keywords go to `open`.
    """
    selection, chosen_library = Selection(sectors, time_from, time_to), library_named(library)
    with errors_at("columns"):
        names = None if columns is None else list(dict.fromkeys([columns] if isinstance(columns, str) else columns))
    if names == []:
        raise Error("columns: the list is empty")
    paths = _files_matching(files, keywords.get("dictionary"))
    frames = (frame for path in paths for frame in _FileAmongOthers(path, **keywords).values())
    loop = _Loop(selection, names, chosen_library)
    return _one_ahead(Chunk(frame, loop) for frame in frames)
