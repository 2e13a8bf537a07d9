"""The kinds of control that are named after a mouse, a class of pairs or a subset of stimuli.

The tables store only a control's name, so the name begins with its kind.
"""

LEFT_OUT = "left-out mice"
PAIR_CLASSES = "pair classes"
STIMULUS_SUBSETS = "stimulus subsets"
SUBSETS = PAIR_CLASSES, STIMULUS_SUBSETS  # these are also kinds in `comparisons.csv`
_PREFIXES = {LEFT_OUT: "without ", PAIR_CLASSES: "pairs: ", STIMULUS_SUBSETS: "stimuli: "}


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
    return next((kind for kind, start in _PREFIXES.items() if control.startswith(start)), None)


def subject_of(control: str) -> str:
    """The mouse, class or subset that a control is named after."""
    kind = kind_of(control)
    return control.removeprefix(_PREFIXES[kind]) if kind else control


def complement_of(subset: str) -> str:
    """The name of the control that takes all the stimuli outside a subset."""
    return control_name(STIMULUS_SUBSETS, f"all but {subset}")
