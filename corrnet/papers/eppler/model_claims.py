"""The paper's claims about its networks.

Its text gives no numbers for them, so the three thresholds are ours. They and the criteria were set
before the scans were run, and are not to be moved toward an outcome.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from corrnet.papers.claims import Claim, from_tests, judged
from corrnet.papers.eppler import grids
from corrnet.papers.eppler.grids import DRIFT_ALONE, ONE_DRIFT, RATE, STRONG, WEAK, WITH_HEBB
from corrnet.papers.eppler.summaries import (
    FORWARD,
    MIN_PARTS,
    REVERSE,
    averaged,
    filled_bins,
    rows_of,
    trend,
)
from corrnet.results.tables import Tables
from corrnet.stats.inference import t_test

INDEX = 0.05  # a smaller index is near zero: half the width of a bin
SLOPE = 0.1  # a smaller slope is no effect
STABLE = 0.9  # correlations are volatile under this share of a frozen network's stability
EARLY, LATE = 5, 10  # the first and the last updates after a random start
STABILITIES = ["stability_signal", "stability_noise"]
SLOPES = ["slope_signal_to_noise", "slope_noise_to_signal"]
EACH = "with input drift; with network drift"


def model_claims(tables: Tables) -> Iterator[Claim]:
    """Every claim that needs no recording, in the paper's order."""
    means = averaged(tables["points"])
    yield from _drift_alone(means, tables["points"])
    yield from _hebb_alone(means, averaged(tables["updates"], "update"))
    yield from _drift_with_hebb(means)
    yield from _strength(means, tables["points"])
    yield from _other_networks(means)
    yield from _sparse(filled_bins(tables["bins"]))


def _frozen(means: pd.DataFrame, weights: str) -> np.ndarray:
    return rows_of(means, "frozen", f"{weights} weights")[STABILITIES].to_numpy()[0]


def _each(means: pd.DataFrame, scan: str, **values: float) -> np.ndarray:
    """The largest SC→NC index among these rows, under each of the two drifts."""
    return np.array([rows_of(means, scan, name, **values)[FORWARD].max() for name in ONE_DRIFT])


def _drift_alone(means: pd.DataFrame, points: pd.DataFrame) -> Iterator[Claim]:
    for scenario in DRIFT_ALONE:
        rows = rows_of(means, "scenarios", scenario)
        signal, noise = rows[STABILITIES].min() / _frozen(means, "random")
        lowest = "Lowest stability of SC; of NC, as a share of the frozen network's"
        if scenario == "input drift":
            claim, criterion = "SC is volatile and NC is not", "only the first"
            holds = signal < STABLE <= noise
        else:
            claim, criterion = "SC and NC are volatile", "both"
            holds = max(signal, noise) < STABLE
        yield judged(
            f"With {scenario} alone, {claim}",
            f"{lowest}: {criterion} under {STABLE}",
            [signal, noise],
            holds,
        )
        yield judged(
            f"With {scenario} alone, SC does not predict NC",
            f"Largest SC→NC index: under {INDEX}",
            rows[FORWARD].max(),
            rows[FORWARD].max() < INDEX,
        )
    strongest = rows_of(points, "scenarios", "network drift", network_drift=grids.DRIFTS[-1])
    tests = [t_test(strongest[name].to_numpy(), MIN_PARTS) for name in (FORWARD, REVERSE)]
    yield from_tests(
        "Strong network drift turns the index negative",
        "SC→NC; NC→SC index at the strongest drift: either interval below 0",
        tests,
        any(test.ci_high < 0 for test in tests),
    )
    both = rows_of(means, "scenarios", "input and network drift")[REVERSE]
    yield judged(
        "Both drifts together can move the NC→SC index well away from zero",
        f"Lowest; highest NC→SC index: either beyond ±{INDEX}",
        [both.min(), both.max()],
        both.abs().max() >= INDEX,
    )


def _hebb_alone(means: pd.DataFrame, updates: pd.DataFrame) -> Iterator[Claim]:
    rows = rows_of(updates, "random start", "Hebb alone", hebbian_rate=RATE).sort_values("update")
    early = rows[FORWARD].head(EARLY).mean()
    late = rows[STABILITIES].tail(LATE).mean() / _frozen(means, "Hebb-shaped")
    yield judged(
        "With Hebb alone, SC predicts NC at first",
        f"SC→NC index in the first {EARLY} updates from random weights: at least {INDEX}",
        early,
        early >= INDEX,
    )
    yield judged(
        "With Hebb alone, both correlations then stop changing",
        f"Stability of SC; of NC in the last {LATE} updates, as a share of the frozen network's: "
        f"both at least {STABLE}",
        late,
        late.min() >= STABLE,
    )


