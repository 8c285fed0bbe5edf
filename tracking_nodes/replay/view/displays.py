"""How each reading type is shown. A node's outputs need no code of their own."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream import readings
from tracking_nodes.core.text import printable
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.boxes_3d import read_boxes_3d
from tracking_nodes.messages.clouds import read_cloud
from tracking_nodes.messages.commands import read_twist
from tracking_nodes.messages.compressed import depth_png
from tracking_nodes.messages.fields import frame_name
from tracking_nodes.messages.grids import read_grid
from tracking_nodes.messages.markers import read_markers
from tracking_nodes.messages.poses import read_pose
from tracking_nodes.replay.view.canvas import Canvas, colour_of
from tracking_nodes.replay.view.sdk import rr

SCORES, TRAIL = "scores", "trail"
_THIN, _THICK = -0.8, -1.5
"""Radii. Rerun takes negative ones as points on the screen, which suit a scene of any size."""
_AXES = 0.4
"""Metres: the length of a pose's axes, which is about a small robot's."""


class Display:
    """Of one topic."""

    COST: ClassVar[int] = 0
    """What a byte of its messages counts for in the viewer's budget; 0 if none is ever left out."""
    PERIOD: ClassVar[int] = 0
    """The fewest nanoseconds between messages that are shown."""

    def __init__(self, canvas: Canvas, entity: str) -> None:
        self.canvas, self.entity = canvas, entity

    def show(self, message: Any) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Shows what it has held back."""


class ImageDisplay(Display):
    COST = 1

    def show(self, message: Any) -> None:
        self.canvas.draw(self.entity, rr.EncodedImage.from_fields(blob=message.data))


class DepthDisplay(Display):
    COST = 1

    def show(self, message: Any) -> None:
        image = rr.EncodedDepthImage(depth_png(message), media_type="image/png", meter=1000)
        self.canvas.draw(self.entity, image)


class BoxesDisplay(Display):
    def show(self, message: Any) -> None:
        found = read_boxes(message).detections
        self._plot(found)
        sides = np.array([(one.box.x, one.box.y, one.box.w, one.box.h) for one in found])
        sides = sides.reshape(-1, 4)
        boxes = rr.Boxes2D(
            mins=sides[:, :2], sizes=sides[:, 2:], **_named(found), show_labels=False
        )
        self.canvas.draw(self.entity, boxes)

    def show_score(self, message: Any) -> None:
        """For a step whose image is left out, so that boxes never stand on another step's."""
        self._plot(read_boxes(message).detections)

    def _plot(self, found: Sequence[readings.Detection]) -> None:
        self.canvas.plot(SCORES, self.entity, max((one.score for one in found), default=math.nan))


class Boxes3DDisplay(Display):
    def show(self, message: Any) -> None:
        reading = read_boxes_3d(message)
        found = reading.boxes
        boxes = rr.Boxes3D(
            centers=np.reshape([one.pose.translation for one in found], (-1, 3)),
            quaternions=np.reshape([one.pose.rotation for one in found], (-1, 4)),
            sizes=np.reshape([one.size for one in found], (-1, 3)),
            show_labels=False,
            **_named(found),
        )
        self.canvas.draw(self.entity, boxes, frame=reading.frame)


class CloudDisplay(Display):
    COST = 1

    def show(self, message: Any) -> None:
        cloud = read_cloud(message)
        positions = np.column_stack([cloud.points[axis] for axis in "xyz"])
        finite = np.isfinite(positions).all(axis=1)
        colours = _point_colours(cloud.points[finite])
        points = rr.Points3D(positions[finite], colors=colours, radii=_THICK)
        self.canvas.draw(self.entity, points, frame=cloud.frame)


class GridDisplay(Display):
    COST = 1

    def show(self, message: Any) -> None:
        grid = read_grid(message)
        height, width = grid.cells.shape
        cells = rr.GridMap(
            data=grid.cells[::-1].tobytes(),
            format=rr.components.ImageFormat(
                width=width, height=height, color_model="L", channel_datatype="U8"
            ),
            cell_size=grid.resolution,
            translation=grid.origin.translation,
            quaternion=rr.Quaternion(xyzw=grid.origin.rotation),
            colormap=rr.components.Colormap.RvizMap,
        )
        self.canvas.draw(self.entity, cells, frame=grid.frame)


class PathDisplay(Display):
    COST = 10
    """Each pose is a Python object, so the limit is time rather than memory."""

    def show(self, message: Any) -> None:
        points = [(p.x, p.y, p.z) for p in (one.pose.position for one in message.poses)]
        self.canvas.draw(self.entity, _line(points, self.entity), frame=frame_of(message))


