"""Python's keywords for the keys of a job, and the executable's messages in those words."""

import re
from collections.abc import Mapping
from typing import Any

from ._error import Error

_OUTER_KEYS = (
    "overwrite",
    "frames",
    "input_root",
    "shard",
    "audit",
    "salvage",
    "report",
    "format",
    "dry_run",
    "quiet",
    "drop_unplaced",
    "fill_unwritten",
    "not_per_cluster",
)
_KEYS = {
    **{name: ("execution", name) for name in ("threads", "kernels", "memory_limit_gib", "overlap", "part_clusters")},
    **{name: ("storage", name) for name in ("encoding", "deflate_level")},
    **{name: ("expect", name) for name in ("solenoid_bz", "max_time_bin")},
    **{name: ("labels", name) for name in ("run", "first_orbit", "creation_time")},
    "find_tracks": ("compression", "find_tracks"),
    "o2_variant": ("o2", "variant"),
    "accept_inexact": ("o2", "accept_inexact"),
    "dictionary": ("o2", "dictionary"),
    "runs": ("o2", "runs"),
    "sample": ("estimate", "sample"),
    "o2_modes": ("o2", "modes"),
    "decoder": ("decompression", "decoder"),
}
"""The group and the key of each keyword that is not in its task's own group."""

_KEY_OF_FLAG = {
    "--accept-inexact, or accept_inexact=True in Python,": "o2.accept_inexact=True",
    "--drop-unplaced (the job's key drop_unplaced)": "drop_unplaced=True",
    "the job's key fill_unwritten": "fill_unwritten=True",
    "the job's key not_per_cluster": "not_per_cluster",
    "with --solenoid-bz, or as": "as",
    "with --max-time-bin, or as": "as",
    "--overwrite-stale": 'overwrite="stale"',
    "--overwrite": "overwrite=True",
    "--salvage": "salvage=True",
    "--find-tracks": "compression.find_tracks=True",
    "--lossy": 'compression.truncate=True and compression.rejection="A"',
    "--set compression.truncate=true": "compression.truncate=True",
    "--set compression.rejection=A": 'compression.rejection="A"',
    **{f"--encoding {name}": f'storage.encoding="{name}"' for name in ("columns", "ans")},
    **{f"--format {name}": f'format="{name}"' for name in ("ctf", "buffer")},
    "--o2-variant standard": 'o2.variant="standard"',
    "--o2-variant": "o2.variant",
    "--o2-modes ": "o2.modes=",
    "--dictionary": "o2.dictionary",
    "--frames": "frames",
    "--run": "labels.run",
    "--first-orbit": "labels.first_orbit",
    "--creation-time": "labels.creation_time",
}
"""Each comes before those that it starts with."""

_FLAG = re.compile(rf"(?<= )({'|'.join(map(re.escape, _KEY_OF_FLAG))})")
_KEY = re.compile(r'(?<![^ "])(?:(?:de)?compression|execution|storage|expect|estimate|labels|skim|o2)\.([a-z]\w*)')
_PLACE_IN_JOB = re.compile(r"^/dev/stdin: (line \d+: )?|(?<=^path: )output: | \(in a job file, [^)]*\)")


def job_keys(task: str, own_group: str | None, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The executable alone knows the keys of `own_group`, and refuses the others."""
    job: dict[str, Any] = {}
    for name, value in keywords.items():
        group, key = _KEYS.get(name, (None if name in _OUTER_KEYS else own_group, name))
        if group is None and name not in _OUTER_KEYS:
            raise Error(f"{name}: is not a setting of {task}")
        (job if group is None else job.setdefault(group, {}))[key] = value
    return job


def in_keys(message: str, paths: str) -> str:
    """Names a job's keys in the place of flags. Words that are part of `paths` stay as they are."""
    return _FLAG.sub(
        lambda flag: flag[0] if flag[0] in paths else _KEY_OF_FLAG[flag[0]], _PLACE_IN_JOB.sub("", message)
    )


def in_keywords(message: str, paths: str) -> str:
    """The same with keywords."""

    def keyword(key: re.Match[str]) -> str:
        return key[0] if key[0] in paths else f"o2_{key[1]}" if key[0] in ("o2.variant", "o2.modes") else key[1]

    return _KEY.sub(keyword, in_keys(message, paths))
