"""Sums of traces over windows of frames, with the number of frames that are not NaN."""

import numpy as np

from corrnet._kernels.compiling import summing


@summing
def add_rois(
    block: np.ndarray, starts: np.ndarray, stops: np.ndarray, sums: np.ndarray, counts: np.ndarray
) -> None:
    """Add a block that holds some ROIs, (ROI, frame)."""
    for roi in range(len(block)):
        for window in range(len(starts)):
            total, count = 0.0, 0
            for frame in range(np.uint64(starts[window]), np.uint64(stops[window])):
                value = block[roi, frame]
                total += value if value == value else 0
                count += value == value
            sums[roi, window], counts[roi, window] = total, count


@summing
def add_frames(
    block: np.ndarray, starts: np.ndarray, stops: np.ndarray, sums: np.ndarray, counts: np.ndarray
) -> None:
    """Add a block that holds some frames, (frame, ROI)."""
    for window in range(len(starts)):
        for frame in range(max(starts[window], 0), min(stops[window], len(block))):
            for roi in range(block.shape[1]):
                value = block[frame, roi]
                sums[window, roi] += value if value == value else 0
                counts[window, roi] += value == value
