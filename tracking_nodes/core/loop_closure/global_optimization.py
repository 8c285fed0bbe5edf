"""Makes the whole map consistent: the pose graph, then a bundle adjustment of any landmarks.

`correct` is a pure function of plain data, for a worker process.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import coo_matrix

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation import bundle_adjustment
from tracking_nodes.core.estimation.components import components
from tracking_nodes.core.estimation.graph_constraints import Constraints
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.global_map import NO_PAIRS, GlobalMap, misses
from tracking_nodes.core.vision import calibration_bias
from tracking_nodes.core.vision.depth_icp import Surface
from tracking_nodes.core.vision.view import SURE, KeyframeView

_FIRST_WIDTHS, _WIDTHS = (8.0, 4.0, 2.0), (1.5, 1.5, 1.0, 1.0, 1.0, 1.0)
"""Pixels: the width of the loss in each step. Surfaces are matched anew before each later one."""
_CONFLICT = 1.15
"""Surfaces that raise the landmarks' loss by this factor contradict them. Noise adds about 2%."""
_DEPTH_BIAS = 0.015
"""Metres. A depth camera's own distortion bends a path by about 1 cm, so a conflict that moves the
path by less than this is put down to the surfaces, and a larger one to the landmarks' drift."""
_MAX_ICP_PARTNERS = 12
"""Views that each coarse depth map is aligned with. Each pair costs an ICP step per round."""
_MIN_COVISIBLE = 10
"""Landmarks that two views must share for ICP, as evidence that their surfaces overlap."""
_CACHED_SURFACES = 128
"""Kept at a time: each is twelve times the size of its coarse depth map."""


class GlobalProblem(NamedTuple):
    metric: bool
    poses: Array
    constraints: Constraints
    pairs: list[Array]
    """For each constraint."""
    views: list[KeyframeView]
    opposite: Array
    """Which constraints are loops from the other side. They join no landmarks."""


class Corrected(NamedTuple):
    poses: Array
    scales: Array
    kept: Array
    points: list[Array]
    """For each keyframe: those of its observations, in its own frame and unit."""


def job_for(global_map: GlobalMap) -> GlobalProblem:
    rows = [
        (one.first, one.second, one.first_from_second, one.sigmas, one.ratio, one.matches > 0)
        for one in global_map.constraints
    ]
    constraints = Constraints(*map(np.array, zip(*rows, strict=True)))
    unneeded: dict[str, Any] = {"features": None, "surfels": None}
    views = [keyframe.view._replace(**unneeded) for keyframe in global_map.keyframes]
    constraints = constraints._replace(log_scale=np.log(constraints.log_scale))
    return GlobalProblem(
        global_map.metric,
        global_map.poses(),
        constraints,
        [constraint.pairs for constraint in global_map.constraints],
        views,
        constraints.loop & ~np.array([one.by_look for one in global_map.constraints]),
    )


def correct(job: GlobalProblem) -> Corrected:
    # Here, so that only a process that optimises loads GTSAM.
    from tracking_nodes.core.estimation.pose_graph import optimise

    first = np.arange(len(job.poses)) == 0
    poses, scales, kept = optimise(job.poses, job.constraints, first, not job.metric)
    counts = [len(view.observations) for view in job.views]
    if not any(counts) or (job.opposite.any() and (job.opposite == job.constraints.loop).all()):
        return Corrected(poses, scales, kept, [view.observations["point"] for view in job.views])
    views = np.repeat(np.arange(len(poses)), counts)
    observations = np.concatenate([view.observations for view in job.views])
    pairs = [NO_PAIRS, *(p for p, ok in zip(job.pairs, kept, strict=True) if ok)]
    landmarks = _merged(observations["id"], np.concatenate(pairs))

    own = observations["point"] * scales[views, None]
    points = np.empty((landmarks.max() + 1, 3))
    surest_last = np.argsort(-observations["uncertainty"], kind="stable")
    points[landmarks[surest_last]] = matrices.apply(poses[views], own)[surest_last]

    cameras = np.array([(*view.pinhole[:4], view.inverse_depth_noise) for view in job.views])
    readings = np.column_stack([observations["pixel"], observations["inverse_depth"]]).astype(float)
    effects = _effects(job.views, readings, np.cumsum([0, *counts]))
    if job.metric:
        _hold_scale(observations, views, readings, cameras, effects)
    used = np.unique(landmarks * len(poses) + views, return_index=True)[1]
    effects = effects[used]
    believed = bundle_adjustment.Biases(
        effects, np.zeros(calibration_bias.COUNT), calibration_bias.prior_information(len(used))
    )
    problem = bundle_adjustment.Problem(
        poses, ~first, cameras, points, views[used], landmarks[used], readings[used], believed
    )
    adjusted = _adjust(problem, job.views)
    poses = adjusted.world_from_views
    own = matrices.apply(matrices.inverse(poses)[views], adjusted.points[landmarks])
    own = np.where(own[:, 2:] > 0, own / scales[views, None], observations["point"])
    if _misses_any(poses, job.constraints.only(job.opposite & kept)):
        poses = optimise(poses, _remeasured(job, poses).only(kept), first, False)[0]
    return Corrected(poses, scales, kept, np.split(own, np.cumsum(counts)[:-1]))


def _misses_any(poses: Array, loops: Constraints) -> bool:
    measured = poses[loops.first] @ loops.first_from_second
    return any(map(misses, measured, poses[loops.second], loops.sigmas))


