"""Re-identification by colour: a histogram for each horizontal band of a box."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.vision.colour_model import colour_bins, histogram
from tracking_nodes.core.vision.patch import read_patch

_BANDS = 3
"""From top to bottom, such as a person's shoulders, waist and legs."""
_SAMPLES = (12, 36)
"""Pixels across and down that a box is resampled to."""
_CORE = (0.5, 0.85)
"""The shares of its width and height that are read, since the rest is mostly background."""
_RATE = 0.05
"""Per detection, of a track's descriptor."""
_WEIGHT = 12.0
"""Log odds between the usual distance to another object and that to the same one."""
_NEUTRAL = 0.6
"""Where between those two distances the colours say nothing."""
_USUAL_RATE = 0.02
"""Per image, of the two usual distances. They are learned, as they depend on the camera."""
_FIRST_USUAL = (0.25, 0.5)
"""Hellinger distances to the same object and to another, until some are measured."""
_LEAST_CONTRAST = 0.1
"""Between those two, so that the noise among look-alikes is not taken for evidence."""


def describe(pixels: Array, boxes: Array) -> Array:
    """A unit vector for each box: the square roots of its histograms."""
    descriptors = []
    for box in map(Box._make, boxes[:, :4].tolist()):
        patch = read_patch(pixels, box.centre, (_CORE[0] * box.w, _CORE[1] * box.h), _SAMPLES)
        bands = colour_bins(patch).reshape(_BANDS, -1)
        descriptors.append(np.concatenate([histogram(band) for band in bands]))
    return np.sqrt(np.array(descriptors) / _BANDS)


class AppearanceGallery:
    """The descriptor of each track, by its key."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Array, float]] = {}
        self._same, self._other = _FIRST_USUAL

    def distances(self, keys: list[int], descriptors: Array) -> Array:
        """(keys, descriptors). NaN for a track that no image has shown."""
        found = np.full((len(keys), len(descriptors)), np.nan)
        for row, key in enumerate(keys):
            if key in self._known:
                found[row] = descriptors @ self._known[key][0]
        return np.sqrt(np.maximum(1 - found, 0))

    def odds(self, distances: Array, clear: Array) -> Array:
        """Log odds that each pair is one object. `clear` is each detection's share in view."""
        place = (distances - self._same) / max(self._other - self._same, _LEAST_CONTRAST)
        return np.nan_to_num(_WEIGHT * clear * (_NEUTRAL - place.clip(0, 1.5)))

    def calibrate(self, distances: Array, rows: Array, columns: Array) -> None:
        """From the pairs that were matched."""
        matched = distances[rows[:, None], columns]
        own = np.eye(len(rows), dtype=bool)
        same, other = (matched[which & np.isfinite(matched)] for which in (own, ~own))
        if len(same):
            self._same += _USUAL_RATE * (float(same.mean()) - self._same)
        if len(other):
            self._other += _USUAL_RATE * (float(other.mean()) - self._other)

    def learn(self, key: int, descriptor: Array, clear: float) -> None:
        """The first few count equally, and a half-hidden one counts little."""
        known, count = self._known.get(key, (descriptor, 0.0))
        weight = clear**2 + 1e-3
        mixed = known + weight / min(count + weight, 1 / _RATE) * (descriptor - known)
        self._known[key] = mixed / np.linalg.norm(mixed), count + weight

    def keep(self, keys: list[int]) -> None:
        self._known = {key: self._known[key] for key in keys if key in self._known}
