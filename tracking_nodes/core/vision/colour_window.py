"""One search of Camshift, blended with a prediction by the Bhattacharyya distance."""

from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import SMALLEST_SIDE, Box
from tracking_nodes.core.vision.colour_model import colour_bins, distance, histogram, likelihood

CLEAR, HIDDEN = 0.7, 0.85
"""Distances between which the weight passes from Camshift to the prediction."""

_SIDE = 12
"""The target's side in the patch that is searched, in pixels."""
_FARTHEST = 5.0
"""The search radius at most, in sides."""
_SURROUND = 0.7
"""The weight with which the colour's likelihood round a window counts against it."""
_SHIFTS = 2
"""Iterations of mean shift."""
_COLOUR_RATE, _SIZE_RATE = 0.05, 0.1
"""The shares of a match's colours and of its change of size that are taken over."""


class _Patch(NamedTuple):
    """The image round a place, resampled so that the target is a square of `_SIDE`."""

    bins: Array
    image_from_patch: Array

    def in_image(self, place: Array) -> Array:
        return self.image_from_patch @ (*place, 1.0)


class ColourMatch(NamedTuple):
    found: Array
    """Where mean shift ends."""
    centre: Array
    """That, blended with the prediction."""
    distance: float
    weight: float
    """The prediction's, from 0 to 1."""
    size: Array
    colours: Array | None
    """What may be learned, if the target is in clear view."""


class ColourWindow:
    """A target's colours and size. Images are 8-bit, grey or BGR.

    A `square` window takes the narrow side of what it follows.
    """

    def __init__(self, pixels: Array, box: Box, square: bool = False) -> None:
        self.size = np.array([box.w, box.h])
        self._square = square
        patch = self._read(pixels, np.array(box.centre), 1.5)
        inside = _hump(patch.bins, np.full(2, (len(patch.bins) - 1) / 2))
        ratio = likelihood(histogram(patch.bins, inside), histogram(patch.bins, inside == 0))
        self.model = histogram(patch.bins, inside * ratio[patch.bins] ** 2)

    def search(
        self,
        pixels: Array,
        predicted: Array,
        uncertainty: float,
        farthest: float = 1.0,
    ) -> ColourMatch:
        """`uncertainty` is the prediction's, in sides of the target.

        What lies past the distance `farthest` is taken for something else.
        """
        patch = self._read(pixels, predicted, 1 + min(max(3 * uncertainty, 1), _FARTHEST))
        middle = (len(patch.bins) - 1) / 2
        chances = likelihood(self.model, histogram(patch.bins))[patch.bins]
        place = _shift(chances, _best_start(chances, middle, (uncertainty + 0.5) * _SIDE))
        inside = _hump(chances, place)
        apart = distance(self.model, histogram(patch.bins, inside))
        if apart > farthest:
            apart = 1.0
        weight = min(max((apart - CLEAR) / (HIDDEN - CLEAR), 0.0), 1.0)
        found = patch.in_image(place)
        centre = weight * predicted + (1 - weight) * found
        if weight:
            return ColourMatch(found, centre, apart, weight, self.size, None)
        colours = histogram(patch.bins, inside * chances**2)
        return ColourMatch(found, centre, apart, weight, self._size_of(chances, place), colours)

    def learn(self, match: ColourMatch) -> None:
        self.size = match.size
        if match.colours is not None:
            self.model += _COLOUR_RATE * (match.colours - self.model)

    def _read(self, pixels: Array, centre: Array, sides: float) -> _Patch:
        length = 2 * round(sides * _SIDE) + 1
        steps = self.size / _SIDE
        corner = centre - 0.5 - steps * (length - 1) / 2
        image_from_patch = np.column_stack([np.diag(steps), corner + 0.5])
        return _Patch(colour_bins(_warp(pixels, image_from_patch, length)), image_from_patch)

    def _size_of(self, chances: Array, place: Array) -> Array:
        """From the second moments of the colour in and just round the window."""
        near = cv2.getRectSubPix(chances, (round(1.5 * _SIDE),) * 2, tuple(place))
        moments = cv2.moments(np.maximum(near - 0.5 * near.max(), 0))
        if moments["m00"] <= 0:
            return self.size
        spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
        variances = np.linalg.eigvalsh(spread)[0] if self._square else np.diag(spread)
        growth = 4 * np.sqrt(np.abs(variances) / moments["m00"]) / _SIDE
        return np.maximum(self.size * (1 + _SIZE_RATE * (growth - 1)), SMALLEST_SIDE)


def _warp(pixels: Array, image_from_patch: Array, length: int) -> Array:
    """OpenCV counts from the middle of the first pixel, and boxes from its corner."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, image_from_patch - [0, 0, 0.5], (length, length), flags=flags)


def _best_start(chances: Array, middle: float, reach: float) -> Array:
    """A fast target leaves its window between frames, so mean shift needs a start near it.

    Of a bare arm this prefers the end, and a large area of the colour is no target.
    """
    inner, outer = (cv2.blur(chances, (side, side)) for side in (_SIDE - 3, 2 * _SIDE + 1))
    prior = np.exp(-0.5 * ((np.arange(len(chances)) - middle) / (1.5 * reach)) ** 2)
    fit = (inner - _SURROUND * outer + 0.01) * np.outer(prior, prior)
    row, column = np.unravel_index(fit.argmax(), fit.shape)
    return np.array([column, row], float)


def _shift(chances: Array, place: Array) -> Array:
    steps = np.arange(len(chances))
    for _ in range(_SHIFTS):
        mass = chances * _hump(chances, place)
        if (total := mass.sum()) > 1e-6:
            place = np.array([mass.sum(axis=0) @ steps, mass.sum(axis=1) @ steps]) / total
    return place


def _hump(patch: Array, place: Array) -> Array:
    """Epanechnikov's kernel over the window."""
    across, down = ((np.arange(len(patch)) - at) ** 2 / (_SIDE / 2) ** 2 for at in place)
    return np.maximum(1 - down[:, None] - across, 0)
