"""All objects over time: births, updates from either sensor, and ends."""

import math
from collections.abc import Mapping

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.fusion import association, footprint
from tracking_nodes.core.fusion.association import Expected
from tracking_nodes.core.fusion.camera_updates import image_boxes, update_from_camera
from tracking_nodes.core.fusion.free_space import FreeSpace
from tracking_nodes.core.fusion.frustum_association import CameraDetections, Frustum
from tracking_nodes.core.fusion.identities import CameraIdentities
from tracking_nodes.core.fusion.leg_tracker import Walker
from tracking_nodes.core.fusion.measurements import Measurements
from tracking_nodes.core.fusion.pairs import near_pairs
from tracking_nodes.core.fusion.parameters import FusionParameters
from tracking_nodes.core.fusion.segments import Segments
from tracking_nodes.core.fusion.silhouettes import silhouettes
from tracking_nodes.core.fusion.stillness import Stillness
from tracking_nodes.core.fusion.track import CREEP, ObjectTrack, anchors_of, footprints_of
from tracking_nodes.core.geometry.overlap import area
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.limits import MOST_TRACKS

_HITS_TO_CONFIRM = 2
"""Sweeps before a track without a camera box gets an id, so that one-off clutter gets none."""
_SHOWN_FOR = 0.35
"""Seconds for which an unseen track is still published. Less flickers; more leaves ghosts."""
_OWN_SPACE = 0.5
"""Metres from a person within which a track that was not seen was of one of their legs."""
_RIM = 0.25
"""Metres round a footprint within which a track that was not seen was a part of it."""
_STRAY = 1.0
"""Metres beyond a track's uncertainty within which its box's id decides the association."""


