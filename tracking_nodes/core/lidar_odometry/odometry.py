"""The `lidar_odometry` capability."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from tracking_nodes.core.diagnostics import Diagnostic
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.estimation.odometer import Odometer
from tracking_nodes.core.geometry.body import Body, LateMount, find_body, require_own_frame
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.lidar.sweep import Sweep, read_sweep
from tracking_nodes.core.lidar_odometry import topics
from tracking_nodes.core.lidar_odometry.aiding import Aiding
from tracking_nodes.core.lidar_odometry.imu_buffer import LidarImuBuffer
from tracking_nodes.core.lidar_odometry.keyframes import KeyframeSelector
from tracking_nodes.core.lidar_odometry.lidar_check import LidarCheck
from tracking_nodes.core.lidar_odometry.odom_edge import LidarOdomEdge
from tracking_nodes.core.lidar_odometry.odom_frame import LidarOdomFrame
from tracking_nodes.core.lidar_odometry.parameters import LidarOdometryParameters
from tracking_nodes.core.lidar_odometry.result import LidarEstimate, LidarState
from tracking_nodes.core.lidar_odometry.scan_to_map import FEWEST_POINTS, ScanToMap
from tracking_nodes.core.lidar_odometry.status import LidarStatus
from tracking_nodes.core.lidar_odometry.sweeps import Thinner, ThinSweep
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Cloud, Odometry, Payload, Reading
from tracking_nodes.core.verdicts import Verdict

_USUAL_SWEEP = SECOND // 10
"""Nanoseconds, at 10 Hz. It stands until a sweep's own length is known."""
_NONE = Sweep(np.zeros((0, 3), np.float32), None, planar=False)


