"""Colours for points that were not measured through the colour camera's own lens."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.lens import camera_from_view, lens_of
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar.sweep_motion import SweepMotion
from tracking_nodes.core.lidar.visibility import unhidden
from tracking_nodes.core.stream.readings import CameraInfo, Image

_LINK_FROM_OPTICAL = Pose.from_rpy((0, 0, 0), (-math.pi / 2, 0, -math.pi / 2)).rotation_matrix


class Colouring:
    def __init__(self, tree: TransformTree) -> None:
        self._tree = tree
        self.problem = ""
        """Why the last image gave no colours. The map does not need them."""

    def by_projection(
        self,
        image: Image | None,
        info: CameraInfo | None,
        rectified: bool,
        odom: str,
        points: Array,
        odom_from_sensor: Array,
        solid: Array,
    ) -> Array:
        """(n, 4) as in `Measurement`. What is hidden from the camera gets none."""
        colours = np.zeros((len(points), 4), np.uint8)
        if not image:
            return colours
        try:
            if not info:
                raise DataError("it has no calibration")
            lens = lens_of(info, rectified, image.pixels)
            pose = SweepMotion(self._tree, image.frame, image.stamp, odom).fixed_from_lidar
        except (DataError, TransformError) as error:
            self.problem = str(error)
            return colours
        self.problem, pose = "", pose @ camera_from_view(info, rectified)
        view_from_sensor = pose.inverse().matrix @ odom_from_sensor
        *forward, offset = view_from_sensor[2].astype(np.float32)
        (ahead,) = np.nonzero(points @ forward > -offset)
        local = matrices.apply(view_from_sensor, points.take(ahead, axis=0))
        pixels = lens.project(local)
        (inside,) = np.nonzero(lens.pinhole.contains(pixels))
        sensor = _LINK_FROM_OPTICAL @ view_from_sensor[:3, 3]
        from_sensor = local.take(inside, axis=0) @ _LINK_FROM_OPTICAL.T - sensor
        seen = inside[unhidden(from_sensor, -sensor, solid[ahead[inside]], planar=False)]
        columns, rows = np.rint(pixels[seen]).astype(int).T
        colours[ahead[seen], :3] = np.atleast_3d(to_8bit(image.pixels))[rows, columns]
        colours[ahead[seen], 3] = 1
        return colours
