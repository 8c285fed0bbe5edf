"""What sensors and nodes say, free of ROS. Stamps are integer nanoseconds; the rest is SI."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose, Quaternion, Vector
from tracking_nodes.core.geometry.transform_tree import Edge

_AT_LIMIT = 1e-3
"""Metres within which a range equals `range_max`, after rounding or a filter's own margin."""


@dataclass(frozen=True, eq=False)
class Reading:
    stamp: int
    frame: str


@dataclass(frozen=True, eq=False)
class Image(Reading):
    pixels: Array
    """Grey (h, w) or BGR (h, w, 3), at the sensor's own bit depth. It may be read-only."""


@dataclass(frozen=True, eq=False)
class Depth(Reading):
    metres: Array
    """float32 distance along the optical axis, NaN where there is none."""


@dataclass(frozen=True, eq=False)
class CameraInfo(Reading):
    """A calibration as sensor_msgs states it, with binning and region of interest applied."""

    width: int
    height: int
    k: Array
    model: str
    d: Array
    r: Array
    p: Array
    cropped: bool = False
    """Whether it has a region of interest, so that the principal point may lie anywhere."""


@dataclass(frozen=True, eq=False)
class Scan(Reading):
    """Ray i points at `angle_min + i * angle_increment`; ranges follow REP 117."""

    ranges: Array
    angle_min: float
    angle_increment: float
    time_increment: float
    range_min: float
    range_max: float

    def distances(self) -> Array:
        """The ranges of the returns; +Inf for a ray that met nothing, and NaN for any other.

        Some drivers send a miss as `range_max` itself, and some leave that limit at zero.
        """
        ranges = self.ranges
        failed = (ranges <= 0) | (ranges < self.range_min)
        failed |= (ranges > self.reach + _AT_LIMIT) & np.isfinite(ranges)
        return np.where(failed, np.nan, np.where(ranges >= self.reach - _AT_LIMIT, np.inf, ranges))

    @property
    def reach(self) -> float:
        return self.range_max if self.range_max > max(self.range_min, 0) else math.inf


@dataclass(frozen=True, eq=False)
class Cloud(Reading):
    points: Array
    """A flat structured array with the sender's own fields, x, y and z among them."""
    sent: int | None = None
    """The stamp before any offset, on the clock of the points' own times. By default `stamp`."""

    def __post_init__(self) -> None:
        if self.sent is None:
            object.__setattr__(self, "sent", self.stamp)


@dataclass(frozen=True, eq=False)
class Imu(Reading):
    rate: Array
    """(3,) rad/s about the frame's own axes."""
    acceleration: Array
    """(3,) m/s², which at rest points up. Either is NaN if the sender leaves it out."""
    orientation: Quaternion | None = None
    orientation_covariance: Array | None = None
    rate_covariance: Array | None = None
    acceleration_covariance: Array | None = None
    """Each (3, 3), where known."""


@dataclass(frozen=True, eq=False)
class Grid(Reading):
    cells: Array
    """int8 (rows along y, columns along x): 0 free to 100 occupied, and -1 unknown."""
    resolution: float
    origin: Pose
    """The outer corner of the first cell."""


@dataclass(frozen=True)
class Detection:
    box: Box
    score: float = 1.0
    label: str = ""
    id: str = ""
    position: Vector | None = None
    """In the frame of its `Boxes`, where known."""
    orientation: Quaternion | None = None
    """In the same frame. It is only sent, never read."""


@dataclass(frozen=True, eq=False)
class Boxes(Reading):
    detections: tuple[Detection, ...]
    size: tuple[int, ...] = ()
    """The width and height of the picture that the detector saw, if that is not the image."""
    from_oak: bool = False


@dataclass(frozen=True)
class Box3D:
    """A box in space, whose length, width and height lie along the axes of `pose`."""

    pose: Pose
    size: Vector
    score: float = 1.0
    label: str = ""
    id: str = ""


@dataclass(frozen=True, eq=False)
class Boxes3D(Reading):
    boxes: tuple[Box3D, ...]


@dataclass(frozen=True, eq=False)
class Point(Reading):
    """RViz stamps one with its own clock."""

    xyz: Vector


@dataclass(frozen=True, eq=False)
class Transforms(Reading):
    edges: tuple[Edge, ...]


@dataclass(frozen=True, eq=False)
class Odometry(Reading):
    """The pose of `child` in `frame`, and its motion in its own frame."""

    child: str
    pose: Pose
    pose_covariance: Array
    """(6, 6): x, y, z, then rotation about the fixed x, y and z axes."""
    twist: Array
    """(6,): linear, then angular."""
    twist_covariance: Array


@dataclass(frozen=True, eq=False)
class PoseEstimate(Reading):
    """RViz stamps one with its own clock, or with zero."""

    pose: Pose
    covariance: Array


@dataclass(frozen=True, eq=False)
class PoseStamped(Reading):
    pose: Pose


@dataclass(frozen=True, eq=False)
class Twist(Reading):
    """A command to a wheeled base. Its message has no header."""

    speed: float
    turn_rate: float


@dataclass(frozen=True, eq=False)
class TwistStamped(Twist):
    pass


@dataclass(frozen=True, eq=False)
class Text(Reading):
    """Its message has no header."""

    text: str


@dataclass(frozen=True, eq=False)
class Path(Reading):
    stamps: Array
    poses: Array
    """(n, 4, 4), in `frame`."""


@dataclass(frozen=True, eq=False)
class Marker:
    name: str
    """It replaces the last marker of this name and number, or removes it if there are no points."""
    shape: Literal["lines", "points", "text"]
    points: Array
    """(n, 3). Each two in a row are the ends of one line. Text stands at the first."""
    colour: tuple[float, float, float]
    """Red, green and blue, from 0 to 1."""
    size: float
    number: int = 0
    text: str = ""


@dataclass(frozen=True, eq=False)
class Markers(Reading):
    markers: tuple[Marker, ...]
    complete: bool = False
    """Whether all earlier markers on the topic are removed."""


@dataclass(frozen=True, eq=False)
class Payload(Reading):
    """A binary message between this package's nodes. Its format is the sender's business."""

    data: bytes
