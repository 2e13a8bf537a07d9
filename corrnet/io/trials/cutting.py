"""A day's responses from its traces, by a table of trials, a table of frames, or both."""

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.labels import column_name, columns_named
from corrnet.io.options import OF_FRAMES
from corrnet.io.recording import Day, Source, Traces
from corrnet.io.trials.alignment import align
from corrnet.io.trials.clock import Clock, clocks_of
from corrnet.io.trials.frame_table import FrameTable, read_frame_table
from corrnet.io.trials.frame_trials import CONTINUOUS, stimulus_columns, trials_of
from corrnet.io.trials.table import STIMULUS_NAMES, Trials, one_of, read_trials

# A table of frames counts from its own day's first frame, even if a tool joined several days.
FIRST_FRAME = Trials(np.zeros(1), np.zeros(1), {}, [], {}, np.zeros(1), unit="frames")


def cut(traces: Traces, source: Source, *, with_onset: bool = False) -> Day:
    """One response for each ROI and trial."""
    options, intervals = source.options, traces.read_intervals
    if not options.frames:
        trials = read_trials(source, timed=True, intervals=intervals)
        return align(traces, trials, clocks_of(traces, trials, source), source, with_onset)
    covariates = {name: column_name(name) for name in options.covariates}
    table = _table(source, has_own_trials=bool(intervals))
    columns = [] if options.trials else stimulus_columns(table, options)
    if columns or not (options.trials or intervals):
        clocks = clocks_of(traces, FIRST_FRAME, source)
        frames = FrameTable(table, _shared(clocks), columns)
        columns = columns or columns_named(options.stimulus, table) or ["stimulus"]
        trials = trials_of(frames, columns)
        unused = ["onset"]
    else:
        trials = read_trials(source, timed=True, intervals=intervals, elsewhere=list(table))
        covariates = {
            name: own for name, own in covariates.items() if name not in trials.covariates
        }
        if not covariates:
            raise InputError(
                f"{table.attrs['path']}: would not be used, because the table of trials has every "
                "one of `covariates`. Name a column of this table there, or unset `frames`."
            )
        clocks = clocks_of(traces, trials, source)
        frames = FrameTable(table, _shared(clocks), [])
        trials = trials._replace(
            notes=trials.notes + frames.notes, applied=trials.applied | frames.applied
        )
        unused = sorted(OF_FRAMES)
    refuse(
        source.path,
        [
            f"`{name}` cannot be used when the trials come from "
            f"{'`frames`' if columns else 'a table of trials'}. Unset it."
            for name in unused
            if getattr(options, name)
        ],
    )
    by_frame = {
        name: frames.means(one_of(table, [column], "covariates"))
        for name, column in covariates.items()
    }
    day = align(traces, trials, clocks, source, with_onset, by_frame)
    day.applied |= {"covariates": list(options.covariates)} if covariates else {}
    return day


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
    known = {*(named if options.stimulus else STIMULUS_NAMES), *covariates * has_own_trials}

    def is_wanted(name: str) -> bool:
        return name in known or bool(not options.stimulus and CONTINUOUS.fullmatch(name))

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
