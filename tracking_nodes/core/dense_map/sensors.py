"""Turns a depth image, a stereo pair or a sweep into points, with their colours."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.dense_map import topics
from tracking_nodes.core.dense_map.colouring import Colouring
from tracking_nodes.core.dense_map.parameters import DenseParameters
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.lens import (
    camera_from_view,
    is_rectified,
    lens_of,
    same_calibration,
)
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar.range_view import SensorModel
from tracking_nodes.core.lidar.sweep import read_sweep, squared_ranges
from tracking_nodes.core.lidar.sweep_motion import SweepMotion
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import CameraInfo, Cloud, Depth, Image
from tracking_nodes.core.vision.dense_stereo import DISPARITY_SIGMA, SHRINK, stereo_depth
from tracking_nodes.core.vision.rectification import RectifiedRig
from tracking_nodes.core.vision.rig_camera import pixel_grid
from tracking_nodes.core.vision.stereo_order import StereoOrder

_MOST_VOXELS, _FURTHEST = 400, 40.0
"""Of reach: the voxels at which a pose that is 0.15 degrees off moves a point by one; and the
metres from which a LiDAR's beams are too sparse to tell the ground from what stands on it."""
_NO_RETURN = 1000.0
"""Metres, from which a range is a driver's code and no measurement."""
DEPTH_NOISE = 0.002
"""One sigma of a depth camera's range over its square: between a Kinect's and a RealSense's."""
_CAMERA_BIN, _CAMERA_GAP = 1.2, 2
"""In steps between the pixels that are used, so that no bin stays empty; and in bins."""
_FAR_SPACING = 1.25
"""Voxels between the points that are used, at the end of a camera's reach."""
_COARSEST = 0.0125
"""Radians between the pixels that are used: a chair's leg at 2 m."""
_SAME_PLACE = 0.003
"""Metres and radians within which two frames are one camera."""
_SAME_SURFACE = 0.03
"""The share by which the depths of neighbouring pixels that are averaged may differ."""


class DepthMeasurement(NamedTuple):
    points: Array
    """(n, 3) float32 in a frame of the sensor: for a camera, an optical one."""
    odom_from_sensor: Array
    model: SensorModel
    colours: Callable[[Array], Array]
    """From which points are not ground, to (n, 4): blue, green, red, and whether it has any."""


def reach_of(parameters: DenseParameters, noise: float) -> float:
    """Metres, for a sensor with this `SensorModel.noise`."""
    by_noise = math.sqrt(parameters.resolution / noise) if noise else math.inf
    return parameters.max_range or min(by_noise, _MOST_VOXELS * parameters.resolution, _FURTHEST)


