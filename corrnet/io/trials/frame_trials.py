"""Trials from a table of frames. A trial is all frames of one stimulus in one repeat or lap."""

import re
from typing import Any

import numpy as np
import pandas as pd

from corrnet.errors import InputError
from corrnet.io.labels import columns_named, combined, labels
from corrnet.io.options import ask, column_for, limit_loss
from corrnet.io.previews import along_track
from corrnet.io.recording import Note
from corrnet.io.tables.values import is_number, numbers
from corrnet.io.trials import laps
from corrnet.io.trials.frame_table import NO_ROW, FrameTable, frame_note
from corrnet.io.trials.table import LIKE_STIMULUS, Trials, one_of, select
from corrnet.settings import Reading

# The names that are read. A unit after one is only its form, as in `Position (cm)`.
CONTINUOUS = re.compile(r"position(_(cm|mm|m|px|deg|rad))?|movie_frame")
SPEED = re.compile(r"(speed|velocity)(_[cm]?m_?(per_)?s(ec)?)?")
REPEATS = ("trial", "lap", "repeat")
# Names that may cause a refusal, and are never read unasked.
LIKE_CONTINUOUS = re.compile(
    r"(linear_|track_)?pos(ition)?(_(cm|mm|m|px|deg|rad|bin))?|movie_frame"
)
LIKE_SPEED = re.compile(r".*(speed|velocity).*")
LIKE_REPEAT = re.compile(r"(lap|trial|repeat|repetition)s?(_?(number|num|no|id|index|idx|count))?")
LIKE_DIRECTION = re.compile(r"(\w+_)?dir(ection)?")

MOST_VALUES = 100  # a position with more has not been binned
MOST_DIRECTIONS = 4  # a column with more labels holds angles or speeds
DROPPED = 2  # so few frames with no row could lie within a trial


def may_be_stimulus(name: str) -> bool:
    """Whether a column is the stimulus by its name, or would be suggested as that."""
    return bool(
        name == "stimulus" or LIKE_STIMULUS.fullmatch(name) or LIKE_CONTINUOUS.fullmatch(name)
    )


def stimulus_columns(table: pd.DataFrame, options: Reading) -> list[str]:
    """The columns that make the stimulus; none if the table only has covariates."""
    if options.stimulus:
        named = columns_named(options.stimulus, table)
        return named if any(name in table for name in named) else []
    named = ["stimulus"] if "stimulus" in table else list(filter(LIKE_STIMULUS.fullmatch, table))
    continuous = list(filter(LIKE_CONTINUOUS.fullmatch, table))
    if named and not options.stimulus_bins and continuous != ["movie_frame"]:
        continuous = []
    found = named + continuous
    if len(continuous) <= 1 and all(
        name == "stimulus" or CONTINUOUS.fullmatch(name) for name in found
    ):
        return found
    answers = {f"it is `{name}`": f"`stimulus: {name}`" for name in continuous or named}
    if named and continuous:
        answers["each track or movie has its own bins"] = (
            f"`stimulus: [{named[0]}, {continuous[0]}]`"
        )
    raise ask(table, "which column holds the stimulus?", answers)


