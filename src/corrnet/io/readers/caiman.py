"""CaImAn's HDF5 results."""

import h5py
import numpy as np
from scipy import sparse

from corrnet.errors import InputError
from corrnet.io.containers import Stored, arrays_in, pick
from corrnet.io.readers.format import CUTTING, Format
from corrnet.io.recording import Plane, Rois, Source, Traces

DEFAULT_RATE = 30


def _read(source: Source) -> Traces:
    """`C + YrA` by default: denoising alone would smooth the trial noise that we measure."""
    path, options, arrays = source.path, source.options, arrays_in(source.path)
    # CaImAn writes the word `NoneType` for what it has not computed.
    known = {name: each for name, each in arrays.items() if each.dtype.kind in "fiu"}
    if options.variable:
        traces = pick(
            {name: each for name, each in known.items() if name.startswith("estimates.")},
            options.variable,
            path,
        )
    else:
        denoised, residual = (pick(known, f"estimates.{name}", path) for name in ("C", "YrA"))
        traces = denoised._replace(rows=lambda part: denoised.rows(part) + residual.rows(part))
    rois = Rois({0: traces.shape[0]}, position=_centres(known))
    if "estimates.idx_components" in known:
        accepted = known["estimates.idx_components"].read()
        if len(accepted) and accepted.max() >= len(rois):
            raise InputError(
                f"{path}: `idx_components` names row {accepted.max()} of {len(rois)}. Save it "
                "again."
            )
        rois.accepted = np.isin(np.arange(len(rois)), accepted)
    rate = float(known["params.data.fr"].read()) if "params.data.fr" in known else None
    return Traces([Plane(traces, rate=rate, rate_is_default=rate == DEFAULT_RATE)], rois)


def _centres(known: dict[str, Stored]) -> np.ndarray | None:
    """Each footprint's centre of mass. The stored `center` can be from before a merge."""
    names = [f"estimates.A.{part}" for part in ("data", "indices", "indptr", "shape")]
    if not {*names, "dims"} <= set(known):
        return None
    *parts, shape = (known[name].read() for name in names)
    footprints = sparse.csc_array(tuple(parts), tuple(shape))
    footprints.check_format(full_check=True)
    pixels = np.transpose(np.unravel_index(np.arange(shape[0]), known["dims"].read(), order="F"))
    return footprints.T @ pixels / footprints.sum(axis=0)[:, None]


def _recognises(source: Source) -> bool:
    return h5py.is_hdf5(source.path) and "estimates.C" in arrays_in(source.path)


CAIMAN = Format("CaImAn", _recognises, _read, CUTTING | {"variable"})
