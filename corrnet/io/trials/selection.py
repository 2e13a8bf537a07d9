"""Which trials are analysed: those with a stimulus, as `stimuli` and `exclude_stimuli` choose."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corrnet.errors import InputError
from corrnet.io.labels import labels
from corrnet.io.recording import Note
from corrnet.settings import Reading
from corrnet.study import spelling


class Selection(NamedTuple):
    """The trials that are kept, what became of the others, and the labels that were found."""

    kept: np.ndarray
    notes: list[Note]
    applied: dict[str, list[str]]


def select(
    stimuli: np.ndarray, options: Reading, path: object, lines: np.ndarray | None = None
) -> Selection:
    """Choose among trials by their labels; `lines` name them in the notes."""
    blank, present = stimuli == "", sorted(set(stimuli.tolist()) - {""})
    if not options.stimuli and blank.mean() >= 0.5:
        first = f"line {lines[blank][0]}" if lines is not None else f"trial {blank.argmax() + 1}"
        raise InputError(
            f"{path}: {first} has no stimulus, like {blank.sum()} of its {len(blank)} trials. "
            "Label each, or list the stimuli to analyse as `stimuli`."
        )
    notes = Note.listing("trial", "it has no stimulus", blank, lines)
    kept, applied, absent = ~blank, {}, []
    for option, keep in ("stimuli", True), ("exclude_stimuli", False):
        if named := labels(np.array(getattr(options, option), str)).tolist():
            found = {name: _matching(name, present) for name in named}
            chosen = np.isin(stimuli, [label for each in found.values() for label in each])
            dropped = kept & (chosen != keep)
            reason = f"left out by `{option}`"
            ids = "; ".join(sorted(set(stimuli[dropped].tolist())))
            notes += [Note("trial", reason, int(dropped.sum()), len(kept), ids)] * any(dropped)
            kept &= ~dropped
            applied[option] = named
            absent += [name for name in named if name and not found[name]]
    if not kept.any():
        raise InputError(
            f"{path}: `stimuli` and `exclude_stimuli` leave no trial; its stimuli are "
            f"{present[:40]}. Correct them."
        )
    return Selection(kept, notes, applied | ({"stimuli_not_found": absent} if absent else {}))


def _matching(name: str, present: Sequence[str]) -> list[str]:
    if name in present:
        return [name]
    return [label for label in present if spelling(label) == spelling(name)]
