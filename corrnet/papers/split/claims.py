"""SPLiT's claims, each with its criterion and its control, in the order of the paper."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from corrnet.papers.claims import Claim, untestable
from corrnet.papers.split.bench import NETWORKS, Control
from corrnet.papers.split.checks import (
    ALIKE,
    Check,
    Seed,
    alike,
    all_learnt,
    cells,
    curves_of,
    only_last_learnt,
    rising,
)
from corrnet.papers.split.comparing import drift_checks, rule_checks
from corrnet.papers.split.perturbing import PERTURBATIONS, STARTS
from corrnet.papers.split.tracing import FEEDBACKS, RATES
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

BOTH = "constrained and then not"
CONSTRAINED = NETWORKS[:1]


def judge(tables: Tables, analysis: Analysis | None = None) -> list[Claim]:
    """Every claim; no recording bears on them."""
    curves = curves_of(tables["points"])
    theorems = "The decoder is optimal, and its error under drift bounded"
    return [
        *(check.judge(curves) for check in checks()),
        untestable(theorems, "theorems", "the proofs were not available"),
    ]


def checks() -> Iterator[Check]:
    """Those of every claim that can be tested."""
    groups = _sine, _reaches, _digits, _gain, _rates, _noise, _replay, rule_checks, drift_checks
    for group in groups:
        yield from group()


def _sine() -> Iterator[Check]:
    yield Check(
        "Only constrained activity stays in one subspace (Fig. 2)",
        f"mean angle to the first 100 ms, {BOTH}; under 10° and over 30°",
        lambda at: at("confinement", "Angle to the first 100 ms (°)", NETWORKS).mean(axis=1),
        lambda angles: angles[0] < 10 and angles[1] > 30,
        Control.NO_CONSTRAINT,
    )
    yield Check(
        "Both networks learn a sine (Fig. 2)",
        f"MSE, {BOTH}; both under 0.01",
        cells("sine", "MSE", NETWORKS, "SPLiT"),
        all_learnt,
        Control.NO_LEARNING,
    )
    for name, claim, control in (
        (
            "no feedback",
            "Without feedback only the constrained network fails",
            Control.WITH_FEEDBACK,
        ),
        ("FORCE", "FORCE learns a sine only when unconstrained", Control.NO_CONSTRAINT),
    ):
        measure = f"MSE, {BOTH}; only the second under 0.01"
        reads = cells("sine", "MSE", NETWORKS, name)
        yield Check(f"{claim} (Fig. 2)", measure, reads, only_last_learnt, control)


def _reaches() -> Iterator[Check]:
    for kind in NETWORKS:
        yield Check(
            f"Reaches suffer more the further a perturbation leaves the manifold, {kind} (Fig. 3)",
            "MSE within, and at 45° and 90° outside; rising, by a factor of 1.2 in all",
            cells("reaching", "MSE", [kind], *PERTURBATIONS),
            rising,
            Control.ALL_WITHIN,
        )
    for task, words in {"reaches": "reaches", "sine": "a sine"}.items():
        yield Check(
            f"A basis that starts outside the manifold finds it, on {words} (Fig. S2)",
            "mean angle after 10 s, from 30°, 60° and 90°; each has halved",
            cells("finding", f"Angle of V to U, {task} (°)", [f"from {x}°" for x in STARTS], 10),
            lambda angles: (2 * angles < STARTS).all(),
            Control.FIXED_BASIS,
        )


def _digits() -> Iterator[Check]:
    yield Check(
        "Digits are traced with any number of dimensions (Fig. 4)",
        f"MSE at 3, 10 and 50, {BOTH}; all under 0.01",
        cells("digits", "MSE of SPLiT", NETWORKS),
        all_learnt,
        Control.NO_LEARNING,
    )
    yield Check(
        "FORCE traces digits only when unconstrained (Fig. 4)",
        f"MSE, {BOTH}; only the second under 0.01",
        cells("digits", "MSE", NETWORKS, "FORCE"),
        only_last_learnt,
        Control.NO_CONSTRAINT,
    )
    yield Check(
        "FORCE fails even when the manifold nearly fills the network (Fig. 4)",
        "MSE at 3, 10, 50 and 190 dimensions, then unconstrained; only the last under 0.01",
        lambda at: at("digits", "MSE of FORCE", NETWORKS).ravel()[[0, 1, 2, 3, -1]],
        only_last_learnt,
        Control.NO_CONSTRAINT,
    )


def _gain() -> Iterator[Check]:
    yield Check(
        "Gain spreads only the unconstrained eigenvalues past the unit circle (Fig. 5A)",
        f"spectral radius at gains 0.5 and 1.5, {BOTH}; only the last over 1",
        cells("spectra", "Spectral radius", NETWORKS, 0.5, 1.5),
        lambda radii: radii[:-1].max() < 1 < radii[-1],
        Control.NO_CONSTRAINT,
    )
    yield Check(
        "Gain helps only the unconstrained network (Fig. 5B)",
        f"MSE at gains 0.5 and 1.5, {BOTH}; within a factor of 2, then more than halved",
        cells("gain", "MSE", NETWORKS, 0.5, 1.5),
        lambda errors: alike(errors[:2]) and errors[2] > ALIKE * errors[3],
        Control.NO_CONSTRAINT,
    )
    series = [f"feedback {feedback:g}" for feedback in FEEDBACKS]
    reads = cells("gain", "MSE, constrained", series, 0.5, 1.5)
    measure = "MSE at gains 0.5 and 1.5, for feedback 0, 0.3 and 1"
    yield Check(
        "Feedback lowers the constrained network's error at any gain (Fig. S4A)",
        f"{measure}; any feedback more than halves it",
        reads,
        lambda errors: (ALIKE * errors[2:].reshape(-1, 2) < errors[:2]).all(),
        Control.NO_FEEDBACK,
    )
    yield Check(
        "Gain leaves the constrained network's error alone at any feedback (Fig. S4A)",
        f"{measure}; each pair within a factor of 2",
        reads,
        lambda errors: alike(errors.reshape(-1, 2)),
        Control.NO_CONSTRAINT,
    )
    yield Check(
        "Feedback outweighs recurrence when constrained (Fig. S4B)",
        "their ratio at gains 0.5, 1 and 1.5; all over 1",
        cells("gain", "Feedback over recurrent input", CONSTRAINED),
        lambda ratios: ratios.min() > 1,
        Control.NO_CONSTRAINT,
    )


def _exponents(other: str, at: Seed) -> np.ndarray:
    errors = at("learning_rate", "MSE", ["constrained", other], *RATES)
    return -np.polyfit(np.log(RATES), np.log(errors).T, 1)[0]


def _rates() -> Iterator[Check]:
    for other, ending, control in (
        ("unconstrained", "(Fig. 5C)", Control.NO_CONSTRAINT),
        ("matched variance", "than at a matched variance (Fig. S5)", Control.MATCHED),
    ):
        yield Check(
            f"Error falls faster with the learning rate when constrained {ending}",
            f"exponent of the fall, {BOTH}; the first over twice the second, as in the paper",
            partial(_exponents, other),
            lambda powers: powers[0] > ALIKE * max(powers[1], 0),
            control,
        )
    yield Check(
        "Updates are smaller when constrained (Fig. 5D)",
        f"median size over the rates, {BOTH}; the first under half of the second",
        lambda at: np.median(at("learning_rate", "Update size", NETWORKS), axis=1),
        lambda sizes: ALIKE * sizes[0] < sizes[1],
        Control.NO_CONSTRAINT,
    )


def _noise() -> Iterator[Check]:
    yield Check(
        "Very noisy targets hurt the unconstrained network more (Fig. 6B)",
        f"MSE at variance 1, {BOTH}; the second larger by a factor of 1.2",
        cells("noisy_targets", "MSE by noise", NETWORKS, 1.0),
        rising,
        Control.NO_CONSTRAINT,
    )
    yield Check(
        "More dimensions are worse under noise (Fig. 6C)",
        "MSE at 3 and 50 dimensions; rising by a factor of 1.2",
        cells("noisy_targets", "MSE by dimensions", CONSTRAINED, 3, 50),
        rising,
        Control.CLEAN,
    )
    yield Check(
        "The feedback's rank hardly matters (Fig. S6)",
        "unconstrained MSE at rank 1 and 2, for each variance; each pair within a factor of 2",
        lambda at: at("feedback", "MSE, unconstrained", ["rank 1", "rank 2"]).T,
        lambda errors: alike(errors.reshape(-1, 2)),
        Control.NO_FEEDBACK,
    )
    yield Check(
        "Target noise moves activity more with more feedback, and less than a new start (Fig. S3)",
        "deviation at feedback 0.1, 0.3 and 1, then from a new start; rising, and each the smaller",
        cells("feedback", "Deviation of activity", ["noisy target", "another start"]),
        lambda moved: rising(moved[:3]) and (moved[:3] < moved[3:]).all(),
        Control.NO_FEEDBACK,
    )


def _replayed(target: str, first: int, last: int, at: Seed) -> np.ndarray:
    return at("replay", f"Relative error, {target}", NETWORKS, *range(first, last + 1)).mean(axis=1)


def _replay() -> Iterator[Check]:
    measure = f"error over a silent output's, {BOTH}"
    for claim, target, last, cycles in (
        ("A sine replays for six cycles (Fig. 7A)", "sine", 6, "cycles 1-6"),
        ("A digit replays (Fig. 7C)", "digit", 1, "the first cycle"),
    ):
        yield Check(
            claim,
            f"{measure}, in {cycles}; both under 0.1",
            partial(_replayed, target, 1, last),
            lambda errors: errors.max() < 0.1,
            Control.NO_LEARNING,
        )
    for claim, target, first, last in (
        ("A sine's replay degrades more slowly when constrained (Fig. 7B)", "sine", 50, 55),
        ("A digit's replay is better when constrained (Fig. 7C)", "digit", 1, 6),
    ):
        # A silent output beats one that has slipped out of phase, so being the lower is not enough.
        yield Check(
            claim,
            f"{measure}, in cycles {first}-{last}; the first under 0.5 and half of the second",
            partial(_replayed, target, first, last),
            lambda errors: ALIKE * errors[0] < min(errors[1], 1),
            Control.DEAD_OUTPUT,
        )
