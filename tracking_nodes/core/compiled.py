"""The one way that hot loops are compiled.

numba keys its cache on the kernel's own file, so a kernel calls only kernels in the same file.
numba takes 0.15 s and 85 MB to start, so it is imported by the first call of a kernel.
"""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from typing import Any, TypeVar, cast

from tracking_nodes.core.imports import hidden, long_lived

Function = TypeVar("Function", bound=Callable[..., Any])

LOG = logging.getLogger(__name__)
"""Says that kernels are being compiled. Unless logging is set up, it writes to standard error."""

# Everything in fast-math except the promise that no value is NaN or infinite.
_FLAGS = {"arcp", "contract", "afn", "nsz", "reassoc"}
_NOTICE_PERIOD = 5.0
"""Seconds between progress lines."""


def kernel(function: Function) -> Function:
    """Compiles `function` on first use, and caches it on disk where a folder is writable."""
    return cast(Function, Kernel(function))


def can_cache() -> bool:
    """Whether numba has a folder that it can write."""
    try:
        _numba().njit(cache=True)(can_cache)
    except RuntimeError:
        return False
    return True


class Kernel:
    """Stands in for numba's dispatcher until a kernel of its module is first called."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function = function
        self._call = self._first_call

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._call(*arguments, **keywords)

    def _first_call(self, *arguments: Any, **keywords: Any) -> Any:
        with long_lived():
            # numba looks up a kernel's callees in its module, and must find dispatchers there.
            names = self._function.__globals__
            kernels = {name: one for name, one in names.copy().items() if isinstance(one, Kernel)}
            names.update({name: one._dispatcher for name, one in kernels.items()})
            self._call = self._dispatcher
            return self._call(*arguments, **keywords)

    @cached_property
    def _dispatcher(self) -> Any:
        options = {"fastmath": _FLAGS, "nogil": True, "error_model": "numpy"}
        dispatcher = _numba().njit(**options)(self._function)
        with suppress(RuntimeError):
            dispatcher._cache = _cache_class()(self._function)
        return dispatcher


@cache
def _cache_class() -> Any:
    """numba's cache, less its import of the whole compiler, which takes 0.2 s and 12 MB."""
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class KernelCache(FunctionCache):
        def load_overload(self, signature: Any, context: Any) -> Any:
            rtsys.initialize(context)
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)

    return KernelCache


@cache
def _numba() -> Any:
    # numba would import the test tool, which takes 20 ms.
    with hidden("coverage"):
        import numba
        from numba.core import event

    class Progress(event.Listener):
        """numba sends this event only for a function that is not in its cache."""

        count, due = 0, -math.inf

        def on_start(self, started: Any) -> None:
            module = started.data["dispatcher"].py_func.__module__
            if not str(module).startswith("tracking_nodes."):
                return
            self.count += 1
            if time.monotonic() > self.due:
                self.due = time.monotonic() + _NOTICE_PERIOD
                advice = "; `tracking-nodes compile` does this in advance" * (self.count == 1)
                LOG.warning("Compiling kernel %d, in %s%s", self.count, module, advice)

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Progress())
    return numba
