"""Decides on keyframes, and has them adjusted beside tracking."""

import numpy as np

from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.visual_slam import bundle
from tracking_nodes.core.visual_slam.frame import Frame
from tracking_nodes.core.visual_slam.keyframe import Sketch
from tracking_nodes.core.visual_slam.local_map import Adjustment, LocalMap, Station, Track
from tracking_nodes.core.visual_slam.locating import FEWEST
from tracking_nodes.core.visual_slam.view import SIGHTING, View

_NOVEL = 0.1
"""A view this unlike all keyframes becomes one. See `LocalMap.nearest`."""
_PARKED = 0.015
"""And one this like a keyframe never does."""
_THINNED = 0.7
_WIDTHS = (0.6, 0.3, 0.3, 0.3)


class Mapper:
    """Grows one local map. What loop closure should hear of gathers in `sketches`."""

    def __init__(self, local: LocalMap, segment: int, background: Background) -> None:
        self.local = local
        self.segment = segment
        self.sketches: list[Sketch] = []
        self._background = background
        self._adjustment: Adjustment | None = None
        self._unsent: list[tuple[Frame, Station]] = []
        self._plenty = 0
        self._told = 0
        self._after_keyframe = True

    def consider(self, track: Track, hurried: bool) -> Track:
        """Makes a keyframe or a query of a frame, if one is due. Returns its fuller track."""
        newest = self.local.stations[-1]
        if self._after_keyframe:
            # The speed at a keyframe is best known once the next frame is in.
            newest.velocity = (newest.velocity + track.velocity) / 2
            self._after_keyframe = False
        self._plenty = max(self._plenty, len(track.ids))
        station, novelty = self.local.nearest(track)
        thinned = len(track.ids) < _THINNED * self._plenty
        due = novelty > _NOVEL or (thinned and novelty > _PARKED)
        welcome = not self._adjustment or len(track.ids) < 0.4 * self._plenty
        if due and welcome and has_depth(track.frame):
            return self.add(track, hurried)
        if track.frame.stamp - self._told >= SECOND and not self._unsent:
            readings = np.column_stack([track.pixels, track.frame.nearness(track.pixels)])
            passing = Station(
                station.index, track.world_from_view, track.ids, readings, track.velocity
            )
            self._tell(track.frame, passing, query=True)
        return track

    def add(self, track: Track, hurried: bool) -> Track:
        track = self.local.add(track, self.local.depth(track))
        self.announce(track.frame, self.local.stations[-1])
        self._plenty, self._after_keyframe = 0, True
        if not self._adjustment:
            self._adjust(hurried)
        return track

    def announce(self, frame: Frame, station: Station) -> None:
        """Sends a keyframe on, once it has been adjusted."""
        self._unsent.append((frame, station))

    def query_soon(self) -> None:
        self._told -= SECOND

    def settle(self, last: Track, hurried: bool) -> Track:
        """Takes in a finished adjustment. Returns the last frame's track, moved with the map."""
        if self._adjustment and (adjusted := self._background.take(hurried)) is not None:
            newest = self._adjustment.stations[-1]
            newest_from_last = matrices.inverse(newest.world_from_view) @ last.world_from_view
            self.local.apply(self._adjustment, adjusted)
            last = last._replace(world_from_view=newest.world_from_view @ newest_from_last)
            self._adjustment = None
            while self._unsent and self._unsent[0][1].index <= newest.index:
                self._tell(*self._unsent.pop(0), query=False)
            if self._unsent:
                self._adjust(hurried)
        return last

    def flush(self) -> None:
        """Sends the keyframes that wait, as they are."""
        while self._unsent:
            self._tell(*self._unsent.pop(0), query=False)

    def _adjust(self, hurried: bool) -> None:
        self._adjustment = self.local.adjustment()
        widths = tuple(width * self.local.tolerance for width in _WIDTHS)
        self._background.start(bundle.adjust, self._adjustment.problem, widths, hurried=hurried)

    def _tell(self, frame: Frame, station: Station, query: bool) -> None:
        local, pose = self.local, station.world_from_view
        alive, rows = local.rows(station.ids)
        landmarks, readings = local.landmarks[rows], station.readings[alive]
        sightings = np.zeros(len(rows), SIGHTING)
        sightings["id"], sightings["descriptor"] = landmarks["id"], landmarks["descriptor"]
        sightings["pixel"], sightings["nearness"] = readings[:, :2], readings[:, 2]
        sightings["point"] = points = matrices.apply(matrices.inverse(pose), landmarks["point"])
        spreads = np.linalg.norm(landmarks["spread"], axis=1)
        sightings["doubt"] = spreads / np.linalg.norm(points, axis=1)
        camera = frame.pinhole, frame.nearness_noise, station.velocity, local.flaws, frame.lag
        view = View(*camera, frame.features, sightings, frame.relief())
        recent = np.array([one.index for one in local.stations])
        poses = np.array([one.world_from_view for one in local.stations])
        self.sketches.append(
            Sketch(frame.stamp, self.segment, station.index, query, pose, view, recent, poses)
        )
        self._told = frame.stamp


def has_depth(frame: Frame) -> bool:
    """Whether a frame has the depth that its kind of camera should give."""
    if not frame.ranging:
        return True
    pixels = frame.features.pixels
    nearness = frame.nearness(pixels[:: max(len(pixels) // 150, 1)])
    return bool((nearness > 2 * frame.nearness_noise).sum() >= FEWEST)
