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
from corrnet.plot._style import GREY, MEASURE_COLORS, sequential, styled
from corrnet.plot._words import shortened

N_COLUMNS, MAX_PANELS = 4, 96
WINDOWS = {"Response window": MEASURE_COLORS["signal"], "Baseline": GREY}


def write_onsets(onsets: list[dict[str, Any]], folder: Path) -> Path:
    """Write `onset` as PNG, PDF and CSV, with a panel for each field and a line for each day.

    It is marked as simulated if any of `onsets` has a true `simulated`.
    """
    simulated = any(onset.get("simulated") for onset in onsets)
    table = pd.DataFrame(onsets).drop(columns="simulated", errors="ignore")
    by_field = table.groupby(["mouse", "field"])
    fields = list(islice(by_field, MAX_PANELS))
    n_columns = min(len(fields), N_COLUMNS)
    n_rows = -(-len(fields) // n_columns)
    with styled():
        figure = new_figure(0.6 + 1.7 * n_rows, max(4, 1.75 * n_columns))
        panels = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
        for axes, (names, days) in zip(panels, fields, strict=False):
            for row, color in zip(days.itertuples(), sequential(len(days)), strict=True):
                axes.plot(row.frames, row.mean, color=color)
            for span, shade in zip(days["windows"].iloc[0], WINDOWS.values(), strict=False):
                axes.axvspan(*np.subtract(span, 0.5), color=shade, alpha=0.2, linewidth=0)
            axes.axvline(0, color=GREY, linestyle=":")
            axes.set(title=", ".join(map(shortened, names)), xlabel="Frames from onset")
        for axes in panels[len(fields) :]:
            axes.remove()
        figure.supylabel("Mean of all ROIs, uncorrected", size=7)
        if len(by_field) > len(fields):
            note = f"First {len(fields)} of {len(by_field):,} fields;\nonset.csv has all"
            panels[0].set_title(f"{note}\n\n{panels[0].get_title()}")
        handles = [Patch(color=color, alpha=0.2) for color in WINDOWS.values()]
        labels = [*WINDOWS, "Days, dark to light"]
        figure.legend(
            [*handles, Line2D([], [], color=sequential(2)[0])],
            labels,
            loc="outside lower center",
            ncols=3,
        )
        values = (
            table.drop(columns="windows")
            .explode(["frames", "mean"])
            .astype({"frames": int, "mean": float})
        )
        save(Drawing(figure, values), folder / "onset", simulated=simulated)
    return folder / "onset.png"
