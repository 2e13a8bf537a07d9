"""The figures of SPLiT's experiments."""

from matplotlib.figure import Figure
from matplotlib.patches import Circle

from corrnet.papers.drawing import Panel, draw_points
from corrnet.papers.split.tracing import GAINS
from corrnet.plot.layout import Drawing
from corrnet.plot.style import GREY
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

ERROR, TIME = Panel(logs="y"), Panel("Time (s)")
BY_DIMENSIONS, BY_NOISE = Panel("Dimensions", "xy"), Panel("Variance of the noise", "xy")
FIGURES = {
    "sine": {"Frozen output": Panel("Time (s)", path=True), "MSE": ERROR},
    "confinement": {"Angle to the first 100 ms (°)": TIME},
    "reaching": {"MSE": ERROR},
    "finding": {
        "Angle of V to U, reaches (°)": TIME,
        "Angle of V to U, sine (°)": TIME,
        "MSE": ERROR,
    },
    "digits": {
        "Online trace": Panel(path=True),
        "MSE": ERROR,
        "MSE of SPLiT": BY_DIMENSIONS,
        "MSE of FORCE": BY_DIMENSIONS,
        "MSE by Oja rate": Panel("Oja rate", "xy"),
        "MSE by units": Panel("Units", "y"),
    },
    "spectra": {
        **{f"Imaginary part, gain {gain}": Panel("Real part", path=True) for gain in GAINS},
        "Spectral radius": Panel("Gain"),
    },
    "gain": dict.fromkeys(
        ("MSE", "MSE, constrained", "Feedback over recurrent input"), Panel("Gain", "y")
    ),
    "learning_rate": dict.fromkeys(("MSE", "Update size"), Panel("Learning rate", "xy")),
    "noisy_targets": {"MSE by noise": BY_NOISE, "MSE by dimensions": BY_DIMENSIONS},
    "feedback": {"MSE, unconstrained": BY_NOISE, "Deviation of activity": Panel("Feedback", "y")},
    "replay": dict.fromkeys(("Relative error, sine", "Relative error, digit"), Panel("Cycle", "y")),
    "rules": dict.fromkeys(
        ("MSE, constrained", "MSE, unconstrained", "MSE, constrained, all taught"), ERROR
    ),
    "drift": {"MSE by feedback": Panel("Feedback", "y"), "MSE by rule": ERROR},
    "reaching_rules": dict.fromkeys(
        ("MSE, constrained", "MSE, unconstrained"), Panel("Perturbation", "y")
    ),
    "basis": {
        "MSE under drift": ERROR,
        "Angle of activity to V (°)": Panel(),
        "MSE after a turn": ERROR,
    },
}


def draw(tables: Tables, analysis: Analysis | None = None) -> dict[str, Drawing]:
    """Each figure of the experiments; their controls are in the table of claims."""
    points = tables["points"].query("control == ''").drop(columns="control")
    drawings = {
        name: draw_points(points[points["figure"] == name], panels)
        for name, panels in FIGURES.items()
    }
    _as_spectra(drawings["spectra"].figure)
    return drawings


def _as_spectra(figure: Figure) -> None:
    """Show the eigenvalues as dots, on one scale and with the unit circle."""
    reach = 1.2 * max(GAINS)
    for axes in figure.axes[: len(GAINS)]:
        for order, line in enumerate(axes.lines):
            line.set(linestyle="", marker=".", markersize=3, zorder=3 - order)  # the few on top
        axes.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linestyle="--"))
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
