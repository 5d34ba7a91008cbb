"""The one child that reads and writes files for this process. A crash in it costs no more than a request."""

import atexit
import os
import re
import signal
import socket
import subprocess
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path

from ._error import Error, errors_at
from ._keywords import in_keywords
from ._parcel import Parcel, name_from
from ._process import HOW_TO_GET_IT, Process, memory_file, no_fork

_FLAG = "--serve-python-1"
_WRONG_CALL = 2


def _inherited() -> object:
    """What a child takes from this process when it starts, and what changes its work."""
    rights = re.findall(rb"^(?:Umask|Uid|Gid|Cpus_allowed):.*", Path("/proc/self/status").read_bytes(), re.MULTILINE)
    return dict(os.environ), rights, Path("/proc/self/limits").read_bytes()


class _Child:
    def __init__(self) -> None:
        self.inherited = _inherited()
        self.log = memory_file()
        with no_fork:
            self.channel, its_end = socket.socketpair()
            self.channel.settimeout(None)
            with its_end:
                its_end.setblocking(True)
                streams = {"stdin": its_end, "stdout": subprocess.DEVNULL, "stderr": self.log}
                self.process = Process([_FLAG], {"OMP_WAIT_POLICY": "passive"}, (), **streams)

    def exchange(self, request: Parcel) -> Parcel:
        request.send(self.channel)
        return Parcel.receive(self.channel)

    def end(self) -> str:
        """Says how it ended."""
        self.channel.close()
        self.process.end()
        with self.log:
            said = os.pread(self.log.fileno(), 500, 0).decode(errors="replace").strip().partition("\n")[0]
        if (status := self.process.returncode) == _WRONG_CALL:
            return f"is of another release than this package: {HOW_TO_GET_IT}"
        how = f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"status {status}"
        return f"ended with {how}{said and ': '}{said}"


class _Connection:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: _Child | None = None
        self._closed_files: deque[int] = deque()

    def ask(self, request: Parcel, place: str) -> Parcel:
        """Errors name `place`, unless they are the child's own."""
        try:
            with self._lock, errors_at(place):
                return self._exchange(request, place)
        finally:
            self.close_files()

    def renew(self) -> None:
        """Ends a child that would work otherwise than a new one."""
        with self._lock:
            if self._child is not None and self._child.inherited != _inherited():
                self.end()

    def close_files(self, *files: int) -> None:
        """The garbage collector may call this in the middle of a request, whose end then does the work."""
        self._closed_files.extend(files)
        while self._closed_files and self._lock.acquire(blocking=False):
            try:
                if self._closed_files and (file := self._closed_files.popleft()) and self._child is not None:
                    with suppress(OSError):
                        self._try(self._child, Parcel(call="close", id=file))
            finally:
                self._lock.release()

    def end(self) -> str:
        child, self._child = self._child, None
        return "" if child is None else child.end()

    def forget(self) -> None:
        """For a fork, which gets a child of its own."""
        self._lock = threading.Lock()
        self.end()

    def _try(self, child: _Child, request: Parcel) -> Parcel:
        try:
            return child.exchange(request)
        except ConnectionError:
            raise
        except BaseException:
            self.end()  # After Ctrl-C its next reply would be to the wrong request.
            raise

    def _exchange(self, request: Parcel, place: str) -> Parcel:
        # The first death may have had nothing to do with the request.
        for _ in range(2):
            child = self._child = self._child or _Child()
            try:
                return self._try(child, request)
            except ConnectionError:
                how = self.end()
                request.body["followsDeath"] = True
        raise Error(f"{place}: the tpczip executable {how}")


connection = _Connection()
atexit.register(connection.end)
os.register_at_fork(after_in_child=connection.forget)


def current_folder() -> bytes:
    try:
        return os.fsencode(Path.cwd())
    except FileNotFoundError:
        return b"/"


def ask(request: Parcel, path: object) -> Parcel:
    """`path` is the user's name for the file that the request is about."""
    request.body.setdefault("folder", current_folder())
    reply = connection.ask(request, str(path))
    if "error" in reply.body:
        raise Error(for_user(reply.body["error"], path))
    return reply


def for_user(message: list[int], path: object) -> str:
    return in_keywords(re.sub(r"^/proc/self/fd/\d+", lambda _: str(path), name_from(message)), str(path))


def resolve(path: str | os.PathLike[str]) -> Path:
    """The absolute path, by the executable's rules for ~ and ${NAME}. Each use of a file starts here."""
    connection.renew()
    with errors_at("path"):
        typed = os.fsencode(path)
    return Path(name_from(ask(Parcel(call="resolve", path=typed), os.fsdecode(typed)).body["path"]))


def files_linked_by(source: Path) -> tuple[list[Path], bool]:
    """Also says whether it is certain that there are no more."""
    found = ask(Parcel(call="linked", path=os.fsencode(source)), source).body
    return [Path(name_from(path)) for path in found["paths"]], found["areAll"]


def check_not_behind(target: Path, source: Path) -> None:
    """Raises an Error if a write to `target` would replace `source`, or a file that holds some of its values."""
    if not target.exists():
        return
    linked, are_all = files_linked_by(source)
    if any(file.exists() and target.samefile(file) for file in (source, *linked)):
        raise Error(f"{target}: is the input {source} or a file that it links to, so it is kept")
    if linked and not are_all:
        raise Error(f"{target}: {source} has links that cannot be read, so this may be a file that it links to")
