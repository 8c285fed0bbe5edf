"""The parameters of `follower`."""

from dataclasses import dataclass

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import Parameters, parameter

OFF, TWIST, TWIST_STAMPED = "off", "twist", "twist_stamped"


@dataclass(frozen=True)
class FollowerParameters(Parameters):
    cmd_vel: str = parameter(
        OFF,
        "Whether the node drives the robot, and with which message type.",
        choices=(OFF, TWIST, TWIST_STAMPED),
    )
    nav2_goals: bool = parameter(False, "Send goals on `goal_pose`, so that Nav2 drives.")
    distance: float = parameter(
        1.2, "From the robot's centre to the person's.", unit="m", limits=(0.3, 6), live=True
    )
    max_speed: float = parameter(
        0.8, "Forwards. The robot never reverses.", unit="m/s", limits=(0, 3), live=True
    )
    max_turn_rate: float = parameter(1.5, "Either way.", unit="rad/s", limits=(0, 6), live=True)
    max_acceleration: float = parameter(
        1.0,
        "Of the commands, except for a stop. The robot must be able to brake this hard.",
        unit="m/s²",
        limits=(0.05, 10),
        live=True,
    )
    max_turn_acceleration: float = parameter(
        3.0, "Of the commands, except for a stop.", unit="rad/s²", limits=(0.1, 30), live=True
    )
    robot_radius: float = parameter(
        0.25,
        "Of a circle round `base_frame` that holds the robot. Returns inside it are the robot.",
        unit="m",
        limits=(0.05, 2),
    )
    stop_distance: float = parameter(
        0.3,
        "The robot stops this far short of an obstacle.",
        unit="m",
        limits=(0.05, 3),
        live=True,
    )
    timeout: float = parameter(
        0.25,
        "Objects, scans or odometry that stay away for longer stop the robot.",
        unit="s",
        limits=(0.05, 5),
        live=True,
    )
    patience: float = parameter(
        15.0,
        "How long the node waits for a hidden person. After that they must be chosen again.",
        unit="s",
        limits=(0, 600),
        live=True,
    )
    max_range: float = parameter(
        8.0, "People further from the robot are not seen.", unit="m", limits=(1, 50), live=True
    )
    labels: tuple[str, ...] = parameter(
        ("person", "pedestrian"),
        "What counts as a person, in any letter case. Empty is any object of a person's size.",
        live=True,
    )
    start_gestures: tuple[str, ...] = parameter(
        ("wave", "open_palm"), "They choose whoever makes them, if nobody is followed.", live=True
    )
    stop_gestures: tuple[str, ...] = parameter(
        ("open_palm", "fist", "swipe_down"), "They end following, whoever makes them.", live=True
    )
    use_target: bool = parameter(
        False, "Choose each new target of `fusion`, if nobody is followed."
    )
    base_frame: str = parameter(
        "",
        "The frame that `cmd_vel` moves, with x ahead. If empty: the robot's root frame above the "
        "scanner, or without a scan `base_link`.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nav2_goals and self.cmd_vel != OFF:
            raise ParameterError("cmd_vel and nav2_goals would both drive the robot; choose one")
