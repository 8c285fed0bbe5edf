"""Turns any camera, or stereo pair, into ideal 8-bit grey pinhole views."""

from collections.abc import Callable

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_8bit, to_grey
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.lens import Lens, rectified_from_camera
from tracking_nodes.core.geometry.matrices import rigid
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image
from tracking_nodes.core.vision.rig_camera import RigCamera, pixel_grid, shared_view
from tracking_nodes.core.vision.stereo_pair import stereo_pair

_VALID_METRES = 1e-30, 1e30
"""Any that are positive and finite."""


class RectifiedRig:
    """The views share `pinhole` and their rows: disparity is `fx * baseline / depth`."""

    def __init__(
        self,
        left: CameraInfo,
        rectified: bool,
        right: CameraInfo | None = None,
        left_from_right: Pose | None = None,
    ) -> None:
        infos = [left] if right is None else [left, right]
        lenses = [Lens(info, rectified) for info in infos]
        turns = [rectified_from_camera(info) if rectified else np.eye(3) for info in infos]
        self.baseline, self.notice, cameras_from_view = 0.0, "", [turns[0].T]
        if right is not None:
            pair = stereo_pair(left, right, left_from_right, any(x.distorted for x in lenses))
            self.baseline, self.notice = pair.baseline, pair.notice
            cameras_from_view = [pair.left_from_view, pair.right_from_view]
        self._eyes = [
            RigCamera(lens, lens_from_camera @ camera_from_view)
            for lens, lens_from_camera, camera_from_view in zip(
                lenses, turns, cameras_from_view, strict=True
            )
        ]
        self.camera_from_view = Pose.from_matrix(rigid(cameras_from_view[0], np.zeros(3)))
        self.pinhole = shared_view(self._eyes)
        self.image = lenses[0].pinhole
        """Of the left image as it is published."""
        self._maps = [_image_maps(eye, self.pinhole) for eye in self._eyes]
        self._depth_maps: dict[tuple[int, ...], tuple[Array, Array]] = {}

    def left(self, image: Image) -> Array:
        return self._view(image, 0)

    def left_in_colour(self, image: Image) -> Array:
        """Grey if the image is."""
        return self._view(image, 0, to_8bit)

    def right(self, image: Image) -> Array:
        return self._view(image, 1)

    def depth(self, depth: Depth) -> Array:
        """Metres along the view's axis, from depth registered to the left image at any scale."""
        metres = np.asarray(depth.metres, np.float32)
        full = self._eyes[0].lens.pinhole
        untouched = self._maps[0] is None and self._eyes[0].shrink == 1
        if not (untouched and metres.shape == (full.height, full.width)):
            if metres.shape not in self._depth_maps:
                self._depth_maps = {metres.shape: _depth_map(self._eyes[0], self.pinhole, depth)}
            sources, gains = self._depth_maps[metres.shape]
            metres = metres.take(sources) * gains
        checked = np.full(metres.shape, np.nan, np.float32)
        return cv2.copyTo(metres, cv2.inRange(metres, *_VALID_METRES), checked)

    def in_image(self, points: Array) -> tuple[Array, Array]:
        """For points (n, 3) of the view: their pixels and depths in the published left image."""
        points = points @ self._eyes[0].lens_from_view.T
        return self._eyes[0].lens.project(points), points[:, 2]

    def _view(self, image: Image, side: int, convert: Callable[[Array], Array] = to_grey) -> Array:
        eye, maps = self._eyes[side], self._maps[side]
        full, (height, width) = eye.lens.pinhole, image.pixels.shape[:2]
        if (width, height) != (full.width, full.height):
            raise DataError(
                f"The image from '{image.frame}' is {width}x{height}, but its CameraInfo is for "
                f"{full.width}x{full.height}. Calibrate at the size in use, or set the binning."
            )
        view = convert(image.pixels)
        if eye.shrink > 1:
            width, height = eye.reduced.width, eye.reduced.height
            view = view[: height * eye.shrink, : width * eye.shrink]
            view = cv2.resize(view, (width, height), interpolation=cv2.INTER_AREA)
        if maps is not None:
            view = cv2.remap(view, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return (
            view.copy() if np.may_share_memory(view, image.pixels) else np.ascontiguousarray(view)
        )


def _rays(view: Pinhole) -> Array:
    return view.rays(pixel_grid(np.arange(view.width), np.arange(view.height)))


def _image_maps(eye: RigCamera, view: Pinhole) -> tuple[Array, Array] | None:
    if eye.is_already(view):
        return None
    x, y = np.nan_to_num(eye.sources(_rays(view))).T.reshape(2, view.height, view.width)
    return np.ascontiguousarray(x, np.float32), np.ascontiguousarray(y, np.float32)


def _depth_map(eye: RigCamera, view: Pinhole, depth: Depth) -> tuple[Array, Array]:
    """For each pixel of the view: its flat index in the depth image, and its change of axis."""
    full, (height, width) = eye.lens.pinhole, depth.metres.shape
    if not depth.metres.size or abs(width * full.height / full.width - height) > 1:
        raise DataError(
            f"The depth image is {width}x{height}, which is not the shape of the camera's "
            f"{full.width}x{full.height}. Use depth that is registered to the image."
        )
    rays = _rays(view) @ eye.lens_from_view.T
    pixels = (np.nan_to_num(eye.lens.project(rays)) + 0.5) / (full.width, full.height)
    x, y = np.clip(pixels * (width, height), 0, (width - 1, height - 1)).astype(np.intp).T
    shape = view.height, view.width
    return (y * width + x).reshape(shape), (1 / rays[:, 2]).astype(np.float32).reshape(shape)
