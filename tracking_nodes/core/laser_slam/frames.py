"""What `laser_slam` takes from TF, and the edges that it may add."""

from contextlib import suppress

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.body import Body, find_body
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.laser_slam.parameters import LaserParameters
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.scan_odometry import Wheels
from tracking_nodes.core.laser_slam.sweeps import PlanarSweep
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.checkpoint import Checkpoint

_BRIEF = 5
"""So many scans in a row may go without the wheels before that is reported."""


class LaserTf:
    def __init__(self, tree: TransformTree, checkpoint: Checkpoint) -> None:
        self._tree, self._checkpoint = tree, checkpoint
        self._scanner = ""
        self._body = Body("", "", moving=False)
        self._odom_from_base: Planar | None = None
        self._correction: Edge | None = None
        self._stamp = 0
        self._misses, self._why_missed = 0, ""
        self.delay = 0
        """Nanoseconds that are added to a scan's stamp, to look its odometry up."""

    @property
    def has_wheels(self) -> bool:
        return self._body.moving and self._misses <= _BRIEF

    def needed(self, scanner: str, parameters: LaserParameters) -> tuple[str, str]:
        """With odometry in TF but no way to it, this lookup fails, and names both frames."""
        body, odom = find_body(self._tree, scanner, parameters.odom_frame), parameters.odom_frame
        return odom if not body.owner and self._tree.is_parent(odom) else body.root, scanner

    def wheels(self, scanner: str, body: Body, sweep: PlanarSweep) -> Wheels | None:
        """During the sweep. After a restart, the last pose starts them off."""
        first, stamp = not self._scanner, sweep.stamp
        self._scanner, self._body, self._odom_from_base = scanner, body, None
        if not body.owner:
            odom = self._checkpoint.inherited.get("frames", [""])[0]
            last = self._checkpoint.take_pose(odom, body.root, stamp) if first else None
            return Wheels(Planar.of(last.parent_from_child), None) if last else None
        try:
            self._odom_from_base = start = self._lookup(stamp)
        except TransformError as error:
            self._misses, self._why_missed = self._misses + 1, str(error)
            return None
        self._misses = 0
        return Wheels(start, self.velocity(sweep)) if body.moving else None

    def velocity(self, sweep: PlanarSweep) -> Planar | None:
        """The wheels' during the sweep, if TF covers it."""
        if sweep.seconds and self._body.moving:
            begin = sweep.stamp + nanoseconds(sweep.start)
            with suppress(TransformError):
                step = self._lookup(begin).to(self._lookup(begin + nanoseconds(sweep.seconds)))
                return step.velocity(sweep.seconds)
        return None

    def update(
        self, tracked: TrackedScan, map_from_base: Planar | None, parameters: LaserParameters
    ) -> Edge | None:
        """After `wheels`. Returns the edge from odometry to the robot, if this node owns it."""
        body, local, self._stamp = self._body, tracked.local_from_base, tracked.stamp
        owned = not body.owner and parameters.publish_odom
        odom, odom_from_base = body.owner or parameters.odom_frame, self._odom_from_base
        odom_from_base = local if owned else odom_from_base
        if map_from_base is None:
            self._correction = None
        elif odom_from_base:
            pose = (map_from_base @ odom_from_base.inverse()).spatial
            self._correction = Edge(parameters.map_frame, odom, pose)
        if not (owned and parameters.publish_tf):
            return None
        edge = Edge(odom, body.root, local.spatial, tracked.stamp, static=False)
        self._checkpoint.leave_pose(edge, on_tf=True)
        return edge

    def forget_map(self) -> None:
        self._correction = None

    def correction(self, parameters: LaserParameters) -> Edge | None:
        """Stamped to cover the newest scan and the newest odometry."""
        if not (edge := self._correction) or not parameters.publish_tf or self._rival(parameters):
            return None
        stamp = max(self._stamp, self._tree.newest(self._body.root) or 0)
        stamp += nanoseconds(parameters.post_date)
        return Edge(edge.parent, edge.child, edge.parent_from_child, stamp, static=False)

    def diagnostics(self, parameters: LaserParameters) -> list[Diagnostic]:
        body, found = self._body, []
        if body.root and not body.moving:
            text = f"laser only: TF has no odometry from {parameters.odom_frame} to {body.root}"
            if body.root == self._scanner and not body.owner:
                text += ", and no mount for it, so the scanner is taken for the robot"
            found.append(Diagnostic(Level.OK, "odometry", text))
        elif body.root and not self.has_wheels:
            found.append(Diagnostic(Level.WARN, "odometry", f"going by scans: {self._why_missed}"))
        if parameters.publish_tf and (rival := self._rival(parameters)):
            text = f"TF is off: {rival} has another publisher; stop that, or unset publish_tf"
            recorded = (
                f"the recording has its own {rival}, so this node's is not written; to replace "
                f"it, add --skip-frames {rival.split()[-1]}"
            )
            found.append(Diagnostic(Level.WARN, "tf", text, recorded))
        return found

    def _lookup(self, stamp: int) -> Planar:
        return Planar.of(self._tree.lookup(self._body.owner, self._body.root, stamp + self.delay))

    def _rival(self, parameters: LaserParameters) -> str:
        odom = self._body.owner or parameters.odom_frame
        if odom == parameters.map_frame:
            return f"{odom} -> {self._body.root}"
        with suppress(TransformError):
            if above := self._tree.ancestry(odom)[1:]:
                return f"{above[0]} -> {odom}"
        return ""
