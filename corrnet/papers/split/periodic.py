"""Experiments on sines, attractors and reaches."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from corrnet._seeds import generator
from corrnet.models.split.network import RATES
from corrnet.papers.points import Point, trace
from corrnet.papers.split.bench import NETWORKS, Bench, activity_basis, errors, mean_angle, scored
from corrnet.papers.split.targets import attractor, reaches, sine

PERTURBATIONS = {"none": None, "within": 0, "outside 45°": 45, "outside 90°": 90}
DRIFT = 9  # degrees a second


def sines(bench: Bench) -> Iterator[Point]:
    """Fig. 2: a sine, with and without feedback, against FORCE."""
    target = sine(2, bench.seconds)
    for kind in NETWORKS:
        network = bench.network(kind)
        cases = {
            "SPLiT": errors(network, target),
            "no feedback": errors(bench.network(kind, feedback=0), target),
            "FORCE": errors(bench.network(kind, "force"), target, teacher=False),
            "FORCE, taught": errors(bench.network(kind, "force"), target),
        }
        for name, values in cases.items():
            yield from scored("sine", "MSE", kind, name, values)
        if not bench.part:
            output = network.run(target[:1000], learn=False, record="output").output
            yield from trace(
                "sine",
                "Frozen output",
                kind,
                np.arange(1000) / 1000,
                np.asarray(output)[:, 0],
                step=10,
            )
    if not bench.part:
        yield from trace(
            "sine", "Frozen output", "target", np.arange(1000) / 1000, target[:1000, 0], step=10
        )


def confinement(bench: Bench) -> Iterator[Point]:
    """Fig. 2 and S2: whether activity stays in one subspace, and the basis finds it."""
    for kind, (variant, noise) in product(NETWORKS, {"with noise": 0.01, "noise-free": 0}.items()):
        activity = bench.network(kind, noise=noise).run(sine(2, 2), record="activity").activity
        first, *later = map(activity_basis, np.asarray(activity).reshape(20, 100, -1))
        for window, basis in enumerate(later, 1):
            yield Point(
                "confinement",
                "Angle to the first 100 ms (°)",
                kind,
                window / 10,
                mean_angle(first, basis),
                variant,
            )
    network = bench.network()
    network.perturb_outside(90)
    for second in range(bench.seconds + 1):
        yield Point(
            "confinement",
            "Angle of V to U (°)",
            "constrained",
            second,
            mean_angle(network.basis, network.manifold),
        )
        network.run(sine(2, 1))


def reaching(bench: Bench) -> Iterator[Point]:
    """Fig. 3 and S10: perturb after 5 s, pause the output weights for 1.6 s, then score."""
    target = reaches(50, generator(bench.seed, "reaches"))
    before, paused, after = np.split(target, [5000, 6600])
    for kind, rule in dict.fromkeys(
        [*product(NETWORKS, ["split"]), *product(["constrained"], RATES)]
    ):
        trained = bench.network(kind, rule, n_outputs=2)
        trained.run(before)
        for name, degrees in PERTURBATIONS.items():
            network = trained.copy()
            if degrees:
                network.perturb_outside(degrees)
            elif degrees == 0:
                network.perturb_within()
            network.run(paused, learn="basis" if rule == "split" else False)
            values = {
                "frozen": network.copy().run(after, learn=False).mse,
                "online": network.run(after).mse,
            }
            where = ("MSE under SPLiT", kind) if rule == "split" else ("MSE of other rules", rule)
            yield from scored("reaching", *where, name, values)


def replay(bench: Bench) -> Iterator[Point]:
    """Fig. 7: after 10 s of training, 55 cycles on the network's own output."""
    for kind in NETWORKS:
        network = bench.network(kind, noise=0.001, rate=0.1)
        network.run(sine(2, 10))
        for cycle in range(1, 56):
            yield Point(
                "replay", "MSE, sine", kind, cycle, network.replay(sine(2, 0.5)).mse, "frozen"
            )


def rules(bench: Bench) -> Iterator[Point]:
    """Fig. 8 and S7: every rule on every target."""
    targets = {
        f"{hertz} Hz": sine(hertz, bench.seconds)
        for hertz in ((2, 1, 5, 10) if bench.full else (2, 10))
    }
    targets |= {name: attractor(name, bench.seconds) for name in ("Lorenz", "Rössler")}
    for kind, rule, (name, target) in product(NETWORKS, RATES, targets.items()):
        values = errors(bench.network(kind, rule), target, teacher=rule != "force")
        yield from scored("rules", f"MSE, {kind}", rule, name, values)


def drift(bench: Bench) -> Iterator[Point]:
    """S8, S9 and S11: a turning manifold, by feedback, by rule, and with the basis frozen."""
    target = sine(1, bench.seconds)
    for feedback in (0, 0.1, 1):
        values = errors(bench.network(drift=DRIFT, feedback=feedback), target)
        yield from scored("drift", "MSE by feedback", "split", f"{feedback:g}", values)
    for rule in RATES:
        values = errors(bench.network(rule=rule, drift=DRIFT), target, teacher=rule != "force")
        yield from scored("drift", "MSE by rule", rule, f"{DRIFT}°/s", values)
    for speed, (basis, learn) in product(
        (DRIFT, 45), {"adaptive": True, "fixed": "decoder"}.items()
    ):
        network = bench.network(drift=speed)
        yield from scored(
            "basis", "MSE under drift", basis, f"{speed}°/s", errors(network, target, learn=learn)
        )
        leading = activity_basis(
            network.run(target[:100], learn=False, record="activity").activity, 1
        )
        yield Point(
            "basis",
            "Angle of activity to V (°)",
            basis,
            f"{speed}°/s",
            mean_angle(leading, network.basis),
        )


def step_rotation(bench: Bench) -> Iterator[Point]:
    """S12: the manifold turns at once, after training."""
    trained = bench.network()
    trained.run(sine(1, bench.seconds))
    for degrees, (basis, learn) in product(
        (25, 50, 80), {"adaptive": True, "fixed": "decoder"}.items()
    ):
        network = trained.copy()
        network.turn_manifold(degrees)
        yield from scored(
            "basis",
            "MSE after a turn",
            basis,
            f"{degrees}°",
            errors(network, sine(1, 2), learn=learn),
        )


EXPERIMENTS = sines, confinement, reaching, replay, rules, drift, step_rotation
