"""The command line of tpczip-report."""

import argparse
import errno
import os
import signal
import sys
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .. import __version__
from .._child import check_not_behind, resolve
from .._error import Error, errors_at
from .._file import File
from .._frame import Frame
from .._measures.sizes import frame_size
from .markup import other_than_page
from .sections import report

_STOPPED = 75


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tpczip-report",
        description="Writes one self-contained HTML page about a compressed file, a CTF file or a cluster file.",
        epilog="example: tpczip-report archive.h5 --against clusters.h5 -o report.html",
    )
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("-o", "--output", required=True, help="the page; an earlier page is replaced")
    parser.add_argument("--against", metavar="ORIGINAL", help="FILE's input, to show what was lost")
    parser.add_argument(
        "--frame", metavar="NAME", help="the frame to show in detail (default: the first with clusters)"
    )
    parser.add_argument(
        "--accept-inexact", action="store_true", help="also show clusters of O2's that do not decode exactly"
    )
    parser.add_argument("--version", action="version", version=f"tpczip-report {__version__}")
    return parser


def _named_frame(file: File, name: str) -> Frame:
    if name not in file:
        raise Error(f"{file.path}: has no frame {name}")
    return file[name]


def _first_frame(file: File) -> Frame | None:
    return next((frame for frame in file.values() if frame_size(frame).clusters), next(iter(file.values()), None))


def _page(arguments: argparse.Namespace) -> str:
    with ExitStack() as opened:
        file = opened.enter_context(File(arguments.file, accept_inexact=arguments.accept_inexact))
        against = (
            opened.enter_context(File(arguments.against, accept_inexact=arguments.accept_inexact))
            if arguments.against
            else None
        )
        frame = _first_frame(file) if arguments.frame is None else _named_frame(file, arguments.frame)
        original = None if against is None or frame is None else _named_frame(against, frame.name)
        return report(file, frame, original)


def _write_whole(target: Path, text: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with partial.open("w", encoding="utf-8") as file:
            print(text, end="", file=file, flush=True)
            try:
                os.fsync(file.fileno())
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some file systems have no way to sync.
                    raise
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _write_report(arguments: argparse.Namespace) -> None:
    target = resolve(arguments.output)
    with errors_at(str(target)):
        if target.exists() and (kind := other_than_page(target) if target.is_file() else "is not a file"):
            raise Error(f"{target}: {kind}, so it is kept")
        for source in filter(None, (arguments.file, arguments.against)):
            check_not_behind(target, resolve(source))
    text = _page(arguments)
    with errors_at(str(target)):
        _write_whole(target, text)


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", module="tpczip", category=UserWarning)
        try:
            yield
        finally:
            for message in dict.fromkeys(str(warning.message) for warning in caught):
                print(f"tpczip-report: warning: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Exits as tpczip does: 0 done, 1 bad data or an I/O error, 2 a wrong call, 75 stopped by a signal."""
    arguments = _parser().parse_args(argv)
    # A scheduler's SIGTERM then unwinds like Ctrl-C, which removes the temporary files.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with _warnings_as_lines():
            _write_report(arguments)
    except Error as error:
        print(f"tpczip-report: {error}".replace("accept_inexact=True", "--accept-inexact"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _STOPPED
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0
