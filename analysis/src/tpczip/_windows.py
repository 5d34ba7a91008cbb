"""An array of windows as the text that the executable reads, and checks."""

import re
from typing import Any

import numpy as np

from ._error import Error, errors_at


def text_of_windows(windows: Any) -> bytes:
    """A line for each row."""
    with errors_at("windows"):
        if np.ma.is_masked(windows):
            raise Error("windows: has masked entries")
        pairs = np.asarray(windows)
    if pairs.size == 0:
        return b""
    if pairs.ndim > 2 or pairs.shape[-1:] != (2,):
        raise Error(f"windows: has the shape {pairs.shape}, expected (n, 2): a first and a last bunch crossing a row")
    if pairs.dtype.kind not in "iu" and pairs.dtype != np.float64:
        raise Error(f"windows: has the type {pairs.dtype}, which cannot hold every bunch crossing; use integers")
    return ("%r %r\n" * (pairs.size // 2) % tuple(pairs.ravel().tolist())).encode()


def about_array(message: str, path: str) -> str:
    """Rewords a message about that text, which lay at `path`."""
    place = re.compile(rf"{re.escape(path)}\b(?:: line (\d+))?")
    return place.sub(lambda found: f"windows[{int(found[1]) - 1}]" if found[1] else "windows", message)
