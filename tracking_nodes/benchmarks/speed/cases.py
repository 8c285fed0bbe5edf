"""The speed benchmark's table: one row for each capability."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

from tracking_nodes import registry
from tracking_nodes.benchmarks.gesture.touch_benchmark import calibrated
from tracking_nodes.benchmarks.speed.scenes import flight_source
from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.screen_file import write_screen

Values = Mapping[str, Any]


class Case(NamedTuple):
    recording: str
    inputs: str
    """Those that Python's `update` is given, with the trigger first."""
    output: str
    """The topic that is listened to, live."""
    values: Callable[[Path, int], Values] = lambda bag, scale: {}
    """What a user would set, given the bag and its scale."""


class Trial(NamedTuple):
    """A case at one size, ready to run."""

    node: str
    case: Case
    bag: Path
    values: Values
    parameter_file: Path
    """It holds `values`, in a folder where the trial may write."""

    @property
    def topics(self) -> list[str]:
        """Of the case's inputs."""
        topics = {one.name: f"/{one.topic}" for one in registry.capability(self.node).INPUTS}
        return [topics[name] for name in self.case.inputs.split()]


def _first_box(bag: Path, scale: int) -> Values:
    truth = flight_source(scale).target
    assert truth
    return {"initial_box": [round(side) for side in truth.boxes()[0]]}


def _sign(bag: Path, scale: int) -> Values:
    return {"label": "sign", "size": [0.4], "picture": "sim:sign"}


def _screen(bag: Path, scale: int) -> Values:
    file = bag.with_suffix(".screen.yaml")
    with open_source(bag) as source:
        screen = calibrated([cast(Boxes, hands) for _, hands in source])
    write_screen(file, screen, overwrite=True)
    return {"screen_file": str(file)}


def _driving(bag: Path, scale: int) -> Values:
    return {"cmd_vel": "twist"}


CASES = {
    "tracker": Case("flight", "image", "tracker/target", _first_box),
    "multi_tracker": Case("crowd", "detections", "tracks"),
    "visual_odometry": Case("rgbd", "image depth camera_info", "vo/odom"),
    "lidar_odometry": Case("sweeps", "points", "lidar/odom"),
    "loop_closure": Case("keyframes", "odometry keyframe", "tf"),
    "fusion": Case("sweeps", "points", "fusion/objects"),
    "motion_detector": Case("swipes", "image", "motion/detections"),
    "gesture": Case("swipes", "image", "gesture/hands"),
    "touch": Case("hands", "hands", "touch/events", _screen),
    "detector": Case("flight", "image camera_info", "detections"),
    "target_locator": Case("signs", "detections image camera_info", "target/pose", _sign),
    "laser_slam": Case("floor", "scan", "laser/pose"),
    "dense_map": Case("rgbd", "depth image camera_info", "map"),
    "attitude": Case("swings", "imu", "attitude/imu"),
    "sky": Case("stars", "image", "sky/detections"),
    "follower": Case("people", "objects scan click", "follow/pose", _driving),
}
