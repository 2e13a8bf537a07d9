"""Minian's results."""

import h5py

from corrnet.io.containers import arrays_in, pick
from corrnet.io.readers.format import CUTTING, Format
from corrnet.io.recording import Plane, Rois, Source, Traces


def _recognises(source: Source) -> bool:
    return h5py.is_hdf5(source.path) and {"unit_id", "frame", "C"} <= set(arrays_in(source.path))


def _read(source: Source) -> Traces:
    arrays = arrays_in(source.path)
    ids = arrays["unit_id"].read()
    rois = Rois({0: len(ids)}, names=ids, names_are_matched=True)
    return Traces([Plane(pick(arrays, source.options.variable or "C", source.path))], rois)


MINIAN = Format("Minian", _recognises, _read, CUTTING | {"variable", "axes"})
