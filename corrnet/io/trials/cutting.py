"""A day's responses from its traces, by a table of trials, a table of frames, or both."""

from pathlib import Path

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.labels import column_name, columns_named
from corrnet.io.options import limit_loss
from corrnet.io.previews import around_onset
from corrnet.io.recording import GROUPING, Day, Note, Source, Traces
from corrnet.io.stored import StoredArray
from corrnet.io.trials.clock import Clock, clocks_of
from corrnet.io.trials.frame_table import FrameTable, Placement, read_frame_table
from corrnet.io.trials.frame_trials import Grouping, may_be_stimulus, stimulus_columns
from corrnet.io.trials.table import Trials, one_of, read_trials
from corrnet.settings import Reading


def cut(traces: Traces, source: Source, *, with_onset: bool = False) -> Day:
    """One response for each ROI and trial; `with_onset` adds what `corrnet check` draws."""
    options, intervals = source.options, traces.read_intervals
    table = _table(source, has_own_trials=bool(intervals)) if options.frames else pd.DataFrame()
    columns = stimulus_columns(table, options) if not options.trials else []
    series = {column_name(name): each for name, each in traces.series.items()}
    frames, preview = None, None
    if options.frames and (columns or not (options.trials or intervals)):
        _require_unset(["onset"], source, "trials that come from `frames`")
        clocks = clocks_of(traces, source)
        frames = FrameTable(table, _shared(clocks), columns)
        columns = columns or columns_named(options.stimulus, table) or ["stimulus"]
        grouping = Grouping(frames, columns)
        trials, preview = grouping.trials(), grouping.preview() if with_onset else None
    else:
        _require_unset(sorted(GROUPING), source, "a table of trials")
        trials = read_trials(source, timed=True, intervals=intervals, elsewhere=[*table, *series])
        clocks = clocks_of(traces, source, trials)
    wanted = {
        name: column_name(name) for name in options.covariates if name not in trials.covariates
    }
    if options.frames and not frames:
        if not any(column in table for column in wanted.values()):
            raise InputError(
                f"{table.attrs['path']}: would not be used, because the table of trials has every "
                "one of `covariates`. Name a column of this table there, or unset `frames`."
            )
        frames = FrameTable(table, _shared(clocks_of(traces, source)), [])
        trials = trials._replace(notes=trials.notes + frames.notes)
    by_frame = {}
    for name, column in wanted.items():
        if frames and (column in table or column not in series):
            values = frames.values(one_of(table, [column], "covariates"))
            by_frame[name] = frames.placement.means(values)
        else:
            times, values = series[column]
            order = np.argsort(times, kind="stable")[: np.isfinite(times).sum()]
            by_frame[name] = Placement.by_time(times[order], clocks[0]).means(values[order])
    if frames and "min_likelihood" not in frames.applied:
        _require_unset(["min_likelihood"], source, "a table with no `likelihood` of a position")
    day = _responses(traces, trials, clocks, source, by_frame, with_onset and not preview)
    day.onset = preview or day.onset
    day.applied |= frames.applied if frames else {}
    day.applied |= {"covariates": list(options.covariates)} if wanted else {}
    return day


