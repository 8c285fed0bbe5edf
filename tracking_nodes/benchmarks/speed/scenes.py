"""What the speed benchmark simulates, with seeds, routes and rigs that nothing was tuned to.

Each scene takes a `scale`: so many times the usual pixels, points, beams, boxes or samples.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Boxes, Detection, Image, Reading
from tracking_nodes.sources.simulator import imu, ring, room
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.figures.choreography import action
from tracking_nodes.sources.simulator.figures.performance import Performance, Performer
from tracking_nodes.sources.simulator.floor import floors
from tracking_nodes.sources.simulator.floor.floor import Floor
from tracking_nodes.sources.simulator.floor.route import Route
from tracking_nodes.sources.simulator.follow.corridor import SCANNERS, Corridor
from tracking_nodes.sources.simulator.follow.scenario import scenario
from tracking_nodes.sources.simulator.lidar import Spinning
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.scanner import Scanner
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.simulator.sky.star_field import StarField
from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight
from tracking_nodes.sources.simulator.wall.scripts import touch_trial
from tracking_nodes.sources.simulator.wall.wall import Wall

Readings = Iterable[tuple[str, Reading]]
"""With their topics, in the order of their stamps."""

_SEED = 7919
_START = 1000 * SECOND
_TF = "/tf_static", "/tf"


def rgbd(scale: int) -> Readings:
    """The far side of the room, from a higher camera."""
    rig = Rig(Pose.from_rpy((0.15, 0.02, 0.7), (0, 0.08, 0.1)), _size(scale))
    drive = Drive(lambda time: room.path(time + 13.3), _shortened(4.0, scale), rig)
    return Simulation(drive).readings([*_TF, "/camera_info", "/depth", "/image"])


def sweeps(scale: int) -> Readings:
    """A later part of the ring, with 40 beams."""
    side = math.sqrt(scale)
    pattern = Spinning(round(40 * side), -22, 12, 60 * round(13 * side))
    rig = Rig(lidar_mount=Pose((0.05, 0.0, 0.9)), lidar_pattern=pattern)
    drive = Drive(lambda time: ring.path(time + 50), _shortened(6.0, scale), rig, scene=ring.Ring)
    return Simulation(drive).readings([*_TF, "/points"])


def flight_source(scale: int) -> TargetFlight:
    rig = Rig(size=_size(scale), distortion=(-0.08, 0.02))
    return TargetFlight(FlightTrial("sign", _SEED, _shortened(4.0, scale), rig))


def flight(scale: int) -> Readings:
    return flight_source(scale).readings([*_TF, "/camera_info", "/image"])


def swipes(scale: int) -> Readings:
    person = Performer((*action("swipe_right"), *action("circle_cw")), place=(-0.1, 0.05, 1.8))
    source = Performance([person], 15, _size(scale)[0])
    return islice(source, round(15 * _shortened(4.0, scale)))


def taps(scale: int) -> Readings:
    """A hand has no size to scale, so there are more taps."""
    return Wall(touch_trial(4 * scale, _SEED)).readings(["/tf_static", "/scan"])


def floor(scale: int) -> Readings:
    """The office's lap, the other way round."""
    route = Route([(0, 0), *floors.OFFICE_LAP[-2::-1], (0, 0), (0, 3)], 1.1)
    scanner = Scanner(6.0, 8.0, beams=(450 * scale, 450 * scale))
    return Floor("floor", replace(floors.office(), route=route, scanner=scanner, seed=_SEED))


def corridor(scale: int) -> Readings:
    """Nobody drives the robot, so the people walk away from it."""
    scanner = replace(SCANNERS["fine"], beams=(640 * scale, 640 * scale))
    return Corridor(replace(scenario(_SEED), waves=False), 10.0, scanner)


def crowd(scale: int) -> Iterator[tuple[str, Reading]]:
    """A detector's boxes of 20 people who stroll about. One in ten is missed."""
    random, people = np.random.default_rng(_SEED), 20 * scale
    homes = random.uniform(0, np.multiply(_size(scale), 2), (people, 2))
    phases, heights = random.uniform(0, math.tau, (people, 2)), random.uniform(60, 140, people)
    for frame in range(150):
        places = homes + 120 * np.sin(phases + frame / 60) + random.normal(0, 1.5, homes.shape)
        rows = np.column_stack([places, 0.4 * heights, heights, random.uniform(0.5, 1, people)])
        seen = rows[random.random(people) > 0.1].tolist()
        found = tuple(Detection(Box(*box), score, "person") for *box, score in seen)
        yield "/detections", Boxes(_START + frame * SECOND // 30, "camera", found)


def swings(scale: int) -> Iterator[tuple[str, Reading]]:
    """An IMU that rests for a second, and then turns about all axes."""
    random, rate = np.random.default_rng(_SEED), 100 * scale

    def pose(stamp: int) -> Pose:
        time = max((stamp - _START) / SECOND - 1, 0)
        roll, pitch, yaw = (0.3 * (1 - math.cos(pace * time)) for pace in (1.1, 1.7, 0.6))
        return Pose.from_rpy((0, 0, 0), (roll, pitch, yaw))

    for stamp in range(_START, _START + 4 * SECOND, SECOND // rate):
        yield imu.TOPIC, imu.sample(pose, stamp, rate, random)


def stars(scale: int) -> Iterator[tuple[str, Reading]]:
    size, frames = round(1000 * math.sqrt(scale)), round(_shortened(18, scale))
    field = StarField(seed=_SEED, size=size, stars=1800 * scale, frames=frames)
    for index in range(frames):
        yield "/image", Image(_START + index * SECOND, "camera", field.image(index))


def _size(scale: int) -> tuple[int, int]:
    quarter = round(160 * math.sqrt(scale))
    return 4 * quarter, 3 * quarter


def _shortened(length: float, scale: int) -> float:
    """Large readings are slow to simulate and to store, so there are fewer."""
    return length / math.sqrt(scale)
