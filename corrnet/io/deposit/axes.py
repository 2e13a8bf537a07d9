"""What the sizes of arrays say about their axes."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations

from corrnet.settings import Deposit

Axes = tuple[str, ...]
NAMES = ("day", "neuron", "stimulus", "trial", "time")


@cache
def possible_axes(sizes: tuple[int, ...], expected: Deposit) -> frozenset[Axes]:
    """Every order of axes that an array of these sizes could have.

    Examples
    --------
    >>> expected = Deposit(days=(1, 3, 5, 7), n_stimuli=34, n_trials=20)
    >>> set(possible_axes((212, 34, 20), expected))
    {('neuron', 'stimulus', 'trial')}
    >>> len(possible_axes((20, 34, 20), expected))
    2
    """
    found = set()
    for axes in permutations(NAMES, len(sizes)) if all(sizes) else ():
        # With no stimulus axis, the trials of all stimuli lie along one.
        n_trials = expected.n_trials
        if n_trials and "stimulus" not in axes:
            n_trials *= expected.n_stimuli or 0
        wanted = {"day": len(expected.days), "stimulus": expected.n_stimuli, "trial": n_trials}
        if {"neuron", "trial"} <= set(axes) and all(
            size == (wanted.get(name) or size) for name, size in zip(axes, sizes, strict=True)
        ):
            found.add(axes)
    return frozenset(found)


def shared_axes(shapes: Sequence[tuple[int, ...]], expected: Deposit) -> list[Axes]:
    """The orders that suit all these arrays, which differ only in their neurons and trials."""
    shared = frozenset.intersection(*(possible_axes(sizes, expected) for sizes in shapes))
    return sorted(
        axes
        for axes in shared
        if all(
            name in ("neuron", "trial") or len({sizes[index] for sizes in shapes}) == 1
            for index, name in enumerate(axes)
        )
    )
