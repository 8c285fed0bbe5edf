"""Scores a run in the corridor against the true places of its people."""

import cmath
import math
from dataclasses import dataclass, field

from tracking_nodes.core.following.result import Followed
from tracking_nodes.replay.outcome import AGAINST_TRUTH, Outcome
from tracking_nodes.replay.results.follower import FollowerResults
from tracking_nodes.sources.simulator.follow.corridor import Corridor, advance_to
from tracking_nodes.sources.simulator.follow.world import TICK, World
from tracking_nodes.sources.source import Source

_ARRIVED = 1.6
"""Metres from the leader, at the end of their way, within which the robot has completed a run."""
ASTRAY = 0.5
"""Metres from the leader beyond which `follow/pose` is on someone or something else."""


@dataclass
class FollowScore:
    completed: bool = False
    wrong_steps: int = 0
    """Steps whose pose was not the leader's."""
    clearance: float = math.inf
    stop_delay: float = 0.0
    """Seconds from the leader going out of sight to the last command that moved the robot."""
    errors: list[float] = field(default_factory=list)
    distances: list[float] = field(default_factory=list)
    _hidden_steps: int = 0

    @property
    def collided(self) -> bool:
        return self.clearance <= 0

    def add(self, step: Followed, world: World) -> None:
        """`world` is at the step's stamp."""
        leader, self.clearance = world.leader, world.clearance
        if world.hiding:
            self._hidden_steps += 1
            if step.command and any(step.command):
                self.stop_delay = self._hidden_steps * TICK
        if step.person is None or step.robot is None:
            return
        offset = (step.person - step.robot.place) / step.robot.heading
        error = abs(world.place + offset * cmath.exp(1j * world.yaw) - leader.place)
        distance = abs(leader.place - world.place)
        self.errors.append(error)
        self.distances.append(distance)
        self.wrong_steps += error > ASTRAY
        there = leader.part.way.length - leader.along < 0.1
        self.completed |= there and distance < _ARRIVED and error <= ASTRAY


def add_follow_truth(outcome: Outcome, source: Source) -> None:
    """For a run in replay or lock step, whose world is made again from its commands."""
    results = outcome.results.get("follower")
    if not (isinstance(source, Corridor) and isinstance(results, FollowerResults)):
        return
    world, score = World(source.world.scenario), FollowScore()
    for step in results.steps:
        advance_to(world, step.stamp)
        score.add(step, world)
        world.command = step.command or world.command
    rows = {
        "Arrived behind the person": "yes" if score.completed else "no",
        "Steps behind someone else": score.wrong_steps,
        "Least clearance (m)": f"{score.clearance:.2f}",
    }
    outcome.add_table("follower", AGAINST_TRUTH, rows)
