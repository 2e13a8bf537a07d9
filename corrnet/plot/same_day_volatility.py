"""How correlations change across days, beside how they change within a day."""

import numpy as np

from corrnet._kernels.bins import bin_names
from corrnet.analysis.histograms import SAME_DAY_TABLES
from corrnet.plot._pair_bins import (
    VIEWS,
    histograms,
)
from corrnet.plot._panels import (
    Drawing,
    bin_axis,
    key_bar,
    letter,
    new_figure,
    say_empty,
    stack,
    zero_line,
)
from corrnet.plot._same_day_panels import (
    means_by_bin,
    side_by_side,
    target_means,
)
from corrnet.plot._style import INK, MEASURE_COLORS
from corrnet.plot._table_rows import where
from corrnet.plot._words import SHORT, TARGETS
from corrnet.results.analysis import Analysis


def draw_same_day_volatility(analysis: Analysis) -> Drawing | None:
    """Where each bin's pairs lie on the next day, and in the other half of the same day."""
    if SAME_DAY_TABLES["subgroups"] not in analysis.tables:
        return None
    means = {measure: target_means(analysis, VIEWS[measure], ["bin"]) for measure in SHORT}
    if all(rows.empty for rows in means.values()):
        return None
    bins, figure, parts = bin_names(analysis.settings.bins), new_figure(4.2), {}
    panels = figure.subplots(2, 4, width_ratios=[1, 1, 1.25, 1.25])
    for (measure, short), row, names in zip(SHORT.items(), panels, ("ABCD", "EFGH"), strict=True):
        if (own := means[measure]).empty:
            for axes in row:
                say_empty(axes)
            continue
        cells = where(
            analysis.tables[SAME_DAY_TABLES["transitions"]], direction=VIEWS[measure], when="later"
        )
        cells = cells[cells["bin"].isin(own["bin"])]
        for axes, name, (target, title) in zip(row, names, TARGETS.items(), strict=False):
            parts[name] = histograms(axes, where(cells, target=target), "bin", bins, "viridis")
            axes.set(xlabel=short, title=title)
        for axes in row[:2]:
            axes.set_ylim(0, max(each.get_ylim()[1] for each in row[:2]))
        row[0].set_ylabel("Share of the bin's pairs")
        wide, x = means_by_bin(own, "bin", bins), np.arange(len(bins))
        row[2].scatter(x, wide["start"], 22, INK, marker="_", linewidths=1)
        side_by_side(row[2], x, wide, MEASURE_COLORS[measure])
        row[2].legend(
            [row[2].collections[0], *(c[0] for c in row[2].containers)],
            ["Start", *TARGETS.values()],
            loc="upper left",
            borderaxespad=0,
        )
        wide["excess"] = wide["next_day"] - wide["same_day"]
        zero_line(row[3])
        row[3].plot(x, wide["excess"], "D", color=INK)
        for axes, label in zip(row[2:], (f"Mean {short}", f"Excess of mean {short}"), strict=True):
            bin_axis(axes, bins, f"{short} bin at the start")
            axes.set_ylabel(label)
        key_bar(figure, row[3], bins, f"{short} bin at the start", "viridis")
        parts[f"{names[2]}-{names[3]}"] = wide.reset_index().assign(direction=VIEWS[measure])
    letter(panels.ravel())
    return Drawing(figure, stack(parts))
