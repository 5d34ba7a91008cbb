"""HDF5 as people write it: names in any letter case, and attributes of any kind."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np


def open_existing(path: Path, mode: str = "r", **options: Any) -> h5py.File:
    """Tries h5py's own locking first, because HDF5 refuses to open one file in two ways at once."""
    try:
        return h5py.File(path, mode, **options)
    except OSError as error:
        if isinstance(error, BlockingIOError) or "lock" not in str(error):
            raise
    # Some cluster file systems have no locks.
    return h5py.File(path, mode, locking=False, **options)


def find(group: h5py.Group, path: str) -> Any:
    """The group or dataset at `path`, or None."""
    for name in path.split("/"):
        if not isinstance(group, h5py.Group):
            return None
        matches = [name] if name in group else [other for other in group if other.lower() == name.lower()]
        if len(matches) != 1:
            return None
        group = group[matches[0]]
    return group


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else value


def attributes(group: h5py.Group | None, known: Iterable[str] = ()) -> dict[str, Any]:
    """A group's attributes as Python's own numbers and strings, with the `known` names in their proper case."""
    if group is None:
        return {}
    proper = {name.lower(): name for name in known}
    return {proper.get(name.lower(), name): _plain(value) for name, value in group.attrs.items()}
