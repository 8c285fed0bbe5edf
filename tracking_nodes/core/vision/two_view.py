"""A camera's turn and direction of travel between two images, by the epipolar constraint.

It serves the checks of a rig, so it starts from no guess, and gives nothing rather than a motion
that something else in the picture may have made.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, lengths, to_grey
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.matrices import best_rotation, rigid
from tracking_nodes.core.vision.camera_motion import cell_corners
from tracking_nodes.core.vision.klt import Pyramid, follow

_PIXELS = 320 * 240
"""Images are reduced to about so many. All pixels below are those of the reduced image."""
_CORNERS, _FEWEST = 96, 20
"""Cells that each give a corner, and the fewest corners that give a motion."""
_SMALLEST = 48
"""Pixels of the shorter side, below which a picture shows no motion."""
_TOP = 3
"""The pyramid's level at which KLT starts. It then reaches about 24 px."""
_LIKENESS = 0.85
"""The least correlation of a patch that was followed."""
_NOISE = 0.4
"""Pixels: the last width of the robust kernel. Inliers lie within twice that."""
_MAJORITY = 0.7
"""The share of the corners that one motion must explain. With less, it may be a mover's."""
_RELIEF, _FLAT, _PLANE_TRIALS = 0.35, 0.75, 15
"""A scene is flat if a homography, of so many trials, puts that share of the inliers within so
many pixels. It then has two solutions, and is also what the side of a lorry looks like."""
_RIVAL, _DISTINCT = 0.03, math.cos(math.radians(15))
"""Another direction, so far off, must cost more by this share of the corners."""
_ITERATIONS = 9
_STARTS = np.array(
    [(0, 0, 1), (1, 0, 0), (0, 1, 0), (1, 1, 1), (-1, 1, 1), (1, -1, 1), (-1, -1, 1)], float
)
"""Directions from which Gauss-Newton starts. Opposite ones are the same to it."""


class SmallView(NamedTuple):
    grey: Array
    pyramid: Pyramid
    lens: Lens
    scale: int
    """The image's pixels for each of `grey`, each way."""

    def rays(self, pixels: Array) -> Array:
        rays = self.lens.rays((pixels + 0.5) * self.scale - 0.5)
        return rays / lengths(rays)[:, None]


class ViewMotion(NamedTuple):
    before_from_after: Array | None
    """(4, 4). Its translation has a length of 1, or is zero if no parallax shows one."""
    flow: float = math.inf
    """The corners' median shift in pixels. Infinite if they were lost."""


