"""Where the robot is in the objects' frame, what the scanner shows, and whether that is fresh."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.following.parameters import FollowerParameters
from tracking_nodes.core.following.result import FloorPose
from tracking_nodes.core.geometry.body import find_body, is_world
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar.timing import duration, ray_times, stated_timing
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import Reading, Scan

_MOST_LAG = 0.6
"""Seconds by which objects may trail the other inputs: a 5 Hz sweep, its TF and its processing."""
_AHEAD = math.radians(20)
"""Half the sector in which the scanner must have a view."""
_LONE = 0.15
"""Metres from any other return at which one may be dust."""
_LEVEL = math.cos(math.radians(20))
"""A scanner that is tilted further sees the floor or the ceiling, not what is in the way."""


def base_frame(tree: TransformTree, objects: Reading, scan: Scan | None, given: str) -> str:
    if given:
        return given
    if scan and tree.joins(scan.frame, objects.frame):
        return find_body(tree, scan.frame, objects.frame if is_world(objects.frame) else "").root
    on_robot = not is_world(objects.frame) and not tree.joins("base_link", objects.frame)
    return objects.frame if on_robot else "base_link"


def on_floor(pose: Pose) -> FloorPose:
    return FloorPose.facing(complex(*pose.translation[:2]), complex(*pose.rotation_matrix[:2, 0]))


def staleness(
    tree: TransformTree, objects: Reading, scan: Scan | None, base: str, timeout: float
) -> str:
    """Which input lags behind the others, by their stamps."""
    span = tree.span(objects.frame, base)
    for name, stamp in (
        ("odometry", span[1] if span else None),
        ("scan", scan.stamp if scan else None),
    ):
        lead = 0.0 if stamp is None else (stamp - objects.stamp) / SECOND
        if lead < -timeout:
            return f"{name} is {-lead:.2f} s older than the objects; check its driver and clock"
        if lead > max(_MOST_LAG, timeout):
            return f"the objects are {lead:.2f} s older than {name}; check fusion and the clocks"
    return ""


@dataclass(frozen=True, eq=False)
class Returns:
    """A scan in the objects' frame."""

    stamp: int
    places: Array
    """Complex, in the order of the rays, without those on the robot itself."""
    spacing: float
    """Radians between rays."""
    blind: str
    """Why the scan cannot show that the way ahead is free."""

    origin: complex
    rays: Array
    """The scanner's place, and the directions of its valid rays."""
    reach: float

    def refutes(self, place: complex, radius: float) -> bool:
        """Whether the scanner looked at a place, and had no return within `radius` of it."""
        away = place - self.origin
        looked = (np.abs(np.angle(self.rays * away.conjugate())) <= self.spacing).any()
        return bool(looked and abs(away) < self.reach and (abs(self.places - place) > radius).all())

    def without_dust(self, earlier: "Returns | None") -> Array:
        """A return that stands alone counts only if the scan before had one there too."""
        if earlier is None or not len(self.places):
            return self.places
        joined = np.abs(np.diff(self.places)) < _LONE
        kept = np.append(joined, False) | np.append(False, joined)
        apart = np.abs(self.places[~kept, None] - earlier.places)
        kept[~kept] = apart.min(axis=1, initial=np.inf) < _LONE
        return self.places[kept]

    @classmethod
    def of(
        cls, scan: Scan, tree: TransformTree, frame: str, base: str, settings: FollowerParameters
    ) -> "Returns":
        mount = tree.lookup_nearest(base, scan.frame, scan.stamp)
        axes, origin = mount.rotation_matrix, complex(*mount.translation[:2])
        if abs(axes[2, 2]) < _LEVEL:
            raise DataError(f"TF says that {scan.frame} is not level in {base}")
        fan = scan.angle_min, scan.angle_increment, len(scan.ranges)
        rays, ahead = _rays(*fan, complex(*axes[:2, 0]), complex(*axes[:2, 1]))
        ranges = scan.distances()
        # REP 117: -Inf is something too near to measure.
        too_near = np.isneginf(scan.ranges)
        ranges = np.where(too_near, np.nan_to_num(scan.range_min), ranges)
        hit = np.isfinite(ranges)
        places = origin + rays * np.where(hit, ranges, 0)
        own = hit & (np.abs(places) < settings.robot_radius)
        blind = ""
        if not ahead.any():
            blind = f"the scan has no ray along the x axis of {base}"
        elif np.isnan(ranges).all():
            blind = "the scan has no valid ray"
        elif (own | too_near)[ahead].mean() > 0.5:
            blind = "the scanner is covered"
        (kept,) = np.nonzero(hit & ~own)
        places = _deskewed(places[kept], kept, scan, tree, frame, base)
        robot = on_floor(tree.lookup_nearest(frame, base, scan.stamp))
        origin, rays = robot.place + robot.heading * origin, robot.heading * rays[~np.isnan(ranges)]
        return cls(scan.stamp, places, abs(scan.angle_increment), blind, origin, rays, scan.reach)


@lru_cache(maxsize=1)
def _rays(first: float, step: float, count: int, x: complex, y: complex) -> tuple[Array, Array]:
    """Their directions, given the scanner's axes on the robot, and which of them look ahead."""
    angles = first + step * np.arange(count)
    rays = x * np.cos(angles) + y * np.sin(angles)
    return rays, np.abs(np.angle(rays)) < _AHEAD


def _deskewed(
    places: Array, rays: Array, scan: Scan, tree: TransformTree, frame: str, base: str
) -> Array:
    """From the robot's frame to the objects', each by the robot's pose at its ray's time."""
    seconds = duration(scan)
    start, end = (
        on_floor(tree.lookup_nearest(frame, base, scan.stamp + nanoseconds(delay)))
        for delay in (0, seconds)
    )
    times = ray_times(scan, rays, stated_timing(scan))
    share = 0.0 if times is None or not seconds else times / seconds
    turn = np.exp(1j * share * np.angle(end.heading / start.heading))
    return start.place + share * (end.place - start.place) + start.heading * turn * places
