"""Trials from a table of frames. A trial is all frames of one stimulus in one repeat or lap."""

import re
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.labels import column_name, columns_named, combined, labels
from corrnet.io.recording import Note
from corrnet.io.tables import is_number
from corrnet.io.trials.frame_table import NO_ROW, FrameTable, frame_note
from corrnet.io.trials.table import STIMULUS_NAMES, Trials, one_of, select
from corrnet.settings import Reading

# Laps of a track and repeats of a movie, from the position or the movie's frame alone.


# As shares of the track's length:
END = 0.25  # a lap must come this near to an end
JUMP = 0.5  # a longer step is a return to the start
RETREAT = 0.1  # going back by less is jitter

DROPPED = 2  # frames in a row that a log may miss within a trial
SPEED_SECONDS = 0.25  # speed is the distance over this time, since tracking is noisy


class Laps(NamedTuple):
    """For each frame, its lap, and 1 or -1 as the lap runs up or down the track."""

    number: np.ndarray
    direction: np.ndarray


def runs(codes: np.ndarray) -> np.ndarray:
    """For each value, the number of its unbroken run of equal values.

    Examples
    --------
    >>> runs(np.array([5, 5, 2, 5])).tolist()
    [0, 0, 1, 2]
    """
    return np.cumsum(np.diff(codes, prepend=codes[:1]) != 0)


def bridged(codes: np.ndarray, is_unknown: np.ndarray) -> np.ndarray:
    """The codes carried over the frames that a log dropped, so that no trial counts as two."""
    gaps = np.flatnonzero(np.diff(is_unknown, prepend=False, append=False)).reshape(-1, 2)
    gaps = gaps[(gaps[:, 0] > 0) & (gaps[:, 1] < len(codes)) & (gaps[:, 1] - gaps[:, 0] <= DROPPED)]
    is_within = codes[gaps[:, 0] - 1] == codes[gaps[:, 1]]
    codes = codes.copy()
    # Gaps that often lie between two stimuli are the pauses between trials.
    for first, stop in gaps[is_within] if is_within.sum() > 0.6 * len(gaps) else ():
        codes[first:stop] = codes[stop]
    return codes


def numbered(codes: np.ndarray) -> np.ndarray:
    """Repeats from a table's own count, which may start again in each block."""
    run = runs(codes)
    lengths = np.bincount(run)[run]
    # A count that only flickers back, at the seam of a circular track, does not start again.
    restarts = (np.diff(codes, prepend=codes[:1]) < 0) & (lengths > np.median(lengths) / 4)
    return np.cumsum(restarts) * (codes.max() + 1) + codes


def infer_laps(position: np.ndarray, place: str) -> Laps:
    """The laps of finite positions; `place` names the column in messages.

    A track is run one way, with a jump back to its start, or else back and forth.
    """
    smooth = _without_glitches(position)
    length, steps = np.ptp(smooth) or np.ptp(position) or 1, np.diff(position, prepend=position[0])
    unclear = InputError(
        f"{place} neither runs one way and starts again, nor back and forth, so its laps or "
        "repeats are unclear. Add a column `lap` or `trial` that counts them."
    )
    if np.sum(abs(steps) > END * length) > np.count_nonzero(steps) / 4:
        if np.count_nonzero(steps) > len(steps) / 2:
            raise unclear
        return Laps(runs(position), np.ones(len(position), int))  # one value for each trial
    jumps = np.where(abs(steps) > JUMP * length, np.sign(steps), 0).astype(int)
    travelled = _without_glitches(position - length * np.cumsum(jumps))
    way = 1 if travelled[-1] >= travelled[0] else -1
    if np.max(np.maximum.accumulate(way * travelled) - way * travelled) < JUMP * length:
        return Laps(-way * np.cumsum(jumps), np.full(len(position), way))
    laps = _back_and_forth(smooth)
    if np.sum(abs(np.diff(smooth)) > (1 - END) * length) > max(laps.number[-1] / 10, 1):
        raise unclear
    return laps


