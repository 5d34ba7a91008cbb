"""Shows how far a job has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_LOG_LINES = 30


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """A terminal or a notebook gets one line that is rewritten and then wiped. A log gets a line now and then."""
    rewrites = sys.stderr.isatty() or "ipykernel" in sys.modules
    width = 0
    next_line = 0.0

    def show(text: str) -> None:
        nonlocal width, next_line
        line = f"tpczip: {text}"
        if rewrites:
            width = max(width, len(line))
            print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)
        elif time.monotonic() >= next_line:
            next_line = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES
            print(line, file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
