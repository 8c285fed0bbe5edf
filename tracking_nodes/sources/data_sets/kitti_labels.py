"""Objects in the text format of KITTI's tracking benchmark."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Box3D, Detection
from tracking_nodes.storage.tum_file import read_rows

_COLUMNS = "frame id type truncated occluded alpha left top right bottom h w l x y z rotation_y"


class Label(NamedTuple):
    solid: Box3D
    detection: Detection
    """In the left colour image. It has no id, as a detector's box has none."""


def read_labels(path: Path, frames: int, target_from_zero: Pose) -> dict[int, list[Label]]:
    """By frame number, with the 3D boxes moved out of rectified camera 0's frame."""
    labels = defaultdict(list)
    for row in read_rows(path):
        number, track, kind = row.expect(17, _COLUMNS).fields[:3]
        if not number.isdecimal() or int(number) >= frames:
            raise row.error(f"{number[:20]} is not one of the drive's frames, 0 to {frames - 1}")
        if kind == "DontCare":
            continue
        left, top, right, bottom, height, width, length, x, y, z, turn = row.numbers(6).tolist()
        # x, y, z is the middle of the underside, and the camera's y points down.
        pose = Pose.from_rpy((x, y - height / 2, z), (math.pi / 2, turn, 0))
        solid = Box3D(target_from_zero @ pose, (length, width, height), label=kind, id=track)
        box = Box(left, top, right - left, bottom - top)
        labels[int(number)].append(Label(solid, Detection(box, label=kind)))
    return labels
