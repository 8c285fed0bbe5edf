"""Locates a frame in the local map.

Flow from the last frame gives a rough pose. Every landmark that should be in view is then
measured against the patch of its anchor keyframe, and the pose is refined on those.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.vision import klt, pnp
from tracking_nodes.core.vision.matching import match
from tracking_nodes.core.vision.pnp import Observations, PnpFit
from tracking_nodes.core.visual_odometry.corners import MARGIN
from tracking_nodes.core.visual_odometry.feature_track import FeatureTrack, velocity_of
from tracking_nodes.core.visual_odometry.frame import Frame
from tracking_nodes.core.visual_odometry.landmarks import geometry, keep_count, project, warps
from tracking_nodes.core.visual_odometry.local_map import WINDOW, LocalMap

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


class _Search(NamedTuple):
    rows: Array
    pixels: Array
    likeness: Array
    depths: Array
    spreads: Array
    """These five are of the landmarks that were found. The spreads are in pixels."""
    missed: Array
    tried: int


class _Measured(NamedTuple):
    located: TrackedFrame
    found: Array
    missed: Array
    moved: Array
    """Rows of the landmarks. The last were found where they cannot be."""


def locate(
    local: LocalMap, last: FeatureTrack, frame: Frame, predicted: Sequence[Array]
) -> TrackedFrame | None:
    """`predicted` holds guesses of `world_from_view`, the likeliest first."""
    best = _stay(local, last, frame) or _follow(local, last, frame, predicted)
    if not best or best.located.share < 0.15:
        return None
    local.remove(keep_count(local.landmarks, best.found, best.missed, best.moved))
    return best.located


def _stay(local: LocalMap, last: FeatureTrack, frame: Frame) -> _Measured | None:
    """A camera that stood still needs no flow, as long as its landmarks are where they were."""
    if not last.still:
        return None
    alive, rows = local.rows(last.ids)
    flow = _Flow(rows, last.pixels.compress(alive, axis=0))
    measured = _measure(local, last, frame, last.world_from_view, flow)
    return measured if measured and measured.located.track.still else None


def _follow(
    local: LocalMap, last: FeatureTrack, frame: Frame, predicted: Sequence[Array]
) -> _Measured | None:
    best: _Measured | None = None
    for guess in _guesses(local, frame, predicted):
        flow = _flow(local, last, frame, guess)
        rough = _rough_pose(local, flow, guess, _velocity(last, frame, guess))
        measured = _measure(local, last, frame, guess if rough is None else rough, flow)
        if measured and (not best or len(measured.found) > len(best.found)):
            best = measured
        if best and (best.located.share > 0.5 or len(best.found) > 0.5 * len(last.ids)):
            break
    return best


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
    pinhole, landmarks, (alive, rows) = local.pinhole, local.landmarks, local.rows(last.ids)
    camera, last_from_world = pinhole.intrinsics, matrices.inverse(last.world_from_view)
    now, _, spreads = project(landmarks, rows, camera, matrices.inverse(guess))
    pixels = last.pixels.compress(alive, axis=0)
    expected = pixels + now - project(landmarks, rows, camera, last_from_world)[0]
    inside = pinhole.contains(expected)
    wanted = inside & (spreads > _MAX_SPREAD / 2)
    sure = np.flatnonzero(inside & ~wanted)
    wanted[sure[_evenly(len(sure), _MAX_FLOWS)]] = True
    rows, pixels, expected = (part.compress(wanted, axis=0) for part in (rows, pixels, expected))
    warped = warps(landmarks, rows, camera, last_from_world[None], guess)[0]
    found, likeness = klt.follow(last.frame.pyramid, pixels, frame.pyramid, expected, 3, 1, warped)
    good = likeness > 0.7
    return _Flow(rows[good], found.compress(good, axis=0))


def _rough_pose(local: LocalMap, flow: _Flow, guess: Array, velocity: Array) -> Array | None:
    """The fit with the most support, so that a person who fills much of the view is an outlier."""
    if len(flow.rows) < 8:
        return None
    pinhole, start = local.pinhole, matrices.inverse(guess)
    _, depths, spreads = project(local.landmarks, flow.rows, pinhole.intrinsics, start)
    observations = _observations(local, flow.rows, flow.pixels, depths, velocity)
    width = local.tolerance / 2

    def support(fit: PnpFit) -> float:
        return pnp.support(fit, observations, width)

    fits = [pnp.refine(pinhole, observations, start, (8.0, 3.0, width))]
    if support(fits[0]) < 0.7 * observations.weights.sum():
        fits.append(pnp.refine(pinhole, observations, start, (width, width)))
        sure = spreads < _MAX_SPREAD
        found = pnp.search(pinhole, observations.points[sure], observations.pixels[sure], 2 * width)
        if found is not None:
            fits.append(pnp.refine(pinhole, observations, found, (width,)))
    best = max(fits, key=support)
    return matrices.inverse(best.view_from_world) if (best.errors < 3 * width).sum() >= 8 else None


def _search(
    local: LocalMap, last: FeatureTrack, frame: Frame, rough: Array, flow: _Flow, velocity: Array
) -> _Search:
    """Looks for the last frame's landmarks, and for some others that should be in view."""
    pinhole, landmarks, camera = local.pinhole, local.landmarks, local.pinhole.intrinsics
    everyone = np.arange(len(landmarks))
    expected, depths, spreads = project(landmarks, everyone, camera, matrices.inverse(rough))
    flowed, recent = np.zeros((2, len(landmarks)), bool)
    flowed[flow.rows] = recent[local.rows(last.ids)[1]] = True
    rows = np.flatnonzero(flowed | (pinhole.contains(expected) & (spreads < _MAX_SPREAD)))
    expected = expected.take(rows, axis=0)
    expected += local.offsets(expected, depths[rows], velocity)[:, :2]
    expected[flowed[rows]] = flow.pixels
    warped, areas = warps(landmarks, rows, camera, matrices.inverse(local.poses), rough)
    usable, recent = (
        pinhole.contains(expected, MARGIN - 2) & (areas > 0.2) & (areas < 6),
        recent[rows],
    )
    others = np.flatnonzero(usable & ~recent)
    others = others[landmarks["missed"][rows[others]].argsort(kind="stable")]
    usable[others[_MOST_REVISITED:]] = False
    rows, recent, expected, warped, areas = (
        part.compress(usable, axis=0) for part in (rows, recent, expected, warped, areas)
    )

    own, tops = landmarks.take(rows), 1 - (recent & (len(flow.rows) >= FEWEST))
    pixels, likeness = klt.align(
        local.pictures, own["anchor"] % WINDOW, own["pixel"], warped, frame.pyramid, expected, tops
    )
    found = (likeness > 0.8) & pinhole.contains(pixels, MARGIN - 2)
    # A patch that has grown or shrunk by much is about to fail, however well it matched.
    likeness[(areas < 0.5) | (areas > 3)] = 0.8
    tried = max(int(np.count_nonzero(recent)), min(len(rows), 100))
    hits, pixels = rows[found], pixels.compress(found, axis=0)
    return _Search(hits, pixels, likeness[found], depths[hits], spreads[hits], rows[~found], tried)


