"""Where the sensors are on the wall, whose own frame has x to the user's right and y up."""

import math
from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.matrices import rigid
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.gesture.parameters import HEADINGS, GestureParameters

_UPRIGHT = 0.3
"""The sine of the least slope of a wall."""
_OFF_PLANE = 0.1
"""Radians and metres by which a second scanner may be off the first one's plane."""
_NEAREST_CAMERA = 0.3
"""Metres. A camera must be at least this far from the scanner's plane."""


def wall_from_scanner(
    parameters: GestureParameters, root_from_scanner: Pose | None, camera_side: float | None
) -> Pose | None:
    """None for a scanner that TF shows to be level: that one sees legs, not hands.

    `camera_side` is the camera's z in the scanner's frame.
    """
    towards_user = parameters.scan_faces != "screen"
    if parameters.scan_faces == "auto" and abs(camera_side or 0) > _NEAREST_CAMERA:
        towards_user = (camera_side or 0) > 0
    out = np.array([0, 0, 1.0 if towards_user else -1.0])
    if parameters.scan_heading == "auto" and root_from_scanner:
        up = root_from_scanner.rotation_matrix[2] * (1, 1, 0)
        if np.linalg.norm(up) < _UPRIGHT:
            return None
        up /= np.linalg.norm(up)
    else:
        heading = math.radians(HEADINGS.get(parameters.scan_heading, HEADINGS["down"]))
        up = np.array([math.sin(heading), math.cos(heading) * out[2], 0])
    return Pose.from_matrix(rigid(np.array([np.cross(up, out), up, out]), np.zeros(3)))


def require_in_plane(wall_from_other: Pose, frame: str) -> None:
    tilt = math.acos(min(abs(wall_from_other.rotation_matrix[2, 2]), 1))
    if tilt > _OFF_PLANE or abs(wall_from_other.translation[2]) > _OFF_PLANE:
        raise DataError(
            f"{frame} is {abs(wall_from_other.translation[2]):.2f} m and {math.degrees(tilt):.0f} "
            "degrees out of the first scanner's plane; check their mounts"
        )


@dataclass(frozen=True)
class WallCamera:
    """Between places on the wall and the pixels of an unmirrored picture, from its corner."""

    lens: Lens
    wall_from_camera: Pose

    def __post_init__(self) -> None:
        if abs(gap := self.wall_from_camera.translation[2]) < _NEAREST_CAMERA:
            raise DataError(
                f"it is only {abs(gap):.2f} m from the scanner's plane, and sees that edge-on; "
                "mount it further back"
            )

    def pixel(self, place: Array) -> tuple[Array, float] | None:
        """With the pixels that a metre covers there. None if the camera does not see it."""
        point = self.wall_from_camera.inverse().apply(np.array([[*place, 0.0]]))
        pixels = self.lens.project(point)
        if not self.lens.pinhole.contains(pixels)[0]:
            return None
        return pixels[0] + 0.5, self.lens.pinhole.fx / point[0, 2]

    def place(self, pixel: Array) -> Array | None:
        ray = self.wall_from_camera.rotation_matrix @ self.lens.rays(pixel[None] - 0.5)[0]
        origin = np.array(self.wall_from_camera.translation)
        return (origin - origin[2] / ray[2] * ray)[:2] if origin[2] * ray[2] < 0 else None
