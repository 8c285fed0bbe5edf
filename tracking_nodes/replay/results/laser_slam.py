"""Laser SLAM's result files and its part of the report."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.laser_slam.extender import Extender
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph
from tracking_nodes.core.laser_slam.graph_slam import GraphSlam
from tracking_nodes.core.laser_slam.laser_slam import LaserSlam
from tracking_nodes.core.laser_slam.localiser import Localiser
from tracking_nodes.core.laser_slam.mapper import LaserFix
from tracking_nodes.core.laser_slam.picture import UNSEEN
from tracking_nodes.core.laser_slam.planar import Planar, composed, to_matrices
from tracking_nodes.core.laser_slam.result import LaserEstimate
from tracking_nodes.core.laser_slam.status import place_problem
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.outputs import Output, Step
from tracking_nodes.core.verdicts import withholds
from tracking_nodes.replay.report import Section
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.laser_plots import map_section
from tracking_nodes.storage.discarded_maps import free_name, possible_names
from tracking_nodes.storage.laser_map import unplaced_name, write_map, write_unplaced
from tracking_nodes.storage.occupancy_map import description_of
from tracking_nodes.storage.tum_file import write_tum

TRAJECTORY_FILE, MAP_FILE = "laser_trajectory.tum", "map.yaml"

_MAP_FILES = "map.pgm", "map.graph", MAP_FILE
_MAP_PERIOD = 5 * SECOND
"""Between the maps in the bag, at least. Later ones are further apart, since they are larger."""


class LaserResults(Results):
    capability: LaserSlam
    FILES = (
        TRAJECTORY_FILE,
        *_MAP_FILES,
        *possible_names(*_MAP_FILES),
        *(unplaced_name(Path(one)).name for one in _MAP_FILES),
    )

    def __init__(self, folder: Path, capability: LaserSlam) -> None:
        super().__init__(folder, capability)
        capability.keeps_path = True
        capability.reset()
        self._mapper = capability.mapper
        self._rows: list[tuple[int, int, Planar, bool]] = []
        """For each scan: stamp, keyframe, `keyframe_from_base`, and whether it is degenerate."""
        self._own: list[tuple[int, LaserFix, bool]] = []
        """The same in the run's own graph, until that is joined to the map that it extends."""
        self._unplaced = ""
        self._scans = self._left_out = self._unaided = 0
        self._unconfirmed = 0
        """Scans that got no pose, despite a guess or a search."""
        self._first_error = ""
        self._contradicted = False
        self._earlier: list[str] = []
        self._shown: tuple[int, int | None] | None = None
        """The stamp from which the next map is due, and the revision of the last."""
        self.trajectory = Trajectory(np.zeros(0, np.int64), np.zeros((0, 4, 4)))
        self.grid = capability.painter()()
        """Like `trajectory`, it is filled by `finish`."""
        self.anchors = np.zeros(0, int), np.zeros((0, 3))
        """For each of its poses: the keyframe, and `keyframe_from_base`."""
        self.graph: FloorGraph | None = None
        self.base = ""
        """The frame whose poses `trajectory` holds."""
        self._map_due = False

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_mapper": None}

    @classmethod
    def check(cls, values: Mapping[str, Any], connected: Collection[str]) -> None:
        loads = values["map_file"] and description_of(values["map_file"]).exists()
        guessed = values["start_pose"] or "initial_pose" in connected
        if loads and not (guessed or values["global_search"]):
            raise ParameterError(
                "laser_slam needs a start in map_file, and the source has no initialpose; "
                "give -p laser_slam.start_pose:=X,Y,YAW, or leave global_search on"
            )

    def add(self, step: Step[LaserEstimate]) -> None:
        located = step.result
        capability, tracked, stamp = self.capability, located.tracked, located.tracked.stamp
        if located.revised:
            self._mapper, pairs = capability.mapper, zip(self._rows, located.revised, strict=False)
            self._rows = [
                (row[0], fix.keyframe, fix.keyframe_from_base, row[3]) for row, fix in pairs
            ]
        elif not self._follow_join() and capability.mapper is not self._mapper:
            self._left_out, self._own = self._left_out + self._scans, []
            self._mapper, self._rows, self._shown = capability.mapper, [], None
            self._scans = self._unaided = self._unconfirmed = 0
            self._first_error = ""
        self._scans += 1
        if isinstance(self._mapper, Extender):
            self._own.append((stamp, self._mapper.own_fix, tracked.degenerate))
        self._unaided += tracked.degenerate and not tracked.wheeled
        self._map_due = False
        if not (fix := located.fix):
            self._withhold(stamp)
            return
        self._rows.append((stamp, fix.keyframe, fix.keyframe_from_base, tracked.degenerate))
        due, revision = self._shown or (stamp, None)
        if stamp >= due and capability.revision != revision:
            period = max(_MAP_PERIOD, (stamp - self._rows[0][0]) // 8)
            self._shown, self._map_due = (stamp + period, capability.revision), True

    def records(self, output: Output[Any]) -> bool:
        return self._map_due or not output.latched

    def finish(self) -> None:
        mapper, self.base = self.capability.mapper, self.capability.base
        self._follow_join()
        fresh = isinstance(mapper, GraphSlam) and not self.capability.loaded
        self.graph = mapper.graph if isinstance(mapper, GraphSlam) and fresh else None
        if self._rows:
            stamps, keyframes, steps, _ = map(np.array, zip(*self._rows, strict=True))
            poses = composed(self._mapper.keyframes()[keyframes], steps)
            self.trajectory = Trajectory(stamps, to_matrices(poses))
            self.anchors = keyframes, steps
        write_tum(self.folder / TRAJECTORY_FILE, self.trajectory)
        final = self.capability.current_map() if self.capability.revision else mapper.snapshot()
        self.grid = (saved := final()).grid
        if self.grid.cells.max() != UNSEEN:
            self._unplaced = write_unplaced(write_map(self.folder / MAP_FILE, saved), saved)
        for earlier in (snapshot() for snapshot in self.capability.discarded.maps):
            name = free_name(self.folder / MAP_FILE)
            self._earlier.append(write_map(name, earlier.unplaced or earlier).name)

    def notes(self) -> list[str]:
        loaded = self.capability.loaded
        notes = [one for one in (self._unplaced, loaded and loaded.note) if one]
        if self._left_out:
            notes.append(
                f"the map and {TRAJECTORY_FILE} leave out the first {self._left_out} scans, after "
                "which time went back or the scanner's mount changed"
            )
        if self._earlier:
            notes.append(f"the maps from before that are in {', '.join(self._earlier)}")
        if missing := self._scans - len(self._rows) - self._unconfirmed:
            why = "whose poses were withheld" if self._contradicted else "before the initial pose"
            notes.append(f"{TRAJECTORY_FILE} lacks the {missing} scans {why}")
        if self._unconfirmed:
            notes.append(
                f"{TRAJECTORY_FILE} lacks {self._unconfirmed} of {self._scans} scans, for want of "
                f"a confirmed place in the map{self._first_error}"
            )
        if self._unaided > self._scans / 50:
            notes.append(
                f"{self._unaided} of {self._scans} scans were degenerate, as in a blank corridor, "
                "and had no odometry, so lengths in the map may be wrong"
            )
        if self.grid.cells.max() == UNSEEN:
            notes.append("no scan had a return within its limits and max_range, so there is no map")
        return notes

    def section(self) -> Section:
        degenerate = np.flatnonzero([row[3] for row in self._rows])
        return map_section(self.grid, self.trajectory, degenerate, self.capability.figures())

    def _follow_join(self) -> bool:
        """Once the run has joined the loaded map, its first scans have places there too."""
        mapper, now = self._mapper, self.capability.mapper
        if not (isinstance(mapper, Extender) and mapper.joined and mapper.successor is now):
            return False
        carry = mapper.joined.carry
        self._rows = [(stamp, *carry(fix)[1:3], blind) for stamp, fix, blind in self._own]
        self._mapper, self._own, self._unconfirmed, self._first_error = now, [], 0, ""
        return True

    def _withhold(self, stamp: int) -> None:
        """The diagnostics tell only of the end, so the first error is kept for the notes."""
        mapper = self.capability.mapper
        self._contradicted = self._contradicted or withholds(self.capability.verdicts())
        if (
            isinstance(mapper, Localiser)
            and (mapper.test or mapper.relocaliser)
            and not mapper.located
        ):
            self._unconfirmed += 1
            if not self._first_error and (why := place_problem(mapper)):
                self._first_error = f"; first at stamp {seconds_text(stamp, 1)}: {why}"
