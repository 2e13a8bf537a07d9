"""Figures that show whether recordings were read rightly: stimulus onsets, and laps."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from corrnet.plot.layout import Drawing, new_figure
from corrnet.plot.saving import save
from corrnet.plot.style import GREY, INK, sequential, styled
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
    """A day's mean response minus its baseline.

    That is the mean in the baseline window, or else before onset, or else in the first frame.
    """
    frames, means = pd.Series(day.frames), pd.Series(day.mean, dtype=float)
    spans = [*day.windows[1:2], (-np.inf, 0)]
    levels = [means[frames.between(*span, inclusive="left")].mean() for span in spans]
    return list(means - next(filter(np.isfinite, [*levels, *means]), np.nan))


MAX_ROWS = 24
PER_BIN = ["frames_used", "frames_left_out", "median_speed"]
LAP_COLORS = sequential(4)[::3]


def write_tracks(days: list[dict[str, Any]], folder: Path) -> Path:
    """Write `track` as PNG and PDF, with a row for each field and day, and its bins as CSV.

    If there are too many, each field's first days are drawn. The figure is marked as simulated if
    any of `days` has a true `simulated`.
    """
    table = pd.DataFrame(days)
    rank = table.groupby(["mouse", "field"]).cumcount()
    shown = table.loc[rank.sort_values(kind="stable").index[:MAX_ROWS]].sort_index()
    with styled():
        figure = new_figure(0.6 + 1.3 * len(shown))
        rows = figure.subplots(len(shown), 3, squeeze=False, width_ratios=[3, 1, 1])
        for (course, occupancy, speed), day in zip(rows, shown.itertuples(), strict=True):
            _draw_course(course, day)
            _draw_bins(occupancy, speed, day)
        if len(shown) < len(table):
            note = f"{len(shown)} of {len(table):,} recordings; track.csv has the bins of all"
            rows[0, 0].set_title(f"{note}\n\n{rows[0, 0].get_title()}")
        marks = [Line2D([], [], color=color, marker="o", linestyle="") for color in LAP_COLORS]
        figure.legend(
            [*marks, Patch(color=INK), Patch(color=GREY)],
            ["Odd laps or repeats", "Even laps or repeats", "Used", "Left out"],
            loc="outside lower center",
            ncols=4,
        )
        ends = {"low": table["edges"].str[:-1], "high": table["edges"].str[1:]}
        bins = table[["mouse", "field", "day"]].assign(**ends).join(table[PER_BIN])
        values = bins.explode([*ends, *PER_BIN]).infer_objects()
        simulated = any(day.get("simulated") for day in days)
        save(Drawing(figure, values), folder / "track", simulated=simulated)
    return folder / "track.png"


def _draw_course(axes: Axes, day: Any) -> None:
    time, position, lap = map(np.array, (day.time, day.position, day.lap))
    axes.plot(time, position, color=GREY, linewidth=0.5)
    for parity, color in zip((1, 0), LAP_COLORS, strict=True):
        own = (lap > 0) & (lap % 2 == parity)
        axes.plot(time[own], position[own], ".", color=color, markersize=1, rasterized=True)
    for end in day.edges[0], day.edges[-1]:
        axes.axhline(end, color=INK, linestyle=":", linewidth=0.5)
    names = f"{shortened(day.mouse)}, {shortened(day.field)}, day {day.day:g}"
    noun = "repeats" if day.column == "movie_frame" else "laps"
    axes.set(title=f"{names}: {day.n_laps} {noun}", xlabel=f"Time ({day.unit})")
    axes.set_ylabel(shortened(day.column))


def _draw_bins(occupancy: Axes, speed: Axes, day: Any) -> None:
    every = np.add(day.frames_used, day.frames_left_out)
    occupancy.stairs(every, day.edges, fill=True, color=GREY, linewidth=0)
    occupancy.stairs(day.frames_used, day.edges, fill=True, color=INK, linewidth=0)
    occupancy.set(title="Occupancy", xlabel=shortened(day.column), ylabel="Frames")
    speed.stairs(day.median_speed, day.edges, baseline=None, color=INK, linewidth=1)
    unit = "second" if day.unit == "s" else "frame"
    speed.set(title="Median speed", xlabel=shortened(day.column), ylabel=f"Per {unit}")
    speed.set_ylim(0, 1.1 * np.nan_to_num(day.median_speed).max() or 1)
