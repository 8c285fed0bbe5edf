"""Runs a capability one call at a time. The caller, not a matcher, says what belongs together."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from numpy.typing import ArrayLike

from tracking_nodes import registry
from tracking_nodes.api.arrays import pose_of, reading_of
from tracking_nodes.api.sensors import BASE, CAMERA, IMU, LIDAR, Camera, Scanner
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.parameters import suggest
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.inputs import Input, Role, SyncedInputs
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import (
    CameraInfo,
    Cloud,
    Imu,
    Point,
    Reading,
    Scan,
    Transforms,
)
from tracking_nodes.core.threads import one_thread
from tracking_nodes.storage.calibration_file import feed_calibrations
from tracking_nodes.storage.files import load_files

_FRAMES = {Scan: LIDAR, Cloud: LIDAR, Point: LIDAR, Imu: IMU}
"""By the kind of a plain array. Any other is in the camera's frame."""

Self = TypeVar("Self", bound="Stepper")


class Stepper:
    """Keywords are the node's parameters. Inputs are plain arrays, or readings from a source."""

    NODE: ClassVar[str]
    RATE: ClassVar[int] = 30
    """Hz that data without stamps is taken to come at, as pictures in a folder are."""

    def __init__(self, **parameters: Any) -> None:
        kind = registry.capability(self.NODE)
        self._pipeline = Pipeline(kind, parameters)
        self._capability: Any = self._pipeline.capability
        self._specs = {one.name: one for one in kind.INPUTS}
        self._scanner: Scanner | None = None
        self._last: dict[str, int] = {}
        self._unstamped = 0
        feed_calibrations(self._pipeline)
        load_files(self._capability)

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def warnings(self) -> list[str]:
        """What the node's diagnostics would warn of now."""
        return [one.text for one in self._pipeline.diagnostics() if one.level]

    @property
    def figures(self) -> dict[str, object]:
        """The values of the node's diagnostics."""
        return self._capability.figures()

    def set_transform(
        self, parent: str, child: str, pose: ArrayLike, stamp: float | None = None
    ) -> None:
        """An edge of TF, as the 4x4 pose of `child`. Without a stamp in seconds it is static."""
        edge = Edge(parent, child, pose_of(pose), nanoseconds(stamp or 0), static=stamp is None)
        self._capability.tree.add(edge.checked())

    def add_transforms(self, reading: Transforms) -> None:
        """A source's reading of /tf or /tf_static."""
        for edge in reading.edges:
            self._capability.tree.add(edge.checked())

    def reset(self) -> None:
        self._pipeline.reset()
        self._last, self._unstamped = {}, 0

    def close(self) -> None:
        self._pipeline.close()

    def _describe(
        self,
        camera: Camera | CameraInfo | None = None,
        scanner: Scanner | None = None,
        mounts: Mapping[str, ArrayLike | None] | None = None,
    ) -> None:
        """`mounts` are the sensors' poses in `base_link`, by their frames."""
        self._scanner = scanner
        if camera:
            self._calibrate("camera_info", camera.info() if isinstance(camera, Camera) else camera)
        for frame, pose in (mounts or {}).items():
            if pose is not None:
                self.set_transform(BASE, frame, pose)

    def _describe_right(
        self,
        camera: Camera | CameraInfo | None,
        baseline: float | None,
        right_camera: CameraInfo | None,
    ) -> None:
        if baseline is not None:
            if not isinstance(camera, Camera) or right_camera:
                raise ParameterError("baseline goes with a Camera, in place of right_camera")
            right_camera = camera.info(baseline)
        if right_camera:
            self._calibrate("right_info", right_camera)

    def _calibrate(self, name: str, info: CameraInfo) -> None:
        self._pipeline.connect(name, self._specs[name].topic)
        self._pipeline.add(name, info)

    def _step(self, stamp: float | None, **given: Any) -> Step[Any]:
        """An input that is None is absent. Any other is used, or refused by an error."""
        given = {name: value for name, value in given.items() if value is not None}
        cause = self._trigger_of(given)
        self._connect(given)
        inputs = self._inputs(cause, self._stamp(given[cause], stamp), given)
        if inputs.trigger.stamp < self._last.get(cause, inputs.trigger.stamp):
            raise DataError(f"the stamp of {cause} has gone back; call reset() to start again")
        inputs = replace(
            inputs, transforms=self._pipeline.matcher.transforms(inputs, patient=False)
        )
        self._pipeline.require_calibrations(inputs)
        with one_thread():
            result = self._capability.process(inputs)
        self._last[cause] = inputs.trigger.stamp
        self._unstamped += 1
        if len(given) > 1 or not self._specs[cause].required:
            self._refuse_unused(given)
        return Step(self._capability, inputs, result)

    def _trigger_of(self, given: Mapping[str, Any]) -> str:
        for name in given.keys() - self._specs.keys():
            raise ParameterError(f"{self.NODE} has no input {name}; {suggest(name, self._specs)}")
        triggers = [name for name, one in self._specs.items() if one.role is Role.TRIGGER]
        if len(passed := [name for name in triggers if name in given]) != 1:
            raise DataError(f"each call needs one {' or one '.join(triggers)}")
        return passed[0]

    def _connect(self, given: Mapping[str, Any]) -> None:
        before = dict(self._capability.topics)
        for name in given.keys() - before.keys():
            self._pipeline.connect(name, self._specs[name].topic)
        if unused := [name for name in given if self._capability.ignores(name)]:
            self._capability.topics = before
            raise DataError(
                f"{self.NODE} has no use for {unused[0]} with these parameters and inputs"
            )

    def _stamp(self, trigger: Any, seconds: float | None) -> int:
        if isinstance(trigger, Reading):
            if seconds is not None:
                raise DataError("a reading has its own stamp; leave stamp out")
            return trigger.stamp
        if seconds is None:
            return self._unstamped * SECOND // self.RATE
        if not abs(seconds) < 2**32:
            raise DataError(f"stamp must be in seconds, not {seconds}")
        return nanoseconds(seconds)

    def _inputs(self, cause: str, stamp: int, given: Mapping[str, Any]) -> SyncedInputs:
        readings: dict[str, Any] = {}
        camera = getattr(given.get("image"), "frame", CAMERA)
        for name, spec in self._specs.items():
            if name in given:
                several = spec.role is Role.EVENTS and isinstance(given[name], Events)
                values = given[name] if several else [given[name]]
                made = tuple(self._reading(spec, one, stamp, camera) for one in values)
                readings[name] = made if spec.role is Role.EVENTS else made[0]
            elif latest := self._pipeline.matcher.channels[name].queue:
                readings[name] = latest[-1]
            elif spec.required and spec.role in (Role.MATCHED, Role.LATEST):
                raise DataError(f"{self.NODE} needs {'a camera' if spec.has_file else name}")
        return SyncedInputs(readings.pop(cause), readings, cause=cause)

    def _reading(self, spec: Input[Any], value: Any, stamp: int, camera: str) -> Reading:
        frame = _FRAMES.get(spec.kind, camera) + "2" * spec.second
        if spec.right_of:
            frame = f"right_{frame}"
        elif spec.name == "initial_pose":
            frame = ""
        try:
            reading = reading_of(value, spec.kind, stamp, frame, self._scanner)
        except DataError as error:
            raise DataError(f"{spec.name}: {error}") from None
        return self._pipeline.adjusted(spec.name, reading)

    def _refuse_unused(self, given: Mapping[str, Any]) -> None:
        subjects = {*given, *(self._specs[name].topic for name in given)}
        subjects |= {"camera"} if subjects & {"image", "detections", "target"} else set()
        for one in self._capability.diagnostics():
            if one.unused and one.subject in subjects:
                raise DataError(one.text)


class Events(tuple[Any, ...]):
    """Several readings of one input, for one step."""


class PlainStepper(Stepper):
    """For a capability without a class of its own here. It gives that capability's own result."""

    def update(self, *first: Any, stamp: float | None = None, **inputs: Any) -> Any:
        """Positional arguments are its inputs in the order of their declaration."""
        return self._step(stamp, **dict(zip(self._specs, first, strict=False)), **inputs).result


def seconds_of(step: Step[Any]) -> float:
    return step.inputs.trigger.stamp / SECOND
