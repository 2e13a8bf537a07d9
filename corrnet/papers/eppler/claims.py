"""The claims of Eppler et al., each with the criterion by which we judge it.

A claim about networks is judged in each initialisation of a scan, and has a control in which its
criterion must fail. The paper's text gives no numbers for its networks, so the thresholds are ours.
They must not be moved toward an outcome.

A claim about recordings is judged by tests over mice, never over pairs. Its control cannot be run,
so it names the kind of study in which its criterion must fail. The tests simulate such studies.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import ks_2samp

from corrnet._kernels.bins import bin_names
from corrnet.papers.claims import Claim, Outcome, from_tests, over_seeds, untestable
from corrnet.papers.eppler import grids
from corrnet.papers.eppler.agreement import agreeing_share, observe, over_mice
from corrnet.papers.eppler.grids import DRIFT_ALONE, ONE_DRIFT, RATE, STRONG, WEAK, WITH_HEBB
from corrnet.papers.eppler.scans import (
    FORWARD,
    LOWEST_SLOPE,
    REVERSE,
    averaged,
    filled_bins,
    line_slope,
    rows_of,
)
from corrnet.papers.points import shown
from corrnet.presenting.rows import where
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables
from corrnet.settings import MIN_MICE
from corrnet.stats.blocks import IN_BLOCKS
from corrnet.stats.inference import Test, t_test
from corrnet.stats.measures import DIRECTIONS, MEASURES
from corrnet.stats.periods import period_names

INDEX = 0.05  # a smaller index is near zero: half the width of a bin
SLOPE = 0.1  # a smaller slope is no effect
STABLE = 0.9  # correlations are volatile under this share of a frozen network's stability
EARLY, LATE = 5, 10  # the first and the last updates after a random start
SHARES = ["share_signal", "share_noise"]  # stabilities, as shares of a frozen network's
SLOPES = ["nonnegative_slope_signal_to_noise", "nonnegative_slope_noise_to_signal"]
EACH = "with input drift; with network drift"


class Criterion(NamedTuple):
    """What is measured in one initialisation's rows, and whether those values show the effect."""

    measure: str
    values: Callable[[pd.DataFrame], ArrayLike]
    holds: Callable[[np.ndarray], object]

    def claim(self, claim: str, rows: pd.DataFrame, control: str, others: pd.DataFrame) -> Claim:
        """Judge each initialisation of the experiment's `rows`, and of the control's `others`."""
        both = [
            np.array([np.ravel(self.values(own)) for _, own in each.groupby("part")], float)
            for each in (rows, others)
        ]
        if not all(np.isfinite(each).all() for each in both):
            reason = "a network has no steady state, or too few pairs"
            return untestable(claim, self.measure, reason)._replace(control=control)
        value = "{} (control: {})".format(*(shown(each.mean(axis=0).round(3) + 0) for each in both))
        held, controls = ([bool(self.holds(values)) for values in each] for each in both)
        return over_seeds(claim, self.measure, value, held, control, controls)


def _each_drift(
    value: Callable[[pd.DataFrame], float],
) -> Callable[[pd.DataFrame], list[float]]:
    return lambda rows: [value(rows[rows["scenario"] == name]) for name in ONE_DRIFT]


def _count(found: pd.Series, rows: pd.DataFrame) -> float:
    return found.sum() if rows[FORWARD].notna().any() else np.nan


def _predicting_and_volatile(rows: pd.DataFrame) -> float:
    predicts = (rows[FORWARD] >= INDEX) & (rows[FORWARD] > rows[REVERSE])
    return _count(predicts & (rows[SHARES] < STABLE).all(axis=1), rows)


def _one_sided(rows: pd.DataFrame) -> float:
    # Among many grid points, noise alone would lift some mean slopes over the threshold.
    return _count((rows[LOWEST_SLOPE] >= SLOPE) & (rows[SLOPES[1]].abs() < SLOPE), rows)