def _drift_with_hebb(means: pd.DataFrame) -> Iterator[Claim]:
    # These weights are partly random and partly Hebb-shaped; the lower ceiling is the stricter.
    ceiling = np.minimum(_frozen(means, "random"), _frozen(means, "Hebb-shaped"))
    stabilising = (
        f"Grid points with an SC→NC slope of at least {SLOPE} and an NC→SC slope within ±{SLOPE}"
    )

    def stabilises(rows: pd.DataFrame) -> pd.Series:
        return (rows[SLOPES[0]] >= SLOPE) & (rows[SLOPES[1]].abs() < SLOPE)

    def counted(
        claim: str, measure: str, rows: pd.DataFrame, found: pd.Series, some: bool
    ) -> Claim:
        stable = rows[FORWARD].dropna()
        text = f"{found.sum()} of {len(stable)}"
        criterion = "at least one" if some else "none"
        return judged(claim, f"{measure}: {criterion}", stable, found.any() == some, text)

    for scenario in WITH_HEBB:
        rows = rows_of(means, "scenarios", scenario)
        volatile = (rows[STABILITIES] < STABLE * ceiling).all(axis=1)
        yield counted(
            f"With {scenario}, SC predicts NC while both stay volatile",
            f"Grid points with an SC→NC index of at least {INDEX} and above NC→SC, and both "
            f"stabilities under {STABLE} of the frozen networks'",
            rows,
            volatile & (rows[FORWARD] >= INDEX) & (rows[FORWARD] > rows[REVERSE]),
            some=True,
        )
        claim = f"With {scenario}, SC stabilises NC and not the reverse"
        yield counted(claim, stabilising, rows, stabilises(rows), some=True)
    rows = means[(means["scan"] == "scenarios") & ~means["scenario"].isin(WITH_HEBB)]
    claim = "Neither drift alone nor Hebb alone gives that one-sided stabilising"
    yield counted(claim, stabilising, rows, stabilises(rows), some=False)


def _strength(means: pd.DataFrame, points: pd.DataFrame) -> Iterator[Claim]:
    weakest = grids.STRENGTHS[0]
    weak, strong = (_each(means, "strength", strength=each) for each in (weakest, STRONG))
    yield judged(
        "SC predicts NC only if recurrent connections are strong enough",
        f"SC→NC index at strength {weakest} ({EACH}): under {INDEX}. "
        f"Then at {STRONG}: at least that",
        [weak, strong],
        weak.max() < INDEX <= strong.min(),
    )
    for column, effect in ((FORWARD, "index"), (SLOPES[0], "slope")):
        tests = [
            trend(rows_of(points, "strength", name).groupby("part"), "strength", column, MIN_PARTS)
            for name in ONE_DRIFT
        ]
        yield from_tests(
            f"The SC→NC {effect} grows with connection strength",
            f"Its linear trend over strengths ({EACH}): both intervals above 0",
            tests,
            all(test.ci_low > 0 for test in tests),
        )


def _other_networks(means: pd.DataFrame) -> Iterator[Claim]:
    without, learning = (
        _each(means, "balanced", strength=STRONG, hebbian_rate=rate) for rate in (0, RATE)
    )
    for scenario, off, on in zip(ONE_DRIFT, without, learning, strict=True):
        yield judged(
            f"In a balanced network too, {scenario} makes SC predict NC",
            f"SC→NC index of our own balanced network without; with Hebb: only the second at "
            f"least {INDEX}",
            [off, on],
            off < INDEX <= on,
        )
    yield judged(
        "In the balanced network, the effect is weaker under network drift",
        f"SC→NC index with Hebb ({EACH}): the second is lower",
        learning,
        learning[1] < learning[0],
    )
    for strength, word in ((WEAK, "weak"), (STRONG, "strong")):
        largest = _each(means, "responses", strength=strength)
        yield judged(
            f"If responses drive the Hebbian rule, SC does not predict NC in a {word} network",
            f"Largest SC→NC index at strength {strength} ({EACH}): both under {INDEX}",
            largest,
            largest.max() < INDEX,
        )


def _sparse(bins: pd.DataFrame) -> Iterator[Claim]:
    for scenario in ONE_DRIFT:
        dense, sparse = (
            trend(rows.groupby("part"), "number", FORWARD, MIN_PARTS)
            for rows in (
                rows_of(bins, "sparse", scenario, connectivity=share) for share in (1, grids.SPARSE)
            )
        )
        measure = "Change of the SC→NC index from one NC bin to the next"
        yield from_tests(
            f"With all pairs connected and {scenario}, the index does not grow with NC",
            f"{measure}: interval not above 0",
            [dense],
            not dense.ci_low > 0,
        )
        yield from_tests(
            f"With sparse connections and {scenario}, the index grows with NC (a conjecture)",
            f"{measure}, at connectivity {grids.SPARSE}: interval above 0",
            [sparse],
            sparse.ci_low > 0,
        )
