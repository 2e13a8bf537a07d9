"""How a figure is saved."""

from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg

from corrnet.io.output import replacing, write_csv
from corrnet.report.panels import Drawing
from corrnet.report.style import DPI


def save(drawing: Drawing, stem: Path, *, simulated: bool) -> None:
    """Write a drawing as PNG, PDF and CSV, each whole; call it within `style.styled`."""
    figure, table = drawing
    if simulated:
        figure.suptitle("Simulated data", x=0.99, ha="right", size=8, weight="bold")
        table = table.assign(simulated=True)
    # Layout is the slow part, so do it once for both formats.
    FigureCanvasAgg(figure)
    if layout := figure.get_layout_engine():
        layout.execute(figure)
        figure.set_layout_engine(None)
    with replacing(stem.with_suffix(".png")) as png, replacing(stem.with_suffix(".pdf")) as pdf:
        figure.savefig(png, dpi=DPI)
        figure.savefig(pdf, metadata={"CreationDate": None})
        write_csv(table, stem.with_suffix(".csv"))
