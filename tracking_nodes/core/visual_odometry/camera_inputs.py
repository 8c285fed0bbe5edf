"""Makes frames of whatever camera is connected, or says what is wrong with it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry.lens import same_calibration
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.frozen import FrozenWatch
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image
from tracking_nodes.core.verdicts import Aspect, State, Verdict
from tracking_nodes.core.vision.projector_dots import ProjectorDots
from tracking_nodes.core.vision.rectification import RectifiedRig
from tracking_nodes.core.vision.stereo_order import StereoOrder
from tracking_nodes.core.visual_odometry.disparity_offset import DisparityOffset
from tracking_nodes.core.visual_odometry.frame import DepthFrame, Frame, StereoFrame
from tracking_nodes.core.visual_odometry.topics import CAMERA_INFO, DEPTH, IMAGE, RIGHT, RIGHT_INFO

RGBD, STEREO, MONO = "rgbd", "stereo", "mono"
_SMALLEST = 96
"""Pixels each way."""
_SAME_PLACE = 0.003, 0.003
"""Metres and radians within which two frames count as one camera."""


class CameraInputs:
    def __init__(self) -> None:
        self.rig: RectifiedRig | None = None
        self.dots = ProjectorDots()
        self._order = StereoOrder()
        self._offset = DisparityOffset()
        self._frozen = {
            DEPTH.name: FrozenWatch(DEPTH.name, "the depth image"),
            RIGHT.name: FrozenWatch(RIGHT.name, "the right camera"),
        }
        self._infos: list[CameraInfo] = []
        self._setting: tuple[bool, Pose | None] = False, None

    def frame(
        self,
        mode: str,
        inputs: SyncedInputs,
        rectified: bool,
        tree: TransformTree,
        pose: Callable[[], Pose | None],
    ) -> Frame:
        """`rig` is a new object afterwards if the calibration has changed. `pose` is the last."""
        image, infos, between = inputs[IMAGE], [inputs[CAMERA_INFO]], None
        if mode == STEREO:
            if not (right_info := inputs.get(RIGHT_INFO)):
                raise DataError(
                    "the right camera has no calibration; calibrate its driver, set "
                    "right_info.file, or set mode to mono"
                )
            infos.append(right_info)
            between = self._setting[1]
            if right := inputs.get(RIGHT):
                between = _between(tree, image, right.frame)
            elif not self.rig:
                raise DataError("no right image has the stamp of the left one")
        rig = self._rig(infos, rectified, between)
        right, depth = inputs.get(RIGHT), inputs.get(DEPTH)
        if right and self._frozen[RIGHT.name].is_stale(right.stamp, right.pixels, pose):
            right = None
        if depth and self._frozen[DEPTH.name].is_stale(depth.stamp, depth.metres, pose):
            depth = None
        if mode == STEREO:
            image, right = self._in_order(rig, image, right)
        self.dots.look(left := rig.left(image), image.stamp)
        view = (image.stamp, rig.pinhole, self.dots.clean(left))
        if mode == STEREO:
            load = partial(self._right, rig, right) if right else None
            return StereoFrame(*view, load, rig.baseline, self._offset.pixels)
        if mode == RGBD:
            if depth and (offset := _between(tree, image, depth.frame)):
                metres, radians = offset.distance(Pose())
                if metres > _SAME_PLACE[0] or radians > _SAME_PLACE[1]:
                    raise DataError(
                        f"depth is in {depth.frame}, {1000 * metres:.0f} mm and {radians:.3f} rad "
                        f"from the image's {image.frame}; use depth that is registered to the "
                        "image, such as aligned_depth_to_color"
                    )
            lag = (depth.stamp - image.stamp) / SECOND if depth else 0.0
            return DepthFrame(*view, partial(rig.depth, depth) if depth else None, lag)
        return Frame(*view)

    def compare_with_lidar(self, frame: Frame, corners: Array, depths: Sequence[Depth]) -> None:
        """Later stereo frames have the disparity offset that this finds taken out."""
        if self.rig and isinstance(frame, StereoFrame):
            self._offset.update(self.rig, frame, corners, depths)

    def verdicts(self) -> list[Verdict]:
        found = [one for watch in self._frozen.values() for one in watch.verdicts()]
        if self.rig and self.rig.notice:
            found.append(Verdict(RIGHT.name, Aspect.UNITS, State.WRONG, self.rig.notice))
        found += self._offset.verdicts()
        return found + ([self._order.verdict] if self._order.verdict else [])

    def _in_order(
        self, rig: RectifiedRig, left: Image, right: Image | None
    ) -> tuple[Image, Image | None]:
        if right:
            self._order.look(rig, left, right)
        if not self._order.swapped:
            return left, right
        if not right:
            raise DataError("the stereo pair is swapped, and the true left image is missing")
        return replace(left, pixels=right.pixels), replace(right, pixels=left.pixels)

    def _right(self, rig: RectifiedRig, image: Image) -> Array:
        return self.dots.clean(rig.right(image))

    def _rig(self, infos: list[CameraInfo], rectified: bool, between: Pose | None) -> RectifiedRig:
        known = len(infos) == len(self._infos) and all(map(same_calibration, infos, self._infos))
        was_rectified, was_between = self._setting
        if between and was_between and max(between.distance(was_between)) < 1e-6:
            between = was_between
        if self.rig and known and (rectified, between) == (was_rectified, was_between):
            return self.rig
        rig = RectifiedRig(infos[0], rectified, infos[1] if len(infos) > 1 else None, between)
        if min(rig.pinhole.width, rig.pinhole.height) < _SMALLEST:
            size = f"{rig.pinhole.width}x{rig.pinhole.height}"
            raise DataError(f"the image is {size}; odometry needs {_SMALLEST} pixels each way")
        self._order, self._offset = StereoOrder(), DisparityOffset()
        self.rig, self._infos, self._setting = rig, infos, (rectified, between)
        return rig


def _between(tree: TransformTree, image: Image, frame: str) -> Pose | None:
    """None if the two are one frame, or TF does not join them."""
    try:
        return tree.lookup(image.frame, frame, image.stamp) if frame != image.frame else None
    except TransformError:
        return None
