"""The dense map. Poses are 4x4 matrices in metres."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tracking_nodes.api.arrays import pose_of
from tracking_nodes.api.images import Pixels
from tracking_nodes.api.sensors import BASE, CAMERA, LIDAR, Camera
from tracking_nodes.api.slam import Mapper
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.dense_map.voxels import positions
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import CameraInfo, Cloud, Depth, Grid, Path


class ColouredCloud(NamedTuple):
    points: Array
    """(n, 3) in the map."""
    colours: Array
    """(n, 3) red, green and blue, from 0 to 255."""


class DenseMap(Mapper):
    NODE = "dense_map"

    def __init__(
        self,
        camera: Camera | CameraInfo | None = None,
        *,
        baseline: float | None = None,
        right_camera: CameraInfo | None = None,
        camera_mount: ArrayLike | None = None,
        lidar_mount: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        """A rectified stereo pair has a `baseline` in metres. Mounts are poses in `base_link`."""
        super().__init__(**parameters)
        self._describe(camera, mounts={CAMERA: camera_mount, LIDAR: lidar_mount})
        self._describe_right(camera, baseline, right_camera)

    def update(
        self,
        image: Pixels | None = None,
        *,
        depth: ArrayLike | Depth | None = None,
        right: Pixels | None = None,
        points: ArrayLike | Cloud | None = None,
        pose: ArrayLike | None = None,
        path: Path | None = None,
        stamp: float | None = None,
    ) -> bool:
        """Takes one of `depth`, `right` and `points`, and says whether that was mapped.

        `pose` is the robot's in `odom`, or the sensor's if it has no mount. Without it, the
        transforms that were given are used. `path` is `LoopClosure.path()`.
        """
        given = {"image": image, "depth": depth, "right": right, "points": points}
        if pose is not None:
            given = {name: one for name, one in given.items() if one is not None}
            self._place(given, self._trigger_of(given), pose, stamp)
        return self._step(stamp, **given, path=path).result.mapped

    def grid(self) -> Grid:
        """The occupancy grid as it is now."""
        return self._capability.painter().grid()

    def cloud(self) -> ColouredCloud:
        """One point a voxel."""
        points = self._capability.painter().cloud().points
        layers = points["rgb"].astype("<f4").view(np.uint8).reshape(-1, 4)
        return ColouredCloud(positions(points), layers[:, 2::-1].copy())

    def _place(self, given: dict[str, Any], cause: str, pose: ArrayLike, at: float | None) -> None:
        tree, odom = self._capability.tree, self._capability.parameters.odom_frame
        if cause == "points":
            frame = getattr(given[cause], "frame", LIDAR)
        else:
            camera = getattr(given.get("image"), "frame", CAMERA)
            frame = getattr(given.get("depth"), "frame", camera)
        root = find_body(tree, frame, odom).root
        if root != BASE and tree.is_parent(BASE):
            raise DataError(f"the pose is {BASE}'s, so {frame} needs its mount too")
        tree.add(Edge(odom, root, pose_of(pose), self._stamp(given[cause], at), static=False))
