"""Zernike polynomials in Noll's order, each with an RMS of 1 on the unit disc."""

import math

import numpy as np
from scipy.special import eval_jacobi

from tracking_nodes.core.arrays import Array

_NAMES = {0: "spherical", 1: "coma", 2: "astigmatism", 3: "trefoil", 4: "quadrafoil"}


def orders(index: int) -> tuple[int, int]:
    """Radial and azimuthal; the latter is negative for a sine. Piston is 1."""
    radial = (math.isqrt(8 * index - 7) - 1) // 2
    place = index - radial * (radial + 1) // 2
    around = place - (place + radial) % 2
    return radial, -around if index % 2 else around


def name(index: int) -> str:
    radial, around = orders(index)
    kind = {1: "tilt", 2: _NAMES[2] if around else "defocus"}.get(radial)
    wave = f" {'sin' if around < 0 else 'cos'} {abs(around)}θ" if around else ""
    return (kind or _NAMES.get(abs(around), f"order {radial}")) + wave


def zernike(index: int, points: Array) -> Array:
    """At `points` (..., 2)."""
    radial, around = orders(index)
    at = points @ (1, 1j)
    wave = at ** abs(around)
    rings = eval_jacobi((radial - abs(around)) // 2, 0, abs(around), 2 * np.abs(at) ** 2 - 1)
    return (
        math.sqrt((radial + 1) * (1 + bool(around)))
        * rings
        * (wave.imag if around < 0 else wave.real)
    )
