"""The prediction index of Eppler et al., beside its same-day control."""

from matplotlib.figure import Figure

from corrnet.plot._pair_bins import filled_means, followed, pair_cells
from corrnet.plot._plan import (
    Colors,
    Panel,
    Plan,
    Size,
    grid,
    render,
)
from corrnet.plot._published import (
    CONTROL,
    PUBLISHED,
    TOO_FEW,
    WHAT_CONTROL,
    Direction,
    Quantity,
    in_first_period,
    periods_of,
)
from corrnet.presenting.rows import where
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import DIRECTIONS

SUBGROUPS = "Pairs alike in one correlation, split by the other (mean ± SEM; first interval)."
BY_BIN = Quantity(
    "prediction_index", "Prediction index", "The index: how far these subgroups move apart."
)
OVERALL = Quantity("prediction_index", "Index over all bins", "Its mean over bins.")
EXCESS = "The excess is the index across days minus the index within a day."


def prediction_index(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw Fig. 3 of Eppler et al., with each panel beside its same-day control.

    Parameters
    ----------
    analysis
        Of a study with two sessions or more. The first period is shown.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def plan(analysis: Analysis) -> Plan:
    """Subgroups, the index in each bin, and each mouse's index."""
    periods = periods_of(analysis)
    rows: list[list[Panel | None]] = [[], [], []]
    for name in DIRECTIONS:
        own = Direction(analysis, name, periods[:1])
        rows[0] += _subgroups(analysis, own)
        rows[1] += own.by_bin(BY_BIN, own.target)
        rows[2] += own.overall(OVERALL, "bin", {"all": ""})
    notes = [f"{WHAT_CONTROL} {EXCESS}" if any(rows[2][1::2]) else "", in_first_period(periods)]
    return grid(rows, TOO_FEW, " ".join(filter(None, notes)), height=1.95)


def _subgroups(analysis: Analysis, own: Direction) -> list[Panel | None]:
    """Those of the highest bin, among the bins that have the most subgroups to compare."""
    means = {
        kind: filled_means(
            analysis,
            pair_cells(analysis, "subgroups", own.name, control=kind == CONTROL),
            ["bin", "predictor_bin"],
        )
        for kind in (PUBLISHED, CONTROL)
    }
    counts = means[PUBLISHED]["bin"].value_counts()
    if counts.empty or counts.max() < 2:
        return [None, None]
    shown = max(counts.index[counts == counts.max()], key=own.bins.index)
    detail, label = f"{own.target} in {shown}, by {own.predictor}", f"Mean {own.target}"
    return [
        followed(
            analysis,
            where(rows, bin=shown),
            "predictor_bin",
            own.title(kind, detail),
            label,
            SUBGROUPS,
        )
        for kind, rows in means.items()
    ]
