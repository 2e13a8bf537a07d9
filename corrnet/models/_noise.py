"""Normal random numbers, which are kept when many simulations will draw the same ones."""

import pickle
from collections.abc import Mapping
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

Drawn = tuple[np.ndarray, Mapping[str, Any]]  # the values, and the generator's state after them
SHARED_BYTES = 2**28
SHARED: LRUCache = LRUCache(SHARED_BYTES, getsizeof=lambda drawn: drawn[0].nbytes)


def standard_normal(shape: tuple[int, ...], rng: np.random.Generator, repeated: bool) -> np.ndarray:
    """Read-only float32 values. Whether or not they were kept, `rng` moves on as in a draw."""
    values, rng.bit_generator.state = (_shared_draw if repeated else _draw)(shape, rng)
    return values


def seeded_normal(shape: tuple[int, ...], seed: int, repeated: bool) -> np.ndarray:
    """The same from a seed, with a faster generator."""
    return (_shared_seeded if repeated else _seeded)(shape, seed)[0]


def _draw(shape: tuple[int, ...], rng: np.random.Generator) -> Drawn:
    values = rng.standard_normal(shape, np.float32)
    values.flags.writeable = False
    return values, rng.bit_generator.state


def _seeded(shape: tuple[int, ...], seed: int) -> Drawn:
    return _draw(shape, np.random.Generator(np.random.SFC64(seed)))


def _key(shape: tuple[int, ...], rng: np.random.Generator) -> tuple:
    return shape, pickle.dumps(rng.bit_generator.state)


_shared_draw, _shared_seeded = cached(SHARED, _key)(_draw), cached(SHARED)(_seeded)
