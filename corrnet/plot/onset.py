"""The mean response around onset, which makes a wrong window obvious."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from corrnet.plot._panels import Drawing, new_figure
from corrnet.plot._saving import save
from corrnet.plot._style import GREY, sequential, styled
from corrnet.presenting.words import shortened

N_COLUMNS, MAX_PANELS = 4, 96
TITLE_WIDTH = 23  # characters in a line
WINDOWS: dict[str, dict[str, Any]] = {
    "Response window": {"color": GREY, "alpha": 0.25, "linewidth": 0},
    "Baseline": {"edgecolor": GREY, "fill": False, "hatch": "////", "alpha": 0.4, "linewidth": 0},
}


def write_onsets(onsets: list[dict[str, Any]], folder: Path) -> Path:
    """Write `onset` as PNG, PDF and CSV, with a panel for each field and a line for each day.

    Each day's baseline is removed, or brighter days would hide the shape of the response. The
    figure is marked as simulated if any of `onsets` has a true `simulated`.
    """
    simulated = any(onset.get("simulated") for onset in onsets)
    table = pd.DataFrame(onsets).drop(columns="simulated", errors="ignore")
    table["change"] = [_less_baseline(row) for row in table.itertuples()]
    n_windows = table["windows"].map(len).max()
    by_field = table.groupby(["mouse", "field"])
    fields = list(islice(by_field, MAX_PANELS))
    n_columns = min(len(fields), N_COLUMNS)
    n_rows = -(-len(fields) // n_columns)
    with styled():
        figure = new_figure(0.6 + 1.7 * n_rows, max(4, 1.75 * n_columns))
        panels = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
        for axes, (names, days) in zip(panels, fields, strict=False):
            for row, color in zip(days.itertuples(), sequential(len(days)), strict=True):
                axes.plot(row.frames, row.change, color=color)
            for span, shade in zip(days["windows"].iloc[0], WINDOWS.values(), strict=False):
                axes.axvspan(*np.subtract(span, 0.5), **shade)
            axes.axvline(0, color=GREY, linestyle=":")
            between = ", " if sum(map(len, names)) < TITLE_WIDTH else "\n"
            axes.set_title(between.join(shortened(name, TITLE_WIDTH) for name in names))
            axes.set_xlabel("Time from onset (frames)")
        for axes in panels[len(fields) :]:
            axes.remove()
        figure.supylabel("Mean of all ROIs minus the day's\nbaseline (unit of your traces)", size=7)
        if len(by_field) > len(fields):
            note = f"First {len(fields)} of {len(by_field):,} fields;\nonset.csv has all"
            panels[0].set_title(f"{note}\n\n{panels[0].get_title()}")
        handles = [Patch(**shade) for shade in WINDOWS.values()][:n_windows]
        labels = [*list(WINDOWS)[:n_windows], "Days, dark to light"]
        figure.legend(
            [*handles, Line2D([], [], color=sequential(2)[0])],
            labels,
            loc="outside lower center",
            ncols=3,
        )
        values = (
            table.drop(columns="windows")
            .explode(["frames", "mean", "change"])
            .astype({"frames": int, "mean": float, "change": float})
        )
        save(Drawing(figure, values), folder / "onset", simulated=simulated)
    return folder / "onset.png"


def _less_baseline(day: Any) -> list[float]:
    """Minus the mean in the baseline window, or else before onset, or else in the first frame."""
    frames, means = pd.Series(day.frames), pd.Series(day.mean, dtype=float)
    spans = [*day.windows[1:2], (-np.inf, 0)]
    levels = [means[frames.between(*span, inclusive="left")].mean() for span in spans]
    return list(means - next(filter(np.isfinite, [*levels, *means]), np.nan))
