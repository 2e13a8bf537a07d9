"""Experiments that perturb the decoder, mostly during reaches."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from corrnet._seeds import generator
from corrnet.models.split.network import SplitNetwork
from corrnet.papers.points import Point
from corrnet.papers.split.bench import RIVALS, Bench, Control, errors, mean_angle, scored
from corrnet.papers.split.targets import reaches, sine

PERTURBATIONS = {"within": 0, "outside 45°": 45, "outside 90°": 90}
STARTS = 30, 60, 90  # degrees between the first basis and the manifold


def _reaches(bench: Bench) -> np.ndarray:
    """Ten seconds of them."""
    return reaches(50, generator(bench.seed, "reaches"))


def _recovery(network: SplitNetwork, target: np.ndarray) -> dict[str, float]:
    """Pause the output weights for 1.6 s, and score the rest of the target."""
    paused, after = np.split(target, [1600])
    network.run(paused, learn="basis" if network.options.rule == "split" else False)
    return {"frozen": network.copy().run(after, learn=False).mse, "online": network.run(after).mse}


def reaching(bench: Bench) -> Iterator[Point]:
    """Fig. 3: SPLiT's decoder is perturbed halfway through."""
    before, after = np.split(_reaches(bench), 2)
    for kind in bench.kinds:
        trained = bench.network(kind, n_outputs=2)
        trained.run(before)
        yield from scored("reaching", "MSE", kind, "none", _recovery(trained.copy(), after))
        for number, (name, degrees) in enumerate(PERTURBATIONS.items()):
            network = trained.copy()
            if degrees and bench.control != Control.ALL_WITHIN:
                network.perturb_outside(degrees)
            else:
                for _ in range(number + 1):  # copies draw the same rotations, in the same order
                    network.perturb_within()
            yield from scored("reaching", "MSE", kind, name, _recovery(network, after))


def reaching_rivals(bench: Bench) -> Iterator[Point]:
    """S10, whose caption calls the constrained network "within" and the other "outside"."""
    before, after = np.split(_reaches(bench), 2)
    for kind, rule in product(bench.kinds, RIVALS):
        trained = bench.network(kind, rule, n_outputs=2)
        trained.run(before)
        for degrees in (45, 90) if bench.full else (90,):
            network = trained.copy()
            network.perturb_outside(degrees)
            values = _recovery(network, after)
            yield from scored("reaching_rules", f"MSE, {kind}", rule, f"{degrees}°", values)


def finding(bench: Bench) -> Iterator[Point]:
    """S2: a basis that starts at an angle to the manifold."""
    targets = {"reaches": _reaches(bench), "sine": sine(2, 10)}
    for (task, target), degrees in product(targets.items(), STARTS):
        network, series = bench.network(n_outputs=target.shape[1]), f"from {degrees}°"
        network.perturb_outside(degrees)
        yield from scored("finding", "MSE", series, task, errors(network.copy(), target))
        for second in range(11):
            if second:
                network.run(target[1000 * (second - 1) : 1000 * second])
            angle = mean_angle(network.basis, network.manifold)
            yield Point("finding", f"Angle of V to U, {task} (°)", series, second, angle)
