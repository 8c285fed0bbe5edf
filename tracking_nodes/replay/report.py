"""The self-contained report.html."""

import base64
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import jinja2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.text import printable

_WIDEST = 640
_DPI = 130
_LONGEST_NAME = 24


class Picture(NamedTuple):
    caption: str
    uri: str


@dataclass
class Section:
    """One node's part."""

    title: str
    tables: dict[str, Mapping[str, object]] = field(default_factory=dict)
    plots: list[Picture] = field(default_factory=list)
    frames: list[Picture] = field(default_factory=list)
    listing: list[tuple[str, Sequence[str]]] = field(default_factory=list)
    """A table of the page's width: each row's style and its cells."""
    texts: list[tuple[str, str]] = field(default_factory=list)
    """Captions with text that is to be copied."""


class FrameSampler:
    """Keeps frames spread evenly over a stream whose length is not known."""

    def __init__(self, count: int = 9) -> None:
        self._count = count
        self._kept: list[Picture] = []
        self._stride = 1
        self._seen = 0

    def offer(self, caption: str, draw: Callable[[], Array]) -> None:
        """`draw` is called only for a frame that is kept."""
        if self._seen % self._stride == 0:
            pixels = draw()
            if (shrink := _WIDEST / pixels.shape[1]) < 1:
                size = (_WIDEST, max(round(pixels.shape[0] * shrink), 1))
                pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
            jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
            self._kept.append(Picture(caption, _uri("jpeg", jpeg.tobytes())))
            if len(self._kept) == 4 * self._count:
                self._kept, self._stride = self._kept[::2], 2 * self._stride
        self._seen += 1

    def pictures(self) -> list[Picture]:
        last = len(self._kept) - 1
        chosen = {round(index * last / (self._count - 1)) for index in range(self._count)}
        return [picture for index, picture in enumerate(self._kept) if index in chosen]


def plain(name: str) -> str:
    """A name from outside, for a plot. Matplotlib reads text between dollar signs as a formula."""
    return printable(name)[:_LONGEST_NAME].replace("$", r"\$")


def plot(caption: str, figure: Figure) -> Picture:
    """Not with `savefig`, which draws a figure with a layout twice."""
    figure.set_dpi(_DPI)
    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        # A name in a script that the font lacks shows as boxes; the tables have it whole.
        warnings.filterwarnings("ignore", "Glyph .* missing|.* does not support .* natively")
        canvas.draw()
    pixels = cv2.cvtColor(np.asarray(canvas.buffer_rgba()), cv2.COLOR_RGBA2BGR)
    png = cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_COMPRESSION, 3])[1]
    return Picture(caption, _uri("png", png.tobytes()))


def write_report(
    path: Path, title: str, subtitle: str, notes: Sequence[str], sections: Sequence[Section]
) -> None:
    write_page(path, "report.html", title=title, subtitle=subtitle, notes=notes, sections=sections)


def write_page(path: Path, template: str, **values: object) -> None:
    """Every value is escaped, and so stays text."""
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = templates.get_template(template).render(values)
    path.write_text(page, encoding="utf-8", errors="replace")


def _uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
