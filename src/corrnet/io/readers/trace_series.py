"""Which rows or columns of a table of traces are cells, and which are clocks or something else."""

import fnmatch
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from corrnet.errors import InputError
from corrnet.io.labels import column_name

# ImageJ's Multi Measure puts the ROI's number, or its name in brackets, after each measure.
IMAGEJ = re.compile(
    r"(Area|Mean|StdDev|Mode|Min|Max|X|Y|XM|YM|Perim\.|BX|BY|Width|Height|Major|Minor|Angle|Circ\."
    r"|Feret|FeretX|FeretY|FeretAngle|MinFeret|IntDen|RawIntDen|Median|Skew|Kurt|%Area|Ch|Slice"
    r"|Frame|AR|Round|Solidity|MinThr|MaxThr|Length|Group|ROI_Group)(?:(\d+)|\((.+)\))"
)
INTENSITIES = ("Mean", "Median", "IntDen", "RawIntDen")
TIME = re.compile(
    r"(?:(?:frame_|elapsed_)?(?:time|times|timestamps?|time_stamps?)|t|(?=[a-z]*s$|m?sec$))_?"
    r"(?:in_)?(?P<unit>s|secs?|seconds|ms|msec|milliseconds|us|\u03bcs|min|minutes)?(?:_cell_status)?"
)
SECONDS = {"ms": 1e-3, "mi": 60.0, "us": 1e-6, "\u03bcs": 1e-6}
COUNTER = re.compile(
    r"(frames?|slice|sample|index|idx|row|timepoint)(_?(number|num|no|nr|index|idx|id))?"
    r"|unnamed_0(_\d)?|level_0"
)
IDS = re.compile(r"((cell|roi|neuron|unit|component)s?_?(id|name|number|index)?|id|name|label|row)")
OTHERS = re.compile(
    r"(stim|stimulus|trial|condition|response|speed|running|running_speed|velocity|position|licks?"
    r"|reward|pupil|ttl|trigger|sync|background|bg|bkg|neuropil|mean|average|avg|err|sum|total|sd"
    r"|std|sem|area|min|max|x|y|z|plane)(_[a-z_]+)?"
)


def is_axis_name(cell: str) -> bool:
    """Whether a word heads the frames' numbers or times, or the cells' names."""
    name = column_name(cell)
    return any(pattern.fullmatch(name) for pattern in (TIME, COUNTER, IDS))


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
    if not (found := TIME.fullmatch(column_name(name))) or len(values) < 2:
        return None
    if unit := found["unit"]:
        return 1e-3 if unit == "milliseconds" else SECONDS.get(unit[:2], 1.0)
    # Steps of 1 or more could as well be frames or milliseconds.
    return 1.0 if np.nanmedian(np.diff(values)) < 1 else None


def clocks(names: list[str], values: np.ndarray) -> np.ndarray:
    """Which series of (frame, series) values count frames or time, by name or by always rising."""
    spelled = map(column_name, names)
    is_named = np.array([bool(TIME.fullmatch(name) or COUNTER.fullmatch(name)) for name in spelled])
    if len(values) < 12:  # a few frames can rise by chance
        return is_named | np.array([not name and any(names) for name in names])
    rises = (np.diff(values[:100], axis=0) > 0).all(axis=0)
    rises[rises] = (np.diff(values[:, rises], axis=0) > 0).all(axis=0)
    if rises[~is_named].all():  # then rising tells nothing, but a clock starts near 0
        rises &= np.logical_and.accumulate(is_named | (np.abs(values[0]) <= 1))
        rises &= not rises[~is_named].all()
    elif 2 * rises[~is_named].sum() > (~is_named).sum() > 3:
        rises &= np.abs(values[0]) <= 1
    is_index = np.arange(len(names)) == (0 if any(names) and not names[0] else -1)
    return is_named | rises | is_index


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
