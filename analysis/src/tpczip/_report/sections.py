"""What the report says."""

from functools import partial

from matplotlib.axes import Axes

from .. import __version__, plots
from .._file import File
from .._format import O2_MODELS, STRAYS, WITNESSES
from .._frame import Frame
from .._measures.loss import Loss, measure_loss
from .._measures.sizes import RAW_BITS, column_sizes, frame_size
from .markup import Markup, folded, page, plot, row, section, table, tag, tiles

_WIDE = 10.6
_DEDX = (
    "A track's dE/dx is the truncated mean of its hits' qTot per cm of path. It is not calibrated, so the height "
    "and the steepness of the expected bands are fitted to the tracks."
)


def report(file: File, frame: Frame | None, original: Frame | None) -> str:
    """The page for `file`, with the details of `frame`, and with its loss if `original` is given."""
    kind = "tpczip compressed file" if file.compressed else "tpczip cluster file"
    if file._is_from_o2:
        kind = "CTF file" if file._is_ctf else "buffer of O2's"
    frames = f"{len(file):,} frame{'' if len(file) == 1 else 's'}"
    about = f"A {kind} of {file.path.stat().st_size:,} bytes with {frames}."
    parts: list[Markup] = []
    if frame is not None:
        about += f" All but the trends is about the frame {frame.name}."
        loss = None if original is None else measure_loss(frame, original)
        parts = [_headline(frame), *([_o2_model(frame)] if frame._figures.get("trackModel") in O2_MODELS else [])]
        parts += [*([_columns(frame)] if file.compressed else []), _display(frame)]
        parts += [_dedx(frame)] if loss is None else [_dedx_change(loss), *_loss(loss)]
        parts += [*([_residuals(frame)] if file.compressed else []), _occupancy(frame), _trends(file), _header(frame)]
    footer = tag("p", f"Made by tpczip-report {__version__}.", style="footer")
    missing = [_missing_frames(file)] if file.missing_frames else []
    return page(file.path.name, tag("h1", file.path.name), tag("p", about), *missing, *parts, footer)


def _missing_frames(file: File) -> Markup:
    return section(
        "Missing frames", f"The file was salvaged, and lacks these frames: {', '.join(file.missing_frames)}."
    )


def _headline(frame: Frame) -> Markup:
    size = frame_size(frame)
    figures = {"clusters in" if size.kinds else "clusters": f"{size.clusters:,}"}
    if size.clusters:
        figures |= {kind: f"{count / size.clusters:.1%}" for kind, count in size.kinds.items()}
    if size.bits:
        figures["bits a stored cluster"] = f"{size.bits:.2f}"
        figures["against 12 B a cluster"] = f"{RAW_BITS * size.clusters / (8 * size.stored_bytes):.2f} : 1"
    # In a compressed file, the input's attribute of this name would be of an earlier round.
    capped = (frame._figures if frame.file.compressed else frame.header).get("nCappedValues")
    if isinstance(capped, int) and capped:
        figures["values capped"] = f"{capped:,}"
    return tiles(figures)


def _o2_model(frame: Frame) -> Markup:
    strays = {kind: int(frame.header[name]) for kind, name in STRAYS.items()}
    stored, variant = frame_size(frame).stored, O2_MODELS[frame.header["trackModel"]]
    counts = {"stored": stored, **strays, "decoded": stored - strays["lost"]}
    # The header of an archive that is older than these counts lacks them, but decoding gives them.
    witnesses = frame.decoded().header if frame.settings.get("rejection") is None else {}
    counts |= {kind: int(witnesses[name]) for kind, name in WITNESSES.items() if name in witnesses}
    return section(
        "O2's track model",
        f"The variant is {variant}. As in O2's decoder, the rest of a track is lost where a step fails, and "
        "a cluster beyond its row or the frame's end may be clamped into it. Sizes and residuals count the lost "
        "clusters; the event display and the occupancy lack them. An attached cluster of width 0 that lies off the "
        "centre of its pad or time bin has decoded wrongly, unless as many of the unattached ones do.",
        tiles({f"clusters {kind}": f"{count:,}" for kind, count in counts.items()}),
    )


def _columns(frame: Frame) -> Markup:
    rows = [(s.name, f"{s.entries:,}", f"{s.stored_bits:.3f}", f"{s.entropy_bits:.3f}") for s in column_sizes(frame)]
    coded = frame.header.get("encoding") != "columns"
    sharing = " Columns that share a symbol count under the first of them."
    return section(
        "Bits by column",
        f"The encoding is {frame.header.get('encoding')}. Order-0 entropy is the least that a column can cost with "
        "each value coded alone; a coder that looks at other values can go below it." + (sharing if coded else ""),
        plot("Bits by column", partial(plots.column_bits, frame=frame), _WIDE),
        folded("As a table", table(("column", "entries", "stored bits", "entropy"), rows)),
    )


