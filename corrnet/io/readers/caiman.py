"""CaImAn's results: its HDF5 file, or the same arrays saved for MATLAB or NumPy."""

import re
from pathlib import Path

import numpy as np
import scipy  # which loads its parts on first use

from corrnet.errors import InputError
from corrnet.io.containers import arrays_in, holds_arrays, pick
from corrnet.io.readers.arrays import chosen_group, is_unrelated, members, oriented, split_variable
from corrnet.io.recording import CUTTING, Format, Note, Plane, Rois, Source, Traces
from corrnet.io.stored import StoredArray

DEFAULT_RATE = 30
SIGNALS = ("C", "YrA", "S", "R", "F_dff", "F_dff_dec", "S_dff")
LISTS = ("idx_components", "idx_components_bad", "accepted_list", "rejected_list")
MAX_DENSE_FOOTPRINTS = 10**8  # values; larger ones are not worth their memory for positions alone


def _recognises(source: Source) -> bool:
    if not holds_arrays(source.path):
        return False
    arrays = arrays_in(source.path)
    counts = [arrays[f"{group}C"].shape[0] for group in _groups(arrays)]
    return bool(counts) and not is_unrelated(arrays, source, SIGNALS, counts)


def _groups(arrays: dict[str, StoredArray]) -> list[str]:
    """The groups with estimates. Minian names its arrays alike, and adds `unit_id`."""
    groups = [key[:-1] for key in arrays if re.fullmatch(r"(.*\.)?C", key)]
    return [
        group
        for group in groups
        if len(arrays[f"{group}C"].shape) == 2
        and (group.endswith("estimates.") or any(group + key in arrays for key in ("YrA", *LISTS)))
        and "discarded_components." not in group
        and f"{group}unit_id" not in arrays
    ]


def _read(source: Source) -> Traces:
    path, arrays = source.path, arrays_in(source.path)
    # CaImAn writes the word `NoneType` for what it has not computed.
    known = {key: each for key, each in arrays.items() if each.dtype.kind in "fiub"}
    group = chosen_group(_groups(arrays), source, "C")
    estimates, outer = members(known, group), members(known, group.removesuffix("estimates."))
    discarded = estimates.get("discarded_components.C")
    n_rois, n_discarded = estimates["C"].shape[0], discarded.shape[0] if discarded else 0
    name = split_variable(source)[1]
    traces = _signal(estimates, name, source) if name else _noisy(estimates, source)
    rois, notes = Rois({0: n_rois}, position=_centres(outer | estimates, n_rois)), []
    _curate(rois, estimates, n_discarded, path)
    if n_discarded:
        reason = "discarded in CaImAn; the ROIs that remain are numbered without them"
        notes.append(Note("ROI", reason, n_discarded, n_rois + n_discarded))
    rate = float(outer["params.data.fr"].read().item()) if "params.data.fr" in outer else None
    plane = Plane(traces, rate=rate, rate_is_default=rate == DEFAULT_RATE)
    applied = dict.fromkeys(("variable", "signal"), name or "C + YrA")
    return Traces([plane], rois, arrays=arrays, notes=notes, applied=applied)


def _signal(estimates: dict[str, StoredArray], name: str, source: Source) -> StoredArray:
    own = {key: each for key, each in estimates.items() if "." not in key and len(each.shape) == 2}
    traces = oriented(pick(own, name, source.path), source, "CaImAn", is_own=name in SIGNALS)
    if traces.shape[0] != estimates["C"].shape[0]:
        raise InputError(
            f"{source.path}: `{name}` has {traces.shape[0]} ROIs and `C` has "
            f"{estimates['C'].shape[0]}, so it is unclear which is which. Compute `{name}` again "
            "after selecting or merging components, or choose another `variable`."
        )
    return traces


def _noisy(estimates: dict[str, StoredArray], source: Source) -> StoredArray:
    """`C + YrA`, a block at a time: denoising would smooth the trial noise that we measure."""
    denoised = _signal(estimates, "C", source)
    if "YrA" not in estimates or estimates["YrA"].shape != denoised.shape:
        found = f"is {estimates['YrA'].shape}" if "YrA" in estimates else "was not saved"
        raise InputError(
            f"{source.path}: the default signal is `C + YrA`, but `C` is {denoised.shape} and "
            f"`YrA` {found}. Set `variable` to `C`, `S` or `F_dff`."
        )
    residual = estimates["YrA"]
    if residual.reversed != denoised.reversed:
        return StoredArray.of(denoised.read() + residual.read())
    chunks = denoised.chunk, residual.chunk
    return denoised._replace(
        rows=lambda part: denoised.rows(part) + residual.rows(part),
        chunk=min(chunks) and max(chunks),
    )


