"""The results as a picture: a bar for each case, with its samples as dots."""

from __future__ import annotations

from pathlib import Path
from statistics import median

from .results import Results, Z, in_z, measured_cases
from .tables import stage_times

BAR_INCHES = 0.22
UNITS = {"memory": "peak MiB", "restart": "seconds"}


def save_plot(results: Results, path: Path) -> None:
    # Imported here, since a compute node may have no Matplotlib.
    from matplotlib.figure import Figure

    panels: dict[str, dict[str, tuple[float, list[float]]]] = {}
    for key, part in results.parts.items():
        z = part[Z].median()
        bars = panels.setdefault(key, {})
        for name in measured_cases(part):
            if key != "stages":
                bars[name] = (in_z(part, name), [seconds / part[name].items / z for seconds in part[name].seconds])
            elif "_ans/" in name:
                frame = name.split("/")[2]
                bars.update({f"{frame} {stage}": (time / z, []) for stage, time in stage_times(part, name).items()})
    panels["memory"] = {name: (peak.bytes / 2**20, []) for name, peak in results.memory.items()}
    panels = {key: bars for key, bars in panels.items() if bars}
    if results.restarts:
        reruns = [run.rerun for run in results.restarts]
        wholes = [run.whole for run in results.restarts]
        panels["restart"] = {"left alone": (median(wholes), wholes), "after a kill": (median(reruns), reruns)}

    heights = [len(bars) + 3 for bars in panels.values()]
    figure = Figure(figsize=(11, BAR_INCHES * sum(heights) + 1), layout="constrained")
    grid = figure.add_gridspec(len(panels), 1, height_ratios=heights)
    for index, (key, bars) in enumerate(panels.items()):
        axes = figure.add_subplot(grid[index])
        axes.barh(list(bars), [value for value, _ in bars.values()], color="#8db4d9")
        for row, (_, samples) in enumerate(bars.values()):
            axes.plot(samples, [row] * len(samples), ".", color="#17324d", markersize=3)
        axes.set_ylim(len(bars) - 0.5, -0.5)
        axes.set_xlabel(UNITS.get(key, "time an item, in Z (shorter is faster)"))
        axes.tick_params(labelsize=8)
    figure.suptitle(", ".join(str(results.context.get(key, "")) for key in ("commit", "back_end", "processor")))
    figure.savefig(path, dpi=100)
