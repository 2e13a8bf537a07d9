"""Every format of match table, in one table."""

from functools import lru_cache
from pathlib import Path

from corrnet.errors import InputError, reading
from corrnet.io.matching.cellreg import CELLREG
from corrnet.io.matching.inscopix import INSCOPIX
from corrnet.io.matching.matches import MatchFormat
from corrnet.io.matching.minian import MINIAN
from corrnet.io.matching.plain import PLAIN
from corrnet.io.matching.roicat import ROICAT
from corrnet.io.matching.track2p import TRACK2P, track2p_files
from corrnet.settings import Reading

# A tool's file is also a plain table, so the tools come first: their conventions must be obeyed.
FORMATS = (TRACK2P, CELLREG, ROICAT, INSCOPIX, MINIAN, PLAIN)


def format_of(options: Reading) -> MatchFormat:
    """The format of the file or folder that `match` names."""
    path = Path(str(options.match))
    with reading(path):
        status = path.stat()
        return _recognised(path, options.match_variable, status.st_size, status.st_mtime_ns)


def usable_options(options: Reading) -> frozenset[str]:
    """The options that a row's match can use. A value against the tool's convention is not one."""
    if options.match in (None, "aligned"):
        return frozenset({"match"})
    with reading(options.match):
        own = format_of(options).options(Path(str(options.match)), options)
    agreeing = {
        name
        for name, value in own.items()
        if value is None or getattr(options, name) in (None, value)
    }
    return frozenset({"match", "match_column", *agreeing})


def companions(path: Path) -> list[Path]:
    """The files that may be opened beside or under a match, or above an aligned recording."""
    return track2p_files(path)


@lru_cache(maxsize=64)  # every row of a field asks about the same file
def _recognised(path: Path, variable: str | None, *_state: int) -> MatchFormat:
    for each in FORMATS:
        if each.recognises(path, variable):
            return each
    if path.is_dir():
        raise InputError(f"{path}: holds no Track2p result. Set `match` to the match table's file.")
    raise InputError(
        f"{path}: cannot be read as a match table. Expected a result of Track2p, CellReg or "
        "ROICaT, a NumPy or MATLAB array, or a table as UTF-8 text, a workbook or Parquet."
    )
