"""NWB 2 files, read as plain HDF5, so that a file needs none of the extensions that it names."""

from corrnet.io.readers.nwb.traces import NWB

__all__ = ["NWB"]
