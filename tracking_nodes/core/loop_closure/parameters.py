"""The parameters of `loop_closure`."""

from dataclasses import dataclass

from tracking_nodes.core.parameters import Parameters, parameter


@dataclass(frozen=True)
class LoopParameters(Parameters):
    map_file: str = parameter(
        "",
        "The map that is loaded at start-up, if it exists, and by `~/load_map`, and that "
        "`~/save_map` writes.",
        live=True,
    )
    localise: bool = parameter(False, "Only find the robot in `map_file`, and change nothing.")
    map_frame: str = parameter("map", "The frame of the map.")
    publish_tf: bool = parameter(
        True, "Send the edge from `map_frame` to `odom`, if nothing else does.", live=True
    )
    post_date: float = parameter(
        0.2,
        "How far the edge from `map_frame` is stamped ahead of the newest odometry.",
        unit="s",
        limits=(0, 1),
        live=True,
    )
