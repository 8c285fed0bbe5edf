"""`tracking-nodes bench slam --disparity-offset`: a stereo pair that has turned, and a LiDAR."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.slam.inertial import INPUTS, MOUNTS, InertialScore, score
from tracking_nodes.benchmarks.slam.odometry_coverage import TruthSigma
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Image, Odometry, Reading
from tracking_nodes.core.visual_odometry.camera_inputs import STEREO
from tracking_nodes.core.visual_odometry.odometry import VisualOdometry
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.source import Source
from tracking_nodes.terminal import print_table, progress, say

_OFFSETS = 0, -1, 1
"""Pixels that are added to every disparity."""
_TO_ODOMETRY = {topic: name for topic, name in INPUTS.items() if name not in ("imu", "depth")}
_TO_FUSION = {"/image": "image", "/camera_info": "camera_info", "/points": "points"}
_TITLE = "Stereo odometry with its right image shifted, alone and with fusion's LiDAR depth"
_COLUMNS = "Data", "Offset (px)", "Scale error, alone", "With LiDAR", "ATE (m), alone", "With LiDAR"


class _Trial:
    def __init__(self, offset: int, with_lidar: bool) -> None:
        self.poses: list[Odometry] = []
        self._offset = offset
        self._names = _TO_ODOMETRY | ({"/fusion/depth": "lidar_depth"} if with_lidar else {})
        self._pipeline = Pipeline(VisualOdometry, {"mode": STEREO})
        for topic, name in self._names.items():
            self._pipeline.connect(name, topic)

    def add(self, topic: str, reading: Reading) -> None:
        if topic == "/right/image" and isinstance(reading, Image):
            shift, size = (
                np.array([[1.0, 0, -self._offset], [0, 1, 0]]),
                reading.pixels.shape[1::-1],
            )
            pixels = cv2.warpAffine(reading.pixels, shift, size, borderMode=cv2.BORDER_REPLICATE)
            reading = replace(reading, pixels=pixels)
        if topic in self._names or topic == MOUNTS:
            steps = feed(self._pipeline, self._names.get(topic, ""), reading)
            self.poses += filter(None, (step.result.odometry for step in steps))


def run(sets: Mapping[str, Path | str]) -> int:
    rows = []
    for name, data in sets.items():
        with closing(open_source(data)) as source:
            if not _TO_ODOMETRY.keys() | _TO_FUSION.keys() <= source.topics.keys():
                say(f"Note: {name} lacks a stereo pair or a LiDAR")
                continue
            with progress(name) as advance:
                scores = score_offsets(source, advance)
        for offset, pair in scores.items():
            errors = (f"{one.scale_error:+.2%}" if one else "-" for one in pair)
            ates = (f"{one.ate:.3f}" if one else "-" for one in pair)
            rows.append((name, f"{offset:+d}", *errors, *ates))
    if rows:
        print_table(_TITLE, rows, _COLUMNS)
    return 0


def score_offsets(
    source: Source, advance: Callable[[float], None]
) -> dict[int, list[InertialScore | None]]:
    """By offset: without the LiDAR, and with it."""
    pairs = {offset: (_Trial(offset, False), _Trial(offset, True)) for offset in _OFFSETS}
    fusion = Pipeline(Fusion, {})
    for topic, name in _TO_FUSION.items():
        fusion.connect(name, topic)
    for topic, reading in source.readings({MOUNTS, *_TO_ODOMETRY, *_TO_FUSION}):
        advance((reading.stamp - source.start) / max(source.end - source.start, 1))
        sent = [(topic, reading)]
        if topic in _TO_FUSION or topic == MOUNTS:
            for step in feed(fusion, _TO_FUSION.get(topic, ""), reading):
                if step.result.registration:
                    sent.append(("/fusion/depth", step.result.registration.depth()))
        for trial in (one for pair in pairs.values() for one in pair):
            for message in sent:
                trial.add(*message)
    return {
        offset: [score(one.poses, source, TruthSigma()) for one in pair]
        for offset, pair in pairs.items()
    }
