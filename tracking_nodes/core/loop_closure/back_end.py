"""Adds keyframes to the global map or localises them in it, and closes loops."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.anchors import Anchor, OdometryPose
from tracking_nodes.core.loop_closure.fixes import Fix
from tracking_nodes.core.loop_closure.global_map import Constraint, GlobalMap, MapKeyframe
from tracking_nodes.core.loop_closure.global_optimization import Corrected
from tracking_nodes.core.loop_closure.loop_detection import agrees, search
from tracking_nodes.core.loop_closure.revisits import adds_nothing, distant
from tracking_nodes.core.loop_closure.trail import ViewTrail, source_of
from tracking_nodes.core.loop_closure.verification import LoopMatch
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage

_REMEMBERED = 30
"""Keyframes of a LiDAR that count as recent. A camera's odometry lists those that it still has."""
_MAX_MISSES = 10
"""After so many misses a robot that is not mapping is looked for in the whole map."""
_STAND_IN = -1
"""The index of a query that was taken for a keyframe, for want of one."""


@dataclass
class _Known:
    """A keyframe that odometry still has."""

    pose: OdometryPose
    unit: float
    anchor: Anchor
    constraint: Constraint | None = None
    """If it became a keyframe: how that was reached, from the keyframe `before`."""
    before: "_Known | None" = None

    @property
    def kept(self) -> bool:
        """Whether it is a keyframe of the map, and so its own anchor."""
        return not self.anchor.sigmas.any()

    def onward(self, message: KeyframeMessage) -> Anchor:
        return self.anchor.onward(self.pose, message)


class _Seen(NamedTuple):
    message: KeyframeMessage
    anchor: Anchor


