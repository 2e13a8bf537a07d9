"""Recordings that a study holds twice, found from a small fingerprint of each neuron and day.

A checksum would miss a copy that was rounded. A fingerprint moves little when responses do, and
does not depend on a neuron's scale, offset or id, on the order of neurons or, given enough trials,
on that of stimuli.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrnet._seeds import generator

N_WAVES = 16
FINGERPRINT = np.dtype(
    [("waves", "<f2", N_WAVES), ("spread", "<f4"), ("skew", "<f4"), ("telling", "?")]
)
# How far each part of a copy's fingerprint may lie from the original's. A wave's SD is 0.7.
TOLERANCES = {"waves": 0.2, "spread": 0.02, "skew": 0.08}
MIN_ACTIVE_TRIALS = 8
MIN_CELLS = 3
NEIGHBOURS = 8
MAX_LISTED = 10


def fingerprints(responses: np.ndarray) -> str:
    """Those of a day's neurons as text, without the neurons that could be equal by chance."""
    from corrnet.stats.duplicates import trial_noise  # a run with nothing to do needs no compiler

    neurons, residuals, noise = trial_noise(responses, MIN_ACTIVE_TRIALS)
    counts = np.isfinite(residuals).sum(axis=2)
    n_trials, n_stimuli = counts.sum(axis=1), (counts > 0).sum(axis=1)
    residuals = np.nan_to_num(residuals, copy=False)
    values = responses[neurons].reshape(len(neurons), responses[0].size).astype(float)
    values = np.sort(np.where(np.isfinite(values), values, np.nan), axis=1)
    n_distinct = 1 + (np.diff(values, axis=1) > 0).sum(axis=1)
    n_carrying = n_trials**2 / np.square(residuals**2).sum(axis=(1, 2))  # 1 for a single event
    # Each stimulus's trials set the phases of some waves, which are summed over stimuli.
    by_stimulus, by_trial = (
        generator(0, "fingerprints", axis).standard_normal((size, N_WAVES), np.float32)
        for axis, size in enumerate(responses.shape[1:])
    )
    phases = residuals @ by_trial * (2 / np.sqrt(counts.clip(1), dtype=np.float32))[..., None]
    # A few trials of a few values form so few patterns that the stimuli's order has to count.
    plain = n_trials < np.where(n_distinct < 8, 8, 4) * n_stimuli
    shifts = plain[:, None, None] * 3 * by_stimulus.astype(float)
    found = np.empty(len(neurons), FINGERPRINT)
    # Silent stimuli must not shrink the waves, or all sparse neurons would look alike.
    power = np.square(residuals).sum(axis=2)
    n_varying = power.sum(axis=1) ** 2 / np.square(power).sum(axis=1)
    found["waves"] = (np.sin(phases + shifts) - np.sin(shifts)).sum(1) / np.sqrt(n_varying)[:, None]
    found["spread"] = np.log(np.nanstd(values / noise[:, None], axis=1))
    found["skew"] = np.arcsinh((residuals**2 * residuals).sum(axis=(1, 2)) / n_trials)
    graded = (n_distinct >= 8) & (n_carrying >= 4) & (n_trials >= 32)
    found["telling"] = (graded | (n_carrying >= 16) & (n_trials >= 128)) & ~plain
    usable = (n_carrying >= 2) & ((n_distinct >= 8) | (n_trials >= 32))
    return b64encode(found[usable].tobytes()).decode()


def copies(surveys: Sequence[dict[str, Any]]) -> Iterator[str]:
    """A problem for each day of a field whose responses an earlier one has too."""
    names = [
        f"mouse {survey['mouse']}, field {survey['field']}, day {day:g}"
        for survey in surveys
        for day in survey["days"]
    ]
    days = [np.frombuffer(b64decode(x), FINGERPRINT) for s in surveys for x in s["fingerprints"]]
    n_cells = [survey["shape"][1] + len(survey["duplicates"]) for survey in surveys]
    n_cells = np.repeat(n_cells, [len(survey["days"]) for survey in surveys]).tolist()
    found: dict[int, str] = {}
    for (later, first), equal in _equal_cells(days).groupby(["later", "first"]):
        count = equal[["cell", "original"]].nunique().min()
        telling = equal.loc[equal["telling"], ["cell", "original"]].nunique().min()
        least = min(MIN_CELLS, n_cells[first], n_cells[later])
        # Sparse counts and short sessions can be equal by chance, but not in most of the cells.
        if telling >= least or count >= max(least, min(len(days[first]), len(days[later])) / 2):
            found.setdefault(
                later,
                f"{names[later]} has the same responses as {names[first]}, in at least {count:,} "
                "of its cells, apart from any scale or offset. One recording must count once: "
                "correct the file or path of one of them, or remove it.",
            )
    yield from list(found.values())[:MAX_LISTED]
    if len(found) > MAX_LISTED:
        yield f"{len(found) - MAX_LISTED:,} more days of a field repeat another's responses."


def _equal_cells(days: list[np.ndarray]) -> pd.DataFrame:
    """A row for each two fingerprints of different days that agree."""
    from scipy.spatial import KDTree  # slow to import

    cells = np.concatenate(days)
    owner = np.repeat(np.arange(len(days)), [len(day) for day in days])
    points = np.column_stack([cells[part].astype(float) / far for part, far in TOLERANCES.items()])
    # A few neighbours each keep this linear, however many copies there are.
    near = KDTree(points).query(points, NEIGHBOURS, p=np.inf, distance_upper_bound=1)[1]
    cell, rank = np.nonzero(near < len(points))
    original, cell = np.sort([cell, near[cell, rank]], axis=0)
    columns = {"later": owner[cell], "first": owner[original], "cell": cell, "original": original}
    return pd.DataFrame(columns | {"telling": cells["telling"][cell]})[
        owner[cell] != owner[original]
    ]
