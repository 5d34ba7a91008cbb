"""Starts the executable that lies beside this file. It is no part of `tpczip`, whose import would slow the command."""

import os
import sys
from pathlib import Path

_HERE = Path(__file__).parent


def command() -> list[str]:
    """The words that start it. A C library that came with it works only under its own loader."""
    return [str(path) for path in (*_HERE.glob("lib/ld-linux*"), _HERE / "tpczip")]


def environment() -> dict[str, str]:
    """Without this variable the executable would start itself again to set it, and lose that loader."""
    return {"OMP_WAIT_POLICY": "passive", **os.environ}


def main() -> None:
    words = command()
    os.execve(words[0], [*words, *sys.argv[1:]], environment())
