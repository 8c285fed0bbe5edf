"""Whether two pictures show one place, judged without depth or calibration."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.loop_closure.bag_of_words import BagOfWords
from tracking_nodes.core.vision import matching
from tracking_nodes.core.vision.features import SCALE, Features

SHARE = 0.06
"""The share of features that must be confirmed. Look-alike corridors reach about 0.04."""

_MIN_MATCHES = 30
"""However few features there are. A fundamental matrix fits a handful by chance."""
_TOLERANCE = 2.5
"""Pixels, for RANSAC inliers. It allows for corners from coarse pyramid levels."""
_NEIGHBOURS = 8
"""Nearest matches that vote on a match. More reach too far for one similarity to hold."""
_SUPPORTERS = 4
"""Neighbours that must agree. Fewer agree by chance; more lose matches at depth edges."""
_SAME_CORNER = 6.0
"""Pixels. A nearer neighbour is the same corner at another level, and gives no direction."""
_ZOOM_SLACK = 1.65
"""Factor by which the zoom may differ from that of the pyramid levels: about two levels."""
_SIMILARITY_TOLERANCE = 0.2
"""Radians of turn, or share of zoom, within which neighbours agree. It allows for perspective."""


class Recognition(NamedTuple):
    keyframe: int
    ia: Array
    """Indices into the query's features."""
    ib: Array
    """Indices into the keyframe's."""


def recognise(
    features: Features,
    keyframes: BagOfWords,
    stored: Sequence[Features],
    allowed: Array | None = None,
    candidates: int = 4,
    share: float = SHARE,
) -> list[Recognition]:
    """The best-scoring keyframes of the mask `allowed` that pass `check`, most matches first."""
    scores = keyframes.scores(features.descriptors)
    if allowed is not None:
        scores = np.where(allowed, scores, 0)
    found = []
    for keyframe in np.argsort(-scores, kind="stable")[:candidates].tolist():
        if scores[keyframe] > 0 and (pairs := check(features, stored[keyframe], share)) is not None:
            found.append(Recognition(keyframe, *pairs))
    return sorted(found, key=lambda recognition: -len(recognition.ia))


def check(a: Features, b: Features, share: float = SHARE) -> tuple[Array, Array] | None:
    """The matches that move with their neighbours and fit one camera motion, if enough do."""
    needed = max(_MIN_MATCHES, share * np.sqrt(len(a.pixels) * len(b.pixels)))
    ia, ib = matching.match(a.descriptors, b.descriptors, b.pixels)
    zooms = SCALE ** (b.levels[ib].astype(float) - a.levels[ia])
    kept = _supported(a.pixels[ia] @ (1, 1j), b.pixels[ib] @ (1, 1j), zooms)
    ia, ib = ia[kept], ib[kept]
    if len(ia) < needed:
        return None
    source, target = a.pixels[ia].astype(float), b.pixels[ib].astype(float)
    model, mask = cv2.findFundamentalMat(source, target, cv2.FM_RANSAC, _TOLERANCE, 0.99, 200)
    if model is None or mask.sum() < needed:
        # A camera that has not moved has no epipolar geometry.
        model, mask = cv2.findHomography(source, target, cv2.RANSAC, _TOLERANCE, maxIters=50)
    if model is None or mask.sum() < needed:
        return None
    kept = mask.ravel() > 0
    return ia[kept], ib[kept]


def warm_up() -> None:
    matching.warm_up()
    _supported(np.zeros(0, complex), np.zeros(0, complex), np.zeros(0))


@kernel
def _supported(a: Array, b: Array, zooms: Array) -> Array:
    """Whether several of a match's neighbours agree on a turn and zoom about it.

    Pixels are complex numbers, so a turn and zoom is a quotient. An epipolar line alone admits too
    much: down a corridor, any door frame lies on the line of any other.
    """
    supported = np.zeros(len(a), np.bool_)
    gaps, twists = np.empty(_NEIGHBOURS), np.empty(_NEIGHBOURS, np.complex128)
    for i in range(len(a)):
        for k in range(_NEIGHBOURS):
            gaps[k], twists[k] = np.inf, 0
        farthest = 0
        for j in range(len(a)):
            gap = _square(a[j] - a[i])
            if _SAME_CORNER**2 <= gap < gaps[farthest]:
                gaps[farthest] = gap
                twists[farthest] = (b[j] - b[i]) * (a[j] - a[i]).conjugate() * (1 / gap / zooms[i])
                for k in range(_NEIGHBOURS):
                    if gaps[k] > gaps[farthest]:
                        farthest = k
        for twist in twists:
            if 1 / _ZOOM_SLACK**2 < _square(twist) < _ZOOM_SLACK**2:
                agreeing = 0
                for other in twists:
                    agreeing += _square(other - twist) < _SIMILARITY_TOLERANCE**2 * _square(twist)
                supported[i] |= agreeing >= _SUPPORTERS
    return supported


@kernel
def _square(value: complex) -> float:
    return value.real * value.real + value.imag * value.imag
