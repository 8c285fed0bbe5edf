"""Checks a camera's mount and clock by its own motion, for a node that does not estimate that."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.motion_verdicts import Comparison
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.frozen import FrozenWatch
from tracking_nodes.core.stream.odometry_check import OdometryCheck
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.stream.sampled_motion import Measured, SampledMotion
from tracking_nodes.core.verdicts import Verdict, withholds
from tracking_nodes.core.vision.two_view import SmallView, corners_of, motion_between, small_view

NAME, CALLED = "image", "the camera"

_BEST_FLOW = 11.0
"""Pixels of a small view. Less shows little parallax, and more loses corners."""
_MOST_LOAD = 2.0
"""What is assumed where the corners were lost."""

_View = tuple[SmallView, Array]


class _CameraSteps(SampledMotion[_View]):
    METRIC = False
    camera_from_view = Pose()

    def _measure(self, before: _View, after: _View, elapsed: int) -> Measured:
        if before[0].lens is not after[0].lens:
            return Measured(None, 1.0)
        matrix, flow = motion_between(*before, after[0])
        turn = self.camera_from_view
        step = None if matrix is None else turn @ Pose.from_matrix(matrix) @ turn.inverse()
        return Measured(step, min(flow / _BEST_FLOW, _MOST_LOAD))


class CameraMotionCheck:
    def __init__(self, tree: TransformTree, values: Mapping[str, Any], thorough: bool) -> None:
        self.steps = _CameraSteps(thorough)
        comparison = Comparison(NAME, CALLED, values=values)
        self.odometry = OdometryCheck(tree, comparison, self.steps.path, thorough)
        self._frozen = FrozenWatch(NAME, CALLED, withholds=True)
        self._textured = False

    @property
    def withholds(self) -> bool:
        return self.odometry.withholds or withholds(self._frozen.verdicts())

    def add(
        self,
        image: Image,
        lens: Lens,
        camera_from_view: Callable[[], Pose],
        pose: Pose | None,
        movers: Callable[[], Sequence[Box]],
    ) -> None:
        """`pose` is the camera's by other sensors. `movers` are boxes that may move themselves."""

        def view() -> _View | None:
            self.steps.camera_from_view = camera_from_view()
            small = small_view(image.pixels, lens)
            corners = corners_of(small, movers())
            self._textured = bool(len(corners))
            return (small, corners) if self._textured else None

        # Images that show nothing are alike without being frozen.
        if not self._frozen.is_frozen(
            image.stamp, image.pixels, lambda: pose if self._textured else None
        ):
            self.steps.add(image.stamp, pose, view)

    def compare(self, frame: str, odom_frame: str, stamp: int) -> None:
        """With TF's odometry. Call it after `add`."""
        self.odometry.update(frame, odom_frame, stamp)
        if self.odometry.withholds:
            self.steps.hurry(stamp)

    def verdicts(self) -> list[Verdict]:
        return self.odometry.verdicts() + self._frozen.verdicts()
