"""The recent keyframes and their landmarks: all that odometry remembers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation import bundle_adjustment
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.vision import calibration_bias, features
from tracking_nodes.core.vision.view import SURE
from tracking_nodes.core.visual_odometry.corners import fresh_corners
from tracking_nodes.core.visual_odometry.frame import Frame

WINDOW = 30
"""Keyframes that are kept."""
_FREE = 8
"""Keyframes that one adjustment moves."""
_OUTLIER = 8.0
"""Times the median reprojection error, for an outlier. Wide, as the robust loss acts first."""
_BIAS_PRIOR_WEIGHT = 10.0
"""Of the last estimate of the biases, in units of their prior's information."""
_LANDMARK = np.dtype(
    [
        ("id", "i8"),
        ("point", "f8", 3),
        ("spread", "f8", 3),
        # The keyframe, and the pixel in it, whose patch is searched for.
        ("anchor", "i8"),
        ("pixel", "f8", 2),
        # The distance at which it would be a feature of the finest level, or at first less.
        ("reach", "f8"),
        ("descriptor", "u1", 32),
        ("seen", "i4"),
        ("missed", "i4"),
    ],
    align=True,
)


class FeatureTrack(NamedTuple):
    """The landmarks that were found in one frame."""

    frame: Frame
    world_from_view: Array
    ids: Array
    pixels: Array
    likeness: Array
    """How well each still resembles its anchor's patch, from 0 to 1."""
    velocity: Array = np.zeros(6)
    """Of the view in its own frame, linear then angular."""


@dataclass
class LocalKeyframe:
    """A keyframe, as far as odometry needs it."""

    index: int
    world_from_view: Array
    ids: Array
    readings: Array
    """For each of `ids`: column, row, and inverse depth or NaN."""
    velocity: Array
    stamp: int


class Adjustment(NamedTuple):
    problem: bundle_adjustment.Problem
    keyframes: list[LocalKeyframe]
    ids: Array


