"""The parameters of `laser_slam`."""

from dataclasses import dataclass

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.lidar.timing import AUTO, TIMINGS
from tracking_nodes.core.parameters import Parameters, parameter

GRAPH, PARTICLES = "graph", "particles"


@dataclass(frozen=True)
class LaserParameters(Parameters):
    algorithm: str = parameter(
        GRAPH,
        "`graph` closes loops in a pose graph, and `particles` is the plain particle filter.",
        choices=(GRAPH, PARTICLES),
    )
    particles: int = parameter(
        30, "Number of particles, for particle-filter mapping and localisation.", limits=(2, 1000)
    )
    resolution: float = parameter(
        0.05, "The size of a new map's cells.", unit="m", limits=(0.02, 0.2)
    )
    min_range: float = parameter(
        0.0,
        "Returns nearer than this are left out, such as the robot's own.",
        unit="m",
        limits=(0, 10),
    )
    max_range: float = parameter(
        30.0, "Returns beyond this are left out.", unit="m", limits=(1, 100)
    )
    clear_range: float = parameter(
        0.0,
        "How far rays that met nothing (+Inf) mark space as free. 0 is off.",
        unit="m",
        limits=(0, 100),
    )
    beam_order: str = parameter(
        AUTO,
        "When each ray of a scan was measured. `auto` finds that in the first turns, and "
        "`off` disables deskewing.",
        choices=(AUTO, *TIMINGS),
    )
    map_file: str = parameter(
        "",
        "The YAML file that `~/save_map` writes and `~/load_map` reads. If it exists at start-up, "
        "the node localises in it, or with `extend` goes on mapping in it.",
        live=True,
    )
    localise: bool = parameter(False, "Refuse to start if `map_file` does not exist.")
    extend: bool = parameter(
        False, "Go on mapping in a loaded map, once the robot has found its place there."
    )
    start_pose: tuple[float, ...] = parameter(
        (), "Roughly where the robot starts in a loaded map: x, y, and yaw in radians."
    )
    global_search: bool = parameter(
        True, "Search all of a loaded map while the robot's place is not known, or is in doubt."
    )
    map_frame: str = parameter("map", "The frame of the map.")
    odom_frame: str = parameter("odom", "The frame of odometry.")
    publish_tf: bool = parameter(True, "Whether it publishes TF at all.", live=True)
    publish_odom: bool = parameter(
        True, "Send the edge from `odom_frame` to the robot, if nothing else does.", live=True
    )
    post_date: float = parameter(
        0.2,
        "How far the edge from `map_frame` is stamped ahead of the newest scan or odometry.",
        unit="s",
        limits=(0, 1),
        live=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.start_pose) not in (0, 3):
            raise ParameterError(f"start_pose must be x, y and yaw, not {list(self.start_pose)}")
        if self.extend and self.algorithm != GRAPH:
            raise ParameterError(f"extend needs a pose graph; set algorithm to {GRAPH}")
        if self.min_range >= self.max_range:
            raise ParameterError(f"min_range must be below max_range, which is {self.max_range:g}")
        if not self.map_frame or not self.odom_frame or self.map_frame == self.odom_frame:
            raise ParameterError("map_frame and odom_frame must be two different names")
