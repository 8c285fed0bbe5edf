"""The `fusion` capability."""

import dataclasses
import math
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level, unused_input
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.fusion import topics
from tracking_nodes.core.fusion.box_fit import fit_box
from tracking_nodes.core.fusion.box_merging import merge_boxes
from tracking_nodes.core.fusion.camera import CameraPlacement, camera_frame, viewed
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.fusion.faults import misaim, sweep_fault
from tracking_nodes.core.fusion.frustum_association import (
    CameraDetections,
    associate,
    frustums_of,
)
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.core.fusion.leg_tracker import LegTracker, Walker, cut_out
from tracking_nodes.core.fusion.legs import find_bodies
from tracking_nodes.core.fusion.obstacles import find_obstacles
from tracking_nodes.core.fusion.parameters import FusionParameters
from tracking_nodes.core.fusion.registration import Registration
from tracking_nodes.core.fusion.rig_checks import RigChecks
from tracking_nodes.core.fusion.segments import Segments
from tracking_nodes.core.fusion.target import TargetSelection
from tracking_nodes.core.fusion.tracks import ObjectTracks, image_boxes
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import is_rectified
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.lidar import projective_icp
from tracking_nodes.core.lidar.sweep import Sweep, read_sweep
from tracking_nodes.core.lidar.sweep_motion import SweepMotion, frames_of
from tracking_nodes.core.lidar.timing import duration
from tracking_nodes.core.lidar.timing_estimator import TimingEstimator
from tracking_nodes.core.parameters import Spec
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.box_pixels import in_image_pixels
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.output_frame import OutputFrame
from tracking_nodes.core.stream.readings import (
    CameraInfo,
    Cloud,
    Image,
    Point,
    Scan,
)
from tracking_nodes.core.verdicts import Verdict
from tracking_nodes.core.vision import two_view

_MATCH_TOLERANCE = 0.1
"""A LiDAR and a camera seldom fire together, and odometry bridges the difference."""
_LINGER = 3 * SECOND
"""How long diagnostics keep a warning, so that one bad sweep is not missed."""


