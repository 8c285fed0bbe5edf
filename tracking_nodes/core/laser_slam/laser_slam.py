"""The `laser_slam` capability."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.body import Body, find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam import wide_search
from tracking_nodes.core.laser_slam.frames import LaserTf
from tracking_nodes.core.laser_slam.graph_slam import GraphSlam
from tracking_nodes.core.laser_slam.localiser import Localiser
from tracking_nodes.core.laser_slam.mapper import LaserFix, Mapper, Painter
from tracking_nodes.core.laser_slam.odometry_edge import MATCH_SIGMAS
from tracking_nodes.core.laser_slam.parameters import GRAPH, LaserParameters
from tracking_nodes.core.laser_slam.particle_slam import ParticleSlam
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.scan_odometry import ScanOdometry, Wheels
from tracking_nodes.core.laser_slam.sweeps import PlanarSweep
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.lidar.timing import AUTO, FORWARD, OFF, duration
from tracking_nodes.core.lidar.timing_estimator import TimingEstimator
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.discarded import DiscardedMaps
from tracking_nodes.core.stream.inputs import Input, Role, SyncedInputs
from tracking_nodes.core.stream.readings import Grid, PoseEstimate, Scan

MAP, POSE = "map", "laser/pose"

_LASTING = 3
"""Degenerate scans in a row that are reported."""
_OPENING = 3 * SECOND
"""For so long the first scans are kept, in case their timing proves wrong."""
_BENT = 0.02
"""Radians within a sweep that visibly bend a wall."""
_ON_FLOOR = [0, 1, 5]
"""Where x, y and yaw are in a covariance of ROS."""


@dataclass(frozen=True, eq=False)
class LaserEstimate:
    tracked: TrackedScan
    fix: LaserFix | None
    """None until it is known where in a loaded map the robot is. So is `pose`."""
    pose: PoseEstimate | None
    odometry: Edge | None
    """The edge from odometry to the robot, if this node owns it."""
    revised: tuple[LaserFix, ...] = ()
    """New fixes for all earlier scans, if the map was begun again with another timing."""


class LaserSlam(Capability[LaserEstimate]):
    NAME = "laser_slam"
    PARAMETERS = LaserParameters
    INPUTS = (
        Input("scan", "scan", Scan, Role.TRIGGER),
        Input("initial_pose", "initialpose", PoseEstimate, Role.EVENTS, required=False),
    )
    USES_TF = True
    parameters: LaserParameters
    background: Background
    _opening: list[tuple[Scan, Wheels | None]] | None
    _first_velocity: Planar

    def __init__(self, parameters: LaserParameters) -> None:
        super().__init__(parameters)
        self.background = Background(process=True)
        self.loaded: Grid | None = None
        self.keeps_path = False
        """Whether `mapper.keyframes` will be asked for. It takes effect at the next reset."""
        self.base = ""
        """The frame whose poses these are."""
        self.discarded: DiscardedMaps[Painter] = DiscardedMaps()
        self._timings, self._timing = TimingEstimator(), FORWARD
        self._earlier_revisions = 0
        self.mapper: Mapper = ParticleSlam(1, parameters.resolution, keeps_path=False)
        self.reset()

    @property
    def revision(self) -> int | None:
        """Goes up whenever the map changes. None while there is none."""
        if self.loaded or self.mapper.revision:
            return self._earlier_revisions + self.mapper.revision
        return None

    def painter(self) -> Painter:
        paint, frame = self.mapper.painter(), self.parameters.map_frame
        stamp = self._last.tracked.stamp if self._last else 0
        return lambda: replace(paint(), stamp=stamp, frame=frame)

    def load(self, grid: Grid) -> None:
        """From now on, and after a reset, the robot is localised in this map."""
        self.loaded = grid
        self._begin_map()

    def reset(self) -> None:
        self._odometry = ScanOdometry()
        self._frames = LaserTf(self.tree, self.checkpoint)
        self._mount = Pose()
        self._last: LaserEstimate | None = None
        self._timings.forget_scans()
        self._degenerate_scans = self._degenerate_run = 0
        self._notes: dict[str, str] = {}
        self._begin_map()

    def awaits(self, trigger: Any) -> str:
        settled = self._last or self._body(trigger).moving
        return "" if settled else f"TF has no odometry for {trigger.frame} yet"

    def transforms_needed(self, trigger: Any, readings: Mapping[str, Any]) -> list[tuple[str, str]]:
        return [self._frames.needed(trigger.frame, self.parameters)]

    def transforms_wanted(self, trigger: Any, readings: Mapping[str, Any]) -> list[tuple[str, str]]:
        body = self._body(trigger)
        return [(body.owner, body.root)] if body.owner else []

    def last_moment(self, trigger: Any, readings: Mapping[str, Any]) -> int:
        return trigger.stamp + nanoseconds(duration(trigger))

    def process(self, inputs: SyncedInputs) -> LaserEstimate:
        scan, body = inputs.trigger, self._body(inputs.trigger)
        mount = self._mounted(scan, body)
        revised = self._adopt_timing(scan, inputs.real_time)
        sweep = PlanarSweep(scan, mount, self.parameters, self._timing)
        self._notes["sweep"] = sweep.warning
        wheels = self._frames.wheels(scan.frame, body, sweep)
        tracked = self._odometry.track(sweep, wheels)
        if self.parameters.beam_order == AUTO:
            self._observe_timing(scan, tracked, wheels)
        self._degenerate_scans += tracked.degenerate
        self._degenerate_run = self._degenerate_run + 1 if tracked.degenerate else 0
        self._take_guesses(inputs)
        fix = self.mapper.take(tracked, inputs.real_time)
        edge = self._frames.update(tracked, fix.map_from_base if fix else None, self.parameters)
        estimate = self._estimate(tracked, fix) if fix else None
        self._last = LaserEstimate(tracked, fix, estimate, edge, revised)
        return self._last

    def edge(self) -> Edge | None:
        """From the map to odometry."""
        return self._frames.correction(self.parameters)

    def finish(self) -> None:
        self.mapper.finish()

    def figures(self) -> dict[str, object]:
        return {
            **self.mapper.figures(),
            "located": bool(self._last and self._last.fix),
            "degenerate": self._degenerate_run >= _LASTING,
            "degenerate_scans": self._degenerate_scans,
            "beam_order": self._timing,
        }

    def diagnostics(self) -> list[Diagnostic]:
        warnings = dict(self._notes)
        if self._last and self._degenerate_run >= _LASTING:
            tracked, wheeled = self._last.tracked, self._frames.has_wheels
            cure = "going by the wheels" if wheeled else "without odometry, lengths are off"
            seen = (
                "do not fix the position" if len(tracked.oriented_scan.surfaces) else "show nothing"
            )
            warnings["degenerate"] = f"degenerate: the scans {seen}; {cure}"
        found = [
            Diagnostic(Level.WARN, subject, text) for subject, text in warnings.items() if text
        ]
        return [self._state(), *found, *self._frames.diagnostics(self.parameters)]

    @classmethod
    def warm_up(cls) -> None:
        scan = Scan(0, "", np.ones(90, np.float32), 0.0, 0.05, 0.0, 0.1, 10.0)
        ScanOdometry().track(PlanarSweep(scan, Pose(), LaserParameters(), OFF), None)
        wide_search.warm_up()

    def _body(self, scan: Scan) -> Body:
        return find_body(self.tree, scan.frame, self.parameters.odom_frame)

    def _adopt_timing(self, scan: Scan, real_time: bool) -> tuple[LaserFix, ...]:
        """A robot that starts in a turn has nothing but bent walls, so those are drawn again."""
        before, self._timing = self._timing, self._timings.timing(scan, self.parameters.beam_order)
        if self._opening and scan.stamp - self._opening[0][0].stamp > _OPENING:
            self._opening = None
        if not self._opening:
            return ()
        # Without wheels, only the second scan shows how fast the robot turned in the first.
        if len(self._opening) == 2 and not any(
            wheels and wheels.velocity for _, wheels in self._opening
        ):
            self._first_velocity = self._odometry.velocity
            before = "" if abs(self._first_velocity.yaw) * duration(scan) > _BENT else before
        if self._timing == before:
            return ()
        self._odometry = ScanOdometry(self._first_velocity)
        self._new_mapper()
        fixes = []
        for earlier, wheels in self._opening:
            sweep = PlanarSweep(earlier, self._mount, self.parameters, self._timing)
            wheels = wheels and wheels._replace(velocity=self._frames.velocity(sweep))
            fixes.append(self.mapper.take(self._odometry.track(sweep, wheels), real_time))
        return tuple(filter(None, fixes))

    def _observe_timing(self, scan: Scan, tracked: TrackedScan, wheels: Wheels | None) -> None:
        if self._opening is not None:
            self._opening.append((scan, wheels))
        if not (self._last or (wheels and wheels.velocity)):
            return
        mount, matched = self._mount, self._odometry.velocity
        pose = wheels.odom_from_base if wheels else tracked.local_from_base

        def deskew(timing: str) -> Array:
            sweep = PlanarSweep(scan, mount, self.parameters, timing)
            return pose.apply(sweep.deskewed(self._frames.velocity(sweep) or matched))

        self._timings.observe(scan, pose.yaw, matched.yaw, deskew, odometry=bool(wheels))

    def _begin_map(self) -> None:
        self.discarded.keep(self.mapper.size, self.mapper.painter)
        self._frames.forget_map()
        self._last = self._last and replace(self._last, fix=None, pose=None)
        self._opening = None if self.loaded else []
        self._first_velocity = Planar()
        self._new_mapper()

    def _new_mapper(self) -> None:
        self.background.cancel()
        self._earlier_revisions += self.mapper.revision + 1
        settings = self.parameters
        if self.loaded:
            self.mapper = Localiser(self.loaded, settings.particles)
        elif settings.algorithm == GRAPH:
            self.mapper = GraphSlam(self._odometry.keyframes, settings.resolution, self.background)
        else:
            self.mapper = ParticleSlam(settings.particles, settings.resolution, self.keeps_path)

    def _mounted(self, scan: Scan, body: Body) -> Pose:
        """A mount that turns up late shows that the poses so far were another frame's."""
        if not scan.frame:
            raise DataError("the scan has no frame_id; set one in its driver")
        mount = self.tree.lookup(body.root, scan.frame, scan.stamp)
        if self._last and body.root != self.base:
            moved = Planar.of(mount).to(Planar.of(self._mount)).exceeds(0.01, 0.01)
            if moved or mount.distance(self._mount)[1] > 0.01:
                self.reset()
        self.base, self._mount = body.root, mount
        return mount

    def _take_guesses(self, inputs: SyncedInputs) -> None:
        mapper, settings = self.mapper, self.parameters
        if isinstance(mapper, Localiser) and settings.start_pose and not self._last:
            mapper.hint(Planar(*settings.start_pose), np.zeros(3))
        for guess in inputs.readings.get("initial_pose", ())[-1:]:
            why = ""
            if guess.frame not in ("", settings.map_frame):
                why = f"it is in {guess.frame}, not {settings.map_frame}"
            elif isinstance(mapper, Localiser):
                mapper.hint(Planar.of(guess.pose), guess.covariance.diagonal()[_ON_FLOOR])
            else:
                why = "no map has been loaded"
            self._notes["initialpose"] = why and f"initialpose ignored: {why}"

    def _estimate(self, tracked: TrackedScan, fix: LaserFix) -> PoseEstimate:
        """The covariance is that within the map nearby. A metre stands for "not known"."""
        axes = fix.map_from_base.axes
        planar = axes @ np.linalg.inv(tracked.information + np.eye(3)) @ axes.T
        planar += np.diag(np.repeat(MATCH_SIGMAS, (2, 1)) ** 2)
        covariance = np.zeros((6, 6))
        covariance[np.ix_(_ON_FLOOR, _ON_FLOOR)] = planar + (
            0 if fix.spread is None else fix.spread
        )
        frame = self.parameters.map_frame
        return PoseEstimate(tracked.stamp, frame, fix.map_from_base.spatial, covariance)

    def _state(self) -> Diagnostic:
        if not isinstance(self.mapper, Localiser):
            return Diagnostic(Level.OK, "state", "mapping" if self._last else "waiting for a scan")
        if not (self._last and self._last.fix):
            return Diagnostic(
                Level.WARN, "state", "not yet localised; give initialpose or start_pose"
            )
        if self.mapper.lost:
            text = f"only {self.mapper.fit:.0%} of the scan fits the map"
            return Diagnostic(
                Level.WARN,
                "state",
                f"{text}; give initialpose again",
                f"{text}; check start_pose and map_file",
            )
        return Diagnostic(Level.OK, "state", "localised")
