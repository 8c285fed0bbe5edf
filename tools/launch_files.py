"""Writes launch/, from the capabilities' declarations and the two tables here.

`ros2 launch --show-args` lists only what a file declares, so each file repeats its arguments.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

from tracking_nodes import registry
from tracking_nodes.core.stream.inputs import Input

FOLDER = Path(__file__).resolve().parent.parent / "launch"
VIEWS = FOLDER.with_name("rviz")
SHARE = "$(find-pkg-share tracking_nodes)"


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


class Argument(NamedTuple):
    default: str | None
    help: str


Arguments = dict[str, Argument]

_COMMON = {
    "namespace": Argument("", "Holds the nodes, their topics and TF."),
    "params_file": Argument(f"{SHARE}/config/robot.yaml", "Applies where an argument is empty."),
    "use_sim_time": Argument("false", "Follow /clock."),
    "rviz": Argument("false", "Open RViz."),
}
_CLOCK = {"clock": Argument("/clock", "The topic of simulated time.")}
_VIEW = {
    "view": Argument("robot", "A file in rviz/, without its ending."),
    "fixed_frame": Argument("odom", "RViz's fixed frame."),
}
_TF = {"/clock": "$(var clock)", "/tf": "tf", "/tf_static": "tf_static"}


def files() -> dict[Path, str]:
    """What each file should hold."""
    texts = {name: _node_file(name) for name in registry.NODES}
    texts |= {name: _rig_file(name, *rig) for name, rig in RIGS.items()}
    texts["slam"] = _slam()
    texts["target"] = _pair_file("detector", "target_locator")
    texts["follow"] = _follow()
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
    lines = [_tag("param", **{"from": "$(var params_file)"}), _SIM_TIME]
    for argument, parameter in _parameters(name).items():
        lines.append(_tag("param", name=parameter, value=f"$(var {argument})", type="str"))
    remaps = {topic: f"$(var {registry.launch_argument(topic)})" for topic in _topics(name)}
    body = _node(lines, remaps, pkg="tracking_nodes", exec=name, name=name, output="screen")
    arguments = _COMMON | _CLOCK | _fixed_frame(node) | _arguments(name)
    if "map_frame" in arguments:
        follows = f"""$(eval "'$(var map_frame)' or '{node.fixed_frame}'")"""
        arguments["fixed_frame"] = arguments.pop("fixed_frame")._replace(default=follows)
    return _file(f"Starts {name}", arguments, body + _open_rviz(node.view))


def _pair_file(first: str, second: str) -> str:
    arguments = _COMMON | _fixed_frame(NODES[second]) | _joined([first, second])
    body = _group(first) + _group(second) + _open_rviz(NODES[second].view)
    return _file(f"Starts {first} and {second}", arguments, body)


def _slam() -> str:
    odometries = {name: _suite_arguments()[name] for name in ("visual_odometry", "lidar_odometry")}
    arguments = _COMMON | _fixed_frame(NODES["loop_closure"])
    arguments |= _joined([*odometries, "loop_closure"]) | odometries
    body = [_let("odom_tf", "never", "lidar_odometry")]
    body += [line for name in odometries for line in _group(name, **{"if": f"$(var {name})"})]
    body += _group("loop_closure") + _open_rviz("slam")
    return _file("Starts visual or LiDAR odometry, and loop_closure", arguments, body)


def _follow() -> str:
    optional = {name: _suite_arguments()[name] for name in ("gesture", "detector")}
    arguments = _COMMON | _fixed_frame(NODES["follower"])
    arguments |= _joined(["fusion", "follower", *optional]) | optional
    body = _group("fusion") + _group("follower")
    body += [line for name in optional for line in _group(name, **{"if": f"$(var {name})"})]
    arguments = _with(arguments, params_file=f"{SHARE}/config/follow_me.yaml", gesture="false")
    return _file("Follows a person", arguments, body + _open_rviz("follow"))


def _robot() -> str:
    body = [
        "<!-- One owner a TF edge: laser_slam takes map to odom, and odom if it is free. -->",
        _let("loop_closure", "false", "laser_slam"),
        _let("odom_tf", "never", "laser_slam"),
        "<!-- lidar_odometry takes odom before either of the others. -->",
        _let("odom_tf", "never", "lidar_odometry"),
        _let("publish_odom", "false", "lidar_odometry"),
        "<!-- One publisher of map: dense_map gives way to laser_slam. -->",
        _let("map", "dense/map", "laser_slam"),
        *(line for name in _SUITE for line in _group(name, **{"if": f"$(var {name})"})),
    ]
    return _file("The suite on a robot", _COMMON | _suite_arguments(), body + _open_rviz())


def _replay() -> str:
    player = {name: one for name, one in _arguments("player").items() if name != "wait_for"}
    body = [
        "<!-- A clock inside the namespace, so that two replays do not disturb each other. -->",
        _tag("let", name="clock", value="clock"),
        _let("loop_closure", "false", "laser_slam"),
        _tag("let", name="wait_for", value=""),
        *(_let("wait_for", f"$(var wait_for),{name}", name) for name in registry.CAPABILITIES),
        *_group("player", bag="$(var bag)"),
        *_include("robot"),
    ]
    common = _with(_COMMON, use_sim_time="true", rviz="true")
    return _file("The suite on a recording", common | player | _suite_arguments(), body)


def _demo() -> str:
    suite, config = _suite_arguments(), f"{SHARE}/config/demo.yaml"
    topics = [name for name, one in suite.items() if one.default and name not in _SUITE]
    switches = "fusion", "visual_odometry", "loop_closure", "laser_slam", "gesture"
    arguments = _COMMON | {name: suite[name] for name in (*topics, *switches)}
    arguments["loop"] = _arguments("player")["loop"]
    defaults = {"use_sim_time": "true", "rviz": "true", "gesture": "false", "loop": "true"}
    arguments = _with(arguments, params_file=config, **defaults)
    return _file("The suite in the simulated room", arguments, _include("replay", bag="sim:room"))


def _rig_file(name: str, title: str, defaults: Mapping[str, str]) -> str:
    known = _suite_arguments() | _VIEW
    arguments = _COMMON | {argument: known[argument] for argument in defaults}
    arguments = _with(arguments, params_file=f"{SHARE}/config/{name}.yaml", **defaults)
    return _file(f"{title}, with every argument of robot.launch.xml", arguments, _include("robot"))


def _rviz() -> str:
    topics = {name: _suite_arguments()[name] for name in ("points", "scan", "scan2", "initialpose")}
    options = f"-d {SHARE}/rviz/$(var view).rviz -f $(var fixed_frame)"
    remaps = {name: f"$(var {name})" for name in topics}
    in_odom = """$(eval "'$(var view) $(var fixed_frame)' == 'dense odom'")"""
    body = [_tag("let", name="view", value="dense_odom", **{"if": in_odom})]
    body += _node([_SIM_TIME], remaps, pkg="rviz2", exec="rviz2", args=options)
    common = {name: _COMMON[name] for name in ("namespace", "use_sim_time")}
    return _file("RViz with one of the views in rviz/", common | _CLOCK | _VIEW | topics, body)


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


def _arguments(name: str) -> Arguments:
    specs = registry.specs(name)
    topics = {
        registry.launch_argument(one): Argument(one, help) for one, help in _topics(name).items()
    }
    return topics | {
        argument: Argument(None if argument == "bag" else "", specs[parameter].help)
        for argument, parameter in _parameters(name).items()
    }


def _joined(names: Collection[str]) -> Arguments:
    joined: Arguments = {}
    for name in names:
        joined = joined | _arguments(name) | joined
    return {name: one for name, one in joined.items() if _BETWEEN_NODES.get(name) not in names}


def _suite_arguments() -> Arguments:
    return _joined(_SUITE) | {
        name: Argument(str(name in registry.ON_A_ROBOT).lower(), f"Start {name}.")
        for name in _SUITE
    }


def _fixed_frame(node: Node) -> Arguments:
    return {"fixed_frame": _VIEW["fixed_frame"]._replace(default=node.fixed_frame or "odom")}


def _with(arguments: Arguments, **defaults: str) -> Arguments:
    return arguments | {name: arguments[name]._replace(default=to) for name, to in defaults.items()}


def _file(title: str, arguments: Arguments, body: list[str]) -> str:
    lines = [
        _tag("arg", name=name, default=one.default, description=one.help)
        for name, one in arguments.items()
    ]
    comment = f"<!-- {title}. Generated by tools/launch_files.py: run `make generated`. -->"
    return "\n".join(['<?xml version="1.0"?>', comment, *_element("launch", lines + body), ""])


def _node(parameters: list[str], remaps: Mapping[str, str], **attributes: str) -> list[str]:
    rules = [_tag("remap", **{"from": one, "to": to}) for one, to in {**remaps, **_TF}.items()]
    return _element("node", parameters + rules, **attributes, namespace="$(var namespace)")


def _include(name: str, condition: str | None = None, **arguments: str) -> list[str]:
    values = [_tag("arg", name=argument, value=value) for argument, value in arguments.items()]
    file = f"{SHARE}/launch/{name}.launch.xml"
    return _element("include", values, file=file, **{"if": condition})


def _group(name: str, bag: str = "", **attributes: str) -> list[str]:
    """The group keeps the included file's defaults from reaching the files after it."""
    given = {"bag": bag} if bag else {}
    return _element("group", _include(name, None, rviz="false", **given), **attributes)


def _open_rviz(view: str = "") -> list[str]:
    return _include("rviz", "$(var rviz)", **({"view": view} if view else {}))


def _let(name: str, value: str, switch: str) -> str:
    return _tag("let", name=name, value=value, **{"if": f"$(var {switch})"})


def _element(tag: str, children: list[str], /, **attributes: str | None) -> list[str]:
    empty = _tag(tag, **attributes)
    if not children:
        return [empty]
    return [f"{empty[:-2]}>", *(f"  {line}" for line in children), f"</{tag}>"]


def _tag(tag: str, /, **attributes: str | None) -> str:
    pairs = (f" {key}={quoteattr(value)}" for key, value in attributes.items() if value is not None)
    return f"<{tag}{''.join(pairs)}/>"


_SIM_TIME = _tag("param", name="use_sim_time", value="$(var use_sim_time)")

if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
