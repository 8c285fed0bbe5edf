"""The `loop_closure` capability."""

from functools import partial
from typing import cast

from tracking_nodes.core.diagnostics import Diagnostic, Level, tf_withheld
from tracking_nodes.core.errors import EMPTY_MAP, DataError, FileError, ParameterError
from tracking_nodes.core.geometry.body import UNSCALED
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.loop_closure import bag_of_words, topics, two_view_check
from tracking_nodes.core.loop_closure.back_end import BackEnd
from tracking_nodes.core.loop_closure.fixes import Fix
from tracking_nodes.core.loop_closure.front_ends import (
    CAMERA,
    FRONT_ENDS,
    LIDAR,
    FrontEndChoice,
    FrontEndKind,
)
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.global_optimization import correct, job_for
from tracking_nodes.core.loop_closure.late_scale import in_metres
from tracking_nodes.core.loop_closure.map_display import display
from tracking_nodes.core.loop_closure.map_edge import MapEdge
from tracking_nodes.core.loop_closure.parameters import LoopParameters
from tracking_nodes.core.loop_closure.relocalisation import KeyframeRelocaliser
from tracking_nodes.core.loop_closure.result import Localised
from tracking_nodes.core.loop_closure.status import input_problems, place_problem, state_of
from tracking_nodes.core.loop_closure.wheel_bridge import WheelBridge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.map_capability import Draw, MapCapability
from tracking_nodes.core.stream.readings import Odometry, Payload, PoseEstimate
from tracking_nodes.core.vision import pnp
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage

_FALSE_START, _BRIEF = 5, 3 * SECOND
"""A map of so few keyframes, or made in so short a time, is dropped if odometry's scale becomes
known, or stops being so, or if a LiDAR joins the camera."""
_PACE = 8
"""Keyframes between corrections, unless a loop is urgent. In a large map there are more."""


