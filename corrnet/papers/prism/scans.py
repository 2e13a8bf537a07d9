"""One seed of every experiment; those on online learning and the instructor are here."""

from collections.abc import Iterator
from itertools import chain, product

import numpy as np

from corrnet._seeds import generator
from corrnet.models.prism.imitation import imitate
from corrnet.models.prism.network import PrismNetwork
from corrnet.models.prism.training import train_instructor, train_weights
from corrnet.papers.points import Point, as_table, trace
from corrnet.papers.prism import cases, one_shot
from corrnet.results.tables import Tables

STEP = 0.02
LAGS = {"quick": (0, 50), "full": (0, 1, 5, 10, 20, 50, 150, 400)}
N_IMITATORS = {"quick": 1, "full": 5}  # in each part


def run_part(size: str, part: int, seed: int) -> Tables:
    """The `points` of one part."""
    seeds = (
        generator(seed, "prism experiments", part).integers(2**31, size=N_IMITATORS[size]).tolist()
    )
    points = chain(
        *(experiment(seeds[0], not part) for experiment in one_shot.EXPERIMENTS),
        *(_oscillator(each, not part and each == seeds[0]) for each in seeds),
        _hold(seeds[0], LAGS[size]),
    )
    return {"points": as_table(points, part=part)}


def _oscillator(seed: int, example: bool) -> Iterator[Point]:
    for name, own in {"leaky": None, "bistable": cases.bistable}.items():
        network = cases.imitator(
            seed=seed, output=generator(seed, "outputs").standard_normal((2, 10))
        )
        learner, reference = imitate(network, cases.van_der_pol, [2, 0], 400, own=own)
        errors = (
            np.mean(np.sum((learner - reference)[1:] ** 2, axis=1).reshape(20, -1), axis=1) ** 0.5
        )
        yield from trace(
            "van_der_pol", "RMS error while learning", name, 20 * np.arange(1, 21), errors
        )
        learner, reference = imitate(
            network, cases.van_der_pol, [1, 0], 200, feedback=0, rate=0, own=own
        )
        yield Point(
            "van_der_pol",
            "Period over the true one",
            name,
            "",
            cases.period(learner[5000:, 0], STEP) / cases.VAN_DER_POL_PERIOD,
        )
        if not example:
            continue
        paths = {name: learner} if own else {name: learner, "target": reference}
        for series, path in paths.items():
            yield from trace(
                "van_der_pol", "Path after learning", series, path[:1500, 0], path[:1500, 1], step=3
            )


def _hold(seed: int, lags: tuple[int, ...]) -> Iterator[Point]:
    for delay, (name, eprop) in product((60, 500), {"BPTT": False, "e-prop": True}.items()):
        losses = train_weights(
            PrismNetwork(feature_scale=2, seed=seed), cases.hold_task(delay), eprop=eprop
        )
        yield from trace(
            "hold", "Loss", name, np.arange(400)[19:] + 1, losses[19:], f"delay {delay}", 20
        )
    for lag in lags:
        network = PrismNetwork(feature_scale=2, seed=seed)
        amplitudes, losses = train_instructor(network, cases.hold_task(500), cases.after_cues(lag))
        yield Point("hold", "Test loss", "instructor", lag, losses[-1])
        if not lag:
            yield from trace(
                "hold",
                "Largest amplitude",
                "instructor",
                np.arange(1, 9),
                abs(amplitudes).max(axis=1),
            )