def _display(frame: Frame) -> Markup:
    views = (
        plot("Clusters along the beam", partial(plots.event_display, frame=frame, view="beam"), height=5.2),
        plot("Clusters from the side", partial(plots.event_display, frame=frame, view="side"), height=5.2),
    )
    meaning = "are coded along their track" if frame.file.compressed else "are hits that a track's fit used"
    return section(
        "Event display",
        f"A slab of one half along the beam, and one sector from the side. Attached clusters {meaning}.",
        row(*views),
    )


def _dedx(frame: Frame) -> Markup:
    return section(
        "dE/dx against momentum",
        f"{_DEDX} Give --against to see what the compression did to it." if frame.file.compressed else _DEDX,
        plot("dE/dx against momentum", partial(plots.dedx, tracks=frame.tracks()), _WIDE, 4),
    )


def _dedx_change(loss: Loss) -> Markup:
    def draw(ax: Axes, stage: str) -> None:
        plots.dedx(ax, loss.tracks[stage], scale_of=loss.tracks["before"])
        ax.set_title(f"{stage} compression")

    change = loss.track_charge["qTot"]
    cost = f" Truncation gives the mean qTot a bias of {change.bias:+.3%} and a spread of {change.spread:.3%}."
    return section(
        "dE/dx against momentum, before and after",
        f"{_DEDX} Both plots have the original's tracks and momenta. A track is missing from the second if rejection "
        "left it too few hits." + (cost if len(change.counts) else ""),
        row(*(plot(f"dE/dx {stage} compression", partial(draw, stage=stage), height=4) for stage in loss.tracks)),
    )


def _loss(loss: Loss) -> list[Markup]:
    rejected = sum(loss.rejected.values())
    changes = loss.truncation | {f"track's mean {name}": change for name, change in loss.track_charge.items()}
    rows = [(name, f"{c.counts.sum():,}", f"{c.bias:+.3%}", f"{c.spread:.3%}") for name, c in changes.items()]
    return [
        section(
            "What was lost: rejection",
            f"{rejected:,} of the original's {loss.clusters:,} clusters were rejected; each counts under the first "
            "cause that applies. All others were decoded and found to be the original's, apart from truncation.",
            plot("Rejected clusters by cause", partial(plots.rejection_causes, loss=loss), _WIDE, 2),
        ),
        section(
            "What was lost: truncation",
            "Bias and spread are the mean and the standard deviation of the relative change. A track's mean is the "
            "truncated mean of the plain charges of its stored, fitted hits, without a correction for their path.",
            table(("", "clusters or tracks", "bias", "spread"), rows),
            row(
                *(
                    plot(f"Change of {f}", partial(plots.truncation_change, loss=loss, field=f))
                    for f in loss.truncation
                ),
                *(
                    plot(f"Change of tracks' {f}", partial(plots.track_charge_change, loss=loss, field=f))
                    for f in loss.track_charge
                ),
            ),
        ),
    ]


def _residuals(frame: Frame) -> Markup:
    return section(
        "Residuals",
        "Attached clusters' true position minus the track model's prediction. The narrower, the cheaper.",
        row(
            plot("Pad residuals", partial(plots.residuals, frame=frame, coordinate="pad")),
            plot("Time residuals", partial(plots.residuals, frame=frame, coordinate="time")),
        ),
    )


def _occupancy(frame: Frame) -> Markup:
    return section(
        "Occupancy",
        "Stored clusters by sector and row. Sectors 0 to 17 are on the A side.",
        plot("Occupancy", partial(plots.occupancy, frame=frame), _WIDE),
    )


def _trends(file: File) -> Markup:
    rows = [
        (name, index, *(f"{n:,}" for n in (size.clusters, *size.kinds.values(), size.stored_bytes)), f"{size.bits:.2f}")
        for index, (name, size) in enumerate(zip(file, map(frame_size, file.values()), strict=True))
    ]
    kinds = ("attached", "unattached", "rejected") if file.compressed else ()
    numbers = table(("frame", "number", "clusters", *kinds, "bytes", "bits a cluster"), rows)
    if len(file) == 1:
        return section("Trends over frames", "The file has only this frame.", numbers)
    return section(
        "Trends over frames",
        "Sizes count the frame's columns, without the file's own metadata.",
        row(
            plot("Bits by frame", partial(plots.size_trend, file=file), height=2.6),
            plot("Clusters by frame", partial(plots.share_trend, file=file), height=2.6),
        ),
        folded("As a table", numbers),
    )


def _shown(name: str, value: object) -> object:
    if value is None:
        return "unknown"
    if name in ("digest", "headerChecksum", "sourceHash") and isinstance(value, int):
        return f"{value:016x}"
    return f"{value:.7g}" if isinstance(value, float) else value


def _header(frame: Frame) -> Markup:
    groups = {"header": frame.header, "settings": frame.settings, "file": frame.file.attributes}
    tables = (
        folded(title.title(), table(("attribute", "value"), [(k, _shown(k, v)) for k, v in values.items()]))
        for title, values in groups.items()
        if values
    )
    return section("Attributes", "As the file has them.", *tables)
