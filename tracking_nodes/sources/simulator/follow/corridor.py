"""A scenario as a source. What it shows depends on the commands that it is given meanwhile."""

import cmath
from collections.abc import Collection, Iterator
from functools import partial

import numpy as np

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import (
    Boxes,
    Detection,
    Point,
    Reading,
    Scan,
    Transforms,
    Twist,
)
from tracking_nodes.messages.convert import message_type
from tracking_nodes.sources.simulator.follow.scenario import Scenario
from tracking_nodes.sources.simulator.follow.world import SCANNER_AHEAD, TICK, World
from tracking_nodes.sources.simulator.scanner import FRAME, Scanner
from tracking_nodes.sources.source import Entry, Kind, Source, Topic

BASE = "base_link"

_START, _PERIOD = 1_000 * SECOND, nanoseconds(TICK)
_CHOICE = _START + SECOND

SCANNERS = {
    "fine": Scanner(rate=1 / TICK, reach=12.0, beams=(720, 720), instant=True),
    "coarse": Scanner(rate=1 / TICK, reach=8.0, instant=True, noise=0.02, dust=0.003),
}


class Corridor(Source):
    def __init__(
        self, scenario: Scenario, seconds: float = 45.0, scanner: str | Scanner = "fine"
    ) -> None:
        super().__init__("sim:follow", "simulation")
        self.start, self.end = _START, _START + nanoseconds(seconds)
        self._scanner = SCANNERS[scanner] if isinstance(scanner, str) else scanner
        self.commands = "/cmd_vel"
        self.world = World(scenario)
        """That of the last `read`. For scoring, never for nodes."""
        ticks = range(_START, self.end + 1, _PERIOD)
        choice = ("/gesture/events", Boxes) if scenario.waves else ("/clicked_point", Point)
        # The scan comes before the odometry of its stamp. Readers look one entry ahead and decode
        # TF at once, which would move the robot on before the answer to the last scan has come.
        self._schedule: dict[tuple[str, Kind], range] = {
            ("/tf_static", Transforms): range(_START, _START + 1),
            ("/scan", Scan): ticks[1:],
            choice: range(_CHOICE, _CHOICE + 1),
            ("/tf", Transforms): ticks,
        }
        self.topics = {
            name: Topic(name, message_type(kind), len(stamps), kind)
            for (name, kind), stamps in self._schedule.items()
        }

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        world = self.world = World(self.world.scenario)
        for stamp in range(_START, self.end + 1, _PERIOD):
            for (name, _), stamps in self._schedule.items():
                if name in topics and stamp >= start and stamp in stamps:
                    yield Entry(
                        self.topics[name],
                        stamp,
                        partial(_measure, world, self._scanner, name, stamp),
                    )

    def obey(self, command: Twist) -> None:
        self.world.command = command.speed, command.turn_rate


def advance_to(world: World, stamp: int) -> None:
    while _START + world.ticks * _PERIOD < stamp:
        world.advance()


def _measure(world: World, scanner: Scanner, topic: str, stamp: int, kind: Kind) -> Reading:
    advance_to(world, stamp)
    if topic == "/scan":
        return scanner.scan(world.cast, stamp, np.random.default_rng([world.scenario.seed, stamp]))
    if topic == "/tf_static":
        return Transforms(stamp, "", (Edge(BASE, FRAME, Pose((SCANNER_AHEAD, 0.0, 0.3))),))
    if topic == "/tf":
        place, yaw = world.odometry
        pose = Pose.from_rpy((place.real, place.imag, 0), (0, 0, yaw))
        return Transforms(stamp, "", (Edge("odom", BASE, pose, stamp, static=False),))
    leader = (world.leader.place - world.place) * cmath.exp(-1j * world.yaw)
    if topic == "/clicked_point":
        return Point(stamp, BASE, (leader.real, leader.imag, 0.0))
    hand = Detection(Box(0, 0, 0, 0), 1.0, "wave", "1", (leader.real - 0.2, leader.imag + 0.1, 1.6))
    return Boxes(stamp, BASE, (hand,))
