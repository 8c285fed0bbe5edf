"""Visual odometry's result file and its part of the report."""

from collections import Counter
from pathlib import Path
from typing import ClassVar, NamedTuple

from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Image, Odometry, Payload, Reading, Transforms
from tracking_nodes.core.visual_odometry.odometry import (
    OdometryEstimate,
    OdometryState,
    VisualOdometry,
)
from tracking_nodes.core.visual_odometry.overlay import draw_landmarks
from tracking_nodes.replay.report import FrameSampler, Section
from tracking_nodes.replay.results.base import Published, Results
from tracking_nodes.replay.results.pose_log import PoseLog
from tracking_nodes.storage.tum_file import write_tum

ODOMETRY_FILE = "odometry.tum"
ODOMETRY, KEYFRAME, PICTURE = "vo/odom", "vo/keyframe", "vo/image"

_PICTURE_PERIOD = SECOND // 2


class Moment(NamedTuple):
    stamp: int
    state: OdometryState
    landmarks: float
    """NaN if it is not known."""


class OdometryResults(Results):
    CAPABILITY = VisualOdometry
    FILES = (ODOMETRY_FILE,)
    OUTPUTS: ClassVar = {KEYFRAME: Payload, ODOMETRY: Odometry, PICTURE: Image}

    def __init__(self, folder: Path, capability: VisualOdometry | None = None) -> None:
        self._folder = folder
        self._capability = capability
        self._frames = FrameSampler(6)
        self._drawn: Moment | None = None
        self.poses = PoseLog()
        self.moments: list[Moment] = []

    def add(self, step: Step) -> Published:
        estimate: OdometryEstimate = step.result
        moment = Moment(estimate.stamp, estimate.state, len(estimate.pixels))
        self.keep(moment, estimate.odometry)
        published: dict[str, Reading | tuple[Reading, ...]] = {KEYFRAME: estimate.keyframes}
        if estimate.edge:
            published["tf"] = Transforms(estimate.stamp, "", (estimate.edge,))
        if estimate.odometry:
            published[ODOMETRY] = estimate.odometry
        if self.wants_picture(moment):
            published[PICTURE] = picture = draw_landmarks(estimate, step.inputs.trigger.frame)
            self.keep_picture(moment, picture)
        return published

    def keep(self, moment: Moment, odometry: Odometry | None) -> None:
        self.moments.append(moment)
        if odometry:
            self.poses.add(odometry)

    def wants_picture(self, moment: Moment) -> bool:
        last = self._drawn
        if last is None or last.state is not moment.state:
            return True
        return abs(moment.stamp - last.stamp) >= _PICTURE_PERIOD

    def keep_picture(self, moment: Moment, picture: Image) -> None:
        self._drawn = moment
        time = seconds_text(moment.stamp - self.moments[0].stamp, 2)
        self._frames.offer(f"Frame {len(self.moments)}, {time} s", picture.pixels)

    def finish(self) -> None:
        write_tum(self._folder / ODOMETRY_FILE, self.poses.trajectory())

    def notes(self) -> list[str]:
        if self.moments and not len(self.poses.trajectory().stamps):
            return [f"none of its {len(self.moments)} frames got a pose"]
        return self.poses.notes(ODOMETRY_FILE)

    def section(self) -> Section:
        states = Counter(moment.state.value for moment in self.moments)
        section = Section("visual_odometry", frames=self._frames.pictures())
        if self._capability:
            section.tables["Odometry"] = _rows(self._capability.figures(), self.poses)
        section.tables["Frames by state"] = dict(states.most_common())
        return section

    def close(self) -> None:
        pass


def _rows(figures: dict[str, object], poses: PoseLog) -> dict[str, object]:
    scale = figures["scale"]
    return {
        "Mode": figures["mode"],
        "Scale": "unknown" if scale in ("", "none") else f"from {scale}",
        "Keyframes": figures["keyframes"],
        **({"Poses": f"{poses.child} in {poses.frame}"} if poses.frame else {}),
    }