class BackEnd:
    def __init__(self, global_map: GlobalMap, mapping: bool) -> None:
        self.global_map = global_map
        self.mapping = mapping
        self.misses = 0
        """Views in a row that were not recognised."""
        self.urgent = False
        """Whether a loop has shown the map to be far off."""
        self._settled = len(global_map.keyframes)
        self._known: dict[int, _Known] = {}
        self._source = -1, -1
        self._last: _Seen | None = None
        self._recognised: _Seen | None = None
        self._trail = ViewTrail()
        self._first_id = 0
        self._adrift_from: int | None = None
        """The first keyframe after a break, until a loop reaches back past it."""
        self._placed: Anchor | None = None
        self._in_odom = not global_map.keyframes
        """Whether `map` is still `odom`: until a loop, or a gap in `odom`, shows it to be off."""

    def interrupt(self) -> None:
        """The place is in doubt. `relocalise` gets the views, until `place` is called."""
        self.misses, self._recognised = 0, None

    def relocalise(self, message: KeyframeMessage, guess: Anchor | None) -> Anchor | None:
        """Where a view is, if that is sure. It changes nothing in the map.

        One match within a user's `guess` is enough, since the two are independent.
        """
        message = _in_odometry_unit(message, 0)
        before = self._recognised
        if before and source_of(before.message) != source_of(message):
            self._recognised = None
        everywhere = np.ones(len(self.global_map.keyframes), bool)
        trusted, expected = self.misses < _MAX_MISSES, guess or self._carried(message)
        loop_match = self._recognise(
            message, everywhere, expected, trusted, at_once=trusted and guess is not None
        )
        return loop_match and Anchor.of(loop_match)

    def place(self, anchor: Anchor) -> None:
        """Says where the next view is. A loaded map needs this before its first view."""
        self._placed = anchor

    def carry_on(self, keyframe: int) -> None:
        """The map has been moved onto a new `odom`, whose first view repeats that keyframe."""
        self._placed, self._in_odom = Anchor.at(keyframe), not self.global_map.loops()

    def take(self, message: KeyframeMessage) -> Fix:
        keyframe_pose = message.keyframe_pose
        if self._source != source_of(message) or self._placed:
            if self._source[0] != message.run:
                self._first_id = self.global_map.next_id
            self._known, self._recognised = {}, None
            self._adrift_from = len(self.global_map.keyframes) or None
        if (last := self._last) and (last.message.run, last.message.resumed) != (
            message.run,
            message.resumed,
        ):
            self._in_odom = False
        self._source = source_of(message)
        message = _in_odometry_unit(message, self._first_id)
        anchor = self._map(message) if self.mapping else self._localise(message)
        self._last = _Seen(message, anchor)
        keyframe_from_base = anchor.keyframe_from_view @ matrices.inverse(message.base_from_view)
        if self._in_odom:
            odom_from_keyframe = self.global_map.keyframes[anchor.keyframe].map_from_view
            keyframe_from_base = matrices.inverse(odom_from_keyframe) @ message.odom_from_base
            anchor = anchor._replace(ratio=1.0)
        at = keyframe_pose.stamp, message.resumed, message.odom_from_base
        return Fix(*at, anchor.keyframe, keyframe_from_base, anchor.ratio)

    def apply(self, corrected: Corrected) -> None:
        """Keyframes that have been added since the job began follow the others."""
        for constraint, kept in zip(self.global_map.constraints, corrected.kept, strict=False):
            constraint.kept = bool(kept)
        if self._in_odom and not any(loop.kept for loop in self.global_map.loops()):
            return
        for keyframe, pose, scale, points in zip(
            self.global_map.keyframes,
            corrected.poses,
            corrected.scales,
            corrected.points,
            strict=False,
        ):
            observations = keyframe.view.observations.copy()
            observations["point"] = points
            keyframe.view = keyframe.view._replace(observations=observations)
            keyframe.map_from_view, keyframe.scale = pose, float(scale)
        self._settled, self._in_odom = len(corrected.poses), False
        for constraint in self.global_map.constraints[len(corrected.kept) :]:
            self._follow(constraint)

    def _localise(self, message: KeyframeMessage) -> Anchor:
        expected = self._expected(message)
        everywhere = np.ones(len(self.global_map.keyframes), bool)
        loop_match = self._recognise(message, everywhere, expected, self.misses < _MAX_MISSES)
        return Anchor.of(loop_match) if loop_match else expected

    def _map(self, message: KeyframeMessage) -> Anchor:
        keyframe_pose, global_map = message.keyframe_pose, self.global_map
        reference = self._known[max(self._known)] if self._known else None
        self._revise(message)
        if keyframe_pose.query and reference:
            return self._query(message, self._known.get(keyframe_pose.number, reference))
        index = _STAND_IN if keyframe_pose.query else keyframe_pose.number
        if not global_map.keyframes:
            return self._keep(index, message, None, None)
        anchor = reference.onward(message) if reference else self._expected(message)
        recent = [known.anchor.keyframe for known in self._known.values() if known.kept]
        allowed = distant(global_map, keyframe_pose.view, recent)
        loop_match = self._recognise(message, allowed, anchor, trusted=True)
        expected = loop_match and agrees(global_map, anchor, loop_match)
        if loop_match and expected and adds_nothing(global_map, loop_match, recent):
            self._in_odom = False
            self._known[index] = _Known(
                OdometryPose.of(message), message.unit, Anchor.of(loop_match)
            )
            return self._known[index].anchor
        kept = self._keep(index, message, anchor, reference)
        if loop_match:
            self._close(Anchor.of(loop_match), kept.keyframe, anchor, loop_match)
        return kept

    def _query(self, message: KeyframeMessage, reference: _Known) -> Anchor:
        """A parked robot makes no keyframes, so after a break its queries may close the loop."""
        anchor = reference.onward(message)
        if self._adrift_from is not None and reference.constraint:
            earlier = np.arange(len(self.global_map.keyframes)) < self._adrift_from
            if loop_match := self._recognise(message, earlier, anchor, trusted=True):
                loop = Anchor.of(loop_match).then(OdometryPose.of(message), reference.pose, message)
                self._close(loop, reference.anchor.keyframe, anchor, loop_match)
        return anchor

    def _expected(self, message: KeyframeMessage) -> Anchor:
        """A placed view is linked only weakly, since the match that placed it becomes a loop."""
        placed, self._placed = self._placed, None
        depth = message.keyframe_pose.view.depth
        anchor = placed.loosened(depth, 0.0) if placed else self._carried(message)
        assert anchor
        return anchor

    def _carried(self, message: KeyframeMessage) -> Anchor | None:
        """Where a view should be, going by the last one."""
        keyframe_pose, depth = message.keyframe_pose, message.keyframe_pose.view.depth
        if self._last is None:
            return None
        last, anchor = self._last.message, self._last.anchor
        if last.run == message.run:
            anchor = anchor.onward(OdometryPose.of(last), message)
            if last.keyframe_pose.segment == keyframe_pose.segment:
                return anchor
        speed = max(depth, 2 * float(np.linalg.norm(last.keyframe_pose.view.velocity[:3])))
        return anchor.loosened(
            speed * (abs(keyframe_pose.stamp - last.keyframe_pose.stamp) / SECOND + 0.1)
        )

    def _recognise(
        self,
        message: KeyframeMessage,
        allowed: Array,
        expected: Anchor | None,
        trusted: bool,
        at_once: bool = False,
    ) -> LoopMatch | None:
        """A match that contradicts the expected pose counts only if the previous match agrees."""
        before = self._recognised
        self._trail.add(message)
        loop_match = search(self.global_map, self._trail, allowed, expected if trusted else None)
        self.misses += 1
        if loop_match is None:
            return None
        self._recognised = _Seen(message, Anchor.of(loop_match))
        if not (at_once or (expected and agrees(self.global_map, expected, loop_match))):
            if before is None:
                return None
            carried = before.anchor.onward(OdometryPose.of(before.message), message)
            if not agrees(self.global_map, carried, loop_match):
                return None
        self.misses = 0
        return loop_match

    def _keep(
        self, index: int, message: KeyframeMessage, anchor: Anchor | None, before: _Known | None
    ) -> Anchor:
        keyframe_pose, mount = message.keyframe_pose, message.base_from_view
        keyframe = MapKeyframe(
            keyframe_pose.stamp, keyframe_pose.view, mount, message.odom_from_base @ mount
        )
        number = self.global_map.add(keyframe)
        constraint = anchor.constraint(number) if anchor else None
        if constraint:
            self.global_map.constraints.append(constraint)
            self._follow(constraint)
        self._known[index] = _Known(
            OdometryPose.of(message), message.unit, Anchor.at(number), constraint, before
        )
        return self._known[index].anchor

    def _close(self, loop: Anchor, keyframe: int, expected: Anchor, loop_match: LoopMatch) -> None:
        self.global_map.constraints.append(loop.constraint(keyframe, loop_match.matches))
        self.urgent |= not agrees(self.global_map, expected, loop_match, within=0.03)
        if self._adrift_from is not None and loop_match.keyframe < self._adrift_from:
            self._adrift_from, self.urgent = None, True

    def _revise(self, message: KeyframeMessage) -> None:
        """Takes in what odometry's adjustments have changed, and forgets what it has forgotten."""
        keyframe_pose = message.keyframe_pose
        poses = dict(zip(keyframe_pose.revised.tolist(), keyframe_pose.revised_poses, strict=True))
        for index, known in list(self._known.items()):
            if index in poses:
                known.pose = known.pose._replace(world_from_view=poses[index])
            elif keyframe_pose.view.lidar and index >= max(keyframe_pose.number - _REMEMBERED, 0):
                continue
            elif index != _STAND_IN or len(self._known) > 1:
                self._known.pop(index).before = None
        for known in self._known.values():
            if known.constraint and (before := known.before):
                step = matrices.inverse(before.pose.world_from_view) @ known.pose.world_from_view
                step = matrices.scaled(step, known.unit * before.anchor.ratio)
                known.constraint.first_from_second = before.anchor.keyframe_from_view @ step
                self._follow(known.constraint)

    def _follow(self, constraint: Constraint) -> None:
        """Puts a keyframe that no correction has seen where odometry has it."""
        if not (constraint.matches or self._in_odom) and constraint.second >= self._settled:
            first, second = (
                self.global_map.keyframes[constraint.first],
                self.global_map.keyframes[constraint.second],
            )
            second.map_from_view = first.locate(constraint.first_from_second)
            second.scale = first.scale * constraint.ratio


def carried_to(anchor: Anchor, message: KeyframeMessage, other: KeyframeMessage) -> Anchor:
    """From the anchor of `message`'s view to that of `other`'s, by odometry."""
    return anchor.onward(OdometryPose.of(message), _in_odometry_unit(other, 0))


def _in_odometry_unit(message: KeyframeMessage, first_id: int) -> KeyframeMessage:
    view = message.keyframe_pose.view.converted(message.unit, first_id)
    return message._replace(keyframe_pose=message.keyframe_pose._replace(view=view))
