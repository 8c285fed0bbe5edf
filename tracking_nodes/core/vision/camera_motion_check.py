"""Checks a camera's mount and clock by its own motion, for a node that does not estimate that."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tracking_nodes.core.estimation.motion_verdicts import MotionComparison
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import camera_from_view, lens_of
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.readings import CameraInfo, Image
from tracking_nodes.core.stream.sampled_check import MeasuredStep, SampledCheck
from tracking_nodes.core.verdicts import Aspect, State, Verdict
from tracking_nodes.core.vision.two_view import SmallView, corners_of, motion_between, small_view

_BEST_FLOW, _MOST_FLOW = 11.0, 20.0
"""Pixels of a small view. Less shows little parallax, and more loses corners. The second is
tried where the first has shown too little."""
_MOST_LOAD = 2.0
"""What is assumed where the corners were lost."""
_SKIP = 3
"""Thins an image for the test of whether it repeats the last."""


class CameraMotionCheck(SampledCheck[SmallView]):
    def __init__(self, tree: TransformTree, values: Mapping[str, Any], thorough: bool) -> None:
        super().__init__(tree, MotionComparison("image", "the camera", values=values), thorough)
        self._textured = False
        self._camera_from_view = Pose()
        self._movers: Callable[[], Sequence[Box]] = tuple

    def add(
        self,
        image: Image,
        info: CameraInfo,
        rectified: bool,
        pose: Pose,
        movers: Callable[[], Sequence[Box]],
    ) -> None:
        """`pose` is the camera's by other sensors. `movers` are boxes that may move themselves."""

        def view() -> SmallView:
            self._camera_from_view, self._movers = camera_from_view(info, rectified), movers
            return small_view(image.pixels, lens_of(info, rectified))

        def moved() -> Pose | None:
            """Images that show nothing are alike without being frozen."""
            if not self._textured and self.is_due(image.stamp):
                self._textured = bool(len(corners_of(view())))
            return pose if self._textured else None

        self._is_frozen = self._frozen.is_frozen(image.stamp, image.pixels[::_SKIP, ::_SKIP], moved)
        if not self._is_frozen:
            self._sample(image.stamp, pose, view)

    def verdicts(self) -> list[Verdict]:
        return [with_boxes(one) for one in super().verdicts()]

    def _measure(self, before: SmallView, after: SmallView, elapsed: int) -> MeasuredStep:
        corners = corners_of(after, self._movers())
        self._textured = bool(len(corners))
        if before.lens is not after.lens or not self._textured:
            return MeasuredStep(None, 1.0)
        matrix, flow = motion_between(after, corners, before)
        if matrix is None:
            return MeasuredStep(None, min(flow / _MOST_FLOW, _MOST_LOAD))
        turn = self._camera_from_view
        step = turn @ Pose.from_matrix(matrix).inverse() @ turn.inverse()
        # Something flat that passes by, and fills the picture, looks like a turn too.
        known = matrix[:3, 3].any() or self.schedule.is_turning
        return MeasuredStep(step if known else None, min(flow / _BEST_FLOW, _MOST_LOAD))


def with_boxes(verdict: Verdict) -> Verdict:
    """Boxes have their image's stamp, and so need its offset."""
    if verdict.aspect is Aspect.TIME_OFFSET and verdict.state is State.WRONG:
        return verdict._replace(cure=f"{verdict.cure}, and the same offset for its boxes")
    return verdict
