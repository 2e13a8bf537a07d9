"""Arrays that are already cut into trials, with or without a time axis."""

from collections.abc import Iterator

import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers import Stored, arrays_in, holds_arrays, pick
from corrnet.io.labels import labels
from corrnet.io.readers.arrays import ORDER, with_axes
from corrnet.io.readers.format import SELECTING, Format
from corrnet.io.recording import NEUROPIL_SHARE, Day, Rois, Source
from corrnet.io.trials.alignment import corrected, neuropil_share
from corrnet.io.trials.clock import ROUNDING, frame_times
from corrnet.io.trials.table import read_trials


def read_cut(source: Source) -> Iterator[Day]:
    """Each day of an array with a trial axis."""
    path, options = source.path, source.options
    arrays = arrays_in(path)
    array = with_axes(pick(arrays, options.variable, path), source)
    sizes = dict(zip(options.axes, array.shape, strict=True))
    days = _days(arrays, source, sizes.get("day"))
    windows, times = _windows(arrays, source, sizes.get("time"))
    means, course = _window_means(array, options.axes, windows)
    neuropil = None
    share = neuropil_share(bool(options.neuropil_variable), NEUROPIL_SHARE, source)
    if options.neuropil_variable and share:
        other = pick(arrays, options.neuropil_variable, path, "neuropil_variable")
        neuropil = share * _window_means(with_axes(other, source), options.axes, windows)[0]
    samples = None
    if options.time_course and times is not None:
        each_sample = [slice(index, index + 1) for index in range(len(times))]
        samples, _ = _window_means(array, options.axes, each_sample)
    stimuli, by_trial = _trials(arrays, source, sizes, windows[0])
    for index, day in enumerate(days):
        values, notes = corrected(
            means[:, index], None if neuropil is None else neuropil[:, index], options, path
        )
        own = {name: each[index] for name, each in by_trial.items()}
        result = Day(day, values, stimuli[index], Rois({0: len(values)}), own, notes)
        if times is not None:
            frames = np.arange(len(times)) - int(np.searchsorted(times, -1e-9))
            spans = [(frames[0] + [part.start, part.stop]).tolist() for part in windows]
            result.onset = {"frames": frames.tolist(), "mean": course.tolist(), "windows": spans}
            if samples is not None:
                result.course = times, np.moveaxis(samples[:, index], 0, -1)
        yield result


def _days(arrays: dict[str, Stored], source: Source, count: int | None) -> list[float | None]:
    if count is None:
        return [source.day]
    days = list(source.options.days) or (
        arrays["day"].read().ravel().tolist() if "day" in arrays else []
    )
    if len(days) != count:
        raise InputError(
            f"{source.path}: its day axis has {count} entries and `days` {len(days)}. Set `days`, "
            "or correct `axes`."
        )
    return list(days)


def _windows(
    arrays: dict[str, Stored], source: Source, count: int | None
) -> tuple[list[slice], np.ndarray | None]:
    """The samples of the response and any baseline, and each sample's time."""
    path, options = source.path, source.options
    if count is None:
        if options.baseline or options.window:
            raise InputError(
                f"{path}: `window` and `baseline` need a time axis, and `axes` has none. Unset "
                "them."
            )
        return [slice(None)], None
    unit = options.window_unit or options.unit or ("seconds" if options.times else None)
    if not options.window or not unit:
        raise InputError(
            f"{path}: has {count} samples in each trial. Set `window` and `window_unit` to say "
            "which are the response."
        )
    if unit == "frames":
        times = np.arange(count, dtype=float)
    elif options.times:
        times = frame_times(arrays, source)
    elif options.rate:
        times = np.arange(count) / options.rate
    else:
        raise InputError(
            f"{path}: `window` is in seconds. Set `times`, or `rate` if the first sample is at 0."
        )
    if len(times) != count or not (np.diff(times) > 0).all():
        raise InputError(
            f"{path}: has {count} samples in each trial but {len(times)} times; expected one for "
            "each, rising."
        )
    step, windows = np.ptp(times) / max(count - 1, 1) or 1, []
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
        windows.append(slice(start, stop))
    return windows, times


