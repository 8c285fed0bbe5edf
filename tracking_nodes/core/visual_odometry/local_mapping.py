"""Selects keyframes, and runs local bundle adjustment on the covisible ones beside tracking."""

from collections.abc import Callable, Sequence

import numpy as np

from tracking_nodes.core.estimation import bundle_adjustment
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.vision.view import OBSERVATION, KeyframeView
from tracking_nodes.core.visual_odometry.feature_track import FeatureTrack
from tracking_nodes.core.visual_odometry.frame import Frame
from tracking_nodes.core.visual_odometry.keyframe import KeyframePose
from tracking_nodes.core.visual_odometry.local_map import Adjustment, LocalKeyframe, LocalMap
from tracking_nodes.core.visual_odometry.track_local_map import FEWEST

_KEYFRAME_DISTANCE = 0.1
"""A view this far from all keyframes becomes one. See `LocalMap.nearest`."""
_MIN_KEYFRAME_DISTANCE = 0.015
"""A view this near a keyframe never becomes one."""
_MIN_TRACKED_SHARE = 0.7
"""Of the most landmarks since the last keyframe. Fewer call for a new one, lest tracking fail."""
_MOST_REPEATS = 9
"""Of one view in queries. A new one then shows what has changed away from the landmarks."""
_WIDTHS = (0.6, 0.3, 0.3, 0.3)
"""Of the robust loss in each iteration, times the outlier tolerance. The first is forgiving."""

PriorOf = Callable[[Sequence[LocalKeyframe]], bundle_adjustment.PosePrior | None]
"""What another sensor knows of the keyframes' poses."""


class LocalMapper:
    """Grows one local map. Keyframes for loop closure gather in `keyframe_poses`."""

    def __init__(
        self, local: LocalMap, segment: int, background: Background, prior_of: PriorOf | None
    ) -> None:
        self.local = local
        self.segment = segment
        self.keyframe_poses: list[KeyframePose] = []
        self._background, self._prior_of = background, prior_of
        self._adjustment: Adjustment | None = None
        self._unsent: list[tuple[Frame, LocalKeyframe]] = []
        self._plenty = 0
        self._told = self._repeats = 0
        self._queried: tuple[FeatureTrack, KeyframePose] | None = None
        self._after_keyframe = True

    def consider(self, track: FeatureTrack, depth: float, real_time: bool) -> FeatureTrack:
        """Makes a keyframe or a query of a frame, if one is due. Returns its fuller track."""
        newest = self.local.keyframes[-1]
        if self._after_keyframe:
            # The speed at a keyframe is best known once the next frame is in.
            newest.velocity = (newest.velocity + track.velocity) / 2
            self._after_keyframe = False
        self._plenty = max(self._plenty, len(track.ids))
        keyframe, novelty = self.local.nearest(track, depth)
        thinned = len(track.ids) < _MIN_TRACKED_SHARE * self._plenty
        due = novelty > _KEYFRAME_DISTANCE or (thinned and novelty > _MIN_KEYFRAME_DISTANCE)
        welcome = not self._adjustment or len(track.ids) < 0.4 * self._plenty
        if due and welcome and has_depth(track.frame):
            return self.add(track, real_time)
        if track.frame.stamp - self._told >= SECOND and not self._unsent:
            self._query(track, keyframe.index)
        return track

    def add(self, track: FeatureTrack, real_time: bool) -> FeatureTrack:
        track = self.local.add(track, self.local.depth(track))
        self.announce(track.frame, self.local.keyframes[-1])
        self._plenty, self._after_keyframe, self._queried = 0, True, None
        if not self._adjustment:
            self._adjust(real_time)
        return track

    def announce(self, frame: Frame, keyframe: LocalKeyframe) -> None:
        """Sends a keyframe on, once it has been adjusted."""
        self._unsent.append((frame, keyframe))

    def query_soon(self) -> None:
        self._told -= SECOND

    def settle(self, last: FeatureTrack, real_time: bool) -> FeatureTrack:
        """Takes in a finished adjustment. Returns the last frame's track, moved with the map."""
        if self._adjustment and (adjusted := self._background.take(real_time)) is not None:
            newest = self._adjustment.keyframes[-1]
            newest_from_last = matrices.inverse(newest.world_from_view) @ last.world_from_view
            self.local.apply(self._adjustment, adjusted)
            last = last._replace(world_from_view=newest.world_from_view @ newest_from_last)
            self._adjustment = None
            while self._unsent and self._unsent[0][1].index <= newest.index:
                self._tell(*self._unsent.pop(0), query=False)
            if self._unsent:
                self._adjust(real_time)
        return last

    def flush(self) -> None:
        """Sends the keyframes that wait, as they are."""
        while self._unsent:
            self._tell(*self._unsent.pop(0), query=False)

    def _query(self, track: FeatureTrack, nearest: int) -> None:
        """While nothing moves, the last one's view serves again, which saves its features."""
        stamp, pose = track.frame.stamp, track.world_from_view
        if self._queried and self._repeats < _MOST_REPEATS and track.stands_as(self._queried[0]):
            self.keyframe_poses.append(self._queried[1]._replace(stamp=stamp, world_from_view=pose))
            self._told, self._repeats = stamp, self._repeats + 1
            return
        readings = np.column_stack([track.pixels, track.frame.inverse_depth(track.pixels)])
        passing = LocalKeyframe(nearest, pose, track.ids, readings, track.velocity, stamp)
        self._tell(track.frame, passing, query=True)
        self._queried, self._repeats = (track, self.keyframe_poses[-1]), 0

    def _adjust(self, real_time: bool) -> None:
        self._adjustment = self.local.adjustment()
        widths = tuple(width * self.local.tolerance for width in _WIDTHS)
        prior = self._prior_of(self._adjustment.keyframes) if self._prior_of else None
        problem = self._adjustment.problem._replace(prior=prior)
        self._background.start(bundle_adjustment.adjust, problem, widths, real_time=real_time)

    def _tell(self, frame: Frame, keyframe: LocalKeyframe, query: bool) -> None:
        local, pose = self.local, keyframe.world_from_view
        alive, rows = local.rows(keyframe.ids)
        landmarks, readings = local.landmarks.take(rows), keyframe.readings.compress(alive, axis=0)
        observations = np.zeros(len(rows), OBSERVATION)
        observations["id"], observations["descriptor"] = landmarks["id"], landmarks["descriptor"]
        observations["pixel"], observations["inverse_depth"] = readings[:, :2], readings[:, 2]
        observations["point"] = points = matrices.apply(matrices.inverse(pose), landmarks["point"])
        spreads = np.linalg.norm(landmarks["spread"], axis=1)
        observations["uncertainty"] = spreads / np.linalg.norm(points, axis=1)
        camera = (
            frame.pinhole,
            frame.inverse_depth_noise,
            keyframe.velocity,
            local.biases,
            frame.lag,
        )
        view = KeyframeView(*camera, frame.features, observations, frame.coarse_depth())
        recent = np.array([one.index for one in local.keyframes])
        poses = np.array([one.world_from_view for one in local.keyframes])
        self.keyframe_poses.append(
            KeyframePose(
                frame.stamp, self.segment, keyframe.index, query, pose, view, recent, poses
            )
        )
        self._told = frame.stamp


def has_depth(frame: Frame) -> bool:
    """Whether a frame has the depth that its kind of camera should give."""
    if not frame.ranging:
        return True
    pixels = frame.features.pixels
    inverse_depth = frame.inverse_depth(pixels[:: max(len(pixels) // 150, 1)])
    return bool((inverse_depth > 2 * frame.inverse_depth_noise).sum() >= FEWEST)
