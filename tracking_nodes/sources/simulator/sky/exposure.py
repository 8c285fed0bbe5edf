"""A cooled 16-bit camera, at one electron to the count."""

import math

import numpy as np
from scipy.special import erf

from tracking_nodes.core.arrays import Array

BIAS, READ_NOISE = 300, 8.0


def add_spots(light: Array, places: Array, peaks: Array, width: float) -> None:
    """Gaussians of sigma `width`, each with that value in a pixel that it is centred on."""
    reach = math.ceil(5 * width)
    pixels = np.round(places).astype(int)[..., None] + np.arange(-reach, reach + 1)
    edges = (pixels - places[..., None]) / (width * math.sqrt(2))
    half = 0.5 / (width * math.sqrt(2))
    shares = (erf(edges + half) - erf(edges - half)) / (2 * erf(half))
    sides = np.array(light.shape[::-1])[:, None]
    shares *= (pixels >= 0) & (pixels < sides)
    columns, rows = pixels.clip(0, sides - 1).transpose(1, 0, 2)
    values = peaks[:, None, None] * shares[:, 1, :, None] * shares[:, 0, None]
    index = rows[:, :, None] * light.shape[1] + columns[:, None]
    light += np.bincount(index.ravel(), values.ravel(), light.size).reshape(light.shape)


def read_out(light: Array, random: np.random.Generator) -> Array:
    """With photon and read noise; there are enough photons for theirs to be normal."""
    noise = np.sqrt(light + READ_NOISE**2) * random.standard_normal(light.shape, np.float32)
    return (light + noise + BIAS).round().clip(0, 65535).astype(np.uint16)
