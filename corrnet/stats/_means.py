"""Means over what is defined."""

import numpy as np


def defined_mean(values: np.ndarray, axis: int) -> np.ndarray:
    """The mean of what is not NaN; NaN, without a warning, if nothing is."""
    with np.errstate(invalid="ignore"):  # of infinities with both signs
        total = values.sum(axis=axis)
    if values.shape[axis] and np.isfinite(total).all():
        return total / np.float64(values.shape[axis])
    count = np.isfinite(values).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(count, count, np.nan)
