"""Which ROIs of an NWB file are cells, by the columns that tools and converters write."""

from typing import NamedTuple

import h5py
import numpy as np

from corrnet.errors import InputError
from corrnet.io.labels import column_name, labels
from corrnet.io.readers.nwb.tables import column, column_names

# Names are in lower case without punctuation. A tool's own verdict comes before later ones.
ACCEPTING = (
    *("iscell", "keep", "isaccepted", "validroi", "isvalid", "valid", "accepted", "accept"),
    *("cellstatus", "roistatus", "status", "curation"),
)
REJECTING = ("rejected", "isrejected", "reject", "excluded", "isexcluded", "exclude")
EXCLUSION_LABELS = "exclusionlabels"
GENERAL = ("status", "curation")  # these could be about something else

YES, NO, UNDECIDED = 1, -1, 0
ANSWERS = {
    **dict.fromkeys(("1", "true", "yes", "y"), YES),
    **dict.fromkeys(("0", "-1", "false", "no", "n"), NO),
    **dict.fromkeys(("", "undecided", "unknown", "unlabeled", "unlabelled"), UNDECIDED),
}
STATUSES = {
    **dict.fromkeys(("accepted", "accept", "good", "cell", "valid", "keep"), YES),
    **dict.fromkeys(("rejected", "reject", "bad", "not cell", "not a cell", "noncell"), NO),
    **dict.fromkeys(("non-cell", "invalid", "noise", "excluded", "discard"), NO),
}


class Curation(NamedTuple):
    """What a table says of each of its rows."""

    columns: list[str]
    accepted: np.ndarray  # by the first column, which is the one that a match table would count
    disputed: np.ndarray  # accepted by it, and rejected by another
    undecided: np.ndarray
    probability: np.ndarray | None


def curation_of(table: h5py.Group) -> Curation:
    """The verdicts in a table of ROIs. A row that no column rejects is a cell."""
    keys = {name: column_name(name).replace("_", "") for name in column_names(table)}
    votes, used, probability = dict[str, np.ndarray](), [], None
    for key in (*ACCEPTING, *REJECTING, EXCLUSION_LABELS):
        for name in (name for name in keys if keys[name] == key):
            if key == "iscell" and table[name].size == 2 * len(table["id"]):
                values, probability = table[name][:].reshape(-1, 2).T
            else:
                values = column(table, name)
            if (own := _votes(values, key, f"{table.file.filename}: `{name}`")) is not None:
                votes[name if key in votes else key] = own
                used.append(name)
    _join_lists(votes)
    every = np.array([*votes.values()] or [np.full(len(table["id"]), YES)])
    accepted, rejected = every[0] != NO, (every == NO).any(axis=0)
    return Curation(
        used, accepted, accepted & rejected, np.abs(every).sum(axis=0) == 0, probability
    )


def _votes(values: np.ndarray | None, key: str, where: str) -> np.ndarray | None:
    words = np.char.lower(labels(values)) if values is not None else np.array(["a list"])
    if key == EXCLUSION_LABELS:
        return np.where(np.isin(words, ["", "[]", "none"]), YES, NO)
    sign = -1 if key in REJECTING else 1
    known = {word: sign * vote for word, vote in ANSWERS.items()} | STATUSES
    if key in GENERAL and not np.isin(words, list(STATUSES)).any():
        return None
    if unknown := sorted(set(words.tolist()) - set(known)):
        raise InputError(
            f"{where}, which says whether an ROI is a cell, holds {unknown[:4]}; expected 1 or 0, "
            "true or false, or `accepted` or `rejected`. Correct the column, or rename it."
        )
    return np.array([known[word] for word in words], int)


def _join_lists(votes: dict[str, np.ndarray]) -> None:
    """`accepted` beside `rejected` are two lists of a person's decisions, and may be empty.

    CaImAn always writes both, and its `keep` counts only until someone has accepted an ROI.
    """
    for accepted, rejected in ("accepted", "rejected"), ("isaccepted", "isrejected"):
        if accepted in votes and rejected in votes:
            votes[rejected] = np.minimum(votes[rejected], UNDECIDED)
            if (votes[accepted] == YES).any():
                votes.pop("keep", None)
                continue
            del votes[accepted]
            if "keep" in votes:
                votes["keep"] = np.where(votes[rejected] == NO, NO, votes["keep"])
