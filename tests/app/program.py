"""Runs the executable as a user does."""

import functools
import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TPCZIP = os.environ.get("TPCZIP", str(ROOT / "build/release/bin/tpczip"))
SHARED = Path(os.environ.get("TPCZIP_SHARED", ROOT.parent / "shared")).resolve()
FROZEN = ROOT / "tests/core/frozen"
PATIENCE = 300
ERROR = "tpczip: error: "

measures_memory = pytest.mark.skipif("TPCZIP_SANITIZED" in os.environ, reason="sanitizers take memory of their own")
is_slow_under_sanitizers = pytest.mark.skipif("TPCZIP_SANITIZED" in os.environ, reason="too slow under sanitizers")


def environment(changes=None):
    """Without the caller's choices for threads and launchers."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "KOKKOS_", "SLURM_"))}
    return {**kept, "OMP_WAIT_POLICY": "passive", **(changes or {})}


def command(*words):
    return [TPCZIP, *map(str, words)]


def run(*words, status=0, env=None, launcher=(), ulimit=None):
    def set_limit():
        resource.setrlimit(ulimit[0], (ulimit[1], ulimit[1]))

    done = subprocess.run(
        [*launcher, *command(*words)],
        env=environment(env),
        preexec_fn=set_limit if ulimit else None,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
        check=False,
    )
    assert status in (None, done.returncode), done.stderr
    return done


@functools.cache
def version():
    return run("--version").stdout


def errors(*words, status=1, **options):
    """The lines with which a call fails. It may print nothing else to standard error."""
    lines = run(*words, status=status, **options).stderr.splitlines()
    assert all(line.startswith(ERROR) for line in lines), lines
    return [line.removeprefix(ERROR) for line in lines]


def refusal(*words, **options):
    """The one line with which a call fails."""
    lines = errors(*words, **options)
    assert len(lines) == 1, lines
    return lines[0]


def refusals(task, paths, *words):
    """Each file must fail with one line that starts with its path. Gives the rest of each line."""
    lines = [line.split(": ", 1) for line in errors(task, *paths, *words)]
    assert sorted(path for path, _ in lines) == sorted(map(str, paths)), lines
    return [dict(lines)[str(path)] for path in paths]


def assert_each_has(texts, parts):
    for text, part in zip(texts, parts, strict=True):
        assert part in text, f"{text!r} lacks {part!r}"


def write_job(**keys):
    Path("job.json").write_text(json.dumps(keys))


def printed_json(*words, **options):
    return json.loads(run(*words, "--json", **options).stdout)


def read_json(path):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return json.loads(Path(path).read_text(encoding="utf-8"), parse_constant=refuse)


def report_of(*words, **options):
    run(*words, "--report", "report.json", **options)
    return read_json("report.json")


def statuses(report):
    return [file["status"] for file in report["files"]]
