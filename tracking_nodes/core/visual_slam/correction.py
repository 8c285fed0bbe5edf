"""Makes the whole map consistent: the pose graph, then a bundle adjustment of everything.

`correct` is a pure function of plain data, for a worker process.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.graph_links import Links
from tracking_nodes.core.visual_slam import bundle, flaws
from tracking_nodes.core.visual_slam.atlas import NO_PAIRS, Atlas
from tracking_nodes.core.visual_slam.relief import Surface
from tracking_nodes.core.visual_slam.view import SURE, View

_ROUNDS = ((8.0, 4.0, 2.0), (1.5, 1.5), (1.0, 1.0), (1.0, 1.0))
"""The widths of the loss. Surfaces are matched anew before each round."""
_PARTNERS = 12
_SHARED = 10
_SURFACES = 128
"""Kept at a time: each is twelve times the size of its relief."""


class Job(NamedTuple):
    metric: bool
    poses: Array
    links: Links
    pairs: list[Array]
    """For each link."""
    views: list[View]


class Corrected(NamedTuple):
    poses: Array
    scales: Array
    kept: Array
    points: list[Array]
    """For each place: those of its sightings, in its own frame and unit."""


def job_for(atlas: Atlas) -> Job:
    rows = [
        (one.first, one.second, one.first_from_second, one.sigmas, one.ratio, one.matches > 0)
        for one in atlas.links
    ]
    links = Links(*map(np.array, zip(*rows, strict=True)))
    views = [place.view._replace(features=None) for place in atlas.places]  # type: ignore[arg-type]
    links = links._replace(log_scale=np.log(links.log_scale))
    return Job(atlas.metric, atlas.poses(), links, [link.pairs for link in atlas.links], views)


def correct(job: Job) -> Corrected:
    # Here, so that only a process that optimises loads GTSAM.
    from tracking_nodes.core.geometry.pose_graph import optimise

    first = np.arange(len(job.poses)) == 0
    poses, scales, kept = optimise(job.poses, job.links, first, not job.metric)
    counts = [len(view.sightings) for view in job.views]
    views = np.repeat(np.arange(len(poses)), counts)
    sightings = np.concatenate([view.sightings for view in job.views])
    pairs = [NO_PAIRS, *(p for p, ok in zip(job.pairs, kept, strict=True) if ok)]
    landmarks = _merged(sightings["id"], np.concatenate(pairs))

    own = sightings["point"] * scales[views, None]
    points = np.empty((landmarks.max() + 1, 3))
    surest_last = np.argsort(-sightings["doubt"], kind="stable")
    points[landmarks[surest_last]] = matrices.apply(poses[views], own)[surest_last]

    cameras = np.array([(*view.pinhole[:4], view.nearness_noise) for view in job.views])
    readings = np.column_stack([sightings["pixel"], sightings["nearness"]]).astype(float)
    effects = _effects(job.views, readings, np.cumsum([0, *counts]))
    if job.metric:
        _hold_scale(sightings, views, readings, cameras, effects)
    used = np.unique(landmarks * len(poses) + views, return_index=True)[1]
    effects = effects[used]
    believed = bundle.Flaws(effects, np.zeros(flaws.COUNT), flaws.scepticism(len(used)))
    problem = bundle.Problem(
        poses, ~first, cameras, points, views[used], landmarks[used], readings[used], believed
    )
    sizes, overlaps = job.views[-1].flaws, _overlaps(problem, job.views)
    for widths in _ROUNDS:
        bonds = _bonds(problem.world_from_views, job.views, sizes, overlaps) if overlaps else None
        adjusted = bundle.adjust(problem._replace(bonds=bonds), widths)
        sizes = adjusted.flaws
        problem = problem._replace(
            world_from_views=adjusted.world_from_views,
            points=adjusted.points,
            flaws=believed._replace(start=adjusted.flaws),
        )
    poses = adjusted.world_from_views
    own = matrices.apply(matrices.inverse(poses)[views], adjusted.points[landmarks])
    own = np.where(own[:, 2:] > 0, own / scales[views, None], sightings["point"])
    return Corrected(poses, scales, kept, np.split(own, np.cumsum(counts)[:-1]))


def _overlaps(problem: bundle.Problem, views: list[View]) -> list[tuple[int, int]]:
    """For each view with a surface: some others, near and far, that share landmarks with it."""
    sees = coo_matrix((np.ones(len(problem.views)), (problem.views, problem.landmarks))).tocsr()
    pairs = []
    for first, shared in enumerate((sees @ sees.T >= _SHARED).tolil().rows):
        others = [other for other in shared if other != first and views[other].relief.size]
        count = min(len(others), _PARTNERS) if views[first].relief.size else 0
        pairs += [(first, others[index * len(others) // count]) for index in range(count)]
    return pairs


def _bonds(
    poses: Array, views: list[View], sizes: Array, overlaps: list[tuple[int, int]]
) -> bundle.Bonds:
    @lru_cache(_SURFACES)
    def surface(number: int) -> Surface:
        view = views[number]
        bowl = sizes[flaws.BOWL] * view.nearness_noise
        return Surface(
            view.pinhole, view.relief, bowl, matrices.from_vector(view.velocity * view.lag)
        )

    first, second = np.array(overlaps).T
    between = matrices.inverse(poses[first]) @ poses[second]
    pulls = [surface(a).pull(surface(b), m) for (a, b), m in zip(overlaps, between, strict=True)]
    return bundle.Bonds(first, second, *map(np.array, zip(*pulls, strict=True)))


def _merged(ids: Array, pairs: Array) -> Array:
    """For each id a number from 0 up, the same for those that `pairs` join."""
    known, numbers = np.unique(np.concatenate([ids, pairs.ravel()]), return_inverse=True)
    ends = numbers[len(ids) :].reshape(-1, 2).T
    joined = coo_matrix((np.ones(len(pairs)), tuple(ends)), (len(known), len(known)))
    labels = connected_components(joined, directed=False)[1][numbers[: len(ids)]]
    return np.unique(labels, return_inverse=True)[1].astype(np.int64)


def _effects(views: list[View], readings: Array, starts: Array) -> Array:
    """Flaws are solved for the newest camera. Other cameras' are taken off `readings` as known."""
    effects = np.zeros((len(readings), 3, flaws.COUNT))
    for view, start, end in zip(views, starts, starts[1:], strict=False):
        pixels, nearness = readings[start:end, :2], 1 / view.sightings["point"][:, 2]
        own = flaws.effects(view.pinhole, view.nearness_noise, pixels, nearness, view.velocity)
        if view.pinhole == views[-1].pinhole:
            effects[start:end] = own
        else:
            readings[start:end] -= own @ view.flaws
    return effects


def _hold_scale(
    sightings: Array, views: Array, readings: Array, cameras: Array, effects: Array
) -> None:
    """Where wheels gave the scale, the depths that they implied stand in as loose readings."""
    blind = np.bincount(views, np.isfinite(readings[:, 2]), len(cameras)) == 0
    if (chosen := blind[views] & (sightings["doubt"] < SURE)).any():
        readings[chosen, 2] = 1 / sightings["point"][chosen, 2]
        effects[chosen, 2] = 0
        cameras[blind, 4] = 0.2 * np.median(readings[chosen, 2])
