"""What signal and noise correlations are: an example field, and the two on one day."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corrnet.analysis.example import EXAMPLE_STIMULI
from corrnet.plot._panels import Drawing, count_bar, density, letter, new_figure, row_of, stack
from corrnet.plot._style import GREY, INK, MEASURE_COLORS
from corrnet.plot._table_rows import where
from corrnet.plot._words import number, shortened
from corrnet.results.analysis import Analysis

TUNING = MEASURE_COLORS["signal"]
MAX_VECTOR_POINTS = 5000  # a larger cloud is an image in the PDF, which stays quick to open


def draw_example(analysis: Analysis) -> Drawing | None:
    """One pair's trials, tuning and residuals, then its field's most correlated neurons."""
    if "example" not in analysis.tables:
        return None
    origin, matrix = analysis.tables["example"].iloc[0], analysis.tables["example_matrix"]
    trials = _in_sequence(analysis.tables["example_trials"])
    pair = list(where(trials, in_pair=True)["neuron"].unique())
    n_stimuli = trials["stimulus_index"].max() + 1
    early = trials["stimulus_index"] < EXAMPLE_STIMULI
    part = f" (first {EXAMPLE_STIMULI} of {n_stimuli:,})" if n_stimuli > EXAMPLE_STIMULI else ""
    trials, shown = trials[early | trials["in_pair"]], trials[early]
    figure = new_figure(6.6)
    grid = figure.add_gridspec(4, 1, height_ratios=[0.6, 0.6, 1.3, 2.1])
    traces = [figure.add_subplot(grid[row]) for row in (0, 1)]
    middle = row_of(grid[2], [1, 1, 1])
    bottom = row_of(grid[3], [1.4, 1])
    for axes, neuron in zip(traces, pair, strict=True):
        _trace(
            axes, where(shown, neuron=neuron), shortened(neuron, 10), shown["position"].max() + 1
        )
    place = f"Mouse {shortened(origin['mouse'], 30)}, field {shortened(origin['field'], 30)}"
    traces[0].set_title(f"{place}, day {origin['day']:g}")
    traces[0].tick_params(labelbottom=False)
    _pair(middle, trials, pair, where(matrix, neuron_i=pair[0], neuron_j=pair[1]).iloc[0])
    _population(figure, bottom, shown, matrix)
    middle[0].set_xlabel(f"Stimulus{part}")
    for axes in (traces[1], bottom[0]):
        axes.set_xlabel(f"Trial, sorted by stimulus{part}")
    letter([traces[0], *middle, *bottom])
    return Drawing(figure, stack({"A-E": trials, "F": matrix}).assign(**origin))


def draw_joint(analysis: Analysis) -> Drawing | None:
    """NC against SC on each field's first day."""
    cells = analysis.tables["joint"]
    if cells.empty:
        return None
    figure = new_figure(2.8, width=3.4)
    axes = figure.subplots()
    count_bar(figure, density(axes, cells, "signal", "noise", cells["count"].max()), axes)
    axes.set(xlabel="Signal correlation (SC)", ylabel="Noise correlation (NC)")
    axes.set_title(f"n = {cells['count'].sum():,} pairs")
    return Drawing(figure, cells)


def _in_sequence(trials: pd.DataFrame) -> pd.DataFrame:
    """With each trial's place on a common axis, so that a neuron's missing trials leave gaps."""
    order = pd.factorize(trials["stimulus"])[0]
    position = trials.assign(order=order).groupby(["order", "trial"]).ngroup()
    residual = trials["response"] - trials["tuning"]
    return trials.assign(stimulus_index=order, position=position, residual=residual)


def _trace(axes: Axes, trials: pd.DataFrame, name: str, n_positions: int) -> None:
    trials = trials.set_index("position").reindex(range(n_positions))
    axes.plot(trials["response"], color=INK, linewidth=0.4)
    axes.plot(trials["tuning"], color=TUNING, drawstyle="steps-mid")
    axes.set(ylabel=f"Neuron\n{name}", xmargin=0)


def _pair(panels: list[Axes], trials: pd.DataFrame, pair: list[str], both: pd.Series) -> None:
    first, second = names = [shortened(neuron) for neuron in pair]
    wide = where(trials, in_pair=True).pivot(
        index=["stimulus_index", "trial"], columns="neuron", values=["tuning", "residual"]
    )
    tuning = wide["tuning"].groupby("stimulus_index").first()
    for neuron, name, color in zip(pair, names, (INK, GREY), strict=True):
        curve = tuning.loc[: EXAMPLE_STIMULI - 1, neuron]
        panels[0].plot(curve.index + 1, curve, color=color, label=f"Neuron {name}")
    panels[0].set_ylabel("Tuning")
    panels[0].locator_params(axis="x", integer=True, nbins=5)
    panels[0].set_ylim(top=np.dot(panels[0].get_ylim(), [-0.3, 1.3]))  # room for the legend
    panels[0].legend(loc="upper right", borderaxespad=0)
    for axes, values, part, measure, short, size in (
        (panels[1], tuning, "Tuning", "signal", "SC", 12),
        (panels[2], wide["residual"], "Residual", "noise", "NC", 4),
    ):
        x, y = (values[neuron].to_numpy() for neuron in pair)
        sns.scatterplot(
            x=x,
            y=y,
            color=MEASURE_COLORS[measure],
            s=size,
            linewidth=0,
            alpha=0.7,
            ax=axes,
            rasterized=len(x) > MAX_VECTOR_POINTS,
        )
        axes.set(xlabel=f"{part}, neuron {first}", ylabel=f"{part}, neuron {second}")
        axes.set_title(f"{short} = {number(both[measure], 2)}")


def _population(
    figure: Figure, panels: list[Axes], trials: pd.DataFrame, matrix: pd.DataFrame
) -> None:
    neurons = matrix["neuron_i"].unique()
    count = len(neurons)
    activity = trials.pivot(index="neuron", columns="position", values="response").reindex(neurons)
    activity = activity.sub(activity.min(axis=1), axis=0)
    activity = activity.div(activity.max(axis=1), axis=0)
    image = panels[0].imshow(activity, cmap="Greys", aspect="auto", interpolation="none")
    figure.colorbar(image, ax=panels[0], label="Response, scaled by neuron", shrink=0.7, pad=0.02)
    panels[0].set_ylabel("Neuron")
    signal, noise = (matrix[name].to_numpy().reshape(count, count) for name in ("signal", "noise"))
    triangles = np.where(np.tri(count, dtype=bool), noise, signal)
    np.fill_diagonal(triangles, np.nan)
    colors = sns.color_palette("RdBu_r", as_cmap=True).with_extremes(bad=GREY)
    image = panels[1].imshow(triangles, cmap=colors, vmin=-1, vmax=1, interpolation="none")
    figure.colorbar(image, ax=panels[1], label="Correlation", shrink=0.7, ticks=[-1, 0, 1])
    panels[1].set(xlabel="Neuron", ylabel="Neuron", title="SC above, NC below")
    for axes in panels:
        axes.locator_params(integer=True, nbins=5)
