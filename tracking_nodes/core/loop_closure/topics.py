"""The inputs and outputs of `loop_closure`."""

from tracking_nodes.core.loop_closure import map_display
from tracking_nodes.core.loop_closure.result import Localised
from tracking_nodes.core.stream.common_inputs import initial_pose
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.map_capability import map_output
from tracking_nodes.core.stream.outputs import Output, tf_output
from tracking_nodes.core.stream.readings import (
    Cloud,
    Markers,
    Odometry,
    Path,
    Payload,
)

ODOMETRY = Input(
    "odometry",
    "vo/odom",
    Odometry,
    Role.TRIGGER,
    required=False,
    help="Poses from `visual_odometry`.",
)
KEYFRAME = Input(
    "keyframe",
    "vo/keyframe",
    Payload,
    Role.EVENTS,
    required=False,
    help="Keyframes from `visual_odometry`.",
)
LIDAR_ODOMETRY = Input(
    "lidar_odometry",
    "lidar/odom",
    Odometry,
    Role.TRIGGER,
    required=False,
    help="Poses from `lidar_odometry`.",
)
LIDAR_KEYFRAME = Input(
    "lidar_keyframe",
    "lidar/keyframe",
    Payload,
    Role.EVENTS,
    required=False,
    help="Keyframes from `lidar_odometry`.",
)
INITIAL_POSE = initial_pose()
INPUTS = (ODOMETRY, KEYFRAME, LIDAR_ODOMETRY, LIDAR_KEYFRAME, INITIAL_POSE)

EDGE: Output[Localised] = tf_output(
    lambda step: [step.result.edge], "From `map` to `odom`.", estimates_pose=True
)
PATH: Output[Localised] = map_output(
    map_display.PATH, Path, "The robot at each keyframe, thinned to 1,000 poses."
)
POINTS: Output[Localised] = map_output(
    map_display.POINTS,
    Cloud,
    "Well-triangulated landmarks or a LiDAR's surfels, thinned to 50,000.",
)
GRAPH: Output[Localised] = map_output(
    map_display.GRAPH, Markers, "Odometry edges, loops, and rejected loops."
)
OUTPUTS = (EDGE, PATH, POINTS, GRAPH)