def _responses(
    traces: Traces,
    trials: Trials,
    clocks: list[Clock],
    source: Source,
    by_frame: dict[str, np.ndarray],
    with_onset: bool,
) -> Day:
    """Each ROI's mean in each trial's window, less neuropil and baseline as the options ask.

    `by_frame` has covariates with a value for each of the clocks' frames, which are averaged alike.
    """
    from corrnet.io.trials.window_means import window_means  # the compiler is slow to import

    options = source.options
    spans = [options.window, *([options.baseline] if options.baseline else [])]
    # (plane, response or baseline, first frame or the one after the last, trial)
    windows = np.array([[clock.window(trials, span) for span in spans] for clock in clocks])
    kept, notes = _usable_trials(windows, clocks, traces, trials, source.path)
    windows, lines = windows[..., kept], trials.lines[kept]
    pieces = [_pieces(own, trials, kept, clocks[0]) for own in windows]
    has_neuropil = all(plane.neuropil is not None for plane in traces.planes)
    share = neuropil_share(has_neuropil, traces.neuropil_share, source)

    def means(attribute: str) -> np.ndarray:
        """(mean or whether frames were NaN, response or baseline, ROI, trial)."""
        planes = [
            window_means(getattr(plane, attribute), *own)
            for plane, own in zip(traces.planes, pieces, strict=True)
        ]
        return np.hstack(planes).reshape(2, -1, len(spans), len(kept)).swapaxes(1, 2)

    raw, gaps = means("values")
    neuropil = share * means("neuropil")[0] if share else None
    values, corrections = corrected(raw, neuropil, options, source.path, lines)
    notes += Note.listing(
        "trial",
        "kept, as the mean of the frames that are not NaN (lines of the table)",
        (gaps.any(axis=0) & np.isfinite(values)).any(axis=0),
        lines,
    )
    notes += _across_files(windows[0], traces, lines)
    notes += dict.fromkeys(note for clock in clocks for note in clock.notes)
    assert trials.start is not None
    numbers = trials.covariates | {"trial_time": trials.start}
    by_trial = {name: each[kept] for name, each in numbers.items()}
    for name, each in by_frame.items():
        first, stop, trial = pieces[0][:, pieces[0][2] < len(kept)]
        padded = np.pad(each, (clocks[0].first, 1), constant_values=np.nan)
        by_trial[name] = window_means(StoredArray.of(padded[None]), first, stop, trial)[0][0]
        notes += _without_covariate(name, np.isnan(by_trial[name]), lines, source)
    day = Day(source.day, values, trials.stimuli[kept], traces.rois, by_trial, frames=windows[0, 0])
    day.notes = traces.notes + trials.notes + corrections + notes
    day.applied = traces.applied | trials.applied | clocks[0].applied | {"dff": options.dff}
    day.applied |= {"neuropil": share, "window": options.window, "baseline": options.baseline}
    if options.window or options.baseline:
        day.applied["window_unit"] = options.window_unit or trials.unit
    day.simulated = "simulated" in traces.arrays and any(traces.arrays["simulated"].read().flat)
    if with_onset:
        onsets = [clock.onsets(trials)[kept] for clock in clocks]
        day.onset = around_onset(traces.planes, onsets, windows[0] - onsets[0])
    return day


def neuropil_share(has_neuropil: bool, default: float | None, source: Source) -> float:
    """How much neuropil to subtract; `default` is the file's own share, or None if unreadable."""
    given = source.options.neuropil
    if not has_neuropil:
        if given:
            raise InputError(
                f"{source.path}: `neuropil` is set, but these traces have none. Set "
                "`neuropil_variable`, or give this row a `neuropil` of 0 in the sheet."
            )
        return 0
    if (share := default if given is None else given) is None:
        raise InputError(
            f"{source.path}: its settings do not tell which share of the neuropil to subtract. Set "
            "`neuropil` to the one that it was run with; Suite2p's default is 0.7."
        )
    return float(share)


