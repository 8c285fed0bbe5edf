"""Finds the target's picture in a box: from where it was, from outlines, then from near misses."""

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.target.alignment import Match, TargetTemplate
from tracking_nodes.core.target.outline_search import OutlineSearch, merit_of
from tracking_nodes.core.target.patch import Patch
from tracking_nodes.core.target.plane_poses import circle_poses, parallelogram_pose
from tracking_nodes.core.target.shape import UNIT_CORNERS

_MIN_NCC, _TRACKED_NCC, _GOOD_NCC = 0.8, 0.88, 0.95
"""The least for a match, and those that end the search. A worn target never reaches the last."""
_STRETCHES = [np.diag([u, v, 1]) for u in (0.91, 1, 1.1) for v in (0.91, 1, 1.1)]
"""About 10% either way, as the outline may be a margin's. Alignment corrects the rest."""
_STEPS = np.linspace(-0.3, 0.3, 7)
"""Shifts in half-widths of the picture. A step of 0.1 is within a rough alignment's reach."""
_SHIFTS = [np.array([(1, 0, u), (0, 1, v), (0, 0, 1)]) for u in _STEPS for v in _STEPS]


def find_picture(picture: TargetTemplate, patch: Patch, expected: Array | None) -> Match | None:
    found: list[Match] = []

    def tried(guesses: Iterable[Array], enough: float, rough: bool = True) -> bool:
        for guess in guesses:
            if (match := picture.align(patch, guess, rough)) and _fills(match, picture, patch):
                found.append(match)
                found.sort(key=lambda one: -one.likeness)
                if match.likeness > enough:
                    return True
        return False

    if expected is not None:
        guess = picture.homography(expected)
        if tried([guess], _TRACKED_NCC, rough=False) or tried([guess], _TRACKED_NCC):
            return found[0]
    turns = _turns(24 if picture.shape.round else 4)
    guesses = picture.likeliest(patch, _products(_outlines(picture, patch), turns), 6)
    # The outline may be a margin's, or the picture cut a little differently.
    if tried(guesses[:2], _GOOD_NCC) or tried(
        picture.likeliest(patch, _products(guesses, _STRETCHES), 4), _GOOD_NCC
    ):
        return found[0]
    if found:
        # Whatever repeats in a picture also fits when it is turned, or moved by one repeat.
        hops = turns if picture.shape.round else _products(turns[::2], _SHIFTS)
        tried(picture.likeliest(patch, _products([found[0].homography], hops), 4), _GOOD_NCC)
    return found[0] if found and found[0].likeness > _MIN_NCC else None


def _outlines(picture: TargetTemplate, patch: Patch) -> Iterator[Array]:
    search = OutlineSearch(patch)
    if picture.shape.round:
        for cone in search.ellipses(2):
            yield from map(picture.homography, circle_poses(cone, picture.shape.width / 2))
    else:
        for rays in search.quadrilaterals(6):
            yield cv2.getPerspectiveTransform(UNIT_CORNERS.astype("f4"), rays[:, :2].astype("f4"))


def _fills(match: Match, picture: TargetTemplate, patch: Patch) -> bool:
    """Whether it is what the box is drawn round."""
    pose = parallelogram_pose(match.corners, picture.shape)
    return bool(merit_of(1.0, picture.shape.pixels(pose, patch.lens), patch) > 0.4)


def _turns(count: int) -> list[Array]:
    return [cv2.Rodrigues(np.array([0, 0, n * math.tau / count]))[0] for n in range(count)]


def _products(firsts: Iterable[Array], seconds: list[Array]) -> list[Array]:
    return [first @ second for first in firsts for second in seconds]
