"""The centres of ROIs, from the masks of an NWB file."""

from collections.abc import Iterator
from itertools import product

import h5py
import numpy as np

from corrnet.errors import InputError
from corrnet.io.containers.hdf5 import hdf5_array

TILE_BYTES = 2**23
MAX_COVER = 1 / 3  # of the image; a fuller mask, as from ICA, has its mean at the image's centre
MAX_MASK_VALUES = 2**34  # 16,000 image masks of 1,024 x 1,024 pixels


def centres(table: h5py.Group) -> np.ndarray | None:
    """The mean position of each ROI's pixels (row, axis); NaN if the mask shows no place."""
    name = next(
        (each for each in ("pixel_mask", "image_mask", "voxel_mask") if each in table), None
    )
    if name is None:
        return None
    if np.prod(table[name].shape, dtype=float) > MAX_MASK_VALUES:
        raise InputError(
            f"{table.file.filename}: its `{name}` has the shape {table[name].shape}; the limit is "
            f"{MAX_MASK_VALUES:,} values. Write it again with pixel masks, or with fewer ROIs."
        )
    if name == "image_mask":
        totals = _image_totals(table[name])
        is_dense = totals[:, 0] > MAX_COVER * np.prod(table[name].shape[1:])
        if is_dense.all():
            return None
        totals[is_dense] = 0
    else:
        totals = _listed_totals(table[name], table[f"{name}_index"][:].astype(int))
    return totals[:, 1:] / np.where(totals[:, :1], totals[:, :1], np.nan)


def _listed_totals(masks: h5py.Dataset, ends: np.ndarray) -> np.ndarray:
    """Each ROI's number of pixels and their summed coordinates, from one list of all pixels."""
    fields = masks.dtype.names
    totals = np.zeros((len(ends), len(fields) if fields else masks.shape[1]))
    totals[:, 0] = sizes = np.diff(ends, prepend=0)
    for first, block in hdf5_array(masks).blocks():
        stops = (ends - first).clip(0, len(block))
        starts = (ends - sizes - first).clip(0, len(block))
        present = starts < stops
        *coordinates, _weight = [block[each] for each in fields] if fields else block.T
        for axis, values in enumerate(coordinates, 1):
            totals[present, axis] += np.add.reduceat(values, starts[present], dtype=float)
    return totals


def _image_totals(masks: h5py.Dataset) -> np.ndarray:
    """The same from an image for each ROI."""
    totals = np.zeros((len(masks), masks.ndim))
    for corner, tile in _tiles(masks):
        inside = tile if tile.dtype == bool else tile != 0
        # Most lines of a mask are empty, and finding the others is quicker than summing them all.
        rois, *lines = np.nonzero(inside.any(axis=-1))
        inside = inside[rois, *lines]
        counts = inside.sum(axis=1)
        sums = [counts * (line + start) for line, start in zip(lines, corner[1:-1], strict=True)]
        sums.append(inside @ np.arange(corner[-1], corner[-1] + inside.shape[1], dtype=float))
        np.add.at(totals, corner[0] + rois, np.column_stack([counts, *sums]))
    return totals


def _tiles(masks: h5py.Dataset) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """Blocks of whole chunks with their corners, so that no chunk is unpacked twice."""
    if not masks.chunks:  # in one piece, which is mapped and not copied
        for first, block in hdf5_array(masks).blocks():
            yield (first, *[0] * (masks.ndim - 1)), block
        return
    shape = list(masks.chunks)
    for axis in reversed(range(masks.ndim)):
        room = max(TILE_BYTES // (int(np.prod(shape)) * masks.dtype.itemsize), 1)
        shape[axis] = max(min(shape[axis] * room, masks.shape[axis]), 1)
    for corner in product(*map(range, [0] * masks.ndim, masks.shape, shape)):
        yield corner, masks[tuple(map(slice, corner, np.add(corner, shape)))]
