"""Starts a map by triangulating two views of one camera."""

from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation import bundle_adjustment
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.vision import klt
from tracking_nodes.core.visual_odometry.corners import MARGIN
from tracking_nodes.core.visual_odometry.feature_track import FeatureTrack, velocity_of
from tracking_nodes.core.visual_odometry.frame import Frame
from tracking_nodes.core.visual_odometry.local_map import LocalMap

FEWEST = 50
"""Landmarks to start a map. Fewer start in barer scenes, but fix the first motion less well."""
_PARALLAX = 4.0
"""Pixels by which a third of the points must be off any pure turn."""


class _Solution(NamedTuple):
    misfit: float
    first_from_second: Array
    points: Array
    spreads: Array
    good: Array


class MonoInitializer:
    """Follows the first keyframe's landmarks until the camera has moved enough to place them."""

    def __init__(self, local: LocalMap, first: FeatureTrack) -> None:
        self.local = local
        self.first = first
        self._last = first
        self._origins = first.pixels
        self._speeds = np.zeros_like(first.pixels)

    @property
    def hopeless(self) -> bool:
        return len(self._last.ids) < max(FEWEST, len(self.first.ids) // 3)

    def add(self, frame: Frame, depth: float) -> FeatureTrack | None:
        """The frame's track once the landmarks are placed, at a median distance of `depth`."""
        self._follow(frame)
        last, pinhole = self._last, frame.pinhole
        if self.hopeless or not (solution := _solve(pinhole, self._origins, last.pixels)):
            return None
        good, origin = solution.good, self.first.world_from_view
        scale = depth / np.median(np.linalg.norm(solution.points[good], axis=1))
        landmarks, rows = self.local.landmarks, self.local.rows(last.ids[good])[1]
        before = np.linalg.norm(landmarks["point"][rows] - origin[:3, 3], axis=1)
        points = scale * solution.points[good]
        landmarks["reach"][rows] *= np.linalg.norm(points, axis=1) / before
        landmarks["point"][rows] = matrices.apply(origin, points)
        landmarks["spread"][rows] = scale * solution.spreads[good] @ origin[:3, :3].T
        landmarks["seen"][rows] = 5
        self.local.remove(np.setdiff1d(np.arange(len(landmarks)), rows))
        motion = matrices.scaled(solution.first_from_second, scale)
        pose, velocity = origin @ motion, velocity_of(motion, frame.stamp - self.first.frame.stamp)
        return FeatureTrack(
            frame, pose, last.ids[good], last.pixels[good], last.likeness[good], velocity
        )

    def _follow(self, frame: Frame) -> None:
        last = self._last
        rough, likeness = klt.follow(
            last.frame.pyramid, last.pixels, frame.pyramid, last.pixels + self._speeds, 4
        )
        exact, fresh = klt.follow(self.first.frame.pyramid, self._origins, frame.pyramid, rough, 0)
        same = (fresh > 0.9) & (np.linalg.norm(exact - rough, axis=1) < 1.5)
        pixels = np.where(same[:, None], exact, rough)
        kept = (likeness > 0.8) & frame.pinhole.contains(pixels, MARGIN - 2)
        self._origins, self._speeds = self._origins[kept], (pixels - last.pixels)[kept]
        self._last = FeatureTrack(
            frame, last.world_from_view, last.ids[kept], pixels[kept], fresh[kept]
        )


def _solve(pinhole: Pinhole, first: Array, second: Array) -> _Solution | None:
    """None while the parallax is too small, or two different motions explain the views alike."""
    if np.quantile(_parallax(pinhole, first, second), 0.67) < _PARALLAX:
        return None
    solutions = [_refine(pinhole, first, second, one) for one in _motions(pinhole, first, second)]
    if not solutions:
        return None
    best = min(solutions, key=lambda solution: solution.misfit)
    headings = [one.first_from_second[:3, 3] for one in (best, *solutions)]
    headings = [heading / (np.linalg.norm(heading) + 1e-12) for heading in headings]
    for rival, heading in zip(solutions, headings[1:], strict=True):
        if heading @ headings[0] < np.cos(0.25) and rival.misfit < 1.3 * best.misfit + 0.01:
            return None
    distances = np.linalg.norm(best.points, axis=1)
    placed = best.good & (np.linalg.norm(best.spreads, axis=1) < 0.15 * distances)
    return best if placed.sum() >= max(0.8 * FEWEST, 0.4 * len(first)) else None


def _parallax(pinhole: Pinhole, first: Array, second: Array) -> Array:
    a, b = (
        rays / np.linalg.norm(rays, axis=1)[:, None] for rays in map(pinhole.rays, (first, second))
    )
    off = np.zeros(len(a))
    for _ in range(4):
        u, _, vt = np.linalg.svd(b.T @ (a / (1 + off[:, None])))
        off = pinhole.fx * np.linalg.norm(a @ (u @ vt).T - b, axis=1)
    return off


def _motions(pinhole: Pinhole, first: Array, second: Array) -> list[Array]:
    """Candidates for `second_from_first`: the five-point solver's, and a plane's, which it
    cannot tell apart."""
    motions = []
    essential, inliers = cv2.findEssentialMat(first, second, pinhole.k, cv2.RANSAC, 0.999, 1.0)
    if essential is not None:
        turn, shift = cv2.recoverPose(essential[:3], first, second, pinhole.k, mask=inliers)[1:3]
        motions.append(matrices.rigid(turn, shift[:, 0]))
    plane, inliers = cv2.findHomography(first, second, cv2.RANSAC, 2.0)
    if plane is not None:
        ahead = pinhole.rays(first[inliers[:, 0] > 0]).mean(axis=0)
        for turn, shift, normal in zip(
            *cv2.decomposeHomographyMat(plane, pinhole.k)[1:], strict=True
        ):
            if ahead @ normal[:, 0] > 0:
                motions.append(matrices.rigid(turn, shift[:, 0]))
    return [one for one in motions if np.isfinite(one).all() and one[:3, 3].any()]


def _refine(pinhole: Pinhole, first: Array, second: Array, second_from_first: Array) -> _Solution:
    a, b, count = pinhole.rays(first), pinhole.rays(second), len(first)
    turned = np.cross(b, a @ second_from_first[:3, :3].T)
    shifted = np.cross(b, second_from_first[:3, 3])
    inverse_depth = -(turned * shifted).sum(axis=1) / ((shifted**2).sum(axis=1) + 1e-18)
    inverse_depth = np.maximum(inverse_depth, 0.01 * np.median(abs(inverse_depth)) + 1e-9)
    problem = bundle_adjustment.Problem(
        np.array([np.eye(4), matrices.inverse(second_from_first)]),
        np.array([False, True]),
        np.tile((*pinhole[:4], 1.0), (2, 1)),
        a / inverse_depth[:, None],
        np.repeat((0, 1), count),
        np.tile(np.arange(count), 2),
        np.column_stack([np.concatenate([first, second]), np.full(2 * count, np.nan)]),
    )
    poses, points, spreads, errors, _ = bundle_adjustment.adjust(problem, (1.0,) * 8)
    errors = errors.reshape(2, -1).sum(axis=0)
    return _Solution(
        float(np.mean(np.minimum(errors, 1) ** 2)), poses[1], points, spreads, errors < 1.5
    )
