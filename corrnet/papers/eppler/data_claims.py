"""The paper's claims about recordings, judged by tests over mice and never over pairs.

A recording has no seeds, and its control cannot be run. Each claim names the kind of study in which
its criterion must fail, and the tests simulate such studies.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from corrnet._kernels.bins import bin_names
from corrnet.papers.claims import Claim, Outcome, from_tests, over_seeds, untestable
from corrnet.papers.eppler.agreement import agreeing_share, observe, over_mice
from corrnet.papers.eppler.criteria import INDEX, SLOPE
from corrnet.papers.eppler.grids import DRIFT_ALONE, WITH_HEBB
from corrnet.papers.eppler.summaries import line_slope
from corrnet.papers.points import shown
from corrnet.plot._table_rows import where
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.blocks import IN_BLOCKS
from corrnet.stats.inference import Test, t_test
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.periods import period_names

TO_NOISE, TO_SIGNAL = DIRECTIONS
ALPHA = 0.05
SAME_SHAPE = 0.1  # the largest Kolmogorov-Smirnov distance of a distribution that has not changed
SLOPE_BINS = {"all": "all bins", "non-negative": "without the negative bin"}
UNLINKED = "a study in which SC and NC are unrelated"
ALIKE = "a study whose periods are alike"
# The paper's own network drift + Hebb is `coupled`, so that verdict cannot count against the paper.
# A fixed common cause gives it too, so it cannot count for the paper either.
VERDICTS: dict[str, tuple[str, Outcome]] = {
    "undetermined": ("the verdict is undetermined", "not testable"),
    "none": ("none: no link across days is shown", "not reproduced"),
    "coupled": ("coupled: as with network drift + Hebb, but also a fixed cause", "not testable"),
    "asymmetric": ("asymmetric: time has an arrow, but SC is not shown to lead", "not testable"),
    "directional": ("directional", "reproduced"),
}


def data_claims(analysis: Analysis, means: pd.DataFrame) -> Iterator[Claim]:
    """Every claim that needs recordings; all but those on conditioning use the first period."""
    for claim in (
        *_volatility(analysis),
        *_prediction(analysis),
        *_stabilising(analysis),
        *_conditioning(analysis),
        *_agreement(analysis, means),
    ):
        if analysis.simulated:
            yield claim._replace(value="the study is simulated", outcome="not testable")
        elif analysis.tables["fields"]["mouse"].nunique() < MIN_MICE:
            yield claim._replace(value=f"under {MIN_MICE} mice", outcome="not testable")
        else:
            yield claim


def _positive(claim: str, measure: str, control: str, *tests: Test) -> Claim:
    measure += ": interval above 0" if len(tests) == 1 else ": intervals above 0"
    holds = all(test.ci_low > 0 for test in tests)
    return from_tests(claim, measure, tests, holds)._replace(control=control)


def _absent(
    claim: str, measure: str, control: str, tests: list[Test], bound: float, is_present: bool
) -> Claim:
    """A claim of no effect. Few mice show no effect easily, so the intervals must be narrow too."""
    holds = all(-bound < test.ci_low and test.ci_high < bound for test in tests)
    found = from_tests(claim, measure, tests, holds)._replace(control=control)
    if found.outcome == "not reproduced" and not is_present:
        return found._replace(value=f"{found.value}: too wide to tell", outcome="not testable")
    return found


def _changes(tests: list[Test]) -> list[float]:
    """The signs of the effects that stand after Bonferroni's correction."""
    return [np.sign(test.estimate) for test in tests if test.p * len(tests) < ALPHA]


