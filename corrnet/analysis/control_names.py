"""The kinds of control that are named after a mouse or a part of the data.

The tables store only a control's name, so the name begins with its kind. That of a level,
which is a value of the columns that `compare` names, begins with its column: `area: V1`.
"""

import re
from collections.abc import Iterable

from corrnet.io.labels import natural_key

LEFT_OUT = "left-out mice"
PAIR_CLASSES = "pair classes"
STIMULUS_SUBSETS = "stimulus subsets"
LEVELS = "levels"
TRIAL_CLASSES = "trial classes"
CONFIRMED_ONLY = "confirmed cells only"
EQUALISED = "groups equalised"  # the control whose values the contrasts of groups use
SPLITS = LEVELS, TRIAL_CLASSES
SUBSETS = PAIR_CLASSES, STIMULUS_SUBSETS, *SPLITS  # these are also kinds in `comparisons.csv`
# People expect the drug less the baseline, which the alphabet would often turn round.
BASELINES = re.compile(
    r"(?i): (not |(before|pre|baseline|control|saline|vehicle|sham|still|stationary|rest)(?![a-z]))"
)
_PREFIXES = {
    LEFT_OUT: "without ",
    PAIR_CLASSES: "pairs: ",
    STIMULUS_SUBSETS: "stimuli: ",
    TRIAL_CLASSES: "trials: ",
}


def control_name(kind: str, subject: str) -> str:
    """The name of a control of this kind.

    Examples
    --------
    >>> name = control_name(LEFT_OUT, "m1")
    >>> name, kind_of(name), subject_of(name)
    ('without m1', 'left-out mice', 'm1')
    """
    return f"{_PREFIXES[kind]}{subject}"


def kind_of(control: str) -> str | None:
    """A control's kind, or None if it only changes a setting."""
    level = LEVELS if re.match(r"(?!resampling:)\w+: ", control) else None
    return next((kind for kind, start in _PREFIXES.items() if control.startswith(start)), level)


def subject_of(control: str) -> str:
    """The mouse, class or subset that a control is named after."""
    return control.removeprefix(_PREFIXES.get(kind_of(control) or "", ""))


def in_order(splits: Iterable[str]) -> list[str]:
    """Levels or classes of trial, baselines first. A contrast is a later one less an earlier one.

    Examples
    --------
    >>> in_order(["drug: after", "drug: before"]), in_order(["dose: 10", "dose: 2"])
    (['drug: before', 'drug: after'], ['dose: 2', 'dose: 10'])
    """
    return sorted(splits, key=lambda name: (-len(BASELINES.findall(name)), natural_key(name)))


def chances_of(control: str, controls: Iterable[str]) -> int:
    """By how much a control's verdict must allow for more chances than the main one does.

    A verdict in any one level or class of trial would be reported, so they share one allowance.
    """
    return (
        len({name for name in controls if kind_of(name) in SPLITS})
        if kind_of(control) in SPLITS
        else 1
    )


def complement_of(subset: str) -> str:
    """The name of the control that takes all the stimuli outside a subset."""
    return control_name(STIMULUS_SUBSETS, f"all but {subset}")