class DepthSensors:
    def __init__(self, parameters: DenseParameters, tree: TransformTree) -> None:
        self._parameters, self._tree = parameters, tree
        self.colouring = Colouring(tree)
        self.order = StereoOrder()
        self.warning = ""
        self._rig: RectifiedRig | None = None
        self._rig_infos: tuple[CameraInfo, ...] = ()
        self._rays: tuple[object, Array] = None, np.zeros(0)

    def measure(self, inputs: SyncedInputs, odom: str, names: dict[str, str]) -> DepthMeasurement:
        """`names` are the inputs' topics, which say whether images are rectified."""
        reading, image = inputs.trigger, inputs.get(topics.IMAGE)
        rectified = is_rectified(self._parameters.images, names.get("image", ""))
        info = inputs.get(topics.CAMERA_INFO)
        project = partial(self.colouring.by_projection, image, info, rectified, odom)
        if isinstance(reading, Cloud):
            points, lidar = self._deskewed(reading, odom)
            model = SensorModel.lidar(reach_of(self._parameters, 0.0))
            return DepthMeasurement(points, lidar, model, partial(project, points, lidar))
        camera = image.frame if image and inputs.cause == topics.RIGHT.name else reading.frame
        pose = self._tree.lookup(odom, camera, reading.stamp)
        if isinstance(reading, Image):
            return self._stereo(inputs, rectified, pose)
        assert isinstance(reading, Depth)
        if info and self._is_registered(reading, image.frame if image else info.frame):
            return self._from_depth(reading, info, rectified, pose, image)
        if not (own := inputs.get(topics.DEPTH_INFO)) or own.frame not in ("", reading.frame):
            raise DataError(
                f"depth in {reading.frame!r} has no calibration; publish one beside it, set "
                "depth_info.file, or use depth that is registered to the image"
            )
        flat = is_rectified(self._parameters.images, names.get("depth", ""))
        found = self._from_depth(reading, own, flat, pose, None)
        return found._replace(colours=partial(project, found.points, found.odom_from_sensor))

    def _is_registered(self, depth: Depth, camera: str) -> bool:
        if depth.frame == camera or not self._tree.joins(depth.frame, camera):
            return True
        offset = self._tree.lookup(camera, depth.frame, depth.stamp).distance(Pose())
        return max(offset) < _SAME_PLACE

    def _deskewed(self, cloud: Cloud, odom: str) -> tuple[Array, Array]:
        sweep = read_sweep(cloud)
        motion, points = SweepMotion(self._tree, cloud.frame, cloud.stamp, odom), sweep.points
        pose, self.warning = motion.fixed_from_lidar.matrix, sweep.warning
        if sweep.planar and len(points) > 1:
            self.warning = "the cloud is planar, so it shows no ground; map it with laser_slam"
        squares = squared_ranges(points)
        kept = (squares > self._parameters.min_range**2) & (squares < _NO_RETURN**2)
        if sweep.times is not None:
            points = motion.deskew(sweep) @ pose[:3, :3].astype(np.float32)
        return points if kept.all() else points.compress(kept, axis=0), pose

    def _from_depth(
        self, depth: Depth, info: CameraInfo, rectified: bool, pose: Pose, image: Image | None
    ) -> DepthMeasurement:
        lens, (height, width) = lens_of(info, rectified), depth.metres.shape
        if not depth.metres.size or abs(width * info.height / info.width - height) > 1:
            raise DataError(
                f"the depth image is {width}x{height}, which is not the shape of its calibration's "
                f"{info.width}x{info.height}; use depth that is registered to the image"
            )
        zoom = info.width / width
        return self._back_projected(
            depth.metres,
            (lens, lambda pixels: lens.rays((pixels + 0.5) * zoom - 0.5)),
            lens.pinhole.fx / zoom,
            DEPTH_NOISE,
            pose @ camera_from_view(info, rectified) if rectified else pose,
            image.pixels if image else None,
        )

    def _stereo(self, inputs: SyncedInputs, rectified: bool, pose: Pose) -> DepthMeasurement:
        left, right = inputs.get(topics.IMAGE), inputs[topics.RIGHT]
        info, right_info = inputs.get(topics.CAMERA_INFO), inputs.get(topics.RIGHT_INFO)
        if not left:
            raise DataError("no left image has the stamp of the right one")
        if not (info and right_info):
            lacking = "right_info" if info else "camera_info"
            raise DataError(f"stereo needs both calibrations; publish {lacking}, or set its .file")
        if not (self._rig and all(map(same_calibration, (info, right_info), self._rig_infos))):
            joined = left.frame != right.frame and self._tree.joins(left.frame, right.frame)
            between = self._tree.lookup(left.frame, right.frame, left.stamp) if joined else None
            self._rig = RectifiedRig(info, rectified, right_info, between)
            self._rig_infos, self.order = (info, right_info), StereoOrder()
        rig, self.warning = self._rig, self._rig.notice
        self.order.look(rig, left, right)
        if self.order.swapped:
            left, right = right, left
        focal = rig.pinhole.fx
        return self._back_projected(
            stereo_depth(rig.left(left), rig.right(right), focal, rig.baseline),
            (rig, lambda pixels: rig.pinhole.rays(SHRINK * pixels)),
            focal / SHRINK,
            DISPARITY_SIGMA / (focal * rig.baseline),
            pose @ rig.camera_from_view,
            rig.left_in_colour(left),
        )

    def _back_projected(
        self,
        metres: Array,
        camera: tuple[object, Callable[[Array], Array]],
        focal: float,
        noise: float,
        pose: Pose,
        picture: Array | None,
    ) -> DepthMeasurement:
        """Of as many pixels as give each voxel a point. `camera` is a key, and what gives rays."""
        reach, (height, width) = reach_of(self._parameters, noise), metres.shape
        step = min(_FAR_SPACING * self._parameters.resolution / reach, _COARSEST)
        stride = max(int(focal * step), 1)
        if self._rays[0] != (key := (camera[0], metres.shape)):
            columns, rows = np.arange(1, width - 1, stride), np.arange(1, height - 1, stride)
            rays = camera[1](pixel_grid(columns, rows).astype(float))[:, :2].astype(np.float32)
            self._rays = key, rays.reshape(len(rows), len(columns), 2)
        picture = np.zeros((0, 0, 1), np.uint8) if picture is None else to_8bit(picture)
        layers = np.ascontiguousarray(np.atleast_3d(picture)).view()
        metres = np.ascontiguousarray(metres, np.float32).view()
        # Read-only arrays are another type to numba, which would compile the kernel again.
        layers.flags.writeable = metres.flags.writeable = False
        points, colours = _sample(metres, self._rays[1], layers, stride, self._parameters.min_range)
        size = max(_CAMERA_BIN * stride / focal, _COARSEST / 4)
        model = SensorModel(False, size, _CAMERA_GAP, noise, reach)
        return DepthMeasurement(points, pose.matrix, model, lambda solid: colours)


@kernel
def _sample(
    metres: Array, rays: Array, picture: Array, stride: int, nearest: float
) -> tuple[Array, Array]:
    """Each depth is the mean of the pixels round it that are on its surface."""
    rows, columns = rays.shape[:2]
    points, colours = (
        np.empty((rows * columns, 3), np.float32),
        np.zeros((rows * columns, 4), np.uint8),
    )
    down, across = picture.shape[0] / metres.shape[0], picture.shape[1] / metres.shape[1]
    count, last = 0, picture.shape[2] - 1
    for row in range(rows):
        for column in range(columns):
            v, u = 1 + row * stride, 1 + column * stride
            centre, total, alike = metres[v, u], np.float32(0), 0
            if not nearest < centre < _NO_RETURN or math.isnan(rays[row, column, 0]):
                continue
            for depth in (metres[v - 1, u], metres[v, u - 1], metres[v, u + 1], metres[v + 1, u]):
                if abs(depth - centre) < _SAME_SURFACE * centre:
                    total, alike = total + depth, alike + 1
            # A pixel that is like no neighbour flies between a thing and its background.
            if not alike:
                continue
            z = (total + centre) / (alike + 1)
            points[count, 0], points[count, 1] = rays[row, column, 0] * z, rays[row, column, 1] * z
            points[count, 2] = z
            if picture.size:
                v, u = int(v * down), int(u * across)
                for layer in range(3):
                    colours[count, layer] = picture[v, u, min(layer, last)]
                colours[count, 3] = 1
            count += 1
    return points[:count], colours[:count]