def _window_means(
    array: Stored, axes: tuple[str, ...], windows: list[slice]
) -> tuple[np.ndarray, np.ndarray]:
    """(window, day, neuron, stimulus and trial), and the mean of everything at each sample."""
    full_axes = [*axes, *(name for name in ORDER if name not in axes)]
    order = [full_axes.index(name) for name in ORDER]
    slowest = axes[-1 if array.reversed else 0]
    means, totals, counts = [], 0.0, 0
    for _, block in [(0, array.read())] if slowest == "time" else array.blocks():
        block = block.reshape(block.shape + (1,) * (len(ORDER) - len(axes))).transpose(order)
        means.append([block[..., part].mean(axis=-1, dtype=float) for part in windows])
        if "time" in axes:
            totals = totals + np.nansum(block, (0, 1, 2, 3))
            counts = counts + np.isfinite(block).sum((0, 1, 2, 3))
    # If time is slowest there is one block, and any axis will do.
    joined = np.concatenate(means, axis=1 if slowest == "time" else 1 + ORDER.index(slowest))
    return joined.reshape(*joined.shape[:3], -1), np.divide(totals, np.maximum(counts, 1))


def _trials(
    arrays: dict[str, Stored], source: Source, sizes: dict, window: slice
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each trial's stimulus and covariates, (day, stimulus and trial)."""
    path, options = source.path, source.options
    axes = [name for name in options.axes if name not in ("neuron", "time")]
    shape, n_days = [sizes[name] for name in axes], sizes.get("day", 1)

    def by_trial(values: np.ndarray, name: str) -> np.ndarray:
        one_day = tuple(sizes[each] for each in axes if each != "day")
        if "day" in axes and values.squeeze().shape == one_day:
            values = np.stack([values.squeeze()] * n_days, axes.index("day"))
        if values.squeeze().shape != tuple(size for size in shape if size != 1):
            raise InputError(
                f"{path}: `{name}` has the shape {values.shape}; expected "
                f"{dict(zip(axes, shape, strict=True))}, one for each trial."
            )
        order = np.argsort([ORDER.index(each) for each in axes])
        return values.reshape(shape).transpose(order).reshape(n_days, -1)

    if options.trials:
        trials = read_trials(source, timed=False)
        stimuli = by_trial(trials.stimuli, "trials")
        return stimuli, {name: by_trial(each, name) for name, each in trials.covariates.items()}
    covariates = {}
    for name in options.covariates:
        values = pick(arrays, name, path, "covariates").read().squeeze()
        if values.ndim > len(axes) and "time" in sizes:  # sampled like the responses
            axis = [each for each in options.axes if each != "neuron"].index("time")
            values = np.moveaxis(values, axis, 0)[window].mean(axis=0)
        covariates[name] = by_trial(values, name)
    named = pick(arrays, options.stimulus, path, "stimulus").read() if options.stimulus else None
    if "stimulus" not in axes:
        if named is None:
            raise InputError(
                f"{path}: nothing names each trial's stimulus. Set `stimulus` to an array, or "
                "give `trials`."
            )
        return by_trial(labels(named).reshape(named.shape), "stimulus"), covariates
    names = labels(np.arange(sizes["stimulus"]) if named is None else named)
    if not len(set(names)) == len(names) == sizes["stimulus"]:
        raise InputError(
            f"{path}: `stimulus` has {len(set(names))} different names for {sizes['stimulus']} "
            "stimuli."
        )
    return np.tile(names.repeat(sizes.get("trial", 1)), (n_days, 1)), covariates


def _recognises(source: Source) -> bool:
    return bool({"trial", "stimulus"} & set(source.options.axes)) and holds_arrays(source.path)


OPTIONS = SELECTING | {
    *("variable", "axes", "days", "trials", "stimulus", "covariates", "positions", "id_column"),
    *("rate", "times", "unit", "window", "baseline", "window_unit", "time_course", "dff"),
    *("neuropil", "neuropil_variable"),
}
CUT = Format("arrays cut into trials", _recognises, read_cut, OPTIONS)