class LoopClosure(MapCapability[Localised, GlobalMap]):
    NAME = "loop_closure"
    PARAMETERS = LoopParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    MAP_FORMAT = "visual_map"
    parameters: LoopParameters
    background: Background

    def __init__(self, parameters: LoopParameters) -> None:
        super().__init__(parameters)
        self.background = Background(process=True)
        self._revision = 0
        self._loaded: GlobalMap | None = None
        self._begin(GlobalMap(metric=True))
        self.reset()

    @property
    def global_map(self) -> GlobalMap:
        return self._back_end.global_map

    @property
    def revision(self) -> int:
        return self._revision

    @property
    def localising(self) -> bool:
        return self.parameters.localise

    def load(self, content: GlobalMap) -> None:
        self._loaded = content
        self.reset()

    def unjoined(self) -> GlobalMap | None:
        """What was seen while the place in the loaded map was not known, as a map of its own."""
        return (
            self._relocaliser.unjoined() if self._relocaliser and self._relocaliser.held else None
        )

    def reset(self) -> None:
        self.background.cancel()
        self.discarded.keep(
            len(self.global_map.keyframes) - self._inherited, lambda: self.global_map
        )
        if self._relocaliser:
            self.discarded.keep(self._relocaliser.held, self._relocaliser.unjoined)
        self._begin(self._loaded.copy() if self._loaded else GlobalMap(metric=True))
        self._choice = FrontEndChoice(LIDAR if self.global_map.lidar else CAMERA)
        self._fix: Fix | None = None
        self._odometry: Odometry | None = None
        self._map_edge = MapEdge(self.tree)
        self._wheels = WheelBridge()
        self._notes: dict[str, Diagnostic] = {}

    @property
    def front_end(self) -> FrontEndKind:
        """The odometry that is followed: that of the map's sensor, or else the LiDAR's."""
        return self._choice.followed

    def ignores(self, name: str) -> bool:
        if self.front_end is LIDAR:
            return CAMERA.reads(name)
        return LIDAR.reads(name) and not self._is_false_start()

    def transforms_wanted(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        return self._map_edge.lookups(cast(Odometry, inputs.trigger))

    def process(self, inputs: SyncedInputs) -> Localised:
        odometry = cast(Odometry, inputs.trigger)
        self._choice.add(inputs)
        if self._choice.lidar_joins(inputs, self.topics) and self._is_false_start():
            self._choice.followed, self._wheels = LIDAR, WheelBridge()
            self._start_again(metric=True)
        if not inputs.get(self.front_end.odometry):
            return Localised(odometry.stamp, None, None, ())
        self._odometry, on_tf = odometry, self._map_edge.odometry_on_tf(inputs, odometry)
        self._apply_optimization(inputs.real_time)
        self._wheels.add(odometry, on_tf)
        for guess in self._choice.take(topics.INITIAL_POSE)[-1:]:
            self._take_hint(guess, odometry)
        keyframes = self._choice.take(self.front_end.keyframe)
        fixes = [fix for one in keyframes for fix in self._add_keyframe(one, inputs.real_time)]
        pose = self._locate(odometry)
        frame, metric = self.parameters.map_frame, self.global_map.metric
        self._map_edge.update(odometry, on_tf, pose, frame, metric)
        return Localised(odometry.stamp, pose, self.edge(), tuple(fixes))

    @property
    def problem(self) -> str:
        """Why the place in a loaded map is not known, once that is an error."""
        return place_problem(self._back_end, self._relocaliser)

    def edge(self) -> Edge | None:
        if not (self._odometry and self.parameters.publish_tf):
            return None
        return self._map_edge.stamped(self._odometry, self.parameters.post_date)

    def views(self, frozen: bool = False) -> Draw:
        # Stamp 0 is "the latest" to RViz, which has no TF as old as a latched message may be.
        stamp = self._odometry.stamp if self._odometry and not frozen else 0
        global_map = self.global_map.copy() if frozen else self.global_map
        return partial(display, global_map, self.parameters.map_frame, stamp)

    def current_map(self) -> GlobalMap:
        if self.localising:
            raise ParameterError("localise leaves the map as it is; start without it to save one")
        if not self.global_map.keyframes:
            raise FileError(EMPTY_MAP)
        unchanged = len(self.global_map.keyframes) == self._inherited
        if unchanged and self._relocaliser and self._relocaliser.held:
            raise FileError(
                "the place has not been recognised, so nothing was added to the loaded map; "
                f"show the {self.front_end.sensor} a mapped place first"
            )
        return self.global_map.copy()

    def finish(self) -> None:
        self._apply_optimization(real_time=False)
        grown = len(self.global_map.constraints) > self._corrected
        if grown and self.global_map.has_news(since=0):
            self._optimize(real_time=False)

    def figures(self) -> dict[str, object]:
        loops = [
            constraint.kept for constraint in self.global_map.constraints if constraint.matches
        ]
        return {
            "places": len(self.global_map.keyframes),
            "loops": sum(loops),
            "loops_dropped": len(loops) - sum(loops),
            "sensor": self.front_end.sensor,
            "located": self._fix is not None,
            "optimising": self.background.busy,
        }

    def diagnostics(self) -> list[Diagnostic]:
        found = [state_of(self._back_end, self._relocaliser), *self._notes.values()]
        heeded = [one for one in FRONT_ENDS if not self.ignores(one.odometry.name)]
        found += input_problems(heeded, self.topics, self.global_map, bool(self._odometry))
        if self._relocaliser and (held := self._relocaliser.held):
            text = f"{held} keyframes are held back, since their place in the map is not known"
            found.append(Diagnostic(Level.OK, "held", text))
        found += tf_withheld(self._map_edge.obstacle)
        return found

    @classmethod
    def warm_up(cls) -> None:
        pnp.warm_up()
        bag_of_words.warm_up()
        two_view_check.warm_up()

    def _begin(self, global_map: GlobalMap) -> None:
        self._back_end = BackEnd(global_map, mapping=not self.parameters.localise)
        self._relocaliser = KeyframeRelocaliser(self._back_end) if global_map.keyframes else None
        self._corrected, self._paced = len(global_map.constraints), len(global_map.keyframes)
        self._inherited = len(global_map.keyframes)
        self._followed: tuple[int, str] | None = None
        """The run of the last keyframe, and the frame whose pose it gave."""
        self._revision += 1

    def _is_false_start(self) -> bool:
        made = self.global_map.keyframes
        brief = len(made) <= _FALSE_START or made[-1].stamp - made[0].stamp <= _BRIEF
        return brief and not self._loaded

    def _start_again(self, metric: bool) -> None:
        self.background.cancel()
        self._begin(GlobalMap(metric))
        self._fix = None

    def _add_keyframe(self, payload: Payload, real_time: bool) -> list[Fix]:
        try:
            message = self.front_end.decode(payload.data)
            self._start_again_if_mounted(message, payload.frame)
            fixes = self._take(message, real_time)
        except DataError as error:
            self._notes["keyframe"] = Diagnostic(Level.ERROR, "keyframe", str(error))
            return []
        self._notes.pop("keyframe", None)
        self._followed = message.run, payload.frame
        return fixes

    def _start_again_if_mounted(self, message: KeyframeMessage, child: str) -> None:
        """A late mount starts a new `odom`. The map so far has the sensor's height and tilt."""
        if self._loaded or not (self._followed and message.metric and self.global_map.metric):
            return
        if self._followed[0] != message.run and self._followed[1] != child:
            if not self._is_false_start():
                self.discarded.keep(len(self.global_map.keyframes), lambda: self.global_map)
            self._start_again(metric=True)

    def _take(self, message: KeyframeMessage, real_time: bool) -> list[Fix]:
        if message.metric != self.global_map.metric:
            if self._is_false_start():
                self._start_again(message.metric)
            elif message.metric and not self._loaded:
                self._take_scale(message)
            elif message.metric:
                # To a loaded map without scale, the metre is one more unit.
                message = message._replace(metric=False)
            elif self._back_end.mapping:
                raise DataError(
                    "the map has the scale in metres that odometry lacks; "
                    "only a new map can go on from here"
                )
        size = len(self.global_map.keyframes), len(self.global_map.constraints)
        if self._relocaliser:
            fixes = self._relocaliser.take(message, self._wheels.covers(message.resumed))
        else:
            fixes = [self._back_end.take(message)]
        self._fix = fixes[-1] if fixes else None
        self._revision += size != (len(self.global_map.keyframes), len(self.global_map.constraints))
        self._optimize_if_due(real_time)
        return fixes

    def _optimize_if_due(self, real_time: bool) -> None:
        count = len(self.global_map.keyframes)
        due = self._back_end.urgent or count - self._paced >= max(_PACE, count // 10)
        if due and not self.background.busy and self.global_map.has_news(since=self._corrected):
            self._optimize(real_time)

    def _optimize(self, real_time: bool) -> None:
        self._corrected = len(self.global_map.constraints)
        self._paced = len(self.global_map.keyframes)
        self.background.start(correct, job_for(self.global_map), real_time=real_time)
        self._apply_optimization(real_time)

    def _apply_optimization(self, real_time: bool) -> None:
        if (corrected := self.background.take(real_time)) is not None:
            self._back_end.apply(corrected)
            self._back_end.urgent = False
            self._revision += 1

    def _take_scale(self, message: KeyframeMessage) -> None:
        """An unscaled map that cannot be put into metres is set aside for a new one."""
        self.background.cancel()
        if not (scaled := in_metres(self.global_map, message)):
            self.discarded.keep(len(self.global_map.keyframes), lambda: self.global_map)
        self._begin(scaled[0] if scaled else GlobalMap(metric=True))
        self._relocaliser, self._inherited = None, 0
        if scaled:
            self._back_end.carry_on(scaled[1])

    def _take_hint(self, guess: PoseEstimate, odometry: Odometry) -> None:
        self._notes.pop("initialpose", None)
        if guess.frame not in ("", self.parameters.map_frame):
            why = f"it is in {guess.frame}, not {self.parameters.map_frame}"
        elif not self._relocaliser:
            why = "no map has been loaded"
        elif odometry.frame.endswith(UNSCALED) or not self.global_map.metric:
            why = f"{'the map' if not self.global_map.metric else 'odometry'} has no scale"
        else:
            self._relocaliser.hint((guess.pose @ odometry.pose.inverse()).matrix)
            self._fix = None
            return
        self._notes["initialpose"] = Diagnostic(
            Level.WARN, "initialpose", f"initialpose ignored: {why}", unused=True
        )

    def _locate(self, odometry: Odometry) -> Pose | None:
        if self._fix is None:
            return None
        return Pose.from_matrix(self._fix.locate(self.global_map, odometry.pose.matrix))
