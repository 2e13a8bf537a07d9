"""The figure of decoding: across days, retrained on each day, and without noise correlations."""

import numpy as np
from matplotlib.lines import Line2D

from corrnet.plot._by_mouse import ByMouse
from corrnet.plot._panels import Drawing, zero_line
from corrnet.plot._style import DISTINCT, INK
from corrnet.plot._table_rows import where
from corrnet.plot.drift_rate import decay_words
from corrnet.results.analysis import Analysis

CURVES = {
    "decoding_ceiling": (DISTINCT[2], "Same cells, on the training day"),
    "decoding_by_gap": (DISTINCT[0], "On the other day"),
}
OTHERS = "decoding_accuracy", "decoding_shuffle_gain", "decoding_chance", "decoding_decay"


def draw_decoding(analysis: Analysis) -> Drawing | None:
    """Accuracy against the gap, that of each day's own decoder, and what shuffling adds to it."""
    shown = ByMouse(analysis, [*CURVES, *OTHERS, "decay_constant_decoding"])
    if shown.rows.empty:
        return None
    for (across, daily, shuffled), rows in shown.panels([2, 2, 1.2]):
        for name, (color, _) in CURVES.items():
            n = shown.curve(across, where(rows, statistic=name), color)
        chance = where(rows, statistic="decoding_chance")["value"].mean()
        across.axhline(chance, color=INK, linestyle="--", linewidth=0.6)
        rate = decay_words(rows, "decoding_decay", "decoding")
        across.set(title=f"Trained on one day ({n}){rate}", ylim=(0, 1.02))
        across.set(xlabel="Days between training and test", ylabel="Share of trials correct")

        own = where(shown.all, statistic="decoding_accuracy", group=shown.place["group"])
        own = own[~own["period"].isin(shown.periods)]
        days = own["period"].str.removeprefix("day ").astype(float)
        span = analysis.settings.periods.get(shown.place["period"], (-np.inf, np.inf))
        n = shown.curve(daily, own[days.between(*span)], INK, days)
        zero_line(daily)
        daily.set(title=f"Retrained each day ({n})", xlabel="Day")
        daily.set(ylabel="Share correct, less chance", ylim=(None, 1.02))

        labels = {"decoding_shuffle_gain": "Cells shuffled apart,\nless together"}
        shown.dots(shuffled, rows, labels, "Without noise correlations")
        shuffled.set_ylabel("Change in the share correct")
    key = {name: Line2D([], [], color=color, marker="o") for color, name in CURVES.values()}
    key["Chance"] = Line2D([], [], color=INK, linestyle="--", linewidth=0.6)
    return Drawing(*shown.finish(key))
