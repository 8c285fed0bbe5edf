"""The bindings file: a YAML table from gestures to services and messages."""

import re
from typing import Any

from tracking_nodes.core.errors import DataError, ExpectedError, FileError
from tracking_nodes.core.gesture.bindings import BINDABLE, Binding
from tracking_nodes.core.parameters import Spec, suggest
from tracking_nodes.storage.files import FileFormat, user_path
from tracking_nodes.storage.yaml_file import read_yaml

VERSION = 1

_KEYS = ("service", "topic", "type", "message", "cooldown")
_WHOLE = Spec(0, "", kind=int)
_SECONDS = Spec(0.0, "", limits=(0, 3600), kind=float)
_NAME = re.compile(r"(~?/)?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
_TYPE = re.compile(r"\w+(/msg)?/\w+", re.ASCII)


def read_bindings(name: str) -> list[Binding]:
    content = read_yaml(path := user_path(name))
    try:
        return _table({} if content is None else content)
    except ExpectedError as error:
        raise FileError(f"{path}: {error}") from None


def _table(content: Any) -> list[Binding]:
    if not isinstance(content, dict):
        raise DataError("it must be a table by gesture, such as `swipe_left: {service: /stop}`")
    if (version := _WHOLE.check("version", content.pop("version", VERSION))) != VERSION:
        raise DataError(f"it is of version {version}, and this tracking_nodes reads {VERSION}")
    table = []
    for gesture, actions in content.items():
        if gesture not in BINDABLE:
            raise DataError(f"unknown gesture {gesture}; {suggest(str(gesture), BINDABLE)}")
        try:
            table += [
                _binding(gesture, one)
                for one in (actions if isinstance(actions, list) else [actions])
            ]
        except ExpectedError as error:
            raise DataError(f"{gesture}: {error}") from None
    return table


def _binding(gesture: str, action: Any) -> Binding:
    for key in action if isinstance(action, dict) else ():
        if key not in _KEYS:
            raise DataError(f"unknown key {key}; {suggest(str(key), _KEYS)}")
    if not isinstance(action, dict) or ("service" in action) == ("topic" in action):
        raise DataError("give either `service: NAME` or `topic: NAME`")
    cooldown = _SECONDS.check("cooldown", action.get("cooldown", Binding.cooldown))
    if "service" in action:
        if action.keys() & {"type", "message"}:
            raise DataError("a service is a std_srvs/Trigger, which takes no type or message")
        return Binding(
            gesture, _text(action, "service", _NAME, "/laser_slam/reset"), cooldown=cooldown
        )
    topic = _text(action, "topic", _NAME, "/cmd_vel")
    if "type" not in action:
        if "message" in action:
            raise DataError("a message needs its type, such as geometry_msgs/msg/Twist")
        return Binding(gesture, "", topic, "std_msgs/msg/String", {"data": gesture}, cooldown)
    if not isinstance(message := action.get("message", {}), dict):
        raise DataError(
            f"message must be a table of fields, such as {{data: true}}, not {message!r}"
        )
    return Binding(
        gesture, "", topic, _text(action, "type", _TYPE, "std_msgs/msg/Bool"), message, cooldown
    )


def _text(action: dict[str, Any], key: str, form: re.Pattern[str], example: str) -> str:
    if not isinstance(text := action[key], str) or not form.fullmatch(text.strip()):
        raise DataError(f"{key} must be a ROS name such as {example}, not {text!r}")
    return text.strip()


FORMAT = FileFormat(user_path, read_bindings, lambda table: f"{len(table)} bindings")
