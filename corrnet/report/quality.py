"""The report's account of the data: what was there, and what was left out."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from corrnet.presenting.rows import other_gaps
from corrnet.presenting.words import (
    MISSING,
    counted,
    extent,
    interval,
    listed,
    number,
    p_value,
    percent,
    plural,
    quoted,
)
from corrnet.report.findings import Block, Paragraph, Table
from corrnet.results.analysis import Analysis
from corrnet.stats.periods import gaps
from corrnet.study import DUPLICATE, field_of_view

MEANS = {
    "tuning_reliability": "Tuning reliability",
    "signal_floor": "SC ceiling",
    "noise_floor": "NC ceiling",
    "match_score": "Match score",
}
TRENDS = {"signal_strength": "Signal strength", "n_kept": "Cells kept"}
CENTERS = {
    "median": "Tuning curves are the median over trials, as in the paper.",
    "mean": "Tuning curves are the mean over trials, where the paper takes the median. By default "
    "corrnet chooses the mean once the median flattens a tenth of the cells, as for sparse events.",
}


def quality(analysis: Analysis) -> Iterator[Block]:
    """The centre, the gaps between days, the exclusions, the fields and their quality."""
    yield Paragraph(CENTERS[analysis.settings.center])
    yield from _gaps(analysis)
    if count := count_duplicates(analysis):
        yield Paragraph(
            f"Two cells whose noise correlation is above {analysis.settings.duplicate_threshold:g} "
            "on every day that they share are taken as one neuron that was recorded twice. This "
            f"left out {counted(count, 'cell')}, which no count in this report includes."
        )
    yield _exclusions(analysis)
    yield _by_field(analysis.tables["quality"])
    yield from _trends(analysis.tables["trends"])


def count_duplicates(analysis: Analysis) -> int:
    """How many cells were left out as duplicates."""
    rows = analysis.exclusions.itertuples()
    return len(
        {(r.mouse, field_of_view(r.field), r.ids) for r in rows if r.reason.startswith(DUPLICATE)}
    )


def _by_field(days: pd.DataFrame) -> Table:
    rows = [
        (
            mouse,
            field,
            str(len(own)),
            extent(own["n_seen"]),
            extent(own["n_kept"]),
            *(number(own[name].mean(), 2) for name in MEANS),
            f"{own['match_doubtful'].sum()} of {n}"
            if (n := own["match_score"].count())
            else MISSING,
        )
        for (mouse, field), own in days.groupby(["mouse", "field"], sort=False)
    ]
    caption = (
        "Quality of each field, as means over its days. A match is doubtful if its score is not "
        "clearly above chance. quality.csv has each day"
    )
    counts = "Days", "Cells seen", "Cells kept"
    columns = "Mouse", "Field", *counts, *MEANS.values(), "Intervals with a doubtful match"
    return Table(caption, columns, rows, 2)


def _trends(trends: pd.DataFrame) -> Iterator[Table]:
    rows = [
        (
            TRENDS[row.measure],
            number(row.estimate),
            interval(row.ci_low, row.ci_high),
            str(row.n),
            p_value(row.p),
        )
        for row in trends.dropna(subset="estimate").itertuples()
    ]
    if rows:
        columns = "Measure", "Change a day", "95% interval", "Mice", "p"
        yield Table(
            "Trends over days, as the change in the natural log (0.01 is about 1%)", columns, rows
        )


def _gaps(analysis: Analysis) -> Iterator[Paragraph]:
    days = analysis.tables["fields"]["days"]
    counts = Counter(gap for own in days for gap in gaps(own))
    if len(counts) == 1:
        yield Paragraph(f"Every interval between sessions is a {min(counts):g}-day gap.")
    elif counts:
        found = "; ".join(
            f"{gap:g}-day gap, {counted(count, 'interval')}"
            for gap, count in sorted(counts.items())
        )
        if analysis.settings.pool_gaps:
            handling = "They were pooled, as the pool_gaps setting asks."
        elif labels := other_gaps(analysis):
            handling = (
                "They are not averaged: a period's name stands for its commonest gap, and the "
                f"others are reported apart as {listed(quoted(labels), 6)}."
            )
        else:
            handling = "No period mixes them, but a difference between periods may reflect them."
        yield Paragraph(
            f"The gaps between sessions are unequal (over all fields: {found}). {handling}",
            "caution",
        )


def _exclusions(analysis: Analysis) -> Block:
    if analysis.exclusions.empty:
        return Paragraph("No neuron, stimulus, pair or response was left out.")
    fields = analysis.tables["fields"]
    n_days = fields["days"].map(len)
    # The saved `of` covers only days with an exclusion, so its sum would overstate the share.
    totals = {"neuron": fields["n_neurons"] @ n_days, "stimulus": fields["n_stimuli"] @ n_days}
    table = analysis.exclusions
    reasons = table["reason"].mask(table["reason"].str.startswith(DUPLICATE), "duplicate")
    rows = []
    for (what, reason), own in table.groupby([table["what"], reasons]):
        count, by_day = own["n"].sum(), own["day"].notna().all()
        sessions = len(own.drop_duplicates(["mouse", "field", "day"]))
        rows.append(
            (
                plural(what)[0].upper() + plural(what)[1:],
                reason,
                f"{count:,}",
                percent(count / totals[what]) if what in totals and by_day else MISSING,
                f"{sessions} of {n_days.sum()}" if by_day else MISSING,
            )
        )
    caption = "What was left out, summed over fields and days. exclusions.csv lists each case"
    return Table(caption, ("What", "Reason", "Count", "Share", "Sessions affected"), rows, 2)
