"""The way to an HDF5 object: names in any letter case or encoding, and links.

h5py's `in` and `get` take a damaged object for an absent one, so they are never used on a group.
"""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import h5py
from h5py import h5l

from .._error import FAULTS, cause_of, within
from .opening import open_existing, search

OnFile = Callable[[Path], object]
"""Is told of each file that a link leads to."""

_MOST_LINKS = 16

_failures: dict[tuple[object, int], str] = {}
"""By open file and address. Asked again for a header that failed its checksum, HDF5 may give a part of it."""


def encoded(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")


def decoded(name: bytes) -> str:
    return name.decode("utf-8", "surrogateescape")


def identity(item: h5py.HLObject) -> tuple[int, int]:
    """The same for all links to one object, while its file is open."""
    info = h5py.h5o.get_info(item.id)
    return info.fileno, info.addr


def member_names(group: h5py.Group) -> list[str]:
    """In byte order."""
    names: list[bytes] = []
    group.id.links.iterate(names.append)
    return [decoded(name) for name in sorted(names)]


def spelling(names: Collection[str], name: str) -> str | None:
    """Which of `names` stands for `name`. The exact one wins."""
    if name in names:
        return name
    alike = [other for other in names if encoded(other).lower() == encoded(name).lower()]
    if len(alike) > 1:
        raise ValueError(f"is ambiguous: both {alike[0]} and {alike[1]} exist")
    return alike[0] if alike else None


def _hard_member(group: h5py.Group, name: bytes, address: int) -> Any:
    key = (group.id.fileno, address)
    if key in _failures:
        raise ValueError(_failures[key])
    try:
        return group[name]
    except FAULTS as error:
        if not getattr(error, "errno", None):
            _failures[key] = str(error.args[0]) if error.args else cause_of(error)
        raise


def member(group: h5py.Group, name: str, on_file: OnFile | None = None, links: int = 0) -> Any:
    """Follows links itself, since HDF5 does not say why it could not, nor through which files it went."""
    link = group.id.links.get_info(encoded(name))
    if link.type == h5l.TYPE_HARD:
        return _hard_member(group, encoded(name), link.u)
    if links == _MOST_LINKS:
        raise ValueError("has too many links in a row")
    target = group.id.links.get_val(encoded(name))
    is_soft = link.type == h5l.TYPE_SOFT
    file, path = (None, decoded(target)) if is_soft else map(decoded, target)
    with within(f"is a link to {path}{'' if is_soft else f' in {file}'}, which cannot be opened"):
        if file is not None:
            if (found := search(file, group, "HDF5_EXT_PREFIX")) is None:
                raise ValueError("the file is missing")
            if on_file:
                on_file(found)
            group = open_existing(found)
        if (item := at_path(group, str(path), on_file, links + 1)) is None:
            raise ValueError("it is missing")
        return item


def at_path(start: h5py.HLObject, path: str, on_file: OnFile | None = None, links: int = 0) -> Any:
    """The object at `path`, as spelled, or None."""
    item = h5py.Group(h5py.h5g.open(start.id, b"/")) if path.startswith("/") else start
    for name in (name for name in path.split("/") if name not in ("", ".")):
        if not isinstance(item, h5py.Group) or not item.id.links.exists(encoded(name)):
            return None
        item = member(item, name, on_file, links)
    return item


def find(group: h5py.Group, path: str) -> Any:
    """The object at `path`, in any letter case, or None."""
    parent, _, name = path.rpartition("/")
    holder = find_group(group, parent) if parent else group
    found = None if holder is None else spelling(member_names(holder), name)
    return None if found is None else member(holder, found)


def find_group(group: h5py.Group, path: str) -> h5py.Group | None:
    with within(path):
        found = find(group, path)
        if found is not None and not isinstance(found, h5py.Group):
            raise ValueError("is not a group")
    return found
