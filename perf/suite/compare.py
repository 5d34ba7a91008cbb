"""Finds regressions between two runs, which may come from machines of different speed."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from .results import Case, Part, Results, Z, measured_cases

TIME_TOLERANCE = 1.15
MEMORY_TOLERANCE = 1.10
CONFIRMATIONS = 3


def check_comparable(base: Results, settings: dict[str, object]) -> None:
    for key in ("input", "clusters", "copies", "sizes", "stream_length", "kernels"):
        old, new = base.settings[key], settings[key]
        if key == "input":
            old, new = (path and Path(str(path)).name for path in (old, new))
        if old != new:
            raise ValueError(f"the base was measured with {key} = {old}, and this run would have {new}")


def yardstick_of(name: str) -> str:
    """Memory bounds the scans, so they go by memcpy on as many threads."""
    return "yardstick/memcpy/" + name.rsplit("/", 1)[1] if name.startswith("scan/") else Z


def slowdown(base: Part, new: Part, name: str) -> float:
    """The growth of a case's ratio to its yardstick. Noise seldom moves both the median and the fastest sample."""
    yardstick = yardstick_of(name)
    return min(
        (cost(new[name]) / cost(new[yardstick])) / (cost(base[name]) / cost(base[yardstick]))
        for cost in (Case.median, Case.fastest)
    )


def too_slow(base: Part, new: Part) -> dict[str, float]:
    slowdowns = {name: slowdown(base, new, name) for name in measured_cases(new) if name in base}
    return {name: factor for name, factor in slowdowns.items() if factor > TIME_TOLERANCE}


def regressions(base: Results, new: Results, time_again: Callable[[str, str], Part]) -> dict[str, float]:
    """Growth factors by case. A suspect counts only if it is slow again each time that it is measured again."""
    shared = [key for key in new.parts if set(measured_cases(new.parts[key])) & base.parts.get(key, {}).keys()]
    peaks = {name: peak.bytes / base.memory[name].bytes for name, peak in new.memory.items() if name in base.memory}
    if not shared and not peaks:
        raise ValueError("the two runs have no case in common")
    found = {name: factor for name, factor in peaks.items() if factor > MEMORY_TOLERANCE}
    for key in shared:
        suspects = too_slow(base.parts[key], new.parts[key])
        for _ in range(CONFIRMATIONS):
            if suspects:
                pattern = "|".join(f"^{re.escape(name)}(/|$)" for name in suspects)
                again = too_slow(base.parts[key], time_again(key, pattern))
                suspects = {name: min(factor, again[name]) for name, factor in suspects.items() if name in again}
        found |= suspects
    return found
