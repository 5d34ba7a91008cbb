"""Runs a job in a process of its own, so that a long one keeps no thread from reading."""

import fcntl
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from ._error import Error, errors_at
from ._process import Process, memory_file

_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_VARIABLE_OF_BYTE = "TPCZIP_BYTE_{:X}"


@dataclass
class Outcome:
    status: int = 0
    printed: str = ""
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    report: dict[str, Any] | None = None

    def reword(self, change: Callable[[str], str]) -> None:
        def in_report(value: Any, key: str) -> Any:
            if isinstance(value, dict):
                return {name: in_report(item, name) for name, item in value.items()}
            if isinstance(value, list):
                return [in_report(item, key) for item in value]
            return change(value) if isinstance(value, str) and key in ("input", "error", "warnings", "cause") else value

        self.printed, self.report = change(self.printed), in_report(self.report, "")
        self.errors, self.warnings = list(map(change, self.errors)), list(map(change, self.warnings))

    def checked_report(self) -> dict[str, Any]:
        if self.status != 0 or self.report is None:
            raise Error("; ".join(self.errors) or f"tpczip gave no report, and the status {self.status}", self.report)
        return self.report


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, range | set | frozenset):
        return list(value)
    raise TypeError(f"a {type(value).__name__} cannot be the value of a setting")


def _as_dicts(value: object) -> object:
    """The numbers of runs are keys, and may be NumPy's."""
    if not isinstance(value, Mapping):
        return value
    return {key.item() if isinstance(key, np.generic) else key: _as_dicts(item) for key, item in value.items()}


def job_text(job: object) -> str:
    """Its names have the bytes that they have in the system, as surrogates where those are not UTF-8."""
    with errors_at("the job"):
        text = json.dumps(_as_dicts(job), ensure_ascii=False, default=_plain)
        return os.fsencode(text).decode(errors="surrogateescape")


def _listen(messages: IO[bytes], show_progress: Callable[[str], None]) -> Outcome:
    outcome = Outcome()
    for raw in messages:
        line = raw.decode(errors="replace").rstrip("\n").removeprefix("tpczip: ")
        kind, _, text = line.partition(": ")
        if kind == "progress":
            show_progress(text)
        elif kind == "report":
            outcome.report = json.loads(text)
        elif kind == "warning":
            outcome.warnings.append(text)
        else:
            outcome.errors.append(line.removeprefix("error: "))
    return outcome


def _as_utf8(job: Mapping[str, Any]) -> tuple[bytes, list[str], dict[str, str]]:
    """A job must be UTF-8. So other bytes go into a flag if they name a frame, and into variables if a path."""
    flags = []
    if _NOT_UTF8.search(frames := job_text(job.get("frames"))):
        names = json.loads(frames)
        job, flags = {**job, "frames": None}, [f"--frames={names if isinstance(names, str) else ','.join(names)}"]
    text, variables = job_text(job), {}
    for byte in set(_NOT_UTF8.findall(text)):
        name = _VARIABLE_OF_BYTE.format(ord(byte) & 0xFF)
        text, variables[name] = text.replace(byte, f"${{{name}}}"), byte
    return text.encode(), flags, variables


@contextmanager
def _copy_of(descriptor: int) -> Iterator[int]:
    """Its number is that of no standard stream, so a child keeps it. Of a closed descriptor, writing to it fails."""
    with ExitStack() as opened:
        try:
            os.fstat(descriptor)
        except OSError:
            descriptor = opened.enter_context(Path(os.devnull).open("rb")).fileno()
        with errors_at("the output"):
            copy = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 3)
        opened.callback(os.close, copy)
        yield copy


def execute(
    job: Mapping[str, Any] | str,
    descriptors: Sequence[int] = (),
    show_progress: Callable[[str], None] = lambda _: None,
    stream: int = 1,
) -> Outcome:
    """Runs a job, or a job file. In a job no name can be taken for a flag.

    The job can read `descriptors`, and its output "-" is the descriptor `stream`.
    """
    text, flags, variables = (b"", [], {}) if isinstance(job, str) else _as_utf8(job)
    # The relative paths of a job on standard input start at the current folder.
    words = ["run", job if isinstance(job, str) else "/dev/stdin", *flags]
    with memory_file() as job_file, memory_file() as printed, _copy_of(stream) as streamed:
        job_file.write(text)
        job_file.seek(0)
        variables["TPCZIP_SUPERVISED"] = "1"
        variables["TPCZIP_SUPERVISOR_STREAM"] = str(streamed)
        process = Process(
            words, variables, [*descriptors, streamed], stdin=job_file, stdout=printed, stderr=subprocess.PIPE
        )
        assert process.stderr is not None
        try:
            with process.stderr:
                outcome = _listen(process.stderr, show_progress)
            outcome.status = process.wait()
        finally:
            process.end()
        printed.seek(0)
        outcome.printed = printed.read().decode(errors="replace")
    return outcome
