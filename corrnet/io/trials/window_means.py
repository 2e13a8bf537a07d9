"""The mean of continuous traces over windows of frames, reading a block at a time."""

import numpy as np

from corrnet._kernels.compiling import summing
from corrnet.io.containers import Stored


def window_means(
    traces: Stored, starts: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The means of (ROI, frame) traces over half-open windows, and where frames were NaN.

    Both are (ROI, window). A mean is of the other frames, or NaN if they are under half.
    """
    shape = traces.shape[0], len(starts)
    sums, counts = np.zeros((2, *(shape[::-1] if traces.reversed else shape)))
    for first, block in traces.blocks():
        stored = block.T if traces.reversed else block
        stored = np.ascontiguousarray(stored, np.float32 if stored.dtype == np.float32 else float)
        if traces.reversed:
            _add_frames(stored, starts - first, stops - first, sums, counts)
        else:
            _add_rois(stored, starts, stops, sums[first:], counts[first:])
    if traces.reversed:
        sums, counts = sums.T, counts.T
    lengths = stops - starts
    return sums / np.where(2 * counts >= lengths, counts, np.nan), counts < lengths


@summing
def _add_rois(
    block: np.ndarray, starts: np.ndarray, stops: np.ndarray, sums: np.ndarray, counts: np.ndarray
) -> None:
    for roi in range(len(block)):
        for window in range(len(starts)):
            total, count = 0.0, 0
            for frame in range(np.uint64(starts[window]), np.uint64(stops[window])):
                value = block[roi, frame]
                total += value if value == value else 0
                count += value == value
            sums[roi, window], counts[roi, window] = total, count


@summing
def _add_frames(
    block: np.ndarray, starts: np.ndarray, stops: np.ndarray, sums: np.ndarray, counts: np.ndarray
) -> None:
    for window in range(len(starts)):
        for frame in range(max(starts[window], 0), min(stops[window], len(block))):
            for roi in range(block.shape[1]):
                value = block[frame, roi]
                sums[window, roi] += value if value == value else 0
                counts[window, roi] += value == value
