"""The inputs and outputs of `laser_slam`."""

from tracking_nodes.core.laser_slam.display import hypothesis_markers
from tracking_nodes.core.laser_slam.result import LaserEstimate
from tracking_nodes.core.stream.common_inputs import initial_pose
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.map_capability import map_output
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output, tf_output
from tracking_nodes.core.stream.readings import Grid, Markers, PoseEstimate, Scan

SCAN = Input(
    "scan", "scan", Scan, Role.TRIGGER, help="A planar scanner that is level to within 30 degrees."
)
INITIAL_POSE = initial_pose()
INPUTS = (SCAN, INITIAL_POSE)

EDGES: Output[LaserEstimate] = tf_output(
    lambda step: [step.result.odometry, step.capability.edge()],
    "From `map` to `odom`, and from `odom` to the robot unless another node sends that.",
    estimates_pose=True,
)
POSE: Output[LaserEstimate] = Output(
    "laser/pose",
    PoseEstimate,
    lambda step: step.result.pose,
    "The robot in the map, at each scan.",
    depth=10,
    estimates_pose=True,
)
MAP: Output[LaserEstimate] = map_output(
    "map", Grid, "At most once a second: 0 free, 100 occupied, -1 unknown."
)
HYPOTHESES: Output[LaserEstimate] = Output(
    "laser/hypotheses",
    Markers,
    hypothesis_markers,
    "With a loaded map: arrows where the robot may be, while it is not localised.",
    FOR_DISPLAY,
)
OUTPUTS = (EDGES, POSE, MAP, HYPOTHESES)