def _volatility(analysis: Analysis) -> Iterator[Claim]:
    tests = [t_test(np.array([*_shape_changes(analysis, name)]), MIN_MICE) for name in MEASURES]
    yield _absent(
        "The distributions of SC and NC stay the same from day to day",
        "Kolmogorov-Smirnov distance between consecutive days, in all periods, of SC; of NC: "
        f"intervals below {SAME_SHAPE}",
        "a study whose distributions change",
        # A distance is never negative, whatever its interval says.
        [test._replace(ci_low=np.maximum(test.ci_low, 0)) for test in tests],
        SAME_SHAPE,
        any(test.ci_low >= SAME_SHAPE for test in tests),
    )
    first = period_names(analysis.settings)[0]
    start, end = analysis.settings.periods.get(first, (-np.inf, np.inf))
    periods, rows = analysis.tables["periods"], analysis.tables["volatility"]
    rows = rows[(rows["day"] >= start) & (rows["next_day"] <= end)]
    # Pooled gaps have no one length; each mouse's shortest then stands for them.
    usual = periods["gap"][periods["label"] == first].max()
    shortest = rows["gap"].where(rows["gap"] > 0).groupby(rows["mouse"]).transform("min")
    floor, across = (
        part.groupby(["mouse", "measure"])["spearman"].mean().unstack().reindex(columns=MEASURES)
        for part in (rows[rows["gap"] == 0], rows[np.isclose(rows["gap"], usual or shortest)])
    )
    yield _positive(
        "A pair's SC and NC change across days by more than measurement noise",
        "Noise floor less stability across an interval, of SC; of NC",
        "a study in which nothing changes",
        *(t_test((floor - across)[name].to_numpy(float), MIN_MICE) for name in MEASURES),
    )
    yield _positive(
        "SC is more stable than NC",
        "Stability of SC less that of NC",
        "a study in which SC changes faster than NC",
        t_test((across["signal"] - across["noise"]).to_numpy(float), MIN_MICE),
    )


def _shape_changes(analysis: Analysis, measure: str) -> Iterator[float]:
    """Each mouse's mean distance between the distributions of a field's consecutive days."""
    for mouse, fields in analysis.tables["fields"].groupby("mouse")["field"]:
        distances = []
        for field in fields:
            with analysis.stored(mouse, field) as stored:
                analysed = stored[measure + IN_BLOCKS * ("block" in stored)]
                days = (pairs.values[np.isfinite(pairs.values)] for pairs in analysed)
                distances += [
                    ks_2samp(today, tomorrow, method="asymp").statistic
                    for today, tomorrow in pairwise(days)
                    if min(len(today), len(tomorrow)) >= analysis.settings.min_pairs
                ]
        yield np.mean(distances) if distances else np.nan


def _prediction(analysis: Analysis) -> Iterator[Claim]:
    for direction, name in ((TO_NOISE, "SC→NC"), (TO_SIGNAL, "NC→SC")):
        yield _positive(
            f"The {name} index is above chance",
            "Index less its label shuffle",
            UNLINKED,
            over_mice(analysis, "prediction_index", direction, against="label_shuffle"),
        )
    yield _positive(
        "The SC→NC index is the larger of the two",
        "SC→NC index less NC→SC index",
        UNLINKED,
        over_mice(analysis, "prediction_index", TO_NOISE, against=TO_SIGNAL),
    )
    # The index is positive even where nothing changes, so prediction itself needs the verdict.
    value, outcome = VERDICTS[analysis.verdicts[TO_NOISE]]
    measure = "The verdict for SC→NC: directional reproduces it, and only none counts against it"
    yield Claim("SC predicts later NC", measure, value, outcome, control=UNLINKED)
    yield _positive(
        "The SC→NC index grows with NC",
        "Change of the index from one NC bin to the next",
        UNLINKED,
        _growth(analysis),
    )


def _stabilising(analysis: Analysis) -> Iterator[Claim]:
    for bins, which in SLOPE_BINS.items():
        forward, reverse = (
            over_mice(analysis, "stability_slope", direction, against="label_shuffle", bin=bins)
            for direction in DIRECTIONS
        )
        yield _positive(
            f"SC stabilises NC ({which})", "SC→NC slope less its label shuffle", UNLINKED, forward
        )
        yield _absent(
            f"The stability of SC does not depend on NC ({which})",
            f"NC→SC slope less its label shuffle: interval within ±{SLOPE}",
            "a study in which NC stabilises SC",
            [reverse],
            SLOPE,
            bool(_changes([reverse])),
        )


