"""The long straight trails that fast things leave in one exposure."""

import math

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.sky.blobs import SkyBlob, softness_of
from tracking_nodes.core.sky.spots import FWHM

_SHORTEST, _FLANK = 30.0, 6.0
"""In a star's sigmas: a streak's least length, and how far beside it the sky is dark."""
_MIN_BRIGHT_SHARE, _MIN_SOFTNESS = 0.85, 0.5
"""The first rejects a row of stars, and the second what is sharper than the optics allow."""
_GAP = 4
"""Pixels of gap that the Hough transform bridges within a line."""
_MOST_BLOBS, _MOST_LINES = 20, 8
"""The longest blobs searched, and lines traced in each. They bound the time per frame."""


def find_streaks(blobs: list[SkyBlob], image: Array, least: float, width: float) -> list[SkyBlob]:
    """Stars that touch a streak join its blob, so straight ridges are sought in the long ones."""
    streaks: list[SkyBlob] = []
    long = (blob for blob in blobs if blob.length > _SHORTEST * width)
    for blob in sorted(long, key=lambda one: -one.length)[:_MOST_BLOBS]:
        for line in _lines(blob, image, least, _SHORTEST * width):
            if not any(_on(line.place, one) for one in streaks):
                # Twice, since the first may be a short piece that points a little astray.
                rough = _traced(line, image, least, width)
                found = rough and _traced(rough, image, least, width)
                if found and not any(_on(found.place, one) for one in streaks):
                    streaks.append(found)
    return streaks


def _lines(blob: SkyBlob, image: Array, least: float, shortest: float) -> list[SkyBlob]:
    reach = np.abs(blob.half) + blob.breadth
    corner = (blob.place - reach).clip(0).astype(int)
    (left, top), (right, bottom) = corner, (blob.place + reach).astype(int) + 1
    part = image[top:bottom, left:right]
    crests = [part >= cv2.dilate(part, np.ones(shape, np.uint8)) for shape in ((1, 3), (3, 1))]
    ridges = ((crests[0] | crests[1]) & (part > least)).view(np.uint8)
    lines = cv2.HoughLinesP(ridges, 2, math.pi / 360, round(shortest / 2), None, shortest, _GAP)
    found = [
        blob._replace(
            place=corner + (start + end) / 2,
            length=math.dist(start, end),
            angle=math.atan2(*(end - start)[::-1]),
        )
        for start, end in (() if lines is None else lines.reshape(-1, 2, 2))
    ]
    return sorted(found, key=lambda one: -one.length)[:_MOST_LINES]


def _traced(line: SkyBlob, image: Array, least: float, width: float) -> SkyBlob | None:
    """From end to end, if it is unbroken, narrow, and yet as soft across as a star."""
    inner, sides = np.arange(-line.length / 2, line.length / 2), np.arange(-3, 4)
    ridge = sides[_strip(image, line, inner, sides).argmax(0)]
    astray = ridge - np.polyval(np.polyfit(inner, ridge, 1), inner)
    slope, offset = np.polyfit(inner, ridge, 1, w=1 / (1 + astray**2))
    place = line.place + offset * np.array([-math.sin(line.angle), math.cos(line.angle)])
    angle = (line.angle + math.atan(slope) + math.pi / 2) % math.pi - math.pi / 2
    line = line._replace(place=place, angle=angle)

    sides = np.array([0, -1, 1, -_FLANK * width, _FLANK * width])
    peak, *others = np.median(_strip(image, line, inner, sides), axis=1)
    if peak < least or max(others[2:]) > peak / 4:
        return None
    if softness_of(np.mean(others[:2]) / peak, width) < _MIN_SOFTNESS:
        return None
    reach = round(math.hypot(*image.shape))
    steps = np.arange(-reach, reach + 1)
    # It may flicker and waver, and ends at the first long dark stretch either side of the piece.
    light = _strip(image, line, steps, np.linspace(-2, 2, 5) * width).max(0)
    dark = np.convolve(light > max(peak / 4, least), np.ones(4 * _GAP + 1), "same") <= 2 * _GAP
    first, last = (
        steps[dark & (steps < inner[0] / 2)].max(),
        steps[dark & (steps > inner[-1] / 2)].min(),
    )
    along = light[reach + first + 1 : reach + last]
    if len(along) < _SHORTEST * width or np.mean(along > peak / 2) < _MIN_BRIGHT_SHARE:
        return None
    middle = line.place + line.half * (first + last) / line.length
    return line._replace(place=middle, snr=float(peak), length=len(along), breadth=FWHM * width)


def _on(place: Array, streak: SkyBlob) -> bool:
    at = complex(*(place - streak.place)) * np.exp(-1j * streak.angle)
    return abs(at.real) < streak.length / 2 and abs(at.imag) < streak.breadth


def _strip(image: Array, line: SkyBlob, steps: Array, sides: Array) -> Array:
    """The image along the line: a row for each of `sides`."""
    at = complex(*line.place) + (steps + 1j * sides[:, None]) * np.exp(1j * line.angle)
    return map_coordinates(image, [at.imag, at.real], order=1)
