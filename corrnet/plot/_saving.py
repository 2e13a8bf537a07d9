"""How a figure is saved."""

from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from corrnet.io.output import replacing, write_csv
from corrnet.plot._panels import Drawing
from corrnet.plot._style import DPI
from corrnet.results.names import SUFFIXES


def save(drawing: Drawing, stem: Path, *, simulated: bool) -> None:
    """Write a drawing as PNG, PDF and CSV, each whole; call it within `style.styled`."""
    figure, table = drawing
    if simulated:
        stamp(figure)
        table = table.assign(simulated=True)
    # Layout is the slow part, so do it once for both formats.
    FigureCanvasAgg(figure)
    if layout := figure.get_layout_engine():
        layout.execute(figure)
        figure.set_layout_engine(None)
    png, pdf, csv = files_of(stem)
    with replacing(png) as png_draft, replacing(pdf) as pdf_draft:
        figure.savefig(png_draft, dpi=DPI)
        figure.savefig(pdf_draft, metadata={"CreationDate": None})
        write_csv(table, csv)


def stamp(figure: Figure) -> None:
    """Mark a figure as showing simulated data."""
    figure.suptitle("Simulated data", x=0.99, ha="right", size=8, weight="bold")


def files_of(stem: Path) -> list[Path]:
    """A figure's PNG, PDF and CSV. Other dots in the stem, as in `flow_0.5`, are kept."""
    name = stem.stem if stem.suffix in SUFFIXES else stem.name
    return [stem.with_name(name + suffix) for suffix in SUFFIXES]
