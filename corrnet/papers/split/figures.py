"""The figures of SPLiT's experiments."""

from corrnet.papers.point_figures import Panel, draw_points
from corrnet.plot._panels import Drawing
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

ERROR, TIME = Panel(logs="y"), Panel("Time (s)")
FIGURES = {
    "sine": {"Frozen output": Panel("Time (s)", path=True), "MSE": ERROR},
    "confinement": {"Angle to the first 100 ms (°)": TIME, "Angle of V to U (°)": TIME},
    "reaching": {"MSE under SPLiT": ERROR, "MSE of other rules": ERROR},
    "digits": {
        "Online trace": Panel(path=True),
        "MSE": ERROR,
        "MSE by dimensions": Panel("Dimensions", "xy"),
        "MSE by Oja rate": Panel("Oja rate", "xy"),
        "MSE by units": Panel("Units", "y"),
    },
    "gain": {"MSE": Panel("Gain", "y"), "Feedback over recurrent input": Panel("Gain")},
    "learning_rate": dict.fromkeys(("MSE", "Update size"), Panel("Learning rate", "xy")),
    "noisy_targets": {
        "MSE by noise": Panel("Variance of the noise", "xy"),
        "MSE by dimensions": Panel("Dimensions", "xy"),
        "MSE by feedback rank": ERROR,
        "Deviation of activity": Panel("Feedback", "y"),
    },
    "replay": dict.fromkeys(("MSE, sine", "MSE, digit"), Panel("Cycle", "y")),
    "rules": {"MSE, constrained": ERROR, "MSE, unconstrained": ERROR},
    "drift": {"MSE by feedback": Panel("Feedback", "y"), "MSE by rule": ERROR},
    "basis": {
        "MSE under drift": ERROR,
        "Angle of activity to V (°)": Panel(),
        "MSE after a turn": ERROR,
    },
}


def draw(tables: Tables, analysis: Analysis | None = None) -> dict[str, Drawing]:
    """Each figure, under each reading of the paper."""
    return {
        f"{name}_{reading}_reading": draw_points(points, FIGURES[name])
        for (name, reading), points in tables["points"].groupby(["figure", "reading"], sort=False)
    }
