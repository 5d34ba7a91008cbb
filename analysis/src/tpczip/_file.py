"""A file, as a mapping of its frames."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ._child import current_folder, resolve
from ._error import Error, warn
from ._executable import execute, job_text
from ._frame import Frame, attributes_in
from ._held_file import HeldFile, Opening, reopened
from ._keywords import in_keywords, job_keys
from ._parcel import name_from
from ._printing import GAP, Rows, as_html, as_text, counted, shown_indices

_HEADS = ("clusters", "tracks", "solenoidBz", "maxTimeBin")


def open(
    path: str | os.PathLike[str],
    *,
    fill_unwritten: bool = False,
    dictionary: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
    runs: Mapping[int | str, Mapping[str, float]] | None = None,
    solenoid_bz: float | None = None,
    max_time_bin: int | None = None,
    o2_variant: str | None = None,
    accept_inexact: bool = False,
) -> "File":
    """Opens a cluster file, a compressed file or a CTF file for reading.

    With `fill_unwritten`, entries that were never written read as their column's fill value, and are no error.
    With `accept_inexact`, a frame of O2's gives its clusters even if some of them decode to wrong positions.
    The other keywords are for CTF files alone, and say what `tpczip import` would need to be told.
    """
    of_o2: dict[str, Any] = {"dictionary": dictionary, "solenoid_bz": solenoid_bz, "max_time_bin": max_time_bin}
    of_o2 |= {"runs": runs, "o2_variant": o2_variant}
    return File(path, fill_unwritten=fill_unwritten, accept_inexact=accept_inexact, **of_o2)


@dataclass(frozen=True)
class _Root:
    frames: dict[str, None]
    attributes: dict[str, Any]


class File(Mapping[str, Frame]):
    """The frames of a file by name, in natural order: tf2 comes before tf10. It can be pickled, and survives a fork."""

    def __init__(self, path: str | os.PathLike[str], **keywords: Any) -> None:
        given = {name: value for name, value in keywords.items() if value is not None}
        of_o2 = [name for name in given if name not in ("fill_unwritten", "accept_inexact")]
        named = given.pop("dictionary", ())
        paths = named if isinstance(named, list | tuple) else [named]
        dictionaries = tuple(os.fsencode(resolve(each)) for each in paths)
        self.path = resolve(path)
        keys = job_text(job_keys("open", None, given))
        self._held: HeldFile | None = HeldFile(Opening(self.path, current_folder(), keys, dictionaries))
        self._opening: Opening | None = self._held.opening
        self._known_root: _Root | None = None
        self._read_root()
        if of_o2 and not self._is_from_o2:
            self._refuse_keyword(of_o2[0])
        if self.missing_frames:
            warn(f"{self.path}: was salvaged, and lacks these frames: {', '.join(self.missing_frames)}")

    def __getstate__(self) -> dict[str, Any]:
        """Without the names of its frames, so that a pickled frame is small in a file of any length."""
        return vars(self) | {"_held": None, "_known_root": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # An error here would kill a pool's worker, and the pool would wait for ever. The first use raises it.
        with suppress(Error):
            self._hold()

    def __getitem__(self, name: str) -> Frame:
        if name not in self:
            raise KeyError(name)
        return Frame(self, name)

    def __contains__(self, name: object) -> bool:
        return name in self._root.frames

    def __iter__(self) -> Iterator[str]:
        return iter(self._root.frames)

    def __len__(self) -> int:
        return len(self._root.frames)

    def __enter__(self) -> "File":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return as_text(self._title(), self._rows())

    def _repr_html_(self) -> str:
        return as_html(self._title(), self._rows())

    @property
    def attributes(self) -> dict[str, Any]:
        return self._root.attributes

    def close(self) -> None:
        self._held = self._opening = None
        reopened.cache_clear()

    def _refuse_keyword(self, name: str) -> None:
        raise Error(f"{self.path}: {name}: is for CTF files alone")

    def _hold(self) -> HeldFile:
        if (opening := self._opening) is None:
            raise Error(f"{self.path}: is closed")
        held = self._held = self._held or reopened(opening)
        return held

    @property
    def _root(self) -> _Root:
        return self._known_root or self._read_root()

    def _read_root(self) -> _Root:
        reply = self._hold().ask("root")
        self.compressed: bool = reply.body["compressed"]
        self.missing_frames = tuple(map(name_from, reply.body["missingFrames"]))
        self._is_from_o2: bool = reply.body["isFromO2"]
        self._is_ctf: bool = reply.body["isCtf"]
        self._known_root = _Root(dict.fromkeys(map(name_from, reply.body["frames"])), attributes_in(reply))
        return self._known_root

    def _report_on(self, task: str, frame: str, against: "File | None" = None) -> dict[str, Any]:
        """Runs a job on one frame."""
        files = {"input": self._hold(), **({} if against is None else {"against": against._hold()})}
        paths = {key: held.path_for_job() for key, held in files.items()}
        opening = files["input"].opening
        job = json.loads(opening.keys) | paths | {"task": task, "frames": [frame], "quiet": True}
        job["o2"] = job.get("o2", {}) | {"dictionary": opening.dictionaries or None}
        job["fill_unwritten"] = any(json.loads(held.opening.keys).get("fill_unwritten") for held in files.values())
        outcome = execute(job, [held.descriptor for held in files.values()])
        for key, held in files.items():
            held.check_unchanged()
            outcome.errors = [text.replace(paths[key], str(held.opening.path)) for text in outcome.errors]
        outcome.reword(lambda message: in_keywords(message, str(self.path)))
        return outcome.checked_report()

    def _title(self) -> str:
        state = "closed" if self._opening is None else counted(len(self), "frame")
        return f"tpczip.File {str(self.path)!r}: {state}"

    def _row(self, name: str) -> list[object]:
        try:
            return [name, *self[name]._summary]
        except Error:
            return [name, *["?"] * len(_HEADS)]  # Asking for the frame gives the cause.

    def _rows(self) -> Rows:
        names = [] if self._opening is None else list(self)
        rows = ([GAP] * (1 + len(_HEADS)) if i is None else self._row(names[i]) for i in shown_indices(len(names)))
        return [["frame", *_HEADS], *rows]
