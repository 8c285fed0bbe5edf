"""Writes launch/, from the capabilities' declarations and the two tables here.

`ros2 launch --show-args` lists only what a file declares, so each file repeats its arguments.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import launch_elements as xml
from launch_elements import SHARE, Argument, Arguments

from tracking_nodes import registry
from tracking_nodes.core.stream.inputs import Input

FOLDER = Path(__file__).resolve().parent.parent / "launch"
VIEWS = FOLDER.with_name("rviz")


class Node(NamedTuple):
    parameters: str = ""
    """Those that are launch arguments too, as `parameter` or `argument=parameter`."""
    view: str = "robot"
    fixed_frame: str = ""
    outputs: tuple[str, ...] = ()
    """Those whose topic is an argument."""


NODES = {
    "tracker": Node("initial_box", "tracker"),
    "multi_tracker": Node("", "multi_tracker"),
    "fusion": Node("", "fusion"),
    "visual_odometry": Node("mode odom_tf=publish_tf", "slam"),
    "lidar_odometry": Node("", "lidar"),
    "loop_closure": Node("map_file localise", "slam", "map"),
    "gesture": Node("mirrored hand_model bindings_file", "gesture", "laser"),
    "touch": Node("screen_file tuio mouse", "gesture", "laser"),
    "motion_detector": Node("", "motion"),
    "detector": Node("model classes", "detector", outputs=("detections",)),
    "target_locator": Node("shape size picture label", "target"),
    "laser_slam": Node("map_file localise extend global_search publish_odom", "laser", "map"),
    "dense_map": Node(
        "dense_map_file=map_file localise sensor map_frame", "dense", "map", outputs=("map",)
    ),
    "attitude": Node("", "attitude", "level"),
    "sky": Node("", "sky"),
    "follower": Node("cmd_vel nav2_goals distance max_speed robot_radius", "follow"),
    "tf_tree": Node("mounts_file"),
    "player": Node("bag=source rate start loop lock_step skip_frames wait_for"),
}

RIGS: dict[str, tuple[str, dict[str, str]]] = {
    "realsense_scanner": (
        "A RealSense and a planar scanner",
        {
            "image": "camera/camera/color/image_raw",
            "depth": "camera/camera/aligned_depth_to_color/image_raw",
            "imu": "camera/camera/imu",
            "dense_map": "true",
        },
    ),
    "stereo_lidar": (
        "A stereo camera and a 3D LiDAR",
        {"image": "stereo/left/image_rect", "gesture": "false"}
        | dict.fromkeys(("lidar_odometry", "dense_map"), "true"),
    ),
    "touch_wall": (
        "Gestures and touches at a wall",
        {"fixed_frame": "laser", "view": "gesture", "touch": "true"}
        | dict.fromkeys(("tracker", "fusion", "visual_odometry", "loop_closure"), "false"),
    ),
}
"""Presets: `robot.launch.xml` with other defaults, and the file of that name in config/."""

_FIXED_TOPICS = {"tracker/start", "tracker/target", "clicked_point", "fusion/depth", "target/pose"}
_FIXED_TOPICS |= {"fusion/objects", "fusion/target", "gesture/events", "gesture/poses"}
"""Inputs that are no argument."""
_BETWEEN_NODES = {
    "vo_odom": "visual_odometry",
    "vo_keyframe": "visual_odometry",
    "lidar_odom": "lidar_odometry",
    "lidar_keyframe": "lidar_odometry",
    "slam_path": "loop_closure",
    "gesture_hands": "gesture",
}
"""Arguments that are left out of a file that also starts the node that sends their topic."""
_SUITE = [*registry.CAPABILITIES, "tf_tree"]


_COMMON = {
    "namespace": Argument("", "Holds the nodes, their topics and TF."),
    "params_file": Argument(f"{SHARE}/config/robot.yaml", "Applies where an argument is empty."),
    "use_sim_time": Argument("false", "Follow /clock."),
    "rviz": Argument("false", "Open RViz."),
}
_COMPOSED = {"composed": Argument("false", "Run the nodes in one process.")}
_CLOCK = {"clock": Argument("/clock", "The topic of simulated time.")}
_VIEW = {
    "view": Argument("robot", "A file in rviz/, without its ending."),
    "fixed_frame": Argument("odom", "RViz's fixed frame."),
}


def files() -> dict[Path, str]:
    """What each file should hold."""
    texts = {name: _node_file(name) for name in registry.NODES}
    texts |= {name: _rig_file(name, *rig) for name, rig in RIGS.items()}
    texts["slam"] = _slam()
    texts["target"] = _pair_file("detector", "target_locator")
    texts |= {"follow": _follow(), "composed": _composed()}
    texts |= {"robot": _robot(), "replay": _replay(), "demo": _demo(), "rviz": _rviz()}
    launch = {FOLDER / f"{name}.launch.xml": text for name, text in texts.items()}
    return launch | {VIEWS / "dense_odom.rviz": _in_odom("dense")}


def _in_odom(view: str) -> str:
    """RViz's Map display awaits TF to the fixed frame of the file, even if `-f` gives another."""
    text = (VIEWS / f"{view}.rviz").read_text(encoding="utf-8")
    note = f"# Generated from {view}.rviz by tools/launch_files.py: run `make generated`.\n"
    return note + text.replace("Fixed Frame: map", "Fixed Frame: odom")


