"""Recognises a place that a depth camera has mapped from the other side, near odometry's guess.

No descriptor survives such a change of view, but walls and floor do, and so do the positions of
the corners on them. ICP aligns the surfaces, and the corners then show the shift along them.
"""

import math

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.icp import register
from tracking_nodes.core.lidar.voxel_map import VoxelMap
from tracking_nodes.core.loop_closure.global_map import NO_PAIRS, OPPOSITE, GlobalMap
from tracking_nodes.core.loop_closure.trail import ViewTrail
from tracking_nodes.core.loop_closure.verification import LoopMatch, landmarks_near, neighbours
from tracking_nodes.core.vision.depth_icp import Surface
from tracking_nodes.core.vision.view import KeyframeView

_SEEN, _FAR = 0.25, 1.25
"""A keyframe is tried if it faces this share of the view's landmarks, within so many depths."""
_SPAN, _EVERY = 6, 3
"""Keyframes on either side of it that add their landmarks. Every so many add their surfaces."""
_REACH = (1.5, 0.15)
"""Metres and radians from odometry's guess that are searched."""
_REGISTERED = 1200
"""Points of the view's coarse depth map, for ICP."""
_AGREEMENT = 0.8
"""The least share of those that lie on a mapped surface, of all that are near one."""
_SAME = 0.04
"""Metres within which two corners are one."""
_FEWEST = 40
"""Corners that must coincide."""
_CHANCE = 10
"""Votes that every shift starts with, so that a bare surface has no veto."""
_UNIQUE, _CONSENT = 1.6, 0.6
"""The winner's votes over those of the next shift: for one kind of surface, and for the other."""
_PARALLEL = 0.8
"""The cosine between the normals of surfaces of one direction."""
_SIGMA = 0.002
"""Radians, and a share of the scene's depth, by which a loop is off even with many corners."""
_VAGUE = 0.01
"""The largest sigma of the view's position, as a share of the scene's depth."""


def opposite_match(
    global_map: GlobalMap, trail: ViewTrail, reachable: Array, allowed: Array, expected: Array
) -> LoopMatch | None:
    """`expected` is odometry's `map_from_view`. The map and the view are in metres."""
    view = trail.newest.keyframe_pose.view
    opposite = reachable & (global_map.poses()[:, :3, 2] @ expected[:3, 2] < OPPOSITE)
    if not view.coarse_depth.size or not opposite.any():
        return None
    points = trail.landmarks()["point"].astype(float)
    keyframe = _facing(global_map, opposite, expected, points, view.depth)
    if keyframe is None:
        return None
    guess = matrices.inverse(global_map.keyframes[keyframe].map_from_view) @ expected
    surfaces = _surfaces(global_map, keyframe, allowed)
    own = np.concatenate([_depth_points(*one) for one in trail.views()[::_EVERY]])
    own = own[:: len(own) // _REGISTERED + 1]
    pose = register(surfaces, own, guess, np.diag(np.repeat(_REACH, 3) ** 2) / 9).pose

    corners = KDTree(landmarks_near(global_map, keyframe, allowed, _SPAN)["point"])
    placed = matrices.apply(pose, points)
    normals = surfaces.planes(placed, np.zeros(3))[:, :3]
    if (shift := _likeliest_shift(placed, normals, corners)) is None:
        return None
    pose[:3, 3] += shift
    for _ in range(3):
        rows, partners = _coinciding(matrices.apply(pose, points), corners)
        if len(rows) < _FEWEST:
            return None
        pose = _rigid_fit(points[rows], corners.data[partners])

    depth, vagueness = view.depth, _position_sigma(points[rows]) / view.depth
    held = register(surfaces, own, pose, 1e-8 * np.eye(6))
    if vagueness > _VAGUE or held.agreement < _AGREEMENT:
        return None
    # Some corners coincide by chance, so none are merged.
    return LoopMatch(keyframe, pose, 1.0, depth, _SIGMA + vagueness, len(rows), NO_PAIRS, len(rows))


def _facing(
    global_map: GlobalMap, opposite: Array, map_from_view: Array, points: Array, depth: float
) -> int | None:
    """The keyframe that should have seen most of these landmarks from the other side."""
    poses, shares = global_map.poses(), {}
    for number in np.flatnonzero(opposite):
        if (view := global_map.keyframes[number].view).coarse_depth.size:
            seen = matrices.apply(matrices.inverse(poses[number]) @ map_from_view, points)
            seen = seen[seen[:, 2] < _FAR * depth]
            shares[int(number)] = view.pinhole.contains(view.pinhole.project(seen)).sum()
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] > _SEEN * len(points) else None


