"""Laps of a track and repeats of a movie, from the position or the movie's frame alone."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrnet.errors import InputError

# As shares of the track's length:
END = 0.25  # a lap must come this near to an end
JUMP = 0.5  # a longer step is a return to the start
RETREAT = 0.1  # going back by less is jitter
IN_JUMP = 0.05  # a frame this far from both ends of a jump was interpolated across it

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


def numbered(codes: np.ndarray) -> np.ndarray:
    """Repeats from a table's own count, which may start again in each block."""
    run = runs(codes)
    lengths = np.bincount(run)[run]
    # A count that only flickers back, at the seam of a circular track, does not start again.
    restarts = (np.diff(codes, prepend=codes[:1]) < 0) & (lengths > np.median(lengths) / 4)
    return np.cumsum(restarts) * (codes.max() + 1) + codes


def infer_laps(position: np.ndarray, exits: np.ndarray, place: str) -> Laps:
    """The laps of finite positions; `place` names the column in messages.

    A track is run one way, with a jump back to its start, or else back and forth. `exits` marks
    the frames after which the animal is outside the bins.
    """
    smooth = _without_glitches(position)
    length, steps = np.ptp(smooth) or np.ptp(position) or 1, np.diff(position, prepend=position[0])
    unclear = InputError(
        f"{place} neither runs one way and starts again, nor back and forth, so its laps or "
        "repeats are unclear. Add a column `lap` or `trial` that counts them."
    )
    if _is_stepwise(steps, length):
        raise unclear
    jumps = np.where(abs(steps) > JUMP * length, np.sign(steps), 0).astype(int)
    travelled = _without_glitches(position - length * np.cumsum(jumps))
    way = 1 if travelled[-1] >= travelled[0] else -1
    if np.max(np.maximum.accumulate(way * travelled) - way * travelled) < JUMP * length:
        return Laps(-way * np.cumsum(jumps), np.full(len(position), way))
    laps = _back_and_forth(smooth, np.flatnonzero(exits))
    if np.sum(abs(np.diff(smooth)) > (1 - END) * length) > max(laps.number[-1] / 10, 1):
        raise unclear
    return laps


def strays(position: np.ndarray) -> np.ndarray:
    """The frames whose position is far from both neighbours': a glitch, or part of a teleport."""
    seen = position[np.isfinite(position)]
    length = np.ptp(smooth := _without_glitches(seen))
    if len(np.unique(seen)) < 10 or np.median(abs(np.diff(seen))) >= END * length:
        return np.zeros(len(position), bool)  # long steps are usual here
    before, after = np.diff(position, prepend=np.nan), np.diff(position, append=np.nan)
    is_in_jump = (before * after > 0) & (abs(before + after) > JUMP * length)
    nearest = np.minimum(abs(before), abs(after))
    if (abs(np.diff(smooth)) > JUMP * length).any():  # on a circular track, the two ends meet
        nearest[nearest > (1 - RETREAT) * length] = 0
    return nearest > np.where(is_in_jump, IN_JUMP, END) * length


def runs_in_lap(position: np.ndarray, laps: np.ndarray) -> np.ndarray:
    """For each frame, how often its lap goes from end to end in one and the same direction."""
    laps, end = pd.factorize(laps)[0], _ends(_without_glitches(position))
    counts, at = np.zeros((laps.max() + 1, 3), int), np.flatnonzero(end)
    if not _is_stepwise(np.diff(position), np.ptp(position)):
        arrivals = at[1:][(np.diff(end[at]) != 0) & (np.diff(at) > 1) & (np.diff(laps[at]) == 0)]
        np.add.at(counts, (laps[arrivals], end[arrivals]), 1)
    return counts.max(axis=1)[laps]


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


def _is_stepwise(steps: np.ndarray, length: float) -> bool:
    """Whether the values mostly leap, as those of stimuli in random order do."""
    return bool(np.sum(abs(steps) > END * length) > np.count_nonzero(steps) / 4)


def _ends(position: np.ndarray) -> np.ndarray:
    """1 near the track's upper end, -1 near its lower one, and 0 between."""
    share = (position - position.min()) / (np.ptp(position) or 1)
    return (share > 1 - END).astype(int) - (share < END)


def _back_and_forth(position: np.ndarray, exits: np.ndarray) -> Laps:
    """A lap ends at the furthest point of each visit to an end, which may be outside the bins."""
    end = _ends(position)
    at_an_end = np.flatnonzero(end)
    arrivals = at_an_end[np.diff(end[at_an_end], prepend=0) != 0]
    turns = [
        first + np.argmax(end[first] * position[first:stop])
        for first, stop in pairwise([*arrivals, len(position)])
    ]
    for index, turn in enumerate(turns if len(exits) else ()):
        nearest = exits[abs(exits - turn).argmin()]
        turns[index] = nearest if abs(nearest - turn) <= 3 else turn  # the median's reach
    number = np.searchsorted(turns, np.arange(len(position)))
    direction = end[arrivals[0]] * (1 - 2 * (number % 2))
    number[: turns[0] + 1] += turns[0] == 0  # a recording that begins at a turn
    direction[0] *= -1 if turns[0] == 0 else 1
    return Laps(number, direction)