class ObjectTracks:
    def __init__(self) -> None:
        self.all: list[ObjectTrack] = []
        self.owners = np.zeros(0, int)
        """For each column of the last sweep: its track's place in `all`, or -1."""
        self.identities = CameraIdentities()
        self._last: tuple[Segments, dict[int, list[int]]] | None = None
        self._born = 0
        self._stillness, self._free_space = Stillness(), FreeSpace()

    def carry(self, new_from_old: Pose) -> None:
        self._stillness.forget()
        self._free_space.forget()
        for track in self.all:
            track.carry(new_from_old)

    def forget_labelled(self) -> None:
        """The camera has shaped and steered those. The LiDAR starts them anew."""
        self.all = [track for track in self.all if not track.label]

    def forget(self) -> None:
        self.all = []
        self._stillness.forget()
        self._free_space.forget()

    def shown(self) -> list[ObjectTrack]:
        """Those that are confirmed, and were seen a moment ago."""
        return [t for t in self.all if t.id and t.unseen <= (_SHOWN_FOR if t.hits > 3 else 0)]

    def places_of_known(self, target: ObjectTrack | None, seconds: float) -> Array:
        """(n, 2): where the people, the labelled objects and the target will be after `seconds`."""
        known = [t for t in self.all if t.label or t.is_person or t is target]
        return footprints_of(known)[:, :2] + seconds * np.reshape(
            [t.velocity for t in known], (-1, 2)
        )

    def update(
        self,
        segments: Segments,
        matches: Mapping[int, Frustum],
        camera_detections: CameraDetections | None,
        origin: Array,
        seconds: float,
        settings: FusionParameters,
        people: Mapping[Walker, int],
    ) -> None:
        """`origin` is where the segments are measured from, in the fixed frame.

        `people` gives a column of each person whom a planar scan shows, or -1 for a hidden one.
        """
        if (things := int((segments.count >= settings.min_points).sum())) > MOST_TRACKS:
            raise DataError(
                f"the sweep shows {things:,} separate things, past the limit of {MOST_TRACKS:,} "
                "tracks; lower max_range, or raise min_points"
            )
        self.all = [
            t
            for t in self.all
            if t.unseen + seconds <= (settings.keep_for if t.id else 1.5 * seconds)
        ]
        for track in self.all:
            track.predict(seconds)
            track.walker = track.walker if track.walker in people else None
        expected = Expected(self.all, origin)
        background = segments.background(settings.max_length)
        numbers = association.split(
            segments, expected, {*matches, *_walkers(segments, people)}, background
        )
        if numbers is not None:
            segments = segments.regrouped(numbers)
            background = segments.background(settings.max_length)
            matches = {
                k: matches[old] for k, old in enumerate(segments.given.tolist()) if old in matches
            }
        usable = ~background & (segments.count >= 2)
        walkers = _walkers(segments, people)
        usable[[*matches, *walkers]] = True
        pinned = self._pinned(segments, expected, matches, walkers)
        found = association.assign(segments, expected, usable, matches, seconds, pinned)

        ranges = np.hypot(*segments.footprints[:, :2].T)
        cells = (settings.voxel_size * np.maximum(ranges / 15, 1)).tolist()
        measurements = Measurements(segments, origin)
        scanned = []
        for k, parts in found.items():
            track, measurement = self.all[k], measurements.of(parts, expected.placed[k])
            if walker := walkers.get(parts[0]):
                for other in self.all:
                    other.walker = None if other.walker is walker else other.walker
                track.walked(walker, measurement, cells[parts[0]])
            else:
                track.scanned(measurement, cells[parts[0]])
                scanned.append((track, measurement))
        self._stillness.check(
            scanned, segments.columns.xy + origin[:2], seconds, settings.voxel_size
        )
        taken = {segment for parts in found.values() for segment in parts}
        large = usable & (segments.count >= settings.min_points)
        for segment in sorted({*np.flatnonzero(large).tolist(), *matches, *walkers} - taken):
            if len(self.all) < MOST_TRACKS:
                found[len(self.all)] = [segment]
                self.all.append(ObjectTrack(measurements.alone(segment), cells[segment]))

        frustums = {k: matches[parts[0]] for k, parts in found.items() if parts[0] in matches}
        if camera_detections:
            update_from_camera(self.all, camera_detections, frustums, found, origin)
        self._name(frustums)
        for k, track in enumerate(self.all):
            if track.label or track.is_completed:
                track.complete(frustums.get(k), origin)
            if not track.id and (track.hits >= _HITS_TO_CONFIRM or k in frustums):
                self._born += 1
                track.id = str(self._born)
            if k in frustums and track.camera_id:
                self.identities.remember(track.camera_id, track.id)
        owners = [-1] * (len(segments) + 1)
        for k, parts in found.items():
            for part in parts:
                owners[part] = k
        self.owners = np.array(owners)[segments.numbers]
        self._drop_swallowed(found)
        self._last = segments, found

    def confirm_motion(self, points: Array | None, origin: Array, seconds: float) -> None:
        """By the free space in a 3D sweep's `points`. Call it after `update`."""
        if points is None or self._last is None:
            for track in self.all:
                track.confirm_motion(0.0)
            return
        segments, found = self._last
        moving = [k for k in found if self.all[k].speed > CREEP]
        middles = segments.columns.middles()
        own = [np.concatenate([segments.members(one) for one in found[k]]) for k in moving]
        columns = [middles.take(members, axis=0) for members in own]
        self._free_space.check([self.all[k] for k in moving], columns, points, origin, seconds)

    def find_people(
        self,
        camera_detections: CameraDetections | None,
        origin: Array,
        seconds: float,
        has_odometry: bool,
    ) -> None:
        """By their shapes in a 3D sweep. Call it after `update`."""
        if self._last is None:
            return
        segments, found = self._last
        kinds = silhouettes(segments).tolist()
        # Without odometry everything moves when the robot does.
        settled = [track.speed < CREEP for track in self.all if track.hits > 5]
        placed = has_odometry or 2 * sum(settled) > len(settled)
        for k, parts in found.items():
            self.all[k].resembles(kinds[parts[0]], seconds, placed)
        people = [track for track in self.all if track.looks_human]
        if camera_detections and people:
            boxes = image_boxes(people, camera_detections.view, origin)
            for track, box in zip(people, boxes, strict=True):
                track.watched = bool(area(box))

    def _pinned(
        self,
        segments: Segments,
        expected: Expected,
        matches: Mapping[int, Frustum],
        walkers: Mapping[int, Walker],
    ) -> dict[int, int]:
        """By track: the segment that the camera's tracker, or else the leg tracker, says is its."""
        named = {one.id: segment for segment, one in matches.items() if one.id}
        followed = {one: segment for segment, one in walkers.items()}
        pinned: dict[int, int] = {}
        for k, track in enumerate(self.all):
            if (segment := named.get(track.camera_id)) is not None:
                # A box may have claimed the points of something before or behind its object.
                gap = footprint.distances(expected.footprints[k], segments.outline(segment)).min()
                if gap < _STRAY + 3 * math.sqrt(expected.variance[k]):
                    pinned[k] = segment
        for k, track in enumerate(self.all):
            segment = followed.get(track.walker) if track.walker else None
            if segment is not None and segment not in pinned.values():
                pinned.setdefault(k, segment)
        return pinned

    def _name(self, frustums: Mapping[int, Frustum]) -> None:
        """A track whose box has a known id takes the id that went with it, if that is free."""
        for k, frustum in frustums.items():
            track, name = self.all[k], self.identities.name(frustum.id)
            if not frustum.id or frustum.id == track.camera_id:
                continue
            holder = next((one for one in self.all if name and one.id == name), None)
            if holder and holder is not track:
                if holder.unseen <= _SHOWN_FOR:
                    continue
                holder.id, holder.camera_id, holder.unseen = "", "", np.inf
            track.id, track.camera_id = name or track.id, frustum.id

    def _drop_swallowed(self, scanned: Mapping[int, object]) -> None:
        """A track that was not seen, and lies inside one that was, was a part of it."""
        seen = [self.all[k] for k in scanned]
        missed = [track for track in self.all if track.unseen and not track.walker]
        if people := [track for track in seen if track.walker]:
            strays = [track for track in missed if not track.label]
            places, persons = (anchors_of(tracks) for tracks in (strays, people))
            reach = np.full(len(people), _OWN_SPACE)
            for k in near_pairs(persons, reach, places, np.zeros(len(strays)))[1].tolist():
                strays[k].unseen = np.inf
        if seen and (missed := [track for track in missed if not track.has_moved]):
            hosts, places = footprints_of(seen), footprints_of(missed)[:, :3].copy()
            host, part = near_pairs(
                hosts, footprint.radii(hosts, _RIM), places, np.zeros(len(places))
            )
            inside = footprint.shares(hosts, host, _RIM, places, np.arange(len(places) + 1), part)
            for k in part[inside > 0].tolist():
                missed[k].unseen = np.inf


def _walkers(segments: Segments, people: Mapping[Walker, int]) -> dict[int, Walker]:
    """By segment."""
    numbers = {one: int(segments.numbers[column]) for one, column in people.items() if column >= 0}
    return {segment: one for one, segment in numbers.items() if segment >= 0}
