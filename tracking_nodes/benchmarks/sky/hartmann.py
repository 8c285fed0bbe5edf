"""Scores Hartmann centroids under a bright sloping sky, beside a fixed threshold and SEP."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from tracking_nodes.core.arrays import Array, rms
from tracking_nodes.core.sky.hartmann import find_spots
from tracking_nodes.core.sky.wavefront import HartmannSensor, Pupil
from tracking_nodes.sources.simulator.sky.spot_pattern import PITCH, TERMS, WIDTH, SpotPattern


def centroid_errors(pattern: SpotPattern, images: Sequence[Array]) -> dict[str, float]:
    """RMS in pixels. Each threshold is the one that does best against the truth."""

    def error(find: Callable[[Array], Array]) -> float:
        return rms(np.array([KDTree(find(image)).query(pattern.places)[0] for image in images]))

    def best(cuts: Array, own: bool) -> float:
        return min(error(partial(_gravity, pattern, cut, own)) for cut in cuts)

    errors = {
        "wavefront": error(lambda image: find_spots(image).places),
        "Fixed threshold": best(np.linspace(images[0].min(), images[0].max(), 40), own=False),
        "Threshold above each lenslet's median": best(np.linspace(0, pattern.peak, 20), own=True),
    }
    with suppress(ImportError):
        errors["SEP, windowed"] = error(_sep)
    return errors


def term_errors(
    pattern: SpotPattern, images: Sequence[Array], pupil: Pupil | None
) -> dict[int, float]:
    """Each true term's largest error, as a share of itself."""
    sensor = HartmannSensor(pattern.reference(), pupil=pupil)
    found = [sensor.measure(image).terms for image in images]
    return {
        index: max(abs(terms[index] / (size * pattern.strength) - 1) for terms in found)
        for index, size in TERMS.items()
    }


def _gravity(pattern: SpotPattern, cut: float, own: bool, image: Array) -> Array:
    """The centre of gravity of what exceeds the threshold, in each lenslet's square."""
    steps = np.arange(-round(PITCH / 2), round(PITCH / 2) + 1)
    x, y = (middles := pattern.lenslets.round().astype(int)).T
    squares = image[y[:, None, None] + steps[:, None], x[:, None, None] + steps].astype(float)
    floor = np.median(squares, axis=(1, 2), keepdims=True) if own else 0
    light = (squares - floor - cut).clip(1e-9)
    moments = np.column_stack([light.sum(1) @ steps, light.sum(2) @ steps])
    return middles + moments / light.sum((1, 2))[:, None]


def _sep(pixels: Array) -> Array:
    import sep

    image = pixels.astype(np.float32)
    background = sep.Background(image, bw=32, bh=32)
    background.subfrom(image)
    found = sep.extract(image, 1.5, err=background.rms())
    return np.column_stack(sep.winpos(image, found["x"], found["y"], WIDTH)[:2])
