"""The `visual_odometry` capability."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tracking_nodes.core.diagnostics import Diagnostic
from tracking_nodes.core.estimation import preintegration
from tracking_nodes.core.estimation.odometer import Odometer
from tracking_nodes.core.geometry.body import Body, find_body
from tracking_nodes.core.geometry.lens import is_rectified
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import (
    Image,
    Imu,
    Payload,
    Reading,
)
from tracking_nodes.core.verdicts import Verdict, withholds
from tracking_nodes.core.visual_odometry import topics
from tracking_nodes.core.visual_odometry.camera_check import CameraCheck
from tracking_nodes.core.visual_odometry.camera_inputs import MONO, RGBD, STEREO, CameraInputs
from tracking_nodes.core.visual_odometry.camera_mount import CameraMount
from tracking_nodes.core.visual_odometry.frame import Frame
from tracking_nodes.core.visual_odometry.front_end import FailureReason
from tracking_nodes.core.visual_odometry.gyro import Gyro
from tracking_nodes.core.visual_odometry.imu_buffer import CameraImuBuffer
from tracking_nodes.core.visual_odometry.imu_status import ImuStatus
from tracking_nodes.core.visual_odometry.keyframe import encode
from tracking_nodes.core.visual_odometry.lidar_watch import LidarWatch
from tracking_nodes.core.visual_odometry.odom_edge import CameraOdomEdge
from tracking_nodes.core.visual_odometry.parameters import OdometryParameters
from tracking_nodes.core.visual_odometry.result import OdometryEstimate, OdometryState
from tracking_nodes.core.visual_odometry.run import IMU, LIDAR, WHEELS, OdometryRun, Posed
from tracking_nodes.core.visual_odometry.run_selector import RunSelector
from tracking_nodes.core.visual_odometry.setup_warnings import setup_warnings
from tracking_nodes.core.visual_odometry.status import OdometryStatus
from tracking_nodes.core.visual_odometry.warm_up import warm_up_odometry

_NO_PIXELS = np.zeros((0, 2))


class VisualOdometry(Capability[OdometryEstimate]):
    NAME = "visual_odometry"
    PARAMETERS = OdometryParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    USES_TF = True
    parameters: OdometryParameters
    background: Background

    def __init__(self, parameters: OdometryParameters) -> None:
        super().__init__(parameters)
        self.background = Background()
        self._camera = CameraInputs()
        self._edge = CameraOdomEdge(parameters)
        self._imu = CameraImuBuffer()
        self._runs = RunSelector(self.checkpoint, self._edge, self.background, self._imu)
        self.filter = ""
        """A node that makes TF's odometry from this one's alone. Only a live node can tell."""
        self.reset()

    def reset(self) -> None:
        self.background.cancel()
        self.status = OdometryStatus()
        self._lidar = LidarWatch()
        self._gyro = Gyro()
        self._imu.reset()
        self._sent = -1
        self._check = CameraCheck(self.tree, self.mode, self.values, self.thorough)
        self._warnings: list[Diagnostic] = []
        self._runs.reset()
        self._edge.reset()

    @property
    def mode(self) -> str:
        if self.parameters.mode != "auto":
            return self.parameters.mode
        return RGBD if "depth" in self.topics else STEREO if "right" in self.topics else MONO

    def ignores(self, name: str) -> bool:
        if name == "lidar_depth" and (run := self._runs.run) and run.scale == WHEELS:
            return not run.refutes_wheels
        if name == "lidar_depth":
            return self.mode == RGBD
        needs = {"depth": RGBD, "right": STEREO, "right_info": STEREO}
        return self.mode != needs.get(name, self.mode)

    def awaits(self, trigger: Reading) -> str:
        """After a restart, the first images may overtake the mounts."""
        _, child = self.checkpoint.inherited.get("frames", ("", trigger.frame))
        known = self._runs.run or child in self.tree.ancestry(trigger.frame)
        return "" if known else f"TF has no mount for {trigger.frame} yet"

    def transforms_needed(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        root, camera = self._body(inputs).root, inputs.trigger.frame
        return [(frame, camera) for frame in {root, self.parameters.base_frame or root}]

    def transforms_wanted(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        body = self._body(inputs)
        useful = self.mode == MONO or self.status.state is not OdometryState.TRACKING
        return [(body.owner, inputs.trigger.frame)] if body.moving and useful else []

    def steps_on(self, name: str) -> bool:
        return name == topics.IMU.name and self.parameters.imu_rate

    def process(self, inputs: SyncedInputs) -> OdometryEstimate:
        estimate = self._follow_imu(inputs) if self.steps_on(inputs.cause) else self._see(inputs)
        if self.parameters.imu_rate and estimate.odometry:
            if estimate.stamp <= self._sent:
                return replace(estimate, overtaken=True)
            self._sent = estimate.stamp
        return estimate

    def _follow_imu(self, inputs: SyncedInputs) -> OdometryEstimate:
        taken = self._add_samples(inputs.events(topics.IMU))
        stamp = (taken[-1] if taken else inputs.trigger).stamp
        run, state = self._runs.run, self.status.state
        posed = run and state in (OdometryState.TRACKING, OdometryState.INERTIAL)
        odometry = run.onward(stamp) if run and posed else None
        scale = run.scale if run else ""
        return OdometryEstimate(stamp, state, scale, _NO_PIXELS, _NO_PIXELS, odometry=odometry)

    def _see(self, inputs: SyncedInputs) -> OdometryEstimate:
        image = inputs[topics.IMAGE]
        if self._check.mode != self.mode:
            self._check = CameraCheck(self.tree, self.mode, self.values, self.thorough)
        self._add_samples(inputs.events(topics.IMU))
        self.status.begin()
        frame, mount = self._rectify(inputs)
        if self._is_frozen(image, mount):
            return self._withheld(frame)
        lidar_depths = self._lidar.admit(inputs.events(topics.LIDAR_DEPTH), image)
        run = self._select_run(inputs, mount)
        posed = self._track(run, frame, mount, inputs)
        self._lidar.record(run.measure(lidar_depths))
        if "lidar_depth" in self.topics and isinstance(posed, Posed):
            self._camera.compare_with_lidar(frame, posed.pixels, lidar_depths)
        self._record(posed, run, mount, inputs)

        # With these scales, TF has no wheels: a filter's edge at most, which follows this node.
        odom_frame = "" if self.filter or run.scale in (LIDAR, IMU) else self.parameters.odom_frame
        self._check.record(inputs, mount, run.seen_step, odom_frame)
        contradicted = self._check.odometry.withholds or withholds(self._camera.verdicts())
        if contradicted and isinstance(posed, Posed):
            return self._withheld(frame)
        estimate = OdometryEstimate(
            image.stamp, self.status.state, run.scale, frame.grey, _NO_PIXELS
        )
        if isinstance(posed, FailureReason):
            return estimate
        self._gyro.judge(posed.step)
        return replace(
            estimate,
            pixels=posed.pixels,
            keyframes=tuple(
                Payload(one.keyframe_pose.stamp, posed.odometry.child, encode(one))
                for one in posed.keyframes
            ),
            odometry=posed.odometry,
            edge=self._runs.record(posed.odometry, inputs, mount.body),
        )

    def finish(self) -> None:
        self._check.conclude()

    def own_motion(self) -> Odometer:
        return self._check.path

    def verdicts(self) -> list[Verdict]:
        return self._camera.verdicts() + self._check.verdicts()

    def figures(self) -> dict[str, object]:
        run = self._runs.run
        return {
            "state": self.status.state.value,
            "mode": self.mode,
            "scale": run.scale if run else "",
            "gyro": self._gyro.state,
            **self._imu_status().figures(),
            "landmarks": self.status.landmarks,
            "keyframes": run.front_end.keyframes if run else 0,
        }

    def diagnostics(self) -> list[Diagnostic]:
        if not (run := self._runs.run):
            return []
        own = self.status.diagnostics(
            self.mode, run.scale, self._edge.obstacle, self.filter, self._camera.dots.seen
        )
        return own + self._warnings + self._gyro.diagnostics() + self._imu_status().diagnostics()

    @classmethod
    def warm_up(cls) -> None:
        warm_up_odometry()
        preintegration.warm_up()

    def _body(self, inputs: SyncedInputs) -> Body:
        return find_body(self.tree, inputs.trigger.frame, self.parameters.odom_frame)

    def _add_samples(self, samples: Sequence[Imu]) -> list[Imu]:
        if (scale := self.parameters.gyro_scale) != 1:
            samples = [replace(one, rate=scale * one.rate) for one in samples]
        self._imu.add(taken := self._gyro.add(samples))
        self._check.imu.add_samples(samples)
        return taken

    def _imu_status(self) -> ImuStatus:
        return ImuStatus(self._imu, self._runs.run)

    def _last_pose(self) -> Pose | None:
        started = self.status.state is not OdometryState.STARTING
        return self._runs.odom_from_camera if started else None

    def _is_frozen(self, image: Image, mount: CameraMount) -> bool:
        """While tracking is lost, that is the cause to name."""
        frozen = self._check.odometry.is_frozen(image, image.pixels, mount.body)
        return frozen and self.status.landmarks > 0

    def _withheld(self, frame: Frame) -> OdometryEstimate:
        assert self._runs.run
        state = self.status.state = OdometryState.WITHHELD
        return OdometryEstimate(frame.stamp, state, self._runs.run.scale, frame.grey, _NO_PIXELS)

    def _rectify(self, inputs: SyncedInputs) -> tuple[Frame, CameraMount]:
        rectified = is_rectified(self.parameters.images, self.topics.get("image", ""))
        frame = self._camera.frame(self.mode, inputs, rectified, self.tree, self._last_pose)
        assert self._camera.rig
        return frame, CameraMount.at(inputs, self._body(inputs), self._camera.rig)

    def _select_run(self, inputs: SyncedInputs, mount: CameraMount) -> OdometryRun:
        has_wheels = mount.body.moving and not self.filter
        run = self._runs.select(inputs, mount, self.mode, has_wheels, self.parameters)
        if self._runs.restarted:
            self.status.state = OdometryState.STARTING
        return run

    def _track(
        self, run: OdometryRun, frame: Frame, mount: CameraMount, inputs: SyncedInputs
    ) -> Posed | FailureReason:
        image, lost_since = inputs[topics.IMAGE], run.seen if self.status.failure else None
        turn = self._gyro.predict(
            self.tree, image, mount.rig.camera_from_view, run.seen, run.inertial.time_offset
        )
        self._imu.view_from_imu = self._gyro.view_from_imu
        return run.step(
            frame,
            mount.of_view(self._runs.child_from_camera),
            mount.of_view(mount.wheels) if mount.wheels else None,
            None if lost_since is None else mount.wheel_motion(self.tree, image.frame, lost_since),
            turn,
            inputs.real_time,
        )

    def _record(
        self,
        posed: Posed | FailureReason,
        run: OdometryRun,
        mount: CameraMount,
        inputs: SyncedInputs,
    ) -> None:
        self.status.record(posed)
        self._warnings = setup_warnings(inputs, self.tree, mount.body, run.scale)
        if self.mode == MONO and not self.ignores("lidar_depth"):
            self._warnings += self._lidar.diagnostics(run.ranged)