def _curate(rois: Rois, estimates: dict[str, StoredArray], n_discarded: int, path: Path) -> None:
    """Mark the accepted ROIs.

    The GUI keeps a person's decisions in `accepted_list` and `rejected_list`, and uses
    `idx_components` for whatever it is showing.
    """
    lists = {key: estimates[key].read().ravel().astype(int) for key in LISTS if key in estimates}
    good, bad, chosen, refused = (lists.get(key, np.zeros(0, int)) for key in LISTS)
    decided = np.r_[chosen, refused]
    if len(decided) and LISTS[0] not in lists and (n_discarded or decided.max() >= len(rois)):
        # `select_components` came after the GUI, and does not renumber its lists.
        if not len(chosen) or len(rois) > len(chosen):
            raise InputError(
                f"{path}: `accepted_list` and `rejected_list` count the ROIs from before "
                "`select_components`, so it is unclear which were rejected. Select only the "
                "accepted components, or save the file without selecting."
            )
        return
    for key, rows in lists.items():
        if len(outside := rows[(rows < 0) | (rows >= len(rois))]):
            raise InputError(
                f"{path}: `{key}` names row {outside[0]}, counting from 0, but there are "
                f"{len(rois)} ROIs. Evaluate the components again, and save the file."
            )
    if len(chosen):
        order = chosen
    elif LISTS[0] in lists:
        order = good if len(refused) else _without_bad(good, bad, path)
    elif len(bad) or len(refused):
        order = np.setdiff1d(np.arange(len(rois)), bad)
    else:
        return
    order = order[~np.isin(order, refused)]
    if not len(order):
        raise InputError(
            f"{path}: neither `idx_components` nor `accepted_list` accepts any of its {len(rois)} "
            "ROIs. Accept the cells in CaImAn, or leave this day out of the sheet."
        )
    rois.accepted = np.isin(np.arange(len(rois)), order)
    rois.accepted_order = None if _is_sorted(order) else order


def _without_bad(good: np.ndarray, bad: np.ndarray, path: Path) -> np.ndarray:
    """CaImAn sorts both lists, so a row in both was last added to the one that is unsorted."""
    both = np.isin(good, bad)
    if both.any() and _is_sorted(good) == _is_sorted(bad):
        raise InputError(
            f"{path}: ROI {good[both][0]} is in both `idx_components` and `idx_components_bad`. "
            "Remove it from one of them."
        )
    return good[~both] if _is_sorted(good) else good


def _is_sorted(rows: np.ndarray) -> bool:
    return bool((np.diff(rows) > 0).all())


def _centres(arrays: dict[str, StoredArray], n_rois: int) -> np.ndarray | None:
    """Each footprint's centre of mass. The stored `center` can be from before a merge."""
    names = [f"A.{part}" for part in ("data", "indices", "indptr", "shape")]
    if set(names) <= set(arrays):
        *parts, shape = (arrays[name].read().ravel() for name in names)
        footprints = scipy.sparse.csc_array(tuple(parts), tuple(shape))
        footprints.check_format(full_check=True)
    elif "A" in arrays and len(arrays["A"].shape) == 2:
        if np.prod(arrays["A"].shape, dtype=float) > MAX_DENSE_FOOTPRINTS:
            return None
        footprints = scipy.sparse.csc_array(arrays["A"].read())
    else:
        return None
    for key in sorted({"dims", "params.data.dims"} & set(arrays)):
        dims = arrays[key].read().ravel().astype(int)
        if footprints.shape == (dims.prod(), n_rois):
            pixels = np.transpose(np.unravel_index(np.arange(dims.prod()), dims, order="F"))
            weights = footprints.sum(axis=0)
            return footprints.T @ pixels / np.where(weights, weights, np.nan)[:, None]
    return None


CAIMAN = Format("CaImAn", _recognises, _read, CUTTING | {"variable", "axes"})
