"""Figures of the correlations within a day, and an example of how they are measured."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.analysis.example import EXAMPLE_STIMULI
from corrnet.plot._by_mouse import Columns, Curve, by_day, values_of
from corrnet.plot._pair_bins import (
    density,
)
from corrnet.plot.layout import (
    Drawing,
    Panel,
    Theme,
    UnavailableError,
    UndrawnFigure,
    day_axis,
    grid,
    letter,
    row_of,
    stack,
    wrapped,
    zero_line,
)
from corrnet.plot.registry import report_figure
from corrnet.presenting.rows import unit, unit_tests, where
from corrnet.presenting.words import SHORT, counted, in_period, number, response_unit, shortened
from corrnet.results.analysis import Analysis
from corrnet.stats.periods import period_names


@report_figure("Correlations on one day", "one_day")
def one_day(analysis: Analysis) -> UndrawnFigure:
    """Draw the mean SC and NC of each day, and NC against SC and against distance.

    Parameters
    ----------
    analysis
        A finished analysis. The panel of distance needs the cells' positions.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    values = values_of(analysis)
    panels = [
        _means(by_day(values), unit(analysis)),
        _cloud(analysis.tables["joint"]),
        *(_binned(analysis, values, name) for name in ("signal", "distance")),
        _relation(analysis, values),
    ]
    return grid(
        wrapped(panels, 4 if sum(map(bool, panels)) < 5 else 3),
        "No pair of neurons has a correlation; see `exclusions.csv`.",
        height=1.9,
    )


def _means(days: pd.DataFrame, noun: str) -> Panel | None:
    parts = {name: where(days, statistic=f"mean_{name}_correlation") for name in SHORT}
    if not (curves := {name: Curve(rows, noun) for name, rows in parts.items() if len(rows)}):
        return None

    def draw(axes: Axes, theme: Theme) -> None:
        zero_line(axes)
        # One mean stands beside the other, so that neither interval is hidden.
        span = max(np.ptp(curve.rows["x"]) for curve in curves.values())
        aside = 0.03 * (span or 1)
        for index, (name, curve) in enumerate(curves.items()):
            curve.draw(axes, theme, name, aside=index * aside)
            theme.key(SHORT[name], name, marker="o", linestyle="-")
        day_axis(axes, curve.rows["x"], "Day")
        axes.margins(x=0.05 if span else 1)
        axes.set(ylabel="Mean over pairs", title=curve.count)

    table = pd.concat(curve.table for curve in curves.values())
    return Panel(table, draw, "The mean correlations of each day.")


def _cloud(cells: pd.DataFrame) -> Panel | None:
    def draw(axes: Axes, theme: Theme) -> None:
        density(axes, theme, cells, "signal", "noise", bar=True)
        axes.set(xlabel="SC", ylabel="NC", title=counted(int(cells["count"].sum()), "pair"))

    return Panel(cells, draw, "The pairs of each field's first day.") if len(cells) else None


def _binned(analysis: Analysis, values: pd.DataFrame, name: str) -> Panel | None:
    period = period_names(analysis.settings)[0]
    noise, x = (
        where(values, statistic=each, period=period)
        for each in (f"noise_by_{name}", f"{name}_in_bin")
    )
    if (rows := noise.merge(x[["unit", "bin"]].assign(x=x["value"]))).empty:
        return None
    # The mean of a bin that few animals reach would stand out, and mean least.
    rows = rows[rows.groupby("bin")["unit"].transform("size") >= rows["unit"].nunique() / 2]
    if rows.empty:
        return None
    curve = Curve(rows, unit(analysis), rows["bin"])
    title, words = curve.count, "NC in bins of " + SHORT.get(name, "the distance between two cells")
    words += in_period(shortened(period))

    def draw(axes: Axes, theme: Theme) -> None:
        zero_line(axes)
        curve.draw(axes, theme, "noise")
        axes.set(xlabel="SC", ylabel="Mean NC", title=title)
        if name == "distance":
            axes.set(xlabel="Distance (unit of\nthe positions)", xscale="log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")

    return Panel(curve.table, draw, f"{words}.", "binned")


