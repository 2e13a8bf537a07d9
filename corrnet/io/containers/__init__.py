"""The arrays inside a file, by name: NumPy, MATLAB, HDF5 and NetCDF.

Large ones are read only when asked for, and MATLAB's have the axes that MATLAB shows.
"""

from corrnet.io.containers.files import SUFFIXES, arrays_in, holds_arrays, is_matlab, kind_of
from corrnet.io.containers.hdf5 import hdf5_array
from corrnet.io.containers.names import full_name, pick
from corrnet.io.containers.stored import StoredArray

__all__ = [
    "SUFFIXES",
    "StoredArray",
    "arrays_in",
    "full_name",
    "hdf5_array",
    "holds_arrays",
    "is_matlab",
    "kind_of",
    "pick",
]
