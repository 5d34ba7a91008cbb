"""The package's one kind of error."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """A bad file, bad arrays, or a missing or failing executable. Its text is one line."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


def printable(text: str) -> str:
    """Spells out what would end a line, steer a terminal or not encode."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Turns what h5py, NumPy and the system raise for bad data into an Error that names `place`."""
    try:
        yield
    except OSError as error:
        raise Error(f"{place}: {os.strerror(error.errno) if error.errno else error}") from error
    except MemoryError as error:
        raise Error(f"{place}: does not fit in memory") from error
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"{place}: {error}") from error