def _node_file(name: str) -> str:
    node = NODES.get(name, Node())
    lines = [xml.PARAMETER_FILE, xml.SIM_TIME, *_settings(name)]
    body = xml.node(
        lines, _remaps(name), pkg="tracking_nodes", exec=name, name=name, output="screen"
    )
    arguments = _COMMON | _CLOCK | _fixed_frame(node) | _arguments(name)
    if "map_frame" in arguments:
        follows = f"""$(eval "'$(var map_frame)' or '{node.fixed_frame}'")"""
        arguments["fixed_frame"] = arguments.pop("fixed_frame")._replace(default=follows)
    return xml.file(f"Starts {name}", arguments, body + xml.open_rviz(node.view))


def _composed() -> str:
    """Each parameter and remap names its node, since all nodes get the same command line."""
    lines = [xml.PARAMETER_FILE, xml.SIM_TIME]
    lines += [line for name in _SUITE for line in _settings(name, f"{name}.")]
    remaps = {f"{name}:{old}": new for name in _SUITE for old, new in _remaps(name).items()}
    process = {"pkg": "tracking_nodes", "exec": "composed", "output": "screen"}
    body = xml.node(lines, remaps, **process, args="$(var nodes)")
    nodes = Argument(",".join(registry.ON_A_ROBOT), "Their names, with commas between them.")
    arguments = _COMMON | _CLOCK | {"nodes": nodes} | _joined(_SUITE, between_nodes=True)
    return xml.file("Starts any nodes in one process", arguments, body + xml.open_rviz())


def _pair_file(first: str, second: str) -> str:
    arguments = _COMMON | _COMPOSED | _fixed_frame(NODES[second]) | _joined([first, second])
    body = xml.start([first, second]) + xml.open_rviz(NODES[second].view)
    return xml.file(f"Starts {first} and {second}", arguments, body)


def _slam() -> str:
    odometries = {name: _suite_arguments()[name] for name in ("visual_odometry", "lidar_odometry")}
    arguments = _COMMON | _COMPOSED | _fixed_frame(NODES["loop_closure"])
    arguments |= _joined([*odometries, "loop_closure"]) | odometries
    body = [xml.let("odom_tf", "never", "lidar_odometry")]
    body += xml.start([*odometries, "loop_closure"], switched=odometries) + xml.open_rviz("slam")
    return xml.file("Starts visual or LiDAR odometry, and loop_closure", arguments, body)


def _follow() -> str:
    optional = {name: _suite_arguments()[name] for name in ("gesture", "detector")}
    arguments = _COMMON | _COMPOSED | _fixed_frame(NODES["follower"])
    arguments |= _joined(["fusion", "follower", *optional]) | optional
    body = xml.start(["fusion", "follower", *optional], switched=optional)
    arguments = _with(arguments, params_file=f"{SHARE}/config/follow_me.yaml", gesture="false")
    return xml.file("Follows a person", arguments, body + xml.open_rviz("follow"))


def _robot() -> str:
    body = [
        "<!-- One owner a TF edge: laser_slam takes map to odom, and odom if it is free. -->",
        xml.let("loop_closure", "false", "laser_slam"),
        xml.let("odom_tf", "never", "laser_slam"),
        "<!-- lidar_odometry takes odom before either of the others. -->",
        xml.let("odom_tf", "never", "lidar_odometry"),
        xml.let("publish_odom", "false", "lidar_odometry"),
        "<!-- One publisher of map: dense_map gives way to laser_slam. -->",
        xml.let("map", "dense/map", "laser_slam"),
        *xml.start(_SUITE, switched=_SUITE),
    ]
    return xml.file("The suite on a robot", _COMMON | _suite_arguments(), body + xml.open_rviz())


def _replay() -> str:
    player = {name: one for name, one in _arguments("player").items() if name != "wait_for"}
    body = [
        "<!-- A clock inside the namespace, so that two replays do not disturb each other. -->",
        xml.let("clock", "clock"),
        xml.let("loop_closure", "false", "laser_slam"),
        xml.let("wait_for", ""),
        *(xml.let("wait_for", f"$(var wait_for),{name}", name) for name in registry.CAPABILITIES),
        *xml.group("player", bag="$(var bag)"),
        *xml.include("robot"),
    ]
    common = _with(_COMMON, use_sim_time="true", rviz="true")
    return xml.file("The suite on a recording", common | player | _suite_arguments(), body)


