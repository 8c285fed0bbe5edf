"""Checks a sensor against odometry by a few steps of its own motion.

It is for a node that places its results by odometry, and has no other use for that motion.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.motion_check import LONGEST_PAUSE
from tracking_nodes.core.estimation.motion_refinement import MotionFit
from tracking_nodes.core.estimation.motion_verdicts import ANGLE, SCALE, MotionComparison
from tracking_nodes.core.estimation.odometer import PoseOdometer
from tracking_nodes.core.estimation.strides import LINEAR
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.frozen import FrozenWatch
from tracking_nodes.core.stream.odometry_check import OdometryCheck
from tracking_nodes.core.stream.step_schedule import STRIDE, StepSchedule
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict, withholds

View = TypeVar("View")

_SHORTEST, _FIRST, _LONGEST = nanoseconds(0.06), nanoseconds(0.1), nanoseconds(0.35)
"""The least time between the two readings of a step. Within these limits it follows the speed."""
_SURPRISE, _LEAST = 0.3, (0.04, 0.04)
"""A step disagrees with TF by this share of the motion, and by so many metres or radians."""
_SLIGHT = {Aspect.MOUNT: (ANGLE, math.radians(7)), Aspect.UNITS: (SCALE, math.log(1.15))}
_PROOF = 5 * SECOND // 2
"""A fault of up to those sizes must last for so much more measured motion. For some seconds, GPS
has its course that far off, and ICP its lengths in a corridor. A slip must last as long."""
_LONGEST_SLIP = 7 * SECOND
"""These nodes place their results by odometry, and so bear a slip for less long than others."""
_SOON = SECOND
"""Between comparisons while steps follow closely."""


class MeasuredStep(NamedTuple):
    before_from_after: Pose | None
    load: float
    """The motion, as a multiple of that which the method measures best."""


class _SampledPath(PoseOdometer):
    interval = 0.0
    """Seconds between the sensor's readings, most of which are no samples."""

    @property
    def period(self) -> float:
        return self.interval


def blind_axes(fit: MotionFit | None) -> Array:
    """(n, 3): those about which the fit has not shown the mount to be good."""
    if not fit:
        return np.eye(3)
    return fit.axes[[ANGLE.judge(one) is not State.GOOD for one in fit.angles]]


