"""The package's one kind of error, and its warnings."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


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


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Turns what NumPy and the system raise for bad data into an Error that names `place`."""
    try:
        yield
    except MemoryError as error:
        raise Error(f"{place}: does not fit in memory") from error
    except (OSError, KeyError, OverflowError, RuntimeError, TypeError, ValueError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise Error(f"{place}: {cause}") from error
