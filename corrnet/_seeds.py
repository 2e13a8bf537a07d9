"""Random numbers that depend on what is computed, never on when or where."""

import hashlib

import numpy as np


def generator(seed: int, *identity: str | float) -> np.random.Generator:
    """The random stream of one item, such as a field on one day.

    Examples
    --------
    >>> generator(0, "mouse1", 3).random() == generator(0, "mouse1", 3.0).random()
    True
    """
    parts = [str(part) if isinstance(part, str) else float(part) for part in identity]
    digest = hashlib.sha256(repr((int(seed), parts)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16]))


def random_ranks(available: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each trial's place in a random order along the last axis, with the `available` ones first."""
    return (rng.random(available.shape) + ~available).argsort().argsort()
