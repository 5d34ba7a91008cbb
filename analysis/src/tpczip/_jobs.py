"""The executable's tasks as functions. Each returns the job's report."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

from ._child import resolve
from ._clusters import Clusters
from ._error import Error, errors_at, warn
from ._executable import execute, job_text
from ._file import File
from ._frame import Frame
from ._keywords import in_keys, in_keywords, job_keys
from ._process import memory_file
from ._progress import progress_line
from ._windows import about_array, text_of_windows
from ._writing import write_to_memory

Report = dict[str, Any]
PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]

_OF_ARRAYS = ("tracks", "hits", "frame", "physical")


def run(job: Mapping[str, Any] | PathLike) -> Report:
    """Runs a job: the path of a job file, or a dict of its keys, whose relative paths start at the current folder."""
    if not isinstance(job, Mapping | str | os.PathLike):
        raise Error(f"job: a {type(job).__name__} is neither a dict nor the path of a job file")
    keys = job if isinstance(job, Mapping) else str(resolve(job))
    paths = job_text(keys)
    return _reported(keys, lambda text: in_keys(text, paths))


def compress(
    source: Any,
    path: PathLike,
    lossless: bool | None = None,
    archive: bool = False,
    solenoid_bz: float | None = None,
    max_time_bin: int | None = None,
    **settings: Any,
) -> Report:
    """Compresses cluster files, or one frame from a table such as `Clusters` or a DataFrame, to `path`.

    It loses nothing unless a keyword asks for that. `lossless=False` starts from O2's settings, which reject some
    clusters and round charges and widths, and `lossless=True` rules out any loss. `archive` entropy-codes and verifies.
    Arrays need `solenoid_bz` and `max_time_bin`, and take `tracks`, `hits`, `frame` and `physical` as `write_clusters`
    does. `Clusters` from a frame bring their own field, length and tracks. Any key of a job's `compression` is a
    keyword, such as `charge_bits=5`, and so are `encoding`, `threads`, `overwrite` and `quiet`.
    """
    settings = _with_presets(lossless, archive, settings)
    of_arrays = {name: settings.pop(name) for name in _OF_ARRAYS if name in settings}
    if not _names_files(source):
        return _compress_arrays(source, path, solenoid_bz, max_time_bin, of_arrays, settings)
    if of_arrays:
        raise Error(f"{next(iter(of_arrays))}: is for arrays, and not for a source that is a file")
    expected = {"solenoid_bz": solenoid_bz, "max_time_bin": max_time_bin}
    return _run_task("compress", "compression", settings | expected, input=source, output=path)


def decompress(source: Paths, path: PathLike, **settings: Any) -> Report:
    """Turns compressed files or CTF files into cluster files.

    Any key of a job's `decompression` is a keyword, such as `with_tracks=True` or `sectors=[0, 1]`.
    """
    return _run_task("decompress", "decompression", settings, input=source, output=path)


def verify(source: Paths, against: PathLike | None = None, **settings: Any) -> Report:
    """Decodes compressed files and checks their digests, and compares them with the original `against` if given."""
    return _run_task("verify", None, settings, input=source, against=against)


def estimate(source: Paths, lossless: bool | None = None, archive: bool = False, **settings: Any) -> Report:
    """Foretells what importing CTF files, or compressing cluster files, would save. It writes no file.

    The answer is in the report's `estimate`. `sample` is the share of the frames to try. The other keywords are those
    of `compress`, and for old CTF files `dictionary` and `runs`.
    """
    return _run_task("estimate", "compression", _with_presets(lossless, archive, settings), input=source)


def export(source: Paths, path: PathLike | IO[bytes], **settings: Any) -> Report:
    """Restores CTF files from their archives, or with `format="buffer"` writes O2's flat buffers.

    `format="ctf"` makes a new CTF file of any other frames. Those that are not from a CTF file need `run`,
    `first_orbit` and `creation_time`.

    `path` may also be a file or a pipe that is open for writing, or "-" for standard output. That gets one CTF file as
    a stream, which is the original only if this call raises no error.
    """
    if isinstance(path, str | bytes | os.PathLike):
        return _run_task("export", None, settings, input=source, output=path)
    try:
        path.flush()
        stream = path.fileno()
    except (AttributeError, OSError, ValueError) as error:
        raise Error(f"path: this {type(path).__name__} is neither a path nor an open file of the system") from error
    job = {"task": "export", "input": source, "output": "-", **job_keys("export", None, settings)}
    paths = job_text(source)
    return _reported(job, lambda text: in_keywords(text, paths), stream=stream)


def skim(
    source: Paths,
    path: PathLike,
    windows: Any,
    drift_speed: float,
    time_offset: float,
    archive: bool = False,
    **settings: Any,
) -> Report:
    """Keeps of CTF files, or of their archives, only what can belong to a collision in one of the `windows`.

    `windows` is an array with a first and a last global bunch crossing in each row, or the path of a list.
    `drift_speed` is in cm/µs and `time_offset` in µs. The other keys of a job's `skim` are keywords too, such as
    `max_eta=0.9`. `archive` writes an archive, and not a CTF file.
    """
    if archive and settings.setdefault("encoding", "ans") != "ans":
        raise Error(f"encoding={settings['encoding']!r} contradicts archive=True")
    settings |= {"drift_speed": drift_speed, "time_offset": time_offset}
    if isinstance(windows, str | bytes | os.PathLike):
        return _run_task("skim", "skim", settings, input=source, output=path, windows=windows)
    with memory_file() as text:
        text.write(text_of_windows(windows))
        text.flush()
        in_memory, paths = f"/proc/self/fd/{text.fileno()}", job_text([source, path])
        job = {"task": "skim", "input": source, "output": path, "windows": in_memory}
        job |= job_keys("skim", "skim", settings)
        return _reported(job, lambda message: in_keywords(about_array(message, in_memory), paths), text.fileno())


def _with_presets(lossless: bool | None, archive: bool, settings: Mapping[str, Any]) -> dict[str, Any]:
    presets: dict[str, Any] = {"truncate": False, "rejection": "none"} if lossless else {}
    presets |= {"encoding": "ans", "verify": True} if archive else {}
    if clashes := [name for name, value in presets.items() if settings.get(name, value) != value]:
        preset = "lossless" if clashes[0] in ("truncate", "rejection") else "archive"
        raise Error(f"{clashes[0]}={settings[clashes[0]]!r} contradicts {preset}=True")
    start: dict[str, Any] = {} if lossless is None or lossless else {"truncate": True, "rejection": "A"}
    return {**start, **settings, **presets}


def _names_files(source: object) -> bool:
    items = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(item, str | bytes | os.PathLike) for item in items)


def _run_task(
    task: str, own_group: str | None, settings: Mapping[str, Any], arrays: int | None = None, **files: Any
) -> Report:
    """`arrays` is the descriptor of a cluster file in memory, which is then the input."""
    paths, in_memory = job_text(files), f"/proc/self/fd/{arrays}"
    job = {"task": task, **files, **job_keys(task, own_group, settings)}
    if arrays is None:
        return _reported(job, lambda text: in_keywords(text, paths))
    job["input"] = in_memory
    return _reported(job, lambda text: in_keywords(text.replace(in_memory, "arrays"), paths), arrays)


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
    if isinstance(source, Clusters):
        solenoid_bz = source._solenoid_bz if solenoid_bz is None else solenoid_bz
        max_time_bin = source._max_time_bin if max_time_bin is None else max_time_bin
        if not {"tracks", "hits"} & of_arrays.keys():
            of_arrays = {**of_arrays, **source._tracks_and_hits()}
    if solenoid_bz is None or max_time_bin is None:
        raise Error("arrays need solenoid_bz, the field in kG, and max_time_bin, the last time bin or 0 if triggered")
    with errors_at("path"):
        if os.fspath(path).endswith("/") or resolve(path).is_dir():
            raise Error(f"{path}: is a folder, but arrays have no name for a file in it")
    with memory_file() as arrays:
        write_to_memory(arrays.fileno(), source, solenoid_bz, max_time_bin, **of_arrays)
        return _run_task("compress", "compression", settings, arrays.fileno(), output=path)


def _reported(job: Mapping[str, Any] | str, reword: Callable[[str], str], *descriptors: int, stream: int = 1) -> Report:
    with progress_line() as show:
        outcome = execute(job, descriptors, show, stream)
    outcome.reword(reword)
    print(outcome.printed, end="")
    for message in outcome.warnings:
        warn(message)
    return outcome.checked_report()