def _depth_points(view: KeyframeView, pose: Array) -> Array:
    if not view.coarse_depth.size:
        return np.zeros((0, 3))
    return Surface(view.pinhole, view.coarse_depth, 0.0, pose).points()


def _surfaces(global_map: GlobalMap, keyframe: int, allowed: Array) -> VoxelMap:
    voxels = VoxelMap(1 << 15)
    for number, between in neighbours(global_map, keyframe, allowed, _SPAN):
        if (number - keyframe) % _EVERY == 0:
            points = _depth_points(global_map.keyframes[number].view, between)
            voxels.add(points, between[:3, 3], spacing=0.4)
    return voxels


def _likeliest_shift(points: Array, normals: Array, corners: KDTree) -> Array | None:
    """Each pair of a point and a corner votes for its shift. None if no shift stands out.

    A tiled floor fits at many shifts, and so does a brick wall, but seldom at the same ones. So the
    commonest direction of surface and all the others vote apart, and one of them must be sure.
    """
    points, normals = points[normals.any(axis=1)], normals[normals.any(axis=1)]
    pairs = KDTree(points).sparse_distance_matrix(corners, _REACH[0], output_type="ndarray")
    shifts = corners.data[pairs["j"]] - points[pairs["i"]]
    commonest = np.linalg.eigh(normals.T @ normals)[1][:, -1]
    alike = (np.abs(normals @ commonest) > _PARALLEL)[pairs["i"]]
    kinds = _votes(shifts[alike]) + _CHANCE, _votes(shifts[~alike]) + _CHANCE
    peak = np.unravel_index((kinds[0] * kinds[1]).argmax(), kinds[0].shape)
    leads = []
    for votes in kinds:
        won = votes[peak]
        votes[tuple(slice(max(at - 3, 0), at + 4) for at in peak)] = 0
        leads.append(won / votes.max())
    clear = max(leads) > _UNIQUE and min(leads) > _CONSENT
    return (np.array(peak) + 1) * _SAME - _REACH[0] if clear else None


def _votes(shifts: Array) -> Array:
    """In overlapping blocks of eight cells, so that no peak is split by a boundary."""
    shape = (int(2 * _REACH[0] / _SAME) + 2,) * 3
    cells = np.ravel_multi_index(tuple(((shifts + _REACH[0]) / _SAME).astype(int).T), shape)
    votes = np.bincount(cells, minlength=math.prod(shape)).reshape(shape).astype(np.int32)
    votes = votes[1:] + votes[:-1]
    votes = votes[:, 1:] + votes[:, :-1]
    return votes[:, :, 1:] + votes[:, :, :-1]


def _coinciding(points: Array, corners: KDTree) -> tuple[Array, Array]:
    """The indices of points, and of their corners. No corner is taken twice."""
    distances, nearest = corners.query(points, distance_upper_bound=_SAME)
    rows = np.argsort(distances)[: np.isfinite(distances).sum()]
    partners, first = np.unique(nearest[rows], return_index=True)
    return rows[first], partners


def _rigid_fit(points: Array, targets: Array) -> Array:
    middle, target = points.mean(axis=0), targets.mean(axis=0)
    rotation = Rotation.align_vectors(targets - target, points - middle)[0].as_matrix()
    return matrices.rigid(rotation, target - rotation @ middle)


def _position_sigma(points: Array) -> float:
    """Of the camera that has these points, each good to half of `_SAME`."""
    shifts = np.broadcast_to(np.eye(3), (len(points), 3, 3))
    rows = np.concatenate([shifts, matrices.cross_matrices(points)], axis=2).reshape(-1, 6)
    return _SAME / 2 * float(np.linalg.inv(rows.T @ rows).diagonal()[:3].sum()) ** 0.5