def _growth(analysis: Analysis) -> Test:
    wanted = {"statistic": "prediction_index", "direction": TO_NOISE, "control": "none"}
    wanted["period"] = period_names(analysis.settings)[0]
    rows = where(analysis.mice, **wanted)
    numbers = {name: number for number, name in enumerate(bin_names(analysis.settings.bins))}
    rows = rows.assign(number=rows["bin"].map(numbers))
    slopes = [line_slope(own, "number", "value") for _, own in rows.groupby("mouse")]
    return t_test(np.array(slopes, float), MIN_MICE)


def _conditioning(analysis: Analysis) -> Iterator[Claim]:
    """The first period is taken to be before conditioning, and the others across or after it."""
    first, *later = period_names(analysis.settings)

    def contrasts(statistic: str, direction: str, bins: str = "all") -> list[Test]:
        return [
            over_mice(analysis, statistic, direction, period=period, against=first, bin=bins)
            for period in later
        ]

    tests = [test for each in DIRECTIONS for test in contrasts("prediction_index", each)]
    # A small index could vanish altogether within the fixed bound.
    bound = np.fmin(INDEX, abs(over_mice(analysis, "prediction_index", TO_NOISE).estimate) / 2)
    claims = [
        _absent(
            "Conditioning leaves both indices as they were",
            f"SC→NC, then NC→SC index of each later period less the first's: intervals within "
            f"±{INDEX}, and within half of the first period's SC→NC index",
            "a study whose indices change between periods",
            tests,
            bound,
            bool(_changes(tests)),
        )
    ]
    for claim, direction, name, sign, word in (
        ("Conditioning weakens the stabilising of NC by SC", TO_NOISE, "SC→NC", -1, "lower"),
        (
            "Conditioning makes the stability of SC depend more on NC",
            TO_SIGNAL,
            "NC→SC",
            1,
            "higher",
        ),
    ):
        measure = (
            f"{name} slope of each later period less the first's: one is {word} "
            f"(p < {ALPHA}, Bonferroni over these)"
        )
        for bins, which in SLOPE_BINS.items():
            tests = contrasts("stability_slope", direction, bins)
            found = from_tests(f"{claim} ({which})", measure, tests, sign in _changes(tests))
            claims.append(found._replace(control=ALIKE))
    for each in claims:
        yield each if later else each._replace(value="under two periods", outcome="not testable")


def _agreement(analysis: Analysis, means: pd.DataFrame) -> Iterator[Claim]:
    """Each is the other's control: wide intervals match every scan, and distant ones match none."""
    observed = observe(analysis)
    shares = {
        name: np.array([agreeing_share(means, scenario, observed) for scenario in scenarios])
        for name, scenarios in (("drift alone", DRIFT_ALONE), ("drift + Hebb", WITH_HEBB))
    }
    for claim, name, control, wanted in (
        (
            "No drift without Hebb matches the recorded indices",
            "drift alone",
            "drift + Hebb",
            False,
        ),
        (
            "Each drift with Hebb can match the recorded indices",
            "drift + Hebb",
            "drift alone",
            True,
        ),
    ):
        measure = (
            "Share of the scan with both indices inside their intervals, for input drift; "
            f"network drift; both: {'each above 0' if wanted else 'all 0'}"
        )
        holds, control_holds = ([((shares[x] > 0) == wanted).all()] for x in (name, control))
        value = f"{shown(shares[name])} (control: {shown(shares[control])})"
        found = over_seeds(claim, measure, value, holds, control, control_holds)
        if observed.obstacle:
            found = untestable(claim, measure, observed.obstacle)
        yield found._replace(seeds="", control=control, control_seeds="")