class MarkersDisplay(Display):
    COST = 10

    def __init__(self, canvas: Canvas, entity: str) -> None:
        super().__init__(canvas, entity)
        self._markers: dict[tuple[str, int], readings.Marker] = {}

    def show(self, message: Any) -> None:
        reading = read_markers(message)
        if reading.complete:
            self._markers.clear()
        self._markers |= {(one.name, one.number): one for one in reading.markers}
        self._markers = {key: one for key, one in self._markers.items() if len(one.points)}
        ends, colours = self._gathered("lines")
        lines = rr.LineStrips3D(ends.reshape(-1, 2, 3), colors=colours[::2], radii=_THIN)
        places, colours = self._gathered("points")
        dots = rr.Points3D(places, colors=colours, radii=2 * _THICK)
        self.canvas.draw(self.entity, lines, dots, frame=reading.frame)
        places, colours = self._gathered("text")
        texts = [printable(one.text) for one in self._markers.values() if one.shape == "text"]
        labels = rr.Points3D(places, colors=colours, radii=0, labels=texts, show_labels=True)
        self.canvas.draw(f"{self.entity}/text", labels, frame=reading.frame)

    def _gathered(self, shape: str) -> tuple[Array, Array]:
        """The points of all markers of a shape, and each point's colour."""
        chosen = [one for one in self._markers.values() if one.shape == shape]
        colours = np.reshape([one.colour for one in chosen], (-1, 3))
        return (
            np.vstack([np.zeros((0, 3)), *(one.points for one in chosen)]),
            np.repeat((255 * colours).astype(np.uint8), [len(one.points) for one in chosen], 0),
        )


class PoseDisplay(Display):
    """The pose's axes, and its trail in pieces of a second. The layout shows all pieces so far."""

    PERIOD = SECOND // 60

    def __init__(self, canvas: Canvas, entity: str) -> None:
        super().__init__(canvas, entity)
        self._piece: list[Sequence[float]] = []
        self._frame, self._since = "", 0

    def show(self, message: Any) -> None:
        pose = read_pose(getattr(message.pose, "pose", message.pose))
        self._frame = frame_of(message)
        axes = rr.Arrows3D(
            origins=np.array([pose.translation] * 3),
            vectors=_AXES * pose.rotation_matrix.T,
            colors=255 * np.eye(3, dtype=np.uint8),
            radii=_THICK,
        )
        self.canvas.draw(self.entity, axes, frame=self._frame)
        self._piece.append(pose.translation)
        if self.canvas.time - self._since >= SECOND:
            self.finish()

    def finish(self) -> None:
        if self._piece:
            trail = _line(self._piece, self.entity)
            self.canvas.draw(f"{self.entity}/{TRAIL}", trail, frame=self._frame)
        self._piece, self._since = self._piece[-1:], self.canvas.time


class ImuDisplay(Display):
    PERIOD = SECOND // 20
    """A plot cannot show more."""

    def show(self, message: Any) -> None:
        x, y, z, w = (getattr(message.orientation, axis) for axis in "xyzw")
        angles = {
            "roll": math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
            "pitch": math.asin(min(max(2 * (w * y - z * x), -1), 1)),
            "yaw": math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
        }
        for name, angle in angles.items():
            self.canvas.plot(self.entity, f"{name}_deg", math.degrees(angle))


class TwistDisplay(Display):
    def show(self, message: Any) -> None:
        twist = read_twist(message)
        self.canvas.plot(self.entity, "speed", twist.speed)
        self.canvas.plot(self.entity, "turn_rate", twist.turn_rate)


class TextDisplay(Display):
    def show(self, message: Any) -> None:
        self.canvas.draw(self.entity, rr.StateChange(state=printable(message.data)))


DISPLAYS: dict[type[readings.Reading], type[Display]] = {
    readings.Image: ImageDisplay,
    readings.Depth: DepthDisplay,
    readings.Boxes: BoxesDisplay,
    readings.Boxes3D: Boxes3DDisplay,
    readings.Cloud: CloudDisplay,
    readings.Grid: GridDisplay,
    readings.Path: PathDisplay,
    readings.Markers: MarkersDisplay,
    readings.Odometry: PoseDisplay,
    readings.PoseEstimate: PoseDisplay,
    readings.PoseStamped: PoseDisplay,
    readings.Imu: ImuDisplay,
    readings.Twist: TwistDisplay,
    readings.TwistStamped: TwistDisplay,
    readings.Text: TextDisplay,
}


def frame_of(message: Any) -> str:
    stamped = getattr(message, "markers", [message])
    return frame_name(stamped[0].header.frame_id) if stamped else ""


def _named(found: Sequence[readings.Detection | readings.Box3D]) -> dict[str, Any]:
    return {
        "labels": [printable(f"{one.label} {one.id} {one.score:.2f}").strip() for one in found],
        "colors": np.array([colour_of(one.id or one.label) for one in found], np.uint32),
    }


def _line(points: Sequence[Sequence[float]], name: str) -> Any:
    return rr.LineStrips3D([np.reshape(points, (-1, 3))], colors=colour_of(name), radii=_THICK)


def _point_colours(points: Array) -> Array:
    """RGB: the cloud's own, or else by height."""
    if not len(points):
        return np.zeros((0, 3), np.uint8)
    if "rgb" in (points.dtype.names or ()):
        return np.ascontiguousarray(points["rgb"]).view(np.uint8).reshape(-1, 4)[:, 2::-1]
    low, high = np.percentile(points["z"], (2, 98))
    shades = np.interp(points["z"], (low, high + 1e-6), (30, 230)).astype(np.uint8)
    return cv2.applyColorMap(shades[:, None], cv2.COLORMAP_TURBO)[:, 0, ::-1]
