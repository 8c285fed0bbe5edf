"""The `fusion` capability."""

import dataclasses
from functools import partial

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.fusion import topics
from tracking_nodes.core.fusion.box_merging import merge_boxes
from tracking_nodes.core.fusion.camera import CameraPlacement, camera_frame, viewed
from tracking_nodes.core.fusion.camera_updates import image_boxes
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.fusion.faults import Warnings, misaim, sweep_fault
from tracking_nodes.core.fusion.frustum_association import (
    CameraDetections,
    associate,
)
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.core.fusion.leg_tracker import LegTracker, Walker, cut_out
from tracking_nodes.core.fusion.obstacles import find_obstacles
from tracking_nodes.core.fusion.outlet import Outlet
from tracking_nodes.core.fusion.parameters import FusionParameters
from tracking_nodes.core.fusion.registration import CameraRegistration
from tracking_nodes.core.fusion.rig_checks import RigChecks
from tracking_nodes.core.fusion.segments import Segments
from tracking_nodes.core.fusion.self_filter import SelfFilter
from tracking_nodes.core.fusion.sweep_reader import SweepReader
from tracking_nodes.core.fusion.target import TargetSelection
from tracking_nodes.core.fusion.tracks import ObjectTracks
from tracking_nodes.core.fusion.warm_up import warm_up
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import is_rectified
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.sweep import Sweep
from tracking_nodes.core.lidar.sweep_motion import SweepMotion, frames_of
from tracking_nodes.core.parameters import Spec
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.output_frame import OutputFrame
from tracking_nodes.core.stream.readings import (
    Cloud,
    Scan,
)
from tracking_nodes.core.verdicts import Verdict

_MATCH_TOLERANCE = 0.1
"""A LiDAR and a camera seldom fire together, and odometry bridges the difference."""


class Fusion(Capability[Fused]):
    NAME = "fusion"
    PARAMETERS = FusionParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    USES_TF = True
    parameters: FusionParameters

    def __init__(self, parameters: FusionParameters) -> None:
        super().__init__(parameters)
        self._sweeps = SweepReader()
        self._outlet = Outlet(OutputFrame(self.tree, self.checkpoint, parameters.fixed_frame))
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
        self._camera, self._self_filter = CameraPlacement(), SelfFilter()
        self._tracks, self._legs, self._target = ObjectTracks(), LegTracker(), TargetSelection()
        self._last: SweepMotion | None = None
        self._warnings = Warnings()
        self._objects = 0
        self._checks = RigChecks(self.tree, self.values, self.thorough)
        self._outlet.frame.restart()

    def expects_odometry(self, inputs: SyncedInputs) -> bool:
        trigger = inputs.trigger
        body, fixed = frames_of(self.tree, trigger.frame, self.parameters.fixed_frame)
        # Steps go on while there is no odometry at all: one camera's needs `fusion/depth` first.
        return bool(fixed) and self._outlet.frame.expects_odometry(fixed, body, trigger.stamp)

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
        self._sweeps.observe(reading, motion, self._last)
        output = self._outlet.place(
            motion, *frames_of(self.tree, reading.frame, settings.fixed_frame)
        )
        self._checks.add_sweep(reading, sweep, motion, settings.fixed_frame)
        views = self._checked_views(inputs, motion)
        if self._checks.lidar_is_wrong:
            return self._withheld(motion)

        seconds = self._advance(motion)
        points, origin = motion.deskew(sweep), np.array(motion.fixed_from_lidar.translation)
        obstacles = find_obstacles(points, sweep.planar, settings)
        spared = partial(self._tracks.places_of_known, self._target.track, seconds)
        segments = self._self_filter.apply(obstacles.segments, sweep.points, motion, spared)
        boxes = self._camera_detections(inputs, views.get("detections"), sweep.planar)
        if boxes:
            identified = self._tracks.identities.checked(boxes.frustums)
            boxes = merge_boxes(dataclasses.replace(boxes, frustums=identified), segments)
        people = self._people(points, origin, seconds, motion) if sweep.planar else []
        segments, walkers = cut_out(segments, people)
        segments, matches = associate(segments, boxes)
        segments = self._target.single_out(
            inputs.get(topics.TRACKED), views.get("target"), segments, sweep.planar, settings
        )
        self._tracks.update(segments, matches, boxes, origin, seconds, settings, walkers)
        self._tracks.confirm_motion(None if sweep.planar else points, origin, seconds)
        if not sweep.planar:
            self._tracks.find_people(boxes, origin, seconds, motion.has_odometry)
        self._target.follow(self._tracks, origin)
        missed = [
            self._target.click(one, motion, self._tracks) for one in inputs.events(topics.CLICK)
        ]

        registration = None
        if view := views.get("image"):
            image, axes = inputs[topics.IMAGE], motion.fixed_from_lidar.rotation_matrix
            registration = CameraRegistration(
                reading, image, view, points, axes, obstacles.solid, sweep.planar
            )
        self._warnings.add(
            reading.stamp,
            self._camera.warnings.values(),
            sweep=sweep_fault(reading, sweep, settings.max_range) or obstacles.warning,
            times=sweep.warning,
            odometry=self._outlet.warning(motion, placed=output is not None),
            click=missed[-1] if missed else "",
            aim=misaim(points, views.get("image")),
        )
        return self._outlet.send(self._result(motion, output, segments, registration))

    def flush(self) -> Fused | None:
        return self._outlet.flush()

    def finish(self) -> None:
        self._checks.conclude()

    def verdicts(self) -> list[Verdict]:
        return self._checks.verdicts()

    def figures(self) -> dict[str, object]:
        return {
            "objects": self._objects,
            "fixed_frame": self._outlet.frame.name,
            "target": self._target.id,
        }

    def diagnostics(self) -> list[Diagnostic]:
        if not (last := self._last) or self._checks.lidar_is_wrong:
            return []
        text = f"{self._objects} objects in {self._outlet.frame.name or last.frame}"
        if last.frame == last.body and not last.problem:
            text += "; there is no odometry, so velocities are relative to the robot"
        if parts := self._self_filter.count:
            text += f"; {parts} more ride with the robot, and are left out as its own body"
        return [Diagnostic(Level.OK, "objects", text), *self._warnings.recent]

    @classmethod
    def warm_up(cls) -> None:
        warm_up(cls(FusionParameters()))

    def _sweep(self, reading: Cloud | Scan) -> Sweep:
        return self._sweeps.read(reading, self.parameters.point_time)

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
        self._outlet.discard()
        self._last, self._objects = motion, 0
        fault = next(one.text for one in self.verdicts() if one.withholds)
        pose, nothing = motion.fixed_from_lidar, np.zeros((0, 2))
        return Fused(motion.stamp, motion.frame, None, pose, (), nothing, None, "", withheld=fault)

    def _camera_detections(
        self, inputs: SyncedInputs, view: CameraView | None, planar: bool
    ) -> CameraDetections | None:
        if not view:
            return None
        topic, least = self.topics.get("image", ""), self.parameters.detection_score
        return CameraDetections(view, self._camera.frustums(inputs, view, topic, least), planar)

    def _result(
        self,
        motion: SweepMotion,
        output: tuple[str, Pose] | None,
        segments: Segments,
        registration: CameraRegistration | None,
    ) -> Fused:
        objects = tuple(track.report(self.parameters) for track in self._tracks.shown())
        self._objects, origin = len(objects), np.array(motion.fixed_from_lidar.translation)
        return Fused(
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


def _lidar_reading(inputs: SyncedInputs) -> Cloud | Scan:
    return inputs.get(topics.POINTS) or inputs[topics.SCAN]
