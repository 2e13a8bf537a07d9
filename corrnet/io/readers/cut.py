"""Arrays that are already cut into trials, with or without a time axis."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from corrnet.errors import InputError, refuse
from corrnet.io.containers import arrays_in, full_name, holds_arrays, pick
from corrnet.io.labels import combined, labels
from corrnet.io.readers.arrays import (
    ARRAY_OPTIONS,
    ORDER,
    along_axis,
    beside,
    curation_files,
    days_in,
    neuropil_of,
    own_days,
    rois_of,
    says_simulated,
    single_day,
    with_axes,
)
from corrnet.io.recording import NEUROPIL_SHARE, SELECTING, Day, Format, Note, Source
from corrnet.io.stored import StoredArray
from corrnet.io.trials.clock import ROUNDING, frame_times
from corrnet.io.trials.table import read_trials
from corrnet.study import MAX_VALUES

OF_TRIALS = {"days", "trials", "stimulus", "covariates"}
OF_TIME = {
    "rate",
    "times",
    "times_column",
    "unit",
    "window",
    "baseline",
    "window_unit",
    "time_course",
    "dff",
}
Layer = tuple[float | None, int, slice | np.ndarray]  # a day, its place on the axis, its trials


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
                f"{path}: the window {window} is empty or outside its samples, {times[0]:.12g} "
                f"to {times[-1]:.12g}. Both count from the trial's onset: correct the window, or "
                "subtract the onset from `times`."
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


def _read(source: Source) -> Iterator[Day]:
    from corrnet.io.trials.cutting import corrected, neuropil_share  # slow to import

    path, options, axes = source.path, source.options, source.options.axes
    arrays = arrays_in(path)
    name = full_name(arrays, options.variable, path)
    array = with_axes(pick(arrays, name, path), source)
    sizes = dict(zip(axes, array.shape, strict=True))
    refuse(path, _problems(array, sizes, source))
    layers, notes = _layers(days_in(arrays, name), sizes, source)
    windows = windows_of(arrays, source, sizes.get("time"))
    stimuli, by_trial, trial_notes = _trials(arrays, name, source, sizes, windows)
    rois, roi_notes, applied = rois_of(arrays, name, sizes["neuron"], source)
    notes += trial_notes + roi_notes
    other = neuropil_of(arrays, array, source)
    share = neuropil_share(other is not None, NEUROPIL_SHARE, source)
    neuropil = share * window_means(other, axes, windows.parts)[0] if other and share else None
    given = ARRAY_OPTIONS | OF_TRIALS - {"trials"}
    applied |= options.model_dump(mode="json", include=given, exclude_defaults=True)
    applied |= windows.applied | {"variable": name, "dff": options.dff, "neuropil": share}
    means, course = window_means(array, axes, windows.parts)
    samples = None
    if options.time_course and "time" in sizes:
        each_sample = [slice(index, index + 1) for index in range(sizes["time"])]
        samples, _ = window_means(array, axes, each_sample)
    for day, index, trials in layers:
        own = None if neuropil is None else neuropil[:, index][..., trials]
        values, lost = corrected(means[:, index][..., trials], own, options, path)
        numbers = {key: each[index, trials] for key, each in by_trial.items()}
        result = Day(day, values, stimuli[index, trials], deepcopy(rois), numbers, notes + lost)
        result.simulated, result.applied, notes = says_simulated(arrays), dict(applied), []
        if (times := windows.times) is not None:
            frames = np.arange(len(times)) - int(np.searchsorted(times, -1e-9))
            spans = [(frames[0] + [part.start, part.stop]).tolist() for part in windows.parts]
            result.onset = {"frames": frames.tolist(), "mean": course.tolist(), "windows": spans}
            if samples is not None:
                result.course = times, np.moveaxis(samples[:, index][..., trials], 0, -1)
        yield result


def _problems(array: StoredArray, sizes: dict, source: Source) -> Iterator[str]:
    for axis, names in ("day", {"days"}), ("time", OF_TIME - {"window", "baseline"}):
        for name in sorted(names.intersection(source.typed)) if axis not in sizes else ():
            if getattr(source.options, name):
                yield f"`{name}` needs a {axis} axis, and `axes` has none. Unset it, or add one."
    if source.options.time_course and array.size > MAX_VALUES:
        yield f"`time_course` would keep {array.shape} values; the limit is {MAX_VALUES:,}."


def _layers(
    stated: np.ndarray | None, sizes: dict, source: Source
) -> tuple[list[Layer], list[Note]]:
    """The days that this row reads. A file may tell each trial's day in place of a day axis."""
    layers: list[Layer]
    if "day" in sizes:
        days, notes = along_axis(stated, sizes["day"], source)
        layers = [(day, index, slice(None)) for index, day in enumerate(days)]
    elif stated is not None and len(stated) == sizes.get("trial") and len(set(stated)) > 1:
        if not np.isfinite(stated).all():
            raise InputError(f"{source.path}: its array `day` has gaps; expected every trial's.")
        days, notes = np.unique(stated).tolist(), []
        of_trials = np.tile(stated, sizes.get("stimulus", 1))
        layers = [(day, 0, of_trials == day) for day in days]
    else:
        day, notes = single_day(stated, source)
        return [(day, 0, slice(None))], notes
    chosen, unread = own_days(days, source)
    return [layers[index] for index in chosen], notes + unread


