"""The figures of a run, as they are kept in its JSON file."""

from __future__ import annotations

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FORMAT = "tpczip.perf/1"
Z = "yardstick/Z"


@dataclass
class Case:
    items: float
    seconds: list[float] = field(default_factory=list)
    counters: dict[str, list[float]] = field(default_factory=dict)

    def median(self) -> float:
        """Seconds an item."""
        return statistics.median(self.seconds) / self.items

    def fastest(self) -> float:
        """Seconds an item."""
        return min(self.seconds) / self.items

    def spread(self) -> float:
        return max(self.seconds) / min(self.seconds) - 1

    def has_size(self) -> bool:
        return "bytes" in self.counters


Part = dict[str, Case]
"""Cases that ran interleaved in one process, the yardsticks among them."""


@dataclass
class Peak:
    clusters: int
    bytes: int


@dataclass
class Usage:
    seconds: float
    bytes: int


@dataclass
class Restart:
    """The seconds of a job that was left alone, and of the rerun of one that was killed."""

    whole: float
    rerun: float
    interrupted: bool


@dataclass
class Results:
    context: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)
    memory: dict[str, Peak] = field(default_factory=dict)
    output_bytes: dict[str, int] = field(default_factory=dict)
    restarts: list[Restart] = field(default_factory=list)
    python: dict[str, Usage] = field(default_factory=dict)

    def save(self, path: Path, targets: list[dict[str, Any]], **judgement: object) -> None:
        data = {"format": FORMAT, "verdict": None, **asdict(self), "targets": targets, **judgement}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(data, indent=1), encoding="utf-8")

    @staticmethod
    def load(path: Path) -> Results:
        try:
            data = json.loads(path.read_text(encoding="utf-8"))
            if data["format"] != FORMAT:
                raise ValueError(f"its format is {data['format']!r}")
            parts = {key: {name: Case(**case) for name, case in part.items()} for key, part in data["parts"].items()}
            memory = {name: Peak(**peak) for name, peak in data["memory"].items()}
            restarts = [Restart(**restart) for restart in data["restarts"]]
            python = {name: Usage(**usage) for name, usage in data.get("python", {}).items()}
            return Results(data["context"], data["settings"], parts, memory, data["output_bytes"], restarts, python)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{path}: not a result of this release's scripts/perf ({error!r})") from error


def in_z(part: Part, name: str) -> float:
    return part[name].median() / part[Z].median()


def measured_cases(part: Part) -> list[str]:
    return [name for name in part if not name.startswith("yardstick/")]


def read_google_benchmark(report: dict[str, Any]) -> Part:
    part: Part = {}
    for run in sorted(report["benchmarks"], key=lambda run: run["family_index"]):
        if run["run_type"] != "iteration":
            continue
        case = part.setdefault(run["name"].split("/iterations:")[0], Case(run["items"]))
        case.seconds.append(run["real_time"] / 1e3)
        for name, value in run.items():
            if name in ("bytes", "peak_bytes") or name.startswith(("stage:", "copy:")):
                case.counters.setdefault(name, []).append(value)
    return part
