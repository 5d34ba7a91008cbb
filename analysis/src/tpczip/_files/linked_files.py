"""Lists the files that an HDF5 file reaches."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import h5py

from .._error import FAULTS
from .hdf5 import OnFile, identity, member, member_names
from .opening import open_existing, path_of
from .sources import sources_of
from .stored import raw_files


def _next_steps(item: Any, on_file: OnFile) -> Iterator[Callable[[], Any]]:
    if isinstance(item, h5py.Group):
        yield from (partial(member, item, name, on_file) for name in member_names(item))
    elif isinstance(item, h5py.Dataset) and item.is_virtual:
        properties = item.id.get_create_plist()
        for mapping in range(properties.get_virtual_count()):
            yield from (partial(s.find, item, on_file) for s in sources_of(item, properties, mapping, on_file))
    elif isinstance(item, h5py.Dataset):
        for path, _ in raw_files(item):
            on_file(path)


def files_behind(path: Path) -> set[Path]:
    """`path`, and the files of its links, virtual sources and external storage, at any depth."""
    files = {path}
    seen: set[tuple[Path, int]] = set()

    def visit(step: Callable[[], Any]) -> None:
        # A broken link must not hide the others. Whoever reads it gets its error.
        with suppress(*FAULTS):
            if (item := step()) is None or (key := (path_of(item).resolve(), identity(item)[1])) in seen:
                return
            seen.add(key)
            for further in _next_steps(item, files.add):
                visit(further)

    visit(partial(open_existing, path))
    return files
