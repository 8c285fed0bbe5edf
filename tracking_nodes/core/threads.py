"""Keeps BLAS and OpenCV to one thread.

The matrices and images here are small. Idle pool threads spin, which costs more CPU than they save,
and the order of their sums would make results differ from run to run.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

_POOLS = ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """The caller's own settings come back afterwards."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(0)
    try:
        with _POOLS.limit(limits=1):
            yield
    finally:
        cv2.setNumThreads(before)
