"""Every format of recording, in one table."""

from corrnet.errors import InputError, reading
from corrnet.io.readers.arrays import TRACES
from corrnet.io.readers.caiman import CAIMAN
from corrnet.io.readers.cut import CUT, MEANS
from corrnet.io.readers.long_table import LONG_TABLE
from corrnet.io.readers.minian import MINIAN
from corrnet.io.readers.nwb import NWB
from corrnet.io.readers.ready import READY
from corrnet.io.readers.suite2p import SUITE2P
from corrnet.io.readers.trace_table import TRACE_TABLE
from corrnet.io.recording import Format, Source

# A tool's file is also a plain container, so the tools come first: their curation must be obeyed.
FORMATS = {
    each.name: each
    for each in (SUITE2P, NWB, CAIMAN, MINIAN, READY, MEANS, CUT, LONG_TABLE, TRACE_TABLE, TRACES)
}


def format_of(source: Source) -> Format:
    """The format of a row's recording, by its content."""
    with reading(source.path):
        for each in FORMATS.values():
            if each.recognises(source):
                return each
    if source.path.is_dir():
        raise InputError(
            f"{source.path}: holds no Suite2p plane with `F.npy`, and no Minian result. Name a "
            "plane's folder, or a file."
        )
    raise InputError(
        f"{source.path}: cannot be read as any known format. Expected NumPy, MATLAB, HDF5, NetCDF "
        "or NWB arrays, or a table as UTF-8 text, a workbook or Parquet. Save or copy it again."
    )
