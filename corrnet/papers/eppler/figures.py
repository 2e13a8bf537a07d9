"""The figures of the scans: Fig. 6 of Eppler et al., and our further scans.

Fig. 6 shows a statistic of each mechanism over its parameters. The further scans vary connection
strength, what drives the Hebbian rule, balance and sparseness.
"""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from corrnet._kernels.bins import bin_names
from corrnet.papers.eppler.agreement import Observed, agreeing_share, observe, on_grid, region
from corrnet.papers.eppler.grids import (
    CONNECTIVITIES,
    DRIFT,
    GRIDS,
    ONE_DRIFT,
    PANELS,
    RANDOM_STARTS,
    RATE,
    STRONG,
    WEAK,
)
from corrnet.papers.eppler.scans import FORWARD, averaged, filled_bins, rows_of
from corrnet.plot.layout import (
    Drawing,
    bin_axis,
    direction_key,
    letter,
    new_figure,
    row_of,
    stack,
    zero_line,
)
from corrnet.plot.style import COLORS, GREY, INK, MEASURE_COLORS, sequential
from corrnet.presenting.rows import main_periods, where
from corrnet.presenting.words import SHORT, counted, in_period, shortened
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables
from corrnet.settings import EDGES
from corrnet.stats.measures import ARROWS

LABELS = {
    "input_drift": "Input drift",
    "network_drift": "Network drift",
    "hebbian_rate": "Hebbian rate",
    "strength": "Connection strength",
    "index": "Prediction index",
    "nonnegative_slope": "Stability slope (bins ≥ 0)",
}
NOTE_WIDTH = 150  # characters

# The letters are the paper's; a lower-case one is its panel's second part.
LAYOUT = [
    ["B", "C", "D", "key"],
    ["E", "e", "F", "f"],
    ["G", "g", "H", "h"],
    ["I", "i", "J", "bar"],
]
COLOR_MAP = "PRGn"  # neither of the two directions' colours
START_LINES = ("--", "-")  # for each of RANDOM_STARTS

# Each pair of panels: its scan, its title, what is along x, and the statistic.
PAIRS = (
    ("strength", f"Hebbian rate {RATE}", "strength", "index"),
    ("strength", f"Hebbian rate {RATE}", "strength", "nonnegative_slope"),
    ("responses", "Hebb driven by responses", "hebbian_rate", "index"),
    ("balanced", "Balanced network", "hebbian_rate", "index"),
)
DRIFT_NAMES = dict(zip(ONE_DRIFT, (f"Input drift {DRIFT}", f"Network drift {DRIFT}"), strict=True))
LETTERS = "ABCDEFGHIJ"
LINES = {WEAK: "--", STRONG: "-"}


def draw(tables: Tables, analysis: Analysis) -> dict[str, Drawing]:
    """Fig. 6, its counterpart for the stability slope, and the further scans."""
    return {
        "figure_6": draw_scenarios(tables, analysis, "index"),
        "figure_6_stability": draw_scenarios(tables, analysis, "nonnegative_slope"),
        "further_scans": draw_further(tables, analysis),
    }


def sentence_case(name: str) -> str:
    """A scenario's name as a title. `str.capitalize` would turn "Hebb" into "hebb"."""
    return name[0].upper() + name[1:]


def curve(axes: Axes, rows: pd.DataFrame, x: str, y: str, color: object, line: str = "-") -> None:
    """Mean ± SEM over initialisations; a long curve has no markers."""
    mean, error = rows[y], rows[f"{y}_sem"]
    axes.plot(rows[x], mean, line, color=color, marker="o" if len(rows) < 20 else "", markersize=2)
    axes.fill_between(rows[x], mean - error, mean + error, color=color, alpha=0.3, linewidth=0)


def both_directions(
    axes: Axes, rows: pd.DataFrame, x: str, statistic: str, line: str = "-"
) -> None:
    """A curve for each direction, and a cross under each network that was ever unstable."""
    zero_line(axes)
    for direction, color in COLORS.items():
        curve(axes, rows, x, f"{statistic}_{direction}", color, line)
    if "n_unstable" in rows and len(unstable := rows[x][rows["n_unstable"] > 0]):
        along_bottom = axes.get_xaxis_transform()
        axes.plot(unstable, np.full(len(unstable), 0.04), "kx", transform=along_bottom)


