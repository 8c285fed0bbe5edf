"""Loop closure's result files and its part of the report."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, ClassVar

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.loop_closure.fixes import Fix, in_map
from tracking_nodes.core.loop_closure.loop_closure import Localised, LoopClosure
from tracking_nodes.core.loop_closure.map_display import KINDS, displays
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Reading, Transforms
from tracking_nodes.replay.report import Section
from tracking_nodes.replay.results.base import Published, Results
from tracking_nodes.replay.results.csv_file import CsvFile
from tracking_nodes.replay.results.pose_log import PoseLog
from tracking_nodes.storage.discarded_maps import free_name, possible_names
from tracking_nodes.storage.tum_file import write_tum
from tracking_nodes.storage.visual_map import load_at_start, write_map

TRAJECTORY_FILE, LOOPS_FILE, MAP_FILE = "trajectory.tum", "loops.csv", "visual_map.npz"

_COLUMNS = ("earlier", "later", "x", "y", "z", "qx", "qy", "qz", "qw", "matches", "kept")
_DISPLAY_PERIOD = 5 * SECOND


class LoopResults(Results):
    CAPABILITY = LoopClosure
    FILES = (TRAJECTORY_FILE, LOOPS_FILE, MAP_FILE, *possible_names(MAP_FILE))
    OUTPUTS: ClassVar = KINDS
    LATCHED = tuple(KINDS)

    def __init__(self, folder: Path, capability: LoopClosure) -> None:
        self._folder = folder
        self._capability = capability
        self._stamp: int | None = None
        self._shown_at: int | None = None
        self._shown_revision = 0
        self._earlier: list[str] = []
        self.global_map = capability.global_map
        self.poses = PoseLog()
        self.fixes: list[Fix] = []
        self.trajectory = self.poses.trajectory()
        """Every pose in the map, once finished."""

    @classmethod
    def files(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return cls.FILES[:2] if values["localise"] else cls.FILES

    @classmethod
    def prepare(cls, capability: LoopClosure) -> list[Path]:
        load_at_start(capability)
        name = capability.parameters.map_file
        return [Path(name).expanduser()] if name else []

    def add(self, step: Step) -> Published:
        localised: Localised = step.result
        odometry, capability = step.inputs.trigger, self._capability
        if capability.global_map is not self.global_map or not self.poses.continues(odometry):
            self.global_map, self.fixes = capability.global_map, []
        self.poses.add(odometry)
        self.fixes += [
            fix for fix in localised.fixes if fix.keyframe < len(self.global_map.keyframes)
        ]
        self._stamp = stamp = localised.stamp

        published: dict[str, Reading] = {}
        if localised.edge:
            published["tf"] = Transforms(stamp, "", (localised.edge,))
        due = self._shown_at is None or abs(stamp - self._shown_at) >= _DISPLAY_PERIOD
        if due and capability.revision != self._shown_revision:
            self._shown_at, self._shown_revision = stamp, capability.revision
            published |= self.last_outputs()
        return published

    def finish(self) -> None:
        self.write_tables()
        if self.global_map.keyframes and not self._capability.parameters.localise:
            write_map(self._folder / MAP_FILE, self.global_map)
        for global_map in self._capability.discarded.maps:
            write_map(path := free_name(self._folder / MAP_FILE), global_map)
            self._earlier.append(path.name)

    def write_tables(self) -> None:
        self.trajectory = in_map(self.poses.trajectory(), self.fixes, self.global_map)
        write_tum(self._folder / TRAJECTORY_FILE, self.trajectory)
        with closing(CsvFile(self._folder / LOOPS_FILE, _COLUMNS)) as table:
            for loop in self.global_map.loops():
                pose = Pose.from_matrix(loop.earlier_from_later)
                numbers = (f"{value:.6f}" for value in (*pose.translation, *pose.rotation))
                stamps = seconds_text(loop.earlier), seconds_text(loop.later)
                table.write(*stamps, *numbers, str(loop.matches), str(int(loop.kept)))

    def last_outputs(self) -> dict[str, Reading]:
        if self._stamp is None:
            return {}
        return displays(self.global_map, self._capability.parameters.map_frame, self._stamp)

    def notes(self) -> list[str]:
        notes = self.poses.notes(TRAJECTORY_FILE)
        if self._earlier:
            notes.append(f"the maps from before time went back are in {', '.join(self._earlier)}")
        if missing := len(self.poses.trajectory().stamps) - len(self.trajectory.stamps):
            notes.append(f"{TRAJECTORY_FILE} lacks {missing} poses that have no place in the map")
        return notes

    def section(self) -> Section:
        kept = [loop.kept for loop in self.global_map.loops()]
        rows = {
            "Places": len(self.global_map.keyframes),
            "Loops kept": sum(kept),
            "Loops dropped": len(kept) - sum(kept),
            "Unit": "metres" if self.global_map.metric else "unknown",
            "Poses in the map": len(self.trajectory.stamps),
        }
        return Section("loop_closure", {"Map": rows})

    def close(self) -> None:
        pass
