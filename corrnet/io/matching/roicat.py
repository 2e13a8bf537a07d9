"""ROICaT's clusters, which give each ROI of each session a number that is its cell's."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from corrnet.errors import InputError
from corrnet.io.matching.matches import Matches, MatchFormat, Session, as_entries
from corrnet.io.tables.table import read_text


def _recognises(path: Path, _variable: str | None) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(256).decode("utf-8-sig", "replace").lstrip().startswith("{")


def _read(path: Path, _sessions: Sequence[Session]) -> list[Matches]:
    content = json.loads(read_text(path))
    if "labels_bySession" not in content:
        raise InputError(
            f"{path}: has no `labels_bySession`; expected ROICaT's results_clusters.json."
        )
    sessions = [np.array(labels, int) for labels in content["labels_bySession"]]
    ids = np.setdiff1d(np.concatenate(sessions), [-1])  # 0 is a cluster, and -1 is none
    entries = np.full((len(ids), len(sessions)), np.nan)
    for session, labels in enumerate(sessions):
        rois = np.flatnonzero(labels != -1)
        clusters, sizes = np.unique(labels[rois], return_counts=True)
        if (sizes > 1).any():
            raise InputError(
                f"{path}: cluster {clusters[sizes > 1][0]} has several ROIs in session "
                f"{session + 1}; expected one."
            )
        entries[np.searchsorted(ids, labels[rois]), session] = rois
    return [Matches(path, as_entries(entries), base=0, ids=ids, n_rois=[*map(len, sessions)])]


ROICAT = MatchFormat(
    "ROICaT", _recognises, _read, lambda *_: {"match_base": 0, "match_among": None}
)
