"""What `visual_odometry` says about one image, or with `imu_rate` about a sample of the IMU."""

from dataclasses import dataclass
from enum import Enum

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Odometry, Payload


class OdometryState(Enum):
    STARTING = "starting"
    TRACKING = "tracking"
    INERTIAL = "inertial"
    """The camera is not tracked, and the pose comes from the IMU alone."""
    LOST = "lost"
    WITHHELD = "withheld"
    """It tracks, but the evidence contradicts the rig's set-up."""


@dataclass(frozen=True, eq=False)
class OdometryEstimate:
    stamp: int
    state: OdometryState
    scale: str
    """Where the scale comes from: depth, stereo, wheels, lidar, imu or none."""
    grey: Array
    """The picture as the ideal camera sees it."""
    pixels: Array
    """The landmarks in it."""
    keyframes: tuple[Payload, ...] = ()
    odometry: Odometry | None = None
    edge: Edge | None = None
    overtaken: bool = False
    """Whether a later pose, by the IMU, has gone out before this one."""

    @property
    def sent(self) -> Odometry | None:
        return None if self.overtaken else self.odometry
