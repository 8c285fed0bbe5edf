"""One object over time: a constant-velocity Kalman filter, an outline and a label."""

import math
from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint, shape
from tracking_nodes.core.fusion.box_fit import fit_box
from tracking_nodes.core.fusion.footprint import LENGTH
from tracking_nodes.core.fusion.frustum_association import Frustum
from tracking_nodes.core.fusion.fused import TrackedObject
from tracking_nodes.core.fusion.leg_tracker import Walker
from tracking_nodes.core.fusion.measurements import Measurement
from tracking_nodes.core.fusion.parameters import FusionParameters
from tracking_nodes.core.fusion.person_evidence import (
    CROWDED,
    NEITHER,
    UNLIKE,
    WALKING,
    PersonEvidence,
)
from tracking_nodes.core.fusion.segments import VEHICLE
from tracking_nodes.core.fusion.silhouettes import HEAD_AND_SHOULDERS, OTHER, PERSON_SIZED
from tracking_nodes.core.fusion.track_filter import TrackFilter
from tracking_nodes.core.fusion.usual_sizes import change, completions, usual_size
from tracking_nodes.core.geometry.overlap import overlap
from tracking_nodes.core.geometry.pose import Pose

PERSON = "person"
FASTEST = 35.0
"""m/s, or 126 km/h. It bounds the search for a track whose velocity is not yet known."""
CREEP = 0.25
"""Slower motion is too little to check, in m/s."""

_INITIAL_SPEED_SIGMA = 4.0
"""m/s. Wide, so that a new track's first matches set its velocity."""
_LONGEST_JUMP = 4.0
"""Metres from the prediction that an outline is sought. The cost grows with the area."""
_REST = 0.25
"""Seconds for which what stands still and looks the same is not measured again."""
_UNMOVED = 0.6
"""Cells by which the middle of its outline may shift, for it to look the same. More costs HOTA."""
_UNSTAMPED = 0.1
"""Seconds by which tracks age in a sweep whose stamp stands still."""
_ACCELERATION = 1.5
"""The density of the white noise that drives the velocity, in m/s over the root of a second."""
_MOVING_SPEED = 0.7
"""m/s. Above it the velocity picks the box's front, and the outline fades as a mover's."""
_MEMORY_STILL, _MEMORY_MOVING = 2.0, 0.35
"""Seconds in which unseen outline points fade. A mover's would smear, so they go sooner."""
_CLEARANCE = 0.8
"""Metres. A smaller gap under an object is taken for unseen, and its box reaches the ground."""
_MOST_VOTES = 8.0
"""A cap on a label's votes, so that a wrong label is gone after about as many images."""
_MOVED, _MOST_TRAVEL, _LONGEST_STEP = 0.7, 3.0, 0.2
"""Metres of checked travel: after which it has moved, their cap, and the most from one sweep."""
_STROLL, _RIDE = 0.4, 9.0
"""m/s: the slowest walk, and the fastest ride on a bicycle."""
_BODY = 0.4
"""Metres: the least length and width of a person of whom a scan shows only the legs."""


