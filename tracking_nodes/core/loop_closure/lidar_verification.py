"""Finds the keyframes that a LiDAR's view may show, and verifies each by ICP."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import eigvalsh

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.icp import register
from tracking_nodes.core.lidar.surfels import SurfelMap, parts_of
from tracking_nodes.core.loop_closure.birds_eye import BirdsEye, likeness
from tracking_nodes.core.loop_closure.global_map import NO_PAIRS, GlobalMap
from tracking_nodes.core.loop_closure.verification import LoopMatch
from tracking_nodes.core.vision.view import KeyframeView

NEAR = 0.6
"""Median ranges between two views of one place. Further apart, they share too few surfaces."""
_CANDIDATES = 4
"""Places that are tried for one view, at about 10 ms for each pose."""
_REGISTERED = 3000
"""At most so many surfels of the view that ICP aligns."""
_GUESS = 0.05, 0.02
"""Sigmas of ICP's first guess: a share of the median range, and radians."""
_SAME = 0.1
"""Median ranges, and radians, within which two poses are one."""
_REACH = 0.15
"""Median ranges within which ICP pairs surfels."""
_BESIDE, _GAP = (0.3, 0.03), (0.04, 0.006)
"""Two surfels match within these, along their plane and through it: metres, and share of range."""
_PARALLEL = 0.85
"""And if the cosine of their normals is above this."""
_OVERLAP = 0.15
"""The least share of the view's surfels that match."""
_AGREEMENT, _AGREEMENT_IF_EXPECTED = 0.65, 0.45
"""The least share that match of those with one beside them, over that share within the view, which
foliage lowers. Wrong streets reach 0.6, but seldom just where odometry expects the right one."""
_SIGMA = 0.0005
"""Radians, and a share of the median range, by which a loop is off even with many matches."""
_FACING = 0.01
"""The least mean squared component of the normals in any direction. Below it a view is blank."""


def is_distinct(view: KeyframeView) -> bool:
    """Whether a view fixes a position. One of a blank tunnel or an open field does not."""
    normals = parts_of(view.surfels)[1]
    return bool(eigvalsh(normals.T @ normals)[0] > _FACING * len(normals))


def lidar_matches(
    global_map: GlobalMap,
    view: KeyframeView,
    reachable: Array,
    expected: Array | None,
    possible: Callable[[int, Array, float], bool],
) -> list[LoopMatch]:
    """One for each place that fits. `expected` is odometry's `map_from_view`.

    `possible` says whether odometry allows a pose relative to a keyframe, at a scene's depth.
    """
    if not is_distinct(view):
        return []
    poses, depth, query = global_map.poses(), view.depth, _Query(view)
    found: list[LoopMatch] = []

    def is_at(match: LoopMatch, pose: Array) -> bool:
        between = matrices.inverse(pose) @ poses[match.keyframe] @ match.keyframe_from_view
        apart = np.linalg.norm(matrices.to_vector(between).reshape(2, 3), axis=1)
        return bool((apart < (_SAME * depth, _SAME)).all())

    for keyframe, guess in _guesses(global_map, view, reachable, expected):
        tried = any(is_at(one, poses[keyframe] @ guess) for one in found)
        near = np.linalg.norm(guess[:3, 3]) < NEAR * depth
        if near and not tried and possible(keyframe, guess, depth):
            surfels = global_map.keyframes[keyframe].view.surfels
            found += filter(None, [query.verify(keyframe, surfels, guess)])
    return [
        one
        for one in found
        if one.score > _AGREEMENT or (expected is not None and is_at(one, expected))
    ]


def _guesses(
    global_map: GlobalMap, view: KeyframeView, reachable: Array, expected: Array | None
) -> Iterator[tuple[int, Array]]:
    """Keyframes, each with a `keyframe_from_view`: odometry's, and then by the place's look."""
    poses, depth, left = global_map.poses(), view.depth, reachable.copy()
    if expected is not None:
        distances = np.linalg.norm(poses[:, :3, 3] - expected[:3, 3], axis=1)
        nearest = int(np.where(reachable, distances, np.inf).argmin())
        yield nearest, matrices.inverse(poses[nearest]) @ expected
    ours = BirdsEye(view.surfels, depth)
    scores = likeness(ours.scan_context(), np.array(global_map.scan_contexts))
    for _ in range(_CANDIDATES):
        if not left.any():
            break
        number = int(np.where(left, scores, -np.inf).argmax())
        left &= np.linalg.norm(poses[:, :3, 3] - poses[number, :3, 3], axis=1) > NEAR * depth
        theirs = BirdsEye(global_map.keyframes[number].view.surfels, depth)
        yield from ((number, pose) for pose in ours.poses_in(theirs))


class _Query:
    """A sample of a view's surfels, to be aligned with keyframes."""

    def __init__(self, view: KeyframeView) -> None:
        self._depth = view.depth
        sampled = np.arange(len(view.surfels)) % (len(view.surfels) // _REGISTERED + 2) == 0
        self._points, self._normals = parts_of(view.surfels[sampled])
        rest = SurfelMap(view.surfels[~sampled], _REACH * self._depth)
        self._own_agreement = max(self._compare(rest, np.eye(4))[2], _AGREEMENT_IF_EXPECTED)

    def verify(self, keyframe: int, surfels: Array, guess: Array) -> LoopMatch | None:
        """ICP cannot tell the two sides of a wall apart, so it is repeated with what matches."""
        depth, theirs = self._depth, SurfelMap(surfels, _REACH * self._depth)
        prior = np.diag(np.repeat((_GUESS[0] * depth, _GUESS[1]), 3) ** 2)
        rough = register(theirs, self._points, guess, prior).pose
        matched, overlap, agreement = self._compare(theirs, rough)
        score = agreement / self._own_agreement
        if overlap < _OVERLAP or score < _AGREEMENT_IF_EXPECTED:
            return None
        fine = register(theirs, self._points[matched], rough, prior / 100)
        if len(fine.degenerate):
            return None
        spread = np.linalg.inv(fine.information).diagonal()[:3].sum() ** 0.5
        sigma, count = _SIGMA + spread / depth, int(matched.sum())
        return LoopMatch(keyframe, fine.pose, 1.0, depth, sigma, count, NO_PAIRS, score)

    def _compare(self, theirs: SurfelMap, pose: Array) -> tuple[Array, float, float]:
        """Which surfels match, and their share of all and of those with one of theirs beside."""
        placed, normals = matrices.apply(pose, self._points), self._normals
        distances, planes = theirs.nearest(placed)
        gaps = np.abs(np.einsum("ij,ij->i", planes[:, :3], placed) - planes[:, 3])
        cosines = np.einsum("ij,ij->i", planes[:, :3], normals @ pose[:3, :3].T)
        ranges = np.linalg.norm(self._points, axis=1)
        # Along the plane, so that a wall which stands further off counts against a match.
        beside = distances**2 - gaps**2 < (_BESIDE[0] + _BESIDE[1] * ranges) ** 2
        matched = beside & (gaps < _GAP[0] + _GAP[1] * ranges) & (cosines > _PARALLEL)
        return matched, _share(normals[matched], normals), _share(normals[matched], normals[beside])


def _share(some: Array, normals: Array) -> float:
    """Of the normals that face the worst direction, since walls match all along a corridor."""
    return float(eigvalsh(some.T @ some, normals.T @ normals + np.eye(3))[0])
