"""The `laser_slam` capability."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic
from tracking_nodes.core.errors import EMPTY_MAP, DataError, FileError
from tracking_nodes.core.estimation.odometer import Odometer
from tracking_nodes.core.geometry.body import Body, find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam import (
    backdrop,
    global_search,
    ray_check,
    topics,
    upkeep,
    wide_search,
)
from tracking_nodes.core.laser_slam.backdrop import graph_of
from tracking_nodes.core.laser_slam.beam_timing import BeamTiming
from tracking_nodes.core.laser_slam.extender import Extender
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph
from tracking_nodes.core.laser_slam.frames import LaserTf
from tracking_nodes.core.laser_slam.graph_slam import GraphSlam
from tracking_nodes.core.laser_slam.laser_map import LaserMap
from tracking_nodes.core.laser_slam.last_pose import last_poses, leave_last_pose
from tracking_nodes.core.laser_slam.localiser import Localiser
from tracking_nodes.core.laser_slam.mapper import LaserFix, LaserMapper, Painter
from tracking_nodes.core.laser_slam.parameters import GRAPH, LaserParameters
from tracking_nodes.core.laser_slam.particle_slam import ParticleSlam
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.result import ON_FLOOR, LaserEstimate, pose_estimate
from tracking_nodes.core.laser_slam.scan_odometry import ScanOdometry, Wheels
from tracking_nodes.core.laser_slam.status import LaserStatus
from tracking_nodes.core.laser_slam.sweeps import PlanarSweep
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.laser_slam.wheel_check import WheelCheck
from tracking_nodes.core.lidar.timing import AUTO, OFF, duration
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.map_capability import Draw, MapCapability
from tracking_nodes.core.stream.readings import Grid, Reading, Scan
from tracking_nodes.core.verdicts import Verdict


class LaserSlam(MapCapability[LaserEstimate, Callable[[], LaserMap]]):
    NAME = "laser_slam"
    PARAMETERS = LaserParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    MAP_FORMAT = "laser_map"
    parameters: LaserParameters
    background: Background

    def __init__(self, parameters: LaserParameters) -> None:
        super().__init__(parameters)
        self.background = Background(process=True)
        self.loaded: LaserMap | None = None
        self.keeps_path = False
        """Whether `mapper.keyframes` will be asked for. It takes effect at the next reset."""
        self.base = ""
        """The frame whose poses these are."""
        self._timing = BeamTiming()
        self._earlier_revisions = 0
        self.mapper: LaserMapper = ParticleSlam(1, parameters.resolution, keeps_path=False)
        self.reset()

    @property
    def revision(self) -> int | None:
        if self.loaded or self.mapper.revision:
            return self._earlier_revisions + self.mapper.revision
        return None

    @property
    def localising(self) -> bool:
        return self.loaded is not None and not self.parameters.extend

    def painter(self) -> Painter:
        paint, frame = self.mapper.painter(), self.parameters.map_frame
        stamp = self._last.tracked.stamp if self._last else 0
        return lambda: replace(paint(), stamp=stamp, frame=frame)

    def load(self, content: LaserMap | Grid) -> None:
        """From now on, and after a reset, the robot is localised in this map, or extends it."""
        saved = LaserMap(content) if isinstance(content, Grid) else content
        self.loaded = saved._replace(graph=graph_of(saved)) if self.parameters.extend else saved
        self._begin_map()

    def reset(self) -> None:
        self._odometry = ScanOdometry()
        self._tf = LaserTf(self.tree, self.checkpoint)
        self._check = WheelCheck(self.tree, self.values, self.thorough)
        self._mount = Pose()
        self._last: LaserEstimate | None = None
        self._timing.restart()
        self._status = LaserStatus()
        self._begin_map()

    def awaits(self, trigger: Reading) -> str:
        settled = self._last or self._body(trigger).moving
        return "" if settled else f"TF has no odometry for {trigger.frame} yet"

    def transforms_needed(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        return [self._tf.needed(inputs.trigger.frame, self.parameters)]

    def transforms_wanted(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        body = self._body(inputs.trigger)
        return [(body.owner, body.root)] if body.owner else []

    def last_moment(self, inputs: SyncedInputs) -> int:
        late = nanoseconds(duration(inputs[topics.SCAN])) + max(self._tf.delay, 0)
        return inputs.trigger.stamp + late

    def process(self, inputs: SyncedInputs) -> LaserEstimate:
        scan, body, settings = inputs[topics.SCAN], self._body(inputs.trigger), self.parameters
        mount = self._mounted(scan, body)
        if held := self._hold_frozen(scan, body):
            return held
        retimed = self._timing.adopt(scan, settings.beam_order, self._odometry.velocity)
        revised = self._map_first_scans_again(inputs.real_time) if retimed else ()
        sweep = PlanarSweep(scan, mount, settings, self._timing.name)
        self._status.warnings["sweep"] = sweep.warning

        wheels = self._check.corrected(self._tf.wheels(scan.frame, body, sweep))
        tracked = self._odometry.track(sweep, wheels)
        self._check.record(tracked, mount, scan, settings.odom_frame)
        self._tf.delay = self._check.delay
        if settings.beam_order == AUTO:
            deskewed = partial(self._deskewed, scan)
            self._timing.observe(scan, wheels, tracked, self._odometry.velocity, deskewed)
        self._status.record(tracked)

        self._take_first_guess(tracked, wheels)
        self._take_guesses(inputs)
        fix = self.mapper.take(tracked, inputs.real_time)
        self._hand_over()
        fix = None if self._check.odometry.withholds else fix
        edge = self._tf.update(tracked, fix.map_from_base if fix else None, settings)
        pose = pose_estimate(tracked, fix, settings.map_frame) if fix else None
        self._last = LaserEstimate(tracked, fix, pose, edge, revised)
        if fix:
            leave_last_pose(self.checkpoint, fix.map_from_base, wheels)
        elif isinstance(self.mapper, Localiser):
            places, ambiguous = self.mapper.hypotheses(tracked), self.mapper.ambiguous
            self._last = replace(self._last, hypotheses=places, ambiguous=ambiguous)
        return self._last

    def views(self, frozen: bool = False) -> Draw:
        paint = self.painter()
        return lambda topic: paint()

    def current_map(self) -> Callable[[], LaserMap]:
        if self.revision is None:
            raise FileError(EMPTY_MAP)
        loaded = self.loaded
        return (lambda: loaded) if loaded and self.localising else self.mapper.snapshot()

    def edge(self) -> Edge | None:
        """From the map to odometry."""
        return self._tf.correction(self.parameters)

    def finish(self) -> None:
        self.mapper.finish()
        if self._hand_over():
            self.mapper.finish()
        self._check.odometry.conclude()

    def own_motion(self) -> Odometer:
        return self._check.path

    def verdicts(self) -> list[Verdict]:
        return self._check.odometry.verdicts()

    def figures(self) -> dict[str, object]:
        return {
            **self.mapper.figures(),
            "located": bool(self._last and self._last.fix),
            "degenerate": self._status.degenerate,
            "degenerate_scans": self._status.degenerate_scans,
            "beam_order": self._timing.name,
            "time_offset": round(self._tf.delay / SECOND, 3),
        }

    def diagnostics(self) -> list[Diagnostic]:
        own = self._status.diagnostics(self.mapper, self._last, self._tf.has_wheels)
        return own + self._tf.diagnostics(self.parameters)

    @classmethod
    def warm_up(cls) -> None:
        ranges = np.repeat(np.array([0.5, 1.0], np.float32), (3, 87))
        scan = Scan(0, "", ranges, 0.0, 0.05, 0.0, 0.1, 10.0)
        tracked = ScanOdometry().track(PlanarSweep(scan, Pose(), LaserParameters(), OFF), None)
        upkeep.warm_up(tracked.oriented_scan)
        wide_search.warm_up()
        global_search.warm_up()
        ray_check.warm_up()
        backdrop.warm_up()

    def _body(self, scan: Reading) -> Body:
        return find_body(self.tree, scan.frame, self.parameters.odom_frame)

    def _hold_frozen(self, scan: Scan, body: Body) -> LaserEstimate | None:
        """A blank corridor without noise gives equal scans too."""
        frozen = self._check.odometry.is_frozen
        if not self._last or self._last.tracked.degenerate or not frozen(scan, scan.ranges, body):
            return None
        self._check.interrupt()
        self._tf.forget_map()
        self._last = LaserEstimate(self._last.tracked._replace(stamp=scan.stamp), None, None, None)
        return self._last

    def _map_first_scans_again(self, real_time: bool) -> tuple[LaserFix, ...]:
        self._check.interrupt()
        self._odometry = ScanOdometry(self._timing.first_velocity)
        self._new_mapper()
        sweeps = self._timing.first_sweeps(self._mount, self.parameters, self._tf)
        fixes = (self.mapper.take(self._odometry.track(*sweep), real_time) for sweep in sweeps)
        return tuple(filter(None, fixes))

    def _deskewed(self, scan: Scan, timing: str) -> Array:
        sweep = PlanarSweep(scan, self._mount, self.parameters, timing)
        return sweep.deskewed(self._tf.velocity(sweep) or self._odometry.velocity)

    def _begin_map(self) -> None:
        self.discarded.keep(self.mapper.size, self.mapper.snapshot)
        self._tf.forget_map()
        self._last = self._last and replace(self._last, fix=None, pose=None)
        self._timing.begin_map(keep_scans=not self.loaded)
        self._new_mapper()

    def _new_mapper(self) -> None:
        self.background.cancel()
        self._earlier_revisions += self.mapper.revision + 1
        settings = self.parameters
        if self.loaded and settings.extend:
            self.mapper = Extender(self.loaded, self._odometry.keyframes, settings, self.background)
        elif self.loaded:
            background = self.background if settings.global_search else None
            self.mapper = Localiser(self.loaded.grid, settings.particles, background)
        elif settings.algorithm == GRAPH:
            graph = FloorGraph(settings.resolution)
            self.mapper = GraphSlam(self._odometry.keyframes, graph, self.background)
        else:
            self.mapper = ParticleSlam(settings.particles, settings.resolution, self.keeps_path)

    def _hand_over(self) -> bool:
        """A run that has joined the loaded map goes on like any that maps."""
        if not (successor := isinstance(self.mapper, Extender) and self.mapper.successor):
            return False
        self.mapper = successor
        return True

    def _mounted(self, scan: Scan, body: Body) -> Pose:
        """A mount that comes late, or ends a fault, shows that the map so far is of no use."""
        if not scan.frame:
            raise DataError("the scan has no frame_id; set one in its driver")
        mount = self.tree.lookup(body.root, scan.frame, scan.stamp)
        if self._last and (body.root != self.base or self._check.odometry.withholds):
            moved = Planar.of(mount).to(Planar.of(self._mount)).exceeds(0.01, 0.01)
            if moved or mount.distance(self._mount)[1] > 0.01:
                self.reset()
        self.base, self._mount = body.root, mount
        return mount

    def _take_first_guess(self, tracked: TrackedScan, wheels: Wheels | None) -> None:
        """The last pose comes before `start_pose` only if the rest of the robot has run on."""
        mapper, start = self.mapper, self.parameters.start_pose
        if isinstance(mapper, Localiser) and not self._last:
            earlier = self.checkpoint.restarted or not start
            resumed = earlier and mapper.resume(tracked, last_poses(self.checkpoint, wheels))
            if start and not resumed:
                mapper.hint(Planar(*start), np.zeros(3))

    def _take_guesses(self, inputs: SyncedInputs) -> None:
        mapper, settings = self.mapper, self.parameters
        for guess in inputs.events(topics.INITIAL_POSE)[-1:]:
            why = ""
            if guess.frame not in ("", settings.map_frame):
                why = f"it is in {guess.frame}, not {settings.map_frame}"
            elif isinstance(mapper, Localiser):
                mapper.hint(Planar.of(guess.pose), guess.covariance.diagonal()[ON_FLOOR])
            else:
                why = "the map is being extended" if self.loaded else "no map has been loaded"
            self._status.refusal = why
