"""Starts the executable that lies beside this file. It is no part of `tpczip`, whose import would slow the command."""

import os
import sys
from pathlib import Path

_HERE = Path(__file__).parent


def command() -> list[str]:
    """The words that start it. A C library that came with it works only under its own loader."""
    return [str(path) for path in (*_HERE.glob("lib/ld-linux*"), _HERE / "tpczip")]


def main() -> None:
    words = command()
    os.execv(words[0], [*words, *sys.argv[1:]])
