"""The one table of capabilities. Each is imported, with its libraries, only when asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from tracking_nodes.core.parameters import Spec
    from tracking_nodes.core.stream.capability import Capability


class Entry(NamedTuple):
    """Classes, as `module:Class`. Only the first is needed; the others have general forms."""

    capability: str
    results: str = ".replay.results.base:Results"
    """Its result files and its section of the report."""
    api: str = ""
    """Its class in `import tracking_nodes`, if that has more than `api.stepper.PlainStepper`."""
    node: str = ".ros.capability_node:CapabilityNode"


CAPABILITIES = {
    "tracker": Entry(
        ".core.tracking.tracker:Tracker",
        ".replay.results.tracker:TrackerResults",
        ".api.images:Tracker",
    ),
    "multi_tracker": Entry(
        ".core.multi_tracking.multi_tracker:MultiTracker",
        ".replay.results.multi_tracker:MultiTrackerResults",
        ".api.multi_tracking:MultiTracker",
    ),
    "visual_odometry": Entry(
        ".core.visual_odometry.odometry:VisualOdometry",
        ".replay.results.visual_odometry:OdometryResults",
        ".api.slam:VisualOdometry",
        ".nodes.visual_odometry:VisualOdometryNode",
    ),
    "lidar_odometry": Entry(
        ".core.lidar_odometry.odometry:LidarOdometry",
        ".replay.results.lidar_odometry:LidarOdometryResults",
        ".api.lidar:LidarOdometry",
    ),
    "loop_closure": Entry(
        ".core.loop_closure.loop_closure:LoopClosure",
        ".replay.results.loop_closure:LoopResults",
        ".api.slam:LoopClosure",
        ".ros.map_node:MapNode",
    ),
    "fusion": Entry(
        ".core.fusion.fusion:Fusion",
        ".replay.results.fusion:FusionResults",
        ".api.objects:Fusion",
    ),
    "motion_detector": Entry(
        ".core.motion.detector:MotionDetector",
        ".replay.results.motion_detector:MotionResults",
        ".api.images:MotionDetector",
    ),
    "gesture": Entry(
        ".core.gesture.gesture:Gesture",
        ".replay.results.gesture:GestureResults",
        ".api.hands:Gesture",
        ".nodes.gesture:GestureNode",
    ),
    "touch": Entry(
        ".core.touch.touch:Touch",
        ".replay.results.touch:TouchResults",
        ".api.hands:Touch",
        ".nodes.touch:TouchNode",
    ),
    "detector": Entry(
        ".core.detection.detector:Detector",
        ".replay.results.detector:DetectorResults",
        ".api.images:Detector",
        ".nodes.detector:DetectorNode",
    ),
    "target_locator": Entry(
        ".core.target.locator:TargetLocator",
        ".replay.results.target_locator:LocatorResults",
        ".api.objects:TargetLocator",
    ),
    "laser_slam": Entry(
        ".core.laser_slam.laser_slam:LaserSlam",
        ".replay.results.laser_slam:LaserResults",
        ".api.slam:LaserSlam",
        ".ros.map_node:MapNode",
    ),
    "dense_map": Entry(
        ".core.dense_map.dense_map:DenseMap",
        ".replay.results.dense_map:DenseResults",
        ".api.dense:DenseMap",
        ".nodes.dense_map:DenseMapNode",
    ),
    "attitude": Entry(
        ".core.attitude.attitude:Attitude",
        ".replay.results.attitude:AttitudeResults",
        ".api.attitude:Attitude",
    ),
    "sky": Entry(
        ".core.sky.sky:Sky",
        ".replay.results.sky:SkyResults",
        ".api.images:Sky",
    ),
    "follower": Entry(
        ".core.following.follower:Follower",
        ".replay.results.follower:FollowerResults",
        ".api.following:Follower",
        ".nodes.follower:FollowerNode",
    ),
}

_OTHER_NODES = {
    "tf_tree": (".core.geometry.tree_check:TreeParameters", ".nodes.tf_tree:TfTreeNode"),
    "player": (".sources.playback:PlayerParameters", ".nodes.player:PlayerNode"),
}
"""The parameters and the class of each node that runs no capability."""

NODES = (*CAPABILITIES, *_OTHER_NODES)

ON_A_ROBOT = ("tracker", "visual_odometry", "loop_closure", "fusion", "gesture", "tf_tree")
"""The nodes that `robot.launch.xml` starts unasked."""


def launch_argument(topic: str) -> str:
    """The argument that remaps an input's topic."""
    return topic.removesuffix("/data_raw").replace("/", "_")


def load(name: str) -> Any:
    """A class of the table. A leading dot stands for this package."""
    # Imported late, because setup.py runs this file outside the package.
    from tracking_nodes.core.imports import long_lived

    with long_lived():
        return resolve_name(f"tracking_nodes{name}" if name.startswith(".") else name)


def capability(name: str) -> "type[Capability[Any]]":
    return load(CAPABILITIES[name].capability)


def results(name: str) -> Any:
    return load(CAPABILITIES[name].results)


def node(name: str) -> Any:
    """The rclpy node's class. Its constructor takes no arguments."""
    if name in _OTHER_NODES:
        return load(_OTHER_NODES[name][1])
    base = load(CAPABILITIES[name].node)
    return type(base.__name__, (base,), {"CAPABILITY": capability(name)})


def specs(name: str) -> "dict[str, Spec]":
    """A node's parameters."""
    return (load(_OTHER_NODES[name][0]) if name in _OTHER_NODES else capability(name)).specs()
