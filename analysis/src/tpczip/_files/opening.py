"""Opens files that nobody is writing, and finds the files that others name."""

import fcntl
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py

_ORIGIN = "${ORIGIN}"


def is_root_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"root"


def check_not_locked(path: Path) -> None:
    """Raises BlockingIOError if a writer holds the file."""
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:
            return  # Some cluster file systems have no locks.


def _open_with_or_without_lock(path: Path, mode: str, **options: Any) -> h5py.File:
    """Tries h5py's own locking first, because HDF5 refuses to open one file in two ways at once."""
    try:
        return h5py.File(path, mode, **options)
    except OSError as error:
        if isinstance(error, BlockingIOError) or " lock" not in str(error):
            raise
    return h5py.File(path, mode, locking=False, **options)


def open_existing(path: Path, mode: str = "r", **options: Any) -> h5py.File:
    """Heeds a writer's lock even where HDF5 is told not to, unless that writer is this process's h5py."""
    try:
        file = _open_with_or_without_lock(path, mode, **options)
    except OSError:
        check_not_locked(path)
        raise
    try:
        if file.mode == "r":
            check_not_locked(path)
    except OSError:
        file.close()
        raise
    return file


def path_of(item: h5py.HLObject) -> Path:
    """The file that holds `item`, by the name under which it was opened."""
    return Path(os.fsdecode(h5py.h5f.get_name(item.id))).absolute()


def _places(name: Path, holder: Path, prefixes: str) -> Iterator[Path]:
    if name.is_absolute():
        yield name
        name = Path(name.name)
    for prefix in filter(None, prefixes.split(":")):
        yield Path(str(holder.parent) + prefix.removeprefix(_ORIGIN) if prefix.startswith(_ORIGIN) else prefix, name)
    yield from (holder.parent / name, name, holder.resolve().parent / name)


def search(name: str, holder: h5py.HLObject, variable: str) -> Path | None:
    """The file that `holder` means by `name`, in HDF5's order of search. `variable` may list further folders."""
    places = _places(Path(name), path_of(holder), os.environ.get(variable, ""))
    return next((place.absolute() for place in places if os.path.isfile(place)), None)  # noqa: PTH113, never raises
