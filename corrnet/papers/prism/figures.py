"""The figures of PRISM's experiments."""

from corrnet.papers.point_figures import Panel, draw_points
from corrnet.plot._panels import Drawing
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

PATH = Panel("First base unit", path=True)
FIGURES = {
    "kernels": {
        "RMS from the infinite kernel": Panel("Features", "xy"),
        "R² of a target function": Panel(),
    },
    "fixed_points": {
        "Paths near them": PATH,
        "Residual of three fixed points": Panel(logs="y"),
        "Settled state": Panel(),
    },
    "limit_cycle": {
        "Path with a kick": PATH,
        "Achieved over wanted": Panel(),
        "MSE over three periods": Panel("Frequency (Hz)", "xy"),
    },
    "line_attractor": {
        "MSE": Panel("Time (s)"),
        "MSE over the target's power": Panel("SD of the input", "xy"),
    },
    "windows": {
        "Loading": Panel("First base unit", "y", path=True),
        "Support density": Panel("First base unit", "y"),
    },
    "van_der_pol": {
        "RMS error while learning": Panel("Time"),
        "Path after learning": PATH,
        "Period over the true one": Panel(),
    },
    "hold": {
        "Loss": Panel("Epoch"),
        "Largest amplitude": Panel("Trial", "y"),
        "Test loss": Panel("Lag (steps)", "y"),
    },
}


def draw(tables: Tables, analysis: Analysis | None = None) -> dict[str, Drawing]:
    """Each figure."""
    return {
        name: draw_points(rows, FIGURES[name]) for name, rows in tables["points"].groupby("figure")
    }