def _trials(
    arrays: dict[str, StoredArray], variable: str, source: Source, sizes: dict, windows: Windows
) -> tuple[np.ndarray, dict[str, np.ndarray], list[Note]]:
    """Each trial's stimulus and covariates, (day, stimulus and trial)."""
    path, options = source.path, source.options
    axes = {name: size for name, size in sizes.items() if name not in ("neuron", "time")}
    if options.trials:
        trials = read_trials(source, timed=False)
        numbers = trials.covariates.items()
        covariates = {name: _by_trial(each, name, axes, source) for name, each in numbers}
        return _by_trial(trials.stimuli, "trials", axes, source), covariates, list(trials.notes)
    covariates = {}
    for name in options.covariates:
        array = pick(arrays, name, path, "covariates")
        if array.dtype.kind not in "fiub":
            raise InputError(f"{path}: the covariate `{name}` is not numbers. Unset it.")
        timed = {axis: size for axis, size in sizes.items() if axis != "neuron"}
        if "time" in timed and array.sizes == tuple(size for size in timed.values() if size != 1):
            sampled = StoredArray.of(array.read().reshape(*timed.values()))
            covariates[name] = window_means(sampled, tuple(timed), windows.parts[:1])[0][0, :, 0]
        else:
            covariates[name] = _by_trial(array.read(), name, axes, source)
    own = beside(arrays, variable, "stimulus")
    if own and "stimulus" in axes and arrays[own].size % axes["stimulus"]:
        own = None  # something else, such as the images that were shown
    names = options.stimulus or ((own,) if own else ())
    named = [pick(arrays, name, path, "stimulus").read() for name in names]
    return _stimuli(named, axes, source), covariates, []


def _stimuli(named: list[np.ndarray], axes: dict[str, int], source: Source) -> np.ndarray:
    """Each trial's label, from arrays that name the trials or else the stimulus axis."""
    if "stimulus" not in axes:
        if not named:
            raise InputError(
                f"{source.path}: nothing names each trial's stimulus. Set `stimulus` to an array, "
                "or give `trials`."
            )
        columns = [_by_trial(each, "stimulus", axes, source) for each in named]
        return combined(columns).reshape(columns[0].shape)
    count, columns = axes["stimulus"], []
    for each in named or [np.arange(count)]:
        is_padded = each.squeeze().ndim == 1 and not any(labels(each)[count:])
        outer = {name: size for name, size in axes.items() if name != "trial"}
        columns.append(
            _by_trial(each.ravel()[:count] if is_padded else each, "stimulus", outer, source)
        )
    names = combined(columns).reshape(columns[0].shape)
    for own in names:
        if len(set(own) - {""}) < np.count_nonzero(own):
            raise InputError(
                f"{source.path}: `stimulus` has {len(set(own))} different names for {count} "
                "stimuli. Give each its own, or list more arrays under `stimulus`."
            )
    return names.repeat(axes.get("trial", 1), axis=1)


def _by_trial(values: np.ndarray, name: str, axes: dict[str, int], source: Source) -> np.ndarray:
    """Values with these `axes`, or the same for every day, as (day, stimulus and trial)."""
    n_days, names = axes.get("day", 1), list(axes)
    one_day = tuple(size for axis, size in axes.items() if axis != "day" and size != 1)
    if "day" in axes and values.squeeze().shape == one_day:
        shape = [1 if axis == "day" else size for axis, size in axes.items()]
        values = values.reshape(shape).repeat(n_days, names.index("day"))
    if values.squeeze().shape != tuple(size for size in axes.values() if size != 1):
        raise InputError(
            f"{source.path}: `{name}` has the shape {values.shape}; expected {axes}, one for each "
            f"{'trial' if 'trial' in axes else 'stimulus'}."
        )
    order = np.argsort([ORDER.index(axis) for axis in axes])
    return values.reshape(*axes.values()).transpose(order).reshape(n_days, -1)


def _is_cut(source: Source) -> bool:
    return bool({"trial", "stimulus"} & set(source.options.axes)) and holds_arrays(source.path)


def _has_no_time(source: Source) -> bool:
    return "time" not in source.options.axes and _is_cut(source)


OPTIONS = SELECTING | ARRAY_OPTIONS | OF_TRIALS
MEANS = Format("an array with no time axis", _has_no_time, _read, OPTIONS, curation_files)
CUT = Format("an array cut into trials", _is_cut, _read, OPTIONS | OF_TIME, curation_files)
