"""Colours for points that were not measured through the colour camera's own lens."""

import numpy as np

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry.lens import camera_from_view, lens_of
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar.sweep_motion import SweepMotion
from tracking_nodes.core.lidar.visibility import unhidden
from tracking_nodes.core.stream.readings import CameraInfo, Image

_LINK_FROM_OPTICAL = np.array([(0, 0, 1), (-1, 0, 0), (0, -1, 0)], np.float32)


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
        """(n, 4) as in `DepthMeasurement`. What is hidden from the camera gets none."""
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
        # A row for each axis: NumPy is slow on rows of three.
        turn, shift = np.hsplit(view_from_sensor[:3].astype(np.float32), [3])
        (ahead,) = np.nonzero(points @ turn[2] > -shift[2])
        turned = turn @ points.take(ahead, axis=0).T
        pixels = lens.project((turned + shift).T)
        (inside,) = np.nonzero(lens.pinhole.contains(pixels))
        from_sensor = (_LINK_FROM_OPTICAL @ turned.take(inside, axis=1)).T
        camera = -_LINK_FROM_OPTICAL @ shift[:, 0]
        seen = inside[unhidden(from_sensor, camera, solid[ahead[inside]], planar=False)]
        places = np.rint(pixels.take(seen, axis=0)).astype(int)
        picture = np.atleast_3d(to_8bit(image.pixels))
        found = np.ones((len(seen), 4), np.uint8)
        found[:, :3] = picture[places[:, 1], places[:, 0]]
        colours.view(np.uint32)[ahead[seen], 0] = found.view(np.uint32)[:, 0]
        return colours
