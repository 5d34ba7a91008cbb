"""Tables for a terminal and for a notebook."""

import html
from collections.abc import Sequence

from ._error import printable

Rows = Sequence[Sequence[object]]
"""The first has the heads."""

GAP = "..."
_AT_EACH_END = 5


def shown_indices(count: int) -> list[int | None]:
    """All of a few, or the first and the last of many with None between them."""
    if count <= 2 * _AT_EACH_END:
        return list(range(count))
    return [*range(_AT_EACH_END), None, *range(count - _AT_EACH_END, count)]


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"


def _cell(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else printable(str(value))


def as_text(title: str, rows: Rows) -> str:
    cells = [[_cell(value) for value in row] for row in rows] if len(rows) > 1 else []
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join([f"<{title}>", *("  ".join(map(str.rjust, row, widths)) for row in cells)])


def as_html(title: str, rows: Rows) -> str:
    lines = (
        "".join(f"<{tag}>{html.escape(_cell(value))}</{tag}>" for value in row)
        for row, tag in zip(rows, ["th", *["td"] * len(rows)], strict=False)
    )
    return f"<p><b>{html.escape(title)}</b></p><table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
