"""A wavefront's Zernike terms, from how far a Hartmann sensor's spots have moved."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, rms
from tracking_nodes.core.drawing import canvas_of
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.sky.hartmann import FEWEST, Spots, find_spots, match_spots
from tracking_nodes.core.sky.zernike import zernike

_MATCHED = 0.7
"""The least share of the smaller set of spots."""
_WORST_FIT = 0.12
"""Pitches of RMS residual, beyond which the spots are no picture of a smooth wavefront."""
_OUTLIER = 5.0
"""Times the median residual. A spot beyond it is taken for mismatched, and left out."""


class Pupil(NamedTuple):
    """In the reference's pixels."""

    x: float
    y: float
    radius: float


@dataclass(frozen=True, eq=False)
class Wavefront:
    terms: dict[int, float]
    """By Noll's index from 2, in pixels: the spots' shifts are its gradient on the unit pupil."""
    pupil: Pupil
    lenslets: Array
    """(n, 2): where the matched spots are in the reference."""
    shifts: Array
    """(n, 2) pixels. Times a pixel's size over the lenslets' focal length, these are slopes."""
    residual: float
    """The RMS of what the terms leave of the shifts, in pixels."""
    unmatched: int

    def metres(self, pixel_size: float, focal_length: float) -> dict[int, float]:
        """Each term's RMS, from a pixel's size and the lenslets' focal length in metres."""
        scale = self.pupil.radius * pixel_size**2 / focal_length
        return {index: value * scale for index, value in self.terms.items()}

    def drawn_on(self, pixels: Array) -> Array:
        """At twice the size: each lenslet's reference in blue, joined to its spot in green."""
        canvas = cv2.resize(canvas_of(pixels), None, fx=2, fy=2)
        ends = np.round(2 * np.stack([self.lenslets, self.lenslets + self.shifts], 1) + 0.5)
        for lenslet, spot in ends.astype(int).tolist():
            cv2.line(canvas, lenslet, spot, (0, 0, 255), 1, cv2.LINE_AA)
            cv2.circle(canvas, lenslet, 2, (255, 160, 0), cv2.FILLED, cv2.LINE_AA)
            cv2.circle(canvas, spot, 10, (80, 255, 80), 1, cv2.LINE_AA)
        x, y, radius = (round(2 * value) for value in self.pupil)
        return cv2.circle(canvas, (x, y), radius, (0, 200, 255), 1, cv2.LINE_AA)


class HartmannSensor:
    def __init__(self, reference: Array, last_term: int = 15, pupil: Pupil | None = None) -> None:
        """`reference` shows a flat wavefront. Without a `pupil`, the first frame gives it."""
        if last_term < 3:
            raise ParameterError(f"the last term must be 3 or more, not {last_term}")
        if pupil and not (all(map(math.isfinite, pupil)) and pupil.radius > 0):
            raise ParameterError("the pupil needs a finite centre, and a radius above 0")
        self._shape, self._indices = reference.shape[:2], range(2, last_term + 1)
        self._reference = _spots("the reference", reference)
        self._pupil = pupil

    def measure(self, image: Array) -> Wavefront:
        if image.shape[:2] != self._shape:
            sizes = (f"{width}x{height}" for height, width in (image.shape[:2], self._shape))
            raise DataError("the frame is {}, but the reference {}; use one camera".format(*sizes))
        spots, reference = _spots("the frame", image), self._reference
        ours, theirs = match_spots(spots, reference)
        if len(ours) < max(_MATCHED * min(len(spots.places), len(reference.places)), FEWEST):
            raise DataError(
                f"only {len(ours)} of the frame's {len(spots.places)} spots fit the reference; "
                "are both from the same sensor?"
            )
        lenslets = reference.places[theirs]
        shifts = spots.places[ours] - lenslets
        pupil = self._pupil or _pupil_of(lenslets, reference.pitch)
        inside = np.hypot(*(lenslets - pupil[:2]).T) < pupil.radius + reference.pitch / 2
        lenslets, shifts = lenslets[inside], shifts[inside]
        values, residual = self._fit((lenslets - pupil[:2]) / pupil.radius, shifts, pupil)
        self._pupil, terms = pupil, dict(zip(self._indices, values.tolist(), strict=True))
        return Wavefront(terms, pupil, lenslets, shifts, residual, len(spots.places) - len(ours))

    def _fit(self, points: Array, shifts: Array, pupil: Pupil) -> tuple[Array, float]:
        """A lenslet shows the slope from edge to edge. Spots that fit far worse are left out."""
        if len(points) < len(self._indices):
            raise DataError(
                f"{len(points)} spots in the pupil are too few for {len(self._indices)} terms; "
                "ask for fewer, or check the pupil"
            )
        side = self._reference.pitch / pupil.radius
        ahead, behind = (points[:, None] + sign * side / 2 * np.eye(2) for sign in (1, -1))
        slopes = [(zernike(j, ahead) - zernike(j, behind)) / side for j in self._indices]
        design, used = np.stack(slopes, -1), np.ones(len(points), bool)
        for _ in range(3):
            rows = design[used].reshape(-1, len(slopes))
            values = np.linalg.lstsq(rows, shifts[used].ravel(), rcond=None)[0]
            misses = np.linalg.norm(design @ values - shifts, axis=1)
            used = misses <= _OUTLIER * np.median(misses)
        residual = rms(misses)
        if residual > _WORST_FIT * self._reference.pitch and len(slopes) >= 14:
            raise DataError(
                f"the spots lie {residual:.1f} px from any smooth wavefront; "
                "check the reference, or ask for more terms"
            )
        return values, residual


def _spots(name: str, pixels: Array) -> Spots:
    try:
        return find_spots(pixels)
    except DataError as error:
        raise DataError(f"{name}: {error}") from None


def _pupil_of(lenslets: Array, pitch: float) -> Pupil:
    """The disc with the area of the lenslets within their outline, counted by Pick's theorem."""
    hull = cv2.convexHull(lenslets.astype(np.float32))
    outline = cv2.moments(hull)
    if outline["m00"] < pitch**2:
        raise DataError("the frame's spots lie in one line, and so show no pupil")
    rim = sum(cv2.pointPolygonTest(hull, at, True) < 0.05 * pitch for at in lenslets.tolist())
    area = outline["m00"] + (rim / 2 + 1) * pitch**2
    x, y = outline["m10"] / outline["m00"], outline["m01"] / outline["m00"]
    return Pupil(x, y, math.sqrt(area / math.pi))
