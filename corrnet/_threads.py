"""One thread for small matrices, and for work that alternates between NumPy's and SciPy's BLAS.

Threads cost more than they save on small products. And the idle threads of one library spin while
the other's work, which makes two threads up to 40 times slower than one.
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
