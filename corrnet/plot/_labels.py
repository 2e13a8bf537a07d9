"""The statistics that figures and tables show together, with their labels from the catalog."""

from collections.abc import Iterable

from corrnet.results.analysis import Analysis
from corrnet.stats.catalog import RECORDS, STATISTICS
from corrnet.stats.cross_lag import cross_lag_values

Names = dict[tuple[str, str], str]  # labels by (statistic, bin), in the order shown


def labelled(keys: Iterable[tuple[str, str]]) -> Names:
    """The label of each (statistic, bin). A stored statistic with no record keeps its name."""
    return {
        (name, bins): (STATISTICS[name].label if name in STATISTICS else name)
        + {"all": "", "non-negative": ", non-negative bins"}.get(bins, f", {bins}")
        for name, bins in keys
    }


def response_unit(analysis: Analysis) -> str:
    """The unit of the responses, which corrnet knows only if it computed ΔF/F for every day."""
    fields = [field.get("reading") or [{}] for field in analysis.provenance["inputs"]]
    return "ΔF/F" if all(day.get("dff") for days in fields for day in days) else "unit of your data"


# The published statistics that summarise all bins.
OVERALL = labelled(
    [("prediction_index", "all"), ("stability_slope", "all"), ("stability_slope", "non-negative")]
)
EXCESSES = labelled((f"excess_{name}", bins) for name, bins in OVERALL)
WEIGHTS = labelled(
    (each.name, "all") for each in RECORDS if each.values is cross_lag_values and each.is_tested
)
NAMES = WEIGHTS | EXCESSES | OVERALL
