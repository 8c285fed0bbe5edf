"""Adds keyframes to the atlas or localises them in it, and closes loops."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.visual_slam.atlas import Atlas, Link, Place
from tracking_nodes.core.visual_slam.correction import Corrected
from tracking_nodes.core.visual_slam.fixes import Fix
from tracking_nodes.core.visual_slam.keyframe import Keyframe
from tracking_nodes.core.visual_slam.loop_search import agrees, search
from tracking_nodes.core.visual_slam.revisit import Revisit
from tracking_nodes.core.visual_slam.ties import Tie
from tracking_nodes.core.visual_slam.view import View

_CLOSE = 0.15
"""A view this like a place, by the measure of `LocalMap.nearest`, adds nothing to it."""
_RECENT = 8
"""So many of the latest places are never taken for a revisit."""
_IN_SIGHT = 15
_PATIENCE = 10
"""After so many misses a robot that only localises is looked for in the whole map."""
_HINT = 2.0, 1.0
"""How far off a user's initial pose may be, in the scene's depths and in radians."""
_STAND_IN = -1
"""The index of a query that was taken for a keyframe, for want of one."""


@dataclass
class _Known:
    """A keyframe that odometry still has."""

    world_from_view: Array
    unit: float
    tie: Tie
    link: Link | None = None
    """If it became a place: how that was reached, from the keyframe `before`."""
    before: "_Known | None" = None


class _Seen(NamedTuple):
    keyframe: Keyframe
    tie: Tie


class Slam:
    def __init__(self, atlas: Atlas, mapping: bool) -> None:
        self.atlas = atlas
        self.mapping = mapping
        self.misses = 0
        """Views in a row that were not recognised."""
        self.urgent = False
        """Whether a loop has shown the map to be far off."""
        self._settled = len(atlas.places)
        self._known: dict[int, _Known] = {}
        self._source = -1, -1
        self._last: _Seen | None = None
        self._recognised: _Seen | None = None
        self._first_id = 0
        self._adrift_from: int | None = None
        """The first place after a break, until a loop reaches back past it."""
        self._hint: Array | None = None

    def hint(self, map_from_odom: Array) -> None:
        """Roughly where the robot is, according to its user."""
        self._hint = map_from_odom

    def take(self, keyframe: Keyframe) -> Fix | None:
        """None while it is not known where in the map the robot is."""
        sketch = keyframe.sketch
        if self._source != (keyframe.run, sketch.segment) or self._hint is not None:
            if self._source[0] != keyframe.run:
                self._first_id = self.atlas.next_id
            self._known, self._recognised = {}, None
            self._adrift_from = len(self.atlas.places) or None
        self._source = keyframe.run, sketch.segment
        view = sketch.view.converted(keyframe.unit, self._first_id)
        keyframe = keyframe._replace(sketch=sketch._replace(view=view))
        tie = self._map(keyframe) if self.mapping else self._localise(keyframe)
        if tie is None:
            return None
        self._last = _Seen(keyframe, tie)
        place_from_base = tie.place_from_view @ matrices.inverse(keyframe.base_from_view)
        at = sketch.stamp, keyframe.resumed, keyframe.odom_from_base
        return Fix(*at, tie.place, place_from_base, tie.ratio)

    def apply(self, corrected: Corrected) -> None:
        """Places that have been added since the job began follow the others."""
        for place, pose, scale, points in zip(
            self.atlas.places, corrected.poses, corrected.scales, corrected.points, strict=False
        ):
            sightings = place.view.sightings.copy()
            sightings["point"] = points
            place.view = place.view._replace(sightings=sightings)
            place.map_from_view, place.scale = pose, float(scale)
        for link, kept in zip(self.atlas.links, corrected.kept, strict=False):
            link.kept = bool(kept)
        self._settled = len(corrected.poses)
        for link in self.atlas.links[len(corrected.kept) :]:
            self._follow(link)

    def _localise(self, keyframe: Keyframe) -> Tie | None:
        expected = self._carried(keyframe)
        everywhere = np.ones(len(self.atlas.places), bool)
        revisit = self._recognise(keyframe, everywhere, expected, self.misses < _PATIENCE)
        return Tie.of(revisit) if revisit else expected

    def _map(self, keyframe: Keyframe) -> Tie | None:
        sketch, atlas = keyframe.sketch, self.atlas
        reference = self._known[max(self._known)] if self._known else None
        self._revise(keyframe)
        if sketch.query and reference:
            return self._query(keyframe, self._known.get(sketch.number, reference))
        index = _STAND_IN if sketch.query else sketch.number
        if not atlas.places:
            return self._keep(index, keyframe, None, None)
        tie = _onward(reference, keyframe) if reference else self._carried(keyframe)
        revisit = self._recognise(keyframe, self._distant(sketch.view), tie, trusted=True)
        if tie is None:
            self._adrift_from = None
            return revisit and self._keep(index, keyframe, Tie.of(revisit), None)
        if revisit and self._adds_nothing(tie, revisit):
            self._known[index] = _Known(sketch.world_from_view, keyframe.unit, Tie.of(revisit))
            return self._known[index].tie
        kept = self._keep(index, keyframe, tie, reference)
        if revisit:
            self._close(Tie.of(revisit), kept.place, tie, revisit)
        return kept

    def _query(self, keyframe: Keyframe, reference: _Known) -> Tie:
        """A parked robot makes no keyframes, so after a break its queries may close the loop."""
        tie, view = _onward(reference, keyframe), keyframe.sketch.view
        if self._adrift_from is not None and reference.link:
            earlier = np.arange(len(self.atlas.places)) < self._adrift_from
            if revisit := self._recognise(keyframe, earlier, tie, trusted=True):
                back = matrices.inverse(_step(reference.world_from_view, keyframe))
                loop = Tie.of(revisit).then(back, view.depth, keyframe.metric)
                self._close(loop, reference.tie.place, tie, revisit)
        return tie

    def _carried(self, keyframe: Keyframe) -> Tie | None:
        """Where a view should be, going by the user's hint or else by the last view."""
        sketch, depth = keyframe.sketch, keyframe.sketch.view.depth
        if self._hint is not None:
            pose = self._hint @ keyframe.odom_from_base @ keyframe.base_from_view
            self._hint, self.misses = None, 0
            return Tie.nearest(self.atlas, pose).loosened(_HINT[0] * depth, _HINT[1])
        if self._last is None:
            return None
        last, tie = self._last.keyframe, self._last.tie
        if last.run == keyframe.run:
            tie = tie.then(_step(last.sketch.world_from_view, keyframe), depth, keyframe.metric)
            if last.sketch.segment == sketch.segment:
                return tie
        speed = max(depth, 2 * float(np.linalg.norm(last.sketch.view.velocity[:3])))
        return tie.loosened(speed * (abs(sketch.stamp - last.sketch.stamp) / SECOND + 0.1))

    def _recognise(
        self, keyframe: Keyframe, allowed: Array, expected: Tie | None, trusted: bool
    ) -> Revisit | None:
        """A surprise counts only when the view before had the same one."""
        view, before = keyframe.sketch.view, self._recognised
        revisit = search(self.atlas, view, keyframe.metric, allowed, expected if trusted else None)
        self.misses += 1
        if revisit is None:
            return None
        self._recognised = _Seen(keyframe, Tie.of(revisit))
        if not (expected and agrees(self.atlas, expected, revisit)):
            if before is None:
                return None
            step = _step(before.keyframe.sketch.world_from_view, keyframe)
            if not agrees(self.atlas, before.tie.then(step, view.depth, keyframe.metric), revisit):
                return None
        self.misses = 0
        return revisit

    def _distant(self, view: View) -> Array:
        """All places but the latest, which the camera has had in sight all along."""
        allowed = np.ones(len(self.atlas.places), bool)
        recent = [known.tie.place for known in self._known.values() if known.link]
        allowed[recent[-_RECENT:]] = False
        for number in reversed(range(len(allowed))):
            ids = self.atlas.places[number].view.sightings["id"]
            if allowed[number] and np.isin(ids, view.sightings["id"]).sum() < _IN_SIGHT:
                break
            allowed[number] = False
        return allowed

    def _adds_nothing(self, expected: Tie, revisit: Revisit) -> bool:
        """From the third visit on, a place is known well enough."""
        offset = matrices.to_vector(revisit.place_from_view) * ([1 / revisit.depth] * 3 + [0.5] * 3)
        recent = {known.tie.place for known in self._known.values() if known.link}
        return (
            float(np.linalg.norm(offset)) < _CLOSE
            and agrees(self.atlas, expected, revisit)
            and any(
                min(abs(link.first - revisit.place), abs(link.second - revisit.place)) <= 2
                for link in self.atlas.links
                if link.matches and link.kept and link.second not in recent
            )
        )

    def _keep(self, index: int, keyframe: Keyframe, tie: Tie | None, before: _Known | None) -> Tie:
        sketch, mount = keyframe.sketch, keyframe.base_from_view
        place = Place(sketch.stamp, sketch.view, mount, keyframe.odom_from_base @ mount)
        number = self.atlas.add(place)
        link = tie.link(number) if tie else None
        if link:
            self.atlas.links.append(link)
            self._follow(link)
        self._known[index] = _Known(
            sketch.world_from_view, keyframe.unit, Tie.at(number), link, before
        )
        return self._known[index].tie

    def _close(self, loop: Tie, place: int, expected: Tie, revisit: Revisit) -> None:
        self.atlas.links.append(loop.link(place, revisit.matches))
        self.urgent |= not agrees(self.atlas, expected, revisit, within=0.03)
        if self._adrift_from is not None and revisit.place < self._adrift_from:
            self._adrift_from, self.urgent = None, True

    def _revise(self, keyframe: Keyframe) -> None:
        """Takes in what odometry's adjustments have changed, and forgets what it has forgotten."""
        sketch = keyframe.sketch
        poses = dict(zip(sketch.revised.tolist(), sketch.revised_poses, strict=True))
        for index, known in list(self._known.items()):
            if index in poses:
                known.world_from_view = poses[index]
            elif index != _STAND_IN or len(self._known) > 1:
                self._known.pop(index).before = None
        for known in self._known.values():
            if known.link and (before := known.before):
                step = matrices.inverse(before.world_from_view) @ known.world_from_view
                step = matrices.scaled(step, known.unit * before.tie.ratio)
                known.link.first_from_second = before.tie.place_from_view @ step
                self._follow(known.link)

    def _follow(self, link: Link) -> None:
        """Puts a place that no correction has seen where odometry has it."""
        if not link.matches and link.second >= self._settled:
            first, second = self.atlas.places[link.first], self.atlas.places[link.second]
            second.map_from_view = first.locate(link.first_from_second)
            second.scale = first.scale * link.ratio


def _step(world_from_earlier: Array, keyframe: Keyframe) -> Array:
    step = matrices.inverse(world_from_earlier) @ keyframe.sketch.world_from_view
    return matrices.scaled(step, keyframe.unit)


def _onward(known: _Known, keyframe: Keyframe) -> Tie:
    step = _step(known.world_from_view, keyframe)
    return known.tie.then(step, keyframe.sketch.view.depth, keyframe.metric)