class Grouping:
    """Narrows a recording's frames down to those in use, and notes why each other one is not."""

    def __init__(self, frames: FrameTable, columns: list[str]) -> None:
        columns = [one_of(frames.table, [name], "stimulus") for name in columns]
        self.frames, self.table, self.options = frames, frames.table, frames.options
        self.used, self.notes = frames.rows != NO_ROW, list(frames.notes)
        self.applied: dict[str, Any] = {"stimulus": columns, "unit": "frames"}
        self.continuous = self._continuous(columns)
        self.direction = self._direction(columns)
        self.position = self.edges = np.zeros(0)
        if self.options.by_direction and self.direction:
            columns = list(dict.fromkeys([self.direction, *columns]))
        self.parts = {  # for each column, as `FrameTable.labels` gives it
            name: self._binned(name) if name == self.continuous else frames.labels(name)
            for name in columns
        }
        self.is_stray, self.is_back = np.zeros((2, len(self.used)), bool)
        self._drop_unknown()
        self.repeat = self._repeats()
        self._drop_still()
        self._drop_contrary()

    def trials(self) -> Trials:
        """The trials, with the frames of each as its `pieces`."""
        repeat = self.repeat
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
        notes, applied = self.notes + selection.notes, self.applied | selection.applied
        start, stop = first[kept] + 0.0, last[kept] + 1.0
        return Trials(lines[kept], stimuli[kept], {}, notes, applied, start, stop, "frames", pieces)

    def preview(self) -> dict[str, object] | None:
        """What `corrnet check` draws of a track or movie; None for named stimuli."""
        if not self.continuous:
            return None
        clock, frames = self.frames.clock, np.arange(len(self.used))
        times = clock.seconds(frames + clock.first) if clock.rate else frames
        speed = self._speed(self.applied.get("speed_column"), times)
        lap, bins = np.where(self.used, self.repeat, -1), self.parts[self.continuous][0]
        about = {"column": self.continuous, "unit": "s" if clock.rate else "frames"}
        return about | along_track(times - times[0], self.position, lap, speed, bins, self.edges)

    def _drop(self, reason: str, chosen: np.ndarray) -> None:
        self.notes += frame_note(reason, chosen & self.used)
        self.used = self.used & ~chosen
        if not self.used.any():
            raise InputError(
                f"{self.frames.path}: no frame is left after leaving out each where {reason}. "
                "Check the table, its units, and the options for `frames`."
            )

    def _drop_unknown(self) -> None:
        if self.continuous:
            self._drop(f"it has no `{self.continuous}`", np.isnan(self.position))
            self._drop("it lies outside the bins", self.parts[self.continuous][0] < 0)
            self.is_stray = laps.strays(self.position) & self.used
            self._drop("its position is far from both of its neighbours'", self.is_stray)
            self.position[self.is_stray] = np.nan
        self._drop("it has no stimulus", np.max([own for own, _ in self.parts.values()], 0) < 0)
        if self.options.by_direction and self.direction:
            self._drop(f"it has no `{self.direction}`", self.parts[self.direction][0] < 0)

    def _drop_contrary(self) -> None:
        is_lost = self.is_stray | (self.is_back & self.used)
        why = f"Check whether the tracker lost the animal, or `{self.continuous}` is another axis."
        if column := self.applied.get("repeat_column"):
            why += f" If `{column}` does not count laps, add `repeat_column: none`."
        what = "frames leap along the track, or run against the direction of their lap"
        limit_loss(is_lost, self.options, self.frames.path, what, why)
        self._drop("the animal runs against the direction of its lap", self.is_back)

    def _direction(self, columns: list[str]) -> str | None:
        """The table's own column of running directions, if it is used."""
        options = self.options
        if not (options.by_direction or (self.continuous and len(columns) > 1)):
            if options.direction_column:
                raise InputError(f"{self.frames.path}: `direction_column` needs `by_direction`.")
            return None
        usual = ["direction"] * ("direction" in self.table)
        alike = [name for name in columns if LIKE_DIRECTION.fullmatch(name) and name not in usual]
        alike = [name for name in alike if name != self.continuous]
        column = column_for(self.table, options, "direction_column", usual, alike)
        if column and options.by_direction:
            if (count := np.sum(self.frames.labels(column)[1] != "")) > MOST_DIRECTIONS:
                raise InputError(
                    f"{self.frames.path}: `{column}` has {count} values; expected a few labels, "
                    "such as left and right. To find the direction from the position, add "
                    "`direction_column: none` under `reading`."
                )
            self.applied["direction_column"] = column
        return column

    def _continuous(self, columns: list[str]) -> str | None:
        """The column that is binned, or whose whole numbers are bins already."""
        if self.options.stimulus_bins:
            named = list(filter(CONTINUOUS.fullmatch, columns)) or columns
            finest = max(named, key=lambda name: self.table[name].nunique())
            if finest != named[-1]:
                line = ", ".join(sorted(columns, key=lambda name: name == finest))
                question = f"`{named[-1]}` comes last, so would be binned. Is `{finest}` meant?"
                raise ask(self.table, question, {"it is": f"`stimulus: [{line}]`"})
            return finest
        named = list(filter(LIKE_CONTINUOUS.fullmatch, columns))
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
            return named[0] if named and np.isfinite(numbers(self.table, named[0])).any() else None
        except InputError:  # names of places, such as `left arm`
            return None

    def _binned(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's bin, and the bins' names. Whole numbers can be their own bins."""
        values = self.position = self.frames.placement.at_start(self.frames.values(column))
        if column == "movie_frame":
            values[values < 0] = np.nan  # programs write -1 while no movie is shown
        bins, span = self.options.stimulus_bins, self.options.stimulus_range
        found = f"{self.frames.path}: `{column}` runs from {np.fmin.reduce(values):g} to "
        found += f"{np.fmax.reduce(values):g}"
        if not bins:
            codes, distinct = pd.factorize(values, sort=True)
            is_many = len(distinct) > MOST_VALUES and column != "movie_frame"
            if is_many or (distinct % 1).any() or not CONTINUOUS.fullmatch(column):
                raise InputError(
                    f"{found}, with {len(distinct)} values. Set `stimulus_bins` to a number of "
                    "bins, and `stimulus_range` to the two ends."
                )
            self.edges = np.r_[distinct, distinct[-1:] + 1] - 0.5
            return codes, labels(distinct)
        if (len(bins) == 1) != bool(span):
            raise InputError(
                f"{found}. Bins must be the same on every day, so give either their number as "
                "`stimulus_bins` and the two ends as `stimulus_range`, or only their edges."
            )
        edges = self.edges = np.linspace(*span, int(bins[0]) + 1) if span else np.array(bins)
        slack = 1e-9 * np.ptp(edges)  # 0.3 lies on the edge 3 * 0.1
        inside = (values >= edges[0] - slack) & (values <= edges[-1] + slack)
        codes = np.where(inside, np.searchsorted(edges[1:-1], values + slack, "right"), -1)
        # Far outside, a value such as -999 stands for none, and would look like speed.
        self.position = np.where(abs(values - edges.mean()) > 2.5 * np.ptp(edges), np.nan, values)
        # Each place counts once, however long the animal rests there.
        places, n_bins = np.round(20 * values / np.ptp(edges)), len(np.unique(codes[inside]))
        is_wider = len(np.unique(places[inside])) < len(np.unique(places[np.isfinite(places)])) / 5
        if n_bins < 2 or is_wider or np.ptp(values[inside]) < np.ptp(edges) / 5:
            raise InputError(
                f"{found}, and the bins from {edges[0]:g} to {edges[-1]:g}. Give both in one unit: "
                f"set `{'stimulus_range' if span else 'stimulus_bins'}` in that of `{column}`."
            )
        self.applied["stimulus_bins"] = edges.tolist()
        return codes, np.arange(1, len(edges)).astype(str)

    def _repeats(self) -> np.ndarray:
        """Each frame's repeat. With `by_direction`, its direction joins the stimulus."""
        repeat, given = np.zeros(len(self.used), int), self._given_repeats()
        if not self.continuous:
            stimulus = _combinations([self.used, *(codes for codes, _ in self.parts.values())])
            if given is None:
                self._refuse_split(stimulus)
                return laps.runs(stimulus)
            repeat[self.used] = laps.runs(given)
            return repeat
        at = np.flatnonzero(self.used)
        needs_direction = self.options.by_direction and not self.direction
        self.applied["by_direction"] = self.options.by_direction
        way = None
        if given is not None:
            repeat[at] = laps.numbered(given)
            way = np.ones(len(at))
            way = laps.directions(self.position[at], repeat[at]) if needs_direction else way
        found = self._inferred(at) if way is None else self._checked(at, laps.Laps(repeat[at], way))
        repeat[at] = found.number
        if needs_direction:
            codes = np.zeros(len(repeat), int)
            codes[at] = found.direction > 0
            self.is_back[at] = laps.retreats(self.position[at], found)
            self.parts = {"up or down": (codes, np.array(["down", "up"]))} | self.parts
        return repeat

    def _checked(self, at: np.ndarray, given: laps.Laps) -> laps.Laps:
        """The table's own laps, unless they count something longer, such as recordings."""
        counts = laps.runs_in_lap(self.position[at], given.number)
        what = f"frames lie in a `{self.applied['repeat_column']}` that holds several laps"
        why = (
            f"One runs {counts.max()} times from end to end in one direction. To find the laps "
            f"from `{self.continuous}`, add `repeat_column: none` under `reading`."
        )
        limit_loss(counts > 1, self.options, self.frames.path, what, why)
        return given

    def _given_repeats(self) -> np.ndarray | None:
        """The table's own count, for the frames that stay in use."""
        free = [name for name in self.table if name not in self.parts]
        usual = [name for name in free if name in REPEATS]
        alike = [name for name in free if LIKE_REPEAT.fullmatch(name) and name not in usual]
        if not (column := column_for(self.table, self.options, "repeat_column", usual, alike)):
            return None
        self.applied["repeat_column"] = column
        codes, names = self.frames.labels(column)
        # A count often rests at 0 or -1 between laps, which shows in its coming back so often.
        firsts = codes[np.diff(codes, prepend=-2) != 0]
        n_runs = np.bincount(firsts[firsts >= 0], minlength=len(names))
        is_pause = np.isin(names, ["0", "-1"]) & (n_runs > 2 * np.median(n_runs))
        self._drop(f"its `{column}` marks a pause", np.isin(codes, np.flatnonzero(is_pause)))
        self._drop(f"it has no `{column}`", codes < 0)
        return pd.factorize(codes[self.used])[0]

    def _inferred(self, at: np.ndarray) -> laps.Laps:
        """Each movie or track has its own length, and so its own repeats."""
        own_parts = self.continuous, self.direction
        others = [codes[at] for name, (codes, _) in self.parts.items() if name not in own_parts]
        kind, found = _combinations([0 * at, *others]), np.zeros((2, len(at)), int)
        is_outside = (self.parts[self.continuous or ""][0] < 0) & np.isfinite(self.position)
        exits, place = (
            np.append(is_outside, False)[at + 1],
            f"{self.frames.path}: `{self.continuous}`",
        )
        for own in pd.Series(kind).groupby(kind).indices.values():
            found[:, own] = laps.infer_laps(self.position[at[own]], exits[own], place)
        return laps.Laps(_combinations([kind, found[0]]), found[1])

    def _drop_still(self) -> None:
        if not (least := self.options.min_speed):
            if self.options.speed_column:
                raise InputError(f"{self.frames.path}: `speed_column` needs `min_speed`. Set it.")
            return
        usual = list(filter(SPEED.fullmatch, self.table))
        alike = [] if usual else list(filter(LIKE_SPEED.fullmatch, self.table))
        column = column_for(self.table, self.options, "speed_column", usual, alike)
        if self.options.window or not (column or self.continuous):
            raise InputError(
                f"{self.frames.path}: `min_speed` needs a `speed_column` or a position, and no "
                f"`window`; the columns are {list(self.table)}. Name one, or unset an option."
            )
        clock = self.frames.clock
        frames = np.arange(clock.first, clock.stop)
        speed = self._speed(column, frames if column else clock.seconds(frames))
        self.applied |= {"min_speed": least, "speed_column": column}
        self._drop(f"it has no `{column}`", np.isnan(speed))
        self._drop(f"the speed is under `min_speed`, {least:g}", speed < least)

    def _speed(self, column: str | None, times: np.ndarray) -> np.ndarray:
        """Each frame's speed, from a column or else from the position at these times."""
        if column:
            return abs(self.frames.placement.means(self.frames.values(column)))
        seen, speed = np.isfinite(self.position), np.full(len(times), np.nan)
        speed[seen] = laps.speeds(self.position[seen], times[seen])
        return speed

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

    def _refuse_split(self, stimulus: np.ndarray) -> None:
        """A row that the log dropped would make two trials of one."""
        at = np.flatnonzero(self.frames.rows != NO_ROW)
        n_missing, is_same = np.diff(at) - 1, (np.diff(stimulus[at]) == 0) & self.used[at[1:]]
        if len(after := at[1:][is_same & (n_missing > 0) & (n_missing <= DROPPED)]):
            raise InputError(
                f"{self.frames.path}, line {self.table.index[self.frames.rows[after[0]]]}: the "
                "frame before has no row, and the stimulus stays the same, so this could be one "
                "trial or two. Add a column `trial` that counts them."
            )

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
