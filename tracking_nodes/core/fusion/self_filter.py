"""Learns which segments are the robot's own body: those that keep their place round the LiDAR.

What keeps pace with the robot must not vanish. So only a segment that lies where a body can is
learned, it must have been there for most of the way, and it is left out only while it is there.
"""

import math
from collections.abc import Callable

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.footprint import LENGTH
from tracking_nodes.core.fusion.segments import Segments
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.sweep_motion import SweepMotion

_NEAR, _REACH = 1.0, 3.0
"""Metres from the LiDAR: within which anything may be the body; and a car's bonnet or mirrors,
which lie below the LiDAR and clear of the ground."""
_CLEARANCE = 0.5
"""Metres above the ground. What reaches lower may stand on it."""
_CELL = 0.1
"""Metres. A return marks its own cell and those round it."""
_SIDE = 2 * math.ceil(_REACH / _CELL) + 3
_AROUND = np.add.outer([-_SIDE, 0, _SIDE], [-1, 0, 1]).reshape(-1, 1)
_STEP, _LEVER = 0.2, 0.5
"""Metres of travel between looks, well over odometry's jitter; and metres for a radian's turn."""
_FEWEST_LOOKS, _PASSING = 3, 0.5
"""A still thing holds a cell for its own length of travel, and less than so many metres more."""
_LEAST_SHARE = 0.5
"""Of the looks, in which a cell of the body has a return. Shiny paint gives none in some."""
_MEMORY = 100.0
"""Metres of travel in which a look fades, so that a new load is learned."""
_SPARED = 0.5
"""Metres round a person, a labelled object or the target, within which nothing is the body."""


class SelfFilter:
    def __init__(self) -> None:
        self.count = 0
        """Segments that it left out of the last sweep."""
        self._held = np.zeros(_SIDE * _SIDE)
        """For each cell of the LiDAR's xy plane, the looks in which it had a return."""
        self._looks = self._travelled = 0.0
        self._last: Pose | None = None

    def apply(
        self, segments: Segments, raw: Array, motion: SweepMotion, spared: Callable[[], Array]
    ) -> Segments:
        """Without the body. `raw` is the sweep as measured: deskewing shifts what rides along.

        `spared` gives places (n, 2) in the fixed frame.
        """
        cells, pose = _candidates(segments, raw), motion.fixed_from_lidar
        if cells:
            places, own = spared() - pose.translation[:2], segments.footprints
            cells = {
                k: cells[k] for k in cells if (footprint.distances(own[k], places) > _SPARED).all()
            }
        self._look(list(cells.values()), pose if motion.has_odometry else None)
        body = [k for k, own in cells.items() if self._is_body(own, segments.footprints[k, LENGTH])]
        self.count = len(body)
        if not body:
            return segments
        numbers = segments.numbers.copy()
        for k in body:
            numbers[segments.members(k)] = -1
        return segments.regrouped(numbers)

    def _look(self, cells: list[Array], pose: Pose | None) -> None:
        if pose is None or self._last is None:
            self._last = pose
            return
        shift, turn = self._last.distance(pose)
        if (step := max(shift, _LEVER * turn)) < _STEP:
            return
        kept, self._last = math.exp(-step / _MEMORY), pose
        self._held *= kept
        if cells:
            self._held[np.concatenate(cells) + _AROUND] += 1
        self._looks, self._travelled = kept * self._looks + 1, kept * self._travelled + step

    def _is_body(self, cells: Array, length: float) -> bool:
        looks = np.sort(self._held[cells])[len(cells) // 4]
        often = looks > max(_FEWEST_LOOKS - 0.5, _LEAST_SHARE * self._looks)
        return bool(often and looks / self._looks * self._travelled > length + _PASSING)


def _candidates(segments: Segments, raw: Array) -> dict[int, Array]:
    """By segment that lies where the body can: the cell of each of its columns."""
    found = {}
    hanging = (segments.top < 0) & (segments.bottom - segments.ground > _CLEARANCE)
    reach = np.where(hanging, _REACH, _NEAR)
    samples = segments.columns.sample
    firsts = raw[samples[segments.order[segments.starts[:-1]]]]
    for k in np.flatnonzero(np.hypot(firsts[:, 0], firsts[:, 1]) < reach).tolist():
        places = raw[samples[segments.members(k)], :2]
        if np.hypot(*places.T).max() < reach[k]:
            found[k] = (np.rint(places / _CELL).astype(int) + _SIDE // 2) @ (_SIDE, 1)
    return found
