"""Which object the 2D tracker follows, and starting it on an object that was clicked."""

from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.camera_updates import image_boxes, steer
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.fusion.columns import Columns
from tracking_nodes.core.fusion.footprint import LENGTH
from tracking_nodes.core.fusion.frustum_association import Frustum, FrustumAssociation, frustums_of
from tracking_nodes.core.fusion.fused import TrackedObject
from tracking_nodes.core.fusion.parameters import FusionParameters
from tracking_nodes.core.fusion.registration import CameraRegistration
from tracking_nodes.core.fusion.segments import Segments
from tracking_nodes.core.fusion.target_covariance import covariances
from tracking_nodes.core.fusion.track import ObjectTrack
from tracking_nodes.core.fusion.tracks import ObjectTracks
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.overlap import area, common_area
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.sweep_motion import SweepMotion
from tracking_nodes.core.stream.readings import Boxes, Detection, Odometry, Point

FRAME = "fusion_target"

_CLICK_REACH = 0.5
"""Metres from a footprint within which a click selects it, since clicks are imprecise."""
_SMALLEST_SIDE = 12
"""Pixels. The tracker's first box is grown to this, so that it holds some texture."""
_PATIENCE = 3
"""Sweeps for which the tracker's box must be off the target before that changes."""
_UNKNOWN_VARIANCE = 1e3
"""For the axes that are not estimated: large, so that a consumer's filter ignores them."""


class TargetSelection:
    """Call `single_out` before the tracks are updated, and `follow` after."""

    def __init__(self) -> None:
        self.track: ObjectTrack | None = None
        self._seen: tuple[str, Frustum, Array] | None = None
        """The tracker's id and box in this step, and the columns that fit the box."""
        self._followed: str | None = None
        self._outdated: str | None = None
        """The tracker's id at the last click, which it has yet to hear of."""
        self._others: set[str] = set()
        """The tracker's other targets, which do not stand in for its first while that is lost."""
        self._disagreements = 0
        self._start_due = False

    @property
    def id(self) -> str:
        return self.track.id if self.track else ""

    def single_out(
        self,
        boxes: Boxes | None,
        view: CameraView | None,
        segments: Segments,
        planar: bool,
        settings: FusionParameters,
    ) -> Segments:
        """Cuts the tracker's target out of the background, such as a wall that it stands by."""
        self._seen = None
        if not boxes or not view or not boxes.detections:
            return segments
        box = self._choose(boxes)
        if box is None or box.id == self._outdated or not (frustums := frustums_of([box], view)):
            return segments
        members = FrustumAssociation(segments, view, planar).best(frustums[0])
        self._seen = box.id, frustums[0], members
        if (
            not len(members)
            or not segments.background(settings.max_length)[segments.numbers[members[0]]]
        ):
            return segments
        whole = len(members) == len(segments.members(segments.numbers[members[0]]))
        return segments if whole else segments.with_part(members)

    def _choose(self, boxes: Boxes) -> Detection | None:
        box = next((one for one in boxes.detections if one.id not in self._others), None)
        if box:
            others = {one.id for one in boxes.detections} - {box.id}
            self._others = others | (self._others if box.id == self._followed else set())
        return box

    def follow(self, tracks: ObjectTracks, origin: Array) -> None:
        if self.track not in tracks.all:
            self.track, self._start_due = None, False
        if not self._seen:
            return
        name, frustum, members = self._seen
        if name not in (self._followed, self._name):
            self.track, self._start_due = None, False
        self._followed, self._outdated = name, None
        owners = tracks.owners[members]
        owners = owners[owners >= 0]
        best = tracks.all[np.bincount(owners).argmax()] if len(owners) else None
        if track := self.track:
            (box,) = image_boxes([track], frustum.view, origin)
            if best is track or _agree(box, frustum.box):
                self._disagreements = 0
                if track.unseen:
                    steer(track, frustum, box, origin)
                return
            self._disagreements += 1
        if not track or self._disagreements >= _PATIENCE:
            self.track, self._disagreements = best, 0

    def forget_tracked(self) -> None:
        """Gives up a target that the tracker's box chose, but not one that was clicked."""
        if self._followed not in (None, self._name) and self._followed != self._outdated:
            self.track = None

    def click(self, point: Point, motion: SweepMotion, tracks: ObjectTracks) -> str:
        """Why it picked nothing, if so."""
        try:
            place = motion.latest(point.frame).apply(np.array(point.xyz))
        except TransformError as error:
            return f"the clicked point cannot be placed: {error}"
        if self._pick(place, tracks):
            return ""
        return f"no object is at the clicked point {place[0]:.2f}, {place[1]:.2f} of {motion.frame}"

    def _pick(self, point: Array, tracks: ObjectTracks) -> bool:
        """Makes the object at a point of the fixed frame the target. False if there is none."""
        apart = {t: footprint.distances(t.footprint, point[None])[0] for t in tracks.shown()}
        if not (near := [track for track in apart if apart[track] <= _CLICK_REACH]):
            return False
        # Where boxes overlap, the smallest is meant.
        self.track = min(near, key=lambda track: (max(apart[track], 0), track.offset[LENGTH]))
        self._outdated = self._followed if self._followed != self._name else None
        self._start_due, self._disagreements = True, 0
        return True

    def start(
        self,
        tracks: ObjectTracks,
        columns: Columns,
        shown: CameraRegistration | None,
        origin: Array,
    ) -> Boxes | None:
        """A box round what was picked, as soon as most of that is in the image."""
        if not self._start_due or not self.track or not shown:
            return None
        (members,) = np.nonzero(tracks.owners == tracks.all.index(self.track))
        bottom, top = (z - origin[2] for z in self.track.heights)
        xy, view = columns.xy[members], shown.view
        pixels = view.pixels(np.vstack([np.insert(xy, 2, z, axis=1) for z in (bottom, top)]))
        inside = ((pixels >= 0) & (pixels <= view.size)).all(axis=1)
        if not len(members) or inside.mean() < 0.45:
            return None
        pixels = pixels[np.isfinite(pixels[:, 0])].clip(0, view.size)
        low, high = pixels.min(axis=0), pixels.max(axis=0)
        size = np.maximum(high - low, _SMALLEST_SIDE)
        if shown.planar:
            size[1] = size[0]
        self._start_due = False
        box = Box.around(*((low + high) / 2).tolist(), *size.tolist())
        start = Detection(box, label=self.track.label, id=self._name)
        return Boxes(shown.image.stamp, shown.image.frame, (start,))

    def odometry(self, stamp: int, frame: str, objects: Sequence[TrackedObject]) -> Odometry | None:
        """Its axes are the fixed frame's, so the twist reads the same in either frame."""
        one = next((one for one in objects if one.id == self.id), None)
        if one is None or self.track is None:
            return None
        pose, twist = _UNKNOWN_VARIANCE * np.eye(6), _UNKNOWN_VARIANCE * np.eye(6)
        pose[:3, :3], twist[:2, :2] = covariances(one, self.track.filter.P)
        velocity = np.array([*one.velocity, 0, 0, 0, 0])
        return Odometry(stamp, frame, FRAME, Pose(one.centre), pose, velocity, twist)

    @property
    def _name(self) -> str:
        return f"object-{self.id}"


def _agree(a: Array, b: Array) -> bool:
    """Whether two image boxes share most of their width, and touch."""
    shared = min(a[2], b[2]) - max(a[0], b[0])
    return bool(area(a) and common_area(a, b) and shared > 0.6 * min(a[2] - a[0], b[2] - b[0]))
