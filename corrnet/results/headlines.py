"""An analysis in a few lines of text, for printing."""

from collections.abc import Iterator

import pandas as pd

from corrnet.results.tables import Tables
from corrnet.stats.catalog import RECORDS
from corrnet.stats.measures import ARROWS


def headlines(tables: Tables, periods: list[str]) -> Iterator[str]:
    """What was recorded, and each period's main estimates and verdicts."""
    fields = tables["fields"]
    days = {day for own in fields["days"] for day in own}
    label = "Simulated data" if fields["simulated"].any() else "Analysis"
    yield f"{label}. Mice: {fields['mouse'].nunique()}, fields: {len(fields)}, days: {len(days)}."
    main = "group == 'all' and control == 'none'"
    tests = tables["tests"].query(
        f"{main} and bin == 'all' and against == 'zero' and unit != 'pair'"
    )
    for period in periods:
        if period != "all":
            yield f"Period {period}:"
        own = tests[tests["period"] == period]
        for record in (each for each in RECORDS if each.is_headline):
            for row in own[own["statistic"] == record.name].itertuples():
                ends = f" (95% interval {row.ci_low:.3g} to {row.ci_high:.3g})"
                yield f"  {record.label}: {row.estimate:.3g}{ends * pd.notna(row.ci_low)}"
        verdicts = tables["verdicts"].query(f"{main} and period == @period")
        found = dict(zip(verdicts["direction"], verdicts["verdict"], strict=True))
        for direction, arrow in ARROWS.items():
            yield f"  Verdict on {arrow}: {found.get(direction, 'undetermined')}"
