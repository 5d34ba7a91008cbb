"""Starts the tpczip executable as a process that does not outlive this one."""

import fcntl
import importlib
import importlib.util
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import IO, Any

from ._error import Error, errors_at

_LAUNCHER = "_tpczip_executable"
"""Only the full wheel has this module."""

HOW_TO_GET_IT = (
    "run scripts/build in a clone of tpczip, then put build/release/bin on PATH or set TPCZIP_EXECUTABLE to "
    "build/release/bin/tpczip; or run `pip install .` at the clone's top"
)

no_fork = threading.RLock()
"""A fork waits for this, so that it does not copy a child's end of a pipe or a socket."""

_running: set["Process"] = set()


def _find_executable() -> list[str]:
    """The words that start it."""
    if chosen := os.environ.get("TPCZIP_EXECUTABLE"):
        if found := shutil.which(chosen):
            return [found]
        raise Error(f"TPCZIP_EXECUTABLE is {chosen}, which is not an executable: {HOW_TO_GET_IT}")
    if importlib.util.find_spec(_LAUNCHER):
        return list(importlib.import_module(_LAUNCHER).command())
    if found := shutil.which("tpczip"):
        return [found]
    raise Error(f"this needs the tpczip executable, which is not on PATH: {HOW_TO_GET_IT}")


def memory_file() -> IO[bytes]:
    """It has no name, so nothing is left of it however this process ends."""
    with errors_at("shared memory"):
        return os.fdopen(os.memfd_create("tpczip"), "r+b")


class Process(subprocess.Popen[bytes]):
    """It gets SIGTERM when this process ends, and takes that as a request to remove its unfinished outputs."""

    def __init__(
        self, words: Sequence[str], variables: Mapping[str, str], descriptors: Sequence[int] = (), **streams: Any
    ) -> None:
        command = _find_executable()
        # Under mpirun it inherits the launcher's variables, but is no rank.
        environment = {**os.environ, "TPCZIP_MPI": "0", **variables}
        with no_fork, errors_at(f"cannot run {command[-1]}"), ExitStack() as opened:
            # The system signals a pipe's reader when the last writer has gone, even by SIGKILL.
            watched, lifeline = os.pipe()
            opened.callback(os.close, watched)
            self._lifeline = os.fdopen(lifeline, "wb", buffering=0)
            super().__init__([*command, *words], env=environment, pass_fds=(watched, *descriptors), **streams)
            fcntl.fcntl(watched, fcntl.F_SETOWN, self.pid)
            fcntl.fcntl(watched, fcntl.F_SETSIG, signal.SIGTERM)
            fcntl.fcntl(watched, fcntl.F_SETFL, os.O_ASYNC)
            _running.add(self)

    def end(self) -> None:
        """Stops it if it still runs, and waits for that."""
        self.terminate()
        self._lifeline.close()
        _running.discard(self)
        self.wait()


def _disown_all() -> None:
    """A fork must neither keep its parent's processes alive nor stop them."""
    for process in list(_running):
        process.returncode = 0
        process.end()
    no_fork.release()


os.register_at_fork(before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=_disown_all)