def _relation(analysis: Analysis, values: pd.DataFrame) -> Panel | None:
    key = {"statistic": "signal_noise_correlation", "period": period_names(analysis.settings)[0]}
    values, tests = where(values, **key), unit_tests(analysis, against="zero", **key)
    shown = Columns(values, tests, "period", [key["period"]], unit(analysis))

    def draw(axes: Axes, theme: Theme) -> None:
        shown.draw(axes, theme, "cross")
        axes.set(xticks=[], ylabel="Correlation of SC with NC", title=shown.count)

    words = "The correlation of SC with NC over pairs."
    return Panel(shown.table, draw, words) if len(values) else None


MAX_VECTOR_POINTS = 5000  # a larger cloud is an image in the PDF, which stays quick to open
EXAMPLE_CAPTION = (
    "The most correlated pair of one field, so it is not typical. (A) Responses in single trials, "
    "and the tuning. (B) The two tuning curves. (C) One against the other, with a point for each "
    "stimulus. (D) The same for the residuals (response minus tuning), "
    "with a point for each trial. "
    "(E) The field's most correlated neurons, ordered by their tuning. (F) Their SC and NC. "
    "Compare Fig. 1 of Eppler et al."
)


@report_figure("How the two correlations are measured", "one_day", folded=True)
def example(analysis: Analysis) -> UndrawnFigure:
    """Draw how SC and NC are measured, in the most correlated pair of one field.

    Parameters
    ----------
    analysis
        A finished analysis.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    if "example" not in analysis.tables:
        raise UnavailableError("No pair of neurons has a correlation; see `exclusions.csv`.")
    origin = analysis.tables["example"].iloc[0]
    place = f"mouse “{shortened(origin['mouse'], 30)}”, field “{shortened(origin['field'], 30)}”"
    return UndrawnFigure(
        f"{EXAMPLE_CAPTION} Shown: {place}.", lambda theme: _draw_example(analysis, theme)
    )


def _draw_example(analysis: Analysis, theme: Theme) -> Drawing:
    """One pair's trials, tuning and residuals, then its field's most correlated neurons."""
    origin, matrix = analysis.tables["example"].iloc[0], analysis.tables["example_matrix"]
    trials = _in_sequence(analysis.tables["example_trials"])
    pair = list(where(trials, in_pair=True)["neuron"].unique())
    n_stimuli = trials["stimulus_index"].max() + 1
    early = trials["stimulus_index"] < EXAMPLE_STIMULI
    part = f" (first {EXAMPLE_STIMULI} of {n_stimuli:,})" if n_stimuli > EXAMPLE_STIMULI else ""
    trials, shown = trials[early | trials["in_pair"]], trials[early]
    figure = theme.figure(6.6)
    grid = figure.add_gridspec(4, 1, height_ratios=[0.6, 0.6, 1.3, 2.1])
    traces = [figure.add_subplot(grid[row]) for row in (0, 1)]
    middle = row_of(grid[2], [1, 1, 1])
    bottom = row_of(grid[3], [1.4, 1])
    for axes, neuron in zip(traces, pair, strict=True):
        _trace(
            axes,
            theme,
            where(shown, neuron=neuron),
            shortened(neuron, 10),
            shown["position"].max() + 1,
        )
    traces[0].set_title(f"Responses on day {origin['day']:g} ({response_unit(analysis)})")
    traces[0].tick_params(labelbottom=False)
    _pair(theme, middle, trials, pair, where(matrix, neuron_i=pair[0], neuron_j=pair[1]).iloc[0])
    _population(figure, theme, bottom, shown, matrix)
    middle[0].set(xlabel=f"Stimulus number{part}", ylabel="Tuning")
    theme.legend(figure)
    for axes in (traces[1], bottom[0]):
        axes.set_xlabel(f"Trial, sorted by stimulus{part}")
    letter([traces[0], *middle, *bottom])
    return Drawing(figure, stack({"A-E": trials, "F": matrix}).assign(**origin))


def _in_sequence(trials: pd.DataFrame) -> pd.DataFrame:
    """Add residuals, and an x position for each trial, so that missing trials leave gaps."""
    order = pd.factorize(trials["stimulus"])[0]
    position = trials.assign(order=order).groupby(["order", "trial"]).ngroup()
    residual = trials["response"] - trials["tuning"]
    return trials.assign(stimulus_index=order, position=position, residual=residual)


def _trace(axes: Axes, theme: Theme, trials: pd.DataFrame, name: str, n_positions: int) -> None:
    trials = trials.set_index("position").reindex(range(n_positions))
    axes.plot(trials["response"], color=theme["other"], linewidth=0.4, alpha=0.5)
    axes.plot(trials["tuning"], color=theme["other"], drawstyle="steps-mid")
    axes.set(ylabel=f"Neuron\n{name}", xmargin=0)
    theme.key("Single trials", linestyle="-", linewidth=0.4, alpha=0.5)
    theme.key("Tuning", linestyle="-")


def _pair(
    theme: Theme, panels: list[Axes], trials: pd.DataFrame, pair: list[str], both: pd.Series
) -> None:
    first, second = names = [shortened(neuron) for neuron in pair]
    wide = where(trials, in_pair=True).pivot(
        index=["stimulus_index", "trial"], columns="neuron", values=["tuning", "residual"]
    )
    tuning = wide["tuning"].groupby("stimulus_index").first()
    for neuron, name, line in zip(pair, names, ("-", ":"), strict=True):
        curve = tuning.loc[: EXAMPLE_STIMULI - 1, neuron]
        panels[0].plot(curve.index + 1, curve, line, color=theme["other"], label=f"Neuron {name}")
    panels[0].locator_params(axis="x", integer=True, nbins=5)
    panels[0].set_ylim(top=np.dot(panels[0].get_ylim(), [-0.3, 1.3]))  # room for the legend
    panels[0].legend(loc="upper right", borderaxespad=0)
    for axes, values, part, measure, short, size in (
        (panels[1], tuning, "Tuning", "signal", "SC", 12),
        (panels[2], wide["residual"], "Residual", "noise", "NC", 4),
    ):
        x, y = (values[neuron].to_numpy() for neuron in pair)
        axes.scatter(
            x,
            y,
            color=theme[measure],
            s=size,
            linewidth=0,
            alpha=0.7,
            rasterized=len(x) > MAX_VECTOR_POINTS,
        )
        axes.set(xlabel=f"{part}, neuron {first}", ylabel=f"{part}, neuron {second}")
        axes.set_title(f"{short} = {number(both[measure], 2)}")


def _population(
    figure: Figure, theme: Theme, panels: list[Axes], trials: pd.DataFrame, matrix: pd.DataFrame
) -> None:
    neurons = matrix["neuron_i"].unique()
    count = len(neurons)
    activity = trials.pivot(index="neuron", columns="position", values="response").reindex(neurons)
    activity = activity.sub(activity.min(axis=1), axis=0)
    activity = activity.div(activity.max(axis=1), axis=0)
    image = panels[0].imshow(activity, cmap=theme["amount"], aspect="auto", interpolation="none")
    figure.colorbar(image, ax=panels[0], label="Response, scaled by neuron", shrink=0.7, pad=0.02)
    panels[0].set_ylabel("Neuron")
    signal, noise = (matrix[name].to_numpy().reshape(count, count) for name in ("signal", "noise"))
    triangles = np.where(np.tri(count, dtype=bool), noise, signal)
    np.fill_diagonal(triangles, np.nan)
    colors = mpl.colormaps[theme["correlation"]].with_extremes(bad=theme["control"])
    image = panels[1].imshow(triangles, cmap=colors, vmin=-1, vmax=1, interpolation="none")
    figure.colorbar(image, ax=panels[1], label="Correlation", shrink=0.7, ticks=[-1, 0, 1])
    panels[1].set(xlabel="Neuron", ylabel="Neuron", title="SC above, NC below")
    for axes in panels:
        axes.locator_params(integer=True, nbins=5)
