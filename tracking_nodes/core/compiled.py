"""The one way that hot loops are compiled.

numba keys its cache on the kernel's own file, so a kernel calls only kernels in the same file.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fast-math except the promise that no value is NaN or infinite.
_FLAGS = {"arcp", "contract", "afn", "nsz", "reassoc"}


def kernel(function: Function) -> Function:
    """Compiles `function` on first use, and caches it on disk where a folder is writable."""
    options = {"fastmath": _FLAGS, "nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)