def _grows_with_strength(name: str, column: str, least: float) -> Criterion:
    return Criterion(
        f"Rise of the {name} for each unit of strength ({EACH}): both at least {least}",
        _each_drift(lambda rows: line_slope(rows, "strength", column)),
        lambda rises: rises.min() >= least,
    )


_LOWEST = "as a share of a frozen network's"
SC_VOLATILE = Criterion(
    f"Lowest stability of SC, {_LOWEST}: under {STABLE}",
    lambda rows: rows[SHARES[0]].min(),
    lambda share: share.max() < STABLE,
)
BOTH_VOLATILE = SC_VOLATILE._replace(
    measure=f"Lowest stability of SC; of NC, {_LOWEST}: both under {STABLE}",
    values=lambda rows: rows[SHARES].min(),
)
SETTLES = Criterion(
    f"Stability of SC; of NC in the last {LATE} updates, {_LOWEST}: both at least {STABLE}",
    lambda rows: rows.nlargest(LATE, "update")[SHARES].mean(),
    lambda shares: shares.min() >= STABLE,
)

PREDICTS = Criterion(
    f"SC→NC index: at least {INDEX}", lambda rows: rows[FORWARD].mean(), lambda x: x[0] >= INDEX
)
PREDICTS_AT_FIRST = PREDICTS._replace(
    measure=f"SC→NC index in the first {EARLY} updates from random weights: at least {INDEX}",
    values=lambda rows: rows.nsmallest(EARLY, "update")[FORWARD].mean(),
)
NEVER_PREDICTS = Criterion(
    f"Largest SC→NC index: under {INDEX}", lambda rows: rows[FORWARD].max(), lambda x: x[0] < INDEX
)
_LARGEST = _each_drift(lambda rows: rows[FORWARD].max())
NEITHER_PREDICTS = Criterion(
    f"Largest SC→NC index ({EACH}): both under {INDEX}", _LARGEST, lambda x: x.max() < INDEX
)
SECOND_IS_WEAKER = Criterion(
    f"SC→NC index ({EACH}): the second is lower", _LARGEST, lambda x: x[1] < x[0]
)
TURNS_NEGATIVE = Criterion(
    f"SC→NC; NC→SC index: either at most \N{MINUS SIGN}{INDEX}",
    lambda rows: rows[[FORWARD, REVERSE]].mean(),
    lambda both: both.min() <= -INDEX,
)
REVERSE_MOVES = Criterion(
    f"Lowest; highest NC→SC index: either beyond ±{INDEX}",
    lambda rows: [rows[REVERSE].min(), rows[REVERSE].max()],
    lambda ends: abs(ends).max() >= INDEX,
)
PREDICTS_WHILE_VOLATILE = Criterion(
    f"Grid points with an SC→NC index of at least {INDEX} and above NC→SC, and both stabilities "
    f"under {STABLE} of a frozen network's: at least one",
    _predicting_and_volatile,
    np.any,
)

_ONE_SIDED = (
    f"Grid points where, without the negative bin, the SC→NC slope's interval is above {SLOPE} "
    f"and the NC→SC slope is within ±{SLOPE}"
)
STABILISES = Criterion(f"{_ONE_SIDED}: at least one", _one_sided, np.any)
NEVER_STABILISES = Criterion(f"{_ONE_SIDED}: none", _one_sided, lambda count: not count.any())

# The index grows a little with strength even without learning, so the rise must have a size.
INDEX_GROWS = _grows_with_strength("SC→NC index", FORWARD, INDEX)
SLOPE_GROWS = _grows_with_strength("SC→NC slope without the negative bin", SLOPES[0], SLOPE)

_OVER_BINS = "Change of the SC→NC index from one NC bin to the next"
GROWS_WITH_NC = Criterion(
    f"{_OVER_BINS}: above 0", lambda rows: line_slope(rows, "number", FORWARD), lambda x: x[0] > 0
)
DOES_NOT_GROW_WITH_NC = GROWS_WITH_NC._replace(
    measure=f"{_OVER_BINS}: not above 0", holds=lambda x: x[0] <= 0
)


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
        _index_slope_over_bins(analysis),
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


