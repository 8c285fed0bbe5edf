"""The `loop_closure` capability."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.body import UNSCALED, Body, find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.loop_closure import bag_of_words, two_view_check
from tracking_nodes.core.loop_closure.back_end import BackEnd
from tracking_nodes.core.loop_closure.fixes import Fix
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.global_optimization import correct, job_for
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.discarded import DiscardedMaps
from tracking_nodes.core.stream.inputs import Input, Role, SyncedInputs
from tracking_nodes.core.stream.readings import Odometry, Payload, PoseEstimate
from tracking_nodes.core.vision import pnp
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage, decode

_FALSE_START, _BRIEF = 5, 3 * SECOND
"""A map of so few keyframes, or made in so short a time, is dropped if odometry's scale becomes
known, or stops being so."""
_PACE = 8
"""Keyframes between corrections, unless a loop is urgent. In a large map there are more."""


@dataclass(frozen=True)
class LoopParameters(Parameters):
    map_file: str = parameter(
        "",
        "The map that is loaded at start-up, if it exists, and by `~/load_map`, and that "
        "`~/save_map` writes.",
        live=True,
    )
    localise: bool = parameter(False, "Only find the robot in `map_file`, and change nothing.")
    map_frame: str = parameter("map", "The frame of the map.")
    publish_tf: bool = parameter(
        True, "Send the edge from `map_frame` to `odom`, if nothing else does.", live=True
    )
    post_date: float = parameter(
        0.2,
        "How far that edge is stamped ahead of the newest odometry.",
        unit="s",
        limits=(0, 1),
        live=True,
    )


@dataclass(frozen=True, eq=False)
class Localised:
    stamp: int
    map_from_base: Pose | None
    """None until it is known where in the map the robot is."""
    edge: Edge | None
    fixes: tuple[Fix, ...]
    """New ones. With odometry's poses they give every frame's final pose: see `fixes.in_map`."""


class LoopClosure(Capability[Localised]):
    NAME = "loop_closure"
    PARAMETERS = LoopParameters
    INPUTS = (
        Input("odometry", "vo/odom", Odometry, Role.TRIGGER),
        Input("keyframe", "vo/keyframe", Payload, Role.EVENTS),
        Input("initial_pose", "initialpose", PoseEstimate, Role.EVENTS, required=False),
    )
    USES_TF = True
    parameters: LoopParameters
    background: Background

    def __init__(self, parameters: LoopParameters) -> None:
        super().__init__(parameters)
        self.background = Background(process=True)
        self.revision = 0
        """Goes up whenever `global_map` changes."""
        self.discarded: DiscardedMaps[GlobalMap] = DiscardedMaps()
        self._loaded: GlobalMap | None = None
        self._begin(GlobalMap(metric=True))
        self.reset()

    @property
    def global_map(self) -> GlobalMap:
        return self._slam.global_map

    def load(self, global_map: GlobalMap) -> None:
        """Replaces the map. A reset returns to this one."""
        self._loaded = global_map
        self.reset()

    def reset(self) -> None:
        self.background.cancel()
        self.discarded.keep(
            len(self.global_map.keyframes) - self._inherited, lambda: self.global_map
        )
        self._begin(self._loaded.copy() if self._loaded else GlobalMap(metric=True))
        self._fix: Fix | None = None
        self._hint: Pose | None = None
        self._odometry: Odometry | None = None
        self._edge: Edge | None = None
        self._notes: dict[str, Diagnostic] = {}

    def transforms_wanted(self, trigger: Any, readings: Mapping[str, Any]) -> list[tuple[str, str]]:
        body = self._body(trigger)
        return [(body.owner, trigger.child)] if body.owner else []

    def process(self, inputs: SyncedInputs) -> Localised:
        odometry = self._odometry = inputs.trigger
        self._settle(inputs.real_time)
        fixes = []
        for payload in inputs.readings.get("keyframe", ()):
            try:
                fix = self._take(decode(payload.data), inputs.real_time)
            except DataError as error:
                self._notes["keyframe"] = Diagnostic(Level.ERROR, "keyframe", str(error))
            else:
                self._notes.pop("keyframe", None)
                fixes += [fix] if fix else []
        for guess in inputs.readings.get("initial_pose", ())[-1:]:
            self._take_hint(guess, odometry)
        pose = self._locate(odometry)
        self._update_edge(inputs, pose)
        return Localised(odometry.stamp, pose, self.edge(), tuple(fixes))

    def edge(self) -> Edge | None:
        """The latest correction, stamped to cover the newest odometry, whoever's that is."""
        if not (self._edge and self._odometry and self.parameters.publish_tf):
            return None
        stamp = max(self._odometry.stamp, self.tree.newest(self._body(self._odometry).root) or 0)
        stamp += nanoseconds(self.parameters.post_date)
        return Edge(self._edge.parent, self._edge.child, self._edge.parent_from_child, stamp, False)

    def finish(self) -> None:
        self._settle(real_time=False)
        if self._slam.mapping and len(self.global_map.constraints) > self._corrected:
            self._correct(real_time=False)

    def figures(self) -> dict[str, object]:
        loops = [
            constraint.kept for constraint in self.global_map.constraints if constraint.matches
        ]
        return {
            "places": len(self.global_map.keyframes),
            "loops": sum(loops),
            "loops_dropped": len(loops) - sum(loops),
            "located": self._fix is not None,
            "optimising": self.background.busy,
        }

    def diagnostics(self) -> list[Diagnostic]:
        size = "{places} places, {loops} loops".format(**self.figures())
        if self._fix:
            doing = "mapping" if self._slam.mapping else "localised"
            state = Diagnostic(Level.OK, "state", f"{doing}: {size}")
            if not self._slam.mapping and self._slam.misses > 3:
                text = (
                    f"nothing recognised in the last {self._slam.misses} views; going by odometry"
                )
                state = Diagnostic(Level.WARN, "state", text)
        elif self.global_map.keyframes:
            text = f"not yet localised ({size}); show it a mapped place, or give initialpose"
            state = Diagnostic(
                Level.WARN, "state", text, f"no place of the map ({size}) was recognised"
            )
        else:
            state = Diagnostic(Level.OK, "state", "waiting for the first keyframe")
        return [state, *self._notes.values()]

    @classmethod
    def warm_up(cls) -> None:
        pnp.warm_up()
        bag_of_words.warm_up()
        two_view_check.warm_up()

    def _begin(self, global_map: GlobalMap) -> None:
        self._slam = BackEnd(global_map, mapping=not self.parameters.localise)
        self._corrected, self._paced = len(global_map.constraints), len(global_map.keyframes)
        self._inherited = len(global_map.keyframes)
        self.revision += 1

    def _body(self, odometry: Odometry) -> Body:
        return find_body(self.tree, odometry.child, odometry.frame)

    def _take(self, message: KeyframeMessage, real_time: bool) -> Fix | None:
        if message.metric != self.global_map.metric:
            made = [keyframe.stamp for keyframe in self.global_map.keyframes]
            if not self._loaded and (len(made) <= _FALSE_START or made[-1] - made[0] <= _BRIEF):
                self.background.cancel()
                self._begin(GlobalMap(message.metric))
                self._fix = None
            elif self._slam.mapping or message.metric:
                has = "has" if self.global_map.metric else "lacks"
                raise DataError(
                    f"the map {has} the scale in metres that odometry "
                    f"{'lacks' if self.global_map.metric else 'has'}; "
                    "only a new map can go on from here"
                )
        size = len(self.global_map.keyframes), len(self.global_map.constraints)
        fix = self._slam.take(message)
        self._fix, self._hint = fix or self._fix, None
        self.revision += size != (len(self.global_map.keyframes), len(self.global_map.constraints))
        self._consider(real_time)
        return fix

    def _consider(self, real_time: bool) -> None:
        count = len(self.global_map.keyframes)
        looped = any(
            constraint.matches for constraint in self.global_map.constraints[self._corrected :]
        )
        due = self._slam.urgent or count - self._paced >= max(_PACE, count // 10)
        if looped and due and not self.background.busy:
            self._correct(real_time)

    def _correct(self, real_time: bool) -> None:
        self._corrected, self._paced = (
            len(self.global_map.constraints),
            len(self.global_map.keyframes),
        )
        self.background.start(correct, job_for(self.global_map), real_time=real_time)
        self._settle(real_time)

    def _settle(self, real_time: bool) -> None:
        if (corrected := self.background.take(real_time)) is not None:
            self._slam.apply(corrected)
            self._slam.urgent = False
            self.revision += 1

    def _take_hint(self, guess: PoseEstimate, odometry: Odometry) -> None:
        self._notes.pop("initialpose", None)
        if guess.frame not in ("", self.parameters.map_frame):
            why = f"it is in {guess.frame}, not {self.parameters.map_frame}"
        elif not self._loaded:
            why = "no map has been loaded"
        elif odometry.frame.endswith(UNSCALED):
            why = "odometry has no scale"
        else:
            self._hint = guess.pose @ odometry.pose.inverse()
            self._slam.hint(self._hint.matrix)
            return
        self._notes["initialpose"] = Diagnostic(
            Level.WARN, "initialpose", f"initialpose ignored: {why}"
        )

    def _locate(self, odometry: Odometry) -> Pose | None:
        if self._hint:
            return self._hint @ odometry.pose
        if self._fix is None:
            return None
        return Pose.from_matrix(self._fix.locate(self.global_map, odometry.pose.matrix))

    def _update_edge(self, inputs: SyncedInputs, map_from_base: Pose | None) -> None:
        odometry, settings = inputs.trigger, self.parameters
        body = self._body(odometry)
        odom, above = body.owner or odometry.frame, ""
        if odometry.frame.endswith(UNSCALED):
            above = "odometry has no scale"
        elif odom == settings.map_frame or len(self.tree.ancestry(odom)) > 1:
            above = f"another publisher places {body.root if odom == settings.map_frame else odom}"
        self._notes.pop("tf", None)
        if above:
            self._edge, self._notes["tf"] = None, Diagnostic(Level.OK, "tf", f"TF is off: {above}")
        elif map_from_base:
            odom_from_base = inputs.transforms.get((odom, odometry.child))
            if pose := odom_from_base if body.owner else odometry.pose:
                self._edge = Edge(settings.map_frame, odom, map_from_base @ pose.inverse())
