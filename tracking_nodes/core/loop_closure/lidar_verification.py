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
_REGISTERED = 2000
"""Surfels of the view that ICP aligns."""
_GUESS = 0.05, 0.02
"""Sigmas of ICP's first guess: a share of the median range, and radians."""
_GAP = 0.04, 0.006
"""Two surfels match within so many metres along the normal, and more for each metre of range."""
_PARALLEL = 0.85
"""And if the cosine of their normals is above this."""
_OVERLAP = 0.35
"""The least share of surfels that match, in every direction. Walls match all along a corridor."""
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
) -> Iterator[LoopMatch]:
    """First from the `expected` pose in the map, and then by the look of the place.

    `possible` says whether odometry allows a pose relative to a keyframe.
    """
    if not is_distinct(view):
        return
    poses, depth = global_map.poses(), view.depth
    if expected is not None:
        distances = np.linalg.norm(poses[:, :3, 3] - expected[:3, 3], axis=1)
        nearest = int(np.where(reachable, distances, np.inf).argmin())
        yield from _verified(
            global_map, nearest, view, [matrices.inverse(poses[nearest]) @ expected]
        )
    ours = BirdsEye(view.surfels, depth)
    scores = likeness(ours.scan_context(), np.array(global_map.scan_contexts))
    left = reachable.copy()
    for _ in range(_CANDIDATES):
        if not left.any():
            break
        number = int(np.where(left, scores, -np.inf).argmax())
        left &= np.linalg.norm(poses[:, :3, 3] - poses[number, :3, 3], axis=1) > NEAR * depth
        theirs = BirdsEye(global_map.keyframes[number].view.surfels, depth)
        guesses = [pose for pose in ours.poses_in(theirs) if possible(number, pose, depth)]
        yield from _verified(global_map, number, view, guesses)


def _verified(
    global_map: GlobalMap, keyframe: int, view: KeyframeView, guesses: list[Array]
) -> Iterator[LoopMatch]:
    depth = view.depth
    if not (guesses := [one for one in guesses if np.linalg.norm(one[:3, 3]) < NEAR * depth]):
        return
    theirs = SurfelMap(global_map.keyframes[keyframe].view.surfels)
    points, normals = parts_of(view.surfels[:: len(view.surfels) // _REGISTERED + 1])
    prior = np.diag(np.repeat((_GUESS[0] * depth, _GUESS[1]), 3) ** 2)
    for guess in guesses:
        found = register(theirs, points, guess, prior)
        matched = _matched(theirs, points, normals, found.pose)
        overlap = _overlap(normals, matched)
        if not len(found.degenerate) and overlap > _OVERLAP:
            spread = np.linalg.inv(found.information).diagonal()[:3].sum() ** 0.5
            sigma, count = _SIGMA + spread / depth, int(matched.sum())
            yield LoopMatch(keyframe, found.pose, 1.0, depth, sigma, count, NO_PAIRS)


def _overlap(normals: Array, matched: Array) -> float:
    """The share of the surfels that match, among those that face the worst direction."""
    everything = normals.T @ normals + np.eye(3)
    return float(eigvalsh(normals[matched].T @ normals[matched], everything)[0])


def _matched(theirs: SurfelMap, points: Array, normals: Array, pose: Array) -> Array:
    placed = matrices.apply(pose, points)
    planes = theirs.planes(placed, pose[:3, 3], np.zeros(len(points)))
    gaps = np.einsum("ij,ij->i", planes[:, :3], placed) - planes[:, 3]
    cosines = np.einsum("ij,ij->i", planes[:, :3], normals @ pose[:3, :3].T)
    return (np.abs(gaps) < _GAP[0] + _GAP[1] * np.linalg.norm(points, axis=1)) & (np.abs(cosines) > _PARALLEL)
