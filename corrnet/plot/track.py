"""Position, occupancy and speed on a track or in a movie, which show wrong laps and resting."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from corrnet.plot._panels import Drawing, new_figure
from corrnet.plot._saving import save
from corrnet.plot._style import GREY, INK, sequential, styled
from corrnet.presenting.words import shortened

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
