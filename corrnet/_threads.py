"""One thread for work that alternates between NumPy's linear algebra and SciPy's.

Each brings its own BLAS, whose idle threads spin while the other's work. With small matrices, that
makes two threads up to 40 times slower than one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # finding the libraries takes milliseconds


@contextmanager
def one_thread() -> Iterator[None]:
    """A decorator or context, after which the caller's own number of threads holds again."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
