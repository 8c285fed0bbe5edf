"""The `loop_closure` capability."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.body import UNSCALED, Body, find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.health import Finding, Level
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.discarded import DiscardedMaps
from tracking_nodes.core.stream.inputs import Bundle, Input, Role
from tracking_nodes.core.stream.readings import Odometry, Payload, PoseEstimate
from tracking_nodes.core.visual_slam import places, two_view_check
from tracking_nodes.core.visual_slam.atlas import Atlas
from tracking_nodes.core.visual_slam.correction import correct, job_for
from tracking_nodes.core.visual_slam.fixes import Fix
from tracking_nodes.core.visual_slam.keyframe import Keyframe, decode
from tracking_nodes.core.visual_slam.rehearsal import rehearse_odometry
from tracking_nodes.core.visual_slam.slam import Slam

_FALSE_START, _BRIEF = 5, 3 * SECOND
"""A map of so few places, or made in so short a time, is dropped if odometry's scale becomes
known, or stops being so."""
_PACE = 8
"""Places between corrections, unless a loop is urgent. In a large map there are more."""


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
        """Goes up whenever `atlas` changes."""
        self.discarded: DiscardedMaps[Atlas] = DiscardedMaps()
        self._loaded: Atlas | None = None
        self._begin(Atlas(metric=True))
        self.reset()

    @property
    def atlas(self) -> Atlas:
        return self._slam.atlas

    def load(self, atlas: Atlas) -> None:
        """Replaces the map. A reset returns to this one."""
        self._loaded = atlas
        self.reset()

    def reset(self) -> None:
        self.background.cancel()
        self.discarded.keep(len(self.atlas.places) - self._inherited, lambda: self.atlas)
        self._begin(self._loaded.copy() if self._loaded else Atlas(metric=True))
        self._fix: Fix | None = None
        self._hint: Pose | None = None
        self._odometry: Odometry | None = None
        self._edge: Edge | None = None
        self._notes: dict[str, Finding] = {}

    def transforms_wanted(self, trigger: Any, readings: Mapping[str, Any]) -> list[tuple[str, str]]:
        body = self._body(trigger)
        return [(body.owner, trigger.child)] if body.owner else []

    def process(self, bundle: Bundle) -> Localised:
        odometry = self._odometry = bundle.trigger
        self._settle(bundle.hurried)
        fixes = []
        for payload in bundle.readings.get("keyframe", ()):
            try:
                fix = self._take(decode(payload.data), bundle.hurried)
            except DataError as error:
                self._notes["keyframe"] = Finding(Level.ERROR, "keyframe", str(error))
            else:
                self._notes.pop("keyframe", None)
                fixes += [fix] if fix else []
        for guess in bundle.readings.get("initial_pose", ())[-1:]:
            self._take_hint(guess, odometry)
        pose = self._locate(odometry)
        self._update_edge(bundle, pose)
        return Localised(odometry.stamp, pose, self.edge(), tuple(fixes))

    def edge(self) -> Edge | None:
        """The latest correction, stamped to cover the newest odometry, whoever's that is."""
        if not (self._edge and self._odometry and self.parameters.publish_tf):
            return None
        stamp = max(self._odometry.stamp, self.tree.newest(self._body(self._odometry).root) or 0)
        stamp += nanoseconds(self.parameters.post_date)
        return Edge(self._edge.parent, self._edge.child, self._edge.parent_from_child, stamp, False)

    def finish(self) -> None:
        self._settle(hurried=False)
        if self._slam.mapping and len(self.atlas.links) > self._corrected:
            self._correct(hurried=False)

    def figures(self) -> dict[str, object]:
        loops = [link.kept for link in self.atlas.links if link.matches]
        return {
            "places": len(self.atlas.places),
            "loops": sum(loops),
            "loops_dropped": len(loops) - sum(loops),
            "located": self._fix is not None,
            "optimising": self.background.busy,
        }

    def findings(self) -> list[Finding]:
        size = "{places} places, {loops} loops".format(**self.figures())
        if self._fix:
            doing = "mapping" if self._slam.mapping else "localised"
            state = Finding(Level.OK, "state", f"{doing}: {size}")
            if not self._slam.mapping and self._slam.misses > 3:
                text = (
                    f"nothing recognised in the last {self._slam.misses} views; going by odometry"
                )
                state = Finding(Level.WARN, "state", text)
        elif self.atlas.places:
            text = f"not yet localised ({size}); show it a mapped place, or give initialpose"
            state = Finding(
                Level.WARN, "state", text, f"no place of the map ({size}) was recognised"
            )
        else:
            state = Finding(Level.OK, "state", "waiting for the first keyframe")
        return [state, *self._notes.values()]

    @classmethod
    def warm_up(cls) -> None:
        rehearse_odometry()
        places.warm_up()
        two_view_check.warm_up()

    def _begin(self, atlas: Atlas) -> None:
        self._slam = Slam(atlas, mapping=not self.parameters.localise)
        self._corrected, self._paced = len(atlas.links), len(atlas.places)
        self._inherited = len(atlas.places)
        self.revision += 1

    def _body(self, odometry: Odometry) -> Body:
        return find_body(self.tree, odometry.child, odometry.frame)

    def _take(self, keyframe: Keyframe, hurried: bool) -> Fix | None:
        if keyframe.metric != self.atlas.metric:
            made = [place.stamp for place in self.atlas.places]
            if not self._loaded and (len(made) <= _FALSE_START or made[-1] - made[0] <= _BRIEF):
                self.background.cancel()
                self._begin(Atlas(keyframe.metric))
                self._fix = None
            elif self._slam.mapping or keyframe.metric:
                has = "has" if self.atlas.metric else "lacks"
                raise DataError(
                    f"the map {has} the scale in metres that odometry "
                    f"{'lacks' if self.atlas.metric else 'has'}; only a new map can go on from here"
                )
        size = len(self.atlas.places), len(self.atlas.links)
        fix = self._slam.take(keyframe)
        self._fix, self._hint = fix or self._fix, None
        self.revision += size != (len(self.atlas.places), len(self.atlas.links))
        self._consider(hurried)
        return fix

    def _consider(self, hurried: bool) -> None:
        count = len(self.atlas.places)
        looped = any(link.matches for link in self.atlas.links[self._corrected :])
        due = self._slam.urgent or count - self._paced >= max(_PACE, count // 10)
        if looped and due and not self.background.busy:
            self._correct(hurried)

    def _correct(self, hurried: bool) -> None:
        self._corrected, self._paced = len(self.atlas.links), len(self.atlas.places)
        self.background.start(correct, job_for(self.atlas), hurried=hurried)
        self._settle(hurried)

    def _settle(self, hurried: bool) -> None:
        if (corrected := self.background.take(hurried)) is not None:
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
        self._notes["initialpose"] = Finding(
            Level.WARN, "initialpose", f"initialpose ignored: {why}"
        )

    def _locate(self, odometry: Odometry) -> Pose | None:
        if self._hint:
            return self._hint @ odometry.pose
        if self._fix is None:
            return None
        return Pose.from_matrix(self._fix.locate(self.atlas, odometry.pose.matrix))

    def _update_edge(self, bundle: Bundle, map_from_base: Pose | None) -> None:
        odometry, settings = bundle.trigger, self.parameters
        body = self._body(odometry)
        odom, above = body.owner or odometry.frame, ""
        if odometry.frame.endswith(UNSCALED):
            above = "odometry has no scale"
        elif odom == settings.map_frame or len(self.tree.ancestry(odom)) > 1:
            above = f"another publisher places {body.root if odom == settings.map_frame else odom}"
        self._notes.pop("tf", None)
        if above:
            self._edge, self._notes["tf"] = None, Finding(Level.OK, "tf", f"TF is off: {above}")
        elif map_from_base:
            odom_from_base = bundle.transforms.get((odom, odometry.child))
            if pose := odom_from_base if body.owner else odometry.pose:
                self._edge = Edge(settings.map_frame, odom, map_from_base @ pose.inverse())
