"""One seed of every experiment; those on online learning and the instructor are here."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, product

import numpy as np

from corrnet._seeds import generator
from corrnet.models.prism.imitation import imitate
from corrnet.models.prism.training import train_instructor, train_weights
from corrnet.papers.points import Point, as_table, trace
from corrnet.papers.prism import cases, one_shot
from corrnet.papers.prism.cases import CONTROL, EXPERIMENT, LATE, LONG_HOLD, PROMPT, SHORT_HOLD
from corrnet.results.tables import Tables

STEP = 0.05
HOLD_FEATURES = {"quick": 300, "full": 2000}
SCANNED_LAGS = {"quick": (PROMPT, LATE), "full": (PROMPT, 1, 5, 10, 20, LATE, 150, 400)}


def run_part(size: str, part: int, seed: int) -> Tables:
    """The `points` of one part."""
    own_seed = int(generator(seed, "prism experiments", part).integers(2**31))
    points = chain(
        *(experiment(own_seed, not part) for experiment in (*one_shot.EXPERIMENTS, _oscillator)),
        _descent(own_seed, HOLD_FEATURES[size]),
        _instructor(own_seed, HOLD_FEATURES[size], () if part else SCANNED_LAGS[size]),
    )
    return {"points": as_table(points, part=part)}


def _oscillator(seed: int, example: bool) -> Iterator[Point]:
    """Each learner's free run after online learning, and before it as the control."""
    for name, own in {"leaky": None, "bistable": cases.bistable}.items():
        output = generator(seed, "outputs").standard_normal((2, 10))
        trained, untrained = (cases.imitator(seed=seed, output=output) for _ in range(2))
        learner, reference = imitate(trained, cases.van_der_pol, [2, 0], 400, own=own, step=STEP)
        squares = np.sum((learner - reference)[1:] ** 2, axis=1)
        times, errors = 20 * np.arange(1, 21), squares.reshape(20, -1).mean(axis=1) ** 0.5
        yield from trace("van_der_pol", "RMS error while learning", name, times, errors)
        for variant, network in {EXPERIMENT: trained, CONTROL: untrained}.items():
            learner, reference = imitate(
                network, cases.van_der_pol, [1, 0], 200, feedback=0, rate=0, own=own, step=STEP
            )
            late = learner[len(learner) // 2 :, 0]
            point = partial(Point, "van_der_pol", "Learnt over true", name, variant=variant)
            yield point("period", cases.period(late, STEP) / cases.VAN_DER_POL_PERIOD)
            # Only the last 20 units, so that a dying oscillation does not count.
            yield point("peak", abs(late[-round(20 / STEP) :]).max() / cases.VAN_DER_POL_PEAK)
            if example and variant == EXPERIMENT:
                paths = {name: learner} if own else {name: learner, "target": reference}
                for series, path in paths.items():
                    x, y = path[: round(30 / STEP)].T
                    yield from trace("van_der_pol", "Path after learning", series, x, y)


def _descent(seed: int, n_features: int) -> Iterator[Point]:
    """BPTT and e-prop on a short and a long hold. Epoch 0 is the loss without learning."""
    rules = {"BPTT": (False, 2), "e-prop": (True, 1)}
    for delay, (name, (eprop, n_base)) in product((SHORT_HOLD, LONG_HOLD), rules.items()):
        network = cases.holder(n_base, n_features=n_features, seed=seed)
        task = cases.hold_task(delay, n_base)
        losses = np.append(train_weights(network, task, eprop=eprop), task.loss(network))
        yield from trace("hold", "Loss", name, np.arange(len(losses)), losses, f"hold {delay}", 20)


def _instructor(seed: int, n_features: int, scanned: tuple[int, ...]) -> Iterator[Point]:
    """The long hold, with prompt and with late signals, and its final loss at the `scanned` lags.

    Trial 0 is the loss without any signal.
    """
    task, names = cases.hold_task(LONG_HOLD, 1), {PROMPT: "prompt signals", LATE: "late signals"}
    for lag in sorted({*names, *scanned}):
        network = cases.holder(1, n_features=n_features, seed=seed)
        untrained = task.loss(network)
        amplitudes, losses = train_instructor(network, task, cases.after_cues(lag, 1))
        if lag in scanned:
            yield Point("hold", "Final test loss", "signals at each lag", lag, losses[-1])
        if not (name := names.get(lag)):
            continue
        trials, variant = np.arange(len(losses) + 1), f"hold {LONG_HOLD}"
        yield from trace("hold", "Test loss", name, trials, np.append(untrained, losses), variant)
        largest = abs(amplitudes).max(axis=1)
        yield from trace("hold", "Largest amplitude", name, trials[1:], largest, variant)
