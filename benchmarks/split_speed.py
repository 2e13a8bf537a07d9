"""A step of SPLiT and of FORCE: pip install reservoirpy; python benchmarks/split_speed.py."""

import timing  # isort: skip

from functools import partial

import numpy as np
from reservoirpy import ESN
from reservoirpy.nodes import RLS, Reservoir

from corrnet import SplitNetwork

from plain_split import gram_schmidt, plain_run

SINE = np.sin(4 * np.pi * np.arange(2000) / 1000)[:, None]


def show(work: str, calls: list, n_steps: int, target: str) -> None:
    """Print the time of one step."""
    timing.show(work, *(time / n_steps for time in timing.seconds(*calls, repeats=3)), target)


if __name__ == "__main__":
    print(timing.HEADER)
    for n_units, target in (200, "10x"), (1000, "6x"):
        ours, theirs = SplitNetwork(n_units=n_units), SplitNetwork(n_units=n_units)
        calls = [
            partial(ours.run, SINE),
            partial(plain_run, theirs, SINE, orthonormalize=gram_schmidt),
        ]
        show(f"constrained SPLiT, {n_units} units, against NumPy with QR", calls, len(SINE), target)
    force, sine = SplitNetwork(rule="force", constrained=False, n_units=1000), SINE[:200]
    peer = ESN(reservoir=Reservoir(1000, lr=0.02, seed=0), readout=RLS(), feedback=True)
    calls = [partial(force.run, sine, teacher=False), partial(peer.partial_fit, 0 * sine, sine)]
    show("FORCE, 1000 units, against reservoirpy's RLS with feedback", calls, len(sine), "10x")
