"""Locates a frame in the local map.

Flow from the last frame gives a rough pose. Every landmark that should be in view is then
measured against the patch of its anchor keyframe, and the pose is refined on those.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.vision import klt, pnp
from tracking_nodes.core.vision.matching import match
from tracking_nodes.core.vision.pnp import Observations, PnpFit
from tracking_nodes.core.visual_odometry.corners import MARGIN
from tracking_nodes.core.visual_odometry.frame import Frame
from tracking_nodes.core.visual_odometry.local_map import (
    WINDOW,
    FeatureTrack,
    LocalMap,
    velocity_of,
)

FEWEST = 15
"""Landmarks that a pose needs."""
_MAX_FLOWS = 100
"""Of known depth, followed by optical flow. They only give a rough pose, so a sample is enough."""
_MOST_REVISITED = 150
"""Landmarks sought that the last frame did not have. More reduce drift, and cost a KLT each."""
_LOSS_WIDTH = 0.3
"""Of the robust loss, times the outlier tolerance. Less resists outliers, but wastes inliers."""
_MAX_SPREAD = 2.0
"""Pixels of spread beyond which a landmark cannot be found from its projection alone."""


class TrackedFrame(NamedTuple):
    track: FeatureTrack
    information: Array
    """As in `pnp.PnpFit`."""
    residuals: Array
    """For each landmark of the track, its pixel less its projection; NaN if its depth is vague."""
    share: float
    """Of the landmarks that were expected, the share that was found."""


class _Flow(NamedTuple):
    rows: Array
    pixels: Array


def locate(
    local: LocalMap, last: FeatureTrack, frame: Frame, predicted: Sequence[Array]
) -> TrackedFrame | None:
    """`predicted` holds guesses of `world_from_view`, the likeliest first."""
    best, wanted = None, len(last.ids)
    for guess in _guesses(local, frame, predicted):
        flow = _flow(local, last, frame, guess)
        rough = _rough_pose(local, flow, guess, _velocity(last, frame, guess))
        found = _measure(local, last, frame, guess if rough is None else rough, flow)
        if found and (not best or len(found[0].track.ids) > len(best[0].track.ids)):
            best = found
        if best and (best[0].share > 0.5 or len(best[0].track.ids) > 0.5 * wanted):
            break
    if not best or best[0].share < 0.15:
        return None
    _keep_count(local, *best)
    return best[0]


def _guesses(local: LocalMap, frame: Frame, predicted: Sequence[Array]) -> Iterator[Array]:
    """The predictions; then, for when those have failed, a pose from descriptors alone."""
    yield from predicted
    landmarks, features = local.landmarks, frame.features
    ours, theirs = match(landmarks["descriptor"], features.descriptors, features.pixels)
    points, pixels = landmarks["point"][ours], features.pixels[theirs]
    if (found := pnp.search(local.pinhole, points, pixels, 4.0)) is not None:
        observations = Observations(points, landmarks["spread"][ours], pixels, np.ones(len(ours)))
        yield matrices.inverse(pnp.refine(local.pinhole, observations, found, (3.0,))[0])


def _flow(local: LocalMap, last: FeatureTrack, frame: Frame, guess: Array) -> _Flow:
    """Follows the landmarks of vague depth, and enough of the others for a rough pose."""
    pinhole, (alive, rows) = local.pinhole, local.rows(last.ids)
    points, spreads = local.landmarks["point"][rows], local.landmarks["spread"][rows]
    view_from_world = matrices.inverse(guess)
    before = matrices.apply(matrices.inverse(last.world_from_view), points)
    now = matrices.apply(view_from_world, points)
    pixels = last.pixels[alive]
    expected = pixels + pinhole.project(now) - pinhole.project(before)
    inside = pinhole.contains(expected)
    vague = pnp.pixel_spreads(pinhole, view_from_world, points, spreads) > _MAX_SPREAD / 2
    sure = np.flatnonzero(inside & ~vague)
    chosen = np.union1d(sure[_evenly(len(sure), _MAX_FLOWS)], np.flatnonzero(inside & vague))
    warps = _warps(pinhole, matrices.inverse(last.world_from_view) @ guess, before[chosen])
    found, likeness = klt.follow(
        last.frame.pyramid, pixels[chosen], frame.pyramid, expected[chosen], 3, 1, warps
    )
    good = likeness > 0.7
    return _Flow(rows[chosen][good], found[good])


def _rough_pose(local: LocalMap, flow: _Flow, guess: Array, velocity: Array) -> Array | None:
    """The fit with the most support, so that a person who fills much of the view is an outlier."""
    if len(flow.rows) < 8:
        return None
    pinhole, start = local.pinhole, matrices.inverse(guess)
    observations = _observations(local, flow.rows, flow.pixels, start, velocity)
    width = local.tolerance / 2

    def support(fit: PnpFit) -> float:
        return pnp.support(fit, observations, width)

    fits = [pnp.refine(pinhole, observations, start, (8.0, 3.0, width))]
    if support(fits[0]) < 0.7 * observations.weights.sum():
        fits.append(pnp.refine(pinhole, observations, start, (width, width)))
        sure = pnp.pixel_spreads(pinhole, start, *observations[:2]) < _MAX_SPREAD
        found = pnp.search(pinhole, observations.points[sure], observations.pixels[sure], 2 * width)
        if found is not None:
            fits.append(pnp.refine(pinhole, observations, found, (width,)))
    best = max(fits, key=support)
    return matrices.inverse(best.view_from_world) if (best.errors < 3 * width).sum() >= 8 else None


def _measure(
    local: LocalMap, last: FeatureTrack, frame: Frame, rough: Array, flow: _Flow
) -> tuple[TrackedFrame, Array, Array] | None:
    """Also gives the rows that were not found, and those found where they cannot be."""
    pinhole, landmarks, start = local.pinhole, local.landmarks, matrices.inverse(rough)
    seen, velocity = matrices.apply(start, landmarks["point"]), _velocity(last, frame, rough)
    expected = pinhole.project(seen)
    rows = np.flatnonzero(pinhole.contains(expected))
    expected[rows] += local.offsets(expected[rows], seen[rows, 2], velocity)[:, :2]
    expected[flow.rows] = flow.pixels
    rows = np.flatnonzero(pinhole.contains(expected, MARGIN - 2))
    points, slots = landmarks["point"][rows], landmarks["anchor"][rows] % WINDOW
    spread = pnp.pixel_spreads(pinhole, start, points, landmarks["spread"][rows])
    anchor_from_world = matrices.inverse(local.poses)
    in_anchor = matrices.apply(anchor_from_world[slots], points)
    warps = _warps(pinhole, (anchor_from_world @ rough)[slots], in_anchor)
    area = warps[:, 0, 0] * warps[:, 1, 1] - warps[:, 0, 1] * warps[:, 1, 0]
    usable = ((spread < _MAX_SPREAD) | np.isin(rows, flow.rows)) & (area > 0.2) & (area < 6)
    recent = np.isin(landmarks["id"][rows], last.ids)
    others = np.flatnonzero(usable & ~recent)
    others = others[np.argsort(landmarks["missed"][rows[others]], kind="stable")]
    chosen = np.union1d(np.flatnonzero(usable & recent), others[:_MOST_REVISITED])
    rows, slots, warps, area = rows[chosen], slots[chosen], warps[chosen], area[chosen]

    tops = np.where(recent[chosen] & (len(flow.rows) >= FEWEST), 0, 1)
    pixels, likeness = klt.align(
        local.pictures, slots, landmarks["pixel"][rows], warps, frame.pyramid, expected[rows], tops
    )
    found = (likeness > 0.8) & pinhole.contains(pixels, MARGIN - 2)
    if found.sum() < FEWEST:
        return None
    observations = _observations(local, rows[found], pixels[found], start, velocity)
    fit = pnp.refine(
        pinhole,
        observations,
        start,
        (_LOSS_WIDTH * 2 * local.tolerance, _LOSS_WIDTH * local.tolerance),
    )
    good = fit.errors < local.tolerance
    if good.sum() < FEWEST:
        return None
    kept = np.flatnonzero(found)[good]
    # A patch that has grown or shrunk by much is about to fail, however well it matched.
    likeness[(area < 0.5) | (area > 3)] = 0.8
    pose = matrices.inverse(fit.view_from_world)
    track = FeatureTrack(
        frame,
        pose,
        landmarks["id"][rows[kept]],
        pixels[kept],
        likeness[kept],
        _velocity(last, frame, pose),
    )
    seen = matrices.apply(fit.view_from_world, observations.points[good])
    residuals = observations.pixels[good] - pinhole.project(seen)
    residuals[spread[chosen][kept] > _MAX_SPREAD / 2] = np.nan
    tried = max(recent[chosen].sum(), min(len(rows), 100))
    located = TrackedFrame(track, fit.information, residuals, len(kept) / tried)
    return located, rows[~found], rows[found][~good]


def _keep_count(local: LocalMap, located: TrackedFrame, missed: Array, moved: Array) -> None:
    """Landmarks earn trust by being found, and those that fail more often than not are dropped."""
    landmarks, rows = local.landmarks, local.rows(located.track.ids)[1]
    landmarks["seen"][rows] = np.minimum(landmarks["seen"][rows] + 1, 30)
    landmarks["missed"][rows] = 0
    landmarks["missed"][missed] += 1
    landmarks["missed"][moved] += 3
    landmarks["seen"][moved] //= 2
    local.remove(np.flatnonzero(landmarks["missed"] > 2 + 3 * landmarks["seen"]))


def _observations(
    local: LocalMap, rows: Array, pixels: Array, view_from_world: Array, velocity: Array
) -> Observations:
    """A new landmark counts for little until it has stayed put: it may be on a person."""
    landmarks = local.landmarks
    trust = np.minimum(0.2 + 0.1 * landmarks["seen"][rows], 1)
    points = landmarks["point"][rows]
    added = local.offsets(pixels, matrices.apply(view_from_world, points)[:, 2], velocity)
    return Observations(points, landmarks["spread"][rows], pixels - added[:, :2], trust)


def _velocity(last: FeatureTrack, frame: Frame, world_from_view: Array) -> Array:
    step = matrices.inverse(last.world_from_view) @ world_from_view
    return velocity_of(step, frame.stamp - last.frame.stamp)


def _warps(pinhole: Pinhole, source_from_target: Array, points: Array) -> Array:
    """Source pixels per target pixel, for patches that face the source at `points` in its frame."""
    rays = points - source_from_target[..., :3, 3]
    axes = np.broadcast_to(source_from_target[..., :3, :3], (len(points), 3, 3))
    depth = np.einsum("ni,ni->n", axes[:, :, 2], rays)
    slide = np.einsum("nij,ni->nj", axes[:, :, :2], points)
    with np.errstate(divide="ignore", invalid="ignore"):
        slide /= np.einsum("ni,ni->n", rays, points)[:, None]
        steps = axes[:, :, :2] - rays[:, :, None] * slide[:, None]
        steps = steps[:, :2] - (points[:, :2] / points[:, 2:])[:, :, None] * steps[:, 2:]
        focal = np.array(pinhole[:2])
        return steps * (depth / points[:, 2])[:, None, None] * (focal[:, None] / focal)


def _evenly(count: int, most: int) -> Array:
    return np.arange(min(count, most)) * count // max(min(count, most), 1)
