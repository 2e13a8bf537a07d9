"""SPLiT's claims, judged on medians over seeds under each reading.

The paper's prose gives no errors, so the criteria are ours: an online MSE under 0.01 has learnt, a
fiftieth of what a silent output scores on a sine, and errors within a factor of 2 are alike.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from corrnet.models.split.network import RATES
from corrnet.papers.claims import Claim, judged, untestable
from corrnet.papers.points import medians, shown
from corrnet.papers.split.bench import NETWORKS
from corrnet.results.analysis import Analysis
from corrnet.results.tables import Tables

LEARNT, ALIKE = 0.01, 2
OTHER_RULES = [rule for rule in RATES if rule != "split"]
Lookup = Callable[..., pd.Series]
Finding = tuple[str, str, object, object]  # claim, measure, values or Errors, and whether it holds


class Errors:
    """Online errors, which the claims are about, and the frozen ones to show beside them."""

    def __init__(self, at: Lookup, figure: str, panel: str, *cells: tuple[str, object]) -> None:
        self.online, self.frozen = (
            np.array([at(figure, panel, series, variant)[x] for series, x in cells])
            for variant in ("online", "frozen")
        )


def judge(tables: Tables, analysis: Analysis | None = None) -> list[Claim]:
    """Every claim, for each reading; no recording bears on them."""
    claims = []
    for reading, points in tables["points"].groupby("reading"):
        at = partial(medians, points)
        for claim, measure, values, holds in (*_periodic(at), *_digits(at), *_rules(at)):
            text = shown(values.online if isinstance(values, Errors) else values)
            if isinstance(values, Errors):
                text += f" (frozen {shown(values.frozen)})"
                values = values.online
            claims.append(
                judged(f"{claim} [{reading} reading]", measure, np.asarray(values), holds, text)
            )
    return [
        *claims,
        untestable(
            "The decoder is optimal, and its error under drift bounded",
            "theorems",
            "the proofs were not available",
        ),
    ]


def _both(at: Lookup, figure: str, panel: str, *xs: object) -> Errors:
    """The constrained network at each `x`, and then the unconstrained."""
    return Errors(at, figure, panel, *((kind, x) for kind in NETWORKS for x in xs))


def _periodic(at: Lookup) -> Iterator[Finding]:
    order = "constrained, then unconstrained"
    found = _both(at, "sine", "MSE", "SPLiT")
    yield (
        "Both networks learn a sine",
        f"MSE, {order}; both learnt",
        found,
        found.online.max() < LEARNT,
    )
    for figure, name, claim in (
        ("sine", "no feedback", "Without feedback only the constrained network fails"),
        ("sine", "FORCE", "FORCE learns a sine only when unconstrained"),
        ("digits", "FORCE", "FORCE traces digits only when unconstrained"),
    ):
        found = _both(at, figure, "MSE", name)
        yield (
            claim,
            f"MSE, {order}; only the second learnt",
            found,
            found.online[0] > LEARNT > found.online[1],
        )
    for variant in ("with noise", "noise-free"):
        angles = [
            at("confinement", "Angle to the first 100 ms (°)", kind, variant).mean()
            for kind in NETWORKS
        ]
        yield (
            f"Only constrained activity stays in one subspace, {variant}",
            f"mean angle, {order}; under 10° and over 30°",
            angles,
            angles[0] < 10 and angles[1] > 30,
        )
    angles = at("confinement", "Angle of V to U (°)", "constrained").iloc[[0, -1]]
    yield (
        "A basis that starts outside the manifold soon finds it",
        "mean angle at the start and the end; it halves",
        angles,
        angles.iloc[1] < angles.iloc[0] / 2,
    )
    for kind in NETWORKS:
        found = Errors(
            at,
            "reaching",
            "MSE under SPLiT",
            *((kind, x) for x in ("within", "outside 45°", "outside 90°")),
        )
        yield (
            f"Reaches suffer more the further a perturbation leaves the manifold, {kind}",
            "MSE within, and at 45° and 90°; rising",
            found,
            (np.diff(found.online) > 0).all(),
        )
    cycles = np.array([at("replay", "MSE, sine", kind, "frozen") for kind in NETWORKS])
    early, late = cycles[:, :6].mean(axis=1), cycles[:, -6:].mean(axis=1)
    yield (
        "A sine replays for six cycles",
        f"MSE of cycles 1-6, {order}; under 0.05",
        early,
        early.max() < 0.05,
    )
    yield (
        "Replay degrades more slowly when constrained",
        f"MSE of cycles 50-55, {order}; the first lower",
        late,
        late[0] < late[1],
    )
    first = [at("replay", "MSE, digit", kind, "frozen").iloc[0] for kind in NETWORKS]
    yield (
        "A digit replays",
        f"MSE of the first replay, {order}; under 0.05",
        first,
        max(first) < 0.05,
    )
    found = Errors(at, "drift", "MSE by feedback", ("split", "0"), ("split", "1"))
    yield (
        "Following a drifting manifold needs feedback",
        "MSE without and with; only the second learnt",
        found,
        found.online[0] > LEARNT > found.online[1],
    )
    for panel, x in (
        ("MSE under drift", "9°/s"),
        ("MSE under drift", "45°/s"),
        ("MSE after a turn", "80°"),
    ):
        found = Errors(at, "basis", panel, ("adaptive", x), ("fixed", x))
        yield (
            f"An adaptive basis beats a fixed one at {x}",
            f"{panel}, adaptive and fixed; the first lower",
            found,
            found.online[0] < found.online[1],
        )
    found = Errors(
        at, "basis", "MSE after a turn", *(("adaptive", x) for x in ("25°", "50°", "80°"))
    )
    yield (
        "Error grows with a sudden turn",
        "MSE after 25°, 50° and 80°; rising",
        found,
        (np.diff(found.online) > 0).all(),
    )


def _digits(at: Lookup) -> Iterator[Finding]:
    found = _both(at, "digits", "MSE by dimensions", 3, 10, 50)
    yield (
        "Digits are traced with any number of dimensions",
        "MSE at 3, 10 and 50, constrained and then not; all learnt",
        found,
        found.online.max() < LEARNT,
    )
    found = _both(at, "gain", "MSE", 0.5, 1.5)
    ratios = found.online[::2] / found.online[1::2]
    yield (
        "Gain helps only the unconstrained network",
        "MSE at gains 0.5 and 1.5, constrained and then not; alike, then falling",
        found,
        1 / ALIKE < ratios[0] < ALIKE < ratios[1],
    )
    ratios = at("gain", "Feedback over recurrent input", "constrained")
    yield (
        "Feedback outweighs recurrence when constrained",
        "their ratio at each gain; over 1",
        ratios,
        ratios.min() > 1,
    )
    for other in ("unconstrained", "matched variance"):
        curves = (at("learning_rate", "MSE", name, "online") for name in ("constrained", other))
        powers = [
            -np.polyfit(np.log(curve.index.to_numpy(float)), np.log(curve), 1)[0]
            for curve in curves
        ]
        yield (
            f"Error falls faster with the learning rate when constrained than {other}",
            "exponent b of each; the first larger",
            powers,
            powers[0] > powers[1],
        )
    sizes = [at("learning_rate", "Update size", kind).median() for kind in NETWORKS]
    yield (
        "Updates are smaller when constrained",
        "size over rates, constrained and not; the first lower",
        sizes,
        sizes[0] < sizes[1],
    )
    found = _both(at, "noisy_targets", "MSE by noise", 1.0)
    yield (
        "Very noisy targets hurt the unconstrained network more",
        "MSE at variance 1, constrained and not; the first lower",
        found,
        found.online[0] < found.online[1],
    )
    found = Errors(
        at, "noisy_targets", "MSE by dimensions", ("constrained", 3), ("constrained", 50)
    )
    yield (
        "More dimensions are worse under noise",
        "MSE at 3 and 50; rising",
        found,
        found.online[0] < found.online[1],
    )
    found = Errors(
        at,
        "noisy_targets",
        "MSE by feedback rank",
        ("constrained", "rank 1"),
        ("constrained", "rank 2"),
    )
    yield (
        "The feedback's rank hardly matters",
        "MSE at rank 1 and 2; alike",
        found,
        found.online.max() < ALIKE * found.online.min(),
    )
    noisy, moved = (
        at("noisy_targets", "Deviation of activity", name)
        for name in ("noisy target", "another start")
    )
    yield (
        "Target noise moves activity more with more feedback, and less than a new start does",
        "deviation at each feedback, then from a new start",
        [*noisy, *moved],
        noisy.is_monotonic_increasing and (noisy < moved).all(),
    )


def _rules(at: Lookup) -> Iterator[Finding]:
    for x in ("2 Hz", "Lorenz", "Rössler"):
        for kind, factor, claim in (
            ("constrained", 1, "best"),
            ("unconstrained", 10, "near the best"),
        ):
            panel = f"MSE, {kind}"
            best = min(OTHER_RULES, key=lambda rule: at("rules", panel, rule, "online")[x])
            found = Errors(at, "rules", panel, ("split", x), (best, x))
            yield (
                f"SPLiT is {claim} on {x}, {kind}",
                f"MSE of SPLiT and of {best}, the best other; under {factor} times that",
                found,
                found.online[0] < factor * found.online[1],
            )
    for rule, good in {
        "predictive_coding": (1, 1),
        "bayesian": (0, 1),
        "continuous": (0, 1),
        "associative_memory": (0, 0),
    }.items():
        values = [
            at("rules", f"MSE, {kind}", rule, variant)["2 Hz"]
            for variant in ("online", "frozen")
            for kind in NETWORKS
        ]
        where = ["in neither network", "only when unconstrained", "in both networks"][sum(good)]
        yield (
            f"The rule {rule} learns a sine {where}",
            "online MSE, constrained and not, then frozen",
            values,
            tuple(value < LEARNT for value in values[:2]) == good,
        )
    found = Errors(at, "drift", "MSE by rule", *((rule, "9°/s") for rule in OTHER_RULES))
    yield (
        "The other rules fail under drift",
        "MSE of each; none learnt",
        found,
        found.online.min() > LEARNT,
    )
    errors = [at("reaching", "MSE of other rules", rule, "online") for rule in OTHER_RULES]
    worse = sum(each["within"] > each["outside 45°"] for each in errors)
    yield (
        "For most other rules, a perturbation within is worse than one outside",
        "how many of the seven; most",
        worse,
        worse > len(errors) / 2,
    )
