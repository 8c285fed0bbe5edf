"""The `dense_map` capability."""

from dataclasses import replace

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.dense_map import free_space, topics
from tracking_nodes.core.dense_map.corrections import Corrections
from tracking_nodes.core.dense_map.floor import FloorEstimator
from tracking_nodes.core.dense_map.painting import MapPainter, as_submap
from tracking_nodes.core.dense_map.parameters import AUTO, LIDAR, RGBD, STEREO, DenseParameters
from tracking_nodes.core.dense_map.result import Integration, SavedMap
from tracking_nodes.core.dense_map.sensors import DepthMeasurement, DepthSensors
from tracking_nodes.core.dense_map.submaps import Submaps
from tracking_nodes.core.dense_map.warm_up import warm_up
from tracking_nodes.core.diagnostics import Diagnostic, Level, unused_input
from tracking_nodes.core.errors import EMPTY_MAP, DataError, FileError, TransformError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.body import Body, LateMount, find_body, require_own_frame
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.ground import ground_levels
from tracking_nodes.core.lidar.range_view import RangeView
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.files import File
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.map_capability import Draw, MapCapability
from tracking_nodes.core.stream.output_frame import refuse_lapse
from tracking_nodes.core.stream.readings import Cloud, Path
from tracking_nodes.core.verdicts import Verdict

_TRIGGERS = {LIDAR: "points", RGBD: "depth", STEREO: "right"}
_SENSOR_OF = {name: sensor for sensor, name in _TRIGGERS.items()}
_SENSOR_OF |= {"right_info": STEREO, "depth_info": RGBD}
_SWEEP = SECOND // 10
"""How long after its stamp a sweep usually ends."""
_BREAK = SECOND
"""After so long without a pose, odometry may have missed some motion."""
_SAME_VIEW = 0.1
"""Metres and radians within which a reading shows little that is new."""
_MOUNTED = 0.05
"""Metres above or below the root frame, from which a sensor is on a robot and not in a hand."""


