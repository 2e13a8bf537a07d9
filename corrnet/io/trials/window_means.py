"""The mean of continuous traces over windows of frames, reading a block at a time."""

import numpy as np

from corrnet._kernels.windows import add_frames, add_rois
from corrnet.io.stored import StoredArray


def window_means(
    traces: StoredArray, starts: np.ndarray, stops: np.ndarray, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The means of (ROI, frame) traces over half-open windows, and where frames were NaN.

    Both are (ROI, window). A mean is of the other frames, or NaN if they are under half. With
    `groups`, which rise from 0 with no gap, the windows of each group count as one.
    """
    shape = traces.shape[0], len(starts)
    sums, counts = np.zeros((2, *(shape[::-1] if traces.reversed else shape)))
    for first, block in traces.blocks():
        stored = block.T if traces.reversed else block
        stored = np.ascontiguousarray(stored, np.float32 if stored.dtype == np.float32 else float)
        if traces.reversed:
            add_frames(stored, starts - first, stops - first, sums, counts)
        else:
            add_rois(stored, starts, stops, sums[first:], counts[first:])
    if traces.reversed:
        sums, counts = sums.T, counts.T
    lengths = stops - starts
    if groups is not None and len(groups) > groups[-1] + 1:
        firsts = np.flatnonzero(np.diff(groups, prepend=-1))
        sums, counts, lengths = (np.add.reduceat(x, firsts, -1) for x in (sums, counts, lengths))
    return sums / np.where(2 * counts >= lengths, counts, np.nan), counts < lengths