def _demo() -> str:
    suite, config = _suite_arguments(), f"{SHARE}/config/demo.yaml"
    topics = [name for name, one in suite.items() if one.default not in ("", "true", "false")]
    switches = "composed", "fusion", "visual_odometry", "loop_closure", "laser_slam", "gesture"
    arguments = _COMMON | {name: suite[name] for name in (*topics, *switches)}
    arguments["loop"] = _arguments("player")["loop"]
    defaults = {"use_sim_time": "true", "rviz": "true", "gesture": "false", "loop": "true"}
    arguments = _with(arguments, params_file=config, **defaults)
    return xml.file(
        "The suite in the simulated room", arguments, xml.include("replay", bag="sim:room")
    )


def _rig_file(name: str, title: str, defaults: Mapping[str, str]) -> str:
    known = _suite_arguments() | _VIEW
    arguments = _COMMON | _COMPOSED | {argument: known[argument] for argument in defaults}
    arguments = _with(arguments, params_file=f"{SHARE}/config/{name}.yaml", **defaults)
    return xml.file(
        f"{title}, with every argument of robot.launch.xml", arguments, xml.include("robot")
    )


def _rviz() -> str:
    shown = ("points", "scan", "scan2", "initialpose", "map")
    topics = {name: _suite_arguments()[name] for name in shown}
    options = f"-d {SHARE}/rviz/$(var view).rviz -f $(var fixed_frame)"
    remaps = {name: f"$(var {name})" for name in topics}
    in_odom = """$(eval "'$(var view) $(var fixed_frame)' == 'dense odom'")"""
    # `map` is dense_map's topic, and the other views show laser_slam's.
    body = [
        xml.tag("let", name="map", value="map", unless="""$(eval "'$(var view)' == 'dense'")""")
    ]
    body += [xml.tag("let", name="view", value="dense_odom", **{"if": in_odom})]
    body += xml.node([xml.SIM_TIME], remaps, pkg="rviz2", exec="rviz2", args=options)
    common = {name: _COMMON[name] for name in ("namespace", "use_sim_time")}
    return xml.file("RViz with one of the views in rviz/", common | _CLOCK | _VIEW | topics, body)


def _inputs(name: str) -> tuple[Input[Any], ...]:
    return registry.capability(name).INPUTS if name in registry.CAPABILITIES else ()


def _topics(name: str) -> dict[str, str]:
    """The description of each topic that is an argument."""
    topics = {one.topic: one.help for one in _inputs(name) if one.topic not in _FIXED_TOPICS}
    return topics | dict.fromkeys(NODES.get(name, Node()).outputs, f"The output of {name}.")


def _parameters(name: str) -> dict[str, str]:
    """By argument."""
    named = (word.rpartition("=") for word in NODES.get(name, Node()).parameters.split())
    calibrations = (one for one in _inputs(name) if one.has_file)
    return {argument or parameter: parameter for argument, _, parameter in named} | {
        f"{registry.launch_argument(one.topic)}_file": f"{one.name}.file" for one in calibrations
    }


def _settings(name: str, prefix: str = "") -> list[str]:
    return [
        xml.tag("param", name=prefix + parameter, value=f"$(var {argument})", type="str")
        for argument, parameter in _parameters(name).items()
    ]


def _remaps(name: str) -> dict[str, str]:
    return {topic: f"$(var {registry.launch_argument(topic)})" for topic in _topics(name)}


def _arguments(name: str) -> Arguments:
    specs = registry.specs(name)
    topics = {
        registry.launch_argument(one): Argument(one, help) for one, help in _topics(name).items()
    }
    return topics | {
        argument: Argument(None if argument == "bag" else "", specs[parameter].help)
        for argument, parameter in _parameters(name).items()
    }


def _joined(names: Collection[str], between_nodes: bool = False) -> Arguments:
    joined: Arguments = {}
    for name in names:
        joined = joined | _arguments(name) | joined
    hidden = () if between_nodes else names
    return {name: one for name, one in joined.items() if _BETWEEN_NODES.get(name) not in hidden}


def _suite_arguments() -> Arguments:
    return (
        _COMPOSED
        | _joined(_SUITE)
        | {
            name: Argument(str(name in registry.ON_A_ROBOT).lower(), f"Start {name}.")
            for name in _SUITE
        }
    )


def _fixed_frame(node: Node) -> Arguments:
    return {"fixed_frame": _VIEW["fixed_frame"]._replace(default=node.fixed_frame or "odom")}


def _with(arguments: Arguments, **defaults: str) -> Arguments:
    return arguments | {name: arguments[name]._replace(default=to) for name, to in defaults.items()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