class DenseMap(MapCapability[Integration, MapPainter]):
    NAME = "dense_map"
    PARAMETERS = DenseParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    MAP_FORMAT = "dense_map_files"
    parameters: DenseParameters

    def __init__(self, parameters: DenseParameters) -> None:
        super().__init__(parameters)
        self._loaded: SavedMap | None = None
        self._revision = self._views = 0
        self._late_mount = LateMount()
        self.reset()

    @property
    def sensor(self) -> str:
        """Empty while none is connected."""
        if self.parameters.sensor != AUTO:
            return self.parameters.sensor
        return next((one for one, name in _TRIGGERS.items() if name in self.topics), "")

    @property
    def revision(self) -> int | None:
        return self._revision if self._views or self._loaded else None

    @property
    def localising(self) -> bool:
        return self.parameters.localise and self._loaded is not None

    def files(self) -> list[File]:
        """`localise` may be meant only for the node that places the robot."""
        return super().files() if self.parameters.map_file else []

    def load(self, content: SavedMap) -> None:
        self._loaded = content
        self.reset()

    def reset(self) -> None:
        if self._views:
            self.discarded.keep(self._views, self.painter)
        loaded = self._loaded
        self._submaps = Submaps(self.parameters.resolution, loaded and as_submap(loaded))
        self._map_from_level = loaded.map_from_level if loaded else np.eye(4)
        self._sensors = DepthSensors(self.parameters, self.tree)
        self._corrections = Corrections()
        self._floor: FloorEstimator | None = None
        self._located = self._unplaced = False
        self._stamp = self._views = 0
        self._last_mapped: tuple[int, Pose] | None = None
        self._path_problem = ""
        self._revision += 1

    def ignores(self, name: str) -> bool:
        sensor = self.sensor
        return bool(sensor) and _SENSOR_OF.get(name, sensor) != sensor

    def transforms_needed(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        require_own_frame(frame := self._frame(inputs))
        if not (body := self._body(inputs)).owner:
            raise TransformError(
                f"TF has no odometry for {frame!r}; start the wheels' driver or an odometry node, "
                "and give the sensor's mount"
            )
        return [(body.owner, body.root), (body.root, frame)]

    def transforms_wanted(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        body = self._body(inputs)
        return [(body.owner, body.root)] if isinstance(inputs.trigger, Cloud) else []

    def last_moment(self, inputs: SyncedInputs) -> int:
        return inputs.trigger.stamp + _SWEEP

    def process(self, inputs: SyncedInputs) -> Integration:
        stamp, body = inputs.trigger.stamp, self._body(inputs)
        if self._late_mount.has_come(self.tree, self._frame(inputs), body.root):
            self.reset()
        odom_from_root = inputs.transforms[body.owner, body.root]
        self._follow_odometry(stamp, body, odom_from_root)
        for path in inputs.events(topics.PATH)[-1:]:
            self._follow_path(path)
        if not (self._is_due(stamp, odom_from_root) and self._locate(stamp, body)):
            return Integration(stamp, mapped=False)

        measured = self._sensors.measure(inputs, body.owner, self.topics)
        floor = self._floor = self._floor or FloorEstimator(
            _is_hand_held(inputs, body, self._frame(inputs))
        )
        points, heights = self._above_ground(measured, floor, odom_from_root)
        band = self.parameters.min_height, self.parameters.max_height
        self._submaps.add(
            stamp,
            RangeView.of(measured.points, measured.model, measured.odom_from_sensor),
            floor.odom_from_level,
            (points, heights, measured.colours(~(heights < band[0]))),
            free_space.trace(points, heights, *band),
        )
        self._last_mapped = stamp, odom_from_root
        self._views, self._revision = self._views + 1, self._revision + 1
        return Integration(stamp, mapped=True)

    def take_last_events(self, inputs: SyncedInputs) -> None:
        for path in inputs.events(topics.PATH)[-1:]:
            self._submaps.interrupt()
            self._follow_path(path)

    def finish(self) -> None:
        self._submaps.finish()
        self._revision += 1

    def painter(self) -> MapPainter:
        return MapPainter(
            self._submaps.snapshot(), self._map_from_level, self.parameters, self._stamp
        )

    def views(self, frozen: bool = False) -> Draw:
        # Stamp 0 is "the latest" to RViz, which has no TF as old as a latched message may be.
        return replace(self.painter(), stamp=0 if frozen else self._stamp).draw

    def current_map(self) -> MapPainter:
        if self.revision is None:
            raise FileError(EMPTY_MAP)
        return self.painter()

    def edge(self) -> None:
        """It sends none."""

    def verdicts(self) -> list[Verdict]:
        return list(filter(None, [self._sensors.order.verdict]))

    def figures(self) -> dict[str, object]:
        return {
            "sensor": self.sensor,
            "views": self._views,
            "submaps": len(self._submaps.closed),
            "voxels": self._submaps.voxel_count,
            "hand_held": bool(self._floor and self._floor.hand_held),
            "floor_seen": bool(self._floor and self._floor.seen),
        }

    def diagnostics(self) -> list[Diagnostic]:
        found, frame = [], self.parameters.map_frame
        if self._unplaced:
            text = f"nothing is added to the loaded map until TF places the robot in {frame}"
            found.append(Diagnostic(Level.WARN, "place", text))
        elif self._views and not self._located:
            text = f"TF lacks {frame}, so the map is in odometry's frame and no loop corrects it"
            found.append(Diagnostic(Level.OK, "place", text))
        if self._floor and not self._floor.seen:
            where = "guessed" if self._floor.hand_held else "that of the robot's root frame"
            text = f"no floor has been seen, so its height is {where}; show the sensor some"
            found.append(Diagnostic(Level.WARN, "floor", text))
        if self._sensors.warning:
            found.append(Diagnostic(Level.WARN, "sensor", self._sensors.warning))
        problems = {"image": self._sensors.colouring.problem, "path": self._path_problem}
        return found + [unused_input(name, why) for name, why in problems.items() if why]

    @classmethod
    def warm_up(cls) -> None:
        warm_up(cls(DenseParameters()))

    def _frame(self, inputs: SyncedInputs) -> str:
        """Of a stereo pair only the left camera need be in TF."""
        left = inputs.get(topics.IMAGE) if inputs.cause == topics.RIGHT.name else None
        return (left or inputs.trigger).frame

    def _body(self, inputs: SyncedInputs) -> Body:
        return find_body(self.tree, self._frame(inputs), self.parameters.odom_frame)

    def _follow_odometry(self, stamp: int, body: Body, odom_from_root: Pose) -> None:
        refuse_lapse(self.tree, body.root, stamp)
        if stamp - self._stamp > _BREAK:
            self._submaps.interrupt()
        self._stamp = stamp
        base = self.parameters.base_frame
        pose = self.tree.lookup(body.owner, base, stamp) if base else odom_from_root
        self._corrections.record(stamp, pose)

    def _follow_path(self, path: Path) -> None:
        frame, self._path_problem = self.parameters.map_frame, ""
        try:
            self._submaps.closed = self._corrections.apply(path, frame, self._submaps.closed)
        except DataError as error:
            self._path_problem = str(error)
        self._revision += 1

    def _is_due(self, stamp: int, odom_from_root: Pose) -> bool:
        if self.localising or not self._last_mapped:
            return not self.localising
        (then, pose), period = self._last_mapped, nanoseconds(self.parameters.period)
        if stamp - then < period:
            return False
        return stamp - then >= 2 * period or max(pose.distance(odom_from_root)) >= _SAME_VIEW

    def _locate(self, stamp: int, body: Body) -> bool:
        """Takes `map_from_odom` from TF. False if a loaded map must wait for it."""
        frame, submaps = self.parameters.map_frame, self._submaps
        _, last = self.tree.span(frame, body.owner) or (stamp, stamp)
        if not self.tree.joins(frame, body.owner) or (self._loaded and stamp - last > _BREAK):
            self._unplaced = self._loaded is not None
            return not self._unplaced
        pose = self.tree.lookup_nearest(frame, body.owner, stamp).matrix
        if not self._located:
            submaps.closed = [
                one if one.stamp is None else replace(one, map_from_odom=pose)
                for one in submaps.closed
            ]
        submaps.map_from_odom, self._located, self._unplaced = pose, True, False
        return True

    def _above_ground(
        self, measured: DepthMeasurement, floor: FloorEstimator, odom_from_root: Pose
    ) -> tuple[Array, Array]:
        """The points along level axes, and their heights: NaN beyond the sensor's reach."""
        sensor, model = measured.odom_from_sensor, measured.model
        carrier_from_odom = np.eye(4) if floor.hand_held else odom_from_root.inverse().matrix
        if floor.search(measured.points, carrier_from_odom @ sensor, not model.spherical):
            self._submaps.relevel(floor.plane @ carrier_from_odom)
        if floor.hand_held and not self._loaded:
            self._map_from_level = floor.odom_from_level
        axes = floor.odom_from_level[:3, :3]
        points = measured.points @ (sensor[:3, :3].T @ axes).astype(np.float32)
        plane = floor.refine(points, carrier_from_odom @ matrices.rigid(axes, sensor[:3, 3]))
        levels = ground_levels(points, model.reach, plane)
        assert levels is not None
        if not model.spherical:
            # Mismatches and reflections lie below the floor, and would pull the ground down.
            levels = np.maximum(
                levels, points @ np.array([*plane[:2], 0], np.float32) + float(plane[2])
            )
            levels[measured.points[:, 2] > model.reach] = np.nan
        return points, points[:, 2] - levels


def _is_hand_held(inputs: SyncedInputs, body: Body, frame: str) -> bool:
    """Whether TF has no robot under the sensor."""
    named = body.root.rpartition("/")[2].startswith("base")
    return not named and abs(inputs.transforms[body.root, frame].translation[2]) < _MOUNTED
