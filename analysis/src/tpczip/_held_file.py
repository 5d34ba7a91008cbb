"""A file that is held open, so that any child reads the same data, whatever becomes of its name."""

import itertools
import os
import weakref
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ._child import ask, connection
from ._error import Error, errors_at
from ._parcel import Parcel, name_from

_ids = itertools.count(1)


class Opening(NamedTuple):
    """All that another process needs to open a file in the same way."""

    path: Path
    folder: bytes
    """The current one. HDF5 looks there for linked files."""
    keys: str
    """Of a job, as JSON."""
    dictionaries: tuple[bytes, ...]
    version: tuple[int, ...] = ()
    """Tells the file from any that has its name later. The device is left out, since it differs from node to node."""
    linked: tuple[tuple[Path, tuple[int, ...]], ...] = ()
    """The files that it links to, and their versions. HDF5 opens these by name at each read, so they cannot be held."""


def _version(file: int | Path) -> tuple[int, ...]:
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _let_go(descriptor: int, id_in_child: int) -> None:
    os.close(descriptor)
    connection.close_files(id_in_child)


class HeldFile:
    """It is closed when the last reference to it goes."""

    def __init__(self, opening: Opening) -> None:
        with errors_at(str(opening.path)):
            self.descriptor = os.open(opening.path, os.O_RDONLY | os.O_NONBLOCK)
        self._id = next(_ids)
        weakref.finalize(self, _let_go, self.descriptor, self._id).atexit = False
        if not opening.version:
            version = _version(self.descriptor)
            watched = ask(Parcel(call="watched", path=os.fsencode(opening.path)), opening.path).body["paths"]
            linked = tuple((Path(name), _version(Path(name))) for name in map(name_from, watched))
            opening = opening._replace(version=version, linked=linked)
        elif opening.version != _version(self.descriptor):
            raise Error(f"{opening.path}: is no longer the file that was opened")
        self.opening = opening

    def ask(self, call: str, **details: Any) -> Parcel:
        path, folder, keys, dictionaries, *_ = self.opening
        file = {"id": self._id, "path": os.fsencode(path), "keys": keys, "dictionaries": dictionaries}
        request = Parcel(call=call, file=file, folder=folder, **details)
        with errors_at(str(path)):
            request.descriptors.append(os.dup(self.descriptor))
        try:
            return ask(request, path)
        finally:
            self.check_unchanged()

    def check_unchanged(self) -> None:
        changed = "has been changed since it was opened; open it again"
        if _version(self.descriptor) != self.opening.version:
            raise Error(f"{self.opening.path}: {changed}")
        for path, version in self.opening.linked:
            if _version(path) != version:
                raise Error(f"{self.opening.path}: links to {path}, which {changed}")

    def path_for_job(self) -> str:
        """Its name if it still has that, since its links start at its folder. The job must get the descriptor."""
        path, held = self.opening.path, f"/proc/self/fd/{self.descriptor}"
        return str(path) if path.exists() and path.samefile(held) else held


@lru_cache(maxsize=16)
def reopened(opening: Opening) -> HeldFile:
    """A worker of a pool gets one frame after another, and would open their file anew for each."""
    return HeldFile(opening)
