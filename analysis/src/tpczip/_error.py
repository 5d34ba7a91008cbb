"""The package's one kind of error, and its warnings."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h5py

FAULTS = (OSError, MemoryError, KeyError, OverflowError, RuntimeError, TypeError, ValueError)
"""What h5py, NumPy and the system raise for bad data. Code that does not know its place raises ValueError too."""

_UNKNOWN_VERSION = re.compile(r"\b(bad|wrong|unknown) [\w ]*version|version out of bounds")


class Error(Exception):
    """A bad file, bad arrays, or a missing or failing executable. Its text is one line."""

    def __init__(self, message: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(printable(message))
        self.report = report
        """Of a job that failed after it began, with what became of each file."""


def printable(text: str) -> str:
    """Spells out what would end a line, steer a terminal or not encode."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def warn(message: str) -> None:
    warnings.warn(printable(message), stacklevel=2)


class _ExplainedError(ValueError):
    """Its text already has the cause in our words."""


def needs_newer_hdf5(error: BaseException) -> bool:
    return _UNKNOWN_VERSION.search(str(error)) is not None


def cause_of(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "does not fit in memory"
    if isinstance(error, BlockingIOError):
        return "is still being written: another process has it locked"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    text = str(error.args[0] if isinstance(error, KeyError) and error.args else error)
    if needs_newer_hdf5(error) and not isinstance(error, _ExplainedError):
        return (
            f"needs a newer HDF5 than {h5py.version.hdf5_version}, or is damaged: {text}; "
            'write it with libver=("earliest", "v110"), or upgrade h5py'
        )
    return text


@contextmanager
def within(part: str) -> Iterator[None]:
    """Names `part` in a fault on its way to `errors_at`."""
    try:
        yield
    except FAULTS as error:
        raise _ExplainedError(f"{part}: {cause_of(error)}") from error


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Turns a fault into an Error that names `place`."""
    try:
        yield
    except FAULTS as error:
        raise Error(f"{place}: {cause_of(error)}") from error