def _measure(
    local: LocalMap, last: FeatureTrack, frame: Frame, rough: Array, flow: _Flow
) -> _Measured | None:
    pinhole, velocity, tolerance = local.pinhole, _velocity(last, frame, rough), local.tolerance
    search = _search(local, last, frame, rough, flow, velocity)
    if len(search.rows) < FEWEST:
        return None
    observations = _observations(local, search.rows, search.pixels, search.depths, velocity)
    widths = 2 * _LOSS_WIDTH * tolerance, _LOSS_WIDTH * tolerance
    fit = pnp.refine(pinhole, observations, matrices.inverse(rough), widths)
    good = fit.errors < tolerance
    if len(rows := search.rows[good]) < FEWEST:
        return None
    pose, pixels = matrices.inverse(fit.view_from_world), search.pixels.compress(good, axis=0)
    ids, velocity = local.landmarks["id"][rows], _velocity(last, frame, pose)
    track = FeatureTrack(frame, pose, ids, pixels, search.likeness[good], velocity)
    track = track._replace(still=track.stands_as(last))
    projected = project(local.landmarks, rows, pinhole.intrinsics, fit.view_from_world)[0]
    residuals = observations.pixels.compress(good, axis=0) - projected
    residuals[search.spreads[good] > _MAX_SPREAD / 2] = np.nan
    located = TrackedFrame(track, fit.information, residuals, len(rows) / search.tried)
    return _Measured(located, rows, search.missed, search.rows[~good])


def _observations(
    local: LocalMap, rows: Array, pixels: Array, depths: Array, velocity: Array
) -> Observations:
    """A new landmark counts for little until it has stayed put: it may be on a person."""
    trust = np.minimum(0.2 + 0.1 * local.landmarks["seen"][rows], 1)
    added = local.offsets(pixels, depths, velocity)
    return Observations(*geometry(local.landmarks, rows), pixels - added[:, :2], trust)


def _velocity(last: FeatureTrack, frame: Frame, world_from_view: Array) -> Array:
    step = matrices.inverse(last.world_from_view) @ world_from_view
    return velocity_of(step, frame.stamp - last.frame.stamp)


def _evenly(count: int, most: int) -> Array:
    return np.arange(min(count, most)) * count // max(min(count, most), 1)
