"""What sensors and nodes say, free of ROS. Stamps are integer nanoseconds; the rest is SI."""

from dataclasses import dataclass

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.transform_tree import Edge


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


@dataclass(frozen=True, eq=False)
class Scan(Reading):
    """Ray i points at `angle_min + i * angle_increment`; ranges follow REP 117."""

    ranges: Array
    angle_min: float
    angle_increment: float
    time_increment: float
    range_min: float
    range_max: float


@dataclass(frozen=True, eq=False)
class Cloud(Reading):
    points: Array
    """A flat structured array with the sender's own fields, x, y and z among them."""


@dataclass(frozen=True)
class Detection:
    box: Box
    score: float = 1.0
    label: str = ""
    id: str = ""


@dataclass(frozen=True, eq=False)
class Boxes(Reading):
    detections: tuple[Detection, ...]


@dataclass(frozen=True, eq=False)
class Transforms(Reading):
    edges: tuple[Edge, ...]
