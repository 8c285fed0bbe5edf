"""Odometry and mapping. Poses are 4x4 matrices, in metres where the scale is known."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from tracking_nodes.api.arrays import imu_samples
from tracking_nodes.api.images import Pixels
from tracking_nodes.api.sensors import CAMERA, IMU, LIDAR, Camera, Scanner
from tracking_nodes.api.stepper import Events, Stepper, seconds_of
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.readings import (
    CameraInfo,
    Depth,
    Grid,
    Imu,
    Odometry,
    Payload,
    PoseEstimate,
    Reading,
    Scan,
)
from tracking_nodes.core.stream.readings import Path as PathReading
from tracking_nodes.core.threads import one_thread
from tracking_nodes.storage.files import file_format


@dataclass(frozen=True, eq=False)
class Estimate:
    stamp: float
    state: str
    pose: Array | None = None
    """Of the robot, or of the sensor if it has no mount. None while it is not known."""
    covariance: Array | None = None
    """(6, 6): x, y, z, then rotation about those axes."""
    frame: str = ""


@dataclass(frozen=True, eq=False)
class OdometryUpdate(Estimate):
    """`LoopClosure.update` takes it whole."""

    INPUTS: ClassVar = "odometry", "keyframe"
    """Those of `loop_closure` that it feeds."""

    scale: str = ""
    """Where the scale comes from: depth, stereo, wheels, lidar, imu or none."""
    odometry: Odometry | None = None
    keyframes: tuple[Payload, ...] = ()


@dataclass(frozen=True, eq=False)
class LaserUpdate(Estimate):
    """Its state is `located`, `ambiguous` or `unlocated`."""

    hypotheses: tuple[Array, ...] = ()
    """Where in a loaded map the robot may be, while it is not located. The likeliest is first."""


class VisualOdometry(Stepper):
    NODE = "visual_odometry"

    def __init__(
        self,
        camera: Camera | CameraInfo | None = None,
        *,
        baseline: float | None = None,
        right_camera: CameraInfo | None = None,
        mount: ArrayLike | None = None,
        imu_mount: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        """A rectified stereo pair has a `baseline` in metres. Mounts are poses in `base_link`."""
        super().__init__(**parameters)
        self._describe(camera, mounts={CAMERA: mount, IMU: imu_mount})
        self._describe_right(camera, baseline, right_camera)

    def update(
        self,
        image: Pixels,
        *,
        depth: ArrayLike | Depth | None = None,
        right: Pixels | None = None,
        lidar_depth: ArrayLike | Depth | None = None,
        imu: Sequence[Imu] | ArrayLike = (),
        stamp: float | None = None,
    ) -> OdometryUpdate:
        """Depth is in metres. `imu` holds the samples since the last image: a source's
        readings, or rows of seconds, three rates in rad/s and three accelerations in m/s²."""
        samples, camera = imu_samples(imu, IMU), getattr(image, "frame", CAMERA)
        if samples and not self._capability.tree.joins(samples[0].frame, camera):
            raise DataError("imu needs its mount and the camera's; give both, or their transforms")
        if samples and stamp is None and not isinstance(image, Reading):
            raise DataError("with imu, the image needs its stamp, in seconds")
        others = {"depth": depth, "right": right, "lidar_depth": lidar_depth}
        return self._update(self._step(stamp, image=image, imu=Events(samples) or None, **others))

    def propagate(self, sample: Imu | ArrayLike) -> OdometryUpdate:
        """With `imu_rate`: the pose at one sample. Do not pass that sample to `update` as well."""
        if not self._capability.steps_on("imu"):
            raise ParameterError("propagate needs imu_rate=True")
        (imu,) = (self._pipeline.adjusted("imu", one) for one in imu_samples([sample], IMU))
        inputs = SyncedInputs(imu, {"imu": (imu,)}, cause="imu")
        with one_thread():
            return self._update(Step(self._capability, inputs, self._capability.process(inputs)))

    def _update(self, step: Step[Any]) -> OdometryUpdate:
        found, state = step.result.odometry, step.result.state.value
        if not found:
            return OdometryUpdate(seconds_of(step), state, scale=step.result.scale)
        posed = found.pose.matrix, found.pose_covariance, found.frame
        return OdometryUpdate(
            seconds_of(step), state, *posed, step.result.scale, found, step.result.keyframes
        )


class Mapper(Stepper):
    def finish(self) -> None:
        """Runs the last optimisation, as the end of a replay does."""
        with one_thread():
            self._pipeline.finish()

    def save(self, file: str | os.PathLike[str]) -> Path:
        """Writes the map as `~/save_map` does. `map_file=` loads one."""
        form = file_format(self._capability.MAP_FORMAT)
        assert form.write
        form.write(path := form.path(os.fspath(file)), self._capability.current_map())
        return path


class LoopClosure(Mapper):
    NODE = "loop_closure"

    def update(
        self, odometry: OdometryUpdate, *, initial_pose: ArrayLike | PoseEstimate | None = None
    ) -> Estimate:
        """The robot's pose in the map, by either kind of odometry. It has no covariance."""
        if odometry.odometry is None and initial_pose is None:
            return Estimate(odometry.stamp, odometry.state)
        poses, keyframes = odometry.INPUTS
        given = {poses: odometry.odometry, keyframes: Events(odometry.keyframes)}
        step = self._step(None, initial_pose=initial_pose, **given)
        if not (pose := step.result.map_from_base):
            return Estimate(odometry.stamp, "unlocated")
        return Estimate(
            odometry.stamp, "located", pose.matrix, frame=self._capability.parameters.map_frame
        )

    def path(self) -> PathReading:
        """The robot at each keyframe, as corrected so far. `DenseMap.update` takes it."""
        return self._capability.views()("slam/path")


class LaserSlam(Mapper):
    NODE = "laser_slam"

    def __init__(
        self, scanner: Scanner | None = None, *, mount: ArrayLike | None = None, **parameters: Any
    ) -> None:
        """For wheel odometry, give a `mount`, and call `set_transform` before each scan."""
        super().__init__(**parameters)
        self._describe(scanner=scanner, mounts={LIDAR: mount})

    def update(
        self,
        scan: ArrayLike | Scan,
        *,
        initial_pose: ArrayLike | PoseEstimate | None = None,
        stamp: float | None = None,
    ) -> LaserUpdate:
        """In a loaded map, the robot finds itself without an `initial_pose`."""
        step = self._step(stamp, scan=scan, initial_pose=initial_pose)
        if not (found := step.result.pose):
            state = "ambiguous" if step.result.ambiguous else "unlocated"
            places = tuple(pose.spatial.matrix for pose in step.result.hypotheses)
            return LaserUpdate(seconds_of(step), state, hypotheses=places)
        return LaserUpdate(
            seconds_of(step), "located", found.pose.matrix, found.covariance, found.frame
        )

    def grid(self) -> Grid:
        """The occupancy grid as it is now."""
        return self._capability.painter()()
