"""What a file's root says: its kind, its version and its frames."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import h5py

from .._error import FAULTS, needs_newer_hdf5, within
from .._format import CLUSTER_FORMAT, COMPRESSED_FORMAT, VERSION
from .attributes import attribute_names, attributes, text, whole_number
from .hdf5 import encoded, find, find_group, member, member_names, spelling
from .opening import is_root_file, open_existing


def _natural_order(name: str) -> tuple[list[bytes], bytes]:
    raw = encoded(name)
    return [part.zfill(256) if part.isdigit() else part for part in re.findall(rb"\d+|\D", raw)], raw


def check_version(own: dict[str, Any]) -> None:
    if "version" in own and (version := whole_number(own, "version", 1)) > VERSION:
        raise ValueError(f"version: {version} is too new for this release")


def frames_group(root: h5py.Group, own: dict[str, Any]) -> h5py.Group | None:
    """None in a file that states its format and holds no data."""
    frames = find_group(root, "frames")
    if frames is None and ("format" not in own or any(name.lower() != "extra" for name in member_names(root))):
        raise ValueError("has no group frames, so it is not a tpczip file")
    return frames


def _may_be_frame(frames: h5py.Group, name: str) -> bool:
    try:
        return isinstance(member(frames, name), h5py.Group)
    except FAULTS:
        return True  # It fails again in its turn, and leaves the others readable.


def frame_names(frames: h5py.Group | None) -> list[str]:
    names = [] if frames is None else member_names(frames)
    return sorted((name for name in names if _may_be_frame(frames, name)), key=_natural_order)


def format_of(own: dict[str, Any], frames: h5py.Group | None, names: Iterable[str]) -> str:
    """As stated, or else as the first frame looks."""
    if "format" in own:
        if (stated := text(own, "format")).lower() not in (CLUSTER_FORMAT, COMPRESSED_FORMAT):
            raise ValueError(f"format: {stated} is not one of tpczip's")
        return stated.lower()
    if (name := next(iter(names), None)) is None:
        return CLUSTER_FORMAT
    with within(name):
        first = member(frames, name)
        is_coded = not spelling(member_names(first), "clusters") and spelling(attribute_names(first), "digest")
    return COMPRESSED_FORMAT if is_coded else CLUSTER_FORMAT


def _other_hdf5(root: h5py.File) -> str | None:
    own = attributes(root, ["format"])
    if "format" in own:
        stated = text(own, "format").lower() if isinstance(own["format"], str) else ""
        is_ours = stated == CLUSTER_FORMAT
        if stated == COMPRESSED_FORMAT:
            return "is a compressed file"
    else:
        frames = find(root, "frames")
        is_ours = isinstance(frames, h5py.Group) and _holds_clusters(frames)
    return None if is_ours else "is an HDF5 file but no cluster file"


def _holds_clusters(frames: h5py.Group) -> bool:
    if names := frame_names(frames):
        return spelling(member_names(member(frames, names[0])), "clusters") is not None
    return not member_names(frames)


def other_than_cluster_file(path: Path) -> str | None:
    """What the file is, unless it is a cluster file, or nothing that HDF5 or ROOT could open."""
    if is_root_file(path):
        return "is a ROOT file"
    try:
        root = open_existing(path)
    except OSError as error:
        # These say nothing against the file itself.
        if error.errno or needs_newer_hdf5(error) or "already open" in str(error):
            raise
        return None
    with root:
        return _other_hdf5(root)
