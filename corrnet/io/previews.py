"""The few numbers of each day that `corrnet check` draws, as lists that can be stored as JSON."""

import math

import numpy as np
import pandas as pd

from corrnet.io.recording import Plane

ONSET_TRIALS, ONSET_STEPS = 100, 40
TRACK_POINTS = 4000


def around_onset(
    planes: list[Plane], onsets: list[np.ndarray], windows: np.ndarray
) -> dict[str, object]:
    """The mean of all ROIs around the onsets, and the usual windows in frames from onset."""
    from corrnet.io.trials.window_means import window_means  # the compiler is slow to import

    spans = np.median(windows, axis=2)
    reach = max(np.ptp(np.r_[0, spans.ravel()]), 4)
    first, last = min(spans.min(), 0) - reach, max(spans.max(), 0) + reach
    steps = np.unique(np.linspace(first, last, ONSET_STEPS).round()).astype(int)
    totals, counts = np.zeros((2, len(steps)))
    for plane, own in zip(planes, onsets, strict=True):
        frames = own[:: math.ceil(len(own) / ONSET_TRIALS), None] + steps
        inside = (frames >= 0) & (frames < plane.values.shape[1])
        values, step = (
            window_means(plane.values, frames[inside], frames[inside] + 1)[0],
            np.nonzero(inside)[1],
        )
        np.add.at(totals, step, np.nan_to_num(values, posinf=0, neginf=0).sum(axis=0))
        np.add.at(counts, step, np.isfinite(values).sum(axis=0))
    means = totals / np.where(counts, counts, np.nan)
    return {"frames": steps.tolist(), "mean": means.tolist(), "windows": spans.tolist()}


def along_track(
    times: np.ndarray,
    position: np.ndarray,
    lap: np.ndarray,
    speed: np.ndarray,
    bins: np.ndarray,
    edges: np.ndarray,
) -> dict[str, object]:
    """The course of the position, and each bin's number of frames and median speed.

    All but `edges` have a value for each frame. `lap` is negative for a frame that is left out,
    and `bins` for one outside the bins.
    """
    is_used, n_bins = lap >= 0, len(edges) - 1
    number = np.zeros(len(lap), int)
    number[is_used] = pd.factorize(lap[is_used])[0] + 1
    shown = slice(None, None, math.ceil(len(times) / TRACK_POINTS))
    medians = pd.Series(speed[is_used]).groupby(bins[is_used]).median().reindex(range(n_bins))
    return {
        "time": times[shown].tolist(),
        "position": position[shown].tolist(),
        "lap": number[shown].tolist(),
        "n_laps": int(number.max()),
        "edges": edges.tolist(),
        "frames_used": np.bincount(bins[is_used], minlength=n_bins).tolist(),
        "frames_left_out": np.bincount(bins[~is_used & (bins >= 0)], minlength=n_bins).tolist(),
        "median_speed": medians.tolist(),
    }
