"""The plots of `tpczip-report`. Each draws on the Matplotlib axes that it is given."""

from collections.abc import Collection, Iterable
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from ._clusters import Clusters
from ._error import Error
from ._file import File
from ._format import UNITS
from ._frame import Frame
from ._geometry import ROW_X, ROWS, SECTORS, sector_list
from ._measures.bands import MASSES, RESOLUTION, Bands
from ._measures.distributions import RESIDUALS, count_residuals, middle_window
from ._measures.loss import Loss
from ._measures.sizes import column_sizes, frame_size
from ._selection import Selection
from ._tracks import Tracks

__all__ = [
    "column_bits",
    "dedx",
    "event_display",
    "occupancy",
    "rejection_causes",
    "residuals",
    "share_trend",
    "size_trend",
    "track_charge_change",
    "truncation_change",
]

_BLUE, _ORANGE, _RED, _GREY = "#1f6fb2", "#e8912d", "#b8433a", "#aab2bd"
_KIND_COLOURS = {"attached": _BLUE, "unattached": _ORANGE, "rejected": _RED}
_DISPLAYED_CLUSTERS = {"beam": 40_000, "side": 7_000}
_MOST_POINTS = 300_000
_MOMENTA = (0.08, 10)
_DEDX_RANGE = (0.55, 16)
"""In units of the minimum."""
_BANDS = {"e": ("#2e8b57", 4), "π": (_RED, 8), "K": ("#c26a00", 0.17), "p": ("#7b3fa0", 0.31)}
"""The colour of each, and the momentum at which its name stands."""


def _check_choice(argument: str, given: str, choices: Collection[str]) -> None:
    if given not in choices:
        raise Error(f"{argument}: {given!r} is not one of {', '.join(choices)}")


def _says_none(ax: Axes, count: int, what: str) -> bool:
    if count == 0:
        ax.text(0.5, 0.5, f"no {what}", ha="center", va="center", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
    return count == 0


def _legend_above(ax: Axes, markerscale: float = 1) -> None:
    ax.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderaxespad=0, markerscale=markerscale
    )


def column_bits(ax: Axes, frame: Frame) -> None:
    """What each column of a compressed frame costs, beside its order-0 entropy."""
    if _says_none(ax, frame_size(frame).stored, "clusters"):
        return
    sizes = [size for size in column_sizes(frame) if size.entries or size.stored_bits]
    sizes.sort(key=lambda size: -max(size.stored_bits, size.entropy_bits))
    places = np.arange(len(sizes))
    ax.bar(places - 0.2, [size.stored_bits for size in sizes], 0.4, color=_BLUE, label="stored")
    ax.bar(places + 0.2, [size.entropy_bits for size in sizes], 0.4, color=_GREY, label="order-0 entropy")
    ax.set_xticks(places, [size.name for size in sizes], rotation=45, ha="right", rotation_mode="anchor")
    ax.set(ylabel="bits a stored cluster", xlim=(-0.7, len(sizes) - 0.3))
    ax.legend(frameon=False)


def residuals(ax: Axes, frame: Frame, coordinate: Literal["pad", "time"] = "pad") -> None:
    """The attached clusters' distance from the track model's prediction."""
    _check_choice("coordinate", coordinate, RESIDUALS)
    unit, reach = UNITS[coordinate], 4 * UNITS[coordinate]
    counts, beyond = count_residuals(frame, coordinate, reach)
    total = int(counts.sum()) + beyond
    if _says_none(ax, total, "residuals"):
        return
    ax.stairs(counts, (np.arange(-reach, reach + 2) - 0.5) / unit, fill=True, color=_BLUE)
    ax.set(xlabel=f"{coordinate} residual ({'pads' if coordinate == 'pad' else 'time bins'})", ylabel="clusters")
    ax.set(xlim=(-reach / unit, reach / unit), ylim=(0.5, 3 * max(counts.max(), 1)), yscale="log")
    ax.text(0.98, 0.97, f"{beyond / total:.2%} lie outside", ha="right", va="top", transform=ax.transAxes)


def occupancy(ax: Axes, frame: Frame) -> None:
    """The stored clusters in each sector and row."""
    counts = frame._decoded().count_by_row()
    if _says_none(ax, int(counts.sum()), "clusters"):
        return
    image = ax.imshow(counts, origin="lower", aspect="auto", interpolation="nearest", vmin=0)
    ax.set(xlabel="pad row", ylabel="sector", yticks=range(0, SECTORS, 6), xticks=range(0, ROWS, 20))
    ax.figure.colorbar(image, ax=ax, label="clusters", pad=0.015)


def _part_of_frame(
    frame: Frame, view: str, sectors: int | Iterable[int] | None, window: tuple[float, float] | None
) -> tuple[Clusters, list[int], tuple[float, float]]:
    if sectors is None:
        groups = np.arange(SECTORS).reshape(2 if view == "beam" else SECTORS, -1)
        sectors = groups[frame._decoded().count_by_row().reshape(len(groups), -1).sum(axis=1).argmax()].tolist()
    chosen = sector_list(sectors)
    window = window or middle_window(frame, chosen, _DISPLAYED_CLUSTERS[view])
    decoded = frame._decoded()
    return Clusters(decoded.table_of(decoded.indices_of(Selection(chosen, *window)))), chosen, window


