"""Judges a run against a base, which may come from a machine of another speed."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .results import Case, Part, Results, Z, measured_cases

PASS, REGRESSION, TOO_NOISY = "pass", "regression", "too noisy to tell"
TIME_TOLERANCE = 1.15
# What growth and noise may add up to in a case that passes: safely below a slowdown of 30%.
DOUBT_TOLERANCE = 1.25
MEMORY_TOLERANCE = 1.10
SIZE_TOLERANCE = 1.01
CONFIRMATIONS = 3

TimeAgain = Callable[[str, str], Part]
"""Times the cases of a part that match a pattern."""


@dataclass
class Finding:
    case: str
    quantity: str
    growth: float
    verdict: str


@dataclass
class Comparison:
    findings: list[Finding]
    not_compared: list[str]

    def verdict(self) -> str:
        verdicts = {finding.verdict for finding in self.findings}
        return next((verdict for verdict in (REGRESSION, TOO_NOISY) if verdict in verdicts), PASS)


def check_comparable(base: Results, settings: dict[str, object]) -> None:
    keys = ["input", "clusters", "copies", "sizes", "stream_length", "kernels"]
    # Without a CTF file a run only lacks that case.
    keys += ["ctf"] if base.settings["ctf"] and settings["ctf"] else []
    for key in keys:
        old, new = base.settings[key], settings[key]
        if key in ("input", "ctf"):
            old, new = (path and Path(str(path)).name for path in (old, new))
        if old != new:
            raise ValueError(f"the base was measured with {key} = {old}, and this run would have {new}")


def yardstick_of(name: str) -> str:
    """Memory bounds the scans, so they go by memcpy on as many threads."""
    return "yardstick/memcpy/" + name.rsplit("/", 1)[1] if name.startswith("scan/") else Z


def doubt(case: Case) -> float:
    """The factor by which noise may have inflated a figure: half of its samples' spread."""
    return math.sqrt(1 + case.spread())


def judge_time(base: Part, new: Part, name: str) -> Finding:
    """By the growth of a case's ratio to its yardstick. Noise seldom moves both the median and the fastest sample."""
    yardstick = yardstick_of(name)
    least, most = sorted(
        (cost(new[name]) / cost(new[yardstick])) / (cost(base[name]) / cost(base[yardstick]))
        for cost in (Case.median, Case.fastest)
    )
    if least > TIME_TOLERANCE:
        return Finding(name, "time", least, REGRESSION)
    # These two are in the growth's denominator, so it is their noise that hides a slowdown.
    hidden = max(doubt(base[name]), doubt(new[yardstick]))
    clear = most <= TIME_TOLERANCE and max(most, 1) * hidden <= DOUBT_TOLERANCE
    return Finding(name, "time", most, PASS if clear else TOO_NOISY)


def settle(tries: list[Finding]) -> Finding:
    """A case in doubt must pass twice, or trying again would only give a slowdown more chances to slip through."""
    passes = [finding for finding in tries if finding.verdict == PASS]
    if tries[0].verdict == PASS or len(passes) >= 2:
        return passes[-1]
    if all(finding.verdict == REGRESSION for finding in tries):
        return min(tries, key=lambda finding: finding.growth)
    return Finding(tries[0].case, "time", max(finding.growth for finding in tries), TOO_NOISY)


def judge_times(key: str, base: Part, new: Part, time_again: TimeAgain | None) -> list[Finding]:
    tries = {name: [judge_time(base, new, name)] for name in measured_cases(new) if name in base}

    def may_change(name: str) -> bool:
        verdict = settle(tries[name]).verdict
        return verdict == REGRESSION or (verdict == TOO_NOISY and doubt(base[name]) <= DOUBT_TOLERANCE)

    for _ in range(CONFIRMATIONS):
        if time_again and (names := list(filter(may_change, tries))):
            again = time_again(key, "|".join(f"^{re.escape(name)}(/|$)" for name in names))
            for name in names:
                tries[name].append(judge_time(base, again, name))
    return [settle(findings) for findings in tries.values()]


def judge_bytes(quantity: str, base: dict[str, float], new: dict[str, float], tolerance: float) -> Iterator[Finding]:
    for name in filter(base.__contains__, new):
        growth = new[name] / base[name]
        yield Finding(name, quantity, growth, PASS if growth <= tolerance else REGRESSION)


def peaks(results: Results) -> dict[str, float]:
    return {name: peak.bytes for name, peak in results.memory.items()}


def sizes(results: Results) -> dict[str, float]:
    cases = {name: case for part in results.parts.values() for name, case in part.items()}
    counted = {name: cases[name].counters["bytes"][0] for name in measured_cases(cases) if cases[name].has_size()}
    return {**counted, **results.output_bytes}


def case_names(results: Results) -> set[str]:
    timed = (name for part in results.parts.values() for name in measured_cases(part))
    return {*timed, *results.memory, *results.output_bytes}


def compare(base: Results, new: Results, time_again: TimeAgain | None = None) -> Comparison:
    findings = list(judge_bytes("memory", peaks(base), peaks(new), MEMORY_TOLERANCE))
    for key, part in new.parts.items():
        findings += judge_times(key, base.parts.get(key, {}), part, time_again)
    # Every run has sizes, so they do not show that the base covers what was asked for.
    if not findings:
        raise ValueError("the two runs have no case in common")
    findings += judge_bytes("size", sizes(base), sizes(new), SIZE_TOLERANCE)
    return Comparison(findings, sorted(case_names(base) ^ case_names(new)))
