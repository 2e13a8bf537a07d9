"""Minian's `mappings` as a table: two header rows, and unit ids under each `session`."""

from collections.abc import Sequence
from pathlib import Path

from corrnet.io.labels import column_name
from corrnet.io.matching.matches import Matches, MatchFormat, Session
from corrnet.io.matching.plain import from_table
from corrnet.io.matching.worksheets import own_cells, top_rows

KINDS = {"", "session", "group", "variable", "meta"}


def _is_first_header(row: list[str]) -> bool:
    return row.count("session") > 1 and KINDS.issuperset(row)


def _read(path: Path, sessions: Sequence[Session]) -> list[Matches]:
    cells = own_cells(path, sessions)
    top = cells.head(100).map(column_name).to_numpy().tolist()
    start = next(index for index, row in enumerate(top) if _is_first_header(row))
    kinds, names, body = top[start], cells.iloc[start + 1], cells.iloc[start + 2 :]
    header = {
        column: names[column]
        for column, kind in zip(cells, kinds, strict=True)
        if kind == "session"
    }
    for column, kind in zip(cells, kinds, strict=True):
        if (kind, names[column]) == ("meta", "animal") and len({*body[column]} - {""}) > 1:
            header[column] = "mouse"
    tables = from_table(body[[*header]], [*header.values()], sessions)
    return [table._replace(holds_names=True, folders=table.header) for table in tables]


MINIAN = MatchFormat(
    "Minian",
    lambda path, _: any(map(_is_first_header, top_rows(path))),
    _read,
    lambda *_: {"match_base": None},  # ids have no base, so none can be wrong
)