def directions(position: np.ndarray, laps: np.ndarray) -> np.ndarray | None:
    """Each frame's direction from its lap's two ends, or None if the laps are round trips."""
    by_lap = pd.Series(_without_glitches(position)).groupby(laps)
    net = (by_lap.transform("last") - by_lap.transform("first")).to_numpy()
    reach = (by_lap.transform("max") - by_lap.transform("min")).to_numpy()
    return np.where(net < 0, -1, 1) if np.mean(abs(net) > reach / 2) > 0.5 else None


def retreats(position: np.ndarray, laps: Laps) -> np.ndarray:
    """The frames in which the animal has turned round, and runs against its lap's direction."""
    ahead = pd.Series(laps.direction * _without_glitches(position))
    lap = runs(laps.number)
    behind = ahead.groupby(lap).cummax() - ahead
    episodes = behind.groupby((behind == 0).cumsum())
    is_deep = episodes.transform("max") > RETREAT * np.ptp(laps.direction * ahead)
    return (is_deep & (behind > 0) & (behind.index <= episodes.transform("idxmax"))).to_numpy()


def speeds(position: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The speed at each of some finite positions, in their unit a second."""
    steps = np.diff(position, prepend=position[0])
    is_jump = abs(steps) > JUMP * np.ptp(position)
    travelled = np.cumsum(np.where(is_jump, np.roll(steps * ~is_jump, 1), steps))
    ends = np.clip(seconds + np.array([[-0.5], [0.5]]) * SPEED_SECONDS, seconds[0], seconds[-1])
    before, after = np.interp(ends, seconds, travelled)
    return abs(after - before) / np.maximum(ends[1] - ends[0], 1e-9)


def _without_glitches(position: np.ndarray) -> np.ndarray:
    """A running median, because trackers lose the animal for a frame or two."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(position, 2, "edge"), 5)
    return np.sort(windows)[:, 2]


def _back_and_forth(position: np.ndarray) -> Laps:
    """A lap ends at the furthest point of each visit to an end."""
    share = (position - position.min()) / (np.ptp(position) or 1)
    end = (share > 1 - END).astype(int) - (share < END)
    at_an_end = np.flatnonzero(end)
    arrivals = at_an_end[np.diff(end[at_an_end], prepend=0) != 0]
    turns = [
        first + np.argmax(end[first] * position[first:stop])
        for first, stop in pairwise([*arrivals, len(position)])
    ]
    number = np.searchsorted(turns, np.arange(len(position)))
    direction = end[arrivals[0]] * (1 - 2 * (number % 2))
    number[: turns[0] + 1] += turns[0] == 0  # a recording that begins at a turn
    direction[0] *= -1 if turns[0] == 0 else 1
    return Laps(number, direction)


CONTINUOUS = re.compile(r"(linear_|track_)?pos(ition)?(_(cm|mm|m|px|deg|rad|bin))?|movie_frame")
REPEAT = re.compile(r"(lap|trial|repeat|repetition)s?(_?(number|num|no|id|index|idx|count))?")
SPEED = re.compile(r"((run|running|wheel)_)?(speed|velocity)(_[cm]?m_?(per_)?s(ec)?)?")
DIRECTION = re.compile(r"(\w+_)?dir(ection)?")
MOST_VALUES = 100  # a position with more has not been binned


def stimulus_columns(table: pd.DataFrame, options: Reading) -> list[str]:
    """The columns that make the stimulus; none if the table only has covariates."""
    if options.stimulus:
        named = columns_named(options.stimulus, table)
        return named if any(name in table for name in named) else []
    named = [name for name in STIMULUS_NAMES if name in table]
    named = named[:1] if "stimulus" in named else named
    named = [one_of(table, named, "stimulus")] if named else []
    continuous = list(filter(CONTINUOUS.fullmatch, table))
    if continuous and (options.stimulus_bins or not named or continuous == ["movie_frame"]):
        named.append(one_of(table, continuous, "stimulus"))
    return named


def trials_of(frames: FrameTable, columns: list[str]) -> Trials:
    """The trials that these stimulus columns describe, with the frames of each as its `pieces`."""
    cutter = _Cutter(frames, [one_of(frames.table, [name], "stimulus") for name in columns])
    return cutter.trials()


class _Cutter:
    """Narrows a recording's frames down to those in use, and notes why each other one is not."""

    def __init__(self, frames: FrameTable, columns: list[str]) -> None:
        self.frames, self.table, self.options = frames, frames.table, frames.clock.options
        self.used, self.notes = frames.rows != NO_ROW, list(frames.notes)
        self.applied: dict[str, Any] = frames.applied | {"stimulus": columns, "unit": "frames"}
        self.continuous, self.position = self._continuous(columns), np.zeros(0)
        self.parts: dict[str, tuple[np.ndarray, np.ndarray]] = {}  # as `FrameTable.labels` gives
        if self.options.by_direction and "direction" in self.table:
            columns = list(dict.fromkeys(["direction", *columns]))
        for name in columns:
            self.parts[name] = (
                self._binned(name) if name == self.continuous else frames.labels(name)
            )

    def trials(self) -> Trials:
        """Group the frames."""
        codes = [codes for codes, _ in self.parts.values()]
        if self.continuous:
            self._drop(f"it has no `{self.continuous}`", np.isnan(self.position))
            self._drop("it lies outside the bins", self.parts[self.continuous][0] < 0)
        self._drop("it has no stimulus", np.max(codes, axis=0) < 0)
        repeat = self._repeats()
        self._drop_still()
        at = np.flatnonzero(self.used)
        stimulus = _combinations([codes[at] for codes, _ in self.parts.values()])
        trial = _combinations([stimulus, repeat[at]])
        first = at[np.unique(trial, return_index=True)[1]]
        last = np.zeros_like(first)
        np.maximum.at(last, trial, at)
        stimuli = combined([np.append(names, "")[own[first]] for own, names in self.parts.values()])
        lines = self.table.index.to_numpy()[self.frames.rows[first]]
        selection = select(stimuli, self.options, self.frames.path, lines)
        kept = selection.kept
        if self.continuous:
            self._note_unvisited(first, repeat)
        elif "repeat_column" not in self.applied:
            self._refuse_merged(stimuli[kept], first[kept], last[kept] + 1, lines[kept])
        begins = np.flatnonzero(np.diff(trial, prepend=-1) | (np.diff(at, prepend=-2) - 1))
        pieces = np.array([at[begins], at[np.r_[begins[1:], len(at)] - 1] + 1, trial[begins]])
        pieces = pieces[:, kept[pieces[2]]]
        pieces[2] = (np.cumsum(kept) - 1)[pieces[2]]
        shift = self.frames.clock.first - self.frames.clock.origin
        pieces[:2] += shift
        notes, applied = self.notes + selection.notes, self.applied | selection.applied
        start, stop = first[kept] + float(shift), last[kept] + 1.0 + shift
        return Trials(lines[kept], stimuli[kept], {}, notes, applied, start, stop, "frames", pieces)

    def _drop(self, reason: str, chosen: np.ndarray) -> None:
        self.notes += frame_note(reason, chosen & self.used)
        self.used = self.used & ~chosen
        if not self.used.any():
            raise InputError(
                f"{self.frames.path}: no frame is left after leaving out each where {reason}. "
                "Check the table, its units, and the options for `frames`."
            )

    def _continuous(self, columns: list[str]) -> str | None:
        named = list(filter(CONTINUOUS.fullmatch, columns))
        if self.options.stimulus_bins:
            return max(named or columns, key=lambda name: self.table[name].nunique())
        for option in "stimulus_range", "by_direction":
            if getattr(self.options, option) and (option == "stimulus_range" or not named):
                raise InputError(f"{self.frames.path}: `{option}` needs `stimulus_bins`. Set it.")
        for name in set(columns) - set(named):
            if (
                sum("." in label for label in self.frames.labels(name)[1] if is_number(label))
                > MOST_VALUES
            ):
                return name  # which is then refused for want of bins
        try:
            return named[0] if named and np.isfinite(self.frames.numbers(named[0])).any() else None
        except InputError:  # names of places, such as `left arm`
            return None

    def _binned(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's bin, and the bins' names. Whole numbers can be their own bins."""
        values = self.position = self.frames.numbers(column)
        bins, span = self.options.stimulus_bins, self.options.stimulus_range
        found = f"{self.frames.path}: `{column}` runs from {np.fmin.reduce(values):g} to "
        found += f"{np.fmax.reduce(values):g}"
        if not bins:
            codes, distinct = pd.factorize(values, sort=True)
            if (distinct % 1).any() or (len(distinct) > MOST_VALUES and column != "movie_frame"):
                raise InputError(
                    f"{found}, with {len(distinct)} values. Set `stimulus_bins` to a number of "
                    "bins, and `stimulus_range` to the two ends."
                )
            return codes, labels(distinct)
        if (len(bins) == 1) != bool(span):
            raise InputError(
                f"{found}. Bins must be the same on every day, so give either their number as "
                "`stimulus_bins` and the two ends as `stimulus_range`, or only their edges."
            )
        edges = np.linspace(*span, int(bins[0]) + 1) if span else np.array(bins)
        slack = 1e-9 * np.ptp(edges)  # 0.3 lies on the edge 3 * 0.1
        inside = (values >= edges[0] - slack) & (values <= edges[-1] + slack)
        taken = np.unique(values[np.isfinite(values)])
        if np.sum((taken >= edges[0]) & (taken <= edges[-1])) < len(taken) / 5 or (
            len(taken) > MOST_VALUES and np.ptp(taken) < np.ptp(edges) / 5
        ):
            raise InputError(
                f"{found}, and the bins from {edges[0]:g} to {edges[-1]:g}. Give both in one unit."
            )
        self.applied["stimulus_bins"] = edges.tolist()
        codes = np.where(inside, np.searchsorted(edges[1:-1], values + slack, "right"), -1)
        # Far outside, a value such as -999 stands for none, and would look like speed.
        self.position = np.where(abs(values - edges.mean()) > 2.5 * np.ptp(edges), np.nan, values)
        return codes, np.arange(1, len(edges)).astype(str)

    def _repeats(self) -> np.ndarray:
        """Each frame's repeat. With `by_direction`, its direction joins the stimulus."""
        repeat, given = np.zeros(len(self.used), int), self._given_repeats()
        if not self.continuous:
            stimulus = _combinations([self.used, *(codes for codes, _ in self.parts.values())])
            repeat = runs(bridged(stimulus, self.frames.rows == NO_ROW))
            repeat[self.used] = repeat[self.used] if given is None else runs(given)
            return repeat
        at = np.flatnonzero(self.used)
        needs_direction = self.options.by_direction and "direction" not in self.parts
        self.applied["by_direction"] = self.options.by_direction
        way = None
        if given is not None:
            repeat[at] = numbered(given)
            way = directions(self.position[at], repeat[at]) if needs_direction else np.ones(len(at))
        laps = self._inferred(at) if way is None else Laps(repeat[at], way)
        repeat[at] = laps.number
        if needs_direction:
            codes, is_back = np.zeros(len(repeat), int), np.zeros(len(repeat), bool)
            codes[at], is_back[at] = laps.direction > 0, retreats(self.position[at], laps)
            self.parts = {"direction": (codes, np.array(["down", "up"]))} | self.parts
            self._drop("the animal runs against the direction of its lap", is_back)
        return repeat

    def _given_repeats(self) -> np.ndarray | None:
        """The table's own count, for the frames that stay in use."""
        named = [name for name in self.table if REPEAT.fullmatch(name) and name not in self.parts]
        if self.options.repeat_column:
            named = [column_name(self.options.repeat_column)]
        if not named:
            return None
        column = self.applied["repeat_column"] = one_of(self.table, named, "repeat_column")
        codes, names = self.frames.labels(column)
        # A count often rests at 0 or -1 between laps, which shows in its coming back so often.
        n_runs = np.bincount(codes[np.diff(codes, prepend=-2) != 0] + 1, minlength=len(names) + 1)[
            1:
        ]
        is_pause = np.isin(names, ["0", "-1"]) & (n_runs > 2 * np.median(n_runs))
        self._drop(f"its `{column}` marks a pause", np.isin(codes, np.flatnonzero(is_pause)))
        self._drop(f"it has no `{column}`", codes < 0)
        return pd.factorize(codes[self.used])[0]

    def _inferred(self, at: np.ndarray) -> Laps:
        """Each movie or track has its own length, and so its own repeats."""
        others = [
            codes[at]
            for name, (codes, _) in self.parts.items()
            if name != self.continuous and not DIRECTION.fullmatch(name)
        ]
        kind, laps = _combinations([0 * at, *others]), np.zeros((2, len(at)), int)
        place = f"{self.frames.path}: `{self.continuous}`"
        for own in pd.Series(kind).groupby(kind).indices.values():
            laps[:, own] = infer_laps(self.position[at[own]], place)
        return Laps(_combinations([kind, laps[0]]), laps[1])

    def _drop_still(self) -> None:
        if not (least := self.options.min_speed):
            return
        clock, named = self.frames.clock, list(filter(SPEED.fullmatch, self.table))
        if self.options.window or len(named) > 1 or not (named or self.continuous):
            raise InputError(
                f"{self.frames.path}: `min_speed` needs one column `speed`, or a position, and no "
                f"`window`; the columns are {list(self.table)}. Rename one, or unset an option."
            )
        if named:
            speed = abs(self.frames.means(named[0]))
            self._drop(f"it has no `{named[0]}`", np.isnan(speed))
        else:
            at, speed = np.flatnonzero(np.isfinite(self.position)), np.zeros(len(self.used))
            speed[at] = speeds(self.position[at], clock.seconds(at + clock.first - clock.origin))
        self.applied |= {"min_speed": least, "speed_from": (named or [self.continuous])[0]}
        self._drop(f"the speed is under `min_speed`, {least:g}", speed < least)

    def _note_unvisited(self, first: np.ndarray, repeat: np.ndarray) -> None:
        """The bins that a lap lacks, among those that other laps of its kind have."""
        parts = {name: codes[first] for name, (codes, _) in self.parts.items()}
        bins = pd.Series(parts.pop(self.continuous or ""))
        kind = _combinations([0 * first, *parts.values()])
        lap = _combinations([kind, repeat[first]])
        starts = np.unique(lap, return_index=True)[1]
        expected = bins.groupby(kind).transform("nunique").to_numpy()[starts]
        if (lacking := expected - np.bincount(lap)).any():
            ids = "; ".join(map(str, first[starts][lacking > 0]))
            reason = "a bin has no frame in a lap or repeat (the first frames of those laps)"
            self.notes.append(Note("trial", reason, int(lacking.sum()), int(expected.sum()), ids))

    def _refuse_merged(
        self, stimuli: np.ndarray, start: np.ndarray, stop: np.ndarray, lines: np.ndarray
    ) -> None:
        """With no blank between trials, a stimulus that comes twice in a row looks like one."""
        lengths = pd.Series(stop - start)
        usual = lengths.groupby(stimuli).transform("quantile", 0.25, "lower").to_numpy()
        times = np.round(lengths.to_numpy() / usual)
        is_regular = abs(lengths.to_numpy() - times * usual) <= times * (usual >= 8)
        is_double = is_regular & (times > 1) & (usual > 2) & np.isin(start, stop)
        if not self.options.min_speed and is_regular.mean() > 0.9 and is_double[:-1].any():
            at = is_double.argmax()
            raise InputError(
                f"{self.frames.path}, line {lines[at]}: {str(stimuli[at])!r} lasts {lengths[at]} "
                f"frames, and usually {usual[at]:g}, so this could be several trials in a row. Add "
                "a column `trial` that counts them. If it is a blank, list it in `exclude_stimuli`."
            )


def _combinations(columns: list[np.ndarray]) -> np.ndarray:
    """A number for each combination of whole numbers, in the order of their first appearance."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        own, distinct = pd.factorize(column)
        codes = pd.factorize(codes * len(distinct) + own)[0]
    return codes