class LocalMap:
    """`first_index` and `first_id` keep numbers unique over the maps of one run."""

    def __init__(self, frame: Frame, first_index: int, first_id: int, known_biases: Array) -> None:
        self.pinhole = frame.pinhole
        self.biases = known_biases
        self.noise = 0.5
        """The median error of an observation, in pixels."""
        self.keyframes: list[LocalKeyframe] = []
        self.landmarks: Array = np.zeros(0, _LANDMARK)
        """In order of id."""
        self.pictures = np.zeros((WINDOW, *frame.pyramid.packed.shape), np.uint8)
        self.poses = np.zeros((WINDOW, 4, 4))
        """Both by `index % WINDOW`."""
        self.next_index, self.next_id = first_index, first_id
        self._camera = (*frame.pinhole[:4], frame.inverse_depth_noise)
        self._inverse_depth_offset = frame.inverse_depth_offset

    def rows(self, ids: Array) -> tuple[Array, Array]:
        """Which of `ids` still exist, and the rows of those in `landmarks`."""
        known = self.landmarks["id"]
        rows = np.searchsorted(known, ids)
        alive = rows < len(known)
        alive[alive] = known[rows[alive]] == ids[alive]
        return alive, rows[alive]

    @property
    def tolerance(self) -> float:
        """The error in pixels beyond which an observation is wrong."""
        return float(np.clip(_OUTLIER * self.noise, 1.5, 6.0))

    def offsets(self, pixels: Array, depths: Array, velocity: Array) -> Array:
        """What the calibration's biases add to the column, row and inverse depth of points."""
        return self._effects(pixels, depths, velocity) @ self.biases

    def depth(self, track: FeatureTrack) -> float:
        """The median distance of what a frame sees."""
        points = self.landmarks["point"][self.rows(track.ids)[1]]
        distances = np.linalg.norm(points - track.world_from_view[:3, 3], axis=1)
        return float(np.median(distances)) if len(points) else 1.0

    def placed(self, track: FeatureTrack) -> tuple[Array, Array]:
        """The ids of a frame's landmarks whose distance is known, and their points in its view."""
        alive, rows = self.rows(track.ids)
        points, spreads = self.landmarks["point"][rows], self.landmarks["spread"][rows]
        points = matrices.apply(matrices.inverse(track.world_from_view), points)
        sure = np.linalg.norm(spreads, axis=1) < SURE * np.linalg.norm(points, axis=1)
        return track.ids[alive][sure], points[sure]

    def nearest(self, track: FeatureTrack) -> tuple[LocalKeyframe, float]:
        """The keyframe whose view is most like a frame's, and how unlike, roughly in radians."""
        poses = np.array([keyframe.world_from_view for keyframe in self.keyframes])
        shifts = np.linalg.norm(poses[:, :3, 3] - track.world_from_view[:3, 3], axis=1)
        turns = np.linalg.norm(poses[:, :3, :3] - track.world_from_view[:3, :3], axis=(1, 2))
        novelty = np.hypot(shifts / self.depth(track), 0.35 * turns)
        return self.keyframes[novelty.argmin()], float(novelty.min())

    def levels(self, rows: Array, world_from_view: Array) -> Array:
        """The feature level at which each landmark is as large as when it was found."""
        distances = np.linalg.norm(self.landmarks["point"][rows] - world_from_view[:3, 3], axis=1)
        levels = np.log(self.landmarks["reach"][rows] / distances) / np.log(features.SCALE)
        return np.rint(levels).clip(0, features.LEVELS - 1).astype(np.uint8)

    def add(self, track: FeatureTrack, usual_depth: float) -> FeatureTrack:
        """Makes a keyframe of a frame, with new landmarks in its gaps. Returns its fuller track."""
        if len(self.keyframes) == WINDOW:
            self._retire(self.keyframes.pop(0))
        frame, pose, index = track.frame, track.world_from_view, self.next_index
        alive, rows = self.rows(track.ids)
        old_pixels = track.pixels[alive]
        fresh = fresh_corners(frame, old_pixels)
        pixels = np.concatenate([old_pixels, frame.features.pixels[fresh]])
        inverse_depth = frame.inverse_depth(pixels)

        landmarks = self.landmarks
        landmarks["descriptor"][rows] = frame.extractor.describe(
            old_pixels, self.levels(rows, pose)
        )
        worn = track.likeness[alive] < 0.9
        landmarks["anchor"][rows[worn]], landmarks["pixel"][rows[worn]] = index, old_pixels[worn]
        new = self._create(track, fresh, inverse_depth[len(rows) :], usual_depth)
        self.landmarks = np.concatenate([landmarks, new], dtype=_LANDMARK)

        ids = np.concatenate([track.ids[alive], new["id"]])
        readings = np.column_stack([pixels, inverse_depth])
        self.keyframes.append(
            LocalKeyframe(index, pose, ids, readings, track.velocity, frame.stamp)
        )
        self.pictures[index % WINDOW], self.poses[index % WINDOW] = frame.pyramid.packed, pose
        self.next_index += 1
        return FeatureTrack(frame, pose, ids, pixels, np.ones(len(ids)), track.velocity)

    def follow_offset(self, frame: Frame) -> None:
        """Corrects readings and landmarks for a new offset of the camera's inverse depth."""
        change = frame.inverse_depth_offset - self._inverse_depth_offset
        if not change:
            return
        self._inverse_depth_offset = frame.inverse_depth_offset
        for keyframe in self.keyframes:
            keyframe.readings[:, 2] -= change
        anchors = self.poses[self.landmarks["anchor"] % WINDOW]
        offsets = self.landmarks["point"] - anchors[:, :3, 3]
        depths = (offsets * anchors[:, :3, 2]).sum(axis=1, keepdims=True)
        self.landmarks["point"] = anchors[:, :3, 3] + offsets / np.maximum(1 - change * depths, 0.5)

    def remove(self, rows: Array) -> None:
        if len(rows):
            self.landmarks = np.delete(self.landmarks, rows)

    def adjustment(self) -> Adjustment:
        """The newest keyframe and those that share most with it, held by all the others."""
        rows = [self.rows(keyframe.ids) for keyframe in self.keyframes]
        wanted = np.zeros(len(self.landmarks), bool)
        wanted[rows[-1][1]] = True
        shared = np.array([wanted[own].sum() for _, own in rows])
        free = np.zeros(len(rows), bool)
        free[np.argsort(shared, kind="stable")[-_FREE:]] = True
        free &= shared >= 15
        free[np.flatnonzero(shared)[:1]] = False
        for view in np.flatnonzero(free):
            wanted[rows[view][1]] = True
        numbers = np.cumsum(wanted) - 1
        readings = [
            keyframe.readings[alive][wanted[own]]
            for keyframe, (alive, own) in zip(self.keyframes, rows, strict=True)
        ]
        problem = bundle_adjustment.Problem(
            np.array([keyframe.world_from_view for keyframe in self.keyframes]),
            free,
            np.tile(self._camera, (len(rows), 1)),
            self.landmarks["point"][wanted],
            np.repeat(np.arange(len(rows)), list(map(len, readings))),
            np.concatenate([numbers[own[wanted[own]]] for _, own in rows]),
            np.concatenate(readings),
        )
        views_from_world = matrices.inverse(problem.world_from_views)[problem.views]
        depths = matrices.apply(views_from_world, problem.points[problem.landmarks])[:, 2]
        velocities = np.array([keyframe.velocity for keyframe in self.keyframes])[problem.views]
        effects = self._effects(problem.readings[:, :2], depths, velocities)
        scepticism, habit = (
            calibration_bias.scepticism(len(effects)),
            _BIAS_PRIOR_WEIGHT / calibration_bias.USUAL**2,
        )
        sizes = self.biases * habit / (habit + scepticism)
        believed = bundle_adjustment.Biases(effects, sizes, habit + scepticism, self.biases)
        problem = problem._replace(biases=believed)
        return Adjustment(problem, list(self.keyframes), self.landmarks["id"][wanted])

    def apply(self, adjustment: Adjustment, adjusted: bundle_adjustment.Adjusted) -> None:
        """Takes the result in, and forgets the observations that it could not explain."""
        problem, self.biases = adjustment.problem, adjusted.biases
        repeated = np.bincount(problem.landmarks)[problem.landmarks] > 2
        if repeated.sum() > 50:
            self.noise = float(np.median(adjusted.errors[repeated]))
        wrong = ~(adjusted.errors < self.tolerance)
        alive, rows = self.rows(adjustment.ids)
        self.landmarks["point"][rows] = adjusted.points[alive]
        self.landmarks["spread"][rows] = adjusted.spreads[alive]
        doomed = np.bincount(problem.landmarks, 2.0 * wrong - 1, len(alive)) >= 0
        doomed = doomed[alive]
        for view, keyframe in enumerate(adjustment.keyframes):
            if keyframe.index < self.keyframes[0].index:
                continue
            keyframe.world_from_view = adjusted.world_from_views[view]
            self.poses[keyframe.index % WINDOW] = keyframe.world_from_view
            if len(ids := adjustment.ids[problem.landmarks[wrong & (problem.views == view)]]):
                kept = ~np.isin(keyframe.ids, ids)
                keyframe.ids, keyframe.readings = keyframe.ids[kept], keyframe.readings[kept]
                anchored = self.landmarks["anchor"][rows] == keyframe.index
                doomed |= anchored & np.isin(adjustment.ids[alive], ids)
        self.remove(rows[doomed])

    def _effects(self, pixels: Array, depths: Array, velocity: Array) -> Array:
        inverse_depth = 1 / np.where(depths > 0, depths, np.inf)
        return calibration_bias.effects(
            self.pinhole, self._camera[4], pixels, inverse_depth, velocity
        )

    def _create(
        self, track: FeatureTrack, fresh: Array, inverse_depth: Array, usual_depth: float
    ) -> Array:
        """One without a depth reading is put at the usual depth, with a sigma of as much."""
        frame, pose = track.frame, track.world_from_view
        pixels, levels, descriptors = (part[fresh] for part in frame.features)
        measured = np.isfinite(inverse_depth)
        uncertainty = np.where(measured, frame.inverse_depth_noise, 1 / usual_depth)
        inverse_depth = np.where(
            measured, np.maximum(inverse_depth, 0.3 * uncertainty), 1 / usual_depth
        )
        added = self.offsets(pixels, 1 / inverse_depth, track.velocity)
        inverse_depth = np.maximum(inverse_depth - measured * added[:, 2], 0.3 * uncertainty)
        offsets = self.pinhole.rays(pixels - added[:, :2]) @ pose[:3, :3].T / inverse_depth[:, None]
        new = np.zeros(len(fresh), _LANDMARK)
        new["id"] = self.next_id + np.arange(len(fresh))
        new["point"], new["spread"] = (
            pose[:3, 3] + offsets,
            offsets * (uncertainty / inverse_depth)[:, None],
        )
        new["anchor"], new["pixel"], new["descriptor"] = self.next_index, pixels, descriptors
        new["reach"] = np.linalg.norm(offsets, axis=1) * features.SCALE ** levels.astype(float)
        self.next_id += len(fresh)
        return new

    def _retire(self, old: LocalKeyframe) -> None:
        """Its landmarks move to the next keyframe that saw them, or go."""
        landmarks = self.landmarks
        for keyframe in self.keyframes:
            alive, rows = self.rows(keyframe.ids)
            moved = landmarks["anchor"][rows] == old.index
            landmarks["anchor"][rows[moved]] = keyframe.index
            landmarks["pixel"][rows[moved]] = keyframe.readings[alive][moved, :2]
        self.remove(np.flatnonzero(landmarks["anchor"] == old.index))


def velocity_of(step: Array, nanoseconds: int) -> Array:
    """Zero for a step that took too long to say anything about the speed at its end."""
    if not 0 < nanoseconds <= SECOND:
        return np.zeros(6)
    return matrices.to_vector(step) * (SECOND / nanoseconds)
