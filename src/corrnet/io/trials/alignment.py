"""From continuous traces to one response a trial, reading a block at a time."""

import math
from pathlib import Path

import numpy as np

from corrnet.compiled import summing
from corrnet.errors import InputError
from corrnet.io.containers import Stored
from corrnet.io.recording import Day, Note, Source, Traces
from corrnet.io.trials.clock import Clock
from corrnet.io.trials.table import Trials
from corrnet.settings import Reading

ONSET_TRIALS, ONSET_STEPS = 100, 40


def align(traces: Traces, trials: Trials, source: Source, *, with_onset: bool = False) -> Day:
    """Each ROI's mean in each trial's window, less neuropil and baseline as the options ask."""
    path, options = source.path, source.options
    clock = Clock(traces, min(plane.shape[1] for plane in traces.planes), options, path)
    assert trials.start is not None and trials.unit
    windows = [clock.window(trials, options.window)]
    windows += [clock.window(trials, options.baseline)] if options.baseline else []
    inside = np.all([(a >= 0) & (a < b) & (b <= clock.n_frames) for a, b in windows], axis=0)
    if inside.sum() < len(inside) / 2:
        raise InputError(
            f"{path}: {(~inside).sum()} of {len(inside)} trials have windows that are empty or "
            f"outside its {clock.n_frames} frames. Check `unit`, `rate`, `window` and `axes`."
        )
    kept = np.flatnonzero(inside)[trials.start[inside].argsort(kind="stable")]
    edges = np.concatenate([window[:, kept] for window in windows], axis=1)

    def means(planes: list[Stored]) -> np.ndarray:
        values = np.vstack([window_means(plane, *edges) for plane in planes])
        return values.reshape(len(values), len(windows), len(kept)).swapaxes(0, 1)

    share = neuropil_share(traces.neuropil is not None, traces.neuropil_share, source)
    neuropil = share * means(traces.neuropil) if traces.neuropil and share else None
    values, notes = corrected(means(traces.planes), neuropil, options, path)
    notes += Note.listing(
        "trial",
        "its window is empty or outside the recording (lines of the table)",
        ~inside,
        trials.lines,
    )
    notes = traces.notes + clock.notes + notes
    numbers = trials.covariates | {"trial_time": trials.start}
    by_trial = {name: each[kept] for name, each in numbers.items()}
    day = Day(source.day, values, trials.stimuli[kept], traces.rois, by_trial, notes)
    if with_onset:
        onsets = clock.frames(trials.start, trials.unit)[kept]
        day.onset = _around_onset(
            traces, onsets, [window[:, kept] - onsets for window in windows], clock.n_frames
        )
    return day


def window_means(traces: Stored, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The means of (ROI, frame) traces over half-open windows, (ROI, window)."""
    shape = traces.shape[0], len(starts)
    sums = np.zeros(shape[::-1] if traces.reversed else shape)
    for first, block in traces.blocks():
        stored = block.T if traces.reversed else block
        stored = np.ascontiguousarray(stored, np.float32 if stored.dtype == np.float32 else float)
        if traces.reversed:
            _add_frames(stored, starts - first, stops - first, sums)
        else:
            _add_rois(stored, starts, stops, sums[first:])
    return (sums.T if traces.reversed else sums) / (stops - starts)


@summing
def _add_rois(block: np.ndarray, starts: np.ndarray, stops: np.ndarray, sums: np.ndarray) -> None:
    for roi in range(len(block)):
        for window in range(len(starts)):
            total = 0.0
            for frame in range(np.uint64(starts[window]), np.uint64(stops[window])):
                total += block[roi, frame]
            sums[roi, window] = total


@summing
def _add_frames(block: np.ndarray, starts: np.ndarray, stops: np.ndarray, sums: np.ndarray) -> None:
    for window in range(len(starts)):
        for frame in range(max(starts[window], 0), min(stops[window], len(block))):
            for roi in range(block.shape[1]):
                sums[window, roi] += block[frame, roi]


def neuropil_share(has_neuropil: bool, default: float, source: Source) -> float:
    """How much neuropil to subtract."""
    if source.options.neuropil and not has_neuropil:
        raise InputError(
            f"{source.path}: `neuropil` is set, but these traces have none. Set "
            "`neuropil_variable`, or unset it."
        )
    return default if source.options.neuropil is None else source.options.neuropil


def corrected(
    raw: np.ndarray, neuropil: np.ndarray | None, options: Reading, path: Path
) -> tuple[np.ndarray, list[Note]]:
    """Responses (ROI, trial), from the means of the response window and of any baseline."""
    dead = ~np.isfinite(raw).any(axis=(0, 2))
    values = raw
    if neuropil is not None:
        # Judged before subtraction, which would give a dead ROI the neuropil's activity.
        dead |= np.fmax.reduce(raw, axis=(0, 2)) == np.fmin.reduce(raw, axis=(0, 2))
        values = raw - neuropil
    responses = values[0] - values[1] if options.baseline else values[0].copy()
    notes = Note.listing("ROI", "dead: its own trace is constant or missing", dead)
    if options.dff:
        if not options.baseline:
            raise InputError(f"{path}: `dff` divides by each trial's baseline. Set `baseline`.")
        low = (values[1] <= 1e-6 * abs(raw[1])).any(axis=1) & ~dead
        notes += Note.listing("ROI", "a baseline at or under zero, so no dF/F", low)
        dead |= low
        responses[~dead] /= values[1][~dead]
    responses[dead] = np.nan
    return responses, notes


def _around_onset(
    traces: Traces, onsets: np.ndarray, windows: list[np.ndarray], n_frames: int
) -> dict[str, object]:
    spans = np.median(windows, axis=2)
    reach = max(np.ptp(np.r_[0, spans.ravel()]), 4)
    first, last = min(spans.min(), 0) - reach, max(spans.max(), 0) + reach
    steps = np.unique(np.linspace(first, last, ONSET_STEPS).round()).astype(int)
    frames = onsets[:: math.ceil(len(onsets) / ONSET_TRIALS), None] + steps
    inside = (frames >= 0) & (frames < n_frames)
    values = np.vstack(
        [window_means(plane, frames[inside], frames[inside] + 1) for plane in traces.planes]
    )
    population = np.full(frames.shape, np.nan)
    population[inside] = np.nan_to_num(values, posinf=0, neginf=0).mean(axis=0)
    means = np.nansum(population, axis=0) / np.where(inside.any(axis=0), inside.sum(axis=0), np.nan)
    return {"frames": steps.tolist(), "mean": means.tolist(), "windows": spans.tolist()}
