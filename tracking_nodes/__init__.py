"""ROS 2 perception nodes that run the same live, from a recording and from Python.

Each name is imported, with its libraries, when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from tracking_nodes import registry

if TYPE_CHECKING:
    from tracking_nodes.api.attitude import Attitude
    from tracking_nodes.api.batch import Batch, replay_many
    from tracking_nodes.api.checking import Checked, check
    from tracking_nodes.api.comparing import compare
    from tracking_nodes.api.dense import DenseMap
    from tracking_nodes.api.following import Follower
    from tracking_nodes.api.hands import Gesture, Touch
    from tracking_nodes.api.images import Detector, MotionDetector, Sky, Tracker
    from tracking_nodes.api.lidar import LidarOdometry
    from tracking_nodes.api.maps import merge_maps
    from tracking_nodes.api.multi_tracking import MultiTracker
    from tracking_nodes.api.objects import Fusion, TargetLocator
    from tracking_nodes.api.replaying import Run, replay
    from tracking_nodes.api.sensors import Camera, Scanner
    from tracking_nodes.api.slam import LaserSlam, LoopClosure, VisualOdometry
    from tracking_nodes.api.viewing import view
    from tracking_nodes.core.errors import ExpectedError as Error
    from tracking_nodes.sources.open_source import open_source

__all__ = [
    "Attitude",
    "Batch",
    "Camera",
    "Checked",
    "DenseMap",
    "Detector",
    "Error",
    "Follower",
    "Fusion",
    "Gesture",
    "LaserSlam",
    "LidarOdometry",
    "LoopClosure",
    "MotionDetector",
    "MultiTracker",
    "Run",
    "Scanner",
    "Sky",
    "TargetLocator",
    "Touch",
    "Tracker",
    "VisualOdometry",
    "check",
    "compare",
    "merge_maps",
    "open_source",
    "replay",
    "replay_many",
    "view",
]

_OTHERS = {
    "Batch": ".api.batch:Batch",
    "Camera": ".api.sensors:Camera",
    "Checked": ".api.checking:Checked",
    "Error": ".core.errors:ExpectedError",
    "Run": ".api.replaying:Run",
    "Scanner": ".api.sensors:Scanner",
    "check": ".api.checking:check",
    "merge_maps": ".api.maps:merge_maps",
    "compare": ".api.comparing:compare",
    "open_source": ".sources.open_source:open_source",
    "replay": ".api.replaying:replay",
    "replay_many": ".api.batch:replay_many",
    "view": ".api.viewing:view",
}

# `replay` is a subpackage too. Python binds that name here only at its first import.
importlib.import_module(".replay", __name__)
del globals()["replay"]


def __getattr__(name: str) -> Any:
    nodes = {
        entry.capability.partition(":")[2]: node for node, entry in registry.CAPABILITIES.items()
    }
    if name in _OTHERS:
        found = registry.load(_OTHERS[name])
    elif name not in nodes:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    elif api := registry.CAPABILITIES[nodes[name]].api:
        found = registry.load(api)
    else:
        found = type(name, (registry.load(".api.stepper:PlainStepper"),), {"NODE": nodes[name]})
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return __all__