def _remeasured(job: GlobalProblem, poses: Array) -> Constraints:
    """As an adjustment has left them, except for the loops that it knows nothing of."""
    known = job.constraints
    adjusted = matrices.inverse(poses[known.first]) @ poses[known.second]
    between = np.where(job.opposite[:, None, None], known.first_from_second, adjusted)
    return known._replace(first_from_second=between, loop=np.zeros_like(known.loop))


def _adjust(
    problem: bundle_adjustment.Problem, views: list[KeyframeView]
) -> bundle_adjustment.Adjusted:
    """By landmarks and surfaces. Where the two conflict, one is biased: see `_DEPTH_BIAS`."""
    sparse = dense = bundle_adjustment.adjust(problem, _FIRST_WIDTHS)
    if overlaps := _overlaps(problem, views):
        for width in _WIDTHS:
            factors = _factors(dense.world_from_views, views, dense.biases, overlaps)
            with_surfaces = _from(dense, problem)._replace(factors=factors)
            dense = bundle_adjustment.adjust(with_surfaces, (width,))
        before, after = (np.log1p(one.errors**2).mean() for one in (sparse, dense))
        shift = _shift(sparse.world_from_views, dense.world_from_views)
        if after < _CONFLICT * before or shift > _DEPTH_BIAS:
            return dense
    for widths in zip(_WIDTHS[::2], _WIDTHS[1::2], strict=True):
        sparse = bundle_adjustment.adjust(_from(sparse, problem), widths)
    return sparse


def _from(
    start: bundle_adjustment.Adjusted, problem: bundle_adjustment.Problem
) -> bundle_adjustment.Problem:
    assert problem.biases
    return problem._replace(
        world_from_views=start.world_from_views,
        points=start.points,
        biases=problem.biases._replace(start=start.biases),
    )


def _shift(poses: Array, others: Array) -> float:
    """The root mean square distance between two paths, once they are aligned."""
    ours, theirs = (one[:, :3, 3] - one[:, :3, 3].mean(axis=0) for one in (poses, others))
    turn = orthogonal_procrustes(ours, theirs)[0]
    return float(np.linalg.norm(ours @ turn - theirs) / np.sqrt(len(ours)))


def _overlaps(
    problem: bundle_adjustment.Problem, views: list[KeyframeView]
) -> list[tuple[int, int]]:
    """For each view with a surface: some others, near and far, that share landmarks with it."""
    sees = coo_matrix((np.ones(len(problem.views)), (problem.views, problem.landmarks))).tocsr()
    pairs = []
    for first, shared in enumerate((sees @ sees.T >= _MIN_COVISIBLE).tolil().rows):
        others = [other for other in shared if other != first and views[other].coarse_depth.size]
        count = min(len(others), _MAX_ICP_PARTNERS) if views[first].coarse_depth.size else 0
        pairs += [(first, others[index * len(others) // count]) for index in range(count)]
    return pairs


def _factors(
    poses: Array, views: list[KeyframeView], sizes: Array, overlaps: list[tuple[int, int]]
) -> bundle_adjustment.PoseFactors:
    @lru_cache(_CACHED_SURFACES)
    def surface(number: int) -> Surface:
        view = views[number]
        bowl = sizes[calibration_bias.BOWL] * view.inverse_depth_noise
        return Surface(
            view.pinhole, view.coarse_depth, bowl, matrices.from_vector(view.velocity * view.lag)
        )

    first, second = np.array(overlaps).T
    between = matrices.inverse(poses[first]) @ poses[second]
    pulls = [surface(a).pull(surface(b), m) for (a, b), m in zip(overlaps, between, strict=True)]
    return bundle_adjustment.PoseFactors(first, second, *map(np.array, zip(*pulls, strict=True)))


def _merged(ids: Array, pairs: Array) -> Array:
    """For each id a number from 0 up, the same for those that `pairs` join."""
    known, numbers = np.unique(np.concatenate([ids, pairs.ravel()]), return_inverse=True)
    first, second = numbers[len(ids) :].reshape(-1, 2).T
    labels = components(first, second, len(known))[numbers[: len(ids)]]
    return np.unique(labels, return_inverse=True)[1].astype(np.int64)


def _effects(views: list[KeyframeView], readings: Array, starts: Array) -> Array:
    """Biases are solved for the newest camera. Other cameras' are taken off `readings` as known."""
    effects = np.zeros((len(readings), 3, calibration_bias.COUNT), np.float32)
    for view, start, end in zip(views, starts, starts[1:], strict=False):
        pixels, inverse_depth = readings[start:end, :2], 1 / view.observations["point"][:, 2]
        own = calibration_bias.effects(
            view.pinhole, view.inverse_depth_noise, pixels, inverse_depth, view.velocity
        )
        if view.pinhole == views[-1].pinhole:
            effects[start:end] = own
        else:
            readings[start:end] -= own @ view.biases
    return effects


def _hold_scale(
    observations: Array, views: Array, readings: Array, cameras: Array, effects: Array
) -> None:
    """Where wheels gave the scale, the depths that they implied stand in as loose readings."""
    blind = np.bincount(views, np.isfinite(readings[:, 2]), len(cameras)) == 0
    if (chosen := blind[views] & (observations["uncertainty"] < SURE)).any():
        readings[chosen, 2] = 1 / observations["point"][chosen, 2]
        effects[chosen, 2] = 0
        cameras[blind, 4] = 0.2 * np.median(readings[chosen, 2])
