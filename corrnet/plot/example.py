"""What signal and noise correlations are, in an example field."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.analysis.example import EXAMPLE_STIMULI
from corrnet.plot._panels import (
    Drawing,
    letter,
    row_of,
    stack,
)
from corrnet.plot._plan import (
    Colors,
    Look,
    Plan,
    Size,
    UnavailableError,
    render,
)
from corrnet.presenting.rows import where
from corrnet.presenting.words import number, response_unit, shortened
from corrnet.results.analysis import Analysis

MAX_VECTOR_POINTS = 5000  # a larger cloud is an image in the PDF, which stays quick to open
CAPTION = (
    "The most correlated pair of one field, so it is not typical. (A) Responses in single trials, "
    "and the tuning. (B) The two tuning curves. (C) One against the other, with a point for each "
    "stimulus. (D) The same for the residuals (response minus tuning), "
    "with a point for each trial. "
    "(E) The field's most correlated neurons, ordered by their tuning. (F) Their SC and NC. "
    "Compare Fig. 1 of Eppler et al."
)


def example(analysis: Analysis, *, size: Size = None, colors: Colors = None) -> Figure:
    """Draw how SC and NC are measured, in the most correlated pair of one field.

    Parameters
    ----------
    analysis
        A finished analysis.
    size, colors
        The width and height in inches, and colours by their meaning; see `corrnet.plot`.
    """
    return render(plan, analysis, size, colors)


def plan(analysis: Analysis) -> Plan:
    """The example has every panel, if there is one."""
    if "example" not in analysis.tables:
        raise UnavailableError("No pair of neurons has a correlation; see `exclusions.csv`.")
    return Plan(CAPTION, lambda look: _draw(analysis, look))


def _draw(analysis: Analysis, look: Look) -> Drawing:
    """One pair's trials, tuning and residuals, then its field's most correlated neurons."""
    origin, matrix = analysis.tables["example"].iloc[0], analysis.tables["example_matrix"]
    trials = _in_sequence(analysis.tables["example_trials"])
    pair = list(where(trials, in_pair=True)["neuron"].unique())
    n_stimuli = trials["stimulus_index"].max() + 1
    early = trials["stimulus_index"] < EXAMPLE_STIMULI
    part = f" (first {EXAMPLE_STIMULI} of {n_stimuli:,})" if n_stimuli > EXAMPLE_STIMULI else ""
    trials, shown = trials[early | trials["in_pair"]], trials[early]
    figure = look.figure(6.6)
    grid = figure.add_gridspec(4, 1, height_ratios=[0.6, 0.6, 1.3, 2.1])
    traces = [figure.add_subplot(grid[row]) for row in (0, 1)]
    middle = row_of(grid[2], [1, 1, 1])
    bottom = row_of(grid[3], [1.4, 1])
    for axes, neuron in zip(traces, pair, strict=True):
        _trace(
            axes,
            look,
            where(shown, neuron=neuron),
            shortened(neuron, 10),
            shown["position"].max() + 1,
        )
    place = f"Mouse {shortened(origin['mouse'], 30)}, field {shortened(origin['field'], 30)}"
    traces[0].set_title(f"{place}, day {origin['day']:g}: responses ({response_unit(analysis)})")
    traces[0].tick_params(labelbottom=False)
    _pair(look, middle, trials, pair, where(matrix, neuron_i=pair[0], neuron_j=pair[1]).iloc[0])
    _population(figure, look, bottom, shown, matrix)
    middle[0].set(xlabel=f"Stimulus number{part}", ylabel="Tuning")
    look.legend(figure)
    for axes in (traces[1], bottom[0]):
        axes.set_xlabel(f"Trial, sorted by stimulus{part}")
    letter([traces[0], *middle, *bottom])
    return Drawing(figure, stack({"A-E": trials, "F": matrix}).assign(**origin))


def _in_sequence(trials: pd.DataFrame) -> pd.DataFrame:
    """With each trial's place on a common axis, so that a neuron's missing trials leave gaps."""
    order = pd.factorize(trials["stimulus"])[0]
    position = trials.assign(order=order).groupby(["order", "trial"]).ngroup()
    residual = trials["response"] - trials["tuning"]
    return trials.assign(stimulus_index=order, position=position, residual=residual)


def _trace(axes: Axes, look: Look, trials: pd.DataFrame, name: str, n_positions: int) -> None:
    trials = trials.set_index("position").reindex(range(n_positions))
    axes.plot(trials["response"], color=look["other"], linewidth=0.4, alpha=0.5)
    axes.plot(trials["tuning"], color=look["other"], drawstyle="steps-mid")
    axes.set(ylabel=f"Neuron\n{name}", xmargin=0)
    look.key("Single trials", linestyle="-", linewidth=0.4, alpha=0.5)
    look.key("Tuning", linestyle="-")


def _pair(
    look: Look, panels: list[Axes], trials: pd.DataFrame, pair: list[str], both: pd.Series
) -> None:
    first, second = names = [shortened(neuron) for neuron in pair]
    wide = where(trials, in_pair=True).pivot(
        index=["stimulus_index", "trial"], columns="neuron", values=["tuning", "residual"]
    )
    tuning = wide["tuning"].groupby("stimulus_index").first()
    for neuron, name, line in zip(pair, names, ("-", ":"), strict=True):
        curve = tuning.loc[: EXAMPLE_STIMULI - 1, neuron]
        panels[0].plot(curve.index + 1, curve, line, color=look["other"], label=f"Neuron {name}")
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
            color=look[measure],
            s=size,
            linewidth=0,
            alpha=0.7,
            rasterized=len(x) > MAX_VECTOR_POINTS,
        )
        axes.set(xlabel=f"{part}, neuron {first}", ylabel=f"{part}, neuron {second}")
        axes.set_title(f"{short} = {number(both[measure], 2)}")


def _population(
    figure: Figure, look: Look, panels: list[Axes], trials: pd.DataFrame, matrix: pd.DataFrame
) -> None:
    neurons = matrix["neuron_i"].unique()
    count = len(neurons)
    activity = trials.pivot(index="neuron", columns="position", values="response").reindex(neurons)
    activity = activity.sub(activity.min(axis=1), axis=0)
    activity = activity.div(activity.max(axis=1), axis=0)
    image = panels[0].imshow(activity, cmap=look["amount"], aspect="auto", interpolation="none")
    figure.colorbar(image, ax=panels[0], label="Response, scaled by neuron", shrink=0.7, pad=0.02)
    panels[0].set_ylabel("Neuron")
    signal, noise = (matrix[name].to_numpy().reshape(count, count) for name in ("signal", "noise"))
    triangles = np.where(np.tri(count, dtype=bool), noise, signal)
    np.fill_diagonal(triangles, np.nan)
    colors = mpl.colormaps[look["correlation"]].with_extremes(bad=look["control"])
    image = panels[1].imshow(triangles, cmap=colors, vmin=-1, vmax=1, interpolation="none")
    figure.colorbar(image, ax=panels[1], label="Correlation", shrink=0.7, ticks=[-1, 0, 1])
    panels[1].set(xlabel="Neuron", ylabel="Neuron", title="SC above, NC below")
    for axes in panels:
        axes.locator_params(integer=True, nbins=5)