class ObjectTrack:
    """The filter follows an anchor that is fixed to the object; the box is placed from that."""

    def __init__(self, measurement: Measurement, cell: float) -> None:
        self.id = ""
        """Given once it is confirmed."""
        self.filter = TrackFilter(measurement.centre, cell**2 / 4, _INITIAL_SPEED_SIGMA)
        self.hits = 0
        self.unseen = 0.0
        """Seconds since either sensor saw it."""
        self.age = 0.0
        self.drift = [0.0, 0.0]
        """The velocity that odometry's errors give to whatever stands still here."""
        self.label, self.label_score = "", 0.0
        self.camera_id = ""
        """The id of its boxes, if those come from a tracker."""
        self.walker: Walker | None = None
        """The person whom a planar scan shows it to be."""
        self.watched = False
        """Whether it was in the detector's last image, which tells a person better than a shape."""
        self._evidence = PersonEvidence()
        self.ground, self.bottom, self.top = measurement.ground, measurement.bottom, measurement.top
        self._votes: dict[str, float] = {}
        self._shape = np.zeros((0, 4))
        self._travelled = 0.0
        self._verdicts = False, False
        """Whether it moved, by each of the last two stillness checks."""
        self._confirmed_until = -math.inf
        self._unscanned = 0.0
        self._whole: Array | None = None
        self._box: Array | None = None
        """The completed footprint as it is reported, from the anchor."""
        self.camera_heights: tuple[float, float] | None = None
        """Its underside and top above the ground, if the LiDAR sees only one height."""
        self.middle = 0.0, 0.0
        """Of what was last seen, from the anchor."""
        self._absorb(measurement, measurement.centre, cell)

    @property
    def velocity(self) -> tuple[float, float]:
        _, _, vx, vy = self.filter.x.tolist()
        return vx - self.drift[0], vy - self.drift[1]

    @property
    def speed(self) -> float:
        _, _, vx, vy = self.filter.x.tolist()
        return math.hypot(vx - self.drift[0], vy - self.drift[1])

    @property
    def has_moved(self) -> bool:
        return self._travelled > _MOVED and self.hits > 4

    @property
    def is_person(self) -> bool:
        """By the LiDAR alone. `label` is the camera's, and overrules this."""
        return self.walker is not None or (self.looks_human and not self.watched)

    @property
    def looks_human(self) -> bool:
        return self._evidence.is_person

    @property
    def is_flat(self) -> bool:
        length, width = self._seen.tolist()[LENGTH:]
        return width < min(0.12, 0.3 * length)

    @property
    def is_completed(self) -> bool:
        return self._whole is not None

    @property
    def offset(self) -> Array:
        """The footprint, from the anchor."""
        return self._seen if self._whole is None else self._whole

    @property
    def footprint(self) -> Array:
        placed = self.offset.copy()
        placed[:2] += self.filter.x[:2]
        return placed

    @property
    def heights(self) -> tuple[float, float]:
        """The z of the box's underside and top. It stands on the ground unless it clearly hangs."""
        if self.camera_heights:
            return self.ground + self.camera_heights[0], self.ground + self.camera_heights[1]
        if size := usual_size(self.label):
            return self.ground, max(self.top, self.ground + size[2])
        return (self.bottom if self.bottom - self.ground > _CLEARANCE else self.ground), self.top

    def predict(self, seconds: float) -> None:
        self.filter.predict(seconds, _ACCELERATION)
        self.age += seconds
        self.unseen += seconds or _UNSTAMPED
        self._unscanned += seconds or _UNSTAMPED

    def scanned(self, measurement: Measurement, cell: float) -> None:
        state, covariance = self.filter.x, self.filter.P
        anchor, (x, y) = state.tolist()[:2], measurement.centre
        dx, dy = x - anchor[0] - self.middle[0], y - anchor[1] - self.middle[1]
        settled = self.hits > 5 and self._unscanned < _REST and math.hypot(dx, dy) < _UNMOVED * cell
        if settled and self.speed < CREEP:
            self.unseen = 0.0
            return
        seconds, reach = self._unscanned, min(FASTEST * self._unscanned, _LONGEST_JUMP)
        hint = min(max(dx, -reach), reach), min(max(dy, -reach), reach)
        place, spread = shape.locate(
            self._shape, measurement.outline, state, covariance, hint, cell
        )
        jump = math.dist(place, anchor)
        if jump > 0.4 + 3 * math.sqrt(covariance[0, 0]):
            # Its velocity was wrong, and is learned afresh.
            error = np.array([jump, jump / seconds])
            self.filter.P += np.kron(error[:, None] * error, np.eye(2))
        self.filter.update(place, spread)
        self._absorb(measurement, place, cell)

    def walked(self, walker: Walker, measurement: Measurement, cell: float) -> None:
        """Takes its state from the leg tracker, since the outline of legs keeps changing."""
        seconds, self.walker = self._unscanned, walker
        self.filter.x, self.filter.P = walker.filter.x.copy(), walker.filter.P.copy()
        self._shape = self._shape[:0]
        self._absorb(measurement, self.filter.x[:2].tolist(), cell)
        self._seen[:2], self._seen[LENGTH:] = 0, np.maximum(self._seen[LENGTH:], _BODY)
        if self.speed > CREEP:
            self.judge(True, seconds)

    def resembles(self, silhouette: int, seconds: float, placed: bool) -> None:
        """Weighs its shape in a 3D sweep. Motion counts if the frame is `placed` in the world."""
        gain = NEITHER
        if silhouette == OTHER or self.speed > _RIDE:
            gain = UNLIKE
        elif silhouette >= PERSON_SIZED and placed and self.has_moved and self.speed > _STROLL:
            gain = WALKING
        elif silhouette == HEAD_AND_SHOULDERS:
            gain = CROWDED
        self._evidence.add(gain, seconds)

    def judge(self, moves: bool, seconds: float) -> None:
        """Applies the stillness check. A track that has moved may fail it once in a row."""
        if moves:
            self._travelled = min(
                self._travelled + min(self.speed * seconds, _LONGEST_STEP), _MOST_TRAVEL
            )
        elif not (self._verdicts[1] and self.has_moved):
            self.filter.x[2:] = self.drift
            self._travelled *= 1 if self.has_moved else 0.5
        self._verdicts = self._verdicts[1], moves

    def confirm_motion(self, seconds: float) -> None:
        """Lets its speed be reported now, and for so long."""
        self._confirmed_until = max(self._confirmed_until, self.age + seconds)

    def rest(self) -> None:
        self._verdicts = False, False

    def vote(self, frustum: Frustum | None) -> None:
        """Counts the camera's vote. None says that the detector looked here and found nothing."""
        votes = {label: count - 1 for label, count in self._votes.items() if count > 1}
        if frustum:
            self.unseen = 0.0
            votes[frustum.label] = min(self._votes.get(frustum.label, 1) + 1, _MOST_VOTES)
        self._votes, self.label = votes, max(votes, key=votes.__getitem__, default="")
        if frustum and frustum.label == self.label:
            self.label_score = frustum.score

    def complete(self, frustum: Frustum | None, origin: Array) -> None:
        """Grows the box to its class's usual size, the way that suits the camera's box."""
        size, before = usual_size(self.label), self._whole
        if size is None:
            self._whole = self._box = None
            return
        anchor = self.filter.x[:2] - origin[:2]
        outline = self._shape.copy()
        outline[:, :2] += anchor
        heading = math.atan2(*self.velocity[::-1]) if self.hits > 3 and self.speed > 1.5 else None
        options, costs = completions(outline, self._seen, heading, size)
        if frustum:
            bottom, top = (z - origin[2] for z in self.heights)
            boxes = frustum.view.boxes_round(footprint.corners(options, bottom, top))
            costs -= overlap(boxes, frustum.box)
        options[:, :2] -= anchor
        if before is not None:
            costs += 0.03 * change(options, before)
        self._whole, shift = options[costs.argmin()], np.array([*anchor, 0, 0, 0])
        if self._unscanned > _REST:
            # The outline is stale, and the camera steers the whole footprint.
            self._box = None
            return
        last = None if self._box is None else self._box + shift
        self._box = fit_box(outline, self._whole + shift, last, size, frustum) - shift

    def carry(self, new_from_old: Pose) -> None:
        """Moves it into another frame, in which its velocity is not known."""
        rotation = new_from_old.rotation_matrix
        yaw = math.atan2(rotation[1, 0], rotation[0, 0])
        turn = np.array([[math.cos(yaw), -math.sin(yaw)], [math.sin(yaw), math.cos(yaw)]])
        *place, ground = new_from_old.apply(np.array([*self.filter.x[:2], self.ground]))
        self.filter, self.drift = TrackFilter(place, 0.05, _INITIAL_SPEED_SIGMA), [0.0, 0.0]
        rise, self.ground = ground - self.ground, ground
        self.bottom, self.top = self.bottom + rise, self.top + rise
        self._shape[:, :2], self.middle = self._shape[:, :2] @ turn.T, tuple(turn @ self.middle)
        self._seen, self._whole, self._box = footprint.fit(self._shape), None, None

    def report(self, settings: FusionParameters) -> TrackedObject:
        """Its yaw is the way it moves, or else within a quarter turn of x."""
        x, y, vx, vy = self.filter.x.tolist()
        vx, vy = vx - self.drift[0], vy - self.drift[1]
        # One fit to another place may be to another thing.
        fits = all(self._verdicts) or self.has_moved
        if math.hypot(vx, vy) > CREEP and not (fits and self.age <= self._confirmed_until):
            vx = vy = 0.0
        dx, dy, yaw, length, width = (self.offset if self._box is None else self._box).tolist()
        yaw = math.remainder(yaw, math.pi)
        if math.hypot(vx, vy) > _MOVING_SPEED and vx * math.cos(yaw) + vy * math.sin(yaw) < 0:
            yaw = math.remainder(yaw + math.pi, math.tau)
        (bottom, top), least = self.heights, settings.voxel_size
        size = max(length, least), max(width, least), max(top - bottom, least)
        score = (self.label_score if self.label else 1 - 0.75**self.hits) * math.exp(-self.unseen)
        label = self.label or (PERSON if self.is_person else "")
        centre = x + dx, y + dy, (bottom + top) / 2
        return TrackedObject(self.id, label, centre, size, yaw, (vx, vy), score)

    def _is_plausible(self) -> bool:
        """Whether its outline is small enough to be of one object."""
        length, width = self._seen.tolist()[LENGTH:]
        if size := usual_size(self.label):
            return length < 1.15 * size[0] + 0.4 and width < 1.1 * size[1] + 0.3
        return length < VEHICLE[0] and width < VEHICLE[1]

    def _absorb(self, measurement: Measurement, anchor: Sequence[float], cell: float) -> None:
        steady = self.hits and self.speed < _MOVING_SPEED and self._is_plausible()
        memory = _MEMORY_STILL if steady else _MEMORY_MOVING
        fade = self._unscanned / memory
        self._shape = shape.remember(
            self._shape, measurement.outline, anchor[0], anchor[1], cell, fade
        )
        self._seen = footprint.fit(self._shape)
        if self.label and not self._is_plausible():
            self._shape = self._shape[self._shape[:, 3] == 1]
            self._seen = footprint.fit(self._shape)
        self.middle = measurement.centre[0] - anchor[0], measurement.centre[1] - anchor[1]
        self.count = measurement.count
        rise, shrink = measurement.ground - self.ground, 0.3 * self._unscanned
        self.bottom = min(measurement.bottom, self.bottom + max(rise, 0) + shrink)
        self.top = max(measurement.top, self.top + min(rise, 0) - shrink)
        self.ground = measurement.ground
        self.hits, self.unseen, self._unscanned = self.hits + 1, 0.0, 0.0


def anchors_of(tracks: Sequence[ObjectTrack]) -> Array:
    return np.array([track.filter.x for track in tracks]).reshape(-1, 4)[:, :2]


def footprints_of(tracks: Sequence[ObjectTrack]) -> Array:
    footprints = np.array([track.offset for track in tracks]).reshape(-1, 5)
    footprints[:, :2] += anchors_of(tracks)
    return footprints