def _part_of_clusters(
    clusters: Clusters, sectors: int | Iterable[int] | None, window: tuple[float, float] | None
) -> tuple[Clusters, list[int], tuple[float, float]]:
    # A new table has no frame, whose tracks a selection would fit.
    clusters = Clusters(clusters)
    clusters._require_positions("event_display")
    chosen = sector_list(np.unique(clusters["sector"]).tolist() if sectors is None else sectors)
    bins = clusters["time"] / UNITS["time"]
    start, stop = window or (np.floor(bins.min(initial=np.inf)), np.floor(bins.max(initial=0)) + 1)
    shown = clusters[np.isin(clusters["sector"], chosen) & (bins >= start) & (bins < stop)]
    return shown, chosen, (start, stop)


def _named_sectors(sectors: list[int]) -> str:
    if len(sectors) == 1:
        return f"sector {sectors[0]}"
    is_run = sectors[-1] - sectors[0] == len(sectors) - 1
    return f"sectors {sectors[0]} to {sectors[-1]}" if is_run else f"{len(sectors)} sectors"


def event_display(
    ax: Axes,
    frame: Frame | Clusters,
    view: Literal["beam", "side"] = "beam",
    sectors: int | Iterable[int] | None = None,
    window: tuple[float, float] | None = None,
) -> None:
    """Attached and unattached clusters, along the beam (x and y) or from the side (time and the row's distance).

    By default it shows all of a selection of `Clusters`. Of a frame it shows the busier side, or the busiest sector, in
    a `window` of time bins at the frame's middle.
    """
    _check_choice("view", view, _DISPLAYED_CLUSTERS)
    if isinstance(frame, Frame):
        clusters, chosen, (start, stop) = _part_of_frame(frame, view, sectors, window)
    else:
        clusters, chosen, (start, stop) = _part_of_clusters(frame, sectors, window)
    if _says_none(ax, len(clusters), "clusters"):
        return
    if view == "beam":
        across, up, _ = clusters.xyz()
        ax.set(xlabel="x (cm)", ylabel="y (cm)", xlim=(-255, 255), ylim=(-255, 255), aspect="equal")
    else:
        across, up = clusters["time"] / UNITS["time"], ROW_X[clusters["row"]]
        ends = np.where(np.isfinite([start, stop]), [start, stop], [across.min(), across.max() + 1])
        ax.set(xlabel="time bin", ylabel="distance of the row (cm)", xlim=tuple(ends), ylim=(82, 249))
    attached = clusters.get("attached", np.zeros(len(clusters), bool))
    # A few clusters need larger dots than a crowd.
    size = (0.9 if view == "beam" else 1.7) * float(np.clip((_DISPLAYED_CLUSTERS[view] / len(clusters)) ** 0.2, 0.6, 2))
    for kind, mask in (("unattached", ~attached), ("attached", attached)):
        shown = np.flatnonzero(mask)[:: 1 + len(clusters) // _MOST_POINTS]
        ax.plot(across[shown], up[shown], "o", ms=size, mew=0, color=_KIND_COLOURS[kind], label=kind, rasterized=True)
    ax.set_xlabel(f"{ax.get_xlabel()}\n{_named_sectors(chosen)}, time bins {start:g} to {stop:g}")
    _legend_above(ax, markerscale=6 / size)


def _with_dedx(tracks: Tracks) -> Tracks:
    return tracks[np.isfinite(tracks["p"]) & (tracks["p"] > 0) & (tracks["dEdx"] > 0) & ~tracks["found"]]


def _draw_bands(ax: Axes, bands: Bands) -> None:
    momenta = np.geomspace(*_MOMENTA, 200)
    for particle in MASSES:
        (colour, named_at), line = _BANDS[particle], bands.dedx(particle, momenta)
        ax.fill_between(momenta, line * (1 - RESOLUTION), line * (1 + RESOLUTION), color=colour, alpha=0.1, lw=0)
        ax.plot(momenta, line, color=colour, lw=0.9, label=particle)
        place = (named_at, float(np.interp(named_at, momenta, line)))
        style = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": colour, "linewidth": 0.6}
        ax.text(*place, particle, color=colour, ha="center", va="center", bbox=style)


def dedx(ax: Axes, tracks: Tracks, scale_of: Tracks | None = None) -> None:
    """The density of tracks in dE/dx and momentum, with the bands that are expected for e, π, K and p.

    It leaves out the tracks that tpczip's finder made. The bands' height and steepness are fitted to the tracks. The
    axes, the cells and the bands are chosen for the tracks `scale_of`, if given, so that two plots can be compared.
    """
    shown = _with_dedx(tracks)
    if _says_none(ax, len(shown), "tracks with a momentum and a dE/dx"):
        return
    scale = shown if scale_of is None or not len(others := _with_dedx(scale_of)) else others
    bands = Bands.fitted_to(scale["p"], scale["dEdx"])
    limits = (bands.minimum * _DEDX_RANGE[0], bands.minimum * _DEDX_RANGE[1])
    cells = int(np.clip(12 * len(scale) ** 0.25, 60, 250))
    edges = [np.geomspace(*_MOMENTA, cells + 1), np.geomspace(*limits, cells + 1)]
    counts, most = (np.histogram2d(table["p"], table["dEdx"], edges)[0].T for table in (shown, scale))
    # It starts below 1, so that a single track is not white.
    shades = LogNorm(0.4, max(most.max(), 5))
    mesh = ax.pcolormesh(*edges, np.ma.masked_equal(counts, 0), norm=shades, cmap="Blues", rasterized=True)
    bar = ax.figure.colorbar(mesh, ax=ax, label="tracks in a cell", pad=0.015, format="{x:g}")
    bar.ax.set_ylim(bottom=1)
    bar.ax.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    _draw_bands(ax, bands)
    ax.set(xscale="log", yscale="log", xlabel="momentum (GeV/c)", ylabel="dE/dx (qTot per cm)")
    ax.set(xlim=_MOMENTA, ylim=limits)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
    ax.text(0.98, 0.97, f"{counts.sum():,.0f} tracks", ha="right", va="top", transform=ax.transAxes)


def _frame_axis(ax: Axes, count: int) -> None:
    ax.set(xlabel="frame, counted from 0", xlim=(-0.6, count - 0.4))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def size_trend(ax: Axes, file: File) -> None:
    """The bits a stored cluster of each frame that has any."""
    bits = {index: size.bits for index, size in enumerate(map(frame_size, file.values())) if size.stored}
    if _says_none(ax, len(bits), "clusters"):
        return
    ax.plot(list(bits), list(bits.values()), "o-", ms=4, color=_BLUE)
    ax.set(ylabel="bits a stored cluster", ylim=(0.95 * min(bits.values()), 1.05 * max(bits.values()) + 0.1))
    _frame_axis(ax, len(file))


def share_trend(ax: Axes, file: File) -> None:
    """The clusters of each frame; in a compressed file, split into attached, unattached and rejected."""
    sizes = [frame_size(frame) for frame in file.values()]
    if _says_none(ax, sum(size.clusters for size in sizes), "clusters"):
        return
    edges, below = np.arange(len(sizes) + 1) - 0.5, np.zeros(len(sizes))
    for kind, colour in _KIND_COLOURS.items() if file.compressed else [("all", _BLUE)]:
        above = below + [size.kinds.get(kind, size.clusters) for size in sizes]
        ax.stairs(above, edges, baseline=below, fill=True, color=colour, label=kind)
        below = above
    ax.set(ylabel="clusters")
    _frame_axis(ax, len(file))
    _legend_above(ax)


def rejection_causes(ax: Axes, loss: Loss) -> None:
    """The rejected clusters by cause."""
    if _says_none(ax, sum(loss.rejected.values()), "rejected clusters"):
        return
    shares = [count / loss.clusters for count in loss.rejected.values()]
    bars = ax.barh(list(loss.rejected), shares, color=_RED)
    ax.bar_label(bars, [f"{count:,}" for count in loss.rejected.values()], padding=4)
    ax.set(xlabel="share of the original's clusters", xlim=(0, 1.2 * max(shares)))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.invert_yaxis()


def truncation_change(ax: Axes, loss: Loss, field: str = "qTot") -> None:
    """How truncation changes each value of qTot, qMax, sigmaPad or sigmaTime that the frame has."""
    _check_choice("field", field, loss.truncation)
    change = loss.truncation[field]
    if _says_none(ax, len(change.counts), "stored clusters"):
        return
    ax.axhspan(change.bias - change.spread, change.bias + change.spread, color=_GREY, alpha=0.4, lw=0, label="spread")
    ax.axhline(change.bias, color=_RED, lw=1, label="bias")
    ax.plot(change.before, change.relative, "o", ms=2.5, mew=0, color=_BLUE)
    if field.startswith("q") and change.before.max() > 0:
        ax.set_xscale("log", nonpositive="mask")
    reach = max(1.1 * float(np.abs(change.relative).max()), 0.01)
    ax.set(xlabel=f"{field}, as in the original", ylabel="change", ylim=(-reach, reach))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    _legend_above(ax)


def track_charge_change(ax: Axes, loss: Loss, field: str = "qTot") -> None:
    """How truncation changes each track's truncated mean of qTot or qMax."""
    _check_choice("field", field, loss.track_charge)
    change = loss.track_charge[field]
    if _says_none(ax, len(change.counts), "tracks"):
        return
    reach = max(abs(change.bias) + 5 * change.spread, 0.001)
    counts, edges = np.histogram(np.clip(change.relative, -reach, reach), 61, (-reach, reach))
    ax.stairs(counts, edges, fill=True, color=_BLUE)
    ax.axvline(change.bias, color=_RED, lw=1, label="bias")
    ax.set(xlabel=f"change of a track's truncated mean of {field}", ylabel="tracks")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    _legend_above(ax)