def _index_slope_over_bins(analysis: Analysis) -> Test:
    """A test over mice of how the SC→NC index changes from one NC bin to the next."""
    wanted = {"statistic": "prediction_index", "direction": TO_NOISE, "control": "none"}
    wanted["period"] = period_names(analysis.settings)[0]
    rows = where(analysis.mice, **wanted)
    numbers = {name: number for number, name in enumerate(bin_names(analysis.settings.bins))}
    rows = rows.assign(number=rows["bin"].map(numbers))
    slopes = [line_slope(own, "number", "value") for _, own in rows.groupby("mouse")]
    return t_test(np.array(slopes, float), MIN_MICE)


def _conditioning(analysis: Analysis) -> Iterator[Claim]:
    """The claims about conditioning, which is taken to come after the first period."""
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
    """The claims that drift with Hebb can match the recorded indices, and drift alone cannot.

    Each is the other's control: wide intervals match every scan, and distant ones match none.
    """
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


STABILITIES = ["stability_signal", "stability_noise"]


def model_claims(tables: Tables) -> Iterator[Claim]:
    """Every claim that needs no recording, in the paper's order."""
    frozen = where(tables["points"], scan="frozen")
    # Of the two frozen networks, the less stable makes it harder to count as volatile.
    points = _with_shares(tables["points"], frozen)
    updates = _with_shares(tables["updates"], where(frozen, scenario="Hebb-shaped weights"))
    yield from _drift_alone(points)
    yield from _hebb_alone(updates)
    yield from _drift_with_hebb(points)
    yield from _strength(points)
    yield from _balanced(where(points, scan="balanced"))
    yield from _driven_by_responses(points)
    yield from _sparse(filled_bins(tables["bins"]))


def _with_shares(table: pd.DataFrame, frozen: pd.DataFrame) -> pd.DataFrame:
    """Add each stability as a share of the lowest among the same initialisation's `frozen` rows."""
    ceilings = frozen.groupby("part")[STABILITIES].min().reindex(table["part"])
    shares = table[STABILITIES].to_numpy() / ceilings.to_numpy()
    return table.assign(**dict(zip(SHARES, shares.T, strict=True)))


def _scenarios(points: pd.DataFrame, *names: str) -> pd.DataFrame:
    return points[(points["scan"] == "scenarios") & points["scenario"].isin(names)]


def _drift_alone(points: pd.DataFrame) -> Iterator[Claim]:
    no_drift = "no drift (Hebb alone)", _scenarios(points, "Hebb alone")
    for scenario, with_hebb in zip(DRIFT_ALONE, WITH_HEBB, strict=True):
        rows, start = _scenarios(points, scenario), f"With {scenario} alone"
        if scenario == "input drift":  # that it leaves NC as it is follows from the equations
            yield SC_VOLATILE.claim(f"{start}, SC is volatile", rows, *no_drift)
        else:
            yield BOTH_VOLATILE.claim(f"{start}, SC and NC are volatile", rows, *no_drift)
        yield NEVER_PREDICTS.claim(
            f"{start}, SC does not predict NC", rows, with_hebb, _scenarios(points, with_hebb)
        )
    frozen = "frozen random weights", rows_of(points, "frozen", "random weights")
    yield TURNS_NEGATIVE.claim(
        "The strongest network drift turns an index negative",
        rows_of(points, "scenarios", "network drift", network_drift=grids.DRIFTS[-1]),
        *frozen,
    )
    yield REVERSE_MOVES.claim(
        "Both drifts together can move the NC→SC index well away from zero",
        _scenarios(points, "input and network drift"),
        *frozen,
    )


def _hebb_alone(updates: pd.DataFrame) -> Iterator[Claim]:
    rows = where(updates, scenario="Hebb alone", hebbian_rate=RATE)
    still, drifting = (
        (point.scenario, where(updates, scenario=point.scenario)) for point in grids.START_CONTROLS
    )
    start = "With Hebb alone"
    yield PREDICTS_AT_FIRST.claim(f"{start}, SC predicts NC at first", rows, *still)
    yield SETTLES.claim(f"{start}, both correlations then stop changing", rows, *drifting)


