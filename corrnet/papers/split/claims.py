"""SPLiT's claims, each with its criterion and its control, in the order of the paper.

A criterion is applied to each seed of an experiment and of its control. The paper's prose gives no
errors, so the thresholds are ours.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet.papers.claims import Claim, over_seeds, untestable
from corrnet.papers.points import shown
from corrnet.papers.split.bench import NETWORKS, OTHER_RULES, RIVALS, Control
from corrnet.papers.split.scans import BASES, MAIN_TARGETS, PERTURBATIONS, SPEEDS, STARTS, TURNS
from corrnet.papers.split.tracing import FEEDBACKS, RATES
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

LEARNT = 0.01  # an online MSE: a fiftieth of what a silent output scores on a sine
ALIKE = 2  # errors within this factor are alike
CLEARLY = 1.2  # the least factor that counts as a rise

Curves = dict[Any, dict]  # by part, control, figure, panel, series and variant: the value at each x


class Seed(NamedTuple):
    """One seed's results. What its control did not change is read from the experiment."""

    curves: Curves
    part: int
    control: Control
    variant: str

    def __call__(self, figure: str, panel: str, series: Sequence[str], *xs: object) -> np.ndarray:
        """The values (series, x), at every x unless some are given."""
        rows = []
        for name in series:
            keys = (
                (self.part, control, figure, panel, name, variant)
                for control in (self.control, Control.NONE)
                for variant in (self.variant, "")
            )
            curve = next(self.curves[key] for key in keys if key in self.curves)
            rows.append([curve[x] for x in xs or curve])
        return np.array(rows)


class Check(NamedTuple):
    """A claim, the values that it `reads` from a seed, and whether it `holds` for those values."""

    claim: str
    measure: str
    reads: Callable[[Seed], Any]
    holds: Callable[[np.ndarray], Any]
    control: Control

    def values(self, curves: Curves, control: Control, variant: str = "online") -> np.ndarray:
        """The values that the claim reads in every seed, (seed, value)."""
        parts = sorted({key[0] for key in curves})
        return np.array([np.ravel(self.reads(Seed(curves, p, control, variant))) for p in parts])

    def judge(self, curves: Curves) -> Claim:
        """The claim's row of the table, which shows the medians over seeds."""
        found, control = (self.values(curves, each) for each in (Control.NONE, self.control))
        frozen = self.values(curves, Control.NONE, "frozen")
        text = shown(np.median(found, axis=0))
        if not np.array_equal(frozen, found):
            text += f" (frozen {shown(np.median(frozen, axis=0))})"
        held, control_held = ([self.holds(row) for row in each] for each in (found, control))
        return over_seeds(self.claim, self.measure, text, held, self.control.value, control_held)


def curves_of(points: pd.DataFrame) -> Curves:
    """The table of points, for look-up."""
    curves: Curves = {}
    columns = ["part", "control", "figure", "panel", "series", "variant", "x", "value"]
    for *key, x, value in points[columns].itertuples(index=False):
        curves.setdefault(tuple(key), {})[x] = value
    return curves


def cells(figure: str, panel: str, series: Sequence[str], *xs: object) -> Callable[[Seed], Any]:
    """A `Check.reads` that takes these values from a seed, unchanged."""
    return lambda at: at(figure, panel, series, *xs)


def all_learnt(errors: np.ndarray) -> bool:
    """Whether every error is low."""
    return errors.max() < LEARNT


def none_learnt(errors: np.ndarray) -> bool:
    """Whether no error is low."""
    return errors.min() > LEARNT


def only_last_learnt(errors: np.ndarray) -> bool:
    """Whether the last error is low, and no other."""
    return none_learnt(errors[:-1]) and all_learnt(errors[-1:])


def rising(values: np.ndarray) -> bool:
    """Whether each value exceeds the one before, and the last clearly exceeds the first."""
    return bool((np.diff(values) > 0).all() and values[-1] > CLEARLY * values[0])


def alike(rows: np.ndarray) -> bool:
    """Whether the errors in each row are alike."""
    return (rows.max(axis=-1) < ALIKE * rows.min(axis=-1)).all()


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
    """The claims of Fig. 8, which compare SPLiT with other rules.

    FORCE is not among its six rules, but in Fig. 2 SPLiT beats FORCE when both are constrained.
    """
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
    """The claims of Figs. S8 to S12, on turning manifolds and perturbed decoders."""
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
    """A check for every claim that can be tested."""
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
