"""The `visual_odometry` capability."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.body import UNSCALED, Body, find_body
from tracking_nodes.core.geometry.lens import is_rectified
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Input, Role, SyncedInputs
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image, Imu, Odometry, Payload
from tracking_nodes.core.vision.rectification import Rig
from tracking_nodes.core.visual_odometry.camera_inputs import MONO, RGBD, STEREO, CameraInputs
from tracking_nodes.core.visual_odometry.front_end import FailureReason
from tracking_nodes.core.visual_odometry.gyro import Gyro
from tracking_nodes.core.visual_odometry.keyframe import encode
from tracking_nodes.core.visual_odometry.lidar_watch import LidarWatch
from tracking_nodes.core.visual_odometry.odom_edge import OdomEdge
from tracking_nodes.core.visual_odometry.odom_frame import OdomFrame
from tracking_nodes.core.visual_odometry.parameters import OdometryParameters
from tracking_nodes.core.visual_odometry.run import LIDAR, NO_SCALE, WHEELS, OdometryRun
from tracking_nodes.core.visual_odometry.setup_warnings import warnings
from tracking_nodes.core.visual_odometry.warm_up import warm_up_odometry

_LEVEL = Pose.from_rpy((0, 0, 0), (-math.pi / 2, 0, -math.pi / 2))


class OdometryState(Enum):
    STARTING = "starting"
    TRACKING = "tracking"
    LOST = "lost"


@dataclass(frozen=True, eq=False)
class OdometryEstimate:
    stamp: int
    state: OdometryState
    scale: str
    """Where the scale comes from: depth, stereo, wheels, lidar or none."""
    grey: Array
    """The picture as the ideal camera sees it."""
    pixels: Array
    """The landmarks in it."""
    keyframes: tuple[Payload, ...] = ()
    """Publish these before `odometry`."""
    odometry: Odometry | None = None
    edge: Edge | None = None


class VisualOdometry(Capability[OdometryEstimate]):
    NAME = "visual_odometry"
    PARAMETERS = OdometryParameters
    INPUTS = (
        Input("image", "image", Image, Role.TRIGGER),
        Input("camera_info", "camera_info", CameraInfo, Role.LATEST, beside="image"),
        Input("depth", "depth", Depth, Role.MATCHED, required=False),
        Input("right", "right/image", Image, Role.MATCHED, required=False, right_of="image"),
        Input(
            "right_info",
            "right/camera_info",
            CameraInfo,
            Role.LATEST,
            required=False,
            beside="right",
        ),
        Input("lidar_depth", "fusion/depth", Depth, Role.EVENTS, required=False),
        Input("imu", "imu/data_raw", Imu, Role.EVENTS, required=False),
    )
    USES_TF = True
    parameters: OdometryParameters
    background: Background

    def __init__(self, parameters: OdometryParameters) -> None:
        super().__init__(parameters)
        self.background = Background()
        self._camera = CameraInputs()
        self._edge = OdomEdge(parameters)
        self._number = 0
        self.filter = ""
        """A node that makes TF's odometry from this one's alone. Only a live node can tell."""
        self.reset()

    def reset(self) -> None:
        self.background.cancel()
        self.state = OdometryState.STARTING
        self.landmarks = 0
        self._run: OdometryRun | None = None
        self._odom: OdomFrame | None = None
        self._lidar_odom: OdomFrame | None = None
        self._odom_from_camera = Pose()
        self._wheels_refuted = False
        self._setup: tuple[object, ...] = ()
        self._lidar = LidarWatch()
        self._gyro = Gyro()
        self._failure: FailureReason | None = None
        self._warnings: list[Diagnostic] = []
        self._edge.reset()

    @property
    def mode(self) -> str:
        if self.parameters.mode != "auto":
            return self.parameters.mode
        return RGBD if "depth" in self.topics else STEREO if "right" in self.topics else MONO

    def ignores(self, name: str) -> bool:
        if name == "lidar_depth" and self._run and self._run.scale == WHEELS:
            return not self._run.refutes_wheels
        needs = {"depth": RGBD, "right": STEREO, "right_info": STEREO, "lidar_depth": MONO}
        return self.mode != needs.get(name, self.mode)

    def awaits(self, trigger: Any) -> str:
        """After a restart, the first images may overtake the mounts."""
        _, child = self.checkpoint.inherited.get("frames", ("", trigger.frame))
        known = self._run or child in self.tree.ancestry(trigger.frame)
        return "" if known else f"TF has no mount for {trigger.frame} yet"

    def transforms_needed(self, trigger: Any, readings: Mapping[str, Any]) -> list[tuple[str, str]]:
        root = self._body(trigger).root
        return [(frame, trigger.frame) for frame in {root, self.parameters.base_frame or root}]

    def transforms_wanted(self, trigger: Any, readings: Mapping[str, Any]) -> list[tuple[str, str]]:
        body = self._body(trigger)
        useful = self.mode == MONO or self.state is not OdometryState.TRACKING
        return [(body.owner, trigger.frame)] if body.moving and useful else []

    def process(self, inputs: SyncedInputs) -> OdometryEstimate:
        image: Image = inputs.trigger
        self._gyro.add(inputs.readings.get("imu", ()))
        if self.state is OdometryState.TRACKING:
            # It stays so if this frame is refused.
            self.state = OdometryState.LOST
        frame = self._camera.frame(self.mode, image, inputs.readings, self._rectified(), self.tree)
        rig, body = self._camera.rig, self._body(image)
        assert rig is not None
        camera_from_view = rig.camera_from_view.matrix
        wheels = inputs.transforms.get((body.owner, image.frame)) if body.moving else None
        depths = self._lidar.admit(inputs.readings.get("lidar_depth", ()), image)
        run, child_from_camera = self._prepare(inputs, body, rig, wheels)
        posed = run.step(
            frame,
            child_from_camera.matrix @ camera_from_view,
            wheels.matrix @ camera_from_view if wheels else None,
            self._bridge(run, body, image, wheels, camera_from_view),
            self._gyro.predict(self.tree, image, rig.camera_from_view, run.seen),
            inputs.real_time,
        )
        self._lidar.record(run.measure(depths))
        self._warnings = warnings(inputs, body, rig, run.scale, wheels is not None)
        if not self.ignores("lidar_depth"):
            self._warnings += self._lidar.diagnostics(run.ranged)
        if isinstance(posed, FailureReason):
            self._failure, self.landmarks = posed, 0
            return OdometryEstimate(
                image.stamp, self.state, run.scale, frame.grey, np.zeros((0, 2))
            )
        self.state, self._failure, self.landmarks = OdometryState.TRACKING, None, len(posed.pixels)
        self._gyro.judge(posed.step)
        payloads = tuple(
            Payload(one.keyframe_pose.stamp, posed.odometry.child, encode(one))
            for one in posed.keyframes
        )
        self._odom_from_camera = posed.odometry.pose @ child_from_camera
        odometry = posed.odometry
        edge = self._edge.of(inputs, body, run.scale, self._odom_from_camera)
        last = Edge(odometry.frame, odometry.child, odometry.pose, image.stamp)
        self.checkpoint.leave_pose(last, on_tf=edge is not None)
        return OdometryEstimate(
            image.stamp, self.state, run.scale, frame.grey, posed.pixels, payloads, odometry, edge
        )

    def figures(self) -> dict[str, object]:
        return {
            "state": self.state.value,
            "mode": self.mode,
            "scale": self._run.scale if self._run else "",
            "gyro": self._gyro.state,
            "landmarks": self.landmarks,
            "keyframes": self._run.front_end.keyframes if self._run else 0,
        }

    def diagnostics(self) -> list[Diagnostic]:
        if not self._run:
            return []
        if self.state is OdometryState.TRACKING:
            text = f"tracking ({self.mode}, scale from {self._run.scale})"
            found = [Diagnostic(Level.OK, "state", text.replace("from none", "unknown"))]
        else:
            cause = self._failure.value if self._failure else "the last image was refused"
            level = Level.ERROR if self.state is OdometryState.LOST else Level.WARN
            found = [Diagnostic(level, "state", f"{self.state.value}: {cause}")]
        if self._edge.obstacle:
            found.append(Diagnostic(Level.OK, "tf", f"TF is off: {self._edge.obstacle}"))
        if self.filter and self._run.scale == NO_SCALE:
            text = f"{self.filter} fuses vo/odom alone, so its TF is not wheels and gives no scale"
            found.append(Diagnostic(Level.WARN, "filter", text))
        if self._camera.dots.seen:
            text = (
                "a projector's dots are filtered out, at a loss of detail; switch the emitter off"
            )
            found.append(Diagnostic(Level.WARN, "dots", text))
        return found + self._warnings + self._gyro.diagnostics()

    @classmethod
    def warm_up(cls) -> None:
        warm_up_odometry()

    def _body(self, image: Image) -> Body:
        return find_body(self.tree, image.frame, self.parameters.odom_frame)

    def _rectified(self) -> bool:
        return is_rectified(self.parameters.images, self.topics.get("image", ""))

    def _prepare(
        self, inputs: SyncedInputs, body: Body, rig: Rig, wheels: Pose | None
    ) -> tuple[OdometryRun, Pose]:
        """The run for this camera, mount and scale, and the camera's pose in the reported frame."""
        camera, frame = inputs.trigger.frame, self.parameters.odom_frame
        run = self._run if self._setup[:1] == (rig,) else None
        # For good, since a filter does go along once it is fed.
        self._wheels_refuted |= bool(run and run.refutes_wheels and run.ranged)
        wheeled = body.moving and not (self.filter or self._wheels_refuted)
        mono = WHEELS if wheeled else LIDAR if run and run.ranged else NO_SCALE
        scale = {RGBD: "depth", STEREO: "stereo"}.get(self.mode, mono)
        child = self.parameters.base_frame or body.root
        child_from_camera = inputs.transforms[child, camera]
        if scale == NO_SCALE:
            # A mount in metres cannot be applied to a path in other units.
            child, child_from_camera = camera, Pose()
            frame += UNSCALED * (self.parameters.publish_tf != "unscaled")
        frames = frame, child or "camera"
        if not self._odom or self._odom.frames != frames:
            self._odom = self._odom_frame(frames, scale, child_from_camera)
            self.state = OdometryState.STARTING
            self._carry_on(self._odom, inputs.trigger.stamp)
        if scale == LIDAR:
            self._lidar_odom = self._odom
        if not self._odom.started:
            start = _LEVEL if body.root == camera else inputs.transforms[body.root, camera]
            start = Pose(rotation=start.rotation) if scale == NO_SCALE else wheels or start
            self._odom.odom_from_base = (start @ child_from_camera.inverse()).matrix
        setup = rig, scale, self._odom
        if not self._run or setup != self._setup:
            self._number = max(self._number + 1, inputs.trigger.stamp)
            if run and (run.scale, scale) in (
                (LIDAR, NO_SCALE),
                (NO_SCALE, LIDAR),
                (WHEELS, LIDAR),
            ):
                mount = child_from_camera @ rig.camera_from_view
                run.rescale(self._number, scale, self._odom, mount.matrix)
            else:
                run = OdometryRun(self._number, scale, self._odom, rig, self.background)
            self._run, self._setup = run, setup
        return self._run, child_from_camera

    def _carry_on(self, odom: OdomFrame, stamp: int) -> None:
        on_tf = self.checkpoint.inherited.get("on_tf")
        if last := self.checkpoint.take_pose(*odom.frames, stamp):
            odom.carry_on(last)
            if on_tf:
                self._edge.claim()

    def _odom_frame(
        self, frames: tuple[str, str], scale: str, child_from_camera: Pose
    ) -> OdomFrame:
        """The LiDAR's scale comes and goes, and `odom` must not jump when it does."""
        odom, last = OdomFrame(*frames), self._odom
        if last and last.frames[0] == frames[0] and (scale == LIDAR or last is self._lidar_odom):
            odom.odom_from_base = (self._odom_from_camera @ child_from_camera.inverse()).matrix
            odom.started = last.started
        elif scale == LIDAR and self._lidar_odom and self._lidar_odom.frames == frames:
            return self._lidar_odom
        return odom

    def _bridge(
        self,
        run: OdometryRun,
        body: Body,
        image: Image,
        wheels: Pose | None,
        camera_from_view: Array,
    ) -> Array | None:
        """What the wheels say of the camera's motion while it has been lost."""
        if wheels is None or run.seen is None or self._failure is None:
            return None
        try:
            then = self.tree.lookup(body.owner, image.frame, run.seen)
        except TransformError:
            return None
        return camera_from_view.T @ (then.inverse() @ wheels).matrix @ camera_from_view