def corrected(
    raw: np.ndarray,
    neuropil: np.ndarray | None,
    options: Reading,
    path: Path,
    lines: np.ndarray | None = None,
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
    lost = np.isnan(responses).all(axis=0)
    notes += Note.listing("trial", "most of its window is NaN for every ROI", lost, lines)
    if options.dff:
        if not options.baseline:
            raise InputError(f"{path}: `dff` divides by each trial's baseline. Set `baseline`.")
        low = (values[1] <= 1e-6 * abs(raw[1])).any(axis=1) & ~dead
        notes += Note.listing("ROI", "a baseline at or under zero, so no dF/F", low)
        dead |= low
        responses[~dead] /= values[1][~dead]
    responses[dead] = np.nan
    return responses, notes


def _pieces(windows: np.ndarray, trials: Trials, kept: np.ndarray, clock: Clock) -> np.ndarray:
    """Each stretch's first frame, the one after its last, and the mean that it is part of."""
    whole = np.vstack([np.hstack(list(windows)), np.arange(len(windows) * len(kept))])
    if trials.pieces is None or clock.options.window:
        return whole
    place = np.full(len(trials.lines), -1)
    place[kept] = np.arange(len(kept))
    pieces = np.vstack([trials.pieces[:2] + clock.origin, place[trials.pieces[2]]])
    pieces = pieces[:, pieces[2].argsort(kind="stable")]
    return np.ascontiguousarray(np.hstack([pieces[:, pieces[2] >= 0], whole[:, len(kept) :]]))


def _without_covariate(
    name: str, is_missing: np.ndarray, lines: np.ndarray, source: Source
) -> list[Note]:
    if is_missing.mean() > 0.5:
        raise InputError(
            f"{source.options.frames or source.path}: has no `{name}` for {is_missing.sum()} of "
            f"{len(lines)} trials. Check that its frames or times are those of the recording."
        )
    reason = f"kept, but most of its frames have no `{name}` (lines of the table)"
    return Note.listing("trial", reason, is_missing, lines)


def _usable_trials(
    windows: np.ndarray, clocks: list[Clock], traces: Traces, trials: Trials, path: Path
) -> tuple[np.ndarray, list[Note]]:
    """The trials whose windows lie on valid frames in every plane, in order of time."""
    inside, invalid = np.ones(len(trials.lines), bool), np.zeros(len(trials.lines), bool)
    for clock, own in zip(clocks, windows, strict=True):
        first, stop = own[:, 0], own[:, 1]
        inside &= ((first >= clock.first) & (first < stop) & (stop <= clock.stop)).all(axis=0)
        for span in traces.invalid:
            begin, end = clock.frames(np.array(span), "seconds")
            invalid |= ((first < max(end, begin + 1)) & (stop > begin)).any(axis=0)
    clock = clocks[0]
    assert trials.start is not None and trials.unit
    what = f"trials have windows that are empty or outside its {clock.stop - clock.first} frames"
    why = f"{clock.compared(trials.start, trials.unit)} Check `window` and `baseline` too."
    limit_loss(~inside & ~invalid, clock.options, path, what, why)
    if not (usable := inside & ~invalid).any():
        where = "in its `invalid_times`" if invalid.any() else "outside the recording"
        raise InputError(f"{path}: every trial lies {where}. Leave this day out.")
    reasons = {
        "its window is empty or outside the recording": ~inside,
        "its window lies in the file's `invalid_times`": inside & invalid,
    }
    notes = [
        note
        for reason, chosen in reasons.items()
        for note in Note.listing("trial", f"{reason} (lines of the table)", chosen, trials.lines)
    ]
    return np.flatnonzero(usable)[trials.start[usable].argsort(kind="stable")], notes


def _across_files(windows: np.ndarray, traces: Traces, lines: np.ndarray) -> list[Note]:
    """Only the user knows whether the microscope paused between the files that a tool joined."""
    ends = np.union1d(np.cumsum(traces.files), np.cumsum(traces.parts))
    first, last = windows[:, 0].min(axis=0), windows[:, 1].max(axis=0) - 1
    return Note.listing(
        "trial",
        "kept, though its window and baseline span two of the movie files that were joined; "
        "shorten them if the recording paused between files (lines of the table)",
        np.searchsorted(ends, first, "right") != np.searchsorted(ends, last, "right"),
        lines,
    )


def _require_unset(names: list[str], source: Source, origin: str) -> None:
    given = source.options.model_dump(include=set(names), exclude_defaults=True)
    refuse(source.path, [f"`{name}` cannot be used with {origin}. Unset it." for name in given])


def _table(source: Source, *, has_own_trials: bool) -> pd.DataFrame:
    options = source.options
    covariates = [column_name(name) for name in options.covariates]
    if options.trials:
        if not covariates:
            raise InputError(
                f"{source.path}: beside `trials`, the table `frames` only gives covariates. Name "
                "its columns as `covariates`, or unset one of the two tables."
            )
        return read_frame_table(source, " or ".join(covariates), covariates.__contains__)
    named = [*map(column_name, (*options.stimulus, " ".join(options.stimulus)))]
    known = {*filter(None, named), *covariates * has_own_trials}

    def is_wanted(name: str) -> bool:
        return name in known or (not options.stimulus and may_be_stimulus(name))

    usual = "`stimulus`, `position` or `movie_frame` (or set `stimulus` to its name)"
    return read_frame_table(source, ", ".join(options.stimulus) or usual, is_wanted)


def _shared(clocks: list[Clock]) -> Clock:
    """The clock of the frames that all planes have; a last volume may lack some planes."""
    lengths = sorted({clock.stop - clock.first for clock in clocks})
    if lengths[-1] - lengths[0] > 1:
        raise InputError(
            f"{clocks[0].path}: its planes have {lengths} frames, so one table of frames cannot "
            "describe them all. Choose a plane with `variable`."
        )
    return min(clocks, key=lambda clock: clock.stop)
