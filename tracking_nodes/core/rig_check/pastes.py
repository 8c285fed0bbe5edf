"""A cure as text that can be pasted where it belongs."""

import json
import math
from collections.abc import Iterable
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from tracking_nodes.core.geometry.rotations import roll_pitch_yaw
from tracking_nodes.core.geometry.transform_tree import Edge

URDF, MOUNTS, PARAMETER, CALIBRATION = "urdf", "mounts", "parameter", "calibration"


class Paste(NamedTuple):
    kind: str
    """`urdf`, `mounts`, `parameter` or `calibration`."""
    where: str
    text: str


def mount_pastes(edge: Edge) -> tuple[Paste, Paste]:
    xyz, rpy = edge.parent_from_child.translation, roll_pitch_yaw(edge.parent_from_child)
    origin = f'<origin xyz="{_numbers(xyz, 5, " ")}" rpy="{_numbers(rpy, 5, " ")}"/>'
    # A JSON string is a YAML string, whatever the name holds.
    parent, child = (json.dumps(name, ensure_ascii=False) for name in (edge.parent, edge.child))
    entry = (
        f"  - {{parent: {parent}, child: {child}, xyz: [{_numbers(xyz, 5, ', ')}], "
        f"rpy_degrees: [{_numbers(map(math.degrees, rpy), 3, ', ')}]}}"
    )
    joint = f"in the URDF's joint from {quoteattr(edge.parent)} to {quoteattr(edge.child)}"
    return Paste(URDF, joint, origin), Paste(MOUNTS, "or under `mounts:` in a mounts file", entry)


def _numbers(values: Iterable[float], digits: int, separator: str) -> str:
    texts = (f"{round(value, digits) + 0.0:.{digits}f}".rstrip("0") for value in values)
    return separator.join(f"{text}0" if text.endswith(".") else text for text in texts)
