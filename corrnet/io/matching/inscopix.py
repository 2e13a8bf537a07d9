"""Inscopix's longitudinal registration, a table with a row for each cell and session."""

from collections.abc import Sequence
from pathlib import Path

from corrnet.io.matching.matches import Matches, MatchFormat, Session
from corrnet.io.matching.plain import read_typed
from corrnet.io.matching.worksheets import top_rows

COLUMNS = {"global_cell_index", "local_cell_index", "local_cellset_index"}


def _read(path: Path, sessions: Sequence[Session]) -> list[Matches]:
    # An export of traces may hold only the accepted cells, but `C07` is still the cell at index 7.
    return [
        table._replace(base=0, among="all", name_prefix="C") for table in read_typed(path, sessions)
    ]


INSCOPIX = MatchFormat(
    "Inscopix",
    lambda path, _: any(COLUMNS.issubset(row) for row in top_rows(path)),
    _read,
    lambda *_: {"match_base": 0, "match_among": "all"},
)
