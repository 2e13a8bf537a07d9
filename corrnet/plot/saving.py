"""How a figure is saved as PNG, PDF and CSV."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from corrnet.io.output import replacing, write_csv
from corrnet.plot._fast_labels import use_rulers, use_small_font
from corrnet.plot.layout import Drawing
from corrnet.plot.style import DPI
from corrnet.results.names import SUFFIXES


def save(drawing: Drawing, stem: Path, *, simulated: bool) -> None:
    """Write a drawing as PNG, PDF and CSV, each whole; call it within `styled()`.

    The figure cannot be edited or resized afterwards.
    """
    figure, table = drawing
    if simulated:
        stamp(figure)
        table = table.assign(simulated=True)
    canvas = FigureCanvasAgg(figure)
    for axes in figure.axes:
        use_rulers(axes)
    for text in _visible_texts(figure):
        use_small_font(text)
    if layout := figure.get_layout_engine():  # once for both formats
        layout.execute(figure)
        figure.set_layout_engine(None)
    png, pdf, csv = files_of(stem)
    with replacing(png) as png_draft, replacing(pdf) as pdf_draft:
        canvas.draw()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        image.save(png_draft, dpi=(DPI, DPI), compress_level=3)
        figure.savefig(pdf_draft, metadata={"CreationDate": None})
        write_csv(table, csv)


def stamp(figure: Figure) -> None:
    """Mark a figure as showing simulated data."""
    figure.suptitle("Simulated data", x=0.99, ha="right", size=8, weight="bold")


def files_of(stem: Path) -> list[Path]:
    """A figure's PNG, PDF and CSV. Other dots in the stem, as in `flow_0.5`, are kept."""
    name = stem.stem if stem.suffix in SUFFIXES else stem.name
    return [stem.with_name(name + suffix) for suffix in SUFFIXES]


def _visible_texts(artist: Artist) -> Iterator[Text]:
    """Unlike `findobj`, this builds no ticks for a hidden axis."""
    if isinstance(artist, Text):
        yield artist
    for child in artist.get_children():
        if child.get_visible():
            yield from _visible_texts(child)
