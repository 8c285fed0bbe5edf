"""The inputs and outputs of `follower`."""

from dataclasses import replace

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.following.parameters import TWIST_STAMPED
from tracking_nodes.core.following.result import FOLLOWING, FloorPose, Followed
from tracking_nodes.core.stream.common_inputs import camera_info
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output, Step
from tracking_nodes.core.stream.readings import (
    Boxes,
    Boxes3D,
    Marker,
    Markers,
    Odometry,
    Point,
    PoseStamped,
    Scan,
    Text,
    Twist,
    TwistStamped,
)

OBJECTS = Input(
    "objects", "fusion/objects", Boxes3D, Role.TRIGGER, help="People and things, with z up."
)
SCAN = Input(
    "scan",
    "scan",
    Scan,
    Role.LATEST,
    required=False,
    help="A level scanner that looks ahead, for obstacles. `cmd_vel` needs it.",
)
CLICK = Input(
    "click",
    "clicked_point",
    Point,
    Role.EVENTS,
    required=False,
    help="RViz's Publish Point, which chooses the object there.",
)
GESTURES = Input(
    "gestures", "gesture/events", Boxes, Role.EVENTS, required=False, help="Waves and swipes."
)
POSES = Input(
    "poses", "gesture/poses", Boxes, Role.EVENTS, required=False, help="Held poses of a hand."
)
CAMERA_INFO = replace(
    camera_info(False, "Of `gesture`'s camera, to tell who made a gesture that has no position."),
    beside="",
)
TARGET = Input(
    "target",
    "fusion/target",
    Odometry,
    Role.EVENTS,
    required=False,
    help="Used only with `use_target`.",
)
INPUTS = (OBJECTS, SCAN, CLICK, GESTURES, POSES, CAMERA_INFO, TARGET)

_GREEN, _AMBER = (0.1, 0.9, 0.3), (1.0, 0.7, 0.0)


def _pose(step: Step[Followed]) -> PoseStamped | None:
    now = step.result
    if now.person is None or now.robot is None:
        return None
    pose = FloorPose.facing(now.person, now.person - now.robot.place)
    return PoseStamped(now.stamp, now.frame, pose.spatial)


def _goal(step: Step[Followed]) -> PoseStamped | None:
    now = step.result
    return PoseStamped(now.stamp, now.frame, now.goal.spatial) if now.goal else None


def _command(step: Step[Followed]) -> Twist | None:
    now = step.result
    kind = TwistStamped if step.capability.parameters.cmd_vel == TWIST_STAMPED else Twist
    return kind(now.stamp, now.base_frame, *now.command) if now.command else None


def _markers(step: Step[Followed]) -> Markers:
    now = step.result
    colour = _GREEN if now.state == FOLLOWING else _AMBER

    def at(places: tuple[complex, ...], height: float) -> Array:
        return np.array([(one.real, one.imag, height) for one in places]).reshape(-1, 3)

    person = () if now.person is None else (now.person,)
    robot = (now.robot.place,) if now.robot else ()
    markers = (
        # On the floor: seen at a slant, a raised mark covers whoever stands behind.
        Marker("person", "points", at(person, 0.0), colour, 0.4),
        Marker("trail", "points", at(now.trail, 0.0), colour, 0.06),
        Marker("state", "text", at(robot, 0.8), colour, 0.25, text=now.state),
    )
    return Markers(now.stamp, now.frame, markers)


POSE: Output[Followed] = Output(
    "follow/pose",
    PoseStamped,
    _pose,
    "The person on the floor, with x pointing away from the robot. Only while they are seen.",
)
STATE: Output[Followed] = Output(
    "follow/state",
    Text,
    lambda step: Text(step.result.stamp, "", step.result.state),
    "`idle`, `following`, `blocked`, `waiting`, `lost` or `stale`.",
)
COMMAND: Output[Followed] = Output(
    "cmd_vel", Twist, _command, "Only with `cmd_vel`, which can also make it a TwistStamped.", 10
)
GOAL: Output[Followed] = Output(
    "goal_pose", PoseStamped, _goal, "Only with `nav2_goals`: `distance` short of the person.", 10
)
MARKERS: Output[Followed] = Output(
    "follow/markers", Markers, _markers, "The person, their trail and the state.", FOR_DISPLAY
)
OUTPUTS = (POSE, STATE, COMMAND, GOAL, MARKERS)
