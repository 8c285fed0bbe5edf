"""SIMD vectors for kernels: 16 floats or 8 doubles, with `+ - * /` among them and with scalars.

numba leaves a loop as short as a patch's row scalar, which is several times slower. LLVM splits
these vectors into whatever registers the processor has. They exist only inside kernels.

The functions are those of `lane_intrinsics`, which only compiling needs, so call them as
`lanes.floats(...)`. An index counts the elements of a C-contiguous array, and is not checked.
"""

from importlib import import_module
from typing import Any

Lanes = Any
"""For annotations."""
FLOATS, DOUBLES = 16, 8


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(import_module("tracking_nodes.core.lane_intrinsics"), name)
