"""Tells near scenery from movers while the camera travels.

What a homography leaves of a fixed point's motion runs along the line to one point, the epipole.
"""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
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
_TRIES = 48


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
        before: Array,
        now: Array,
        known: Array,
    ) -> list[MotionRegion]:
        """Those of `regions` that depth cannot explain.

        `before` and `now` are reliefs. What moved in the last frame, `known`, needs less proof.
        """
        corners = outline((now.shape[1], now.shape[0]))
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
        mask = mask_of(regions, now.shape)
        expected = moved(camera.before, camera.matrix)
        x, y = camera.now.clip(0, np.subtract(now.shape[::-1], 1)).astype(int).T
        epipole, shows = _find_epipole(expected, camera.now)
        free = mask[y, x] == 0
        self._share += _MEMORY * (shows[free].sum() / max(free.sum(), 1) - self._share)
        # A rolling shutter makes shake look like parallax, but shake leads nowhere.
        onward = float(np.linalg.norm(self._drift)) > _ONE_WAY * self._travel
        self.present = onward and self._share > (_SHARE / 2 if self.present else _SHARE)
        if not self.present or epipole is None:
            return regions
        shares = [_STRAYS / 2 if _covered(one, known) else _STRAYS for one in regions]
        return [
            one
            for one, share in zip(regions, shares, strict=True)
            if _strays(one, share, epipole, camera, before, now)
        ]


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
    lines = np.cross(_homogeneous(expected[off]), _homogeneous(found[off]))
    pairs = np.random.default_rng(0).integers(len(off), size=(2, _TRIES))
    tries = np.cross(lines[pairs[0]], lines[pairs[1]])
    errors = _off_line(tries, expected[off], found[off])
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
    x, y, w, h = map(int, region.box)
    inside = np.zeros((h, w), np.uint8)
    cv2.drawContours(inside, [region.outline], -1, 1, cv2.FILLED, offset=(-x, -y))
    patch = now[y : y + h, x : x + w]
    # A point on a straight edge slides along it, and so seems to stray.
    eigen = cv2.cornerEigenValsAndVecs(patch, 11, 3)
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


def _off_line(epipoles: Array, expected: Array, found: Array) -> Array:
    """For each epipole, how far each point has left its line. Infinite for the point (0, 0, 0)."""
    towards = epipoles[:, None, :2] - epipoles[:, None, 2:] * expected
    left = found - expected
    across = np.abs(towards[..., 0] * left[:, 1] - towards[..., 1] * left[:, 0])
    length = np.linalg.norm(towards, axis=2)
    return np.divide(across, length, out=np.full_like(across, np.inf), where=length > 0)


def _homogeneous(points: Array) -> Array:
    return np.column_stack([points, np.ones(len(points))])