def study_bands(axes: Axes, observed: Observed, statistic: str) -> None:
    """The study's 95% interval in each direction, where it can be compared."""
    for direction, color in COLORS.items():
        test = observed.tests[f"{statistic}_{direction}"]
        if not observed.obstacle and np.isfinite(test.ci_low):
            axes.axhspan(test.ci_low, test.ci_high, color=color, alpha=0.08, linewidth=0)
            # Where two bands overlap, their ends tell which is which.
            for end in (test.ci_low, test.ci_high):
                axes.axhline(end, color=color, linestyle=":", linewidth=0.6)


def study_key(observed: Observed) -> dict[str, Line2D]:
    """The legend entry of `study_bands`."""
    ends = Line2D([], [], color=GREY, linestyle=":")
    return {} if observed.obstacle else {"The study's 95% interval": ends}


def footnote(
    figure: Figure, tables: Tables, analysis: Analysis, mark: str, agreeing: dict[str, bool]
) -> None:
    """Say what was averaged, and in which panels no `mark` shows agreement with the study."""
    observed, without = observe(analysis), [name for name in agreeing if not agreeing[name]]
    parts = counted(tables["points"]["part"].nunique(), "initialisation")
    period = in_period(shortened(next(iter(main_periods(analysis)), "all")))
    agreement = f"both indices inside the study's 95% intervals over mice{period}"
    if observed.obstacle:
        comparison = f"Nothing is compared with the study, because {observed.obstacle}."
    elif any(agreeing.values()):
        exceptions = f"; none in {', '.join(without)}" if without else ""
        comparison = f"{mark}: {agreement}{exceptions}."
    else:
        comparison = f"No network here has {agreement}."
    source = f"The study is {'itself' if analysis.simulated else 'not'} simulated."
    note = f"Means over {parts}, with the SEM around curves. {comparison} {source}"
    figure.supxlabel(textwrap.fill(note, NOTE_WIDTH), size=6)


def draw_scenarios(tables: Tables, analysis: Analysis, statistic: str) -> Drawing:
    """Fig. 6, for the `statistic` "index" or "nonnegative_slope".

    In both, a contour encloses the networks whose prediction indices agree with the study's.
    """
    means, updates = averaged(tables["points"]), averaged(tables["updates"], "update")
    updates = where(updates, scenario="Hebb alone")
    observed, figure = observe(analysis), new_figure(7.4)
    panels: dict[str, Axes] = figure.subplot_mosaic(LAYOUT)  # type: ignore[arg-type]
    values = where(means, scan="scenarios")[[f"{statistic}_{name}" for name in COLORS]]
    scale = CenteredNorm(0, values.abs().max(axis=None))
    parts = {"B": _study(panels["B"], observed, statistic, analysis.simulated)}
    agreeing = {p.letter: agreeing_share(means, name, observed) > 0 for name, p in PANELS.items()}
    for scenario, (panel, names, network_drift) in PANELS.items():
        rows = rows_of(means, "scenarios", scenario)
        parts[panel] = rows.assign(agrees=observed.agrees(rows))
        first, second = panels[panel], panels.get(panel.lower(), panels[panel])
        if len(names) == 1:
            both_directions(first, rows, names[0], statistic)
            study_bands(first, observed, statistic)
            first.set(xlabel=LABELS[names[0]], ylabel=LABELS[statistic])
            first.set_xticks(GRIDS[names[0]][1::2])
            _outline_range(first, *region(means, scenario, observed))
        else:
            for axes, direction in zip((first, second), COLORS, strict=True):
                _map(axes, on_grid(means, scenario, f"{statistic}_{direction}"), names, scale)
                axes.set_title(ARROWS[direction])
                if agreeing[panel]:
                    _outline_region(axes, *region(means, scenario, observed))
        fixed = f", network drift {network_drift}" if network_drift else ""
        _heading(first, panel, sentence_case(scenario) + fixed)
    _random_start(panels["f"], panels["J"], updates, statistic)
    parts["F from random weights, J"] = updates
    for panel in "CDFf":  # one scale, so that a flat curve looks flat
        panels[panel].sharey(panels["B"])
    panels["B"].autoscale(axis="y")
    _scenarios_key(panels["key"], observed)
    panels["bar"].set_axis_off()
    bar = panels["bar"].inset_axes((0.1, 0, 0.08, 1))
    shades = ScalarMappable(scale, COLOR_MAP)
    figure.colorbar(shades, bar, label=f"{LABELS[statistic]}\nin E, G, H and I")
    footnote(figure, tables, analysis, "Black outlines", agreeing)
    return Drawing(figure, stack(parts))


