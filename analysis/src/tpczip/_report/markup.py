"""The pieces of a page. Every argument that is not Markup is taken as text."""

import base64
import html
import io
from collections.abc import Callable, Iterable, Sequence
from importlib.resources import files
from pathlib import Path

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._error import printable

_TITLE = "tpczip: "
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PLOT_STYLE = {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False}


class Markup(str):
    """HTML that is safe to put into a page as it is."""


def _escaped(content: object) -> str:
    return content if isinstance(content, Markup) else html.escape(printable(str(content)))


def tag(name: str, *contents: object, style: str = "") -> Markup:
    opening = f'{name} class="{style}"' if style else name
    return Markup(f"<{opening}>{''.join(map(_escaped, contents))}</{name}>\n")


def section(title: str, explanation: str, *contents: Markup) -> Markup:
    return tag("section", tag("h2", title), tag("p", explanation), *contents)


def row(*contents: Markup) -> Markup:
    return tag("div", *contents, style="row")


def folded(title: str, content: Markup) -> Markup:
    return tag("details", tag("summary", title), content)


def tiles(figures: dict[str, str]) -> Markup:
    return tag("div", *(tag("div", tag("b", value), label) for label, value in figures.items()), style="tiles")


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    lines = (tag("tr", *(tag("td", cell) for cell in cells)) for cells in rows)
    return tag("div", tag("table", tag("tr", *(tag("th", head) for head in heads)), *lines), style="table")


def plot(description: str, draw: Callable[[Axes], None], width: float = 5.2, height: float = 3.1) -> Markup:
    """A picture within the page. It leaves pyplot and the user's Matplotlib settings alone."""
    picture = io.BytesIO()
    with matplotlib.style.context(["default", _PLOT_STYLE]):
        figure = Figure((width, height), dpi=160, layout="constrained")
        draw(figure.subplots())
        figure.savefig(picture, format="png", metadata={"Software": None})
    data = base64.b64encode(picture.getvalue()).decode()
    return Markup(f'<img alt="{_escaped(description)}" src="data:image/png;base64,{data}">\n')


def other_than_page(path: Path) -> str | None:
    """What the file is, unless it is empty or one that `page` made, in any release."""
    with path.open("rb") as file:
        start = file.read(1024)
    is_ours = start.startswith(b"<!DOCTYPE html>") and f"<title>{_TITLE}".encode() in start
    return None if is_ours or not start else "is not an HTML page of tpczip-report's"


def page(title: str, *contents: Markup) -> str:
    head = Markup(
        '<meta charset="utf-8">\n<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
    )
    style = Markup(files("tpczip._report").joinpath("page.css").read_text(encoding="utf-8"))
    inside = tag("head", head, tag("title", _TITLE + title), tag("style", style)) + tag("body", *contents)
    return f'<!DOCTYPE html>\n<html lang="en">\n{inside}</html>\n'