class Fusion(Capability[Fused]):
    NAME = "fusion"
    PARAMETERS = FusionParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    USES_TF = True
    parameters: FusionParameters

    def __init__(self, parameters: FusionParameters) -> None:
        super().__init__(parameters)
        self._read = lru_cache(maxsize=2)(read_sweep)
        self._timings = TimingEstimator()
        self._output = OutputFrame(self.tree, self.checkpoint, parameters.fixed_frame)
        self._held_back: list[Fused] = []
        self.reset()

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        specs = super().specs()
        specs["match_tolerance"] = dataclasses.replace(
            specs["match_tolerance"], default=_MATCH_TOLERANCE
        )
        return specs

    @property
    def tracks(self) -> ObjectTracks:
        return self._tracks

    def reset(self) -> None:
        self._camera, self._tracks, self._target = (
            CameraPlacement(),
            ObjectTracks(),
            TargetSelection(),
        )
        self._legs = LegTracker()
        self._last: SweepMotion | None = None
        self._warnings: dict[str, tuple[int, Diagnostic]] = {}
        self._objects = 0
        self._checks = RigChecks(self.tree, self.values, self.thorough)
        self._output.restart()

    def expects_odometry(self, inputs: SyncedInputs) -> bool:
        trigger = inputs.trigger
        body, fixed = frames_of(self.tree, trigger.frame, self.parameters.fixed_frame)
        # Steps go on while there is no odometry at all: one camera's needs `fusion/depth` first.
        return bool(fixed) and self._output.expects_odometry(fixed, body, trigger.stamp)

    def transforms_wanted(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        lidar = inputs.trigger.frame
        body, fixed = frames_of(self.tree, lidar, self.parameters.fixed_frame)
        return [(fixed or body, frame) for frame in (lidar, camera_frame(inputs)) if frame]

    def last_moment(self, inputs: SyncedInputs) -> int:
        times = self._sweep(_lidar_reading(inputs)).times
        end = inputs.trigger.stamp + (
            0 if times is None else max(nanoseconds(float(times.max())), 0)
        )
        return max([end, *(reading.stamp for reading in viewed(inputs).values())])

    def process(self, inputs: SyncedInputs) -> Fused:
        reading, settings = _lidar_reading(inputs), self.parameters
        sweep = self._sweep(reading)
        motion = SweepMotion(self.tree, reading.frame, reading.stamp, settings.fixed_frame)
        self._observe_timing(reading, motion)
        output = self._place_output(reading, motion)
        self._checks.add_sweep(reading, sweep, motion, settings.fixed_frame)
        views = self._checked_views(inputs, motion)
        if self._checks.lidar_is_wrong:
            return self._withheld(motion)

        points, origin = motion.deskew(sweep), np.array(motion.fixed_from_lidar.translation)
        obstacles = find_obstacles(points, sweep.planar, settings)
        boxes = self._camera_detections(inputs, views.get("detections"), sweep.planar)
        if boxes:
            identified = self._tracks.identities.checked(boxes.frustums)
            boxes = merge_boxes(dataclasses.replace(boxes, frustums=identified), obstacles.segments)
        seconds = self._advance(motion)
        people = self._people(points, origin, seconds, motion) if sweep.planar else []
        segments, walkers = cut_out(obstacles.segments, people)
        segments, matches = associate(segments, boxes)
        segments = self._target.single_out(
            inputs.get(topics.TRACKED), views.get("target"), segments, sweep.planar, settings
        )
        self._tracks.update(segments, matches, boxes, origin, seconds, settings, walkers)
        self._tracks.confirm_motion(None if sweep.planar else points, origin, seconds)
        if not sweep.planar:
            self._tracks.find_people(boxes, origin, seconds, motion.has_odometry)
        self._target.follow(self._tracks, origin)
        missed = [self._click(point, motion) for point in inputs.events(topics.CLICK)]

        registration = None
        if view := views.get("image"):
            image, axes = inputs[topics.IMAGE], motion.fixed_from_lidar.rotation_matrix
            registration = Registration(
                reading, image, view, points, axes, obstacles.solid, sweep.planar
            )
        self._warning(
            reading.stamp,
            sweep=sweep_fault(reading, sweep, settings.max_range) or obstacles.warning,
            times=sweep.warning,
            odometry=self._odometry_warning(motion, placed=output is not None),
            click=missed[-1] if missed else "",
            aim=misaim(points, views.get("image")),
        )
        return self._result(motion, output, segments, registration)

    def flush(self) -> Fused | None:
        held = self._release()
        return dataclasses.replace(held[-1], earlier=tuple(held[:-1]), start=None) if held else None

    def finish(self) -> None:
        self._checks.conclude()

    def verdicts(self) -> list[Verdict]:
        return self._checks.verdicts()

    def figures(self) -> dict[str, object]:
        return {
            "objects": self._objects,
            "fixed_frame": self._output.name,
            "target": self._target.id,
        }

    def diagnostics(self) -> list[Diagnostic]:
        if not (last := self._last) or self._checks.lidar_is_wrong:
            return []
        text = f"{self._objects} objects in {self._output.name or last.frame}"
        if last.frame == last.body and not last.problem:
            text += "; there is no odometry, so velocities are relative to the robot"
        warnings = [warning for _, warning in self._warnings.values()]
        return [Diagnostic(Level.OK, "objects", text), *warnings]

    @classmethod
    def warm_up(cls) -> None:
        """Two sweeps of a floor with a post on it."""
        rows = np.zeros(4000, [(name, "f4") for name in ("x", "y", "z")])
        rows["x"], rows["y"], rows["z"] = np.random.default_rng(0).uniform(-5, 5, (3, len(rows)))
        rows["z"][100:] = -1
        rows["x"][:100], rows["y"][:100] = 3, 0
        k = np.array([[9, 0, 9], [0, 9, 9], [0, 0, 1.0]])
        readings = {
            "image": Image(0, "camera", np.zeros((18, 18), np.uint8)),
            "camera_info": CameraInfo(0, "camera", 18, 18, k, "", np.zeros(0), k, k),
        }
        fusion = cls(FusionParameters())
        fusion.tree.add(Edge("lidar", "camera", Pose(rotation=(-0.5, 0.5, -0.5, 0.5))))
        for stamp in (0, SECOND // 10):
            fused = fusion.process(SyncedInputs(Cloud(stamp, "lidar", rows), readings))
        assert fused.registration is not None
        fused.registration.depth()
        find_bodies(np.column_stack([rows["x"], rows["y"]]))
        fit_box(np.ones((2, 4)), np.ones(5), None, (1.0, 1.0, 1.0), None)
        projective_icp.warm_up()
        two_view.warm_up()

    def _sweep(self, trigger: Cloud | Scan) -> Sweep:
        timing = self.parameters.point_time
        if isinstance(trigger, Scan):
            timing = self._timings.timing(trigger, timing)
        return self._read(trigger, timing)

    def _checked_views(self, inputs: SyncedInputs, motion: SweepMotion) -> dict[str, CameraView]:
        """None while the camera's own motion contradicts its mount or its stamps."""
        rectified = is_rectified(self.parameters.images, self.topics.get("image", ""))
        views = self._camera.views(inputs, motion, rectified)
        if view := views.get("image"):
            movers = partial(self._movers, inputs, view, motion)
            self._checks.add_image(inputs, self._camera.frame, rectified, view, motion, movers)
        if not self._checks.camera_is_wrong:
            return views
        self._tracks.forget_labelled()
        self._target.forget_tracked()
        return {}

    def _people(
        self, points: Array, origin: Array, seconds: float, motion: SweepMotion
    ) -> list[Walker]:
        settings, ranges = self.parameters, np.hypot(points[:, 0], points[:, 1])
        returns = points[(ranges > settings.min_range) & (ranges < settings.max_range), :2]
        return self._legs.update(
            returns, origin[:2], seconds, motion.has_odometry, settings.keep_for
        )

    def _movers(self, inputs: SyncedInputs, view: CameraView, motion: SweepMotion) -> list[Box]:
        """What the detector has found, and what the LiDAR has seen move."""
        found = (
            self._camera_detections(inputs, view, False) if inputs.get(topics.DETECTIONS) else None
        )
        corners = [one.box for one in found.frustums] if found else []
        moving = [one for one in self._tracks.shown() if one.has_moved and motion.has_odometry]
        if moving:
            corners += list(
                image_boxes(moving, view, np.array(motion.fixed_from_lidar.translation))
            )
        return [Box(x, y, right - x, bottom - y) for x, y, right, bottom in corners]

    def _withheld(self, motion: SweepMotion) -> Fused:
        """What was tracked until the fault was known is wrong too."""
        self._tracks.forget()
        self._legs = LegTracker()
        self._held_back.clear()
        self._last, self._objects = motion, 0
        fault = next(one.text for one in self.verdicts() if one.withholds)
        pose, nothing = motion.fixed_from_lidar, np.zeros((0, 2))
        return Fused(motion.stamp, motion.frame, None, pose, (), nothing, None, "", withheld=fault)

    def _camera_detections(
        self, inputs: SyncedInputs, view: CameraView | None, planar: bool
    ) -> CameraDetections | None:
        if not view:
            return None
        info, topic = inputs[topics.CAMERA_INFO], self.topics.get("image", "")
        try:
            found = in_image_pixels(
                inputs[topics.DETECTIONS], info.width, info.height, topic
            ).detections
        except DataError as error:
            self._camera.warnings["detections"] = unused_input("detections", error)
            found = ()
        sure = [one for one in found if one.score >= self.parameters.detection_score]
        return CameraDetections(view, frustums_of(sure, view), planar)

    def _result(
        self,
        motion: SweepMotion,
        output: tuple[str, Pose] | None,
        segments: Segments,
        registration: Registration | None,
    ) -> Fused:
        """It is held back while the frame of the topics is not yet known."""
        objects = tuple(track.report(self.parameters) for track in self._tracks.shown())
        self._objects, origin = len(objects), np.array(motion.fixed_from_lidar.translation)
        fused = Fused(
            motion.stamp,
            motion.frame,
            output,
            motion.fixed_from_lidar,
            objects,
            segments.columns.xy,
            self._target.odometry(motion.stamp, motion.frame, objects),
            self._target.id,
            registration,
            self._target.start(self._tracks, segments.columns, registration, origin),
        )
        if self._output.name:
            return dataclasses.replace(fused, earlier=tuple(self._release()))
        self._held_back.append(dataclasses.replace(fused, registration=None))
        return fused

    def _release(self) -> list[Fused]:
        """The steps that were held back. If the data ends first, they are in the robot's frame."""
        held, self._held_back = self._held_back, []
        if held:
            self._output.settle("", held[-1].frame, held[-1].stamp)
        frame = self._output.name
        return [
            dataclasses.replace(one, output=(frame, Pose())) for one in held if one.frame == frame
        ]

    def _observe_timing(self, scan: Cloud | Scan, motion: SweepMotion) -> None:
        if not self._last or self._last.frame != motion.frame:
            self._timings.forget_scans()
        if isinstance(scan, Scan) and (seconds := duration(scan)) and motion.frame != motion.body:
            yaw, origin = motion.heading(0), motion.fixed_from_lidar.translation[:2]
            rate = math.remainder(motion.heading(seconds) - yaw, math.tau) / seconds

            def deskew(timing: str) -> Array:
                return motion.deskew(read_sweep(scan, timing))[:, :2] + origin

            self._timings.observe(scan, yaw, rate, deskew, odometry=True)

    def _place_output(self, trigger: Cloud | Scan, motion: SweepMotion) -> tuple[str, Pose] | None:
        output = self._output
        body, fixed = frames_of(self.tree, trigger.frame, self.parameters.fixed_frame)
        output.settle(fixed, body, trigger.stamp, defer=True)
        if output.name == motion.frame:
            return output.name, Pose()
        if output.on_robot:
            with suppress(TransformError):
                return output.name, motion.pose(output.name, trigger.stamp).inverse()
        return None

    def _odometry_warning(self, motion: SweepMotion, placed: bool) -> str:
        if self._output.name and not placed:
            cause = motion.problem or "TF does not join it to the LiDAR"
            return f"objects are withheld, since they cannot be put in {self._output.name}: {cause}"
        return motion.problem and f"velocities are relative to the robot: {motion.problem}"

    def _advance(self, motion: SweepMotion) -> float:
        """Seconds since the last sweep. If the fixed frame has changed, the tracks go with it."""
        last, self._last = self._last, motion
        if last is None:
            return 0.0
        if last.frame != motion.frame:
            new_from_old = motion.fixed_from_lidar @ last.fixed_from_lidar.inverse()
            self._tracks.carry(new_from_old)
            self._legs.carry(new_from_old)
        return (motion.stamp - last.stamp) / SECOND

    def _click(self, point: Point, motion: SweepMotion) -> str:
        """Why it picked nothing, if so."""
        try:
            place = motion.latest(point.frame).apply(np.array(point.xyz))
        except TransformError as error:
            return f"the clicked point cannot be placed: {error}"
        if self._target.pick(place, self._tracks):
            return ""
        return f"no object is at the clicked point {place[0]:.2f}, {place[1]:.2f} of {motion.frame}"

    def _warning(self, stamp: int, **texts: str) -> None:
        found = [Diagnostic(Level.WARN, subject, text) for subject, text in texts.items() if text]
        fresh = {one.subject: (stamp, one) for one in [*found, *self._camera.warnings.values()]}
        recent = {key: old for key, old in self._warnings.items() if stamp - old[0] < _LINGER}
        self._warnings = recent | fresh


def _lidar_reading(inputs: SyncedInputs) -> Cloud | Scan:
    return inputs.get(topics.POINTS) or inputs[topics.SCAN]
