"""The executable's tasks as functions. Each returns the job's report."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._clusters import Clusters
from ._error import Error, errors_at, warn
from ._executable import Outcome, execute
from ._files.reader import File, Frame
from ._files.writer import Tabular, write_scratch_clusters
from ._progress import progress_line

Report = dict[str, Any]
PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]

_OUTER_KEYS = (
    "overwrite",
    "frames",
    "input_root",
    "salvage",
    "report",
    "dry_run",
    "quiet",
    "drop_unplaced",
    "fill_unwritten",
    "not_per_cluster",
)
_KEYS = {
    **{name: ("execution", name) for name in ("threads", "kernels", "memory_limit_gib", "overlap", "part_clusters")},
    **{name: ("storage", name) for name in ("encoding", "deflate_level")},
    **{name: ("expect", name) for name in ("solenoid_bz", "max_time_bin")},
    "o2_variant": ("o2", "variant"),
    "accept_inexact": ("o2", "accept_inexact"),
    "dictionary": ("o2", "dictionary"),
    "decoder": ("decompression", "decoder"),
}
"""The group and the key of each keyword that is not in its task's own group."""

_OF_ARRAYS = ("tracks", "hits", "frame", "physical")


def run(job: Mapping[str, Any] | PathLike) -> Report:
    """Runs a job: the path of a job file, or a dict of its keys, whose relative paths start at the current folder."""
    if not isinstance(job, Mapping | str | os.PathLike):
        raise Error(f"job: a {type(job).__name__} is neither a dict nor the path of a job file")
    return _reported(_execute(job if isinstance(job, Mapping) else Path(job).expanduser()))


def compress(
    source: Paths | Tabular,
    path: PathLike,
    lossless: bool | None = None,
    archive: bool = False,
    solenoid_bz: float | None = None,
    max_time_bin: int | None = None,
    **settings: Any,
) -> Report:
    """Compresses cluster files, or one frame of `Clusters`, a DataFrame or a dict of arrays, to `path`.

    It loses nothing unless a keyword asks for that. `lossless=False` starts from O2's settings, which reject some
    clusters and round charges and widths, and `lossless=True` rules out any loss. `archive` entropy-codes and verifies.
    Arrays need `solenoid_bz` and `max_time_bin`, and take `tracks`, `hits`, `frame` and `physical` as `write_clusters`
    does. `Clusters` from a frame bring their own field, length and tracks. Any key of a job's `compression` is a
    keyword, such as `charge_bits=5`, and so are `encoding`, `threads`, `overwrite` and `quiet`.
    """
    presets: dict[str, Any] = {"truncate": False, "rejection": "none"} if lossless else {}
    presets |= {"encoding": "ans", "verify": True} if archive else {}
    if clashes := [name for name, value in presets.items() if settings.get(name, value) != value]:
        preset = "lossless" if clashes[0] in ("truncate", "rejection") else "archive"
        raise Error(f"{clashes[0]}={settings[clashes[0]]!r} contradicts {preset}=True")
    of_arrays = {name: settings.pop(name) for name in _OF_ARRAYS if name in settings}
    settings |= presets
    if lossless is not None and not lossless:
        settings = {"truncate": True, "rejection": "A"} | settings
    if not _names_files(source):
        return _compress_arrays(source, path, solenoid_bz, max_time_bin, of_arrays, settings)
    if of_arrays:
        raise Error(f"{next(iter(of_arrays))}: is for arrays, and not for a source that is a file")
    expected = {"solenoid_bz": solenoid_bz, "max_time_bin": max_time_bin}
    return run(_job("compress", "compression", settings | expected, input=source, output=path))


def decompress(source: Paths, path: PathLike, **settings: Any) -> Report:
    """Turns compressed files or CTF files into cluster files.

    Any key of a job's `decompression` is a keyword, such as `with_tracks=True` or `sectors=[0, 1]`.
    """
    return run(_job("decompress", "decompression", settings, input=source, output=path))


def verify(source: Paths, against: PathLike | None = None, **settings: Any) -> Report:
    """Decodes compressed files and checks their digests, and compares them with the original `against` if given."""
    return run(_job("verify", None, settings, input=source, against=against))


def _names_files(source: object) -> bool:
    items = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(item, str | os.PathLike) for item in items)


def _job(task: str, own_group: str | None, settings: Mapping[str, Any], **files: Any) -> dict[str, Any]:
    """The executable alone knows the keys of `own_group`, and refuses the others."""
    job: dict[str, Any] = {"task": task, **files}
    for name, value in settings.items():
        group, key = _KEYS.get(name, (None if name in _OUTER_KEYS else own_group, name))
        if group is None and name not in _OUTER_KEYS:
            raise Error(f"{name}: is not a setting of {task}")
        (job if group is None else job.setdefault(group, {}))[key] = value
    return job


def _compress_arrays(
    source: Any,
    path: PathLike,
    solenoid_bz: float | None,
    max_time_bin: int | None,
    of_arrays: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> Report:
    if isinstance(source, File | Frame):
        raise Error(f"source: a {type(source).__name__} is no table; give a file's path, or a frame's clusters()")
    if isinstance(source, Clusters) and source._origin is not None:
        solenoid_bz = source._origin.solenoid_bz if solenoid_bz is None else solenoid_bz
        max_time_bin = source._origin.max_time_bin if max_time_bin is None else max_time_bin
        if not {"tracks", "hits"} & of_arrays.keys():
            of_arrays = {**of_arrays, **source._tracks_and_hits()}
    if solenoid_bz is None or max_time_bin is None:
        raise Error("arrays need solenoid_bz, the field in kG, and max_time_bin, the last time bin or 0 if triggered")
    with errors_at("path"):
        if os.fspath(path).endswith("/") or Path(path).expanduser().is_dir():
            raise Error(f"{path}: is a folder, but arrays have no name for a file in it")
    with errors_at("temporary folder"):
        folder = tempfile.TemporaryDirectory(prefix="tpczip-")
    with folder:
        scratch = Path(folder.name, "arrays")
        write_scratch_clusters(scratch, source, solenoid_bz, max_time_bin, **of_arrays)
        outcome = _execute(_job("compress", "compression", settings, input=scratch, output=path))
    outcome.printed = outcome.printed.replace(str(scratch), "arrays")
    for messages in (outcome.errors, outcome.warnings):
        messages[:] = [message.replace(str(scratch), "arrays") for message in messages]
    return _reported(outcome)


def _execute(job: Mapping[str, Any] | Path) -> Outcome:
    with progress_line() as show:
        return execute(job, show_progress=show)


def _reported(outcome: Outcome) -> Report:
    print(outcome.printed, end="")
    for message in outcome.warnings:
        warn(message)
    outcome.check()
    if outcome.report is None:
        raise Error("the tpczip executable gave no report: it is older than this package")
    return outcome.report
