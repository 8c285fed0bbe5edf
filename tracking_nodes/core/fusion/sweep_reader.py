"""Reads each cloud or scan once, and learns the timing of a scan's rays from odometry."""

import math
from functools import lru_cache

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.lidar.sweep import Sweep, read_sweep
from tracking_nodes.core.lidar.sweep_motion import SweepMotion
from tracking_nodes.core.lidar.timing import duration
from tracking_nodes.core.lidar.timing_estimator import TimingEstimator
from tracking_nodes.core.stream.readings import Cloud, Scan


class SweepReader:
    def __init__(self) -> None:
        self._read = lru_cache(maxsize=2)(read_sweep)
        self._timings = TimingEstimator()

    def read(self, reading: Cloud | Scan, point_time: str) -> Sweep:
        if isinstance(reading, Scan):
            point_time = self._timings.timing(reading, point_time)
        return self._read(reading, point_time)

    def observe(self, scan: Cloud | Scan, motion: SweepMotion, last: SweepMotion | None) -> None:
        if not last or last.frame != motion.frame:
            self._timings.forget_scans()
        if isinstance(scan, Scan) and (seconds := duration(scan)) and motion.frame != motion.body:
            yaw, origin = motion.heading(0), motion.fixed_from_lidar.translation[:2]
            rate = math.remainder(motion.heading(seconds) - yaw, math.tau) / seconds

            def deskew(timing: str) -> Array:
                return motion.deskew(read_sweep(scan, timing))[:, :2] + origin

            self._timings.observe(scan, yaw, rate, deskew, odometry=True)