def _heading(axes: Axes, letter: str, title: str) -> None:
    place = {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset points"}
    axes.annotate(letter, xytext=(-26, 15), size=9, weight="bold", **place)  # type: ignore[arg-type]
    # A title may run on over the panel's second part, so it must not widen the first.
    text = axes.annotate(title, xytext=(-14, 15), weight="bold", **place)  # type: ignore[arg-type]
    text.set_in_layout(False)


def _study(axes: Axes, observed: Observed, statistic: str, simulated: bool) -> pd.DataFrame:
    tests = [observed.tests[f"{statistic}_{direction}"] for direction in COLORS]
    rows = pd.DataFrame(tests).assign(direction=list(COLORS), study_simulated=simulated)
    _heading(axes, "B", "The simulated study" if simulated else "The study")
    zero_line(axes)
    axes.set_ylabel(LABELS[statistic])
    if observed.obstacle:
        axes.text(0.5, 0.9, "Not comparable", transform=axes.transAxes, ha="center", color=GREY)
        axes.set_xticks([])
        return rows.iloc[:0]
    axes.bar(list(ARROWS.values()), rows["estimate"], 0.6, color=list(COLORS.values()))
    axes.vlines([0, 1], rows["ci_low"], rows["ci_high"], color=INK)
    return rows


def _map(axes: Axes, values: np.ndarray, names: tuple[str, ...], scale: CenteredNorm) -> None:
    x, y = (GRIDS[name] for name in names)
    axes.pcolormesh(x, y, values.T, norm=scale, cmap=COLOR_MAP)
    for column, row in np.argwhere(np.isnan(values)):
        axes.plot(x[column], y[row], "kx")
    axes.set(xlabel=LABELS[names[0]], ylabel=LABELS[names[1]], xticks=x[1::2], yticks=y[1::2])


def _outline_region(axes: Axes, fine: list[np.ndarray], margin: np.ndarray) -> None:
    """A contour that closes along the scan's edge, so that its inside is plain."""
    x, y = (np.pad(each, 1, "reflect", reflect_type="odd") for each in fine)
    closed = np.pad(np.nan_to_num(margin, nan=-1), 1, constant_values=-1)
    axes.contour(x, y, closed.T, [0], colors=INK, linewidths=1)


def _outline_range(axes: Axes, fine: list[np.ndarray], margin: np.ndarray) -> None:
    """A box around each stretch of a single parameter that agrees."""
    if (inside := margin >= 0).any():
        whole_height = axes.get_xaxis_transform()
        axes.fill_between(
            fine[0], 0.01, 0.99, inside, facecolor="none", edgecolor=INK, transform=whole_height
        )


def _random_start(left: Axes, right: Axes, updates: pd.DataFrame, statistic: str) -> None:
    key = {}
    for point, line in zip(RANDOM_STARTS, START_LINES, strict=True):
        rows = where(updates, hebbian_rate=point.hebbian_rate)
        both_directions(left, rows, "update", statistic, line)
        for measure, color in MEASURE_COLORS.items():
            curve(right, rows, "update", f"stability_{measure}", color, line)
            key[f"{SHORT[measure]}, rate {point.hebbian_rate}"] = Line2D([], [], c=color, ls=line)
    for axes in (left, right):
        axes.set(xscale="log", xlabel="Update")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_title("From random weights")
    left.set_ylabel(LABELS[statistic])
    right.set(ylabel="Day-to-day stability", ylim=(0, 1))
    right.legend(key.values(), key.keys(), loc="lower right")
    _heading(right, "J", "Hebb alone")


def _scenarios_key(axes: Axes, observed: Observed) -> None:
    key = direction_key()
    for point, line in zip(RANDOM_STARTS, START_LINES, strict=True):
        key[f"From random, rate {point.hebbian_rate}"] = Line2D([], [], color=GREY, ls=line)
    key |= study_key(observed)
    axes.set_axis_off()
    axes.legend(key.values(), key.keys(), loc="center right").set_in_layout(False)


def draw_further(tables: Tables, analysis: Analysis) -> Drawing:
    """Each further scan, under input drift and under network drift."""
    means, observed, figure = averaged(tables["points"]), observe(analysis), new_figure(6.2)
    means["agrees"] = observed.agrees(means)
    grid = figure.add_gridspec(3, 1, height_ratios=[1, 1, 1.1])
    panels = [axes for row in range(3) for axes in row_of(grid[row], [1] * (4 if row < 2 else 3))]
    key_panel, parts = panels.pop(), []
    for index, (scan, title, x, statistic) in enumerate(PAIRS):
        pair = panels[2 * index : 2 * index + 2]
        pair[1].sharey(pair[0])
        pair[0].set_ylabel(LABELS[statistic])
        for axes, scenario in zip(pair, ONE_DRIFT, strict=True):
            parts.append(rows_of(means, scan, scenario))
            _scan(axes, parts[-1], x, statistic, observed)
            axes.set_title(f"{title}\n{DRIFT_NAMES[scenario]}")
    agreeing = {name: rows["agrees"].any() for name, rows in zip(LETTERS, parts, strict=False)}
    by_bin = averaged(filled_bins(tables["bins"]), "bin", "number")
    panels[-1].sharey(panels[-2])
    panels[-2].set_ylabel(f"{ARROWS['signal_to_noise']} index")
    for axes, scenario in zip(panels[-2:], ONE_DRIFT, strict=True):
        parts.append(rows_of(by_bin, "sparse", scenario))
        _sparse(axes, parts[-1])
        axes.set_title(f"Sparse connections, Hebbian rate {RATE}\n{DRIFT_NAMES[scenario]}")
    letter(panels)
    _further_scans_key(key_panel, observed)
    footnote(figure, tables, analysis, "Black rings", agreeing)
    return Drawing(figure, stack(dict(zip(LETTERS, parts, strict=True))))


def _scan(axes: Axes, rows: pd.DataFrame, x: str, statistic: str, observed: Observed) -> None:
    if x == "strength":
        both_directions(axes, rows, x, statistic)
        axes.set_xlim(0, 1.05)
    else:
        for strength, line in LINES.items():
            both_directions(axes, where(rows, strength=strength), x, statistic, line)
        axes.set_xticks(rows[x].unique())
    study_bands(axes, observed, statistic)
    for direction in ARROWS:
        rings = rows.loc[rows["agrees"], [x, f"{statistic}_{direction}"]].to_numpy()
        axes.plot(*rings.T, "o", color=INK, markersize=6, markerfacecolor="none")
    axes.set_xlabel(LABELS[x])


def _sparse(axes: Axes, rows: pd.DataFrame) -> None:
    zero_line(axes)
    for share, color in zip(CONNECTIVITIES, sequential(len(CONNECTIVITIES)), strict=True):
        curve(axes, where(rows, connectivity=share).sort_values("number"), "number", FORWARD, color)
    bin_axis(axes, bin_names(EDGES), "NC bin on the first day")


def _further_scans_key(axes: Axes, observed: Observed) -> None:
    key = direction_key()
    for strength, line in LINES.items():
        key[f"Strength {strength} (E-H)"] = Line2D([], [], color=GREY, ls=line)
    key["Unstable"] = Line2D([], [], color=INK, marker="x", linestyle="")
    key |= study_key(observed)
    for share, color in zip(CONNECTIVITIES, sequential(len(CONNECTIVITIES)), strict=True):
        key[f"{share:.0%} of pairs connected (I, J)"] = Line2D([], [], color=color)
    axes.set_axis_off()
    axes.legend(key.values(), key.keys(), loc="center")
