"""The response and baseline windows of an array with a time axis in each trial."""

from typing import Any, NamedTuple

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import StoredArray
from corrnet.io.readers.arrays import ORDER
from corrnet.io.recording import Source
from corrnet.io.trials.clock import ROUNDING, frame_times


class Windows(NamedTuple):
    """The samples of the response and of any baseline, and each sample's time."""

    parts: list[slice]
    times: np.ndarray | None
    applied: dict[str, Any]


def windows_of(arrays: dict[str, StoredArray], source: Source, count: int | None) -> Windows:
    """The windows among a trial's `count` samples; without a time axis, its one value."""
    path, options = source.path, source.options
    if count is None:
        if options.baseline or options.window:
            raise InputError(
                f"{path}: `window` and `baseline` need a time axis, and `axes` has none. Unset "
                "them."
            )
        return Windows([slice(0, 1)], None, {})
    unit = options.window_unit or options.unit or ("seconds" if options.times else None)
    if not options.window or unit not in ("seconds", "frames"):
        raise InputError(
            f"{path}: has {count} samples in each trial. Set `window` and `window_unit` to say "
            "which are the response."
        )
    seconds = _seconds(arrays, source, count)
    if unit == "seconds" and seconds is None:
        raise InputError(
            f"{path}: `window` is in seconds. Set `times`, or `rate` if the first sample is at 0."
        )
    times = np.arange(count, dtype=float) if seconds is None or unit == "frames" else seconds
    step, parts = np.ptp(times) / max(count - 1, 1) or 1, []
    for window in filter(None, (options.window, options.baseline)):
        start, stop = np.searchsorted(times, np.array(window) - ROUNDING * step).tolist()
        if (
            start == stop
            or window[0] <= times[0] - step
            or window[1] > times[-1] + step * (1 + ROUNDING)
        ):
            raise InputError(
                f"{path}: the window {window} is empty or outside its samples, {times[0]:g} to "
                f"{times[-1]:g}. Correct it."
            )
        parts.append(slice(start, stop))
    applied = options.model_dump(mode="json", include={"window", "baseline"}, exclude_none=True)
    if seconds is not None and count > 1:
        applied["rate"] = float((count - 1) / np.ptp(seconds))
    return Windows(parts, times, applied | {"window_unit": unit})


def _seconds(arrays: dict[str, StoredArray], source: Source, count: int) -> np.ndarray | None:
    path, rate = source.path, source.options.rate
    if not source.options.times:
        return np.arange(count) / rate if rate else None
    times = frame_times(arrays, source)
    if len(times) != count or not (np.diff(times) > 0).all():
        raise InputError(
            f"{path}: has {count} samples in each trial but {len(times)} times; expected one for "
            "each, rising."
        )
    stated = 1 / np.median(np.diff(times)) if count > 1 else rate
    if rate and stated and "rate" in source.typed and not np.isclose(rate, stated, rtol=0.05):
        raise InputError(
            f"{path}: its `times` run at {stated:g} Hz, and `rate` is {rate:g}. Unset `rate`, or "
            "correct them."
        )
    return times


def window_means(
    array: StoredArray, axes: tuple[str, ...], windows: list[slice]
) -> tuple[np.ndarray, np.ndarray]:
    """(window, day, neuron, stimulus and trial), and the mean of everything at each sample.

    A window's mean is that of the samples that are there, if at least half of them are.
    """
    full_axes = [*axes, *(name for name in ORDER if name not in axes)]
    order = [full_axes.index(name) for name in ORDER]
    sizes = dict.fromkeys(ORDER, 1) | dict(zip(axes, array.shape, strict=True))
    *shape, n_samples = sizes.values()
    slowest = ORDER.index(axes[-1 if array.reversed else 0])
    sums, missing = np.zeros((len(windows), *shape)), np.zeros((len(windows), *shape), np.int32)
    totals, counts = np.zeros(n_samples), np.zeros(n_samples)
    for start, block in array.blocks():
        block = block.reshape(block.shape + (1,) * (len(ORDER) - len(axes))).transpose(order)
        place = [slice(0, block.shape[axis]) for axis in range(len(ORDER))]
        place[slowest] = slice(start, start + block.shape[slowest])
        cells, samples = tuple(place[:-1]), place[-1]
        gaps = np.isnan(block)
        block = np.where(gaps, 0, block) if (has_gaps := gaps.any()) else block
        for index, window in enumerate(windows):
            part = slice(max(window.start - samples.start, 0), max(window.stop - samples.start, 0))
            sums[index][cells] += block[..., part].sum(axis=-1, dtype=float)
            if has_gaps:
                missing[index][cells] += gaps[..., part].sum(axis=-1)
        totals[samples] += block.sum((0, 1, 2, 3), dtype=float)
        counts[samples] += block[..., 0].size - (gaps.sum((0, 1, 2, 3)) if has_gaps else 0)
    for own, absent, window in zip(sums, missing, windows, strict=True):
        length = window.stop - window.start
        own /= np.where(2 * absent <= length, length - absent, np.nan)
    return sums.reshape(*sums.shape[:3], -1), totals / np.maximum(counts, 1)
