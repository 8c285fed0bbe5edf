"""Loop closure's result files and its part of the report."""

from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.loop_closure.fixes import Fix, in_map
from tracking_nodes.core.loop_closure.front_ends import FRONT_ENDS
from tracking_nodes.core.loop_closure.loop_closure import LoopClosure
from tracking_nodes.core.loop_closure.result import Localised
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.outputs import Output, Step
from tracking_nodes.replay.report import Section
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.csv_file import CsvFile
from tracking_nodes.replay.results.pose_log import PoseLog
from tracking_nodes.storage.discarded_maps import free_name, possible_names
from tracking_nodes.storage.tum_file import write_tum
from tracking_nodes.storage.visual_map import write_map

TRAJECTORY_FILE, LOOPS_FILE, MAP_FILE = "trajectory.tum", "loops.csv", "visual_map.npz"
UNJOINED_FILE = "unjoined_map.npz"

_COLUMNS = ("earlier", "later", "x", "y", "z", "qx", "qy", "qz", "qw", "matches", "kept")
_DISPLAY_PERIOD = 5 * SECOND


class LoopResults(Results):
    capability: LoopClosure
    FILES = (TRAJECTORY_FILE, LOOPS_FILE, MAP_FILE, UNJOINED_FILE, *possible_names(MAP_FILE))

    def __init__(self, folder: Path, capability: LoopClosure) -> None:
        super().__init__(folder, capability)
        self._map_due = False
        self._shown_at: int | None = None
        self._shown_revision = 0
        self._earlier: list[str] = []
        self._unlocated: set[int] = set()
        self._first_error = ""
        self._unjoined = 0
        self.global_map = capability.global_map
        self._front_end = capability.front_end
        self.poses = PoseLog()
        self.fixes: list[Fix] = []
        self.trajectory = self.poses.trajectory()
        """Every pose in the map, once finished."""

    @classmethod
    def check(cls, values: Mapping[str, Any], connected: Collection[str]) -> None:
        posed = [one for one in FRONT_ENDS if one.odometry.name in connected]
        if posed and not any(one.keyframe.name in connected for one in posed):
            raise ParameterError(
                f"the source has {posed[0].odometry.topic} without {posed[0].keyframe.topic}, "
                f"which loop_closure needs; add {posed[0].node} to --nodes"
            )

    @classmethod
    def files(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return cls.FILES[:2] if values["localise"] else cls.FILES

    def add(self, step: Step[Localised]) -> None:
        localised, capability = step.result, self.capability
        if not (odometry := step.inputs.get(capability.front_end.odometry)):
            return
        if capability.front_end is not self._front_end:
            self._front_end, self.poses = capability.front_end, PoseLog()
        if capability.global_map is not self.global_map or not self.poses.continues(odometry):
            self.global_map, self.fixes = capability.global_map, []
            self._unlocated, self._first_error = set(), ""
        self.poses.add(odometry)
        self.fixes += [
            fix for fix in localised.fixes if fix.keyframe < len(self.global_map.keyframes)
        ]
        stamp = localised.stamp
        if not localised.map_from_base:
            self._unlocated.add(stamp)
            if not self._first_error and (problem := capability.problem):
                self._first_error = f"at stamp {seconds_text(stamp, 1)}, {problem}"
        due = self._shown_at is None or abs(stamp - self._shown_at) >= _DISPLAY_PERIOD
        self._map_due = due and capability.revision != self._shown_revision
        if self._map_due:
            self._shown_at, self._shown_revision = stamp, capability.revision

    def records(self, output: Output[Any]) -> bool:
        return self._map_due or not output.latched

    def finish(self) -> None:
        self._write_tables()
        if self.global_map.keyframes and not self.capability.parameters.localise:
            write_map(self.folder / MAP_FILE, self.global_map)
        if unjoined := self.capability.unjoined():
            write_map(self.folder / UNJOINED_FILE, unjoined)
            self._unjoined = len(unjoined.keyframes)
        for global_map in self.capability.discarded.maps:
            write_map(path := free_name(self.folder / MAP_FILE), global_map)
            self._earlier.append(path.name)

    def _write_tables(self) -> None:
        self.trajectory = in_map(
            self.poses.trajectory(), self.fixes, self.global_map, self._unlocated
        )
        write_tum(self.folder / TRAJECTORY_FILE, self.trajectory)
        with closing(CsvFile(self.folder / LOOPS_FILE, _COLUMNS)) as table:
            for loop in self.global_map.loops():
                pose = Pose.from_matrix(loop.earlier_from_later)
                numbers = (f"{value:.6f}" for value in (*pose.translation, *pose.rotation))
                stamps = seconds_text(loop.earlier), seconds_text(loop.later)
                table.write(*stamps, *numbers, str(loop.matches), str(int(loop.kept)))

    def notes(self) -> list[str]:
        notes = self.poses.notes(TRAJECTORY_FILE)
        if self._earlier:
            notes.append(
                "time went back or a mount came late; "
                f"the maps from before are in {', '.join(self._earlier)}"
            )
        if self._first_error and not self.capability.problem:
            notes.append(f"poses were withheld for a while: {self._first_error}")
        if self._unjoined:
            notes.append(
                f"{self._unjoined} keyframes are not in {MAP_FILE}, since their place has not been "
                f"recognised; {UNJOINED_FILE} holds them as a map of their own"
            )
        if missing := len(self.poses.trajectory().stamps) - len(self.trajectory.stamps):
            notes.append(f"{TRAJECTORY_FILE} lacks {missing} poses that have no place in the map")
        return notes

    def section(self) -> Section:
        kept = [loop.kept for loop in self.global_map.loops()]
        rows = {
            "Sensor": self.capability.front_end.sensor,
            "Keyframes kept": len(self.global_map.keyframes),
            "Loops kept": sum(kept),
            "Loops dropped": len(kept) - sum(kept),
            "Unit": "metres" if self.global_map.metric else "unknown",
            "Poses in the map": len(self.trajectory.stamps),
        }
        return Section("loop_closure", {"Map": rows})
