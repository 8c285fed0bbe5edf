"""What the two ways of mapping, and localising, have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.laser_map import LaserMap
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stream.readings import Grid

Painter = Callable[[], Grid]
"""Draws the map as it was when this was made. It may run on another thread."""


class LaserFix(NamedTuple):
    map_from_base: Planar
    keyframe: int
    keyframe_from_base: Planar
    """It holds when `LaserMapper.keyframes` are revised."""
    spread: Array | None = None
    """The covariance (3, 3) among a localiser's particles."""
    drift: Array | None = None
    """While mapping: the covariance (3, 3) since the first scan, along the robot's axes."""


class LaserMapper(ABC):
    revision = 0
    """Goes up whenever the map changes."""

    @property
    def size(self) -> int:
        """The keyframes that it has mapped."""
        return 0

    @abstractmethod
    def take(self, tracked: TrackedScan, real_time: bool) -> LaserFix | None:
        """None while it is not known where in the map the robot is."""

    @abstractmethod
    def keyframes(self) -> Array:
        """The best poses (n, 3) so far of the keyframes that fixes refer to."""

    @abstractmethod
    def painter(self) -> Painter: ...

    def snapshot(self) -> Callable[[], LaserMap]:
        """As `painter`, with all that is saved."""
        paint = self.painter()
        return lambda: LaserMap(paint())

    @abstractmethod
    def figures(self) -> dict[str, object]: ...

    def finish(self) -> None:  # noqa: B027
        """Called once no more scans will come."""
