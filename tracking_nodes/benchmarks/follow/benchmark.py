"""One closed-loop run: the corridor's scans through `fusion` and `follower`, and back."""

from collections.abc import Iterator, Mapping
from typing import Any

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.follow.metrics import FollowScore
from tracking_nodes.core.following import topics
from tracking_nodes.core.following.follower import Follower
from tracking_nodes.core.following.parameters import TWIST
from tracking_nodes.core.following.result import LOST, Followed
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.fusion.topics import OBJECTS
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Transforms, Twist
from tracking_nodes.sources.simulator.follow.corridor import Corridor
from tracking_nodes.sources.simulator.follow.scenario import Scenario

_LONGEST = 90.0
"""Seconds after which a run has failed. The slowest leader walks for 45 s."""


def closed_loop(corridor: Corridor, values: Mapping[str, Any]) -> Iterator[Step[Followed]]:
    fusion, follower = Pipeline(Fusion, {}), Pipeline(Follower, {**values, "cmd_vel": TWIST})
    names = {f"/{one.topic}": one.name for one in topics.INPUTS}
    fusion.connect("scan", "/scan")
    for topic, reading in corridor:
        steps = feed(follower, names.get(topic, ""), reading)
        if topic == "/scan" or isinstance(reading, Transforms):
            for fused in feed(fusion, "scan", reading):
                for objects in fused.output(OBJECTS):
                    steps += feed(follower, topics.OBJECTS.name, objects)
        for step in steps:
            for command in step.output(topics.COMMAND):
                assert isinstance(command, Twist)
                corridor.obey(command)
            yield step


def run_scenario(
    scenario: Scenario, values: Mapping[str, Any], scanner: str = "fine"
) -> FollowScore:
    """The leader is chosen once, and gives no further help."""
    corridor, score = Corridor(scenario, _LONGEST, scanner), FollowScore()
    for step in closed_loop(corridor, values):
        score.add(step.result, corridor.world)
        if score.completed or step.result.state == LOST:
            break
    return score
