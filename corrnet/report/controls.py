"""Whether the verdicts survive the controls, which repeat the analysis with one choice changed."""

from collections.abc import Iterator

import pandas as pd

from corrnet.presenting.rows import controls, main_periods, sharing_a_row, tally, where
from corrnet.presenting.words import MISSING, counted, extent, in_period, listed
from corrnet.report.findings import Block, Paragraph, Table
from corrnet.results.analysis import Analysis
from corrnet.stats.measures import ARROWS

PLAINLY = {"coupled": "linked without a lead", "asymmetric": "asymmetric without a lead"}


def changed_verdicts(analysis: Analysis) -> Iterator[str]:
    """A caution, if a control gives another verdict than the main analysis."""
    both = _beside_main(analysis)
    changed = both[both["verdict"] != both["verdict_main"]]
    changes = [
        f"{ARROWS[direction]}{in_period(period)} becomes {PLAINLY.get(verdict, verdict)} "
        f"({listed(list(rows['control']), 2)})"
        for (direction, period, verdict), rows in changed.groupby(
            ["direction", "period", "verdict"], sort=False
        )
    ]
    if changes:
        yield f"Repeating the analysis another way changes a verdict: {listed(changes, 3)}."


def robustness(analysis: Analysis) -> str:
    """What the controls say of the verdicts of all mice together."""
    both = _beside_main(analysis)
    main = where(analysis.tables["verdicts"], group="all", control="none")
    judged = both[both["verdict_main"] != "undetermined"]
    if changes := list(changed_verdicts(analysis)):
        return changes[0]
    if (main["verdict"] == "undetermined").all():
        return "The main analysis has no verdict for a control to confirm or change."
    if judged.empty:
        return "No control that could change a verdict was run; the setting robustness runs them."
    return (
        f"No verdict changes under the {counted(judged['control'].nunique(), 'control')} that "
        "could affect it. Each repeats the analysis with one choice changed or one mouse left out."
    )


def control_section(analysis: Analysis) -> Iterator[Block]:
    """The section on the controls."""
    yield Paragraph(robustness(analysis))
    yield from control_verdicts(analysis)


def control_verdicts(analysis: Analysis) -> Iterator[Table]:
    """Each period's verdicts under every control, class of pairs and subset of stimuli."""
    for period in main_periods(analysis):
        table = where(analysis.tables["verdicts"], period=period, group="all")
        shared = sharing_a_row(table["control"].unique())
        names = dict.fromkeys(shared, f"without each of {len(shared)} mice")
        names["none"] = "main analysis"
        rows = []
        for name, own in table.groupby(table["control"].replace(names), sort=False):
            found = {direction: tally(each) for direction, each in own.groupby("direction")}
            first = where(own, direction=own["direction"].iloc[0])
            usable = f"{extent(first['n_usable'])} of {extent(first['n_mice'])}"
            rows.append((name, *(found.get(d, MISSING) for d in ARROWS), usable))
        if len(rows) > 1 and (table["verdict"] != "undetermined").any():
            columns = "Control", *ARROWS.values(), "Usable, of mice with such an interval"
            yield Table(f"Verdicts by control{in_period(period)}", columns, rows, 3)


def _beside_main(analysis: Analysis) -> pd.DataFrame:
    table = where(analysis.tables["verdicts"], group="all")
    varied, main = table[table["control"].isin(controls(analysis))], where(table, control="none")
    return varied.merge(main, on=["direction", "period"], suffixes=("", "_main"))
