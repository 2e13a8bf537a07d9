"""The experiment in which a trained network runs on its own output."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from corrnet.papers.points import Point
from corrnet.papers.split.bench import Bench
from corrnet.papers.split.targets import sine
from corrnet.papers.split.tracing import some_digits

RATE, NOISE = 0.03, 0.001  # tuned: a fast decoder chases its target, and so cannot replay it
CYCLES = {"sine": 55, "digit": 6}


def replay(bench: Bench) -> Iterator[Point]:
    """Fig. 7: after 10 s of training, each cycle's error over that of a silent output."""
    targets = {"sine": sine(2, 0.5), "digit": some_digits(bench.part, 1)[0]}
    for kind, (name, cycle) in product(bench.kinds, targets.items()):
        network = bench.network(kind, n_outputs=cycle.shape[1], noise=NOISE, rate=RATE)
        network.run(cycle, repeats=10_000 // len(cycle))
        for number in range(1, CYCLES[name] + 1):
            error = network.replay(cycle).mse / np.mean(cycle**2)
            yield Point("replay", f"Relative error, {name}", kind, number, error)
