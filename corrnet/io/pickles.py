"""The one reader of pickles. It builds arrays, plain values and dates, and runs no code."""

import datetime
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from corrnet.errors import reading

ALLOWED: dict[tuple[str, str], Any] = {
    ("numpy", "ndarray"): np.ndarray.__name__,  # only a name: calling it could forge pointers
    ("numpy", "dtype"): np.dtype,
    **{
        ("datetime", name): getattr(datetime, name)
        for name in ("date", "datetime", "time", "timedelta", "timezone")
    },
    ("collections", "OrderedDict"): dict,
    **{("builtins", each.__name__): each for each in (set, frozenset, complex, slice)},
}


def _empty_array(_: object, shape: tuple, kind: bytes) -> np.ndarray:
    return np.empty(0, np.int8)  # the pickle's state then sets its shape and values


def _scalar(dtype: np.dtype, content: bytes) -> Any:
    return np.frombuffer(content, dtype)[0] if content else ""


for _module in ("numpy.core.multiarray", "numpy._core.multiarray"):
    ALLOWED |= {(_module, "_reconstruct"): _empty_array, (_module, "scalar"): _scalar}


class Foreign:
    """Stands in for any other class or function, so that the plain values beside it can be read."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    __call__ = __setstate__ = __setitem__ = append = extend = add = __init__


class _Restricted(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return ALLOWED.get((module, name), Foreign)


def load_npy(path: Path) -> np.ndarray:
    """An `.npy` file, even one of Python objects such as Suite2p's `ops.npy`."""
    with reading(path), path.open("rb") as file:
        if not npy_header(file)[1].hasobject:
            return np.load(path, allow_pickle=False)
        return np.asarray(_Restricted(file, encoding="latin1").load())


def npy_header(file: Any) -> tuple[tuple[int, ...], np.dtype]:
    """The shape and type at the start of an open `.npy` file."""
    old = np.lib.format.read_magic(file) == (1, 0)
    shape, _, dtype = (
        np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    )(file)
    return shape, dtype
