"""Visual odometry's result file and its part of the report."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.outputs import Output, Step
from tracking_nodes.core.stream.readings import Odometry
from tracking_nodes.core.visual_odometry import topics
from tracking_nodes.core.visual_odometry.odometry import VisualOdometry
from tracking_nodes.core.visual_odometry.result import OdometryEstimate, OdometryState
from tracking_nodes.replay.report import FrameSampler, Section
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.pose_log import PoseLog
from tracking_nodes.storage.tum_file import write_tum

ODOMETRY_FILE = "odometry.tum"
_PICTURE_PERIOD = SECOND // 2


class FrameRecord(NamedTuple):
    stamp: int
    state: OdometryState
    landmarks: int


class OdometryResults(Results):
    capability: VisualOdometry
    FILES = (ODOMETRY_FILE,)

    def __init__(self, folder: Path, capability: VisualOdometry) -> None:
        super().__init__(folder, capability)
        self._frames = FrameSampler(6)
        self._drawn: FrameRecord | None = None
        self.poses = PoseLog()
        self.sent: list[Odometry] = []
        """Those of `poses`, with their twists and covariances."""
        self.moments: list[FrameRecord] = []

    def add(self, step: Step[OdometryEstimate]) -> None:
        estimate, last = step.result, self._drawn
        if odometry := estimate.sent:
            if not self.poses.continues(odometry):
                self.sent.clear()
            self.sent.append(odometry)
            self.poses.add(odometry)
        if not step.inputs.get(topics.IMAGE):
            return
        self.moments.append(
            moment := FrameRecord(estimate.stamp, estimate.state, len(estimate.pixels))
        )
        if (
            not last
            or last.state is not moment.state
            or abs(moment.stamp - last.stamp) >= _PICTURE_PERIOD
        ):
            self._drawn, time = moment, seconds_text(moment.stamp - self.moments[0].stamp, 2)
            caption = f"Frame {len(self.moments)}, {time} s"
            self._frames.offer(caption, partial(step.pixels, topics.OVERLAY))

    def records(self, output: Output[Any]) -> bool:
        return output is not topics.OVERLAY or self._drawn in self.moments[-1:]

    def finish(self) -> None:
        write_tum(self.folder / ODOMETRY_FILE, self.poses.trajectory())

    def notes(self) -> list[str]:
        if self.moments and not len(self.poses.trajectory().stamps):
            return [f"none of its {len(self.moments)} frames got a pose"]
        return self.poses.notes(ODOMETRY_FILE)

    def section(self) -> Section:
        states = Counter(moment.state.value for moment in self.moments)
        section = Section("visual_odometry", frames=self._frames.pictures())
        section.tables["Odometry"] = _rows(self.capability.figures(), self.poses)
        section.tables["Frames by state"] = dict(states.most_common())
        return section


def _rows(figures: dict[str, object], poses: PoseLog) -> dict[str, object]:
    scale = figures["scale"]
    return {
        "Mode": figures["mode"],
        "Scale": "unknown" if scale in ("", "none") else f"from {scale}",
        "Keyframes": figures["keyframes"],
        **({"Poses": f"{poses.child} in {poses.frame}"} if poses.frame else {}),
    }
