"""The header of a typed match table, which may be missing, or be numbers as its entries are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from corrnet.errors import InputError, refuse
from corrnet.io.labels import column_name
from corrnet.io.matching.columns import is_date
from corrnet.io.matching.entries import names_of, roi_names
from corrnet.io.matching.matches import Session
from corrnet.io.matching.worksheets import FIELD_COLUMNS
from corrnet.io.tables.table import unused
from corrnet.io.tables.values import MISSING as ABSENT
from corrnet.io.tables.values import is_number, numbers

ID_COLUMNS = (
    *("cell", "cell_id", "neuron", "neuron_id", "track", "track_id", "ucid", "global_id"),
    *("global_cell_index", "cluster", "id", "roi", "index", "row", "unnamed_0"),
)


def is_numeral(cell: str) -> bool:
    """Whether a cell is a number, and not a missing one."""
    return is_number(cell) and cell.lower() not in ABSENT


def headed(cells: pd.DataFrame, sessions: Sequence[Session]) -> tuple[pd.DataFrame, list[str]]:
    """The rows of entries, and their header, which is empty if there is none."""
    path, names, top = cells.attrs["path"], roi_names(sessions), cells.head(100).to_numpy().tolist()
    widths = [sum(map(bool, row)) for row in top]

    def is_entries(index: int) -> bool:
        is_title = widths[index] < max(widths) and any(map(_is_word, set(top[index]) - names))
        has_entry = any(is_numeral(cell) or cell in names for cell in top[index])
        return has_entry and not (is_title and any(map(_is_text, top[index + 1 : index + 6])))

    if (start := next(filter(is_entries, range(cells.attrs["n_titles"], len(top))), None)) is None:
        raise InputError(
            f"{path}: found no rows of numbers or of the ROIs' names; expected a row for each cell "
            "and a column for each day."
        )
    titles = [
        index
        for index in range(start)
        if widths[index] > min(1, max(widths[start:]) - 1)
        and set(map(str.lower, top[index])) - {*ABSENT}
    ]
    # A remark such as `Exported: 2026-03-01` can be as wide as the header.
    at = max(titles, key=lambda row: (not top[row][0].endswith(":"), widths[row]), default=None)
    names_columns = column_name(top[start][0]) in (*ID_COLUMNS, *FIELD_COLUMNS, "plane")
    if names_columns or (at is None and _is_header(cells.iloc[start:], names, sessions)):
        at, start = start, start + 1
    body, header = cells.iloc[start:], [] if at is None else top[at]
    skipped = [cells.index[index] for index in titles if index != at]
    body.attrs["notes"] += unused("row", "not used: above the matches", skipped, len(cells))
    if any(map(_is_word, header)):
        body = body[(body != header).any(axis=1)]  # pasted tables repeat it
    named = [column_name(name) for name in header if name]
    twice = dict.fromkeys(name for name in named if named.count(name) > 1)
    refuse(path, (f"the column `{name}` occurs twice; keep one." for name in twice))
    return body, header


def _is_word(cell: str) -> bool:
    return cell.lower() not in ABSENT and not is_number(cell)


def _is_text(row: list[str]) -> bool:
    return sum(map(_is_word, row)) > 1 and not any(map(is_numeral, row))


def _is_header(cells: pd.DataFrame, names: set[str], sessions: Sequence[Session]) -> bool:
    """Whether a first row that holds numbers is a header."""
    first, rest = cells.iloc[0], cells.iloc[1:]
    over_numbers = first[rest.map(is_numeral).any()]
    if rest.empty or over_numbers.empty:
        return False
    if any(_is_word(cell) and cell not in names for cell in over_numbers):
        # A word among numbers that could not head columns is a slip, and is refused as one later.
        beside = over_numbers[over_numbers.map(is_numeral)]
        return all(map(is_date, beside)) or (
            beside.str.isdecimal().all() and _looks_like_header(beside, sessions)
        )
    index, others = rest[over_numbers.index[0]], over_numbers.iloc[1:]
    if not over_numbers.iloc[0] and others.str.isdecimal().all():  # as pandas heads its index
        is_index = _is_index(index, is_spare=len(others) >= len(sessions))
        return is_index and (_looks_like_header(others, sessions) or all(map(is_date, others)))
    if not over_numbers.str.isdecimal().all():
        return False  # a header has no gaps, and no program writes one as `1.0e+00`
    return _numbers_are_header(over_numbers, rest[over_numbers.index], sessions)


def _is_index(column: pd.Series, *, is_spare: bool) -> bool:
    """Whether a column could be pandas' row numbers, of which some may have been dropped."""
    is_whole = column.tolist() == [str(number) for number in range(len(column))]
    return is_whole or (is_spare and (column != "").all())


def _looks_like_header(first: pd.Series, sessions: Sequence[Session]) -> bool:
    """Whether numbers count the columns, or are the days or the names of their folders."""
    row = first.astype(float).tolist()
    are_days = {day.day for day, _ in sessions} <= set(row)
    are_folders = all({*first} & {*source.path.parts, source.path.stem} for _, source in sessions)
    are_counts = row in ([*range(len(row))], [*range(1, len(row) + 1)])
    return len(set(row)) == len(row) > 1 and (are_days or are_folders or are_counts)


def _numbers_are_header(first: pd.Series, rest: pd.DataFrame, sessions: Sequence[Session]) -> bool:
    """Whether a first row of whole numbers is a header. If nothing settles it, it is refused."""
    row, sizes = first.astype(float).to_numpy(), [len(day.rois) for day, _ in sessions]
    below = np.column_stack([numbers(rest, column) for column in rest])
    base = sessions[0].source.options.match_base or 0
    ids = [own for day, _ in sessions if (own := names_of(day.rois)) is not None]
    is_outside = (row >= max(sizes) + base) & ~first.isin(np.concatenate([[""], *ids])).to_numpy()
    is_padded = first.str.match(r"0\d").any() and not rest.stack().str.match(r"0\d").any()
    # Entries that are all too large are of the wrong file, and are refused as such later.
    if is_padded or (is_outside.all() and first.is_unique and np.nanmax(below) < row.min()):
        return True
    if not _looks_like_header(first, sessions):
        return False
    is_twice = (below == row) & (row >= base)
    # One program writes all numbers of a column alike, so `1` above `3.0` is not one of them.
    is_unlike = rest.map(lambda cell: "." in cell or not is_numeral(cell)).all()
    if is_twice.any() or is_outside.any() or is_unlike.any():
        return True
    if ((below >= base).sum(axis=0) + (row >= base)).tolist() == sizes:
        return False  # with this row, every ROI of every day has its cell
    if (np.diff(row) < 0).any():
        return False  # sessions are listed in their order, and a cell's ROIs have none
    raise InputError(
        f"{rest.attrs['path']}: its first row, {', '.join(first)}, could be a header or a cell. "
        "Give the table a header such as `day1, day3`, in place of that row or above it."
    )
