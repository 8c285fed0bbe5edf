"""A sweep laid over an image: the depth image and the coloured cloud."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.lidar.visibility import unhidden
from tracking_nodes.core.stream.readings import Cloud, Depth, Image, Reading

_COLOURED = np.dtype([(name, "f4") for name in ("x", "y", "z", "rgb")])
_RIM = 0.03
"""The share of the image's width beyond its border from which a point can still hide others."""


class Visible(NamedTuple):
    indices: Array
    columns: Array
    rows: Array
    depths: Array
    """All are ordered from far to near, so that the nearest is drawn last."""


@dataclass(frozen=True, eq=False)
class CameraRegistration:
    """Nothing is computed until it is asked for."""

    sweep: Reading
    image: Image
    view: CameraView
    points: Array
    """From the LiDAR, along the fixed axes."""
    fixed_from_lidar: Array
    """A rotation matrix."""
    solid: Array
    """Which points are not ground. That is seen at too flat an angle to hide anything."""
    planar: bool

    @cached_property
    def visible(self) -> Visible:
        pinhole, forward = self.view.lens.pinhole, self.view.pose.rotation_matrix[:, 2]
        camera = np.array(self.view.pose.translation)
        (ahead,) = np.nonzero(self.points @ forward.astype(np.float32) > camera @ forward)
        local = self.view.in_camera(self.points.take(ahead, axis=0))
        pixels = self.view.lens.project(local)
        (near,) = np.nonzero(pinhole.contains(pixels, -_RIM * pinhole.width))
        indices, pixels, depths = ahead[near], np.rint(pixels.take(near, axis=0)), local[:, 2][near]

        x, y, _ = forward @ self.fixed_from_lidar
        yaw = np.arctan2(y, x)
        turn = [[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]]
        axes = self.fixed_from_lidar @ turn
        turned = (axes.T @ self.points.take(indices, axis=0).T).T
        seen = unhidden(turned, camera @ axes, self.solid[indices], self.planar)
        (kept,) = np.nonzero(seen & pinhole.contains(pixels))
        kept = kept[np.argsort(-depths[kept].astype(np.float32))]
        columns, rows = pixels.take(kept, axis=0).T.astype(int)
        return Visible(indices[kept], columns, rows, depths[kept])

    def depth(self) -> Depth:
        seen = self.visible
        metres = np.full(self.image.pixels.shape[:2], np.nan, np.float32)
        metres[seen.rows, seen.columns] = seen.depths
        return Depth(self.image.stamp, self.image.frame, metres)

    def cloud(self) -> Cloud:
        """The points that the camera sees, in the LiDAR's frame at the sweep's stamp."""
        seen = self.visible
        cloud = np.empty(len(seen.indices), _COLOURED)
        local = self.points.take(seen.indices, axis=0) @ self.fixed_from_lidar
        cloud["x"], cloud["y"], cloud["z"] = local.T
        pixels = to_8bit(self.image.pixels)
        colours = np.zeros((len(cloud), 4), np.uint8)
        colours[:, :3] = np.atleast_3d(pixels)[seen.rows, seen.columns]
        cloud["rgb"] = colours.view("<f4")[:, 0]
        return Cloud(self.sweep.stamp, self.sweep.frame, cloud)
