"""The paper's claims about recordings, judged by tests over mice and never over pairs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from corrnet._kernels.bins import bin_names
from corrnet.papers.claims import Claim, from_tests, judged, untestable
from corrnet.papers.eppler.agreement import agreeing_share, observe, over_mice
from corrnet.papers.eppler.grids import DRIFT_ALONE, WITH_HEBB
from corrnet.papers.eppler.summaries import trend
from corrnet.results.analysis import Analysis
from corrnet.settings import MIN_MICE
from corrnet.stats.inference import Test, t_test
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.periods import period_names

TO_NOISE, TO_SIGNAL = DIRECTIONS
ALPHA = 0.05
SAME_SHAPE = 0.1  # the largest Kolmogorov-Smirnov distance of a distribution that has not changed


def data_claims(analysis: Analysis, means: pd.DataFrame) -> Iterator[Claim]:
    """Every claim that needs recordings; all but those on conditioning use the first period."""
    for claim in (
        *_volatility(analysis),
        *_prediction(analysis),
        *_conditioning(analysis),
        *_agreement(analysis, means),
    ):
        if analysis.simulated:
            yield untestable(claim.claim, claim.measure, "the study is simulated")
        elif analysis.tables["fields"]["mouse"].nunique() < MIN_MICE:
            yield untestable(claim.claim, claim.measure, f"under {MIN_MICE} mice")
        else:
            yield claim


def _positive(claim: str, measure: str, *tests: Test) -> Claim:
    criterion = "interval above 0" if len(tests) == 1 else "intervals above 0"
    return from_tests(claim, f"{measure}: {criterion}", tests, all(t.ci_low > 0 for t in tests))


def _volatility(analysis: Analysis) -> Iterator[Claim]:
    tests = [t_test(np.array([*_shape_changes(analysis, name)]), MIN_MICE) for name in MEASURES]
    yield from_tests(
        "The distributions of SC and NC stay the same from day to day",
        "Kolmogorov-Smirnov distance between consecutive days, in all periods, of SC; of NC: "
        f"intervals below {SAME_SHAPE}",
        tests,
        all(test.ci_high < SAME_SHAPE for test in tests),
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
        *(t_test((floor - across)[name].to_numpy(float), MIN_MICE) for name in MEASURES),
    )
    yield _positive(
        "SC is more stable than NC",
        "Stability of SC less that of NC",
        t_test((across["signal"] - across["noise"]).to_numpy(float), MIN_MICE),
    )


def _shape_changes(analysis: Analysis, measure: str) -> Iterator[float]:
    """Each mouse's mean distance between the distributions of a field's consecutive days."""
    for mouse, fields in analysis.tables["fields"].groupby("mouse")["field"]:
        distances = []
        for field in fields:
            with analysis.stored(mouse, field) as stored:
                days = (pairs.values[np.isfinite(pairs.values)] for pairs in stored[measure])
                distances += [
                    ks_2samp(today, tomorrow, method="asymp").statistic
                    for today, tomorrow in pairwise(days)
                    if min(len(today), len(tomorrow)) >= analysis.settings.min_pairs
                ]
        yield np.mean(distances) if distances else np.nan


def _prediction(analysis: Analysis) -> Iterator[Claim]:
    def shuffled(statistic: str, direction: str) -> Test:
        return over_mice(analysis, statistic, direction, against="label_shuffle")

    for direction, name in ((TO_NOISE, "SC→NC"), (TO_SIGNAL, "NC→SC")):
        yield _positive(
            f"The {name} index is above chance",
            "Index less its label shuffle",
            shuffled("prediction_index", direction),
        )
    yield _positive(
        "The SC→NC index is the larger of the two",
        "SC→NC index less NC→SC index",
        over_mice(analysis, "prediction_index", TO_NOISE, against=TO_SIGNAL),
    )
    # The index is positive even where nothing changes, so prediction itself needs the verdict.
    claim, measure = "SC predicts later NC", "The verdict for SC→NC: directional"
    if (verdict := analysis.verdicts[TO_NOISE]) == "undetermined":
        yield untestable(claim, measure, "the verdict is undetermined")
    elif verdict == "asymmetric":
        found = "asymmetric: time has an arrow, but SC is not shown to lead"
        yield Claim(claim, measure, found, "not reproduced")
    else:
        yield Claim(
            claim, measure, verdict, "reproduced" if verdict == "directional" else "not reproduced"
        )
    yield _positive(
        "The SC→NC index grows with NC",
        "Change of the index from one NC bin to the next",
        _growth(analysis),
    )
    measure = "Stability slope less its label shuffle"
    yield _positive("SC stabilises NC", measure, shuffled("stability_slope", TO_NOISE))
    reverse = shuffled("stability_slope", TO_SIGNAL)
    yield from_tests(
        "The stability of SC does not depend on NC",
        f"{measure}: interval includes 0, which few mice make easy",
        [reverse],
        reverse.ci_low <= 0 <= reverse.ci_high,
    )


def _growth(analysis: Analysis) -> Test:
    wanted = {"statistic": "prediction_index", "direction": TO_NOISE, "control": "none"}
    wanted["period"] = period_names(analysis.settings)[0]
    rows = analysis.mice[(analysis.mice[list(wanted)] == pd.Series(wanted)).all(axis=1)]
    numbers = {name: number for number, name in enumerate(bin_names(analysis.settings.bins))}
    rows = rows.assign(number=rows["bin"].map(numbers))
    return trend(rows.groupby("mouse"), "number", "value", MIN_MICE)


def _conditioning(analysis: Analysis) -> Iterator[Claim]:
    """The first period is taken to be before conditioning, and the others across or after it."""
    first, *later = period_names(analysis.settings)
    for claim, statistic, directions, sign, measure in (
        (
            "Conditioning leaves both indices as they were",
            "prediction_index",
            DIRECTIONS,
            0,
            "SC→NC, then NC→SC index of each later period less the first's: none differs",
        ),
        (
            "Conditioning weakens the stabilising of NC by SC",
            "stability_slope",
            [TO_NOISE],
            -1,
            "SC→NC slope of each later period less the first's: one is lower",
        ),
        (
            "Conditioning makes the stability of SC depend more on NC",
            "stability_slope",
            [TO_SIGNAL],
            1,
            "NC→SC slope of each later period less the first's: one is higher",
        ),
    ):
        measure += f" (p < {ALPHA}, Bonferroni over these)"
        tests = [
            over_mice(analysis, statistic, direction, period=period, against=first)
            for direction in directions
            for period in later
        ]
        changes = [np.sign(test.estimate) for test in tests if test.p * len(tests) < ALPHA]
        if later:
            yield from_tests(claim, measure, tests, sign in changes if sign else not changes)
        else:
            yield untestable(claim, measure, "under two periods")


def _agreement(analysis: Analysis, means: pd.DataFrame) -> Iterator[Claim]:
    observed = observe(analysis)
    for claim, scenarios, wanted in (
        ("No drift without Hebb matches the recorded indices", DRIFT_ALONE, False),
        ("Each drift with Hebb can match the recorded indices", WITH_HEBB, True),
    ):
        measure = (
            "Share of the scan with both indices inside their intervals, for "
            f"{'; '.join(scenarios)}: {'each above 0' if wanted else 'all 0'}"
        )
        shares = [agreeing_share(means, scenario, observed) for scenario in scenarios]
        if observed.obstacle:
            yield untestable(claim, measure, observed.obstacle)
        else:
            yield judged(claim, measure, shares, all((share > 0) == wanted for share in shares))
