"""What was recorded, and how much of it could be followed from one session to the next."""

from collections.abc import Iterator

import pandas as pd

from corrnet.presenting.rows import groups, main_periods, where
from corrnet.presenting.words import counted, extent, joined, listed, number, quoted
from corrnet.report.findings import Block, Paragraph, n_mice, n_sites
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.inference import t_test
from corrnet.study import field_of_view


def recordings(analysis: Analysis) -> str:
    """How many neurons, fields, mice and days."""
    fields = analysis.tables["fields"]
    neurons = fields.groupby(["mouse", fields["field"].map(field_of_view)])["n_neurons"].max().sum()
    n_days = fields["days"].map(len)
    is_shared = len({tuple(days) for days in fields["days"]}) == 1
    days = f"{extent(n_days)} day{'s' * int(n_days.max() > 1)}"
    if n_sites(analysis) < len(fields):
        days += " in each condition"
    elif not is_shared:
        days += " each"
    return (
        f"{counted(neurons, 'neuron')} in {counted(n_sites(analysis), 'field')} of "
        f"{counted(n_mice(analysis), 'mouse')}, on {days}"
    )


def recorded_answer(analysis: Analysis) -> Paragraph:
    """All cells, and those that the results rest on."""
    if len(spans := intervals(analysis)):
        used = f"{total(spans, 'n_tracked')} are tracked between successive sessions"
    else:
        used = f"{total(analysis.tables['quality'], 'n_kept')} could be analysed on any one day"
    return Paragraph(f"{recordings(analysis)}; {used}.", lead="Recorded.")


def intervals(analysis: Analysis, period: str | None = None) -> pd.DataFrame:
    """The rows of `quality` that begin an interval within this period or any, with `next_day`."""
    days = analysis.tables["quality"]
    days = days.assign(next_day=days.groupby(["mouse", "field"])["day"].shift(-1))
    inside = days["next_day"].notna() & (not analysis.settings.periods)
    for name, (first, last) in analysis.settings.periods.items():
        if period in (None, name):
            inside |= (days["day"] >= first) & (days["next_day"] <= last)
    return days[inside]


def no_interval(analysis: Analysis) -> str:
    """Why a study has no interval, and what would help."""
    if analysis.tables["periods"].empty:
        return "no field was recorded on two days. Image the same cells again on a later day."
    return "no period holds two sessions of a field. Widen the setting periods."


def recorded(analysis: Analysis) -> Iterator[Block]:
    """The section: the design, and whether the cells that were followed are typical."""
    fields, days = analysis.tables["fields"], analysis.tables["quality"]
    first, last = days["day"].min(), days["day"].max()
    when = f"on day {first:g}" if first == last else f"from day {first:g} to day {last:g}"
    sentences = [
        f"A session is one day's recording of one field of view. The study has "
        f"{counted(len(days), 'session')}, {when}, with {extent(fields['n_stimuli'])} stimuli and "
        f"up to {counted(fields['n_trials'].max(), 'trial')} of each.",
        f"A session has {extent(days['n_seen'])} cells that were seen, of which "
        f"{extent(days['n_kept'])} could be analysed. Pairs of cells are formed within a field.",
    ]
    if fields["n_neurons"].max() > (size := analysis.settings.block_size):
        sentences.append(
            f"In a field of over {size:,} cells, they are formed within random blocks of at most "
            "that many, and so are a random sample of all its pairs."
        )
    if len(spans := intervals(analysis)):
        sentences.append(
            "Comparisons across days use only the cells that were analysed on both: "
            f"{extent(spans['n_tracked'].astype(int))} in a field, for successive sessions."
        )
    if names := groups(analysis):
        sizes = [where(analysis.mice, group=name)["mouse"].nunique() for name in names]
        each = [f"“{name}” has {counted(n, 'mouse')}" for name, n in zip(names, sizes, strict=True)]
        sentences.append(f"Group {joined(each)}.")
    if periods := analysis.settings.periods:
        each = [f"“{name}” (days {a:g} to {b:g})" for name, (a, b) in periods.items()]
        sentences.append(f"Each period is analysed apart: {listed(each, 6)}.")
        empty = [name for name in periods if name not in main_periods(analysis)]
        if empty:
            sentences.append(f"No field has two sessions within {joined(quoted(empty))}.")
    yield Paragraph(" ".join(sentences))
    if sentences := list(_selection(spans)):
        yield Paragraph(" ".join(sentences))


def total(rows: pd.DataFrame, column: str) -> str:
    """The range over sessions of a count that is summed over fields.

    The fields' first sessions are added together, then their second ones, and so on.
    """
    order = rows.groupby(["mouse", "field"]).cumcount()
    sites = rows.groupby([order, rows["mouse"], rows["field"].map(field_of_view)])[column].max()
    return extent(sites.groupby(level=0).sum().astype(int))


def _selection(spans: pd.DataFrame) -> Iterator[str]:
    columns = ["tracked_reliability", "lost_reliability"]
    if (both := spans.dropna(subset=columns)).empty:
        return
    gain = both[columns[0]] - both[columns[1]]
    tracked, lost = both.groupby("mouse")[columns].mean().mean()
    test = t_test(gain.groupby(both["mouse"]).mean().to_numpy(float), MIN_MICE)
    is_clear = test.ci_low > 0 or test.ci_high < 0
    if test.test != "none" and not is_clear:
        yield (
            "Cells that were found again in the next session were not clearly more or less "
            "reliably tuned than those that were lost."
        )
        return
    kind, count = ("more", (gain > 0).sum()) if tracked > lost else ("less", (gain < 0).sum())
    yield (
        f"Cells that were followed into the next session had {kind} reliable tuning than those "
        f"that were lost in {count} of {counted(len(both), 'interval')} (a correlation between "
        f"halves of the trials of {number(tracked, 2)} against {number(lost, 2)})."
    )
    if is_clear:
        yield f"So results across days describe the {kind} reliable cells, not all cells."
