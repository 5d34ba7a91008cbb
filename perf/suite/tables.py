"""The results as text."""

from __future__ import annotations

import statistics

from .compare import PASS, Comparison
from .results import Part, Results, Z, in_z, measured_cases
from .targets import O2_SAMPLE_CLUSTERS, all_targets


def print_table(header: list[str], rows: list[list[str]]) -> None:
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    print()
    for first, *rest in (header, *rows):
        print("  ".join([first.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(rest, widths[1:]))]))


def print_cases(key: str, part: Part) -> None:
    rows = []
    for name, case in part.items():
        bits = f"{8 * case.counters['bytes'][0] / case.items:.1f}" if case.has_size() else ""
        figures = [f"{case.items:,.0f}", f"{case.median() * 1e9:.3f}", f"{in_z(part, name):.3f}"]
        rows.append([name, *figures, f"{case.spread():.0%}", bits])
    print_table([key, "items", "ns an item", "Z", "spread", "bits an item"], rows)


def stage_times(part: Part, name: str, kind: str = "stage:") -> dict[str, float]:
    """Seconds a cluster, by stage. The kind "copy:" gives those of a copy of the stage's bytes."""
    case = part[name]
    stages = {key: values for key, values in case.counters.items() if key.startswith(kind)}
    return {key.removeprefix(kind): statistics.median(values) / case.items for key, values in stages.items()}


def print_stages(part: Part) -> None:
    for name in measured_cases(part):
        byte, z = part["yardstick/memcpy/threads:1"].median(), part[Z].median()
        times = stage_times(part, name)
        times["all, with copies and fences"] = part[name].median()
        rows = [[stage, f"{time * 1e9:.2f}", f"{time / z:.3f}", f"{time / byte:.1f}"] for stage, time in times.items()]
        print_table([name, "ns a cluster", "Z", "bytes that memcpy moves in that time"], rows)


def print_device(part: Part) -> None:
    rates = []
    for name in measured_cases(part):
        case, copies = part[name], stage_times(part, name, "copy:")
        if not copies:
            rates.append([name, f"{case.median() * case.items * 1e3:.3f}", f"{1e-9 / case.median():.3f}"])
        rows = []
        for stage, time in stage_times(part, name).items():
            milliseconds = [f"{seconds * case.items * 1e3:.3f}" for seconds in (time, copies[stage])]
            rows.append([stage, *milliseconds, f"{time / copies[stage]:.1f}"])
        print_table([name, "ms", "ms to copy its bytes", "times the copy"], rows)
    print_table(["on the device", "ms", "billion clusters a second"], rates)


def print_cores(part: Part, threads: list[int]) -> None:
    rows = []
    for command in dict.fromkeys(name.rpartition("/")[0] for name in measured_cases(part)):
        cases = {count: part.get(f"{command}/threads:{count}") for count in threads}
        one, two = cases.get(1), cases.get(2)
        shares = [f"{statistics.median(two.counters[key]):.1%}" if two else "" for key in ("serial", "file_thread")]
        gains = [f"{one.median() / case.median():.2f}" if one and case else "" for case in cases.values()]
        rows.append([command, *shares, *gains[1:]])
    print_table(["cores", "serial", "file thread", *(f"speed-up with {count}" for count in threads[1:])], rows)


def print_results(results: Results) -> None:
    for key, value in results.context.items():
        print(f"{key}: {value}")
    for key, part in results.parts.items():
        print_cases(key, part)
    print_stages(results.parts.get("stages", {}))
    print_device(results.parts.get("device", {}))
    print_cores(results.parts.get("cores", {}), results.settings.get("threads", []))
    peaks = [[name, f"{peak.clusters:,}", f"{peak.bytes / 2**20:.1f}"] for name, peak in results.memory.items()]
    print_table(["memory", "clusters a frame", "peak MiB"], peaks)
    print_table(["the base frame's file", "bytes"], [[name, f"{n:,}"] for name, n in results.output_bytes.items()])
    restarts = [[str(n), f"{run.whole:.2f}", f"{run.rerun:.2f}"] for n, run in enumerate(results.restarts, 1)]
    print_table(["restart", "seconds left alone", "seconds after a kill"], restarts)
    usages = [[name, f"{usage.seconds:.3f}", f"{usage.bytes / 1e6:.0f}"] for name, usage in results.python.items()]
    print_table(["in Python", "seconds", "peak MB"], usages)
    rows = []
    for target in all_targets(results):
        bound = f"{'>=' if target.at_least else '<='} {target.bound:g}"
        rows.append([target.what, f"{target.measured:.2f}", bound, target.verdict()])
    print_table(["targets", "measured", "target", ""], rows)
    if rows and int(results.context.get("base_clusters", O2_SAMPLE_CLUSTERS)) != O2_SAMPLE_CLUSTERS:
        print("\nZ and O2's figures are defined on the sample pbpb-2m.h5. On this frame they are only a guide.")


def print_comparison(comparison: Comparison, base: str) -> None:
    faults = [finding for finding in comparison.findings if finding.verdict != PASS]
    rows = [[fault.case, fault.quantity, f"{fault.growth - 1:+.0%}", fault.verdict] for fault in faults]
    print_table(["only in one run, so not compared"], [[name] for name in comparison.not_compared])
    print_table(["did not pass", "in", "growth", ""], rows)
    count = len(comparison.findings)
    print(f"\n{count - len(faults)} of {count} figures pass against {base}. Verdict: {comparison.verdict()}")