class LidarOdometry(Capability[LidarEstimate]):
    NAME = "lidar_odometry"
    PARAMETERS = LidarOdometryParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    USES_TF = True
    parameters: LidarOdometryParameters

    def __init__(self, parameters: LidarOdometryParameters) -> None:
        super().__init__(parameters)
        self._edge = LidarOdomEdge(self.tree, parameters.publish_tf != "never")
        self._late_mount = LateMount()
        self.reset()

    def reset(self) -> None:
        self.status = LidarStatus()
        self._thinner = Thinner(self.parameters.min_range)
        self._imu, self._aiding = LidarImuBuffer(), Aiding(self.tree)
        self._scan_to_map: ScanToMap | None = None
        self._odom, self._keyframes = LidarOdomFrame(), KeyframeSelector()
        self._check = LidarCheck(self.tree, self.values, self.thorough)
        self._sweep_end = _USUAL_SWEEP
        """From the last sweep's stamp to its last point."""
        self._wheels = ""
        """The frame that wheel odometry on TF moves, if there is any."""
        self._edge.reset()

    def witness_on_tf(self) -> int | None:
        return self.tree.newest(self._wheels)

    def awaits(self, trigger: Reading) -> str:
        known = self._scan_to_map or self._body(trigger).root != trigger.frame
        return "" if known else f"TF has no mount for {trigger.frame} yet"

    def transforms_needed(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        require_own_frame(inputs.trigger.frame)
        root = self._body(inputs.trigger).root
        return [(one, inputs.trigger.frame) for one in {root, self.parameters.base_frame or root}]

    def last_moment(self, inputs: SyncedInputs) -> int:
        return inputs.trigger.stamp + self._sweep_end

    def process(self, inputs: SyncedInputs) -> LidarEstimate:
        """While the LiDAR is silent, the trigger is no cloud, and counts as an empty one."""
        cloud, body = inputs.trigger, self._body(inputs.trigger)
        child = self.parameters.base_frame or body.root
        if isinstance(cloud, Cloud) and self._late_mount.has_come(self.tree, cloud.frame, child):
            self.reset()
        child_from_lidar = self._mount(child, cloud)
        self._take_other_sensors(inputs, body)
        sweep, thin = self._read(cloud)

        if not self._scan_to_map and len(thin.points) >= FEWEST_POINTS:
            first = self._first_pose(inputs, body)
            self._scan_to_map = ScanToMap(self._imu, self._aiding, first.matrix)
        frozen = self._is_frozen(cloud, sweep, body)
        tracked = self._scan_to_map.track(thin) if self._scan_to_map and not frozen else None
        self.status.record(sweep if isinstance(cloud, Cloud) else None, tracked, child_from_lidar)
        if tracked:
            evidence = self.parameters.odom_frame if self._has_wheels(body, cloud) else ""
            self._check.record(tracked, cloud, body.root, evidence)
        if frozen or self._check.odometry.withholds:
            self.status.state = LidarState.WITHHELD
        if not tracked or self.status.state in (LidarState.LOST, LidarState.WITHHELD):
            return LidarEstimate(cloud.stamp, self.status.state, sweep)

        frames = self.parameters.odom_frame, child
        odometry = self._odom.advance(tracked, frames, child_from_lidar)
        root_from_child = self._mount(body.root, cloud) @ child_from_lidar.inverse()
        edges = self._edges(odometry, body, root_from_child) if odometry else ()
        return LidarEstimate(cloud.stamp, self.status.state, sweep, tracked, odometry, edges)

    def keyframe(self, newest: LidarEstimate) -> Payload | None:
        """Not part of `process`, so that it costs nothing without `loop_closure`."""
        if not self._scan_to_map or self._scan_to_map.provisional:
            return None
        return self._keyframes.add(newest, self._scan_to_map.voxels, self._odom.lidar_from_child)

    def finish(self) -> None:
        self._check.conclude()

    def own_motion(self) -> Odometer:
        return self._check.path

    def verdicts(self) -> list[Verdict]:
        return self._imu.verdicts() + self._check.verdicts()

    def figures(self) -> dict[str, object]:
        return {
            "state": self.status.state.value,
            "imu": self._imu.state,
            "degenerate": " ".join(self.status.degenerate),
            "degenerate_sweeps": self.status.counts[LidarState.DEGENERATE],
            "voxels": self._scan_to_map.voxels.voxels if self._scan_to_map else 0,
        }

    def diagnostics(self) -> list[Diagnostic]:
        return self.status.diagnostics(self._edge.obstacle) + self._imu.diagnostics()

    @classmethod
    def warm_up(cls) -> None:
        points = np.random.default_rng(0).uniform(-2, 2, (3000, 3)).astype(np.float32)
        odometry = cls(LidarOdometryParameters())
        scan_to_map = ScanToMap(odometry._imu, odometry._aiding, np.eye(4))
        for stamp in (0, _USUAL_SWEEP):
            scan_to_map.track(odometry._thinner.thin(Sweep(points, None, False), stamp))
        scan_to_map.voxels.make_room()

    def _body(self, cloud: Reading) -> Body:
        return find_body(self.tree, cloud.frame, self.parameters.odom_frame)

    def _mount(self, parent: str, cloud: Reading) -> Pose:
        return self.tree.lookup(parent, cloud.frame, cloud.stamp)

    def _has_wheels(self, body: Body, cloud: Reading) -> bool:
        return body.moving and self._edge.has_rival(body, cloud.stamp)

    def _take_other_sensors(self, inputs: SyncedInputs, body: Body) -> None:
        cloud = inputs.trigger
        samples, poses = inputs.events(topics.IMU), inputs.events(topics.CAMERA)
        if (scale := self.parameters.gyro_scale) != 1:
            samples = tuple(replace(one, rate=scale * one.rate) for one in samples)
        self._imu.add(samples, self.tree, cloud)
        self._check.imu.add_samples(samples)
        if self._check.imu.refuted:
            self._imu.refute()
        self._aiding.add_camera(poses, cloud)
        self._edge.watch_camera(body, poses)
        wheels = self._has_wheels(body, cloud) and self._check.trusts_wheels
        self._wheels = body.root if wheels else ""
        self._aiding.add_wheels(body if wheels else None, cloud, cloud.stamp)

    def _read(self, cloud: Reading) -> tuple[Sweep, ThinSweep]:
        if not cloud.frame:
            raise DataError("the cloud has no frame_id; set one in its driver")
        sweep = read_sweep(cloud, self.parameters.point_time) if isinstance(cloud, Cloud) else _NONE
        if sweep.planar and len(sweep.points) >= FEWEST_POINTS:
            raise DataError("the cloud is flat, as a planar scanner's is; use laser_slam for that")
        thin = self._thinner.thin(sweep, cloud.stamp)
        if len(thin.points) >= FEWEST_POINTS:
            self._sweep_end = thin.middle + nanoseconds(thin.half) - cloud.stamp
        return sweep, thin

    def _is_frozen(self, cloud: Reading, sweep: Sweep, body: Body) -> bool:
        """A blank tunnel without noise gives equal sweeps too, and so does a covered LiDAR."""
        seeing = self.status.state in (LidarState.TRACKING, LidarState.WITHHELD)
        if not seeing or len(sweep.points) < FEWEST_POINTS or not self._has_wheels(body, cloud):
            return False
        return self._check.odometry.is_frozen(cloud, sweep.points, body)

    def _first_pose(self, inputs: SyncedInputs, body: Body) -> Pose:
        """`odom_from_lidar`: by TF's odometry, as it was before a restart, or at the origin."""
        cloud, settings = inputs.trigger, self.parameters
        with suppress(TransformError):
            if body.moving:
                stamp = min(cloud.stamp, self.tree.newest(body.root) or 0)
                return self.tree.lookup(body.owner, cloud.frame, stamp)
        child, on_tf = settings.base_frame or body.root, self.checkpoint.inherited.get("on_tf")
        if last := self.checkpoint.take_pose(settings.odom_frame, child, cloud.stamp):
            if on_tf:
                self._edge.claim()
            return last.parent_from_child @ inputs.transforms[child, cloud.frame]
        return inputs.transforms[body.root, cloud.frame]

    def _edges(self, odometry: Odometry, body: Body, root_from_child: Pose) -> tuple[Edge, ...]:
        pose = odometry.pose @ root_from_child.inverse()
        edge = Edge(odometry.frame, body.root, pose, odometry.stamp, static=False)
        edges = self._edge.send(edge, body)
        last = Edge(odometry.frame, odometry.child, odometry.pose, odometry.stamp)
        self.checkpoint.leave_pose(last, on_tf=bool(edges))
        return edges
