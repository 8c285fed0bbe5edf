"""Visual odometry with and without its IMU, side by side on one pass through a source."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.slam.inertial_faults import Fault, sound
from tracking_nodes.benchmarks.slam.metrics import scored
from tracking_nodes.benchmarks.slam.odometry_coverage import (
    OdometryCoverage,
    TruthSigma,
    odometry_coverage,
)
from tracking_nodes.benchmarks.trajectory_metrics import pose_at
from tracking_nodes.core.geometry.body import UNSCALED
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Image, Imu, Odometry, Reading, Transforms
from tracking_nodes.core.visual_odometry.odometry import VisualOdometry
from tracking_nodes.sources.source import Source

INPUTS = {
    "/imu/data_raw": "imu",
    "/camera_info": "camera_info",
    "/right/camera_info": "right_info",
    "/depth": "depth",
    "/right/image": "right",
    "/image": "image",
}
"""By topic."""
MOUNTS = "/tf_static"


class InertialTrial:
    """One odometry, whose IMU has a fault, and whose pictures are black at the stamps `dark`.

    It gets nothing but the mounts before the stamp `since`.
    """

    def __init__(
        self,
        mode: str,
        fault: Fault = sound,
        dark: range = range(0),
        since: int = 0,
        **parameters: object,
    ) -> None:
        self.pipeline = Pipeline(VisualOdometry, {"mode": mode, **parameters})
        self.poses: list[Odometry] = []
        """As they were sent."""
        self._fault, self._dark, self._since = fault, dark, since

    def heeds(self, topic: str) -> bool:
        return not self.pipeline.capability.ignores(INPUTS[topic])

    def add(self, topic: str, reading: Reading) -> None:
        if isinstance(reading, Transforms):
            for edge in reading.edges:
                self.pipeline.capability.tree.add(edge)
            return
        if isinstance(reading, Image) and reading.stamp in self._dark:
            reading = replace(reading, pixels=np.zeros_like(reading.pixels))
        changed = self._fault(reading) if isinstance(reading, Imu) else reading
        if changed and reading.stamp >= self._since and self.heeds(topic):
            self.pipeline.add(INPUTS[topic], changed)
            self._step(final=False)

    def finish(self) -> None:
        self._step(final=True)
        self.pipeline.close()

    @property
    def last_stretch(self) -> list[Odometry]:
        """The poses since odometry last changed its frames."""
        changed = [at for at, one in enumerate(self.poses) if one.frame != self.poses[-1].frame]
        return self.poses[changed[-1] + 1 :] if changed else self.poses

    def _step(self, final: bool) -> None:
        self.poses += filter(None, (step.result.sent for step in self.pipeline.steps(final=final)))


class InertialScore(NamedTuple):
    fitted: float
    """The ATE with the scale fitted."""
    ate: float | None = None
    scale_error: float | None = None
    tilt: float | None = None
    """Radians, the median. It means something only where the truth's z is up."""
    coverage: OdometryCoverage | None = None


def play(
    trials: Sequence[InertialTrial],
    readings: Iterable[tuple[str, Reading]],
    topics: Iterable[str],
    advance: Callable[[int], None] = lambda stamp: None,
) -> None:
    for trial in trials:
        for topic in INPUTS.keys() & set(topics):
            trial.pipeline.connect(INPUTS[topic], topic)
    for topic, reading in readings:
        advance(reading.stamp)
        for trial in trials:
            trial.add(topic, reading)
    for trial in trials:
        trial.finish()


def score(poses: Sequence[Odometry], source: Source, sigma: TruthSigma) -> InertialScore | None:
    """The poses are in one frame. None without truth."""
    truth = source.truth(poses[0].child) if poses else None
    path = Trajectory(
        np.array([one.stamp for one in poses]), np.array([one.pose.matrix for one in poses])
    )
    fitted, rigid = scored(path, truth, metric=False), scored(path, truth, metric=True)
    if not (truth and fitted and rigid):
        return None
    if poses[0].frame.endswith(UNSCALED):
        return InertialScore(fitted.ate)
    true = ((one.pose.matrix, pose_at(truth, one.stamp)) for one in poses)
    cosine = np.median([ours[2, :3] @ theirs[2, :3] for ours, theirs in true if theirs is not None])
    coverage = odometry_coverage(poses, truth, sigma)
    tilt = math.acos(min(cosine, 1))
    return InertialScore(fitted.ate, rigid.ate, 1 / fitted.scale - 1, tilt, coverage)


def middle_second(source: Source) -> range:
    middle = (source.start + source.end) // 2
    return range(middle, middle + SECOND)
