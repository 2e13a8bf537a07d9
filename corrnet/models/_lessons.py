"""A day's lessons, in which each stimulus comes more than once, in batches."""

from collections.abc import Iterator

import numpy as np

BATCH = 96  # the work on a batch grows with the square of its size


def batches(lessons: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The distinct rows of each batch of lessons, and the order in which they are taught."""
    for start in range(0, len(lessons), BATCH):
        batch = np.ascontiguousarray(lessons[start : start + BATCH])
        whole_rows = batch.view(f"V{batch[0].nbytes}").ravel()
        _, first, order = np.unique(whole_rows, return_index=True, return_inverse=True)
        yield batch[first], order
