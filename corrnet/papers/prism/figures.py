"""The figures of PRISM's experiments."""

from corrnet.papers.drawing import Panel, draw_points
from corrnet.papers.prism.cases import CONTROL
from corrnet.plot.layout import Drawing
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

PATH = Panel("First base unit", path=True)
FIGURES = {
    "kernels": {
        "RMS from the infinite kernel": Panel("Features", "xy"),
        "R² of a target function": Panel(),
    },
    "fixed_points": {
        "After one impulse": Panel(),
        "Stored state": Panel(),
        "Paths near three fixed points": PATH,
    },
    "limit_cycle": {
        "Path with a kick": PATH,
        "Achieved over wanted": Panel(),
        "MSE over three periods": Panel("Frequency (Hz)", "xy"),
    },
    "line_attractor": {
        "MSE": Panel("Time (s)"),
        "MSE over the target's power": Panel("SD of the input", "xy"),
        "Share left after a push": Panel(),
    },
    "windows": {
        "Loading": Panel("First base unit", "y", path=True),
        "Support density": Panel("First base unit", "y"),
    },
    "van_der_pol": {
        "RMS error while learning": Panel("Time"),
        "Path after learning": PATH,
        "Learnt over true": Panel(),
    },
    "hold": {
        "Loss": Panel("Epoch"),
        "Largest amplitude": Panel("Trial", "y"),
        "Test loss": Panel("Trial", "y"),
        "Final test loss": Panel("Lag (steps)", "y"),
    },
}


def draw(tables: Tables, analysis: Analysis | None = None) -> dict[str, Drawing]:
    """Each figure."""
    points = tables["points"]
    # These controls repeat three support states, so they would hide the curve of three supports.
    hidden = points["panel"].isin(["MSE", "MSE over three periods"]) & (
        points["variant"] == CONTROL
    )
    return {
        name: draw_points(rows, FIGURES[name]) for name, rows in points[~hidden].groupby("figure")
    }
