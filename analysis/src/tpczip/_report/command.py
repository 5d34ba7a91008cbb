"""The command line of tpczip-report."""

import argparse
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from .. import __version__
from .._error import Error, errors_at
from .._files.reader import File, Frame
from .._files.whole_file import whole_file
from .._measures.sizes import frame_size
from .sections import report

_STOPPED = 75


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tpczip-report",
        description="Writes one self-contained HTML page about a compressed file or a cluster file.",
        epilog="example: tpczip-report archive.h5 --against clusters.h5 -o report.html",
    )
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the page; an earlier page is replaced")
    parser.add_argument("--against", type=Path, metavar="ORIGINAL", help="FILE's input, to show what was lost")
    parser.add_argument(
        "--frame", metavar="NAME", help="the frame to show in detail (default: the first with clusters)"
    )
    parser.add_argument("--version", action="version", version=f"tpczip-report {__version__}")
    return parser


def _named_frame(file: File, name: str) -> Frame:
    if name not in file:
        raise Error(f"{file.path}: has no frame {name}")
    return file[name]


def _first_frame(file: File) -> Frame | None:
    return next((frame for frame in file.values() if frame_size(frame).clusters), next(iter(file.values()), None))


def _check_output(output: Path) -> None:
    """A slip of the arguments must not replace a data file."""
    with errors_at(str(output)):
        if not output.exists():
            return
        if not output.is_file():
            raise Error(f"{output}: is not a file")
        with output.open("rb") as existing:
            start = existing.read(256).lstrip().lower()
    if start and not start.startswith((b"<!doctype html", b"<html")):
        raise Error(f"{output}: exists and is not an HTML page, so it is kept")


def _write_report(arguments: argparse.Namespace) -> None:
    _check_output(arguments.output)
    with ExitStack() as opened:
        file = opened.enter_context(File(arguments.file))
        against = opened.enter_context(File(arguments.against)) if arguments.against else None
        frame = _first_frame(file) if arguments.frame is None else _named_frame(file, arguments.frame)
        original = None if against is None or frame is None else _named_frame(against, frame.name)
        text = report(file, frame, original)
    with errors_at(str(arguments.output)), whole_file(arguments.output) as partial:
        partial.write_text(text, encoding="utf-8")


def main(argv: Sequence[str] | None = None) -> int:
    """Exits as tpczip does: 0 done, 1 bad data or an I/O error, 2 a wrong call, 75 stopped by a signal."""
    arguments = _parser().parse_args(argv)
    # A scheduler's SIGTERM then unwinds like Ctrl-C, which removes the temporary files.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _write_report(arguments)
    except Error as error:
        print(f"tpczip-report: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _STOPPED
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0
