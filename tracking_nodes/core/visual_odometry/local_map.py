"""The recent keyframes and their landmarks: all that odometry remembers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, median, row_lengths
from tracking_nodes.core.estimation import bundle_adjustment
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.vision import calibration_bias, features
from tracking_nodes.core.vision.view import SURE
from tracking_nodes.core.visual_odometry.corners import fresh_corners
from tracking_nodes.core.visual_odometry.feature_track import FeatureTrack
from tracking_nodes.core.visual_odometry.frame import Frame
from tracking_nodes.core.visual_odometry.landmarks import LANDMARK, find, geometry

WINDOW = 30
"""Keyframes that are kept."""
_FREE = 8
"""Keyframes that one adjustment moves."""
_OUTLIER = 8.0
"""Times the median reprojection error, for an outlier. Wide, as the robust loss acts first."""
_BIAS_WEIGHTS = 10.0, 300.0
"""Of the last estimate of the biases, in units of their prior's information: at first, at most."""


@dataclass
class LocalKeyframe:
    """A keyframe, as far as odometry needs it."""

    index: int
    world_from_view: Array
    ids: Array
    """In rising order."""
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
        self._bias_weight, self._bias_gain = _BIAS_WEIGHTS[0], frame.bias_gain
        self.noise = 0.5
        """The median error of an observation, in pixels."""
        self.keyframes: list[LocalKeyframe] = []
        self.landmarks: Array = np.zeros(0, LANDMARK)
        """In order of id."""
        self.pictures = np.zeros((WINDOW, *frame.pyramid.packed.shape), np.uint8)
        self.poses = np.zeros((WINDOW, 4, 4))
        """Both by `index % WINDOW`."""
        self.next_index, self.next_id = first_index, first_id
        self._camera = (*frame.pinhole[:4], frame.inverse_depth_noise)
        self._inverse_depth_offset = frame.inverse_depth_offset

    def rows(self, ids: Array) -> tuple[Array, Array]:
        """Which of `ids` still exist, and the rows of those in `landmarks`."""
        return find(self.landmarks, ids)

    @property
    def tolerance(self) -> float:
        """The error in pixels beyond which an observation is wrong."""
        return min(max(_OUTLIER * self.noise, 1.5), 6.0)

    def offsets(self, pixels: Array, depths: Array, velocity: Array) -> Array:
        """What the calibration's biases add to the column, row and inverse depth of points."""
        effects = self._effects(pixels, depths, velocity).reshape(-1, calibration_bias.COUNT)
        return (effects @ self.biases.astype(np.float32)).reshape(-1, 3)

    def depth(self, track: FeatureTrack) -> float:
        """The median distance of what a frame sees."""
        offsets = (
            geometry(self.landmarks, self.rows(track.ids)[1])[0] - track.world_from_view[:3, 3]
        )
        return median(row_lengths(offsets)) if len(offsets) else 1.0

    def placed(self, track: FeatureTrack) -> tuple[Array, Array]:
        """The ids of a frame's landmarks whose distance is known, and their points in its view."""
        alive, rows = self.rows(track.ids)
        points, spreads = geometry(self.landmarks, rows)
        points = matrices.apply(matrices.inverse(track.world_from_view), points)
        sure = row_lengths(spreads) < SURE * row_lengths(points)
        return track.ids[alive][sure], points.compress(sure, axis=0)

    def nearest(self, track: FeatureTrack, depth: float) -> tuple[LocalKeyframe, float]:
        """The keyframe whose view is most like a frame's, and how unlike, roughly in radians."""
        poses = self.poses.take([keyframe.index % WINDOW for keyframe in self.keyframes], axis=0)
        changes = (poses - track.world_from_view) * (0.35, 0.35, 0.35, 1 / depth)
        novelty = row_lengths(changes.reshape(-1, 16))
        return self.keyframes[novelty.argmin()], float(novelty.min())

    def levels(self, rows: Array, world_from_view: Array) -> Array:
        """The feature level at which each landmark is as large as when it was found."""
        distances = row_lengths(geometry(self.landmarks, rows)[0] - world_from_view[:3, 3])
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
        self.landmarks = np.concatenate([landmarks.view(np.uint8), new.view(np.uint8)]).view(
            LANDMARK
        )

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
            kept = np.ones(len(self.landmarks), bool)
            kept[rows] = False
            self.landmarks = self.landmarks.compress(kept)

    def adjustment(self) -> Adjustment:
        """The newest keyframe and those that share most with it, held by all the others."""
        keyframes, count = self.keyframes, len(self.keyframes)
        alive, rows = self.rows(np.concatenate([keyframe.ids for keyframe in keyframes]))
        views = np.repeat(np.arange(count), [len(keyframe.ids) for keyframe in keyframes])[alive]
        wanted = np.zeros(len(self.landmarks), bool)
        wanted[rows[views == count - 1]] = True
        shared = np.bincount(views[wanted[rows]], minlength=count)
        free = np.zeros(count, bool)
        free[np.argsort(shared, kind="stable")[-_FREE:]] = True
        free &= shared >= 15
        free[np.flatnonzero(shared)[:1]] = False
        wanted[rows[free[views]]] = True
        used = wanted[rows]
        readings = np.concatenate([keyframe.readings for keyframe in keyframes])
        problem = bundle_adjustment.Problem(
            np.array([keyframe.world_from_view for keyframe in keyframes]),
            free,
            np.tile(self._camera, (count, 1)),
            geometry(self.landmarks, np.flatnonzero(wanted))[0],
            views[used],
            (np.cumsum(wanted) - 1)[rows[used]],
            readings.take(np.flatnonzero(alive)[used], axis=0),
        )
        ahead = matrices.inverse(problem.world_from_views)[:, 2]
        depths = (problem.points @ ahead[:, :3].T)[problem.landmarks, problem.views]
        depths += ahead[:, 3][problem.views]
        velocities = np.array([keyframe.velocity for keyframe in keyframes])
        effects = self._effects(problem.readings[:, :2], depths, velocities.take(problem.views, 0))
        prior = calibration_bias.prior_information(len(effects))
        learned = self._bias_weight / calibration_bias.USUAL**2
        sizes = self.biases * learned / (learned + prior)
        believed = bundle_adjustment.Biases(effects, sizes, learned + prior, self.biases)
        problem = problem._replace(biases=believed)
        return Adjustment(problem, list(self.keyframes), self.landmarks["id"][wanted])

    def apply(self, adjustment: Adjustment, adjusted: bundle_adjustment.Adjusted) -> None:
        """Takes the result in, and forgets the observations that it could not explain."""
        problem, self.biases = adjustment.problem, adjusted.biases
        self._bias_weight = min(self._bias_weight + self._bias_gain, _BIAS_WEIGHTS[1])
        repeated = np.bincount(problem.landmarks)[problem.landmarks] > 2
        if repeated.sum() > 50:
            self.noise = median(adjusted.errors[repeated])
        wrong = ~(adjusted.errors < self.tolerance)
        alive, rows = self.rows(adjustment.ids)
        self.landmarks["point"][rows] = adjusted.points[alive]
        self.landmarks["spread"][rows] = adjusted.spreads[alive]
        doomed = np.bincount(problem.landmarks, 2.0 * wrong - 1, len(alive)) >= 0
        views, landmarks = problem.views[wrong], problem.landmarks[wrong]
        anchors = np.full(len(alive), -1)
        anchors[alive] = self.landmarks["anchor"][rows]
        for view, keyframe in enumerate(adjustment.keyframes):
            if keyframe.index < self.keyframes[0].index:
                continue
            keyframe.world_from_view = adjusted.world_from_views[view]
            self.poses[keyframe.index % WINDOW] = keyframe.world_from_view
            if len(refuted := landmarks[views == view]):
                kept = np.ones(len(keyframe.ids), bool)
                kept[np.searchsorted(keyframe.ids, adjustment.ids[refuted])] = False
                keyframe.ids, keyframe.readings = (
                    keyframe.ids[kept],
                    keyframe.readings.compress(kept, 0),
                )
                doomed[refuted[anchors[refuted] == keyframe.index]] = True
        self.remove(rows[doomed[alive]])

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
        new = np.zeros(len(fresh), LANDMARK)
        new["id"] = self.next_id + np.arange(len(fresh))
        new["point"], new["spread"] = (
            pose[:3, 3] + offsets,
            offsets * (uncertainty / inverse_depth)[:, None],
        )
        new["anchor"], new["pixel"], new["descriptor"] = self.next_index, pixels, descriptors
        new["reach"] = row_lengths(offsets) * features.SCALE ** levels.astype(float)
        self.next_id += len(fresh)
        return new

    def _retire(self, old: LocalKeyframe) -> None:
        """Its landmarks move to the next keyframe that saw them, or go."""
        landmarks = self.landmarks
        orphans = np.flatnonzero(landmarks["anchor"] == old.index)
        for keyframe in self.keyframes:
            if not (len(orphans) and len(keyframe.ids)):
                continue
            ids = landmarks["id"][orphans]
            places = np.minimum(keyframe.ids.searchsorted(ids), len(keyframe.ids) - 1)
            if (seen := keyframe.ids[places] == ids).any():
                landmarks["anchor"][orphans[seen]] = keyframe.index
                landmarks["pixel"][orphans[seen]] = keyframe.readings[places[seen], :2]
                orphans = orphans[~seen]
        self.remove(orphans)