def small_view(pixels: Array, lens: Lens) -> SmallView:
    scale = math.ceil(math.sqrt(pixels.shape[0] * pixels.shape[1] / _PIXELS) - 0.25) or 1
    height, width = (max(side // scale, 1) for side in pixels.shape[:2])
    pixels = pixels[: height * scale, : width * scale]
    if scale > 2:
        pixels = cv2.resize(pixels, (2 * width, 2 * height))
    grey = cv2.resize(to_grey(pixels), (width, height), interpolation=cv2.INTER_AREA)
    return SmallView(grey, Pyramid(grey), lens, scale)


def corners_of(view: SmallView, movers: Sequence[Box] = ()) -> Array:
    """(n, 2), spread over the picture outside the boxes. None at all if they are too few."""
    if min(view.grey.shape) < _SMALLEST:
        return np.zeros((0, 2))
    aspect = max(view.grey.shape) / min(view.grey.shape)
    corners = cell_corners(view.grey, round(math.sqrt(_CORNERS * aspect))).astype(float)
    for x, y, w, h in movers:
        offsets = corners * view.scale - (x, y)
        corners = corners[((offsets < 0) | (offsets > (w, h))).any(1)]
    return corners if len(corners) >= _FEWEST else corners[:0]


def motion_between(before: SmallView, corners: Array, after: SmallView) -> ViewMotion:
    found, likeness = follow(before.pyramid, corners, after.pyramid, corners, _TOP)
    kept = likeness > _LIKENESS
    first, second = np.split(before.rays(np.vstack([corners[kept], found[kept]])), 2)
    known = np.isfinite(first[:, 0] + second[:, 0])
    if known.sum() < _FEWEST:
        return ViewMotion(None)
    flow = np.sort(lengths(found - corners)[kept])[kept.sum() // 2]
    pixel = before.scale / before.lens.pinhole.fx
    return ViewMotion(relative_pose(first[known], second[known], pixel), float(flow))


def relative_pose(first: Array, second: Array, pixel: float) -> Array | None:
    """`first_from_second` for unit rays (n, 3), where a pixel spans so many radians."""
    noise, count = _NOISE * pixel, len(first)
    turn, misses = _pure_turn(first, second, noise)
    if (misses < noise).sum() > _MAJORITY * count:
        return rigid(turn, np.zeros(3))
    turns, ways, costs = _solve(first, second, turn, float(misses.mean()), noise)
    best = int(costs.argmin())
    rivals = abs(ways @ ways[best]) < _DISTINCT
    if (costs[rivals] < costs[best] + _RIVAL * count).any():
        return None
    misses, parallaxes = _epipolar(first, second, turns[best], ways[best]).T
    inliers = (abs(misses) < 2 * noise) & (parallaxes > -2 * noise)
    if inliers.sum() < _MAJORITY * count:
        return None
    flat = (rays[inliers, :2] / rays[inliers, 2:] for rays in (first, second))
    _, planar = cv2.findHomography(*flat, cv2.RANSAC, _RELIEF * pixel, maxIters=_PLANE_TRIALS)
    return None if planar is None or planar.mean() > _FLAT else rigid(turns[best], ways[best])


def warm_up() -> None:
    rays = np.random.default_rng(0).normal(0, 1, (2, _FEWEST, 3))
    rays /= lengths(rays)[..., None]
    relative_pose(rays[0], rays[1], 1e-3)
    _epipolar(rays[0], rays[1], np.eye(3), np.ones(3))
    pyramid = Pyramid(np.zeros((32, 32), np.uint8))
    follow(pyramid, np.ones((2, 2)), pyramid, np.ones((2, 2)), _TOP)


@kernel
def _cross(
    a: tuple[float, float, float], b: tuple[float, float, float]
) -> tuple[float, float, float]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _dot(a: tuple[float, float, float], b: tuple[float, float, float]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _turned(turn: Array, rays: Array, i: int) -> tuple[float, float, float]:
    x, y, z = rays[i, 0], rays[i, 1], rays[i, 2]
    return (
        turn[0, 0] * x + turn[0, 1] * y + turn[0, 2] * z,
        turn[1, 0] * x + turn[1, 1] * y + turn[1, 2] * z,
        turn[2, 0] * x + turn[2, 1] * y + turn[2, 2] * z,
    )


def _pure_turn(first: Array, second: Array, noise: float) -> tuple[Array, Array]:
    """The rotation that explains the most by itself, and the radians by which each ray misses."""
    weights = np.ones(len(first))
    for _ in range(3):
        turn = best_rotation((first.T * weights) @ second)
        misses = lengths(first - second @ turn.T)
        weights = 1 / (noise**2 + misses**2)
    return turn, misses


@kernel
def _epipolar(first: Array, second: Array, turn: Array, way: Array) -> Array:
    """For each ray: its shift across its epipolar line, and along it."""
    found, t = np.empty((len(first), 2)), (way[0], way[1], way[2])
    for i in range(len(first)):
        a, b = (first[i, 0], first[i, 1], first[i, 2]), _turned(turn, second, i)
        normal = _cross(t, a)
        sine = math.sqrt(_dot(normal, normal)) + 1e-9
        found[i, 0], found[i, 1] = _dot(normal, b) / sine, _dot(_cross(normal, a), b) / sine
    return found


@kernel
def _solve(
    first: Array, second: Array, start: Array, parallax: float, noise: float
) -> tuple[Array, Array, Array]:
    """From each of `_STARTS`: the rotation, the direction, and about how many rays they miss."""
    turns, ways, costs = np.empty((len(_STARTS), 3, 3)), _STARTS.copy(), np.zeros(len(_STARTS))
    system, row = np.empty((6, 7)), np.empty(7)
    for k in range(len(ways)):
        turn, way = turns[k], ways[k]
        turn[:] = start
        way /= math.sqrt((way * way).sum())
        for iteration in range(_ITERATIONS):
            width, t = max(parallax * 0.6**iteration, noise), (way[0], way[1], way[2])
            system[:] = 0.0
            for i in range(len(first)):
                a, b = (first[i, 0], first[i, 1], first[i, 2]), _turned(turn, second, i)
                normal = _cross(t, a)
                gain = 1 / (_dot(normal, normal) + 1e-3)
                miss, by_turn, by_way = _dot(normal, b), _cross(b, normal), _cross(a, b)
                along = _dot(t, a)
                for axis in range(3):
                    row[axis] = by_turn[axis]
                    row[3 + axis] = by_way[axis] - miss * gain * (t[axis] - along * a[axis])
                row[6], weight = -miss, gain / (1 + gain * (miss / width) ** 2) ** 2
                for m in range(6):
                    for n in range(7):
                        system[m, n] += weight * row[m] * row[n]
            for m in range(3):
                system[m, m] += 1e-6
                system[3 + m, 3 + m] += noise * noise
                for n in range(3):
                    system[3 + m, 3 + n] += t[m] * t[n]
            step = np.linalg.solve(system[:, :6], system[:, 6])
            for axis in range(3):
                cosine, sine = math.cos(step[axis]), math.sin(step[axis])
                for n in range(3):
                    u, v = turn[(axis + 1) % 3, n], turn[(axis + 2) % 3, n]
                    turn[(axis + 1) % 3, n] = cosine * u - sine * v
                    turn[(axis + 2) % 3, n] = sine * u + cosine * v
                way[axis] += step[3 + axis]
            way /= math.sqrt((way * way).sum())
        shifts = _epipolar(first, second, turn, way)
        sign = math.copysign(1.0, np.sign(shifts[:, 1]).sum())
        way *= sign
        for i in range(len(first)):
            square = shifts[i, 0] ** 2 + min(sign * shifts[i, 1], 0.0) ** 2
            costs[k] += square / (square + noise * noise)
    return turns, ways, costs
