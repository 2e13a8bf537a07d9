"""An array in a file, whose shape is known before its values are read."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from corrnet.errors import InputError
from corrnet.study import MAX_VALUES

BLOCK_BYTES = 2**24
MAX_IN_BLOCKS = 2**35  # values in an array that is never held whole
SMALLER = "Check that it is the right array, or save fewer neurons or frames in each file."
IN_PARTS = (
    "It is stored so that it can only be unpacked in pieces above that limit. Save it with "
    "`numpy.save`, or as HDF5 without compression, which are read a part at a time."
)


class StoredArray(NamedTuple):
    """An array in a file.

    `rows(part)` reads a slice of the axis that is slowest on disk: the first, or the last if the
    array is `reversed`. `chunk` rows are stored together; 0 means all of them.
    """

    shape: tuple[int, ...]
    dtype: np.dtype
    rows: Callable[[Any], np.ndarray]
    reversed: bool = False
    chunk: int = 1
    axes: tuple[str, ...] = ()  # their names, if the file has them
    file: str = ""  # for messages

    @classmethod
    def of(cls, values: np.ndarray) -> "StoredArray":
        """An array that is already in memory."""
        return cls(values.shape, values.dtype, values.__getitem__)

    @classmethod
    def stacked(cls, parts: Sequence["StoredArray"], shape: tuple[int, ...]) -> "StoredArray":
        """Arrays of equal size as one of this `shape`, whose first axes count them."""
        dtype = np.result_type(*{part.dtype for part in parts})
        each = len(parts) // shape[0]

        def rows(part: Any) -> np.ndarray:
            chosen = np.arange(len(parts)).reshape(-1, each)[part]
            values = np.array([parts[index].read() for index in chosen.flat], dtype)
            return values.reshape(len(chosen), *shape[1:])

        return cls(shape, dtype, rows, file=parts[0].file)

    @property
    def T(self) -> "StoredArray":
        """The same with its axes in the opposite order."""
        return self._replace(
            shape=self.shape[::-1], reversed=not self.reversed, axes=self.axes[::-1]
        )

    @property
    def size(self) -> int:
        """The number of values."""
        return math.prod(map(int, self.shape))

    @property
    def sizes(self) -> tuple[int, ...]:
        """The shape without the axes of length 1, which MATLAB adds freely."""
        return tuple(size for size in self.shape if size != 1)

    def read(self) -> np.ndarray:
        """All of it."""
        self._require(self.size, MAX_VALUES, SMALLER)
        values = np.asarray(self.rows(...))
        return values.T if self.reversed else values

    def blocks(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each block along the slowest axis with its start, so that memory stays small."""
        length, *others = map(int, self.shape[::-1] if self.reversed else self.shape)
        chunk, row = self.chunk or max(length, 1), math.prod(others)
        self._require(self.size, MAX_IN_BLOCKS, SMALLER)
        self._require(min(chunk, length) * row, MAX_VALUES, IN_PARTS if chunk > 1 else SMALLER)
        # Whole chunks, so that none is unpacked twice.
        step = chunk * max(BLOCK_BYTES // max(chunk * row * self.dtype.itemsize, 1), 1)
        for start in range(0, length, step):
            block = self.rows(slice(start, start + step))
            yield start, block.T if self.reversed else block

    def _require(self, size: int, limit: int, remedy: str) -> None:
        if size > limit:
            raise InputError(
                f"{self.file or 'The file'}: holds an array of shape {self.shape}; the limit is "
                f"{limit:,} values. {remedy}"
            )
