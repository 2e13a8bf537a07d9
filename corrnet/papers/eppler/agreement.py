"""Where a simulated network agrees with the analysed study."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.interpolate import RegularGridInterpolator

from corrnet._kernels.bins import MIN_PAIRS
from corrnet.papers.eppler.grids import GRIDS, PANELS
from corrnet.papers.eppler.scans import FORWARD, REVERSE, rows_of
from corrnet.presenting.rows import where
from corrnet.results.analysis import Analysis
from corrnet.settings import EDGES
from corrnet.stats.inference import Test
from corrnet.stats.measures import DIRECTIONS
from corrnet.stats.periods import period_names

# The scans' statistics, as a study's tables name them and their bins.
STATISTICS = {
    "index": ("prediction_index", "all"),
    "nonnegative_slope": ("stability_slope", "non-negative"),
}
STEPS = 20  # between two grid points, because a narrow interval can pass between them


class Observed(NamedTuple):
    """The statistics of a study's first period, with which the scans are compared.

    Attributes
    ----------
    tests
        Its indices and slopes over mice, named as the scans' columns are.
    obstacle
        Why the scans cannot be compared with it; empty if they can.
    """

    tests: dict[str, Test]
    obstacle: str

    def margin(self, forward: np.ndarray, reverse: np.ndarray) -> np.ndarray:
        """How far inside both intervals these indices are; negative outside either."""
        distances = [
            np.minimum(values - self.tests[name].ci_low, self.tests[name].ci_high - values)
            for name, values in ((FORWARD, forward), (REVERSE, reverse))
        ]
        return np.minimum(*distances) + (np.nan if self.obstacle else 0)

    def agrees(self, rows: pd.DataFrame) -> np.ndarray:
        """Which rows have both indices inside the intervals."""
        return self.margin(rows[FORWARD].to_numpy(), rows[REVERSE].to_numpy()) >= 0


def over_mice(analysis: Analysis, statistic: str, direction: str, **others: str) -> Test:
    """A test of the main analysis, by default in the first period and against zero.

    Tests over fields or pairs do not count: without one over mice, every number is NaN.
    """
    main = {"unit": "mouse", "group": "all", "control": "none", "bin": "all", "against": "zero"}
    first = {"period": period_names(analysis.settings)[0]}
    wanted = {"statistic": statistic, "direction": direction} | main | first | others
    rows = where(analysis.tests, **wanted)
    return Test(*rows[list(Test._fields)].iloc[0]) if len(rows) else Test(0, np.nan)


def observe(analysis: Analysis) -> Observed:
    """The study's indices and slopes over mice, and any reason not to compare them."""
    tests = {
        f"{name}_{direction}": over_mice(analysis, statistic, direction, bin=bins)
        for name, (statistic, bins) in STATISTICS.items()
        for direction in DIRECTIONS
    }
    if not np.isfinite(tests[FORWARD].ci_low + tests[REVERSE].ci_low):
        return Observed(tests, "the study has no interval over mice")
    if (analysis.settings.bins, analysis.settings.min_pairs) != (EDGES, MIN_PAIRS):
        return Observed(tests, "the study's bins or min_pairs are not those of the scans")
    return Observed(tests, "")


def on_grid(means: pd.DataFrame, scenario: str, column: str) -> np.ndarray:
    """A scenario's values, with a dimension for each of its axes."""
    axes = list(PANELS[scenario].axes)
    rows = rows_of(means, "scenarios", scenario).sort_values(axes)
    return rows[column].to_numpy().reshape([len(GRIDS[name]) for name in axes])


def region(
    means: pd.DataFrame, scenario: str, observed: Observed
) -> tuple[list[np.ndarray], np.ndarray]:
    """A finer grid over a scenario, and the margin on it, from linearly interpolated indices."""
    coarse = [GRIDS[name] for name in PANELS[scenario].axes]
    fine = [np.linspace(each[0], each[-1], STEPS * (len(each) - 1) + 1) for each in coarse]
    places = np.stack(np.meshgrid(*fine, indexing="ij"), axis=-1)
    forward, reverse = (
        RegularGridInterpolator(coarse, on_grid(means, scenario, column))(places)
        for column in (FORWARD, REVERSE)
    )
    return fine, observed.margin(forward, reverse)


def agreeing_share(means: pd.DataFrame, scenario: str, observed: Observed) -> float:
    """How much of a scenario's scanned range agrees."""
    return float((region(means, scenario, observed)[1] >= 0).mean())
