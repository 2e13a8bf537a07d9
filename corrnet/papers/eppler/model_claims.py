"""The paper's claims about its networks, each with the control in which its criterion must fail."""

from collections.abc import Iterator

import pandas as pd

from corrnet.papers.claims import Claim
from corrnet.papers.eppler import criteria, grids
from corrnet.papers.eppler.grids import DRIFT_ALONE, ONE_DRIFT, RATE, STRONG, WEAK, WITH_HEBB
from corrnet.papers.eppler.summaries import filled_bins, rows_of
from corrnet.plot._table_rows import where
from corrnet.results.tables import Tables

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
    return table.assign(**dict(zip(criteria.SHARES, shares.T, strict=True)))


def _scenarios(points: pd.DataFrame, *names: str) -> pd.DataFrame:
    return points[(points["scan"] == "scenarios") & points["scenario"].isin(names)]


def _drift_alone(points: pd.DataFrame) -> Iterator[Claim]:
    no_drift = "no drift (Hebb alone)", _scenarios(points, "Hebb alone")
    for scenario, with_hebb in zip(DRIFT_ALONE, WITH_HEBB, strict=True):
        rows, start = _scenarios(points, scenario), f"With {scenario} alone"
        if scenario == "input drift":  # that it leaves NC as it is follows from the equations
            yield criteria.SC_VOLATILE.claim(f"{start}, SC is volatile", rows, *no_drift)
        else:
            yield criteria.BOTH_VOLATILE.claim(f"{start}, SC and NC are volatile", rows, *no_drift)
        yield criteria.NEVER_PREDICTS.claim(
            f"{start}, SC does not predict NC", rows, with_hebb, _scenarios(points, with_hebb)
        )
    frozen = "frozen random weights", rows_of(points, "frozen", "random weights")
    yield criteria.TURNS_NEGATIVE.claim(
        "The strongest network drift turns an index negative",
        rows_of(points, "scenarios", "network drift", network_drift=grids.DRIFTS[-1]),
        *frozen,
    )
    yield criteria.REVERSE_MOVES.claim(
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
    yield criteria.PREDICTS_AT_FIRST.claim(f"{start}, SC predicts NC at first", rows, *still)
    yield criteria.SETTLES.claim(f"{start}, both correlations then stop changing", rows, *drifting)


def _drift_with_hebb(points: pd.DataFrame) -> Iterator[Claim]:
    for scenario, alone in zip(WITH_HEBB, DRIFT_ALONE, strict=True):
        rows = _scenarios(points, scenario)
        yield criteria.PREDICTS_WHILE_VOLATILE.claim(
            f"With {scenario}, SC predicts NC while both stay volatile",
            rows,
            f"{alone} alone, and Hebb alone",
            _scenarios(points, alone, "Hebb alone"),
        )
        yield criteria.STABILISES.claim(
            f"With {scenario}, SC stabilises NC and not the reverse",
            rows,
            f"{alone} alone",
            _scenarios(points, alone),
        )
    for name, scenarios in (("Drift alone", DRIFT_ALONE), ("Hebb alone", ["Hebb alone"])):
        yield criteria.NEVER_STABILISES.claim(
            f"{name} does not give that one-sided stabilising",
            _scenarios(points, *scenarios),
            "drift + Hebb",
            _scenarios(points, *WITH_HEBB),
        )


def _strength(points: pd.DataFrame) -> Iterator[Claim]:
    rows, weakest = where(points, scan="strength"), grids.STRENGTHS[0]
    yield criteria.NEITHER_PREDICTS.claim(
        f"With very weak connections (strength {weakest}), SC does not predict NC",
        where(rows, strength=weakest),
        f"strength {STRONG}",
        where(rows, strength=STRONG),
    )
    without = "no learning", where(points, scan="strength without Hebb")
    for effect, criterion in (("index", criteria.INDEX_GROWS), ("slope", criteria.SLOPE_GROWS)):
        yield criterion.claim(f"The SC→NC {effect} grows with connection strength", rows, *without)


def _balanced(rows: pd.DataFrame) -> Iterator[Claim]:
    without, learning = (where(rows, strength=STRONG, hebbian_rate=rate) for rate in (0, RATE))
    for scenario in ONE_DRIFT:
        yield criteria.PREDICTS.claim(
            f"In a balanced network too, {scenario} makes SC predict NC",
            where(learning, scenario=scenario),
            "no learning",
            where(without, scenario=scenario),
        )
    yield criteria.NEITHER_PREDICTS.claim(
        f"In a weak balanced network (strength {WEAK}), SC does not predict NC",
        where(rows, strength=WEAK, hebbian_rate=RATE),
        f"strength {STRONG}",
        learning,
    )
    yield criteria.SECOND_IS_WEAKER.claim(
        "In the balanced network, the effect is weaker under network drift",
        learning,
        "no learning",
        without,
    )


def _driven_by_responses(points: pd.DataFrame) -> Iterator[Claim]:
    for strength, word in ((WEAK, "weak"), (STRONG, "strong")):
        yield criteria.NEITHER_PREDICTS.claim(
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
        yield criteria.DOES_NOT_GROW_WITH_NC.claim(
            f"With all pairs connected and {scenario}, the index does not grow with NC",
            dense,
            few,
            sparse,
        )
        yield criteria.GROWS_WITH_NC.claim(
            f"With {few} and {scenario}, the index grows with NC (a conjecture)",
            sparse,
            "all pairs connected",
            dense,
        )
