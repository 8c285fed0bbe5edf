"""Checks a sensor's own motion against the odometry and the mount on TF, for any node."""

from contextlib import suppress

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.motion_check import MotionCheck
from tracking_nodes.core.estimation.motion_verdicts import MotionComparison
from tracking_nodes.core.estimation.odometer import Odometer, PoseOdometer
from tracking_nodes.core.geometry.body import Body, find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import POST_DATING, TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.frozen import FrozenWatch
from tracking_nodes.core.stream.mount_cure import with_mount
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.verdicts import State, Verdict

_GONE = 3 * SECOND
"""Odometry that has been silent for this long no longer contradicts anything."""


class OdometryCheck:
    def __init__(
        self,
        tree: TransformTree,
        comparison: MotionComparison,
        sensor: Odometer,
        thorough: bool = False,
    ) -> None:
        """The node feeds `sensor` with the motion of the sensor's frame, then calls `update`."""
        self._tree, self._odometry = tree, PoseOdometer()
        self.check = MotionCheck(comparison, sensor, self._odometry)
        self.check.thorough = thorough
        self._frame, self._body, self._stamp = "", Body("", "", moving=False), 0
        self._jointed = False
        self._frozen = FrozenWatch(comparison.sensor, comparison.called)

    @property
    def withholds(self) -> bool:
        return self.check.withholds

    def update(self, frame: str, odom_frame: str, stamp: int) -> bool:
        """Call it for each reading. True if it made a test, which may have changed a verdict."""
        due, self._stamp = self.check.is_due(stamp), stamp
        if due or self._jointed:
            with suppress(TransformError):
                self._frame, self._body = frame, find_body(self._tree, frame, odom_frame)
                self._read_odometry()
        if due:
            if stamp - (self._odometry.newest or 0) > _GONE:
                self.check.clear_faults(stamp)
            self.check.test(stamp)
        return due

    def is_frozen(self, reading: Reading, content: Array, body: Body) -> bool:
        """Whether the sensor repeats itself, though odometry has moved."""

        def odometry() -> Pose | None:
            with suppress(TransformError):
                return self._tree.lookup(body.owner, body.root, reading.stamp)
            return None

        return self._frozen.is_frozen(reading.stamp, content, odometry)

    def conclude(self) -> None:
        """At the end of a recording."""
        if self._body.moving:
            with suppress(TransformError):
                self._read_odometry()
            self.check.conclude(self._stamp)

    def verdicts(self) -> list[Verdict]:
        axes = self._frame if self._jointed else self._body.root
        found = [with_mount(one, self._tree, axes, self._frame) for one in self.check.verdicts()]
        if not self._body.moving:
            text = "there is no odometry on TF to compare it with"
            found = [one._replace(text=text) for one in found if one.state is State.UNOBSERVED]
        return found + self._frozen.verdicts()

    def _read_odometry(self) -> None:
        """A sensor on a joint is compared with its own path by TF, since its mount keeps moving."""
        tree, (root, owner, _), stamp = self._tree, self._body, self._stamp
        self._jointed = self._body.moving and tree.span(root, self._frame) is not None
        if not self._body.moving:
            return
        if self._jointed:
            self._odometry.add(stamp, tree.lookup(owner, self._frame, stamp))
            return
        for sample in tree.samples(root, self._odometry.newest or 0, stamp + POST_DATING):
            self._odometry.add(*sample)
        self.check.remount(tree.lookup(root, self._frame, stamp), stamp)