def _drift_with_hebb(points: pd.DataFrame) -> Iterator[Claim]:
    for scenario, alone in zip(WITH_HEBB, DRIFT_ALONE, strict=True):
        rows = _scenarios(points, scenario)
        yield PREDICTS_WHILE_VOLATILE.claim(
            f"With {scenario}, SC predicts NC while both stay volatile",
            rows,
            f"{alone} alone, and Hebb alone",
            _scenarios(points, alone, "Hebb alone"),
        )
        yield STABILISES.claim(
            f"With {scenario}, SC stabilises NC and not the reverse",
            rows,
            f"{alone} alone",
            _scenarios(points, alone),
        )
    for name, scenarios in (("Drift alone", DRIFT_ALONE), ("Hebb alone", ["Hebb alone"])):
        yield NEVER_STABILISES.claim(
            f"{name} does not give that one-sided stabilising",
            _scenarios(points, *scenarios),
            "drift + Hebb",
            _scenarios(points, *WITH_HEBB),
        )


def _strength(points: pd.DataFrame) -> Iterator[Claim]:
    rows, weakest = where(points, scan="strength"), grids.STRENGTHS[0]
    yield NEITHER_PREDICTS.claim(
        f"With very weak connections (strength {weakest}), SC does not predict NC",
        where(rows, strength=weakest),
        f"strength {STRONG}",
        where(rows, strength=STRONG),
    )
    without = "no learning", where(points, scan="strength without Hebb")
    for effect, criterion in (("index", INDEX_GROWS), ("slope", SLOPE_GROWS)):
        yield criterion.claim(f"The SC→NC {effect} grows with connection strength", rows, *without)


def _balanced(rows: pd.DataFrame) -> Iterator[Claim]:
    without, learning = (where(rows, strength=STRONG, hebbian_rate=rate) for rate in (0, RATE))
    for scenario in ONE_DRIFT:
        yield PREDICTS.claim(
            f"In a balanced network too, {scenario} makes SC predict NC",
            where(learning, scenario=scenario),
            "no learning",
            where(without, scenario=scenario),
        )
    yield NEITHER_PREDICTS.claim(
        f"In a weak balanced network (strength {WEAK}), SC does not predict NC",
        where(rows, strength=WEAK, hebbian_rate=RATE),
        f"strength {STRONG}",
        learning,
    )
    yield SECOND_IS_WEAKER.claim(
        "In the balanced network, the effect is weaker under network drift",
        learning,
        "no learning",
        without,
    )


def _driven_by_responses(points: pd.DataFrame) -> Iterator[Claim]:
    for strength, word in ((WEAK, "weak"), (STRONG, "strong")):
        yield NEITHER_PREDICTS.claim(
            f"If responses drive the Hebbian rule, SC does not predict NC in a {word} network "
            f"(strength {strength})",
            where(points, scan="responses", strength=strength),
            "inputs drive the rule",
            where(points, scan="inputs", strength=strength),
        )


def _sparse(bins: pd.DataFrame) -> Iterator[Claim]:
    for scenario in ONE_DRIFT:
        dense, sparse = (where(bins, scenario=scenario, connectivity=x) for x in (1, grids.SPARSE))
        few = f"{grids.SPARSE:.0%} of pairs connected"
        yield DOES_NOT_GROW_WITH_NC.claim(
            f"With all pairs connected and {scenario}, the index does not grow with NC",
            dense,
            few,
            sparse,
        )
        yield GROWS_WITH_NC.claim(
            f"With {few} and {scenario}, the index grows with NC (a conjecture)",
            sparse,
            "all pairs connected",
            dense,
        )


def judge(tables: Tables, analysis: Analysis) -> list[Claim]:
    """The claims about networks, and then those about recordings."""
    return [*model_claims(tables), *data_claims(analysis, averaged(tables["points"]))]
