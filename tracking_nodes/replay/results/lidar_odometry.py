"""LiDAR odometry's result file and its part of the report."""

from collections import Counter
from pathlib import Path

from tracking_nodes.core.lidar_odometry.odometry import LidarOdometry
from tracking_nodes.core.lidar_odometry.result import LidarEstimate, LidarState
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.readings import Odometry
from tracking_nodes.replay.report import Section
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.pose_log import PoseLog
from tracking_nodes.storage.tum_file import write_tum

LIDAR_ODOMETRY_FILE = "lidar_odometry.tum"


class LidarOdometryResults(Results):
    capability: LidarOdometry
    FILES = (LIDAR_ODOMETRY_FILE,)

    def __init__(self, folder: Path, capability: LidarOdometry) -> None:
        super().__init__(folder, capability)
        self.poses = PoseLog()
        self.sent: list[Odometry] = []
        """Those of `poses`, with their twists and covariances."""
        self.states: Counter[LidarState] = Counter()

    def add(self, step: Step[LidarEstimate]) -> None:
        self.states[step.result.state] += 1
        if odometry := step.result.odometry:
            if not self.poses.continues(odometry):
                self.sent.clear()
            self.sent.append(odometry)
            self.poses.add(odometry)

    def finish(self) -> None:
        write_tum(self.folder / LIDAR_ODOMETRY_FILE, self.poses.trajectory())

    def notes(self) -> list[str]:
        if self.states and not self.sent:
            return [f"none of its {self.states.total()} sweeps got a pose"]
        return self.poses.notes(LIDAR_ODOMETRY_FILE)

    def section(self) -> Section:
        section = Section("lidar_odometry")
        section.tables["Sweeps by state"] = {one.value: n for one, n in self.states.most_common()}
        return section
