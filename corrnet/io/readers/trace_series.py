"""Which rows or columns of a table of traces are cells, and which are clocks or something else."""

import fnmatch
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from corrnet.errors import InputError
from corrnet.io.labels import column_name
from corrnet.io.trials.units import SECONDS, stated_unit, without_unit

# ImageJ's Multi Measure puts the ROI's number, or its name in brackets, after each measure.
IMAGEJ = re.compile(
    r"(Area|Mean|StdDev|Mode|Min|Max|X|Y|XM|YM|Perim\.|BX|BY|Width|Height|Major|Minor|Angle|Circ\."
    r"|Feret|FeretX|FeretY|FeretAngle|MinFeret|IntDen|RawIntDen|Median|Skew|Kurt|%Area|Ch|Slice"
    r"|Frame|AR|Round|Solidity|MinThr|MaxThr|Length|Group|ROI_Group)(?:(\d+)|\((.+)\))"
)
INTENSITIES = ("Mean", "Median", "IntDen", "RawIntDen")
TIMES = ("time", "times", "t", "timestamp", "timestamps", "time_stamp", "elapsed", "frame_times")
COUNTER = re.compile(
    r"(frames?|slice|sample|index|idx|row|timepoint)(_?(number|num|no|nr|index|idx|id))?"
    r"|unnamed_0(_\d)?|level_0"
)
# What pandas, R, MATLAB and Excel call a column that has no name, which may be a clock too.
UNNAMED = re.compile(r"(v|x|var|col|column)?_?\d*")
IDS = re.compile(r"((cell|roi|neuron|unit|component)s?_?(id|name|number|index)?|id|name|label|row)")
OTHERS = re.compile(
    r"(stim|stimulus|trial|condition|response|speed|running|running_speed|velocity|position|licks?"
    r"|reward|pupil|ttl|trigger|sync|background|bg|bkg|neuropil|mean|average|avg|err|sum|total|sd"
    r"|std|sem|area|min|max|x|y|z|plane)(_[a-z_]+)?"
)


def is_time(cell: str) -> bool:
    """Whether a word heads the frames' times."""
    name = _plain(cell)
    return without_unit(name) in TIMES or name in ("frame_time", "sec", "ms", *SECONDS)


def is_axis_name(cell: str) -> bool:
    """Whether a word heads the frames' numbers or times, or the cells' names."""
    return is_time(cell) or any(each.fullmatch(column_name(cell)) for each in (COUNTER, IDS))


def is_imagej(names: Sequence[str]) -> bool:
    """Whether these are the columns of ImageJ's Multi Measure."""
    measures = [IMAGEJ.fullmatch(name) for name in names if name and name != "Label"]
    found = [each[1] for each in measures if each]
    return 2 * len(found) >= len(measures) and any(each in INTENSITIES for each in found)


def imagej_cells(names: list[str], variable: str | None, place: str) -> tuple[str, dict[int, str]]:
    """The measure to read, and the ROI in each of its columns."""
    columns: dict[str, dict[int, str]] = {}
    for at, name in enumerate(names):
        if found := IMAGEJ.fullmatch(name):
            columns.setdefault(found[1], {})[at] = found[2] or found[3]
    if variable:
        chosen = [each for each in columns if each.lower() == variable.lower()]
    else:
        chosen = (
            ["Mean"] if "Mean" in columns else [each for each in INTENSITIES if each in columns]
        )
    if len(chosen) != 1:
        problem = f"`variable` is {variable!r}" if variable else "none is `Mean`"
        raise InputError(
            f"{place}: has ImageJ's measures {', '.join(columns)}, and {problem}. Set `variable` "
            "to one of them."
        )
    return chosen[0], columns[chosen[0]]


def seconds_in(name: str, values: np.ndarray) -> float | None:
    """How many seconds a unit of this series is, if it is certainly the frames' times."""
    if not is_time(name) or len(values) < 2:
        return None
    if unit := stated_unit(_plain(name)):
        return SECONDS.get(unit)
    # Steps of 1 or more could as well be frames or milliseconds.
    return 1.0 if np.nanmedian(np.diff(values)) < 1 else None


def clocks(names: list[str], values: np.ndarray) -> np.ndarray:
    """Which series of (frame, series) values count frames or time, by name or by always rising."""
    is_named = np.array([is_time(n) or bool(COUNTER.fullmatch(column_name(n))) for n in names])
    is_named[0] |= any(names) and not names[0]  # the index of pandas, R or ImageJ
    forms = ["" if UNNAMED.fullmatch(column_name(n)) else re.sub(r"\d+", "0", n) for n in names]
    counts = Counter(filter(None, forms))
    is_cell = np.array([counts[form] > 1 for form in forms])  # as `C00` is, beside `C01`
    rises = (np.diff(values[:100], axis=0) > 0).all(axis=0) & ~is_named & ~is_cell
    rises[rises] = (np.diff(values[:, rises], axis=0) > 0).all(axis=0)
    if len(values) < 12:  # a few frames can rise by chance
        return is_named
    if rises.sum() > min(2, (~is_named).sum() / 2):  # rising tells little, but a clock starts at 0
        rises &= np.abs(values[0]) <= 1
        rises &= rises.sum() < (~is_named).sum() and not is_named.any()
    return is_named | rises


def named_cells(names: list[str], among: np.ndarray, pattern: str | None, place: str) -> np.ndarray:
    """Which of the series `among` are cells, as far as their names tell."""
    if pattern:
        chosen = among & [fnmatch.fnmatchcase(name.lower(), pattern.lower()) for name in names]
        if not chosen.any():
            raise InputError(
                f"{place}: `variable` is {pattern!r}, which names no worksheet and none of "
                f"{', '.join(names[:6])}. Correct it, or unset it."
            )
        return chosen
    if not any(names):
        return among
    chosen = among & [bool(name) and not OTHERS.fullmatch(column_name(name)) for name in names]
    own = [name for name, is_chosen in zip(names, chosen, strict=True) if is_chosen]
    forms = Counter(re.sub(r"\d+", "*", name) for name in own if re.search(r"\d", name))
    odd = [name for name in own if not re.search(r"\d", name)]
    if odd and forms.total() > len(odd):
        form = forms.most_common(1)[0][0].replace("*", "[0-9]*")
        raise InputError(
            f"{place}: most of its cells are numbered, so it is unclear whether {odd[0]!r} is a "
            f"cell. Set `variable` to the cells' names, as in `{form}`, or to `*` for all."
        )
    return chosen


def _plain(cell: str) -> str:
    return column_name(cell).removesuffix("_cell_status")  # Inscopix's `Time(s)/Cell Status`
