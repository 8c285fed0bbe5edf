"""Tells near scenery from movers while the camera travels.

What a homography leaves of a fixed point's motion runs along the line to one point, the epipole.
"""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.motion.frames import SmallFrame
from tracking_nodes.core.motion.regions import MotionRegion, mask_of
from tracking_nodes.core.vision.camera_motion import CameraMotion, moved, outline, track

_SLIP = 0.4
"""Pixels by which a tracked corner may be off."""
_SHARE = 0.2
"""With so many of the corners outside all regions showing parallax, the camera travels."""
_ONE_WAY = 0.5
_MEMORY = 0.25
_STRAYS = 0.35
"""The share of a region's corners that must move as no fixed thing would."""
_ROUND = 0.15
_WINDOW = 11
"""Pixels across a corner's window, which may reach out of a thin region and take in its edge."""
_PAIRS = np.random.default_rng(0).random((2, 48))
"""The pairs of corners whose lines are tried for the epipole, as shares of their count."""


class Parallax:
    def __init__(self) -> None:
        self.present = False
        self._share = 0.0
        self._drift = np.zeros((4, 2))
        self._travel = 0.0

    def movers(
        self,
        regions: list[MotionRegion],
        camera: CameraMotion,
        before: SmallFrame,
        now: SmallFrame,
        known: Array,
    ) -> list[MotionRegion]:
        """Those of `regions` that depth cannot explain.

        What moved in the last frame, `known`, needs less proof.
        """
        corners = outline(now.size)
        step = moved(corners, camera.matrix) - corners
        self._drift += _MEMORY / 2 * (step - self._drift)
        self._travel += _MEMORY / 2 * (float(np.linalg.norm(step)) - self._travel)
        if camera.now_from_before is None:
            shift = np.linalg.norm(camera.now - camera.before, axis=1)
            if self.present and len(shift) and np.median(shift) > 1:
                # It travels on, too fast for any one homography, so nothing can be told.
                return []
            self._share *= 1 - _MEMORY
            self.present &= self._share > _SHARE / 2
            return regions
        # A rolling shutter makes shake look like parallax, but shake leads nowhere.
        if float(np.linalg.norm(self._drift)) <= _ONE_WAY * self._travel:
            self.present = False
            return regions
        mask = mask_of(regions, now.grey.shape)
        expected = moved(camera.before, camera.matrix)
        x, y = camera.now.clip(0, np.subtract(now.size, 1)).astype(int).T
        epipole, shows = _find_epipole(expected, camera.now)
        free = mask[y, x] == 0
        self._share += _MEMORY * (shows[free].sum() / max(free.sum(), 1) - self._share)
        self.present = self._share > (_SHARE / 2 if self.present else _SHARE)
        if not self.present or epipole is None:
            return regions
        shares = [_STRAYS / 2 if _covered(one, known) else _STRAYS for one in regions]
        return [
            one
            for one, share in zip(regions, shares, strict=True)
            if _strays(one, share, epipole, camera, before.texture, now.texture)
        ]


def warm_up() -> None:
    points = np.arange(20, dtype=np.float32).reshape(-1, 2)
    _find_epipole(points, 2 * points)


def _covered(region: MotionRegion, mask: Array) -> bool:
    x, y, w, h = map(int, region.box)
    return cv2.countNonZero(mask[y : y + h, x : x + w]) > 0.3 * w * h


def _find_epipole(expected: Array, found: Array) -> tuple[Array | None, Array]:
    """The homogeneous point that most corners' leftover motion points at, and those corners."""
    left = np.linalg.norm(found - expected, axis=1)
    off = np.flatnonzero(left > _SLIP)
    shows = np.zeros(len(found), bool)
    if len(off) < 6:
        return None, shows
    expected, found = expected[off], found[off]
    lines = _cross(_homogeneous(expected), _homogeneous(found))
    tries = _cross(*lines[(_PAIRS * len(off)).astype(int)])
    errors = _off_line(tries, expected, found)
    best = np.minimum(errors, _SLIP).sum(axis=1).argmin()
    shows[off] = errors[best] < np.minimum(_SLIP, left[off] / 3)
    return tries[best], shows


def _strays(
    region: MotionRegion,
    share: float,
    epipole: Array,
    camera: CameraMotion,
    before: Array,
    now: Array,
) -> bool:
    """Whether `share` of the region's corners move as no fixed thing would."""
    left, top, w, h = map(int, region.box)
    x, y = max(left - _WINDOW // 2, 0), max(top - _WINDOW // 2, 0)
    patch = now[y : top + h + _WINDOW // 2, x : left + w + _WINDOW // 2]
    inside = np.zeros_like(patch)
    cv2.drawContours(inside, [region.outline], -1, 1, cv2.FILLED, offset=(-x, -y))
    # A point on a straight edge slides along it, and so seems to stray.
    eigen = cv2.cornerEigenValsAndVecs(patch, _WINDOW, 3)
    inside &= eigen[..., :2].min(axis=2) > _ROUND * eigen[..., :2].max(axis=2)
    corners = cv2.goodFeaturesToTrack(patch, 30, 0.1, 4, mask=inside)
    if corners is None:
        return False
    points = corners.reshape(-1, 2) + np.array((x, y), np.float32)
    earlier, found = track(now, before, points, 3)
    expected = moved(earlier, camera.matrix)
    allowed = _SLIP + 0.15 * np.linalg.norm(points - expected, axis=1)
    astray = _off_line(epipole[None], expected, points)[0] > allowed
    # Near scenery sweeps through the picture. What keeps its place travels with the camera.
    swept = np.linalg.norm(expected - earlier, axis=1)
    astray |= np.linalg.norm(points - earlier, axis=1) < 0.6 * swept - _SLIP
    return int(np.sum(found & astray)) >= max(3, share * int(found.sum()))


@kernel
def _off_line(epipoles: Array, expected: Array, found: Array) -> Array:
    """For each epipole, how far each point has left its line. Infinite for the point (0, 0, 0)."""
    errors = np.empty((len(epipoles), len(found)))
    for n in range(len(epipoles)):
        for i in range(len(found)):
            x, y = expected[i, 0], expected[i, 1]
            u, v = epipoles[n, 0] - epipoles[n, 2] * x, epipoles[n, 1] - epipoles[n, 2] * y
            across, length = u * (found[i, 1] - y) - v * (found[i, 0] - x), np.sqrt(u * u + v * v)
            errors[n, i] = abs(across) / length if length > 0 else np.inf
    return errors


@kernel
def _cross(first: Array, second: Array) -> Array:
    """As `np.cross`, which takes ten times as long on so few."""
    products = np.empty_like(first)
    for i in range(len(first)):
        for axis in range(3):
            a, b = (axis + 1) % 3, (axis + 2) % 3
            products[i, axis] = first[i, a] * second[i, b] - first[i, b] * second[i, a]
    return products


def _homogeneous(points: Array) -> Array:
    return np.column_stack([points, np.ones(len(points))])
