"""Finds what may be a hand without knowing its colour.

A hand is a small patch of one colour, and all of that patch has moved. A sleeve shares its colour
with a body that stays where it was.
"""

from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture.activity import Activity
from tracking_nodes.core.vision.colour_model import colour_bins, histogram, likelihood

_SEEDS, _FAINTEST = 2, 0.4
"""The most seeds in one picture, and the least salience of one as a share of the highest."""
_FEWEST_PIXELS = 12
_MOST_MOVING = 0.3
"""With a larger share of the picture, the camera has moved or the light has changed."""
_THINNEST = 3.5
_LONG = 2.8
_COMPACT, _SPRAWLING = 8.0, 16.0
"""Areas in squares of a blob's width: of a hand with some bare arm, and of what is no hand."""


class HandBlob(NamedTuple):
    box: Box
    """The square round its widest part."""
    score: float
    ends: Array | None = None
    """(2, 2), if it is long: a hand and the other end of its bare arm."""


def seeds_of(pixels: Array, activity: Activity, taken: list[Box]) -> list[HandBlob]:
    """The blobs whose colours are found most where things move, and least elsewhere."""
    moving = cv2.morphologyEx(activity.moving, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    if not _FEWEST_PIXELS <= cv2.countNonZero(moving) <= _MOST_MOVING * moving.size:
        return []
    bins = colour_bins(pixels[::2, ::2])
    moving = moving[::2, ::2]
    share = histogram(bins[moving > 0]) / (histogram(bins) + 1e-4)
    rarity = share[bins] * moving
    salience = cv2.GaussianBlur(rarity, (0, 0), 1.5)
    blobs: list[HandBlob] = []
    least = _FAINTEST * float(salience.max())
    for box in taken:
        _blank(salience, box)
    for _ in range(_SEEDS):
        _, peak, _, (x, y) = cv2.minMaxLoc(salience)
        if peak <= least:
            break
        near = np.s_[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3]
        blob = measure(pixels, activity, histogram(bins[near], rarity[near]), (2 * x, 2 * y), 0)
        _blank(salience, blob.box if blob else Box.around(2 * x, 2 * y, 6, 6))
        if blob and blob.score > 0:
            blobs.append(blob)
    return blobs


def measure(
    pixels: Array, activity: Activity, model: Array, place: tuple[float, float], width: float
) -> HandBlob | None:
    """The patch of that colour at `place`. `width` is what is expected, or 0."""
    radius = round(6 * width) or min(pixels.shape[:2]) // 4
    step = max(radius // 40, 1)
    left, top = (max(round(at) - radius, 0) for at in place)
    window = np.s_[top : round(place[1]) + radius : step, left : round(place[0]) + radius : step]
    if min(place) < 0 or not pixels[window].size:
        return None
    bins = colour_bins(pixels[window])
    chances = likelihood(model, histogram(bins))[bins]
    mask = (cv2.blur(chances, (3, 3)) > 0.45).astype(np.uint8)
    if mask.all():
        # A patch without an edge in sight has no width.
        return None
    depths = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
    x, y = round((place[0] - left) / step), round((place[1] - top) / step)
    near = np.zeros_like(mask)
    cv2.circle(near, (x, y), max(round((width or 8) / step / 2), 2), 1, cv2.FILLED)
    _, depth, _, (x, y) = cv2.minMaxLoc(depths, near)
    if not width and depth:
        # A seed lies where the picture changed, which on a slow hand is its edge.
        for _ in range(4):
            cv2.circle(near, (x, y), round(depth), 1, cv2.FILLED)
            _, depth, _, (x, y) = cv2.minMaxLoc(depths, near)
    side = (2 * depth - 1) * step + 1
    if not _THINNEST <= side <= radius:
        return None
    area = cv2.floodFill(mask, None, (x, y), 2)[0] * step**2 / side**2
    moved = float(activity.foreground[window][mask == 2].mean())
    shape = min(max((_SPRAWLING - area) / (_SPRAWLING - _COMPACT), 0), 1)
    box = Box.around(left + x * step + 0.5, top + y * step + 0.5, side, side)
    limb = (chances > 0.35).astype(np.uint8) & activity.foreground[window]
    ends = _ends(limb, (x, y), side / step)
    return HandBlob(
        box,
        shape * min(max((moved - 0.3) / 0.4, 0), 1),
        None if ends is None else ends * step + (left + 0.5, top + 0.5),
    )


def _ends(limb: Array, inside: tuple[int, int], width: float) -> Array | None:
    # Specks are no part of it, and a watch does not cut it in two.
    limb = cv2.morphologyEx(limb, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    limb = cv2.morphologyEx(limb, cv2.MORPH_CLOSE, np.ones((round(width / 2) | 1,) * 2, np.uint8))
    if not limb[inside[::-1]]:
        return None
    cv2.floodFill(limb, None, inside, 2)
    points = np.argwhere(limb == 2)[:, ::-1].astype(float)
    if len(points) < _LONG * width:
        return None
    along = points @ np.linalg.eigh(np.cov(points.T))[1][:, 1]
    if np.ptp(along) < _LONG * width:
        return None
    tips = (along < along.min() + 1.5 * width, along > along.max() - 1.5 * width)
    return np.array([points[tip].mean(axis=0) for tip in tips])


def _blank(salience: Array, box: Box) -> None:
    x, y = box.centre
    cv2.circle(salience, (round(x / 2), round(y / 2)), round(0.8 * box.w + 2), 0, cv2.FILLED)
