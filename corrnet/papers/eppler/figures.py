"""The figures of the experiments of Eppler et al."""

from corrnet.papers.eppler.further_figures import draw_further
from corrnet.papers.eppler.scenario_figures import draw_scenarios
from corrnet.plot._panels import Drawing
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables


def draw(tables: Tables, analysis: Analysis) -> dict[str, Drawing]:
    """Fig. 6, its counterpart for the stability slope, and the further scans."""
    return {
        "figure_6": draw_scenarios(tables, analysis, "index"),
        "figure_6_stability": draw_scenarios(tables, analysis, "nonnegative_slope"),
        "further_scans": draw_further(tables, analysis),
    }
