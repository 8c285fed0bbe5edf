"""Chooses odometry's source of scale and its frames, and starts a new run when either changes."""

import math
from itertools import permutations

from tracking_nodes.core.geometry.body import UNSCALED, Body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.checkpoint import Checkpoint
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Odometry
from tracking_nodes.core.visual_odometry.camera_inputs import RGBD, STEREO
from tracking_nodes.core.visual_odometry.camera_mount import CameraMount
from tracking_nodes.core.visual_odometry.imu_buffer import CameraImuBuffer
from tracking_nodes.core.visual_odometry.odom_edge import CameraOdomEdge
from tracking_nodes.core.visual_odometry.odom_frame import CameraOdomFrame
from tracking_nodes.core.visual_odometry.parameters import OdometryParameters
from tracking_nodes.core.visual_odometry.run import IMU, LIDAR, NO_SCALE, WHEELS, OdometryRun

_LEVEL = Pose.from_rpy((0, 0, 0), (-math.pi / 2, 0, -math.pi / 2))
"""The optical frame of a level camera that looks along x."""
_PASSING = LIDAR, IMU
"""Sources of scale that come and go."""
_KEEPS_MAP = {*permutations((*_PASSING, NO_SCALE), 2), (WHEELS, LIDAR), (WHEELS, IMU)}
"""Changes of the scale's source through which the local map is kept."""


class RunSelector:
    def __init__(
        self,
        checkpoint: Checkpoint,
        edge: CameraOdomEdge,
        background: Background,
        imu: CameraImuBuffer,
    ) -> None:
        self._checkpoint, self._edge, self._background = checkpoint, edge, background
        self._imu, self._number = imu, 0
        self.reset()

    def reset(self) -> None:
        self.run: OdometryRun | None = None
        self.restarted = False
        """Whether the last `select` changed the frames of the poses."""
        self.child_from_camera = Pose()
        """The camera's pose in the frame whose pose is reported."""
        self.odom_from_camera = Pose()
        self._odom: CameraOdomFrame | None = None
        self._scaled_odom: CameraOdomFrame | None = None
        self._wheels_refuted = False
        self._setup: tuple[object, ...] = ()

    def select(
        self,
        inputs: SyncedInputs,
        mount: CameraMount,
        mode: str,
        has_wheels: bool,
        parameters: OdometryParameters,
    ) -> OdometryRun:
        run = self.run if self._setup[:1] == (mount.rig,) else None
        scale = self._scale(run, mode, has_wheels)
        odom = self._frames(inputs, mount, scale, parameters)
        setup = mount.rig, scale, odom
        if not self.run or setup != self._setup:
            self._number = max(self._number + 1, inputs.trigger.stamp)
            if run and (run.scale, scale) in _KEEPS_MAP:
                child_from_view = self.child_from_camera @ mount.rig.camera_from_view
                run.rescale(self._number, scale, odom, child_from_view.matrix)
            else:
                run = OdometryRun(self._number, scale, odom, mount.rig, self._background, self._imu)
            self.run, self._setup = run, setup
        return self.run

    def record(self, odometry: Odometry, inputs: SyncedInputs, body: Body) -> Edge | None:
        """Takes a new pose, and checkpoints it. Gives the edge for TF, if this node owns that."""
        assert self.run
        self.odom_from_camera = odometry.pose @ self.child_from_camera
        edge = self._edge.of(inputs, body, self.run.scale, self.odom_from_camera)
        last = Edge(odometry.frame, odometry.child, odometry.pose, inputs.trigger.stamp)
        self._checkpoint.leave_pose(last, on_tf=edge is not None)
        return edge

    def _scale(self, run: OdometryRun | None, mode: str, has_wheels: bool) -> str:
        own = LIDAR if run and run.ranged else IMU if run and run.accelerated else NO_SCALE
        # For good, since a filter does go along once it is fed.
        self._wheels_refuted |= bool(run and run.refutes_wheels and own != NO_SCALE)
        wheeled = has_wheels and not self._wheels_refuted
        mono = WHEELS if wheeled else own
        return {RGBD: "depth", STEREO: "stereo"}.get(mode, mono)

    def _frames(
        self, inputs: SyncedInputs, mount: CameraMount, scale: str, parameters: OdometryParameters
    ) -> CameraOdomFrame:
        camera, frame, root = inputs.trigger.frame, parameters.odom_frame, mount.body.root
        child = parameters.base_frame or root
        self.child_from_camera = inputs.transforms[child, camera]
        if scale == NO_SCALE:
            # A mount in metres cannot be applied to a path in other units.
            child, self.child_from_camera = camera, Pose()
            frame += UNSCALED * (parameters.publish_tf != "unscaled")
        frames = frame, child or "camera"
        self.restarted = not self._odom or self._odom.frames != frames
        if not self._odom or self.restarted:
            self._odom = self._odom_frame(frames, scale, self.child_from_camera)
            self._restore(self._odom, inputs.trigger.stamp)
        if scale in _PASSING:
            self._scaled_odom = self._odom
        if not self._odom.started:
            start = _LEVEL if root == camera else inputs.transforms[root, camera]
            start = Pose(rotation=start.rotation) if scale == NO_SCALE else mount.wheels or start
            self._odom.odom_from_base = (start @ self.child_from_camera.inverse()).matrix
            self._odom.levelling.settled = mount.wheels is not None
        return self._odom

    def _restore(self, odom: CameraOdomFrame, stamp: int) -> None:
        on_tf = self._checkpoint.inherited.get("on_tf")
        if last := self._checkpoint.take_pose(*odom.frames, stamp):
            odom.carry_on(last)
            if on_tf:
                self._edge.claim()

    def _odom_frame(
        self, frames: tuple[str, str], scale: str, child_from_camera: Pose
    ) -> CameraOdomFrame:
        """A LiDAR's or an IMU's scale comes and goes, and `odom` must not jump when it does."""
        odom, last = CameraOdomFrame(*frames), self._odom
        if (
            last
            and last.frames[0] == frames[0]
            and (scale in _PASSING or last is self._scaled_odom)
        ):
            odom.odom_from_base = (self.odom_from_camera @ child_from_camera.inverse()).matrix
            odom.started = odom.levelling.settled = last.started
        elif scale in _PASSING and self._scaled_odom and self._scaled_odom.frames == frames:
            return self._scaled_odom
        return odom
