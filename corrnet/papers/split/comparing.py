"""The claims that compare SPLiT with other rules, and with a fixed basis."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from corrnet.papers.split.bench import NETWORKS, OTHER_RULES, RIVALS, Control
from corrnet.papers.split.checks import (
    ALIKE,
    Check,
    Seed,
    all_learnt,
    cells,
    none_learnt,
    only_last_learnt,
    rising,
)
from corrnet.papers.split.periodic import BASES, MAIN_TARGETS, SPEEDS, TURNS

# Each rule's sentence, the networks that it is about, its criterion in code and words, its control.
PATTERNS = {
    "ideal_observer": (
        "The ideal observer fails on a sine when constrained",
        NETWORKS[:1],
        none_learnt,
        "over 0.01",
        Control.SPLIT_INSTEAD,
    ),
    "olms": (
        "O-LMS fails on a sine when constrained",
        NETWORKS[:1],
        none_learnt,
        "over 0.01",
        Control.NO_CONSTRAINT,
    ),
    "predictive_coding": (
        "Predictive coding learns a sine in both networks",
        NETWORKS,
        all_learnt,
        "both under 0.01",
        Control.NO_FEEDBACK,
    ),
    "associative_memory": (
        "Associative memory learns a sine in neither network",
        NETWORKS,
        none_learnt,
        "both over 0.01",
        Control.SPLIT_INSTEAD,
    ),
    **{
        rule: (
            f"The {name} rule learns a sine only when unconstrained",
            NETWORKS,
            only_last_learnt,
            "only the second under 0.01",
            Control.NO_CONSTRAINT,
        )
        for rule, name in {"bayesian": "Bayesian", "continuous": "continuous"}.items()
    },
}


def _against(panel: str, others: Sequence[str], target: str, at: Seed) -> list[float]:
    split, *rest = at("rules", panel, ["split", *others], target).ravel()
    return [split, min(rest)]


def _on_a_sine(rule: str, kinds: Sequence[str], at: Seed) -> list[np.ndarray]:
    return [at("rules", f"MSE, {kind}", [rule], "2 Hz") for kind in kinds]


def rule_checks() -> Iterator[Check]:
    """Fig. 8. FORCE is not among its six rules, but Fig. 2 has SPLiT beat it when constrained."""
    for where in "constrained", "constrained, all taught":
        for target in MAIN_TARGETS:
            ending = "with every rule taught" if "taught" in where else "(Fig. 8)"
            yield Check(
                f"SPLiT is best on {target} when constrained {ending}",
                "MSE of SPLiT and of the best of the other seven; the first lower, and under 0.01",
                partial(_against, f"MSE, {where}", OTHER_RULES, target),
                lambda errors: errors[0] < errors[1] and all_learnt(errors[:1]),
                Control.NO_LEARNING,
            )
    for target in MAIN_TARGETS:
        yield Check(
            f"SPLiT is near the best on {target} when unconstrained (Fig. 8)",
            "MSE of SPLiT and of the best of the figure's six; under 10 times that",
            partial(_against, "MSE, unconstrained", RIVALS, target),
            lambda errors: errors[0] < 10 * errors[1],
            Control.NO_LEARNING,
        )
    for rule, (claim, kinds, holds, words, control) in PATTERNS.items():
        measure = f"MSE, {' and '.join(kinds)}; {words}"
        yield Check(f"{claim} (Fig. 8)", measure, partial(_on_a_sine, rule, kinds), holds, control)


def _worse_when_constrained(at: Seed) -> int:
    inside, outside = (at("reaching_rules", f"MSE, {k}", RIVALS).mean(axis=1) for k in NETWORKS)
    return int(np.sum(inside > ALIKE * outside))


def drift_checks() -> Iterator[Check]:
    """Figs. S8 to S12."""
    yield Check(
        "Following a drifting manifold needs feedback (Fig. S8)",
        "MSE without and with; only the second under 0.01",
        cells("drift", "MSE by feedback", ["split"], "0", "1"),
        only_last_learnt,
        Control.WITH_FEEDBACK,
    )
    yield Check(
        "The other rules fail under drift (Figs. S8 and S9)",
        "MSE of FORCE, and then of the six in the order above; all over 0.01",
        cells("drift", "MSE by rule", OTHER_RULES),
        none_learnt,
        Control.TAUGHT,
    )
    yield Check(
        "After a perturbation, most other rules reach worse when constrained (Fig. S10)",
        "how many of the six have over twice their unconstrained MSE; at least 4",
        _worse_when_constrained,
        lambda count: count[0] > len(RIVALS) / 2,
        Control.NO_CONSTRAINT,
    )
    yield Check(
        "An adaptive basis stays closer to drifting activity than a fixed one (Fig. S11A)",
        f"angle at {SPEEDS[0]}°/s, adaptive and fixed; the first smaller by 10°",
        cells("basis", "Angle of activity to V (°)", list(BASES), f"{SPEEDS[0]}°/s"),
        lambda angles: angles[0] + 10 < angles[1],
        Control.STILL,
    )
    for panel, x, words in (
        *(("MSE under drift", f"{speed}°/s", "at {} (Fig. S11B)") for speed in SPEEDS),
        ("MSE after a turn", f"{TURNS[-1]}°", "after a turn of {} (Fig. S12)"),
    ):
        yield Check(
            f"An adaptive basis beats a fixed one {words.format(x)}",
            "MSE, adaptive and fixed; the second larger by a factor of 1.2",
            cells("basis", panel, list(BASES), x),
            rising,
            Control.STILL,
        )
    yield Check(
        "Error grows with a sudden turn (Fig. S12)",
        "MSE 1.5 to 2 s after 25°, 50° and 80°; rising, by a factor of 1.2 in all",
        cells("basis", "MSE after a turn", ["adaptive"]),
        rising,
        Control.STILL,
    )
