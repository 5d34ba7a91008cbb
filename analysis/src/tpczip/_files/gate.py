"""The one gate for writes. It keeps what the call reads, and files of another kind."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .._error import errors_at
from .linked_files import files_behind

OtherKind = Callable[[Path], str | None]
"""Says what an existing file is, unless it is of a kind that may be replaced."""


def check_target(target: Path, other_kind: OtherKind, reads: Iterable[Path] = ()) -> None:
    with errors_at(str(target)):
        if not target.exists():
            return
        if not target.is_file():
            raise ValueError("is not a file")
        if kind := other_kind(target):
            raise ValueError(f"{kind}, so it is kept")
        for path in dict.fromkeys(reads):
            if any(file.exists() and target.samefile(file) for file in files_behind(path)):
                raise ValueError(f"is the input {path} or a file that it links to, so it is kept")


@contextmanager
def whole_file(target: Path, other_kind: OtherKind, reads: Iterable[Path]) -> Iterator[Path]:
    """Gives a temporary path to write to, which becomes `target` unless an exception is raised."""
    check_target(target, other_kind, reads)
    with errors_at(str(target)):
        target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield partial
        with errors_at(str(target)):
            with partial.open("rb") as written:
                os.fsync(written.fileno())
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