class SampledCheck(ABC, Generic[View]):
    def __init__(self, tree: TransformTree, comparison: MotionComparison, thorough: bool) -> None:
        self._tree, self.comparison = tree, comparison
        self.path, self.schedule = _SampledPath(), StepSchedule(thorough)
        self._odometry = OdometryCheck(tree, comparison, self.path, thorough)
        self._odometry.check.longest_slip = _LONGEST_SLIP
        self._frozen = FrozenWatch(comparison.sensor, comparison.called)
        self._is_frozen = self._faulty = self._jointed = self._has_news = False
        self._proven: set[Aspect] = set()
        self._suspected: dict[Aspect, int] = {}
        """For each fault, `_measured` when it was first found."""
        self._gripped = self._slipped = 0
        self._measured = 0
        """Nanoseconds of steps."""
        self._view: View | None = None
        self._start: tuple[int, Pose | None] = 0, None
        self._gap, self._compared = _FIRST, -LONGEST_PAUSE

    @property
    def withholds(self) -> bool:
        return self._faulty or self._is_frozen

    def is_due(self, stamp: int) -> bool:
        """Whether a step is under way, or would start at `stamp`."""
        return self._view is not None or stamp >= self._start[0] + self.schedule.wait(stamp)

    def compare(self, frame: str, odom_frame: str, stamp: int) -> bool:
        """With TF's odometry. Call it for each reading. True if a verdict may have changed."""
        check = self._odometry.check
        passing = check.wrong(ODOMETRY, Aspect.MOTION)
        if alert := self._faulty or passing:
            self.schedule.expedite(stamp)
        wait = _SOON if self._has_news or alert else LONGEST_PAUSE
        if stamp - self._compared < wait and not self._jointed:
            return False
        if self._has_news:
            check.expedite()
        slips = passing == self.comparison.passing(slips=True)
        self._gripped = self._gripped if slips else stamp
        self._slipped = stamp - self._gripped
        self._look_at_mount(frame, odom_frame)
        if not self._odometry.update(frame, odom_frame, stamp):
            return False
        self._compared, self._has_news = stamp, False
        self._weigh()
        self._judge()
        return True

    def settle(self, verdicts: Sequence[Verdict], fit: MotionFit | None) -> None:
        """Stops asking for the motion that these verdicts no longer need."""
        aspects = {
            one.aspect
            for one in verdicts
            if one.state is State.UNOBSERVED and one.sensor != ODOMETRY
        }
        mount, planar = Aspect.MOUNT in aspects, self.comparison.planar
        # Travel shows the mount about all axes but its own.
        travel = Aspect.UNITS in aspects or (mount and (planar or len(blind_axes(fit)) > 1))
        self.schedule.open = [travel, mount and not planar, Aspect.TIME_OFFSET in aspects]

    def conclude(self) -> None:
        self._odometry.conclude()
        if self._odometry.check.thorough:
            self._suspected = dict.fromkeys(_SLIGHT, _PROOF)
        self._weigh()

    def verdicts(self) -> list[Verdict]:
        return self._judged() + self._frozen.verdicts()

    @abstractmethod
    def _measure(self, before: View, after: View, elapsed: int) -> MeasuredStep: ...

    def _look_at_mount(self, frame: str, odom_frame: str) -> None:
        with suppress(TransformError):
            root = find_body(self._tree, frame, odom_frame).root
            self._jointed = self._tree.span(root, frame) is not None

    def _judged(self) -> list[Verdict]:
        found = [self._by_odometry(one) for one in self._odometry.verdicts()]
        for blank in self.comparison.unobserved():
            if blank.aspect in _SLIGHT and blank.aspect not in self._proven:
                past = *blank[:2], State.PASSED
                found = [
                    blank if it[:2] == blank[:2] and it.withholds else it
                    for it in found
                    if it[:3] != past
                ]
        return found

    def _weigh(self) -> None:
        """A slight fault counts only if a fit still finds it after more steps."""
        check = self._odometry.check
        for aspect, (tolerance, slight) in _SLIGHT.items():
            if not (check.fit and check.wrong(self.comparison.sensor, aspect)):
                self._suspected.pop(aspect, None)
                continue
            found = check.fit.angles if aspect is Aspect.MOUNT else [check.fit.log_scales[LINEAR]]
            sizes = (abs(one.value) for one in found if tolerance.judge(one) is State.WRONG)
            lasted = self._measured - self._suspected.setdefault(aspect, self._measured)
            least = 0.0 if lasted >= _PROOF else slight
            if max(sizes, default=0.0) > least:
                self._proven.add(aspect)

    def _judge(self) -> None:
        verdicts = self._judged()
        self._faulty = withholds(verdicts)
        self.settle(verdicts, self._odometry.check.fit)

    def _by_odometry(self, verdict: Verdict) -> Verdict:
        """The node has no motion of its own to go by. A slip passes, but a frozen edge may not."""
        if verdict[:2] != (ODOMETRY, Aspect.MOTION) or verdict.state is State.GOOD:
            return verdict
        stalled = verdict == self.comparison.passing(stalled=True)
        if verdict.state is State.WRONG and not stalled and self._slipped < _PROOF:
            return self.comparison.passing()
        return verdict._replace(text=verdict.text.partition(",")[0], withholds=stalled)

    def _sample(self, stamp: int, pose: Pose | None, view: Callable[[], View | None]) -> None:
        """`pose` is the sensor's by TF, and only says when to measure. `view` is called then."""
        self.schedule.look(stamp, pose)
        before, elapsed = self._view, stamp - self._start[0]
        if elapsed < 0.85 * self._gap or not self.is_due(stamp):
            return
        self._view, after, joins = None, view(), False
        if before is not None and after is not None:
            step, load = self._measure(before, after, elapsed)
            self._gap = min(max(int(elapsed / max(load, 0.1)), _SHORTEST), _LONGEST)
            self._record(stamp, pose, step)
            # Steps that have lengths are joined, and add up to a stride.
            joins = bool(step and self.comparison.scaled and self.schedule.is_eager(stamp))
        if after is None:
            self.schedule.count(None)
        if before is None or joins or self.is_due(stamp):
            self._start, self._view = (stamp, pose), after

    def _record(self, stamp: int, pose: Pose | None, step: Pose | None) -> None:
        (then, before), metric = self._start, bool(self.comparison.scaled)
        spent = max(stamp - then, 0 if metric else STRIDE)
        self.schedule.count(spent if step else None)
        if not step:
            return
        self._measured += spent
        self.path.add_step(then, stamp, step)
        if pose and before:
            expected = before.inverse() @ pose
            sizes = expected.distance(Pose())
            if not metric:
                x, y, z = (sizes[0] * one for one in step.translation)
                step = Pose((x, y, z) if x or y or z else expected.translation, step.rotation)
            misses = zip(step.distance(expected), sizes, _LEAST, strict=True)
            if any(miss > max(_SURPRISE * size, least) for miss, size, least in misses):
                self.schedule.expedite(stamp)
        self._has_news |= self.schedule.is_eager(stamp)
