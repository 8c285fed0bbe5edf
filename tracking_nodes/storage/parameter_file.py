"""ROS 2 parameter files, so that one file serves `ros2 launch` and `replay`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import FileError
from tracking_nodes.storage.yaml_file import read_yaml, write_yaml

_KEY = "ros__parameters"


@dataclass(frozen=True)
class ParameterSection:
    pattern: str
    """The node name or wildcard, with a leading slash."""
    values: dict[str, Any]

    @property
    def node(self) -> str:
        return self.pattern.rsplit("/", 1)[-1]

    @property
    def shared(self) -> bool:
        """Whether it speaks to every node, so that some of its names may be for others."""
        return self.node in ("*", "**")

    def applies_to(self, full_name: str) -> bool:
        wildcards = {"**": "(/[^/]+)*", "*": "/[^/]+"}
        parts = (wildcards.get(p, f"/{re.escape(p)}") for p in self.pattern.split("/")[1:])
        return re.fullmatch("".join(parts), full_name) is not None


def is_ros_parameter(name: str) -> bool:
    """Whether ROS itself gives every node this parameter."""
    return name.split(".")[0] in ("use_sim_time", "start_type_description_service", "qos_overrides")


def read_parameter_file(path: Path) -> list[ParameterSection]:
    content = read_yaml(path)
    if content is None:
        raise FileError(f"{path} is empty")
    return list(_sections(content, "", path))


def write_parameter_file(path: Path, nodes: Mapping[str, Mapping[str, Any]]) -> None:
    # ROS cannot read an empty list, and every list's default is empty.
    content = {
        f"/**/{node}": {_KEY: {name: value for name, value in values.items() if value != ()}}
        for node, values in nodes.items()
    }
    write_yaml(path, content)


def _sections(content: Any, pattern: str, path: Path) -> Iterator[ParameterSection]:
    if not isinstance(content, dict):
        raise FileError(
            f"{path}: {pattern.lstrip('/') or 'the content'} is not under a node's {_KEY}; "
            f"write `/**/<node>:`, then `{_KEY}:` indented, then the parameters"
        )
    for key, value in content.items():
        if key != _KEY:
            yield from _sections(value, f"{pattern}/{str(key).strip('/')}", path)
        elif pattern and isinstance(value, dict):
            yield ParameterSection(pattern, dict(_flatten(value, "")))
        else:
            raise FileError(f"{path}: {_KEY} needs a node's name above it and parameters below it")


def _flatten(values: dict[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
