"""The mounts file: where each sensor sits on the robot. docs/tf_tree.md gives the format."""

import math
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq

from tracking_nodes.core.errors import DataError, ExpectedError, FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import roll_pitch_yaw
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.parameters import Spec, suggest
from tracking_nodes.messages.fields import frame_name
from tracking_nodes.storage.whole_file import replacing
from tracking_nodes.storage.yaml_file import read_yaml

VERSION = 1

_ROTATIONS = ("rpy", "rpy_degrees", "quaternion")
_KEYS = ("parent", "child", "xyz", *_ROTATIONS)
_NUMBERS = Spec((), "", kind=tuple[float, ...])


def read_mounts(path: Path) -> list[Edge]:
    content = read_yaml(path)
    if not isinstance(content, dict) or not isinstance(content.get("mounts"), list):
        raise FileError(f"{path} is not a mounts file: it needs `version: 1` and a `mounts:` list")
    if content.get("version", 1) not in (VERSION, str(VERSION)):
        raise FileError(
            f"{path} is of version {content['version']!r}, and this release reads version "
            f"{VERSION}; upgrade tracking_nodes"
        )
    if stray := [key for key in content if key not in ("version", "mounts")]:
        raise FileError(f"{path}: {stray[0]} stands outside the mounts; check its indentation")
    edges: dict[str, Edge] = {}
    for number, entry in enumerate(content["mounts"], start=1):
        try:
            edge = _edge(entry)
            _check_place(edge, edges)
        except ExpectedError as error:
            raise FileError(f"{path}, mount {number}: {error}") from None
        edges[edge.child] = edge
    return list(edges.values())


def write_mount(path: Path, edge: Edge) -> None:
    """Adds the edge, or replaces its child's mount. The file's other mounts and comments stay."""
    path = path.expanduser().resolve()
    yaml = YAML(pure=True)
    yaml.indent(sequence=4, offset=2)
    children, content = [], {"version": VERSION, "mounts": list[Any]()}
    if path.exists():
        children, content = [old.child for old in read_mounts(path)], yaml.load(path)
    entries: Any = content["mounts"]
    if edge.child not in children:
        children.append(edge.child)
        entries.append({})
    entry = entries[children.index(edge.child)]
    entry.update(parent=edge.parent, child=edge.child)
    pose = edge.parent_from_child
    rpy = roll_pitch_yaw(pose)
    rotation = next((key for key in _ROTATIONS if key in entry), "rpy_degrees")
    forms = {"rpy": rpy, "rpy_degrees": map(math.degrees, rpy), "quaternion": pose.rotation}
    for key, numbers in (("xyz", pose.translation), (rotation, forms[rotation])):
        entry[key] = row = CommentedSeq(round(float(number), 5) + 0.0 for number in numbers)
        row.fa.set_flow_style()
    with replacing(path, make_folder=True) as draft:
        yaml.dump(content, draft)
        read_mounts(draft)


def _edge(entry: Any) -> Edge:
    if not isinstance(entry, dict):
        raise DataError("expected parent, child, xyz and a rotation")
    for key in entry:
        if key not in _KEYS:
            raise DataError(f"unknown key {key}; {suggest(str(key), _KEYS)}")
    return Edge(_frame(entry, "parent"), _frame(entry, "child"), _pose(entry)).checked()


def _frame(entry: dict[str, Any], key: str) -> str:
    name = entry.get(key)
    if not isinstance(name, str) or len(name.split()) != 1:
        raise DataError(f"{key} must be a frame's name, as text without spaces, not {name!r}")
    return frame_name(name.strip())


def _pose(entry: dict[str, Any]) -> Pose:
    given = [key for key in _ROTATIONS if key in entry]
    if len(given) > 1:
        raise DataError(f"give one rotation, not {' and '.join(given)}")
    x, y, z = _numbers(entry, "xyz", 3)
    if "quaternion" in entry:
        qx, qy, qz, qw = _numbers(entry, "quaternion", 4)
        return Pose((x, y, z), (qx, qy, qz, qw))
    if "rpy_degrees" in entry:
        return Pose.from_rpy((x, y, z), list(map(math.radians, _numbers(entry, "rpy_degrees", 3))))
    rpy = _numbers(entry, "rpy", 3)
    if max(map(abs, rpy)) > 2 * math.pi + 0.01:
        raise DataError(f"rpy {list(rpy)} is too large for radians; use rpy_degrees for degrees")
    return Pose.from_rpy((x, y, z), rpy)


def _numbers(entry: dict[str, Any], key: str, count: int) -> tuple[float, ...]:
    numbers = _NUMBERS.check(key, entry.get(key, [0.0] * count))
    if len(numbers) != count:
        raise DataError(f"{key} needs {count} numbers with decimal points, not {entry[key]}")
    return numbers


def _check_place(edge: Edge, earlier: dict[str, Edge]) -> None:
    if edge.child in earlier:
        raise DataError(f"{edge.child} is already mounted on {earlier[edge.child].parent}")
    frame = edge.parent
    while frame in earlier:
        frame = earlier[frame].parent
        if frame == edge.child:
            raise DataError(f"{edge} closes a loop")
